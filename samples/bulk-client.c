// SPDX-License-Identifier: GPL-2.0
/* Print the first line of each value below a revfs directory: bulk-client DIR */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include <linux/revfs.h>

static void print_record(const struct revfs_record *record)
{
	const char *path = (const char *)record + record->path_offset;
	const char *value = (const char *)record + record->value_offset;
	const char *newline = memchr(value, '\n', record->value_len);
	int len = newline ? (int)(newline - value) : (int)record->value_len;

	if (record->error)
		printf("%s failed: %s\n", path, strerror(record->error));
	else if (record->flags & REVFS_RECORD_VALUE)
		printf("%s = %.*s\n", path, len, value);
	else if (record->flags & REVFS_RECORD_DEEP)
		printf("%s needs a scan of its own\n", path);
}

int main(int argc, char **argv)
{
	struct revfs_bulk bulk = { .size = 65536, .flags = REVFS_BULK_VALUES };
	char *buf = NULL;
	int dir;

	if (argc != 2)
		errx(2, "usage: bulk-client DIR");
	dir = open(argv[1], O_RDONLY | O_DIRECTORY);
	if (dir < 0)
		err(1, "%s", argv[1]);
	for (;;) {
		buf = realloc(buf, bulk.size);
		if (!buf)
			err(1, "realloc");
		bulk.buf = (uintptr_t)buf;
		if (ioctl(dir, REVFS_IOC_BULK, &bulk)) {
			if (errno != ENOBUFS)
				err(1, "%s", argv[1]);
			bulk.size = bulk.needed;
			continue;
		}
		if (!bulk.count)
			return 0;
		for (size_t pos = 0; pos < bulk.used;) {
			const struct revfs_record *record = (void *)(buf + pos);

			print_record(record);
			pos += record->size;
		}
	}
}
