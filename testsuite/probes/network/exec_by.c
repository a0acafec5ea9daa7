/* exec-by WAY PATH [ARG…]: runs a program by one of the less usual ways, or prints why it could not. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static void *run(void *arguments) {
	char **argv = arguments;
	execv(argv[0], argv);
	puts(strerrorname_np(errno));
	return NULL;
}

int main(int argc, char **argv) {
	if (argc < 3)
		return 2;
	const char *way = argv[1];
	char *path = argv[2], **arguments = argv + 2, copy[4096];
	snprintf(copy, sizeof(copy), "%s", path);

	pthread_t thread;
	if (strcmp(way, "thread") == 0)
		return pthread_create(&thread, NULL, run, arguments) || pthread_join(thread, NULL) ? 2 : 1;
	if (strcmp(way, "descriptor") == 0) {
		execveat(open(path, O_PATH), "", arguments, environ, AT_EMPTY_PATH);
	} else if (strcmp(way, "directory") == 0) {
		execveat(open(dirname(copy), O_PATH), strrchr(path, '/') + 1, arguments, environ, 0);
	} else if (strcmp(way, "proc") == 0) {
		snprintf(copy, sizeof(copy), "/proc/self/fd/%d", open(path, O_PATH));
		execv(copy, arguments);
	} else if (strcmp(way, "undumpable") == 0) {
		prctl(PR_SET_DUMPABLE, 0);
		execv(path, arguments);
	} else if (strcmp(way, "renamed") == 0) {
		arguments[0] = "innocent";
		execv(path, arguments);
	} else {
		return 2;
	}
	puts(strerrorname_np(errno));
	return 1;
}
