#include "sharefs/workspace/doubt.h"

#include <errno.h>

static int noted;

void doubt_note(int error) {
	if (error == EMFILE || error == ENFILE || error == ENOMEM || error == EIO || error == EFBIG)
		noted = error;
}

bool doubt_stat(const char *path, struct stat *status) {
	if (stat(path, status) == 0)
		return true;
	doubt_note(errno);
	return false;
}

int doubt_error(void) {
	return noted;
}

void doubt_clear(void) {
	noted = 0;
}
