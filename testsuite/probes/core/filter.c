/*
 * filter NUMBER[,ARGUMENT…]…: prints what the system call filter does with each call: "pass", or its errno.
 *
 * Most denied calls would fail with EPERM anyway, so making them shows nothing. The probe adds a filter of
 * its own, which hands marked calls to a child. An errno from an earlier filter outranks that, so a call
 * arrives exactly when the container lets it pass, and the kernel never carries it out.
 *
 * With multiarch the one listener that a process may have is init's. A call that passes then gives ENOSYS,
 * so `filter --really CALL…` makes the calls in earnest, to tell those that the container gives ENOSYS.
 *
 * filter --socket FAMILY: makes a socket, the way that this ABI's C library does.
 * filter --pair: makes a socket pair in that way, and prints what went through it.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MARK 0x6d61726b

static int intercept_marked_calls(void) {
	struct sock_filter code[] = {
	    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[5])),
	    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, MARK, 0, 1),
	    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
	    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = {sizeof(code) / sizeof(code[0]), code};
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
		err(2, "cannot set no_new_privs");
	long listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
	if (listener < 0 && (errno != EBUSY || syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) != 0))
		err(2, "cannot intercept calls");
	return (int)listener;
}

static _Noreturn void answer(int listener) {
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;) {
		struct seccomp_notif call = {0};
		if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0 ||
		    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &(struct seccomp_notif_resp){call.id, MARK}) != 0)
			err(2, "cannot answer a call");
	}
}

/* The sixth argument stays in its register, where it would mark the C library's next call too. */
static long call_marked(const unsigned long *words) {
	long result = syscall((long)words[0], words[1], words[2], words[3], words[4], words[5], MARK);
	syscall(SYS_getpid, 0, 0, 0, 0, 0, 0);
	return result;
}

static int use_pair(void) {
	int pair[2];
	char text[8] = "";
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0 || write(pair[0], "through", 7) != 7 ||
	    read(pair[1], text, 7) != 7)
		err(2, "cannot use a socket pair");
	return printf("%s, close-on-exec %d\n", text, fcntl(pair[1], F_GETFD)) < 0;
}

int main(int argc, char **argv) {
	if (argc == 3 && strcmp(argv[1], "--socket") == 0) {
		int fd = socket((int)strtol(argv[2], NULL, 0), SOCK_DGRAM, 0);
		return puts(fd >= 0 ? "pass" : strerrorname_np(errno)) < 0;
	}
	if (argc == 2 && strcmp(argv[1], "--pair") == 0)
		return use_pair();

	bool really = argc > 1 && strcmp(argv[1], "--really") == 0;
	int listener = really ? -1 : intercept_marked_calls();
	pid_t child = listener < 0 ? 0 : fork();
	if (child < 0)
		err(2, "cannot fork");
	if (child == 0 && listener >= 0)
		answer(listener);

	for (int i = 1 + really; i < argc; i++) {
		unsigned long words[6] = {0};
		for (size_t n = 0; n < 6 && argv[i]; n++)
			words[n] = strtoul(strsep(&argv[i], ","), NULL, 0);
		long result = call_marked(words);
		puts(result == MARK ? "pass" : result < 0 ? strerrorname_np(errno) : "ran");
	}
	return child > 0 && (kill(child, SIGKILL) != 0 || waitpid(child, NULL, 0) != child);
}
