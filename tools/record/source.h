/* SPDX-License-Identifier: GPL-2.0 */
/* The tree that import or dump walks, and what its regular files hold. */
#ifndef REVFSCTL_SOURCE_H
#define REVFSCTL_SOURCE_H

#include "lib/options.h"
#include "lib/walk.h"
#include "entry.h"
#include "reader.h"

/* A binary file that is larger than this is read as extents: see entry.h. */
#define SPARSE_SIZE	(64 << 10)
/* On an ordinary filesystem, a file that is larger than this is binary without a mark. */
#define PLAIN_TEXT_MAX	(64 << 20)

/* Whether a file of an ordinary filesystem, or of an archive, is read as extents. */
static inline bool is_stored_sparse(unsigned long long size, enum mark_flag binary)
{
	return binary != MARK_NO && size > (binary == MARK_YES ? SPARSE_SIZE : PLAIN_TEXT_MAX);
}

enum source_kind {
	/* These store their values, and keep marks in extended attributes. */
	SOURCE_PLAIN,		/* an ordinary filesystem */
	SOURCE_PRIVATE,
	SOURCE_CONTROL,		/* where a mark that is missing means "no" */
	/* The rest make each value as it is read, which may take for ever. */
	SOURCE_VIEW,		/* marks show in a file's size, name and value */
	SOURCE_PROVIDER,
	SOURCE_DISKLESS,	/* any other that has no storage, such as many of FUSE's */
	/* These two may also hold the machine's secrets: see privacy.h. */
	SOURCE_SYSFS,		/* marks show as in a view, but sizes may be too large */
	SOURCE_KERNEL,		/* proc, debugfs and the like */
};

struct source {
	const char *name;	/* as the user gave it */
	const struct options *options;
	enum source_kind kind;
	bool wants_marks;
	size_t limit;		/* a read stops once the value is longer than this */
	struct walk walk;
	struct reader reader;
	struct buffer value, extents;
};

/* Set the kind and the reader's time limit, and start the walk. Returns 0, or -1 and errno. */
int source_start(struct source *source, int dir);
bool source_has_secrets(const struct source *source);
bool source_excludes(const struct source *source);
/*
 * Fill in @entry's contents, error and marks from the file that the walk is at. If @reader is
 * NULL, the file is not opened. A value may be longer than the limit, and is then incomplete.
 * Returns -1 after reporting why, unless a signal is the reason.
 */
int source_fetch(struct source *source, struct reader *reader, struct tree_entry *entry);
/* Read any file into ->value, and set @error. Returns as above. @path is for messages. */
int source_read(struct source *source, int dir, const char *name, const char *path, int *error);
/* Whether @entry, just fetched, is a PCI config of which the reader was shown only the header. */
bool source_is_config_header(const struct source *source, const struct tree_entry *entry);
void source_end(struct source *source);

/*
 * Read the next stretch of @job's file into @chunk, and move its offset to where that starts,
 * past any hole. At the end of the data, @chunk is empty. Returns 0 or an errno.
 */
int sparse_read(int dir, struct read_job *job, struct buffer *chunk);
/* Add what is not zero in that chunk to the file's @value or its @extents. */
void sparse_add_chunk(struct buffer *value, struct buffer *extents, off_t offset,
		      const struct buffer *chunk);

/* Whether opening or reading the file that the walk is at would change something: effects.c. */
bool read_has_effect(const struct walk *walk);

#endif /* REVFSCTL_SOURCE_H */
