/* What `hakurei exec` shows of the host: nearly all of it, or with a workspace, the system alone. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fd.h"
#include "common/log.h"
#include "common/text.h"
#include "hakurei/commands/exec.h"
#include "hakurei/workspace/workspace.h"

#define PRIVATE_HOME "/.hakurei/home"

static const int64_t private_mode = 0700, shared_mode = 01777;

/* A container has its own of these, or goes without. */
static const char *const replaced[] = {"proc", "dev", "tmp", "mnt", "etc", "run", ".hakurei", NULL};
static const char *const emptied[] = {"home", "root", "media", NULL};

static const char *working_directory(void) {
	char path[PATH_MAX];
	return getcwd(path, sizeof(path)) ? arena_strndup(path, sizeof(path)) : NULL;
}

const char *absolute_path(const char *path) {
	const char *base = *path == '/' ? "/" : working_directory();
	if (!base)
		die("cannot find %s: the working directory: %s", path, cause());
	/* The working directory has no symlink in it, so a leading ".." is its parent. */
	for (path = path_clean(path); strcmp(path, "..") == 0 || starts_with(path, "../"); path += path[2] ? 3 : 2)
		base = path_parent(base);
	return path_clean(path_join(base, path));
}

static void add(struct config *config, struct entry entry) {
	*APPEND(config->container.filesystem) = entry;
}

static void add_device(struct config *config, const char *path) {
	if (access(path, F_OK) == 0)
		add(config, (struct entry){ENTRY_BIND, path, .dev = true, .optional = true});
}

static bool is_shown(const struct config *config, const char *path) {
	bool shown = false;
	EACH (entry, config->container.filesystem)
		if (path_below(entry_destination(entry), path))
			shown = entry->type == ENTRY_BIND || entry->type == ENTRY_WORKSPACE;
	return shown;
}

static void hide(struct config *config, const char *path, const int64_t *writable_mode) {
	char real[PATH_MAX];
	struct stat status;
	if (path && realpath(path, real) && stat(real, &status) == 0 && S_ISDIR(status.st_mode) && is_shown(config, real))
		add(config, (struct entry){ENTRY_EPHEMERAL, .dst = path_clean(real), .write = writable_mode, .perm = writable_mode});
}

/* Not the special root bind: what is to be hidden is better never mounted. */
static void add_system(struct config *config) {
	struct listing listing;
	AUTO_CLOSE int root = open("/", O_PATH | O_CLOEXEC);
	if (root < 0 || !list_directory(root, &listing))
		die("cannot list /: %s", cause());
	EACH (entry, listing.entries) {
		const char *path = path_join("/", entry->name);
		char target[PATH_MAX] = "";
		if (is_among(entry->name, replaced))
			continue;
		if (entry->type != DT_DIR && readlink(path, target, sizeof(target) - 1) > 0)
			add(config, (struct entry){ENTRY_LINK, .dst = path, .linkname = arena_strndup(target, sizeof(target))});
		else if (is_among(entry->name, emptied))
			add(config, (struct entry){ENTRY_EPHEMERAL, .dst = path});
		else
			add(config, (struct entry){ENTRY_BIND, path, .optional = true});
	}
	/* Each of these may be a link to some place that is bound. */
	for (const char *const *name = emptied; *name; name++)
		hide(config, path_join("/", *name), NULL);
	hide(config, getenv("HOME"), NULL);
	hide(config, "/var/tmp", &shared_mode);
	/* A read-only mount does not stop connect, and this daemon would fetch from any host. */
	hide(config, "/nix/var/nix/daemon-socket", NULL);
	if (access("/run/current-system", F_OK) == 0)
		add(config, (struct entry){ENTRY_LINK, .dst = "/run/current-system", .linkname = "/run/current-system", .dereference = true});
}

