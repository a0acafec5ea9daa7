/* Launching an installed app. */
#pragma once

#include "hakurei/launch/launch.h"

/* Whether the operand of `run` means an installed app. Exits if it could be either, or is neither. */
bool names_app(const char *operand);

/* Returns hakurei's exit status. */
int app_start(const char *name, const struct strings *arguments, struct launch_options options);
