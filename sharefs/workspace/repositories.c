/*
 * A repository may keep its hooks and config anywhere. Those that hold the workspace are examined at the
 * start. One inside it is examined before the first change in it, so that no launch has to search the tree.
 * Paths here are the host's.
 */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/path.h"
#include "common/text.h"
#include "sharefs/workspace/doubt.h"
#include "sharefs/workspace/git_files.h"
#include "sharefs/workspace/workspace.h"

/* The app could close a directory to keep a config from being read, and open it again later. */
#define CLOSED "a closed directory that may hold git's config"
#define UNREAD "an error in reading git's config"

static struct git_settings global;
static struct strings examined;
static struct {
	char directory[PATH_MAX];
	struct timespec time;
} last;

static bool exists(const char *directory, const char *name) {
	struct stat status;
	return doubt_stat(path_join(directory, name), &status);
}

/* Whether the mode of a directory that the app could have changed keeps `path` from view. */
static bool is_closed(const char *path) {
	struct stat status;
	if (!path_below(workspace.source, path) || doubt_stat(path, &status) || errno != EACCES)
		return false;
	while (path[1])
		if (doubt_stat(path = path_parent(path), &status))
			return status.st_uid == geteuid();
	return true;
}

/*
 * The directory of the repository that is at `place`, or NULL. The default lets no app make one of these.
 * A .git that is closed counts, since it cannot be told from one.
 */
static const char *repository_at(const char *place) {
	const char *own = path_join(place, ".git"), *config = path_join(own, "config");
	struct stat status;
	if (doubt_stat(own, &status) || errno == EACCES) {
		const char *elsewhere = git_pointer_read(own, "gitdir: ");
		if (elsewhere || exists(own, "config") || exists(own, "commondir") || is_closed(config))
			return elsewhere ?: own;
	}
	/* An app can move `objects` aside and back, but not the config. */
	if (!exists(place, "HEAD") || !(exists(place, "config") || exists(place, "objects")))
		return NULL;
	/* The patterns themselves see to a bare one in or below NAME.git. */
	const char *below = path_below(path_parent(workspace.source), place) ?: place;
	return strstr(arena_printf("%s/", below), ".git/") ? NULL : place;
}

/* Whether .git/`name` is protected for a work tree at `place`. If that lies above, the top stands for it. */
static bool protects(const struct lending *lending, const char *place, const char *name) {
	const char *inside = path_below(lending->source, place) ?: "";
	const char *path = arena_printf("%s%s.git/%s", inside, *inside ? "/" : "", name);
	return patterns_match(&lending->protect, path).covering != NULL;
}

static void add_hooks(struct strings *paths, const struct git_settings *settings, const char *place) {
	EACH (value, settings->hooks) {
		if (**value != '/' && !place)
			continue;
		const char *hooks = path_clean(path_from(place, *value));
		/* husky's generated hooks, in .husky/_, run their namesakes one level up. */
		strings_add(paths, strcmp(path_name(hooks), "_") == 0 ? path_parent(hooks) : hooks);
	}
}

static void add_directory(struct strings *paths, const struct lending *lending, const char *place,
                          const char *directory) {
	static const char *const names[] = {"hooks", "commondir", "config", "config.worktree"};
	struct git_settings settings = {0};
	for (size_t i = 0; i < LENGTH(names); i++) {
		if (!protects(lending, place, names[i]))
			continue;
		const char *path = path_join(directory, names[i]);
		if (starts_with(names[i], "config"))
			git_settings_read(&settings, path, workspace.home);
		else
			strings_add(paths, path);
		/* Below NAME.git a lock is protected with its file in any case. */
		if (!strstr(path, ".git/"))
			strings_add(paths, arena_printf("%s.lock", path));
	}
	EACH (file, settings.files)
		strings_add(paths, *file);
	if (protects(lending, place, "hooks"))
		add_hooks(paths, &settings, place);
}

