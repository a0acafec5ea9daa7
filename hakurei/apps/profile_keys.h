/* The keys of a profile: a config's, and a few of its own. */
#pragma once

#include "hakurei/apps/profile.h"

/* Reads one file's tree, or the merged one. Gives NULL, or the problem with its place. */
const char *profile_from_json(struct profile *profile, struct strings *extends, struct json_t *tree);
