// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "report.h"
#include "signals.h"
#include "source.h"

#define VIEW_TEXT_SIZE	4096
/* A binary file that is larger than this may be a device's memory: huge, and mostly zeros. */
#define SPARSE_SIZE	(64 << 10)

enum source_kind source_kind_of(int dir)
{
	struct statfs fs;

	switch (mount_type(dir)) {
	case REVFS_MOUNT_PROVIDER:
		return SOURCE_BARE;
	case REVFS_MOUNT_PRIVATE:
		return SOURCE_PLAIN;
	case REVFS_MOUNT_CONTROL:
		return SOURCE_CONTROL;
	case REVFS_MOUNT_VIEW:
		return SOURCE_VIEW;
	}
	if (!fstatfs(dir, &fs) && fs.f_type == SYSFS_MAGIC)
		return SOURCE_SYSFS;
	/* Looking for marks opens each file once more, which proc and debugfs are spared. */
	if (fgetxattr(dir, REVFS_MARK_KEEP, NULL, 0) < 0 && errno == EOPNOTSUPP)
		return SOURCE_BARE;
	return SOURCE_PLAIN;
}

bool source_excludes(const struct source *source)
{
	for (size_t i = 0; i < source->options->nr_excludes; i++) {
		if (!fnmatch(source->options->excludes[i], source->walk.path.data, 0))
			return true;
	}
	return false;
}

static int fetch_value(struct source *source, struct tree_entry *entry)
{
	const struct walk *walk = &source->walk;
	bool sparse = (entry->marks.binary == ANSWER_YES || source->kind == SOURCE_VIEW) &&
		      walk->stat.stx_size > SPARSE_SIZE;

	if (sparse)
		entry->marks.size = walk->stat.stx_size;
	switch (reader_read(&source->reader, walk->dir, walk->name, sparse, &source->value,
			    &entry->error)) {
	case READER_FAILED:
		return signals_pending() ? -1 :
		       report(source->name, walk->path.data, "the reading process failed: %m");
	case READER_LATE:
		report(source->name, walk->path.data,
		       "warning: no answer in time; the copy fails with ETIMEDOUT");
		entry->error = ETIMEDOUT;
		break;
	case READER_DONE:
		break;
	}
	return 0;
}

/* A file that cannot be opened has no marks to show, and reading it will say why. */
static int fetch_marks(struct source *source, struct tree_entry *entry)
{
	const struct walk *walk = &source->walk;
	int fd = openat(walk->dir, walk->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
	int err = 0;

	if (fd < 0)
		return 0;
	if (source->kind == SOURCE_CONTROL)
		entry->marks.binary = entry->marks.keep = ANSWER_NO;
	if (marks_read(fd, &entry->marks))
		err = report(source->name, walk->path.data, "its marks: %s", errno != EINVAL ?
			     strerror(errno) : "a user.revfs.* attribute has a bad name or value");
	close(fd);
	return err;
}

/*
 * sysfs gives every text attribute the size of a page. A binary one may have that size too,
 * as a PCI Express device's config has, and then its value or its name must tell.
 */
static void deduce_marks(const struct walk *walk, bool has_value, struct tree_entry *entry)
{
	unsigned long long size = walk->stat.stx_size;

	if (size != VIEW_TEXT_SIZE && size != (unsigned long long)getpagesize())
		entry->marks.binary = ANSWER_YES;
	marks_guess(&entry->marks, walk->name, entry->value, entry->len);
	/* A value that is shorter than the size is not padded: cpulist would end in NULs. */
	if (entry->marks.binary == ANSWER_YES && !has_value)
		entry->marks.size = size;
}

int source_fetch(struct source *source, bool read, struct tree_entry *entry)
{
	bool has_xattrs = source->kind == SOURCE_CONTROL || source->kind == SOURCE_PLAIN;

	source->value.len = 0;
	if (read && has_xattrs && fetch_marks(source, entry))
		return -1;
	if (read && fetch_value(source, entry))
		return -1;
	entry->value = buffer_string(&source->value);
	entry->len = entry->error ? 0 : source->value.len;
	if (source->kind == SOURCE_SYSFS || source->kind == SOURCE_VIEW)
		deduce_marks(&source->walk, read && !entry->error, entry);
	return 0;
}

void source_end(struct source *source)
{
	reader_stop(&source->reader);
	walk_end(&source->walk);
	free(source->value.data);
}