/* What git obeys at `place`, as far as the lending means to protect it. */
static struct strings obeyed_paths(const struct lending *lending, const char *place, const char *directory) {
	struct strings paths = {0};
	const char *common = git_pointer_read(path_join(directory, "commondir"), "");
	add_directory(&paths, lending, place, directory);
	if (common)
		add_directory(&paths, lending, place, common);
	if (protects(lending, place, "hooks"))
		add_hooks(&paths, &global, place);
	return paths;
}

/* git does not obey a repository of another user's, such as one that was made in /tmp. */
static bool concerns(const struct lending *lending, const char *place, const char *directory) {
	struct stat status;
	return path_below(lending->source, place) ||
	       (path_below(place, lending->source) && doubt_stat(directory, &status) &&
	        status.st_uid == geteuid());
}

/* False if something is closed. That leaves nothing in the arena, and nor does a place with no repository. */
static bool examine(const char *place) {
	struct arena_mark mark = arena_mark();
	const char *directory = is_among(place, examined.items) ? NULL : repository_at(place);
	if (!directory) {
		arena_rewind(mark);
		return true;
	}

	bool closed = false;
	struct strings *paths = arena_alloc(workspace.lendings.count * sizeof(*paths));
	for (size_t i = 0; i < workspace.lendings.count; i++) {
		if (concerns(&workspace.lendings.items[i], place, directory))
			paths[i] = obeyed_paths(&workspace.lendings.items[i], place, directory);
		EACH (path, paths[i])
			closed |= is_closed(*path);
	}
	if (closed && path_below(workspace.source, place)) {
		arena_rewind(mark);
		return false;
	}
	for (size_t i = 0; i < workspace.lendings.count; i++)
		guard_targets(&workspace.lendings.items[i].protect, workspace.lendings.items[i].source, paths[i]);
	if (!doubt_error())
		strings_add(&examined, arena_printf("%s", place));
	return true;
}

static void guard_global(struct lending *lending) {
	struct strings paths = {0};
	bool hooks = protects(lending, lending->source, "hooks");
	if (hooks)
		add_hooks(&paths, &global, NULL);
	lending->no_new_repository = hooks && paths.count < global.hooks.count;
	if (protects(lending, lending->source, "config"))
		EACH (file, global.files)
			strings_add(&paths, *file);
	guard_targets(&lending->protect, lending->source, paths);
}

void repositories_start(void) {
	EACH (file, workspace.git_configs)
		git_settings_read(&global, *file, workspace.home);
	EACH (lending, workspace.lendings)
		guard_global(lending);
	for (const char *place = workspace.source;; place = path_parent(place)) {
		examine(place);
		if (!place[1])
			break;
	}
}

/* Changes come in runs. One tick of the coarse clock is too short for the user to add a repository. */
static bool was_just_examined(const char *directory, struct timespec *now) {
	clock_gettime(CLOCK_MONOTONIC_COARSE, now);
	return memcmp(now, &last.time, sizeof(*now)) == 0 && strcmp(directory, last.directory) == 0;
}

const char *repositories_examine_above(const char *path) {
	char place[PATH_MAX];
	snprintf(place, sizeof(place), "%s/%s", workspace.source[1] ? workspace.source : "", path);
	/* What is cut off lies deeper than git can reach. */
	char *end = strrchr(place, '/');
	struct timespec now;
	end[end == place] = '\0';
	if (!*path || was_just_examined(place, &now))
		return NULL;

	size_t length = strlen(place);
	for (size_t i = strlen(workspace.source); i <= length; i++) {
		char next = place[i];
		if (next && next != '/' && i > 1)
			continue;
		place[i] = '\0';
		doubt_clear();
		if (!examine(place))
			return CLOSED;
		if (doubt_error())
			return UNREAD;
		place[i] = next;
	}
	last.time = now;
	memcpy(last.directory, place, length + 1);
	return NULL;
}
