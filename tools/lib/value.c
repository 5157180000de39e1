// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "value.h"

#define READ_SIZE (64 << 10)

/* This and read_sparse() give 0 or a negative errno. */
static int read_plain(int fd, size_t limit, struct buffer *value)
{
	ssize_t len;

	do {
		len = read(fd, buffer_reserve(value, READ_SIZE), READ_SIZE);
		value->len += len > 0 ? len : 0;
	} while (len > 0 && value->len <= limit);
	return len < 0 ? -errno : 0;
}

static size_t without_final_zeros(const char *bytes, size_t len)
{
	/* Most pieces are all zeros, and memcmp() finds that out fastest. */
	if (!bytes[0] && !memcmp(bytes, bytes + 1, len - 1))
		return 0;
	while (!bytes[len - 1])
		len--;
	return len;
}

static int read_sparse(int fd, size_t limit, struct buffer *value)
{
	static char piece[READ_SIZE];
	ssize_t len;

	for (off_t pos = 0;; pos += len) {
		off_t data = lseek(fd, pos, SEEK_DATA);
		size_t used, gap;

		if (data < 0 && errno == ENXIO)
			return 0;
		pos = data < 0 ? pos : data;
		len = pread(fd, piece, sizeof(piece), pos);
		if (len <= 0)
			return len ? -errno : 0;
		used = without_final_zeros(piece, len);
		if (!used)
			continue;
		if ((unsigned long long)pos + used > limit)
			return -EFBIG;
		gap = pos - value->len;
		memset(buffer_reserve(value, gap), 0, gap);
		value->len += gap;
		buffer_add(value, piece, used);
	}
}

int read_value(int dir, const char *name, bool sparse, size_t limit, struct buffer *value)
{
	int fd = openat(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY), error;

	value->len = 0;
	if (fd < 0)
		return errno;
	error = (sparse ? read_sparse : read_plain)(fd, limit, value);
	close(fd);
	return -error;
}

int read_link(int dir, const char *name, struct buffer *body)
{
	ssize_t len;

	body->len = 0;
	len = readlinkat(dir, name, buffer_reserve(body, PATH_MAX + 1), PATH_MAX + 1);
	if (len < 0)
		return errno;
	body->len = len;
	return len > PATH_MAX ? ENAMETOOLONG : 0;
}
