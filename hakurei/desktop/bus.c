/* D-Bus: both buses, through one container that holds the relay (relay/) and xdg-dbus-proxy. */
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "build_config.h"
#include "common/fd.h"
#include "common/log.h"
#include "common/text.h"
#include "hakurei/desktop/bus_address.h"
#include "hakurei/desktop/desktop.h"
#include "hakurei/desktop/parts.h"
#include "hakurei/desktop/relay/relay.h"
#include "hakurei/launch/children.h"

#define SETUP_FD 3
#define PROXY_NAME "the D-Bus proxy"
#define SYSTEM_SOCKET "/run/dbus/system_bus_socket"

static bool find_servers(struct bus *bus, const char *variable, const char *directory, const char *fallback) {
	struct server server = {.name = arena_printf("the %s bus", bus->label), .variable = variable};
	const char *text = variable_or(variable, NULL);
	if (!text) {
		*APPEND(bus->servers) = server;
		return server_locate(bus->servers.items, directory, fallback);
	}
	struct bus_addresses addresses;
	const char *problem = bus_address_parse(text, &addresses);
	if (problem)
		return fail("cannot use %s=%s: %s", variable, text, problem);
	EACH (address, addresses) {
		server.path = address->name;
		server.abstract = address->abstract;
		*APPEND(bus->servers) = server;
	}
	return true;
}

static bool plan_bus(struct plan *plan, struct bus *bus, const char *variable, const char *fallback,
                     const char *dst) {
	desktop_plan_socket(plan, &plan->job.container, bus->label, dst);
	plan_env(&plan->job.container, variable, arena_printf("unix:path=%s", dst));
	return find_servers(bus, variable, plan->host->runtime_path, fallback);
}

bool bus_plan(struct plan *plan) {
	const struct config *config = plan->config;
	struct bus *session = &plan->desktop->buses[SESSION_BUS], *system = &plan->desktop->buses[SYSTEM_BUS];
	*session = (struct bus){"session", config->session_bus ?: bus_policy_default(config->id, false)};
	*system = (struct bus){"system", config->system_bus};
	if (!plan_bus(plan, session, "DBUS_SESSION_BUS_ADDRESS", "bus", path_join(plan->runtime_dir, "bus")) ||
	    (system->policy && !plan_bus(plan, system, "DBUS_SYSTEM_BUS_ADDRESS", SYSTEM_SOCKET, SYSTEM_SOCKET)))
		return false;
	portal_plan(plan);
	return true;
}

static struct container_plan plan_proxy(const struct plan *plan,
                                        const struct server *const servers[BUS_COUNT]) {
	struct container_plan proxy = {0};
	plan_helper(&proxy, LIBEXEC_DIR "/hakurei-relay", plan->host->uid, plan->host->gid);
	portal_identify(plan, &proxy);
	strings_add(&proxy.args, servers[SYSTEM_BUS] ? "2" : "1");
	strings_add(&proxy.args, XDG_DBUS_PROXY_PATH);
	strings_add(&proxy.args, arena_printf("--fd=%d", RELAY_READY_FD));
	/* GIO's modules are of no use to it, and finding them takes time. */
	plan_env(&proxy, "GIO_MODULE_DIR", "/nonexistent");

	for (int i = 0; i < BUS_COUNT && servers[i]; i++) {
		const struct bus *bus = &plan->desktop->buses[i];
		struct bus_address address = {servers[i]->path, servers[i]->abstract};
		if (address.abstract) {
			proxy.flags |= CONTAINER_HOST_NET | CONTAINER_HOST_ABSTRACT;
		} else {
			address.name = path_join("/run", bus->label);
			plan_op(&proxy, (struct op){.type = OP_BIND, .src = servers[i]->path, .dst = address.name});
		}
		strings_add(&proxy.args, bus_address_format(&address));
		strings_add(&proxy.args, arena_printf(RELAY_PROXY_SOCKET, i));
		bus_policy_arguments(bus->policy, &proxy.args);
	}
	return proxy;
}

