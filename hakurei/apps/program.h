/* Finding the program that an app runs. */
#pragma once

#include "hakurei/apps/profile.h"

/* The absolute path of an executable that is named or given by its path, or NULL. Never finds a launcher. */
const char *program_find(const char *name);

/* The path for `given`, or if that is NULL for the first of the profile's programs. Logs a failure. */
const char *program_choose(const struct profile *profile, const char *given);

/* Whether two paths lead to one file. */
bool program_is_same(const char *one, const char *other);
