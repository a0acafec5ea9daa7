/* What a supervisor does once its program runs and there is nothing else to do. */
#pragma once

#include <poll.h>
#include <stddef.h>

/*
 * Call before waiting on `fds`. The first time that they stay quiet for a moment, the code and constants that
 * the launch ran through are unmapped, so that the kernel may reclaim them first. A short program never pays
 * for that.
 */
void idle_settle(struct pollfd *fds, size_t count);
