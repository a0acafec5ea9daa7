/* What one instance of an app gets of the caller's files. Both log their failures. */
#pragma once

#include "hakurei/apps/app.h"

/* Adds a workspace for each of the profile's folders. */
bool lend_folders(struct config *config, const struct app *app, const struct host *host);

/* Appends the caller's arguments. One that names a file gets a workspace, and becomes its path inside. */
bool lend_arguments(struct config *config, const struct app *app, const struct host *host,
                    const struct strings *arguments);
