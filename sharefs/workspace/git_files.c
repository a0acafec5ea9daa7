#include "sharefs/workspace/git_files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "sharefs/workspace/doubt.h"

/* git's own bound on the depth, and one on the breadth. */
#define INCLUDES_MAX 10
#define FILES_MAX 256
#define FILE_SIZE_MAX (16U << 20)

static char *read_text(const char *path) {
	struct stat status;
	if (!doubt_stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	size_t size;
	char *text = fd < 0 ? NULL : read_all(fd, FILE_SIZE_MAX, &size);
	if (!text)
		doubt_note(errno);
	return text;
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

static const char *config_path(const char *line, const char *key, const char *home) {
	const char *value = config_value(line, key);
	return value && home && starts_with(value, "~/") ? path_join(home, value + 2) : value;
}

static void read_config(struct git_settings *settings, const char *path, const char *home, int depth) {
	if (depth > INCLUDES_MAX || is_among(path, settings->files.items))
		return;
	strings_add(&settings->files, path);
	const char *section = "", *value;
	for (char *text = settings->files.count <= FILES_MAX ? read_text(path) : NULL; text;) {
		char *line = strsep(&text, "\n");
		if (*(line += strspn(line, " \t")) == '[') {
			section = line + 1;
			line += strcspn(line, "]");
			line += strspn(line, "] \t");
		}
		if (strncasecmp(section, "core", 4) == 0 && (value = config_path(line, "hookspath", home)))
			strings_add(&settings->hooks, value);
		if (strncasecmp(section, "include", 7) == 0 && (value = config_path(line, "path", home)))
			read_config(settings, path_from(path_parent(path), value), home, depth + 1);
	}
}

void git_settings_read(struct git_settings *settings, const char *path, const char *home) {
	read_config(settings, path, home, 0);
}

const char *git_pointer_read(const char *path, const char *prefix) {
	char *text = read_text(path);
	if (!text || !starts_with(text, prefix))
		return NULL;
	return path_from(path_parent(path), strsep(&text, "\r\n") + strlen(prefix));
}
