// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/mount.h"
#include "lib/output.h"
#include "lib/signals.h"
#include "source.h"

#define DEFAULT_TIMEOUT_MS 2000
#define VIEW_TEXT_SIZE	4096
#define STORED_LIMIT	(1 << 30)
/* The kernel has files with no end to speak of, such as /proc/kcore. */
#define ENDLESS_LIMIT	(64 << 20)
/* <linux/magic.h> lacks this one. */
#define CONFIGFS_MAGIC	0x62656570

static enum source_kind kind_of_filesystem(const struct statfs *fs)
{
	switch ((unsigned int)fs->f_type) {
	case SYSFS_MAGIC:
		return SOURCE_SYSFS;
	case BPF_FS_MAGIC:
	case CGROUP_SUPER_MAGIC:
	case CGROUP2_SUPER_MAGIC:
	case CONFIGFS_MAGIC:
	case DEBUGFS_MAGIC:
	case EFIVARFS_MAGIC:
	case PROC_SUPER_MAGIC:
	case PSTOREFS_MAGIC:
	case RDTGROUP_SUPER_MAGIC:
	case SECURITYFS_MAGIC:
	case SELINUX_MAGIC:
	case SMACK_MAGIC:
	case TRACEFS_MAGIC:
		return SOURCE_KERNEL;
	case RAMFS_MAGIC:
	case TMPFS_MAGIC:
		return SOURCE_PLAIN;
	}
	return fs->f_blocks ? SOURCE_PLAIN : SOURCE_DISKLESS;
}

static enum source_kind kind_of(int dir)
{
	struct statfs fs;

	switch (mount_type(dir)) {
	case REVFS_MOUNT_PROVIDER:
		return SOURCE_PROVIDER;
	case REVFS_MOUNT_PRIVATE:
		return SOURCE_PRIVATE;
	case REVFS_MOUNT_CONTROL:
		return SOURCE_CONTROL;
	case REVFS_MOUNT_VIEW:
		return SOURCE_VIEW;
	}
	/* If the filesystem is unknown, assume that its files may block and hold secrets. */
	return fstatfs(dir, &fs) ? SOURCE_KERNEL : kind_of_filesystem(&fs);
}

static bool is_stored(const struct source *source)
{
	return source->kind <= SOURCE_CONTROL;
}

bool source_has_secrets(const struct source *source)
{
	return source->kind >= SOURCE_SYSFS;
}

int source_start(struct source *source, int dir)
{
	source->kind = kind_of(dir);
	source->limit = source->kind >= SOURCE_DISKLESS ? ENDLESS_LIMIT : STORED_LIMIT;
	/* A stored value always comes in the end, however slow its disk is. */
	source->reader.timeout_ms = source->options->timeout_ms ?:
				    is_stored(source) ? 0 : DEFAULT_TIMEOUT_MS;
	return walk_start(&source->walk, dir);
}

bool source_excludes(const struct source *source)
{
	return is_excluded(source->options, source->walk.path.data);
}

static int read_whole(int dir, struct read_job *job, struct buffer *bytes)
{
	int fd = openat(dir, job->file.name, OPEN_TO_READ), error;

	bytes->len = 0;
	if (fd < 0)
		return errno;
	error = read_all(fd, bytes, job->file.limit) ? errno : 0;
	close(fd);
	return error;
}

/*
 * Have @reader do @job in @dir. A read that runs out of time counts as ETIMEDOUT. Returns 0, or
 * -1 as source_fetch() does. @path is for messages.
 */
static int run_job(const struct source *source, struct reader *reader, int dir, const char *path,
		   struct read_job *job, struct buffer *bytes)
{
	enum reader_result result = reader_read(reader, dir, job, bytes);

	if (signals_pending())
		return -1;
	if (result == READER_FAILED)
		return report(source->name, path, "the reading process failed: %m");
	if (result == READER_DONE)
		return 0;
	if (source->options->fail_if_late)
		return report(source->name, path, "no answer in time (record the directory with"
			      " dump --json, which has --timeout and --exclude)");
	report(source->name, path,
	       "warning: no answer in time; it counts as ETIMEDOUT (see --timeout)");
	job->error = ETIMEDOUT;
	return 0;
}

static struct read_job job_for(const struct source *source, const char *name)
{
	struct read_job job = { .read = read_whole, .file.limit = source->limit };

	snprintf(job.file.name, sizeof(job.file.name), "%s", name);
	return job;
}

int source_read(struct source *source, int dir, const char *name, const char *path, int *error)
{
	struct read_job job = job_for(source, name);
	int err = run_job(source, &source->reader, dir, path, &job, &source->value);

	*error = job.error;
	return err;
}

