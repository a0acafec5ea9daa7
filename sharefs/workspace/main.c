#include <fcntl.h>
#include <getopt.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "common/fd.h"
#include "common/log.h"
#include "common/path.h"
#include "common/text.h"
#include "sharefs/core/confine.h"
#include "sharefs/core/serve.h"
#include "sharefs/workspace/notifier.h"
#include "sharefs/workspace/watch.h"
#include "sharefs/workspace/workspace.h"

struct workspace workspace;

static void read_arguments(int argc, char **argv) {
	static const struct option options[] = {
	    {"source", required_argument, NULL, 's'},
	    {"uid", required_argument, NULL, 'u'},
	    {"gid", required_argument, NULL, 'g'},
	    {"write", no_argument, NULL, 'w'},
	    {"log-denials", no_argument, NULL, 'l'},
	    {"protect", required_argument, NULL, 'p'},
	    {"hide", required_argument, NULL, 'h'},
	    {"conceal", required_argument, NULL, 'c'},
	    {0},
	};
	uint64_t id;
	int flag;
	while ((flag = getopt_long(argc, argv, "", options, NULL)) != -1 && flag != '?') {
		if (flag == 's')
			workspace.source = optarg;
		else if (flag == 'w' || flag == 'l')
			*(flag == 'w' ? &workspace.write : &workspace.log_denials) = true;
		else if (flag == 'p' || flag == 'h')
			patterns_add(flag == 'p' ? &workspace.protect : &workspace.hide, optarg);
		else if (flag == 'c')
			patterns_add_path(&workspace.conceal, optarg);
		else if (parse_number(optarg, UINT32_MAX, &id))
			*(flag == 'u' ? &workspace.uid : &workspace.gid) = (uint32_t)id;
		else
			break;
	}
	if (flag != -1 || optind < argc || !workspace.source)
		die("hakurei-workspace is started by hakurei");
}

/* Where .GIT is .git, the patterns must see that too. */
static bool ignores_case(int root) {
	struct statfs filesystem;
	if (fstatfs(root, &filesystem) == 0 &&
	    (filesystem.f_type == MSDOS_SUPER_MAGIC || filesystem.f_type == EXFAT_SUPER_MAGIC ||
	     filesystem.f_type == CIFS_SUPER_MAGIC || filesystem.f_type == SMB2_SUPER_MAGIC))
		return true;
	AUTO_CLOSE int fd = openat(root, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	long flags = 0;
	return fd >= 0 && ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0 && flags & FS_CASEFOLD_FL;
}

static void examine_source(void) {
	struct stat status;
	if (fstat(SOURCE_FD, &status) != 0 || (workspace.root = fcntl(SOURCE_FD, F_DUPFD_CLOEXEC, 0)) < 0)
		die("cannot examine workspace %s: %s", workspace.source, cause());
	if ((!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode)) || is_kernel_filesystem(SOURCE_FD))
		die("cannot lend %s as a workspace: it is not an ordinary directory or file", workspace.source);
	workspace.protect.ignore_case = workspace.hide.ignore_case = workspace.conceal.ignore_case =
	    ignores_case(SOURCE_FD);

	/* A repository that is lent by itself, as for a linked work tree, keeps its hooks and config. */
	const char *name = path_name(workspace.source), *suffix = strrchr(name, '.');
	if (suffix && strcmp(suffix, ".git") == 0)
		workspace.protect.top = name;
}

/* The manager ends this process, and would take an earlier end for a failure. */
static void end(bool unmounted) {
	if (!unmounted)
		_exit(1);
}

int main(int argc, char **argv) {
	read_arguments(argc, argv);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	examine_source();

	int inotify = watch_init(SOURCE_FD);
	int notifier = inotify < 0 ? -1 : notifier_start(DEVICE_FD, inotify);
	if (inotify >= 0 && notifier < 0)
		return 1;
	struct fuse_args options = FUSE_ARGS_INIT(1, argv);
	struct fuse_session *session = serve_prepare(workspace_policy(inotify >= 0), SOURCE_FD, &options);
	if (!session || fuse_session_mount(session, arena_printf("/dev/fd/%d", DEVICE_FD)) != 0)
		return 1;

	int rules = confine_prepare();
	if (rules < 0 || !confine_allow(rules, workspace.root, workspace.write ? GRANT_SPECIAL : GRANT_READ) ||
	    !confine(rules))
		return 1;
	if (S_ISDIR(node_root.identity.type))
		follow_pointers();
	if (!serve_handshake())
		_exit(1);
	if (inotify >= 0 && !changes_start(inotify, notifier)) {
		log_line("cannot watch workspace %s: %s", workspace.source, cause());
		_exit(1);
	}
	serve(end);
}
