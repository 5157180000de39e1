// SPDX-License-Identifier: GPL-2.0
/* revfsctl dump: by the bulk ioctl where that is allowed, and otherwise by a walk. */
#include <errno.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "effects.h"
#include "print.h"
#include "report.h"
#include "source.h"
#include "value.h"

/* Small enough to stay in the CPU's cache between the kernel's pass and ours. */
#define SCAN_SIZE		(64 << 10)
#define REVFS_VALUE_LIMIT	(1 << 30)
/* Elsewhere there are files that have no end to speak of, such as /proc/kcore. */
#define OTHER_VALUE_LIMIT	(64 << 20)

struct dump {
	struct source source;
	bool json, failed;
	struct buffer path;	/* of the directory being scanned: empty, or with a final slash */
};

static void dump_failed(struct dump *dump, const char *path, const char *cause)
{
	print_flush();
	report(dump->source.name, path, "%s", cause);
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
		print_entry(record, path, record->path_len, value, NULL, dump->json);
		return;
	}
	buffer_add(&dump->path, path, record->path_len);
	print_entry(record, dump->path.data, dump->path.len, value, NULL, dump->json);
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

/* Gives -1 if it has reported that the entry cannot be dumped. */
static int fetch_value(struct source *source, struct revfs_record *record, struct tree_entry *entry)
{
	const struct walk *walk = &source->walk;
	bool has_value = true;

	if (walk_left_filesystem(walk))
		return 0;
	if (S_ISLNK(record->mode)) {
		entry->error = read_link(walk->dir, walk->name, &source->value);
	} else if (S_ISREG(record->mode)) {
		has_value = may_read(walk);
		if (source_fetch(source, has_value, entry))
			return -1;
		marks_forget_obvious(&entry->marks, walk->name, entry->value, entry->len);
	} else {
		return 0;
	}
	record->error = source->value.len > source->reader.limit ? EFBIG : entry->error;
	if (record->error == EFBIG && entry->marks.size)
		report(source->name, walk->path.data, "warning: too large; its bytes are left out");
	record->flags = has_value && !record->error ? REVFS_RECORD_VALUE : 0;
	record->value_len = source->value.len;
	return 0;
}

static void dump_entry(struct dump *dump)
{
	struct walk *walk = &dump->source.walk;
	struct revfs_record record = {
		.mode = walk->stat.stx_mode,
		.ino = walk->stat.stx_ino,
		.uid = walk->stat.stx_uid,
		.gid = walk->stat.stx_gid,
		.atime = nanoseconds(walk->stat.stx_atime),
		.mtime = nanoseconds(walk->stat.stx_mtime),
		.ctime = nanoseconds(walk->stat.stx_ctime),
	};
	struct tree_entry entry = { };

	if (fetch_value(&dump->source, &record, &entry)) {
		dump->failed = true;
		return;
	}
	if (record.error == ENOENT && walk_entry_is_gone(walk))
		return;
	/* Text has no way to say that a value goes on with gigabytes of zeros. */
	if (!dump->json && entry.marks.size)
		record.flags = 0;
	print_entry(&record, walk->path.data, walk->path.len, dump->source.value.data, &entry,
		    dump->json);
	if (S_ISDIR(record.mode) && !walk_left_filesystem(walk) && walk_enter(walk) &&
	    errno != ENOENT)
		dump_failed(dump, walk->path.data, strerror(errno));
}

static void dump_by_walk(struct dump *dump, int dir, int type)
{
	struct source *source = &dump->source;
	enum walk_step step;

	source->reader.timeout_ms = source->options->timeout_ms;
	source->reader.limit = type == NOT_REVFS ? OTHER_VALUE_LIMIT : REVFS_VALUE_LIMIT;
	/* A private tree's dump is the same from the ioctl, which gives no marks. */
	if (dump->json ? type != REVFS_MOUNT_PRIVATE :
			 type == REVFS_MOUNT_CONTROL || type == REVFS_MOUNT_VIEW)
		source->kind = source_kind_of(dir);
	if (walk_start(&source->walk, dir)) {
		dump_failed(dump, NULL, strerror(errno));
		return;
	}
	while ((step = walk_next(&source->walk)) != WALK_END) {
		if (step == WALK_ERROR)
			dump_failed(dump, source->walk.path.data, strerror(errno));
		else if (step == WALK_ENTRY && !source_excludes(source))
			dump_entry(dump);
	}
	source_end(source);
}

/* The ioctl reads every file, with no time limit. It gives no marks, and asks no server. */
static bool ioctl_will_do(int type, const struct options *options)
{
	return (type == REVFS_MOUNT_PROVIDER || type == REVFS_MOUNT_PRIVATE) &&
	       !options->nr_excludes && !options->timeout_ms;
}

int cmd_dump(char **operands, const struct options *options)
{
	struct dump dump = {
		.source = { .name = operands[0], .options = options }, .json = options->json
	};
	int dir = open(operands[0], O_RDONLY | O_DIRECTORY), type;

	if (dir < 0) {
		report(operands[0], NULL, "%m");
		return EXIT_FAILURE;
	}
	type = mount_type(dir);
	if (ioctl_will_do(type, options) && may_scan(dir))
		dump_by_ioctl(&dump, dir);
	else
		dump_by_walk(&dump, dir, type);
	if (dump.json && !dump.failed)
		print_end_mark();
	print_flush();
	close(dir);
	free(dump.path.data);
	return dump.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
