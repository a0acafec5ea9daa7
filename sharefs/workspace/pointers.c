/*
 * A guarded name may only point at what matters: .git/hooks may be a symlink to scripts/hooks, and each hook
 * in there to a script elsewhere. Paths here are the host's.
 */
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "common/path.h"
#include "common/text.h"
#include "sharefs/workspace/doubt.h"
#include "sharefs/workspace/workspace.h"

#define LINKS_MAX 40

/* What the patterns in hand are relative to. */
static const char *top;

static void add(struct patterns *patterns, const char *path) {
	const char *inside = path_below(top, path);
	if (inside && !patterns_match(patterns, inside).covering)
		patterns_add_path(patterns, inside);
}

/* Where `rest` leads, whether or not anything is there. Each symlink on the way is added. */
static const char *resolve(struct patterns *patterns, const char *rest) {
	const char *place = "/", *below = path_below(top, rest);
	if (below)
		place = top, rest = below;
	for (int links = 0; *(rest += strspn(rest, "/"));) {
		const char *name = arena_strndup(rest, strcspn(rest, "/"));
		rest += strlen(name);
		const char *next = strcmp(name, "..") == 0 ? path_parent(place) : path_clean(path_join(place, name));
		char target[PATH_MAX];
		ssize_t length = links < LINKS_MAX ? readlinkat(AT_FDCWD, next, target, sizeof(target)) : -1;
		if (length <= 0) {
			doubt_note(links < LINKS_MAX ? errno : ELOOP);
			place = next;
			continue;
		}
		links++;
		add(patterns, next);
		rest = arena_printf("%.*s/%s", (int)length, target, rest);
		if (*target == '/')
			place = "/";
	}
	return place;
}

struct search {
	const struct patterns *patterns;
	const char *directory;
	struct strings *pending;
};

static enum scan_step find_links(const struct scan_entry *entry, void *argument) {
	const struct search *search = argument;
	if (S_ISLNK(entry->type))
		strings_add(search->pending, path_join(search->directory, entry->path));
	return strchr(entry->path, '/') ? SCAN_PASS : SCAN_ENTER;
}

static enum scan_step find_guarded(const struct scan_entry *entry, void *argument) {
	const struct search *search = argument;
	if ((S_ISLNK(entry->type) || S_ISDIR(entry->type)) &&
	    patterns_match(search->patterns, entry->path).covering)
		strings_add(search->pending, path_join(search->directory, entry->path));
	return SCAN_PASS;
}

/* The first `named` of `pending` may lie outside, and still hold symlinks that lead in. */
static void guard(struct patterns *patterns, struct strings pending, size_t named) {
	struct strings visited = {0};
	for (size_t i = 0; i < pending.count; i++) {
		const char *path = resolve(patterns, pending.items[i]);
		if ((i >= named && !path_below(top, path)) || is_among(path, visited.items))
			continue;
		strings_add(&visited, path);
		add(patterns, path);
		doubt_note(scan(AT_FDCWD, path, find_links, &(struct search){patterns, path, &pending}));
	}
}

void guard_targets(struct patterns *patterns, const char *source, struct strings paths) {
	top = source;
	guard(patterns, paths, paths.count);
}

void guard_links(struct patterns *patterns, const char *source) {
	struct strings pending = {0};
	top = source;
	if (patterns->list.count > 0)
		doubt_note(scan(AT_FDCWD, top, find_guarded, &(struct search){patterns, top, &pending}));
	guard(patterns, pending, 0);
}
