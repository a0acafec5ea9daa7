/* owner FILE CALLS: stats and opens a file in a loop, and fails unless it always belongs to the caller. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void check(const struct stat *status, long call) {
	if (status->st_uid != getuid() || status->st_gid != getgid() || status->st_mode != (S_IFREG | 0600))
		errx(1, "call %ld saw %u:%u with mode %o", call, status->st_uid, status->st_gid, status->st_mode);
}

int main(int argc, char **argv) {
	if (argc != 3)
		errx(2, "usage: owner FILE CALLS");
	long wanted = strtol(argv[2], NULL, 10), calls = 0;
	for (; calls < wanted; calls += 4) {
		struct stat by_name, by_descriptor;
		int fd = -1;
		if (stat(argv[1], &by_name) != 0 || (fd = open(argv[1], O_RDWR)) < 0 ||
		    fstat(fd, &by_descriptor) != 0 || close(fd) != 0)
			err(1, "call %ld", calls);
		check(&by_name, calls);
		check(&by_descriptor, calls);
	}
	printf("%ld\n", calls);
	return 0;
}
