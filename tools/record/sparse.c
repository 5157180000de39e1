// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>
#include <unistd.h>

#include "source.h"

#define CHUNK_SIZE	(64 << 10)
/* Zeros are left out in blocks of this size, and at either end of a block. */
#define BLOCK_SIZE	4096

static size_t extent_size(size_t len)
{
	return sizeof(struct extent) + roundup(len, sizeof(uint64_t));
}

void extent_add(struct buffer *extents, uint64_t offset, const char *bytes, size_t len)
{
	struct extent *extent = (void *)buffer_reserve(extents, extent_size(len));

	extent->offset = offset;
	extent->len = len;
	memcpy(extent->bytes, bytes, len);
	extents->len += extent_size(len);
}

const struct extent *extent_next(const struct buffer *extents, const struct extent *previous)
{
	size_t pos = 0;

	if (previous)
		pos = (const char *)previous - extents->data + extent_size(previous->len);
	return pos < extents->len ? (const void *)(extents->data + pos) : NULL;
}

static int read_chunk(int fd, off_t *offset, struct buffer *chunk)
{
	/* The start is read even if it is a hole, to learn whether reads fail. */
	off_t data = *offset ? lseek(fd, *offset, SEEK_DATA) : 0;
	ssize_t len;

	if (data < 0)
		return errno == ENXIO ? 0 : errno;
	*offset = data;
	buffer_reserve(chunk, CHUNK_SIZE);
	do {
		len = pread(fd, chunk->data + chunk->len, CHUNK_SIZE - chunk->len,
			    data + chunk->len);
		if (len < 0)
			return errno;
		chunk->len += len;
	} while (len && chunk->len < CHUNK_SIZE);
	return 0;
}

int sparse_read(int dir, struct read_job *job, struct buffer *chunk)
{
	int fd = openat(dir, job->file.name, OPEN_TO_READ), error;

	chunk->len = 0;
	if (fd < 0)
		return errno;
	error = read_chunk(fd, &job->file.offset, chunk);
	close(fd);
	return error;
}

static void add_block(struct buffer *value, struct buffer *extents, uint64_t offset,
		      const char *bytes, size_t len)
{
	uint64_t gap;

	/* Most blocks are all zeros, and memcmp() finds that out fastest. */
	if (!bytes[0] && !memcmp(bytes, bytes + 1, len - 1))
		return;
	while (!bytes[len - 1])
		len--;
	for (; !*bytes; bytes++, len--)
		offset++;
	gap = offset - value->len;
	if (gap >= BLOCK_SIZE) {
		extent_add(extents, offset, bytes, len);
		return;
	}
	memset(buffer_reserve(value, gap), 0, gap);
	value->len += gap;
	buffer_add(value, bytes, len);
}

void sparse_add_chunk(struct buffer *value, struct buffer *extents, off_t offset,
		      const struct buffer *chunk)
{
	for (size_t pos = 0; pos < chunk->len; pos += BLOCK_SIZE)
		add_block(value, extents, offset + pos, chunk->data + pos,
			  MIN(chunk->len - pos, BLOCK_SIZE));
}
