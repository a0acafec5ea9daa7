#include "hakurei/desktop/bounded.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/fd.h"
#include "common/log.h"

/* The fork keeps none of the ledger's locks, is out of reach of Ctrl-C, and dies with its parent. */
static bool detach(pid_t parent, int *fds, size_t count) {
	return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent && setsid() >= 0 &&
	       arrange_fds(fds, count);
}

/*
 * The result comes through a pipe, and the fork is left for the manager's loop or its heir to reap: a request
 * that a FUSE server has taken outlasts even SIGKILL.
 */
bool run_bounded(const char *server, bool (*work)(const void *argument), const void *argument, int fd) {
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return fail("cannot make a pipe for %s: %s", server, cause());
	AUTO_CLOSE int answer = ends[0];
	pid_t parent = getpid(), pid = fork();
	if (pid == 0) {
		int fds[] = {fd < 0 ? ends[1] : fd, ends[1]};
		_exit(detach(parent, fds, 2) && work(argument) && write_all(fds[1], "", 1) ? 0 : 1);
	}
	close_fd(&ends[1]);
	if (pid < 0)
		return fail("cannot fork for %s: %s", server, cause());

	struct pollfd ready = {.fd = answer, .events = POLLIN};
	if (TEMP_FAILURE_RETRY(poll(&ready, 1, BOUNDED_SECONDS * 1000)) <= 0) {
		kill(pid, SIGKILL);
		return fail("%s did not answer within %d seconds", server, BOUNDED_SECONDS);
	}
	return ready.revents & POLLIN;
}
