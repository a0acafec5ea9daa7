/*
 * An app's desktop entries, in XDG_DATA_HOME/applications. Each names its app, and no other file is replaced
 * or removed. These log their failures.
 */
#pragma once

#include "hakurei/apps/app.h"

/*
 * Writes them, and adds their paths to `written`. With `replace` they take the place of the program's own, so
 * that the menu, and the types that it was chosen to open, lead into the container.
 */
bool menu_write(const struct app *app, bool replace, struct strings *written);

/* Removes all but those in `kept`, and refreshes the cache of MIME types. */
bool menu_prune(const char *name, const struct strings *kept);
