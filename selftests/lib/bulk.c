// SPDX-License-Identifier: GPL-2.0
#include "bulk.h"

struct records bulk_checked(const struct revfs_bulk *bulk)
{
	struct records records = { (char *)(uintptr_t)bulk->buf, bulk->used, 0 };

	CHECK(bulk->used <= bulk->size);
	CHECK_EQ(bulk->needed, 0);
	FOR_EACH_RECORD(record, records) {
		const char *end = (const char *)record + record->size;

		CHECK(record->size > sizeof(*record) && record->size % 8 == 0);
		CHECK(end <= records.data + records.len);
		CHECK_EQ(strlen(record_path(record)), record->path_len);
		CHECK((record->flags & REVFS_RECORD_VALUE) ? !record->error : !record->value_len);
		check_zeros(record_path(record) + record->path_len, record_value(record));
		check_zeros(record_value(record) + record->value_len, end);
		records.count++;
	}
	CHECK_EQ(records.count, bulk->count);
	return records;
}

struct records bulk_scan(const char *dir, __u32 flags, __u32 size)
{
	struct revfs_bulk bulk = { .size = size, .flags = flags };
	int fd = OK(open(dir, O_RDONLY)), error;
	struct records all = { };

	do {
		all.data = realloc(all.data, all.len + bulk.size + 1);
		memset(all.data + all.len, 0xaa, bulk.size + 1);
		bulk.buf = (uintptr_t)all.data + all.len;
		error = ERRNO(ioctl(fd, REVFS_IOC_BULK, &bulk));
		CHECK_EQ(all.data[all.len + bulk.size], (char)0xaa);
		if (error) {
			CHECK_EQ(error, ENOBUFS);
			CHECK(bulk.needed > bulk.size && !bulk.count && !bulk.used);
			bulk.size = bulk.needed;
		} else {
			all.count += bulk_checked(&bulk).count;
			all.len += bulk.used;
			bulk.size = size;
		}
	} while (error || bulk.count);
	close(fd);
	return all;
}

const struct revfs_record *bulk_find(struct records records, const char *path)
{
	const struct revfs_record *found = NULL;

	FOR_EACH_RECORD(record, records) {
		if (strcmp(record_path(record), path))
			continue;
		if (found)
			FAIL("%s came twice", path);
		found = record;
	}
	if (!found)
		FAIL("%s never came", path);
	return found;
}
