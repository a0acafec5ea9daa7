#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/fd.h"
#include "common/log.h"
#include "hakurei/commands/command.h"
#include "hakurei/state/store.h"

static int run(const struct strings *operands) {
	AUTO_CLOSE int connection = store_connect(operands->items[0]);
	if (connection < 0)
		return STATUS_FAILED;
	/* The kernel's word on who listens, and not the record's, which may be of another pid namespace. */
	struct ucred peer = {0};
	socklen_t size = sizeof(peer);
	AUTO_CLOSE int manager =
	    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? pidfd_open(peer.pid, 0) : -1;
	/* While the connection stands the instance does, so the pid has not gone to another process. */
	if (poll(&(struct pollfd){connection, POLLRDHUP}, 1, 0) > 0)
		return 0;
	close_fd(&connection);

	if (manager < 0 || pidfd_send_signal(manager, SIGTERM, NULL, 0) != 0 ||
	    pidfd_send_signal(manager, SIGCONT, NULL, 0) != 0 ||
	    TEMP_FAILURE_RETRY(poll(&(struct pollfd){manager, POLLIN}, 1, -1)) < 0)
		if (errno != ESRCH)
			die("cannot end the instance %s: %s", operands->items[0], cause());
	return 0;
}

const struct command command_kill = {"kill", "INSTANCE", "Cancel an instance, and wait for its end", 1, 1,
                                     NULL,   run};
