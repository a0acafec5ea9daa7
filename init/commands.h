/* deny_commands: init answers for every exec in the container. */
#pragma once

#include "common/job.h"

/*
 * Installs the filter on init, for its children to inherit, and returns the descriptor to poll.
 * Init has no_new_privs, is inside the new root, and never execs. Logs a failure, and returns -1.
 */
int commands_guard(const struct container_plan *plan);

/* Answers the exec that made `listener` readable. The arena is rewound afterwards. */
void commands_answer(int listener, const struct container_plan *plan);
