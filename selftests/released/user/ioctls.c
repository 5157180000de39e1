// SPDX-License-Identifier: GPL-2.0
/* REVFS_IOC_STATS and REVFS_IOC_BULK, on a private tree. */
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>

#include "released.h"

_Static_assert(_IOC_TYPE(REVFS_IOC_STATS) == REVFS_IOC_TYPE, "the type of the stats ioctl");
_Static_assert(_IOC_TYPE(REVFS_IOC_BULK) == REVFS_IOC_TYPE, "the type of the bulk ioctl");

static __u64 buffer[4096];

static const char *path_of(const struct revfs_record *record)
{
	return (const char *)record + record->path_offset;
}

int scan_for(const char *path, __u32 flags, const struct revfs_record **found)
{
	static __u64 copy[512];
	struct revfs_bulk bulk = { .buf = (uintptr_t)buffer, .size = 1024, .flags = flags };
	int dir = open(".", O_RDONLY | O_DIRECTORY), total = 0;

	*found = NULL;
	do {
		const char *next = (const char *)buffer;

		EXPECT(!ioctl(dir, REVFS_IOC_BULK, &bulk));
		for (__u32 i = 0; i < bulk.count; i++, total++) {
			const struct revfs_record *record = (const void *)next;

			EXPECT(record->size % 8 == 0);
			EXPECT(strlen(path_of(record)) == record->path_len);
			if (!strcmp(path_of(record), path))
				*found = memcpy(copy, record, record->size);
			next += record->size;
		}
		EXPECT(next == (const char *)buffer + bulk.used);
	} while (bulk.count);
	close(dir);
	EXPECT(*found);
	return total;
}

static bool holds(const struct revfs_record *record, const char *value)
{
	return (record->flags & REVFS_RECORD_VALUE) && !record->error &&
	       record->value_len == strlen(value) &&
	       !memcmp((const char *)record + record->value_offset, value, record->value_len);
}

static void check_stats(void)
{
	struct revfs_stats before, after;

	enter("revfs", "");
	before = stats_of(".");
	EXPECT(before.nodes == 1 && !before.bytes);
	EXPECT(!before.lookups && !before.negatives && !before.restamps);
	EXPECT(!put("f", "12345"));
	before = stats_of(".");
	EXPECT(before.size >= 80 && before.nodes == 2 && before.bytes == 5);
	EXPECT_ERRNO(access("missing", F_OK), ENOENT);
	after = stats_of(".");
	EXPECT(after.lookups == before.lookups + 1 && after.negatives == 1);
	leave();
}

static void check_records(void)
{
	const struct timespec times[] = { { 1, 2 }, { 3, 4 } };
	const struct revfs_record *record;
	struct stat st;

	enter("revfs", "");
	EXPECT(!mkdir("d", 0750) && !put("d/f", "value\n") && !symlink("d/f", "l"));
	EXPECT(!put("bad", "1") && !setxattr("bad", REVFS_XATTR_READ_ERRNO, "5", 1, 0));
	EXPECT(!chown("d/f", 5, 6) && !utimensat(AT_FDCWD, "d/f", times, 0) && !stat("d/f", &st));

	EXPECT(scan_for("d/f", REVFS_BULK_VALUES, &record) == 4 && holds(record, "value\n"));
	EXPECT(record->mode == (S_IFREG | 0644) && record->ino == st.st_ino);
	EXPECT(record->uid == 5 && record->gid == 6);
	EXPECT(record->atime == 1000000002 && record->mtime == 3000000004);
	EXPECT(record->ctime == st.st_ctim.tv_sec * 1000000000LL + st.st_ctim.tv_nsec);
	scan_for("d/f", 0, &record);
	EXPECT(!(record->flags & REVFS_RECORD_VALUE) && !record->value_len);
	scan_for("d", REVFS_BULK_VALUES, &record);
	EXPECT(record->mode == (S_IFDIR | 0750) && !(record->flags & REVFS_RECORD_DEEP));
	scan_for("l", REVFS_BULK_VALUES, &record);
	EXPECT(S_ISLNK(record->mode) && holds(record, "d/f"));
	scan_for("bad", REVFS_BULK_VALUES, &record);
	EXPECT(record->error == EIO && !(record->flags & REVFS_RECORD_VALUE));
	leave();
}

/* The records fill several buffers, so this also passes the cursor back and forth. */
static void check_depth(void)
{
	char path[2 * REVFS_BULK_DEPTH + 2] = "d";
	const struct revfs_record *record;

	enter("revfs", "");
	for (int depth = 1; depth <= REVFS_BULK_DEPTH; depth++) {
		EXPECT(!mkdir(path, 0755));
		strcat(path, "/d");
	}
	EXPECT(!mkdir(path, 0755));
	*strrchr(path, '/') = '\0';
	EXPECT(scan_for(path, 0, &record) == REVFS_BULK_DEPTH);
	EXPECT(record->flags & REVFS_RECORD_DEEP);
	leave();
}

static void check_errors(void)
{
	struct revfs_bulk bulk = { .buf = (uintptr_t)buffer, .size = 8, .depth = 0, .cursor = { } };
	int dir, file;

	enter("revfs", "");
	dir = open(".", O_RDONLY | O_DIRECTORY);
	file = creat("f", 0644);
	EXPECT_ERRNO(ioctl(file, REVFS_IOC_BULK, &bulk), ENOTTY);
	EXPECT_ERRNO(ioctl(dir, REVFS_IOC_BULK, &bulk), ENOBUFS);
	bulk.size = bulk.needed;
	EXPECT(!ioctl(dir, REVFS_IOC_BULK, &bulk) && bulk.count == 1 && bulk.used == bulk.size);
	bulk.depth = REVFS_BULK_DEPTH;
	EXPECT_ERRNO(ioctl(dir, REVFS_IOC_BULK, &bulk), EINVAL);

	bulk.depth = 0;
	EXPECT(!seteuid(65534));
	EXPECT_ERRNO(ioctl(dir, REVFS_IOC_BULK, &bulk), EPERM);
	EXPECT(stats_of(".").nodes == 2);
	EXPECT(!seteuid(0) && !close(dir) && !close(file));
	leave();
}

void check_ioctls(void)
{
	check_stats();
	check_records();
	check_depth();
	check_errors();
}
