/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Making a tree in a stage, depth first, for import and load. Every call names one entry of
 * an open directory and follows no symlink, so nothing can be made outside the stage.
 */
#ifndef REVFSCTL_BUILDER_H
#define REVFSCTL_BUILDER_H

#include "entry.h"
#include "stage.h"

struct builder {
	struct stage stage;
	int dir;		/* the directory that is being filled */
	mode_t old_umask;
};

/* Returns 0, or -1 after reporting why. Signals are put off until builder_end(). */
int builder_begin(struct builder *builder, const char *destination, enum stage_place place);
/*
 * After builder_begin(), whatever it returned. Publishes the tree unless @err is set, and
 * otherwise removes it. A new destination gets @top's attributes. Returns the exit status.
 */
int builder_end(struct builder *builder, const struct tree_entry *top, int err);

/* builder_add_file() clears these bits. Its callers print the warning. */
#define SET_ID_BITS	(S_ISUID | S_ISGID)
#define SET_ID_WARNING	"warning: its set-user-ID and set-group-ID bits are left out"

/* These return 0, or -1 and errno. */
int builder_add_file(struct builder *builder, const char *name, const struct tree_entry *entry);
int builder_add_link(struct builder *builder, const char *name, const struct tree_entry *entry);
int builder_enter(struct builder *builder, const char *name, const struct tree_entry *entry);
int builder_leave(struct builder *builder, const struct tree_entry *entry);
/* Report errno for @path, which is relative to the destination. Returns -1. */
int builder_failed(const struct builder *builder, const char *path);

#endif /* REVFSCTL_BUILDER_H */
