/*
 * mount(8) takes group=GID for its own option "group", and does not hand it to its helper. To mount without
 * it would admit everyone, so it is looked for where mount(8) got it.
 */
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/arena.h"
#include "common/fd.h"
#include "sharefs/storage/storage.h"

#define COMMAND_LINE_MAX (1U << 20)

static const char *group_in(const char *list) {
	const char *found = strstr(arena_printf(",%s", list), ",group=");
	return found ? arena_strndup(found + strlen(",group="), strcspn(found + strlen(",group="), ",")) : NULL;
}

static const char *from_command_line(void) {
	AUTO_CLOSE int fd = open(arena_printf("/proc/%d/cmdline", (int)getppid()), O_RDONLY | O_CLOEXEC);
	size_t size = 0;
	const char *words = fd < 0 ? NULL : read_all(fd, COMMAND_LINE_MAX, &size), *group = NULL;
	for (const char *word = words; words && word < words + size && !group; word += strlen(word) + 1) {
		/* The list may be joined to its flag, as in -ogroup=1 or --options=group=1. */
		const char *flag_end = *word != '-' ? NULL : strchr(word, word[1] == '-' ? '=' : 'o');
		group = group_in(flag_end ? flag_end + 1 : word);
	}
	return group;
}

static bool is_same_place(const char *a, const char *b) {
	char real_a[PATH_MAX], real_b[PATH_MAX];
	return realpath(a, real_a) && realpath(b, real_b) && strcmp(real_a, real_b) == 0;
}

static const char *from_fstab(const char *mountpoint) {
	FILE *table = setmntent("/etc/fstab", "re");
	if (!table)
		return NULL;
	const char *group = NULL;
	for (const struct mntent *line; !group && (line = getmntent(table));)
		if (strcmp(line->mnt_type, "fuse.sharefs") == 0 && is_same_place(line->mnt_dir, mountpoint))
			group = group_in(line->mnt_opts);
	endmntent(table);
	return group;
}

const char *withheld_group(const char *mountpoint) {
	const char *group = from_command_line();
	return group ? group : from_fstab(mountpoint);
}
