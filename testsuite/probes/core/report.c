/* report [--wait]: prints all that confines this process, in sections that begin with "== NAME". */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <unistd.h>

static void print_list(const char *title, char **list) {
	printf("== %s\n", title);
	while (*list)
		puts(*list++);
}

static void print_file(const char *path) {
	printf("== %s\n", strrchr(path, '/') + 1);
	FILE *file = fopen(path, "re");
	if (!file) {
		puts(strerrorname_np(errno));
		return;
	}
	for (int byte; (byte = getc(file)) != EOF;)
		putchar(byte);
	fclose(file);
}

static void print_link(const char *path) {
	char target[PATH_MAX] = "";
	puts(readlink(path, target, sizeof(target) - 1) < 0 ? strerrorname_np(errno) : target);
}

/* Landlock shows only in what it refuses: here, a socket that the test listens on outside. */
static void print_abstract_connection(void) {
	struct sockaddr_un address = {AF_UNIX, "\0hakurei-test"};
	socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
	bool connected = fd >= 0 && connect(fd, (struct sockaddr *)&address, size) == 0;
	printf("== abstract\n%s\n", connected ? "connected" : strerrorname_np(errno));
}

int main(int argc, char **argv) {
	puts("== descriptors");
	for (int fd = 0; fd < 1024; fd++)
		if (fcntl(fd, F_GETFD) >= 0)
			printf("%d\n", fd);
	print_list("arguments", argv);
	print_list("environment", environ);

	static const char *const files[] = {
	    "/proc/self/status", "/proc/self/mountinfo", "/proc/self/uid_map", "/proc/self/gid_map",
	    "/proc/self/limits", "/proc/self/setgroups", "/etc/passwd",        "/etc/group",
	};
	for (size_t i = 0; i < sizeof(files) / sizeof(files[0]); i++)
		print_file(files[i]);

	puts("== namespaces");
	static const char *const namespaces[] = {"user", "pid", "mnt", "ipc", "uts", "cgroup", "net"};
	for (size_t i = 0; i < sizeof(namespaces) / sizeof(namespaces[0]); i++) {
		char path[32];
		snprintf(path, sizeof(path), "/proc/self/ns/%s", namespaces[i]);
		print_link(path);
	}
	puts("== cwd");
	print_link("/proc/self/cwd");
	puts("== init");
	print_link("/proc/1/exe");

	struct utsname names = {0};
	uname(&names);
	printf("== hostname\n%s\n", names.nodename);
	printf("== session\n%s\n", getsid(0) > 0 ? "inside" : "outside");
	printf("== policy\n%d\n", sched_getscheduler(0));
	print_abstract_connection();
	puts("== end");
	if (fflush(stdout) != 0)
		return 2;

	sigset_t none;
	sigemptyset(&none);
	if (argc > 1 && strcmp(argv[1], "--wait") == 0)
		sigsuspend(&none);
	return 0;
}
