/*
 * The code that needs a desktop library lives in shared modules (modules/), which run only in short-lived
 * forks of the manager. So they work side by side, and a launch without them pays nothing.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#define SANDBOX_ENGINE "app.hakurei"

/* Where a module finds its descriptors. The last two are for security contexts. */
enum {
	MODULE_SERVER_FD = 3,
	MODULE_LISTENER_FD,
	MODULE_LIFETIME_FD, /* hangs up when the instance ends */
};

struct module_request {
	const char *module;
	const char *server; /* its title, for messages */

	const char *app_id, *instance_id;

	/* For the X server's host list. */
	const char *authority, *display_number;
	uid_t uid;
	bool revoke;
};

/* For a module that several forks will run. NULL on failure, which module_run then reports. */
void *module_load(const char *name);

/* Loads the module that a struct module_request names, and gives it the request. Logs a failure. */
bool module_run(const void *request);

/* What each module exports. It logs a failure, and leaves freeing to the end of the process. */
__attribute__((visibility("default"))) bool module_main(const struct module_request *request);
