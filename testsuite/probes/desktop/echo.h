/* The bus probes' one method takes a descriptor that holds some text, and returns another that holds the
 * same. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ECHO_PATH "/org/example/Echo"
#define ECHO_INTERFACE "org.example.Echo"
#define ECHO_METHOD "Echo"

static inline _Noreturn void give_up(const char *reason) {
	fprintf(stderr, "%s\n", reason);
	exit(1);
}

static inline int text_to_fd(const char *text) {
	int fd = memfd_create("echo", MFD_CLOEXEC);
	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		give_up("cannot make a descriptor");
	return fd;
}

static inline const char *text_from_fd(int fd) {
	static char text[256];
	ssize_t size = pread(fd, text, sizeof(text) - 1, 0);
	text[size < 0 ? 0 : size] = '\0';
	return text;
}