static struct optional_strings protected_patterns(const struct exec_flags *flags) {
	struct optional_strings protect = {.given = flags->protect.count + flags->unprotect.count > 0};
	struct strings all = {0}, defaults = workspace_default_protect();
	EACH (pattern, defaults)
		strings_add(&all, *pattern);
	EACH (pattern, flags->protect)
		strings_add(&all, *pattern);
	EACH (pattern, flags->unprotect)
		if (!is_among(*pattern, all.items))
			die("--unprotect: %s is not a protected pattern; did you mean %s?", *pattern, nearest_word(*pattern, all.items));
	EACH (pattern, all)
		if (protect.given && !is_among(*pattern, flags->unprotect.items))
			strings_add(&protect.list, *pattern);
	return protect;
}

static int outermost_first(const void *left, const void *right) {
	const struct entry *a = left, *b = right;
	int order = strcmp(a->src, b->src);
	/* Given both ways, the read-only one lies on top. */
	return order ? order : b->write - a->write;
}

static void add_workspaces(struct config *config, const struct exec_flags *flags) {
	struct entry lent = {ENTRY_WORKSPACE, .hide = flags->hide, .protect = protected_patterns(flags)};
	const char *here = working_directory(), *start = NULL;
	size_t first = config->container.filesystem.count;
	for (int writable = 1; writable >= 0; writable--)
		EACH (path, *(writable ? &flags->workspaces : &flags->read_only_workspaces)) {
			char real[PATH_MAX];
			struct stat status;
			lent.src = absolute_path(*path);
			lent.write = writable;
			if (!**path || !realpath(lent.src, real) || stat(real, &status) != 0)
				die("cannot lend \"%s\": %s", *path, **path ? cause() : "the path is empty");
			const char *rest = here ? path_below(real, here) : NULL;
			if (rest || (!start && S_ISDIR(status.st_mode)))
				start = path_join(lent.src, rest ? rest : "");
			add(config, lent);
		}
	qsort(config->container.filesystem.items + first, config->container.filesystem.count - first, sizeof(lent), outermost_first);
	config->container.cwd = start;
}

void exec_filesystem(struct config *config, const struct exec_flags *flags) {
	bool strict = exec_is_strict(flags);
	if (!strict && flags->protect.count + flags->unprotect.count + flags->hide.count > 0)
		die("--protect, --unprotect and --hide need a --workspace");
	if (strict)
		add_system(config);
	else
		add(config, (struct entry){ENTRY_BIND, "/", "/", .write = true, .special = true});
	add(config, (struct entry){ENTRY_BIND, "/etc", "/etc", .special = true});
	add_device(config, "/dev/kvm");
	if (flags->wayland || flags->x11)
		add_device(config, "/dev/dri");
	if (strict)
		add_workspaces(config, flags);
}

void exec_home(struct config *config, const struct exec_flags *flags, const struct host *host) {
	bool strict = exec_is_strict(flags);
	if (strcmp(flags->home, "os") == 0) {
		const struct passwd *account = strict ? NULL : getpwuid(app_uid(host->userid, config->identity));
		config->container.home = account && *account->pw_dir == '/' ? path_clean(account->pw_dir) : PRIVATE_HOME;
		if (strcmp(config->container.home, PRIVATE_HOME) == 0)
			add(config, (struct entry){ENTRY_EPHEMERAL, .dst = PRIVATE_HOME, .write = true, .perm = &private_mode});
		return;
	}

	const char *home = config->container.home = absolute_path(flags->home);
	bool is_lent = false;
	EACH (entry, config->container.filesystem)
		is_lent = is_lent || (entry->type == ENTRY_WORKSPACE && path_below(entry->src, home));
	bool is_hidden = strict || starts_with(home, "/tmp/") || path_below("/mnt", home);
	/* Binding these would show far more of the host than a home. */
	if (is_hidden && !is_lent && strcmp(home, "/") != 0 && strcmp(home, "/tmp") != 0)
		add(config, (struct entry){ENTRY_BIND, home, .write = true, .optional = true});
}
