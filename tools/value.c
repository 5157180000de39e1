// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "value.h"

#define READ_SIZE (64 << 10)

int read_value(int dir, const char *name, size_t limit, struct buffer *value)
{
	int fd = openat(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY), error;
	ssize_t len;

	value->len = 0;
	if (fd < 0)
		return errno;
	do {
		len = read(fd, buffer_reserve(value, READ_SIZE), READ_SIZE);
		value->len += len > 0 ? len : 0;
	} while (len > 0 && value->len <= limit);
	error = len < 0 ? errno : 0;
	close(fd);
	return error;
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
