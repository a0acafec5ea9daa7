/* What `hakurei exec` shows of the host: nearly all of it, or with a workspace, the system alone. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "build_config.h"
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
	for (path = path_clean(path); strcmp(path, "..") == 0 || starts_with(path, "../");
	     path += path[2] ? 3 : 2)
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

/* NULL with errno if there is no such file. */
static const char *real_path(const char *path) {
	char real[PATH_MAX];
	return realpath(path, real) ? path_clean(real) : NULL;
}

static bool is_directory(const char *path) {
	struct stat status;
	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* For a path with no symlink above its last component. */
static bool is_shown(const struct config *config, const char *path) {
	bool shown = false;
	EACH (entry, config->container.filesystem)
		if (path_below(entry_destination(entry), path))
			shown = entry->type != ENTRY_EPHEMERAL;
	return shown;
}

static void hide(struct config *config, const char *path, const int64_t *writable_mode) {
	const char *real = path ? real_path(path) : NULL;
	if (real && is_directory(real) && is_shown(config, real))
		add(config,
		    (struct entry){ENTRY_EPHEMERAL, .dst = real, .write = writable_mode, .perm = writable_mode});
}

/* Repeats the symlinks on the way to `path` that lie in hidden places, so that it means the same inside. */
static void add_links_to(struct config *config, const char *path) {
	if (path_below("/proc", path) || path_below("/dev", path))
		return;
	for (; strcmp(path, "/") != 0; path = path_parent(path)) {
		struct stat status;
		if (lstat(path, &status) != 0 || !S_ISLNK(status.st_mode))
			continue;
		const char *parent = real_path(path_parent(path)), *target = real_path(path);
		const char *link = parent ? path_join(parent, path_name(path)) : NULL;
		if (link && target && !is_shown(config, link))
			add(config, (struct entry){ENTRY_LINK, .dst = link, .linkname = target});
	}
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
			add(config,
			    (struct entry){ENTRY_LINK, .dst = path, .linkname = arena_strndup(target, sizeof(target))});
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
	/* The identity may be an installed app's too, and then it can read that app's home. */
	hide(config, HOMES_DIR, NULL);
	/* A read-only mount does not stop connect, and these daemons would fetch from any host. */
	hide(config, "/nix/var/nix/daemon-socket", NULL);
	hide(config, "/var/guix/daemon-socket", NULL);
	if (access("/run/current-system", F_OK) == 0)
		add(config, (struct entry){ENTRY_LINK, .dst = "/run/current-system",
		                           .linkname = "/run/current-system", .dereference = true});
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
			die("--unprotect: %s is not a protected pattern; did you mean %s?", *pattern,
			    nearest_word(*pattern, all.items));
	EACH (pattern, all)
		if (protect.given && !is_among(*pattern, flags->unprotect.items))
			strings_add(&protect.list, *pattern);
	return protect;
}

static int outermost_first(const void *left, const void *right) {
	const struct entry *a = left, *b = right;
	int order = strcmp(entry_destination(a), entry_destination(b));
	/* Given both ways, the read-only one lies on top. */
	return order ? order : b->write - a->write;
}

/* Each at its real path, so that one inside another lies on top of it however the two are spelt. */
static void lend(struct config *config, struct entry lent, const struct strings *paths) {
	EACH (path, *paths) {
		lent.src = absolute_path(*path);
		const char *real = real_path(lent.src);
		if (!**path || !real)
			die("cannot lend \"%s\": %s", *path, **path ? cause() : "the path is empty");
		if (strcmp(real, "/") == 0)
			die("cannot lend \"%s\": a workspace cannot be the root directory", *path);
		lent.dst = strcmp(real, lent.src) == 0 ? NULL : real;
		add(config, lent);
	}
}

/* The caller's directory if it lies in a workspace, else the first that is a directory. */
static const char *starting_directory(const struct config *config) {
	const char *here = working_directory(), *first = NULL;
	EACH (entry, config->container.filesystem) {
		if (entry->type != ENTRY_WORKSPACE)
			continue;
		if (here && path_below(entry_destination(entry), here))
			return here;
		if (!first && is_directory(entry->src))
			first = entry_destination(entry);
	}
	return first;
}

/* A home that is given by name, where the rest of the config would not let the app write to it. */
static void add_home(struct config *config, const char *home, bool strict) {
	const char *real = strict ? real_path(home) : NULL;
	EACH (entry, config->container.filesystem)
		if (entry->type == ENTRY_WORKSPACE && path_below(entry_destination(entry), real ? real : home))
			return;
	bool is_hidden = strict || starts_with(home, "/tmp/") || path_below("/mnt", home);
	/* Binding these would show far more of the host than a home. */
	if (is_hidden && strcmp(home, "/") != 0 && strcmp(home, "/tmp") != 0)
		add(config, (struct entry){ENTRY_BIND, home, real, .write = true, .optional = true});
}

/* Init could only say that a program in a hidden place is missing. */
static void check_program(struct config *config) {
	const char *path = config->container.path, *real = real_path(path);
	if (!real)
		return;
	if (!is_shown(config, real))
		die("cannot run %s: the sandbox hides it; lend its directory, or one above, with --workspace-ro",
		    real);
	add_links_to(config, path);
}

static void add_workspaces(struct config *config, const struct exec_flags *flags, const char *home) {
	size_t first = config->container.filesystem.count;
	struct entry lent = {ENTRY_WORKSPACE, .write = true, .hide = flags->hide,
	                     .protect = protected_patterns(flags)};
	lend(config, lent, &flags->workspaces);
	lent.write = false;
	lend(config, lent, &flags->read_only_workspaces);
	config->container.cwd = starting_directory(config);
	if (home)
		add_home(config, home, true);

	size_t end = config->container.filesystem.count;
	qsort(config->container.filesystem.items + first, end - first, sizeof(lent), outermost_first);
	for (size_t i = first; i < end; i++)
		add_links_to(config, config->container.filesystem.items[i].src);
	if (home)
		add_links_to(config, home);
	check_program(config);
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

	const char *home = strcmp(flags->home, "os") == 0 ? NULL : absolute_path(flags->home);
	config->container.home = home;
	if (strict)
		add_workspaces(config, flags, home);
	else if (home)
		add_home(config, home, false);
}

void exec_home(struct config *config, const struct exec_flags *flags, const struct host *host) {
	if (config->container.home)
		return;
	const struct passwd *account =
	    exec_is_strict(flags) ? NULL : getpwuid(app_uid(host->userid, config->identity));
	config->container.home = account && *account->pw_dir == '/' ? path_clean(account->pw_dir) : PRIVATE_HOME;
	if (strcmp(config->container.home, PRIVATE_HOME) == 0)
		add(config,
		    (struct entry){ENTRY_EPHEMERAL, .dst = PRIVATE_HOME, .write = true, .perm = &private_mode});
}
