/* Starts the proxy, ends with it, and gives each direction of each connection a thread. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/fd.h"
#include "common/job.h"
#include "common/log.h"
#include "common/text.h"
#include "hakurei/desktop/relay/relay.h"

#define LISTENERS_MAX 2
#define CONNECTIONS_MAX 256
#define STACK_SIZE (256U << 10)

struct connection {
	int client, proxy;
};

static atomic_int connection_count;
static pthread_attr_t thread_attributes;

static void *copy_from_proxy(void *argument) {
	const struct connection *connection = argument;
	relay_from_proxy(connection->proxy, connection->client);
	/* This wakes the other thread, which still reads what a client sent just before it closed. */
	shutdown(connection->client, SHUT_RDWR);
	char discarded[4096];
	while (read(connection->proxy, discarded, sizeof(discarded)) > 0)
		;
	return NULL;
}

static void end_connection(struct connection *connection) {
	close_fd(&connection->client);
	close_fd(&connection->proxy);
	free(connection);
	connection_count--;
}

static void *serve(void *argument) {
	struct connection *connection = argument;
	pthread_t other;
	if (pthread_create(&other, &thread_attributes, copy_from_proxy, connection) == 0) {
		relay_from_client(connection->client, connection->proxy, getuid());
		shutdown(connection->client, SHUT_RD);
		shutdown(connection->proxy, SHUT_WR);
		pthread_join(other, NULL);
	}
	end_connection(connection);
	return NULL;
}

static int connect_to_proxy(int index) {
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	snprintf(address.sun_path, sizeof(address.sun_path), RELAY_PROXY_SOCKET, index);
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	return fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0 ? take_fd(&fd) : -1;
}

/* A client that cannot be served sees its connection close, as it would on a full bus. */
static void admit(int listener, int index) {
	struct connection *connection = malloc(sizeof(*connection));
	if (!connection)
		die("out of memory");
	*connection = (struct connection){accept4(listener, NULL, NULL, SOCK_CLOEXEC), -1};
	if (connection->client < 0 && errno != ECONNABORTED && errno != EINTR)
		die("cannot accept a bus client: %s", cause());

	pthread_t thread;
	if (++connection_count <= CONNECTIONS_MAX && connection->client >= 0 &&
	    (connection->proxy = connect_to_proxy(index)) >= 0 &&
	    pthread_create(&thread, &thread_attributes, serve, connection) == 0)
		pthread_detach(thread);
	else
		end_connection(connection);
}

static pid_t start_proxy(char **args) {
	/* Its log would otherwise mix with the app's output. */
	if (dup2(STDERR_FILENO, STDOUT_FILENO) < 0 ||
	    close_range(RELAY_READY_FD + 1, ~0U, CLOSE_RANGE_CLOEXEC) != 0)
		die("cannot arrange descriptors: %s", cause());
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

	pid_t pid;
	int error = posix_spawn(&pid, args[0], NULL, NULL, args, environ);
	if (error)
		die("cannot start %s: %s", args[0], cause_of(error));
	close(RELAY_READY_FD);
	return pid;
}

int main(int argc, char **argv) {
	log_prefix = "relay";
	uint64_t count;
	if (argc < 3 || !parse_number(argv[1], LISTENERS_MAX, &count))
		die("this program is a part of hakurei, which starts it");

	pid_t proxy = start_proxy(argv + 2);
	struct pollfd fds[1 + LISTENERS_MAX] = {{.fd = pidfd_open(proxy, 0), .events = POLLIN}};
	if (fds[0].fd < 0)
		die("cannot watch %s: %s", argv[2], cause());
	for (int i = 1; i <= (int)count; i++)
		fds[i] = (struct pollfd){.fd = RELAY_READY_FD + i, .events = POLLIN};
	pthread_attr_init(&thread_attributes);
	pthread_attr_setstacksize(&thread_attributes, STACK_SIZE);

	while (!fds[0].revents) {
		if (TEMP_FAILURE_RETRY(poll(fds, 1 + count, -1)) < 0)
			die("cannot wait for bus clients: %s", cause());
		for (int i = 1; i <= (int)count; i++)
			if (fds[i].revents)
				admit(fds[i].fd, i - 1);
	}
	int status;
	return waitpid(proxy, &status, 0) == proxy ? exit_status_of(status) : STATUS_FAILED;
}
