/*
 * Reports what a program finds in its container, as lines of KEY, a tab and a value, for the cases in
 * testsuite/cases. After the line "end" it waits for a line of input, so that it can be seen from outside.
 */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#define X11_SOCKET "/tmp/.X11-unix/X0"

static const char *outcome(long result) {
	return result >= 0 ? "ok" : strerrorname_np(errno);
}

static void report_file(const char *key, const char *path) {
	FILE *file = fopen(path, "re");
	if (!file) {
		perror(path);
		exit(1);
	}
	/* A last line without its newline runs into the next report, and so is noticed. */
	for (char line[4096]; !feof(file) && !ferror(file) && fgets(line, sizeof(line), file);)
		printf("%s\t%s", key, line);
	fclose(file);
}

static int report_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
	if (kind == FTW_NS)
		printf("tree\t? %s\n", path);
	else if (place->level > 0)
		printf("tree\t%c%o %s\n", "?pc?d?b?f?l?s???"[(status->st_mode & S_IFMT) >> 12],
		       status -> st_mode & 07777, path);
	return strcmp(path, "/lib") == 0 || strcmp(path, "/proc") == 0 ? FTW_SKIP_SUBTREE : FTW_CONTINUE;
}

static void report_x11(const char *key, size_t offset) {
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	memcpy(address.sun_path + offset, X11_SOCKET, sizeof(X11_SOCKET));
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);
	socklen_t size = offsetof(struct sockaddr_un, sun_path) + sizeof(X11_SOCKET);
	printf("%s\t%s\n", key, outcome(fd < 0 ? fd : connect(fd, (struct sockaddr *)&address, size)));
	if (fd >= 0)
		close(fd);
}

static void report_writable(const char *directory) {
	char path[4096];
	snprintf(path, sizeof(path), "%s/tester-XXXXXX", directory ? directory : "/unset");
	int fd = mkstemp(path);
	printf("writable\t%s\n", outcome(fd < 0 || write(fd, "x", 1) != 1 ? -1 : unlink(path)));
	if (fd >= 0)
		close(fd);
}

static void report_denied_calls(void) {
#define CALL(name) {#name, SYS_##name}
	static const struct {
		const char *name;
		long number;
	} calls[] = {
#ifdef SYS_uselib
	    CALL(uselib),
#endif
	    CALL(syslog),  CALL(acct),          CALL(quotactl),      CALL(quotactl_fd),
	    CALL(add_key), CALL(keyctl),        CALL(request_key),   CALL(move_pages),
	    CALL(mbind),   CALL(get_mempolicy), CALL(set_mempolicy), CALL(migrate_pages),
	};
	for (size_t i = 0; i < sizeof(calls) / sizeof(calls[0]); i++)
		printf("call\t%s %s\n", calls[i].name,
		       outcome(syscall(calls[i].number, -1L, -1L, -1L, -1L, -1L, -1L)));
}

int main(void) {
	for (char **variable = environ; *variable; variable++)
		printf("env\t%s\n", *variable);
	report_file("passwd", "/etc/passwd");
	report_file("group", "/etc/group");
	report_file("mount", "/proc/self/mountinfo");
	if (nftw("/", report_entry, 16, FTW_PHYS | FTW_ACTIONRETVAL) != 0)
		perror("nftw");
	report_x11("x11_abstract", 1);
	report_x11("x11_pathname", 0);
	report_writable("/dev/shm");
	report_writable("/tmp");
	report_writable(getenv("XDG_RUNTIME_DIR"));
	report_denied_calls();
	puts("end");
	fflush(stdout);
	return getchar() == '\n' ? 0 : 1;
}
