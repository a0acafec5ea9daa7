/* An installed app with its profile, and the config that the two stand for. */
#pragma once

#include "hakurei/apps/homes.h"
#include "hakurei/apps/installed.h"
#include "hakurei/apps/profile.h"

struct app {
	struct installed record;
	struct profile profile;
};

/* Gives NULL, or the problem. */
const char *app_load(struct app *app, const char *name);

struct slot app_slot(const struct app *app);

/* The program, its arguments and its environment: all that needs no userid. */
struct config app_config(const struct app *app);

void app_add_home(struct config *config, const struct app *app, const struct host *host);

bool folder_is_current(const struct pair *folder);

/* The workspace for one of a profile's folders. It may be missing on the host. */
struct entry app_folder(const struct app *app, const struct pair *folder);

/* The entry that decides what lies at a path inside, or NULL. */
const struct entry *entry_covering(const struct config *config, const char *path);
