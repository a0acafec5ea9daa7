#include "common/idle.h"

#include <link.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/arena.h"

#define QUIET_MS 20

struct segments {
	struct segment {
		char *start;
		size_t size;
	} items[32];
	size_t count;
};

/* What was never writable equals its file, and comes back from there when it is needed. */
static int list_read_only(struct dl_phdr_info *object, size_t size, void *result) {
	(void)size;
	struct segments *found = result;
	size_t page = (size_t)getpagesize();
	for (size_t i = 0; i < object->dlpi_phnum && found->count < LENGTH(found->items); i++) {
		const ElfW(Phdr) *header = &object->dlpi_phdr[i];
		size_t start = (object->dlpi_addr + header->p_vaddr + page - 1) / page * page;
		size_t end = (object->dlpi_addr + header->p_vaddr + header->p_memsz) / page * page;
		if (header->p_type == PT_LOAD && !(header->p_flags & PF_W) && start < end)
			found->items[found->count++] = (struct segment){(char *)start, end - start};
	}
	return 0;
}

void idle_settle(struct pollfd *fds, size_t count) {
	static bool settled;
	if (settled || poll(fds, count, QUIET_MS) != 0)
		return;
	settled = true;
	/* Listed first, since the listing itself maps pages. */
	struct segments segments = {0};
	dl_iterate_phdr(list_read_only, &segments);
	for (size_t i = 0; i < segments.count; i++)
		madvise(segments.items[i].start, segments.items[i].size, MADV_DONTNEED);
}
