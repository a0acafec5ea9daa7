#include "sharefs/core/serve.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/log.h"
#include "common/text.h"
#include "sharefs/core/requests.h"

#define THREADS_MAX 16
#define STACK_SIZE (512 << 10)

const struct policy *policy;

static struct fuse_session *session;
static bool negotiated;
static void (*on_end)(bool unmounted);
static atomic_uint threads = 1, waiting = 1;

static void on_init(void *data, struct fuse_conn_info *connection) {
	(void)data;
	/* O_TRUNC must arrive as a request of its own, since opens may not arrive at all. */
	connection->want &= ~(unsigned)FUSE_CAP_ATOMIC_O_TRUNC;
	connection->want |= connection->capable & FUSE_CAP_PARALLEL_DIROPS;
	negotiated = policy->negotiate(connection);
}

/* What is missing gets ENOSYS, after which the kernel stops asking: flushes, locks, extended attributes. */
static const struct fuse_lowlevel_ops operations = {
    .init = on_init,
    .lookup = on_lookup,
    .forget = on_forget,
    .forget_multi = on_forget_multi,
    .mknod = on_mknod,
    .mkdir = on_mkdir,
    .symlink = on_symlink,
    .link = on_link,
    .unlink = on_unlink,
    .rmdir = on_rmdir,
    .rename = on_rename,
    .getattr = on_getattr,
    .setattr = on_setattr,
    .access = on_access,
    .readlink = on_readlink,
    .statfs = on_statfs,
    .create = on_create,
    .open = on_open,
    .release = on_release,
    .read = on_read,
    .write = on_write,
    .fsync = on_fsync,
    .fallocate = on_fallocate,
    .lseek = on_lseek,
    .opendir = on_opendir,
    .readdir = on_readdir,
    .readdirplus = on_readdirplus,
    .fsyncdir = on_fsync,
};

__attribute__((format(printf, 2, 0))) static void log_library(enum fuse_log_level level, const char *format,
                                                              va_list arguments) {
	(void)level;
	/* A line may come in pieces. */
	static _Thread_local char text[1024];
	size_t length = strlen(text);
	vsnprintf(text + length, sizeof(text) - length, format, arguments);
	length = strlen(text);
	if (length == 0 || (text[length - 1] != '\n' && length < sizeof(text) - 1))
		return;
	text[length - 1] = '\0';
	log_line("%s", starts_with(text, "fuse: ") ? text + strlen("fuse: ") : text);
	*text = '\0';
}

struct fuse_session *serve_prepare(const struct policy *rules, int root, struct fuse_args *options) {
	policy = rules;
	/* With one heap, what a forgotten node frees can go back to the system. */
	mallopt(M_ARENA_MAX, 1);
	/* The kernel has applied the caller's. */
	umask(0);
	if (!node_init(root)) {
		log_line("cannot examine the source: %s", cause());
		return NULL;
	}
	if (policy->skips_opens)
		handles_rest_by_timer();
	fuse_set_log_func(log_library);
	return session = fuse_session_new(options, &operations, sizeof(operations), NULL);
}

bool start_thread(void *(*work)(void *)) {
	pthread_attr_t attributes;
	pthread_t thread;
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	errno = pthread_create(&thread, &attributes, work, NULL);
	pthread_attr_destroy(&attributes);
	return errno == 0;
}

static int receive(struct fuse_buf *buffer) {
	int size;
	do
		size = fuse_session_receive_buf(session, buffer);
	while (size == -EINTR);
	return size;
}

bool serve_handshake(void) {
	struct fuse_buf buffer = {0};
	int size = receive(&buffer);
	if (size > 0)
		fuse_session_process_buf(session, &buffer);
	free(buffer.mem);
	if (size <= 0 || fuse_session_exited(session))
		return fail("the mount ended before it began");
	return negotiated;
}

static void *work(void *argument);

/* One thread always waits for the next request, so that a slow one holds up no other. */
static void add_thread(void) {
	if (threads++ < THREADS_MAX) {
		waiting++;
		if (start_thread(work))
			return;
		waiting--;
	}
	threads--;
}

/* libfuse's own loop ends its threads by cancellation, which loads a library that is out of reach here. */
static _Noreturn void answer_requests(void) {
	struct fuse_buf buffer = {0};
	int size;
	while ((size = receive(&buffer)) > 0) {
		if (--waiting == 0)
			add_thread();
		fuse_session_process_buf(session, &buffer);
		waiting++;
	}
	static atomic_flag ended = ATOMIC_FLAG_INIT;
	if (!atomic_flag_test_and_set(&ended))
		on_end(size == 0);
	for (;;)
		pause();
}

static void *work(void *argument) {
	(void)argument;
	answer_requests();
}

void serve(void (*end)(bool unmounted)) {
	on_end = end;
	answer_requests();
}
