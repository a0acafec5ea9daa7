/* X11: an entry for the app's uid in the server's host list. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fd.h"
#include "common/log.h"
#include "common/text.h"
#include "hakurei/desktop/bounded.h"
#include "hakurei/desktop/desktop.h"
#include "hakurei/desktop/module.h"
#include "hakurei/desktop/parts.h"
#include "hakurei/launch/children.h"

#define SOCKET_DIRECTORY "/tmp/.X11-unix"

static struct server server_at(const char *path) {
	return (struct server){.name = "the X server", .variable = "DISPLAY", .path = path};
}

/* The socket of ":0", ":0.0", "unix:0", "unix:/path" or "/path". NULL for any other, such as a remote one. */
static const char *socket_of(const char *display) {
	if (starts_with(display, "unix:"))
		display += strlen("unix");
	if (display[0] == '/' || starts_with(display, ":/"))
		return path_clean(strchr(display, '/'));
	if (*display++ != ':')
		return NULL;
	const char *dot = strchrnul(display, '.');
	uint64_t number, screen;
	if (!parse_number(arena_strndup(display, (size_t)(dot - display)), INT32_MAX, &number) ||
	    (*dot && !parse_number(dot + 1, INT32_MAX, &screen)))
		return NULL;
	return arena_printf(SOCKET_DIRECTORY "/X%u", (unsigned)number);
}

/* Absolute, because another process may revoke the grant from another directory. */
static const char *authority_file(void) {
	const char *home = variable_or("HOME", NULL);
	const char *file = variable_or("XAUTHORITY", home ? path_join(home, ".Xauthority") : NULL);
	char directory[4096];
	return file && *file != '/' && getcwd(directory, sizeof(directory)) ? path_join(directory, file) : file;
}

bool x11_plan(struct plan *plan) {
	const char *display = variable_or("DISPLAY", NULL);
	if (!display)
		return fail("cannot find the X server: DISPLAY is not set");
	const char *path = socket_of(display);
	if (!path)
		return fail("cannot use DISPLAY=%s: expected a local display, such as :0, :0.0 or unix:/path",
		            display);
	plan->desktop->x11 = server_at(path);
	plan->desktop->x11_authority = authority_file();

	uint32_t identity = (uint32_t)plan->config->identity;
	struct stat status;
	if (stat(path, &status) == 0 && S_ISSOCK(status.st_mode) && !(status.st_mode & S_IWOTH))
		plan_grant(plan, (struct grant){GRANT_ACL, identity, RIGHT_READ | RIGHT_WRITE, path});
	plan_grant(plan, (struct grant){GRANT_X11_HOST, identity, 0, path, plan->desktop->x11_authority});

	struct container_plan *container = &plan->job.container;
	if (strcmp(path_parent(path), SOCKET_DIRECTORY) == 0) {
		plan_op(container, (struct op){.type = OP_BIND, .src = SOCKET_DIRECTORY, .dst = SOCKET_DIRECTORY});
		/* Given ":0", a client tries the abstract socket first, and gives up when Landlock refuses it. */
		plan_env(container, "DISPLAY",
		         plan->config->container.host_abstract ? display : arena_printf("unix:%s", path));
	} else {
		plan_op(container, (struct op){.type = OP_BIND, .src = path, .dst = SOCKET_DIRECTORY "/X0"});
		plan_env(container, "DISPLAY", "unix:" SOCKET_DIRECTORY "/X0");
	}
	return true;
}

static struct module_request request_for(const struct server *server, const char *authority, uid_t uid) {
	const char *name = path_name(server->path);
	uint64_t number;
	return (struct module_request){
	    .module = "x11",
	    .server = server_title(server),
	    .authority = authority,
	    .display_number = *name == 'X' && parse_number(name + 1, INT32_MAX, &number) ? name + 1 : "0",
	    .uid = uid,
	};
}

bool x11_start(const struct plan *plan) {
	const struct server *server = &plan->desktop->x11;
	int connection = server_connect(server);
	if (connection < 0)
		return server_unreachable(server);
	/* A server that loses its last client resets or ends, and forgets its host list. */
	children_keep(connection);
	struct module_request request = request_for(server, plan->desktop->x11_authority, plan->uid);
	/* Once for both this fork and the one that revokes. */
	module_load(request.module);
	return children_setup(request.server, module_run, &request, &connection, 1);
}

bool desktop_revoke_x11(const struct grant *grant, uid_t uid) {
	struct server server = server_at(grant->path);
	AUTO_CLOSE int connection = server_connect(&server);
	if (connection < 0)
		return errno == ENOENT || errno == ENOTDIR || errno == ECONNREFUSED ||
		       fail("cannot revoke the host entry for uid %u on %s: %s", uid, server_title(&server), cause());
	struct module_request request = request_for(&server, grant->detail, uid);
	request.revoke = true;
	return run_bounded(request.server, module_run, &request, connection);
}
