/* Finding a plan's sources on the host, as the app's uid. */
#pragma once

#include <stdbool.h>

#include "init/sources.h"

/* Makes the directories that are to be ensured. Logs a failure. */
bool sources_resolve(struct sources *sources, const struct container_plan *plan,
                     const struct distrust *distrust);
