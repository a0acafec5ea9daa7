/*
 * A guarded name may only point at what matters: .git/hooks may be a symlink to scripts/hooks, and
 * core.hooksPath may name any directory. Such targets are found at the start, for the names at the top
 * of the workspace and for its own repository. Paths here are the host's.
 */
#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "sharefs/workspace/workspace.h"

#define LINKS_MAX 40
#define INCLUDES_MAX 10
#define CONFIG_SIZE_MAX (1U << 20)

/* For the patterns in hand: what they are relative to, and the resolved paths that have been dealt with. */
static const char *top;
static struct strings visited;

static bool is_new(const char *path) {
	EACH (seen, visited)
		if (strcmp(*seen, path) == 0)
			return false;
	strings_add(&visited, path);
	return true;
}

static void add(struct patterns *patterns, const char *path) {
	const char *inside = path_below(top, path);
	if (inside && !patterns_match(patterns, inside).covering)
		patterns_add_path(patterns, inside);
}

static const char *from(const char *directory, const char *path) {
	return *path == '/' ? path : path_join(directory, path);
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

/* Guards where each of `pending` leads, and where the symlinks in there lead. */
static void guard(struct patterns *patterns, struct strings pending) {
	scan(AT_FDCWD, top, find_guarded, &(struct search){patterns, top, &pending});
	visited = (struct strings){0};
	for (size_t i = 0; i < pending.count; i++) {
		const char *path = resolve(patterns, pending.items[i]);
		if (!path_below(top, path) || !is_new(path))
			continue;
		add(patterns, path);
		scan(AT_FDCWD, path, find_links, &(struct search){patterns, path, &pending});
	}
}

static char *read_text(const char *path) {
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	size_t size;
	return fd < 0 ? NULL : read_all(fd, CONFIG_SIZE_MAX, &size);
}

/* The value in a line of git's config that sets `key`, without quotes, escapes and comments. Or NULL. */
static const char *config_value(const char *line, const char *key) {
	if (strncasecmp(line, key, strlen(key)) != 0)
		return NULL;
	line += strlen(key);
	line += strspn(line, " \t");
	if (*line++ != '=')
		return NULL;
	char *value = arena_alloc(strlen(line) + 1), *next = value, *end = value;
	bool quoted = false;
	for (line += strspn(line, " \t"); *line && (quoted || !strchr("#;", *line)); line++) {
		if (*line == '"')
			quoted = !quoted;
		else
			*next++ = *(*line == '\\' && line[1] ? ++line : line);
		if (quoted || !isspace((unsigned char)*line))
			end = next;
	}
	*end = '\0';
	return *value ? value : NULL;
}

static void add_hooks_path(struct strings *pending, const char *value) {
	const char *hooks = path_clean(from(top, value));
	/* husky's generated hooks, in .husky/_, run their namesakes one level up. */
	strings_add(pending, strcmp(path_name(hooks), "_") == 0 ? path_parent(hooks) : hooks);
}

static void read_config(struct strings *pending, const char *path, bool with_hooks, int depth) {
	const char *section = "", *value;
	for (char *text = depth < INCLUDES_MAX && is_new(path) ? read_text(path) : NULL; text;) {
		char *line = strsep(&text, "\n");
		if (*(line += strspn(line, " \t")) == '[') {
			section = line + 1;
			line += strcspn(line, "]");
			line += strspn(line, "] \t");
		}
		if (strncasecmp(section, "core", 4) == 0 && with_hooks && (value = config_value(line, "hookspath")))
			add_hooks_path(pending, value);
		if (strncasecmp(section, "include", 7) == 0 && (value = config_value(line, "path"))) {
			const char *included = from(path_parent(path), value);
			strings_add(pending, included);
			read_config(pending, included, with_hooks, depth + 1);
		}
	}
}

static struct strings repository_paths(const struct patterns *protect) {
	const char *repository = path_join(top, ".git");
	char *pointer = read_text(repository);
	if (pointer && starts_with(pointer, "gitdir: "))
		repository = from(top, strsep(&pointer, "\r\n") + strlen("gitdir: "));

	struct strings pending = {0};
	bool hooks = patterns_match(protect, ".git/hooks").covering;
	const char *names[] = {"hooks", "commondir", "config", "config.worktree"};
	for (size_t i = 0; i < LENGTH(names); i++) {
		if (!patterns_match(protect, path_join(".git", names[i])).covering)
			continue;
		strings_add(&pending, path_join(repository, names[i]));
		if (starts_with(names[i], "config"))
			read_config(&pending, path_join(repository, names[i]), hooks, 0);
	}
	return pending;
}

void follow_pointers(struct lending *lending) {
	top = lending->source;
	visited = (struct strings){0};
	if (workspace.write && lending->protect.list.count > 0)
		guard(&lending->protect, repository_paths(&lending->protect));
	if (lending->hide.list.count > 0)
		guard(&lending->hide, (struct strings){0});
}
