/* What the patterns mean for a path. */
#include <errno.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/statfs.h>

#include "common/path.h"
#include "sharefs/workspace/workspace.h"

#define LOCK_SUFFIX ".lock"

const char *why_hidden(const char *path) {
	const char *why = patterns_match(&workspace.hide, path).covering;
	return why ? why : patterns_match(&workspace.conceal, path).covering;
}

/* git writes NAME.lock and renames it, so whoever can change the one decides what the other will hold. */
static const char *why_lock_protected(const char *path) {
	size_t length = strlen(path), suffix = strlen(LOCK_SUFFIX);
	if (length <= suffix || strcmp(path + length - suffix, LOCK_SUFFIX) != 0 ||
	    path[length - suffix - 1] == '/' || !(workspace.protect.top || strstr(path, ".git/")))
		return NULL;
	AUTO_FREE char *locked = strndup(path, length - suffix);
	return locked ? patterns_match(&workspace.protect, locked).covering : "want of memory";
}

const char *why_protected(const char *path, mode_t type) {
	struct match match = patterns_match(&workspace.protect, path);
	if (match.covering)
		return match.covering;
	/* A symlink would bring in a directory that is not protected, and so would a file named .git. */
	if (match.passing && (S_ISLNK(type) || (!S_ISDIR(type) && strcasecmp(path_name(path), ".git") == 0)))
		return match.passing;
	return why_lock_protected(path);
}

bool is_kernel_filesystem(int fd) {
	struct statfs filesystem;
	/* Only a FUSE server refuses this, as the document portal does for its own directories. */
	if (fstatfs(fd, &filesystem) != 0)
		return errno != EPERM;
	return filesystem.f_type == PROC_SUPER_MAGIC || filesystem.f_type == SYSFS_MAGIC ||
	       filesystem.f_type == CGROUP2_SUPER_MAGIC;
}
