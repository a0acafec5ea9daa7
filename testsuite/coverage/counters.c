/*
 * Linked into every program of a coverage build. gcov writes its counters to files at exit, which comes too
 * late for a process that has changed its uid and its root, or is killed. Here the counters are a shared
 * mapping of one file for each program, and a run with COVERAGE_DUMP set writes them out for gcov.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define HIDDEN __attribute__((visibility("hidden")))
#define UNCOUNTED __attribute__((no_profile_instrument_function))

extern HIDDEN char counters_start[], counters_end[], __ehdr_start[];
void __real___gcov_exit(void) __attribute__((weak));
HIDDEN void __wrap___gcov_exit(void);

UNCOUNTED void __wrap___gcov_exit(void) {
}

UNCOUNTED __attribute__((constructor)) static void share_counters(void) {
	size_t size = (size_t)(counters_end - counters_start);
	if (size == 0)
		return;
	/* No two programs have their code and their counters at the same offsets. */
	char path[96];
	snprintf(path, sizeof(path), "/var/coverage/%tx-%tx", (char *)share_counters - __ehdr_start,
	         counters_start - __ehdr_start);
	const char *dump = getenv("COVERAGE_DUMP");
	int fd = open(path, O_RDWR | O_CLOEXEC | (dump ? O_CREAT : 0), 0666);
	if (fd >= 0 && (!dump || ftruncate(fd, (off_t)size) == 0) &&
	    mmap(counters_start, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED)
		dump = NULL;
	if (fd >= 0)
		close(fd);
	if (dump) {
		__real___gcov_exit();
		_exit(0);
	}
}
