// SPDX-License-Identifier: GPL-2.0
/* Comparing a file with its recording. A disk's holes are not read. */
#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "keeper.h"

#define PIECE_SIZE 4096

/* Whether the file has these bytes at @offset or, if @bytes is NULL, zeros. */
static bool has_bytes(int fd, off_t offset, const char *bytes, size_t len)
{
	static const char zeros[PIECE_SIZE];
	char piece[PIECE_SIZE];

	for (size_t done = 0; done < len;) {
		ssize_t got = pread(fd, piece, MIN(len - done, sizeof(piece)), offset + done);

		if (got <= 0 || memcmp(piece, bytes ? bytes + done : zeros, got))
			return false;
		done += got;
	}
	return true;
}

static bool has_zeros(int fd, off_t offset, off_t end)
{
	for (; offset < end; offset += PIECE_SIZE) {
		offset = lseek(fd, offset, SEEK_DATA);
		if (offset < 0)
			return errno == ENXIO;
		if (offset < end && !has_bytes(fd, offset, NULL, MIN(end - offset, PIECE_SIZE)))
			return false;
	}
	return true;
}

bool has_contents(int fd, off_t size, const struct tree_entry *entry)
{
	const struct extent *extent = NULL;
	off_t end = entry->len;

	if ((unsigned long long)size != MAX(entry->len, entry->marks.size) ||
	    !has_bytes(fd, 0, entry->value, entry->len))
		return false;
	while ((extent = extent_next(&entry->extents, extent))) {
		if (!has_zeros(fd, end, extent->offset) ||
		    !has_bytes(fd, extent->offset, extent->bytes, extent->len))
			return false;
		end = extent->offset + extent->len;
	}
	return has_zeros(fd, end, size);
}
