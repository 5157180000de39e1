// SPDX-License-Identifier: GPL-2.0
/* A checking client of the bulk ioctl. */
#include <linux/revfs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "harness.h"

#define BULK_BUFFER	(256 * 1024)

void bulk_init(struct worker *worker)
{
	worker->data = zalloc(1, BULK_BUFFER);
	/* Take its page faults before the clock starts. */
	memset(worker->data, 0xff, BULK_BUFFER);
}

static void check_value(const struct worker *worker, const struct revfs_record *record)
{
	const char *bytes = (const char *)record;

	if (!(record->flags & REVFS_RECORD_VALUE) || record->value_len != VALUE_LEN ||
	    memcmp(bytes + record->value_offset, VALUE, VALUE_LEN))
		errx(1, "%s/%s: the bulk read gave a wrong value (errno %u)", worker->path,
		     bytes + record->path_offset, record->error);
}

static long count_files(const struct worker *worker, const struct revfs_bulk *bulk)
{
	const char *at = worker->data;
	long files = 0;

	for (unsigned int i = 0; i < bulk->count; i++) {
		const struct revfs_record *record = (const struct revfs_record *)at;

		at += record->size;
		if (!S_ISREG(record->mode))
			continue;
		if (bulk->flags & REVFS_BULK_VALUES)
			check_value(worker, record);
		files++;
	}
	return files;
}

/* Scan the worker's open directory, and return the number of files below it. */
long bulk_read(struct worker *worker, bool values)
{
	struct revfs_bulk bulk = {
		.buf = (uintptr_t)worker->data,
		.size = BULK_BUFFER,
		.flags = values ? REVFS_BULK_VALUES : 0,
	};
	long files = 0;

	do {
		if (ioctl(worker->fd, REVFS_IOC_BULK, &bulk))
			err(1, "bulk read of %s", worker->path);
		files += count_files(worker, &bulk);
	} while (bulk.count);
	return files;
}
