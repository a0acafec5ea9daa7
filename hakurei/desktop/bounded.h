/* Asking a server that may hang, where the launch's own deadline does not apply. */
#pragma once

#include <stdbool.h>

#define BOUNDED_SECONDS 2

/*
 * Runs `work` in a fork with `fd`, unless that is -1, as its descriptor 3, and gives its result. After
 * BOUNDED_SECONDS it logs that `server` did not answer, and is false.
 */
bool run_bounded(const char *server, bool (*work)(const void *argument), const void *argument, int fd);