void bus_print(const struct plan *plan, FILE *out) {
	const struct bus *buses = plan->desktop->buses;
	const struct server *first[] = {buses[SESSION_BUS].servers.items, buses[SYSTEM_BUS].servers.items};
	struct container_plan proxy = plan_proxy(plan, first);
	plan_print_container(&proxy, "D-Bus proxy", out);
}

/* The proxy connects only for a client, so without this a dead bus would go unnoticed until then. */
static bool check_bus(const void *title) {
	char line[RELAY_LINE_MAX] = "";
	size_t size = 1 + relay_claim(line + 1, "AUTH EXTERNAL", getuid());
	if (send(SETUP_FD, line, size, MSG_NOSIGNAL) != (ssize_t)size)
		return fail("%s closed the connection", (const char *)title);
	ssize_t got = TEMP_FAILURE_RETRY(recv(SETUP_FD, line, strlen("OK "), MSG_WAITALL));
	if (got <= 0)
		return fail("%s closed the connection", (const char *)title);
	return starts_with(line, "OK ") || fail("%s refuses uid %u", (const char *)title, getuid());
}

/* Connects to the first of the bus's servers that is there. */
static const struct server *reach(const struct bus *bus, int *connection) {
	int first_error = 0;
	EACH (server, bus->servers) {
		if ((*connection = server_connect(server)) >= 0)
			return server;
		first_error = first_error ?: errno;
		log_debug("cannot reach %s: %s", server_title(server), cause());
	}
	errno = first_error;
	server_unreachable(bus->servers.items);
	return NULL;
}

/* The proxy's first byte comes with its pid, which the manager has no other way to learn. */
static bool await_proxy(const void *plan) {
	char byte;
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(struct ucred))];
	} control = {0};
	struct msghdr message = {
	    .msg_iov = &(struct iovec){&byte, 1},
	    .msg_iovlen = 1,
	    .msg_control = &control,
	    .msg_controllen = sizeof(control),
	};
	if (TEMP_FAILURE_RETRY(recvmsg(SETUP_FD, &message, 0)) != 1 ||
	    control.header.cmsg_type != SCM_CREDENTIALS)
		return fail(PROXY_NAME " ended before it was ready");
	struct ucred sender;
	memcpy(&sender, CMSG_DATA(&control.header), sizeof(sender));
	return portal_record(plan, sender.pid);
}

static bool start_proxy(const struct plan *plan, const struct server *const servers[BUS_COUNT]) {
	const struct bus *buses = plan->desktop->buses;
	AUTO_CLOSE int session = desktop_listen(plan, buses[SESSION_BUS].label);
	AUTO_CLOSE int system = -1;
	if (session < 0 || (servers[SYSTEM_BUS] && (system = desktop_listen(plan, buses[SYSTEM_BUS].label)) < 0))
		return false;

	/* The proxy writes a byte once it is ready, and ends when the other end closes. */
	int ends[2], on = 1;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return fail("cannot make a socket for " PROXY_NAME ": %s", cause());
	AUTO_CLOSE int ready = ends[1];
	children_keep(ends[0]);
	if (setsockopt(ends[0], SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)) != 0)
		return fail("cannot make a socket for " PROXY_NAME ": %s", cause());

	struct container_plan proxy = plan_proxy(plan, servers);
	int fds[] = {ready, session, system};
	return children_container(PROXY_NAME, &proxy, fds, system < 0 ? 2 : 3) &&
	       children_setup(PROXY_NAME, await_proxy, plan, ends, 1);
}

static bool start_check(const struct server *server, int connection) {
	const char *title = server_title(server);
	return children_setup(title, check_bus, title, &connection, 1);
}

bool bus_start(const struct plan *plan) {
	const struct bus *buses = plan->desktop->buses;
	const struct server *servers[BUS_COUNT] = {0};
	AUTO_CLOSE int session = -1;
	AUTO_CLOSE int system = -1;
	if (!(servers[SESSION_BUS] = reach(&buses[SESSION_BUS], &session)) ||
	    (buses[SYSTEM_BUS].policy && !(servers[SYSTEM_BUS] = reach(&buses[SYSTEM_BUS], &system))))
		return false;
	return start_proxy(plan, servers) && start_check(servers[SESSION_BUS], session) &&
	       (system < 0 || start_check(servers[SYSTEM_BUS], system));
}
