/* What an app may reach, in words. */
#pragma once

#include "hakurei/apps/app.h"

/* A short phrase each, as in "~/Downloads (write)". Its own home and the system's files go without saying. */
struct strings app_reach(const struct app *app);

/* The same in one line that is safe to print. */
const char *app_reach_text(const struct app *app);
