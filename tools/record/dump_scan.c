// SPDX-License-Identifier: GPL-2.0
/* revfsctl dump, by a scan: the bulk ioctl returns many entries in each call. */
#include <errno.h>
#include <libgen.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "dump.h"

/* Small enough to stay in the CPU's cache between the kernel's pass and ours. */
#define SCAN_SIZE (64 << 10)

/* Open @path name by name: it may be longer than PATH_MAX, and no symlink may be followed. */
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

/*
 * Scan a directory that was too deep for the scan of @top. That scan saw beneath mounts, but
 * opening the directory does not. One that has gone meanwhile is no error.
 */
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
		dump_by_scan(dump, dir);
	}
	close(dir);
}

static void dump_record(struct dump *dump, int dir, struct revfs_record *record, const char *value)
{
	const char *path = (char *)record + record->path_offset;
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

/* Returns the errno of the read, or -1 if it has reported a failure. */
static int read_alone(struct dump *dump, int top, int dir, const char *name, mode_t mode)
{
	struct stat top_stat, stat;
	int error;

	if (dir < 0 || fstat(top, &top_stat) || fstatat(dir, name, &stat, AT_SYMLINK_NOFOLLOW))
		return errno;
	if (stat.st_dev != top_stat.st_dev) {
		dump_failed(dump, buffer_string(&dump->path), "covered by another mount");
		return -1;
	}
	if (S_ISLNK(mode))
		return read_link(dir, name, &dump->source.value);
	if (!source_read(&dump->source, dir, name, buffer_string(&dump->path), &error))
		return error;
	dump->failed = true;
	return -1;
}

/* Dump a record that the scan gave without its value, by reading the file itself. */
static void read_and_dump_record(struct dump *dump, int top, struct revfs_record *record)
{
	const char *path = (char *)record + record->path_offset;
	size_t prefix = dump->path.len;
	int dir, error;

	if (S_ISDIR(record->mode) || (record->flags & REVFS_RECORD_NO_DUMP)) {
		dump_record(dump, top, record, "");
		return;
	}
	buffer_add_string(&dump->path, path);
	dir = open_below(top, dirname(strdupa(path)));
	error = read_alone(dump, top, dir, basename(strdupa(path)), record->mode);
	close(dir);
	dump->path.len = prefix;
	if (error < 0)
		return;
	record->error = error;
	record->flags = error ? 0 : REVFS_RECORD_VALUE;
	record->value_len = dump->source.value.len;
	dump_record(dump, top, record, dump->source.value.data);
}

/* Fetch the next records, into a larger buffer if need be. */
static int scan(int dir, struct read_job *job, struct buffer *records)
{
	struct revfs_bulk *bulk = &job->bulk;

	records->len = 0;
	for (;;) {
		bulk->buf = (uintptr_t)buffer_reserve(records, bulk->size);
		if (!ioctl(dir, REVFS_IOC_BULK, bulk))
			break;
		if (errno != ENOBUFS)
			return errno;
		/* Leave some room to spare, in case the value is still growing. */
		bulk->size = bulk->needed + bulk->needed / 8;
	}
	records->len = bulk->used;
	return 0;
}

/*
 * A scan that is late does not say which file held it up. So the same records are asked for
 * again without their values, to be read one by one. Returns 0 or an errno.
 */
static int next_records(struct reader *reader, int dir, struct read_job *job,
			struct buffer *records)
{
	enum reader_result result;

	job->bulk.flags = REVFS_BULK_VALUES;
	result = reader_read(reader, dir, job, records);
	if (result == READER_LATE) {
		job->bulk.flags = 0;
		result = reader_read(reader, dir, job, records);
	}
	if (result == READER_DONE)
		return job->error;
	return result == READER_LATE ? ETIMEDOUT : errno;
}

void dump_by_scan(struct dump *dump, int dir)
{
	struct read_job job = { .read = scan, .bulk.size = SCAN_SIZE };
	struct buffer records = { };
	int error;

	while (!(error = next_records(&dump->source.reader, dir, &job, &records)) && records.len) {
		for (char *pos = records.data; pos < records.data + records.len;) {
			struct revfs_record *record = (void *)pos;

			if (job.bulk.flags & REVFS_BULK_VALUES)
				dump_record(dump, dir, record, pos + record->value_offset);
			else
				read_and_dump_record(dump, dir, record);
			pos += record->size;
		}
	}
	if (error)
		dump_failed(dump, buffer_string(&dump->path), strerror(error));
	free(records.data);
}

/* Try a scan with no buffer, so that the kernel checks the capabilities. */
bool may_scan(int dir)
{
	return !ioctl(dir, REVFS_IOC_BULK, &(struct revfs_bulk){ }) || errno == ENOBUFS;
}
