/*
 * A guarded file may have had a second name before the workspace was lent. Nothing leads from a file to
 * its names, so the first time that one with several is in question, the whole tree is searched.
 */
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "sharefs/workspace/workspace.h"

struct guarded {
	uint64_t file[2];
	enum alias alias;
};

static pthread_mutex_t searching = PTHREAD_MUTEX_INITIALIZER;
static void *found;
static struct timespec searched;

static struct guarded key_of(const struct status *status) {
	return (struct guarded){.file = {status->identity.device, status->identity.inode}};
}

static int compare(const void *a, const void *b) {
	return memcmp(a, b, sizeof(((struct guarded *)a)->file));
}

static enum scan_step note(const struct scan_entry *entry, void *argument) {
	(void)argument;
	if (S_ISDIR(entry->type))
		return patterns_match(&workspace.conceal, entry->path).covering ? SCAN_PASS : SCAN_ENTER;
	enum alias alias = why_hidden(entry->path)                   ? ALIAS_HIDDEN
	                   : why_protected(entry->path, entry->type) ? ALIAS_PROTECTED
	                                                             : ALIAS_FREE;
	struct status status;
	int error = alias == ALIAS_FREE ? ENOENT : status_at(entry->directory, entry->name, &status);
	if (error)
		return error == ENOENT ? SCAN_PASS : SCAN_STOP;

	struct guarded *added = malloc(sizeof(*added));
	if (!added)
		return SCAN_STOP;
	*added = key_of(&status);
	struct guarded **kept = tsearch(added, &found, compare);
	if (kept && (*kept)->alias < alias)
		(*kept)->alias = alias;
	if (!kept || *kept != added)
		free(added);
	return kept ? SCAN_PASS : SCAN_STOP;
}

static bool search(void) {
	tdestroy(found, free);
	found = NULL;
	clock_gettime(CLOCK_REALTIME_COARSE, &searched);
	if (scan(workspace.root, ".", note, NULL) == 0)
		return true;
	searched = (struct timespec){0};
	return false;
}

/* A file's change time moves whenever it gets a name. */
static bool changed_since_search(const struct stat *stat) {
	return stat->st_ctim.tv_sec != searched.tv_sec ? stat->st_ctim.tv_sec > searched.tv_sec
	                                               : stat->st_ctim.tv_nsec >= searched.tv_nsec;
}

enum alias alias_of(const struct status *status) {
	pthread_mutex_lock(&searching);
	enum alias alias = ALIAS_HIDDEN;
	if (!changed_since_search(&status->stat) || search()) {
		struct guarded key = key_of(status);
		struct guarded **guarded = tfind(&key, &found, compare);
		alias = guarded ? (*guarded)->alias : ALIAS_FREE;
	}
	pthread_mutex_unlock(&searching);
	return alias;
}
