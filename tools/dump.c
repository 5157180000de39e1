// SPDX-License-Identifier: GPL-2.0
/* revfsctl dump: by the bulk ioctl where that is allowed, and otherwise by a walk. */
#include <errno.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "effects.h"
#include "print.h"
#include "report.h"
#include "revfsctl.h"
#include "value.h"
#include "walk.h"

/* Small enough to stay in the CPU's cache between the kernel's pass and ours. */
#define SCAN_SIZE		(64 << 10)
#define REVFS_VALUE_LIMIT	(1 << 30)
/* Elsewhere there are files that have no end to speak of, such as /proc/kcore. */
#define OTHER_VALUE_LIMIT	(64 << 20)

struct dump {
	const char *top;
	bool json, failed;
	struct buffer path;	/* of the directory being scanned: empty, or with a final slash */
	struct buffer value;
	size_t value_limit;
};

static void dump_failed(struct dump *dump, const char *path, const char *cause)
{
	print_flush();
	report(dump->top, path, "%s", cause);
	dump->failed = true;
}

static void dump_by_ioctl(struct dump *dump, int dir);

/* One name at a time: the path may be longer than PATH_MAX, and no symlink may be followed. */
static int open_below(int top, char *path)
{
	int dir = dup(top);

	while (dir >= 0 && path) {
		int parent = dir;

		dir = openat(parent, strsep(&path, "/"), O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
		close(parent);
	}
	return dir;
}

/* The scan saw under mounts, but opening does not. A directory that has gone is no error. */
static void dump_deep(struct dump *dump, int top, struct revfs_record *record)
{
	int dir = open_below(top, (char *)record + record->path_offset);
	struct stat top_stat, stat;

	if (dir < 0) {
		if (errno != ENOENT && errno != ENOTDIR)
			dump_failed(dump, buffer_string(&dump->path), strerror(errno));
		return;
	}
	if (fstat(top, &top_stat) || fstat(dir, &stat)) {
		dump_failed(dump, buffer_string(&dump->path), strerror(errno));
	} else if (stat.st_dev != top_stat.st_dev) {
		dump_failed(dump, buffer_string(&dump->path), "covered by another mount");
	} else if (stat.st_ino == record->ino) {
		buffer_add_string(&dump->path, "/");
		dump_by_ioctl(dump, dir);
	}
	close(dir);
}

static void dump_record(struct dump *dump, int dir, struct revfs_record *record)
{
	const char *path = (char *)record + record->path_offset;
	const char *value = (char *)record + record->value_offset;
	size_t prefix = dump->path.len;

	if (!prefix && !(record->flags & REVFS_RECORD_DEEP)) {
		print_entry(record, path, record->path_len, value, dump->json);
		return;
	}
	buffer_add(&dump->path, path, record->path_len);
	print_entry(record, dump->path.data, dump->path.len, value, dump->json);
	if (record->flags & REVFS_RECORD_DEEP)
		dump_deep(dump, dir, record);
	dump->path.len = prefix;
}

/* Fetch the next records, into a larger buffer if need be. */
static int scan(int dir, struct revfs_bulk *bulk, char **records)
{
	for (;;) {
		*records = resize(*records, bulk->size);
		bulk->buf = (uintptr_t)*records;
		if (!ioctl(dir, REVFS_IOC_BULK, bulk))
			return 0;
		if (errno != ENOBUFS)
			return -1;
		/* With some to spare, for a value that is growing. */
		bulk->size = bulk->needed + bulk->needed / 8;
	}
}

static void dump_by_ioctl(struct dump *dump, int dir)
{
	struct revfs_bulk bulk = { .size = SCAN_SIZE, .flags = REVFS_BULK_VALUES };
	char *records = NULL;
	int err;

	while (!(err = scan(dir, &bulk, &records)) && bulk.count) {
		for (size_t pos = 0; pos < bulk.used;) {
			struct revfs_record *record = (void *)(records + pos);

			dump_record(dump, dir, record);
			pos += record->size;
		}
	}
	if (err)
		dump_failed(dump, buffer_string(&dump->path), strerror(errno));
	free(records);
}

/* Ask for nothing, to let the kernel judge the capabilities. */
static bool may_scan(int dir)
{
	return !ioctl(dir, REVFS_IOC_BULK, &(struct revfs_bulk){ }) || errno == ENOBUFS;
}

static __s64 nanoseconds(struct statx_timestamp time)
{
	__s64 ns;

	if (__builtin_mul_overflow(time.tv_sec, 1000000000, &ns) ||
	    __builtin_add_overflow(ns, time.tv_nsec, &ns))
		return time.tv_sec < 0 ? INT64_MIN : INT64_MAX;
	return ns;
}

static bool may_read(const struct walk *walk)
{
	return !(walk->stat.stx_attributes & STATX_ATTR_NODUMP) && !read_has_effect(walk);
}

static void fetch_value(struct dump *dump, const struct walk *walk, struct revfs_record *record)
{
	if (walk_left_filesystem(walk))
		return;
	if (S_ISLNK(record->mode))
		record->error = read_link(walk->dir, walk->name, &dump->value);
	else if (S_ISREG(record->mode) && may_read(walk))
		record->error = read_value(walk->dir, walk->name, dump->value_limit, &dump->value);
	else
		return;
	if (dump->value.len > dump->value_limit)
		record->error = EFBIG;
	record->flags = record->error ? 0 : REVFS_RECORD_VALUE;
	record->value_len = dump->value.len;
}

static void dump_entry(struct dump *dump, struct walk *walk)
{
	struct revfs_record record = {
		.mode = walk->stat.stx_mode,
		.ino = walk->stat.stx_ino,
		.uid = walk->stat.stx_uid,
		.gid = walk->stat.stx_gid,
		.atime = nanoseconds(walk->stat.stx_atime),
		.mtime = nanoseconds(walk->stat.stx_mtime),
		.ctime = nanoseconds(walk->stat.stx_ctime),
	};

	fetch_value(dump, walk, &record);
	if (record.error == ENOENT && walk_entry_is_gone(walk))
		return;
	print_entry(&record, walk->path.data, walk->path.len, dump->value.data, dump->json);
	if (S_ISDIR(record.mode) && !walk_left_filesystem(walk) && walk_enter(walk) &&
	    errno != ENOENT)
		dump_failed(dump, walk->path.data, strerror(errno));
}

static void dump_by_walk(struct dump *dump, int dir)
{
	enum walk_step step;
	struct walk walk;

	if (walk_start(&walk, dir)) {
		dump_failed(dump, NULL, strerror(errno));
		return;
	}
	while ((step = walk_next(&walk)) != WALK_END) {
		if (step == WALK_ENTRY)
			dump_entry(dump, &walk);
		else if (step == WALK_ERROR)
			dump_failed(dump, walk.path.data, strerror(errno));
	}
	walk_end(&walk);
}

int cmd_dump(char **operands, const struct options *options)
{
	struct dump dump = { .top = operands[0], .json = options->json };
	int dir = open(dump.top, O_RDONLY | O_DIRECTORY);
	struct revfs_stats stats;
	bool revfs;

	if (dir < 0) {
		report(dump.top, NULL, "%m");
		return EXIT_FAILURE;
	}
	revfs = get_stats(dir, &stats);
	dump.value_limit = revfs ? REVFS_VALUE_LIMIT : OTHER_VALUE_LIMIT;
	if (revfs && may_scan(dir))
		dump_by_ioctl(&dump, dir);
	else
		dump_by_walk(&dump, dir);
	print_flush();
	close(dir);
	free(dump.path.data);
	free(dump.value.data);
	return dump.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
