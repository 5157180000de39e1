/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A large binary file may stand for a device's memory: huge, and mostly zeros. It is held as
 * a value, which is its first bytes, and extents, which are the pieces further on that are
 * not zero. The extents lie one after another in a buffer, by rising offset.
 */
#ifndef REVFSCTL_SPARSE_H
#define REVFSCTL_SPARSE_H

#include <stdint.h>
#include <sys/types.h>

#include "lib/buffer.h"

struct extent {
	uint64_t offset, len;
	char bytes[];
};

void extent_add(struct buffer *extents, uint64_t offset, const char *bytes, size_t len);
/* The first extent if @previous is NULL, and NULL after the last. */
const struct extent *extent_next(const struct buffer *extents, const struct extent *previous);

/*
 * Read the next stretch of a file into @chunk, and move @offset to its start, past any hole.
 * At the end of the data, @chunk is empty. Gives 0 or an errno.
 */
int sparse_read(int dir, const char *name, off_t *offset, struct buffer *chunk);
/* Add what is not zero in that chunk to the file's @value or its @extents. */
void sparse_keep(struct buffer *value, struct buffer *extents, off_t offset,
		 const struct buffer *chunk);

#endif /* REVFSCTL_SPARSE_H */
