/* SPDX-License-Identifier: GPL-2.0 */
/* A client of REVFS_IOC_BULK that checks the form of every record. */
#ifndef SELFTESTS_BULK_H
#define SELFTESTS_BULK_H

#include <sys/ioctl.h>

#include "harness.h"

#define FOR_EACH_RECORD(record, records)						\
	for (const struct revfs_record *record = (void *)(records).data;		\
	     (char *)record < (records).data + (records).len;				\
	     record = (void *)((char *)record + record->size))

struct records {
	char *data;
	size_t len;
	unsigned int count;
};

static inline const char *record_path(const struct revfs_record *record)
{
	return (const char *)record + record->path_offset;
}

static inline const char *record_value(const struct revfs_record *record)
{
	return (const char *)record + record->value_offset;
}

/* What a call that succeeded has left in its buffer. */
struct records bulk_checked(const struct revfs_bulk *bulk);
/* A whole scan. The buffer has @size bytes, or just what the next record needs. */
struct records bulk_scan(const char *dir, __u32 flags, __u32 size);
/* There must be exactly one. */
const struct revfs_record *bulk_find(struct records records, const char *path);

#endif /* SELFTESTS_BULK_H */
