/* Errors that may pass, such as a want of descriptors. What they keep from view is not known to be absent. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Remembers `error` if it is one of those. */
void doubt_note(int error);

/* stat, with its error noted and left in errno. */
bool doubt_stat(const char *path, struct stat *status);

/* The last one since doubt_clear, or 0. */
int doubt_error(void);
void doubt_clear(void);