/* Each chunk has the whole time limit to itself, so a file is not late for being large. */
static int read_sparse(struct source *source, struct reader *reader, struct read_job *job)
{
	const struct walk *walk = &source->walk;
	struct buffer chunk = { };
	int err;

	job->read = sparse_read;
	for (;; job->file.offset += chunk.len) {
		err = run_job(source, reader, walk->dir, walk->path.data, job, &chunk);
		if (err || job->error || !chunk.len)
			break;
		sparse_add_chunk(&source->value, &source->extents, job->file.offset, &chunk);
	}
	free(chunk.data);
	return err;
}

static bool is_sparse(const struct source *source, enum mark_flag binary)
{
	unsigned long long size = source->walk.stat.stx_size;

	if (source->kind == SOURCE_VIEW)
		return size > SPARSE_SIZE;
	return (binary == MARK_YES || source->kind == SOURCE_PLAIN) &&
	       is_stored_sparse(size, binary);
}

static int fetch_value(struct source *source, struct reader *reader, struct tree_entry *entry)
{
	const struct walk *walk = &source->walk;
	struct read_job job = job_for(source, walk->name);
	int err;

	if (is_sparse(source, entry->marks.binary)) {
		entry->marks.binary = MARK_YES;
		entry->marks.size = source->walk.stat.stx_size;
		err = read_sparse(source, reader, &job);
	} else {
		err = run_job(source, reader, walk->dir, walk->path.data, &job, &source->value);
	}
	entry->error = job.error;
	return err;
}

/* A file that cannot be opened has no marks to show, and reading it will say why. */
static int fetch_marks(struct source *source, struct tree_entry *entry)
{
	const struct walk *walk = &source->walk;
	int fd = openat(walk->dir, walk->name, OPEN_TO_READ);
	int err = 0;

	if (fd < 0)
		return 0;
	if (source->kind == SOURCE_CONTROL)
		entry->marks.binary = entry->marks.keep = MARK_NO;
	if (marks_read(fd, &entry->marks))
		err = report(source->name, walk->path.data, "its marks: %s",
			     errno == EINVAL ? BAD_MARK : strerror(errno));
	close(fd);
	return err;
}

/*
 * sysfs gives every text attribute the size of a page. A binary one may have that size too,
 * as a PCI Express device's config has, and then its value or its name must tell.
 */
static void deduce_marks(const struct source *source, bool has_value, struct tree_entry *entry)
{
	const struct walk *walk = &source->walk;
	unsigned long long size = walk->stat.stx_size;

	if (size != VIEW_TEXT_SIZE && size != (unsigned long long)getpagesize())
		entry->marks.binary = MARK_YES;
	else if (source->kind == SOURCE_VIEW && has_value && entry->len != size)
		entry->marks.binary = MARK_NO;
	marks_guess(&entry->marks, walk->name, entry->value, entry->len);
	if (entry->marks.binary == MARK_YES && !has_value)
		entry->marks.size = size;
}

/* The header has 64 bytes, or 128 on a CardBus bridge. */
bool source_is_config_header(const struct source *source, const struct tree_entry *entry)
{
	const struct walk *walk = &source->walk;

	return source->kind == SOURCE_SYSFS && !strcmp(walk->name, "config") &&
	       (entry->len == 64 || entry->len == 128) && entry->len < walk->stat.stx_size &&
	       memchr(entry->value, 0, entry->len);
}

int source_fetch(struct source *source, struct reader *reader, struct tree_entry *entry)
{
	bool has_xattrs = is_stored(source) || source->kind == SOURCE_DISKLESS;

	source->value.len = source->extents.len = 0;
	if (reader && source->wants_marks && has_xattrs && fetch_marks(source, entry))
		return -1;
	if (reader && fetch_value(source, reader, entry))
		return -1;
	if (entry->error)
		source->value.len = source->extents.len = 0;
	entry->value = buffer_string(&source->value);
	entry->len = source->value.len;
	entry->extents = source->extents;
	if (source->wants_marks && (source->kind == SOURCE_SYSFS || source->kind == SOURCE_VIEW))
		deduce_marks(source, reader && !entry->error, entry);
	/*
	 * No other value that is shorter than its file is padded. Their sizes are mere upper
	 * bounds, and a cpulist or a USB device's descriptors must not end in zeros.
	 */
	if (source_is_config_header(source, entry))
		entry->marks.size = source->walk.stat.stx_size;
	return 0;
}

void source_end(struct source *source)
{
	reader_stop(&source->reader);
	free(source->extents.data);
	walk_end(&source->walk);
	free(source->value.data);
}
