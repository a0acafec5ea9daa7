/* Telling the file that an ACL entry was put on from any other, and finding it again. Failures set errno. */
#pragma once

/* By O_PATH, through no symlink. */
int open_exactly(const char *path);

/* Names the file itself, under whichever path. A `file` of -1 gives NULL, and keeps errno. */
const char *name_of_file(int file);

/* These open the file called `name`: at `path`, or renamed to somewhere below `directory`. Else ENOENT. */
int file_reopen(const char *path, const char *name);
int file_search(const char *directory, const char *name);
