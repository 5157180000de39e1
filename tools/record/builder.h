/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Making a tree in a stage, depth first, for import, load and run. Every call names one entry of
 * an open directory and follows no symlink, so nothing can be made outside the stage.
 */
#ifndef REVFSCTL_BUILDER_H
#define REVFSCTL_BUILDER_H

#include "lib/mount.h"
#include "lib/walk.h"
#include "recording.h"

/*
 * The stage is the hidden directory in which a tree is built, before it becomes the destination.
 * Its functions return 0, or -1 after reporting why.
 */
enum stage_kind {
	STAGE_NEW,	/* beside the destination, which does not exist; takes its name */
	STAGE_REPLACE,	/* beside an empty directory; takes its place */
	STAGE_INSIDE,	/* in an empty directory that cannot be replaced; its entries move up */
};

enum stage_place { STAGE_ON_REVFS, STAGE_ANYWHERE };

struct stage {
	const char *destination;	/* as the user gave it */
	enum stage_kind kind;
	struct statx existing;		/* of the destination; not set for STAGE_NEW */
	char *final_name;		/* the destination's name in @parent */
	enum stage_place place;
	int type;			/* from mount_type() */
	struct revfs_stats limits;	/* not set if @type is NOT_REVFS */
	int parent;
	char name[32];			/* the stage's, in @parent; empty if not to be removed */
	int fd;
	struct statx stat;
};

int stage_begin(struct stage *stage, const char *destination, enum stage_place place);
int stage_publish(struct stage *stage);
/* After stage_begin(), whatever it returned. Removes what was not published. */
void stage_end(struct stage *stage);

/* So many directories above the current one stay open. A deeper one is opened again later. */
#define BUILDER_OPEN_LEVELS 32

struct builder {
	struct stage stage;
	int dir;		/* the directory that is being filled */
	int depth;		/* its level below the stage */
	int parents[BUILDER_OPEN_LEVELS];
	mode_t old_umask;
	const struct node *top;	/* messages give a node's path from here; NULL for the root */
	unsigned long nr_faulty;	/* files that have been given an errno mark */
};

/* Returns 0, or -1 after reporting why. Signals are put off until builder_end(). */
int builder_begin(struct builder *builder, const char *destination, enum stage_place place);
/* The same for a stage in @dir that is only a place to work in. Messages give absolute paths. */
int builder_begin_scratch(struct builder *builder, const char *dir);
/*
 * After builder_begin(), whatever it returned. Publishes the tree unless @err is set, and
 * otherwise removes it. A new destination gets @top's attributes. With no @top, nothing is
 * published. Returns 0 or -1.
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
/* Give an existing file @entry's contents, and these @marks for its @old ones. */
int builder_refill(int dir, const char *name, const struct tree_entry *entry,
		   const struct marks *old, const struct marks *marks);

/* The marks that builder_add_file() gives a file. */
struct marks builder_marks(const struct builder *builder, const char *name,
			   const struct tree_entry *entry);

/* Make a recording's node with all below it. These return -1 after reporting why, or a signal. */
int builder_add_node(struct builder *builder, const char *name, const struct node *node);
int builder_add_children(struct builder *builder, const struct node *dir);
/* Report errno for @path, which is relative to the destination. Returns -1. */
int builder_failed(const struct builder *builder, const char *path);

#endif /* REVFSCTL_BUILDER_H */
