#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/fd.h"
#include "common/log.h"
#include "common/message.h"
#include "init/init.h"

static bool map_ids(const struct init *init) {
	AUTO_CLOSE int self = open("/proc/self", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (self >= 0 && write_file_at(self, "setgroups", "deny") &&
	    write_file_at(self, "uid_map", arena_printf("%u %u 1", init->plan->uid, init->outer_uid)) &&
	    write_file_at(self, "gid_map", arena_printf("%u %u 1", init->plan->gid, init->outer_gid)))
		return true;
	return fail("cannot map ids in the user namespace: %s%s", cause(),
	            errno == EPERM || errno == EACCES ? " (see `hakurei doctor`)" : "");
}

static bool raise_loopback(void) {
	struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	return (fd >= 0 && ioctl(fd, SIOCSIFFLAGS, &request) == 0) ||
	       fail("cannot bring loopback up: %s", cause());
}

static bool export_proxy_listener(const struct init *init) {
	struct sockaddr_in address = {
	    .sin_family = AF_INET,
	    .sin_port = htons((uint16_t)init->plan->proxy_port),
	    .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) != 0 || listen(fd, SOMAXCONN) != 0 ||
	    !message_send_fd(init->socket, MESSAGE_PROXY_LISTENER, 0, fd))
		return fail("cannot listen for the network proxy: %s", cause());
	return true;
}

bool namespaces_prepare(const struct init *init) {
	const struct container_plan *plan = init->plan;
	if (!map_ids(init))
		return false;
	if (plan->hostname && sethostname(plan->hostname, strlen(plan->hostname)) != 0)
		return fail("cannot set the host name %s: %s", plan->hostname, cause());
	if (!(plan->flags & CONTAINER_HOST_NET) && !raise_loopback())
		return false;
	if (plan->flags & CONTAINER_NAT && !message_send_value(init->socket, MESSAGE_NAMESPACES, 0))
		return fail("cannot reach the shim: %s", cause());
	return plan->proxy_port == 0 || export_proxy_listener(init);
}
