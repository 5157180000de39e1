/* SPDX-License-Identifier: GPL-2.0 */
/* The tree that import or dump walks, and what its regular files hold. */
#ifndef REVFSCTL_SOURCE_H
#define REVFSCTL_SOURCE_H

#include "entry.h"
#include "reader.h"
#include "revfsctl.h"
#include "walk.h"

/* Where a file's marks come from. */
enum source_kind {
	SOURCE_BARE,	/* nowhere */
	SOURCE_SYSFS,	/* from the file's size, name and value */
	SOURCE_VIEW,	/* likewise, but sizes can be trusted */
	SOURCE_CONTROL,	/* from extended attributes, and one that is missing means "no" */
	SOURCE_PLAIN,	/* from extended attributes, where somebody has set them */
};

struct source {
	const char *name;	/* as the user gave it */
	const struct options *options;
	enum source_kind kind;
	struct walk walk;
	struct reader reader;
	struct buffer value;
};

enum source_kind source_kind_of(int dir);
bool source_excludes(const struct source *source);
/*
 * Fill in @entry's value, error and marks from the file that the walk is at. Without @read
 * the file is not opened. A value may be longer than the reader's limit, and is then
 * incomplete. Gives -1 after reporting why, unless a signal is the reason.
 */
int source_fetch(struct source *source, bool read, struct tree_entry *entry);
void source_end(struct source *source);

#endif /* REVFSCTL_SOURCE_H */
