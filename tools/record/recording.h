/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One or more fixtures, read into memory as a tree. All is checked before anything is made from
 * it. The tree is an image of a machine's root: it has sys, and may have dev and proc.
 */
#ifndef REVFSCTL_RECORDING_H
#define REVFSCTL_RECORDING_H

#include <obstack.h>

#include "lib/buffer.h"
#include "lib/output.h"
#include "lib/paths.h"
#include "entry.h"

/* Where a node was described, for messages. */
struct origin {
	const char *fixture;
	unsigned long line;		/* 0 in a directory or an archive */
};

/* What a fixture says of a device, beyond its files. A string that it does not give is NULL. */
struct device {
	const char *subsystem;		/* if it is given, the device's links are made */
	const char *properties;		/* lines for its uevent */
	const char *udev;		/* lines for its entry in udev's database */
	bool typed;			/* it is from a device line, so what is obvious is added */
	bool has_node_mode;
	mode_t node_mode;
	uid_t node_uid;			/* either may be NO_OWNER */
	gid_t node_gid;
};

struct node {
	const char *name;		/* until it is in the tree, its path */
	struct tree_entry entry;	/* a mode without a type only changes what is there */
	struct origin origin;
	struct device *device;		/* of a directory, or NULL */
	/* What its line has left out, and so takes from an earlier line for the same path. */
	bool lacks_mode, lacks_contents;
	bool implied;			/* a directory that only its contents have named */
	bool pinned;			/* a mount needs it, so it cannot be removed */
	bool claimed;			/* it is some device's node, or its entry for udev */
	bool present;			/* plug or reset has found it on the control mount */
	unsigned short depth;
	unsigned int nr_attached;	/* children; it is not kept up once there is an index */
	/* How it stood when reset last found it right; see is_as_last_seen(). */
	unsigned long long seen_ino;
	long long seen_ctime_ns;
	struct node *parent;
	struct node *next;		/* in its directory, in the recorded order */
	struct node *first, *last;	/* its children */
	void *index;			/* the same, by name, for tsearch(), if they are many */
};

struct recording {
	struct node root;
	struct node *top;		/* what a view is to show: /sys, or the path of --at */
	struct node *sys;		/* /sys, or @top if that is elsewhere */
	bool placed;			/* @top was chosen: relative paths start there, always */
	int base;			/* a control mount that the tree is to be added to, or -1 */
	int (*lock_base)(void);		/* optional; called once the fixtures have been read */
	struct obstack memory;
	struct buffer large;		/* pointers to the copies that are too large for @memory */
	size_t used, room;		/* how many bytes the two have, and may have */
	/* The last path that was put, and where its directory was found, from @start. */
	struct {
		const struct node *start, *bound;
		const char *path;
		size_t dir_len;
		struct node *dir;
	} last;
	/* Why a function below has returned NULL, and the node that was in the way, if any. */
	const char *problem;
	const struct node *clash;
};

/* @top is an absolute path, or NULL to put each fixture where in /sys it belongs. */
void recording_init(struct recording *recording, const char *top);
/*
 * Add each of these fixtures, as a layer over those before it. "-" is standard input. Returns 0,
 * or -1 after reporting why.
 */
int recording_read(struct recording *recording, char *const *fixtures, int count);
void recording_free(struct recording *recording);

/* A copy, with a NUL after it, that lasts as long as the recording. */
void *recording_copy(struct recording *recording, const void *bytes, size_t len);
/* A node with copies of @path and @entry, which is not yet in the tree. */
struct node *node_new(struct recording *recording, struct origin origin, const char *path,
		      const struct tree_entry *entry);
/*
 * Put @node at its path below @dir, over whatever is there. Missing directories are made, and
 * links on the way are followed if they stay below @bound. Returns the tree's node, or NULL.
 */
struct node *recording_put(struct recording *recording, const struct node *bound, struct node *dir,
			   struct node *node);
/* The same for a new node. It stays below @dir. */
struct node *recording_add(struct recording *recording, struct origin origin, struct node *dir,
			   const char *path, const struct tree_entry *entry);
/* The directory at @path below @dir, which is made if need be. */
struct node *recording_dir(struct recording *recording, struct origin origin, struct node *dir,
			   const char *path);
/* Add a relative link to @target, as sysfs would write it. */
struct node *recording_link(struct recording *recording, struct origin origin, struct node *dir,
			    const char *path, const struct node *target);
/* Take a file or a link out of the tree. */
void recording_remove(struct recording *recording, struct node *node);
/* Report ->problem for @path, after a @prefix such as "warning: ". Returns -1. */
int recording_refuse(const struct recording *recording, struct origin origin, const char *prefix,
		     const char *path);

/* These follow no link, and give NULL if there is no such node. @dir may be NULL. */
struct node *node_child(const struct node *dir, const char *name);
struct node *node_find(const struct node *dir, const char *path);
/* The contents of the file @name in @dir, which a NUL follows. */
const char *node_text(const struct node *dir, const char *name);
/* Give @mark the numbers in the file "dev" of @dir. False if that holds anything else. */
bool device_number(const struct node *dir, struct device_mark *mark);

/* The node after @node in a walk below @top, parents first; or NULL. */
struct node *node_next(const struct node *top, const struct node *node);
#define for_each_node_below(pos, top) \
	for (struct node *pos = node_next(top, top); pos; pos = node_next(top, pos))

static inline void node_pin(struct node *node)
{
	for (; node; node = node->parent)
		node->pinned = true;
}

bool node_is_within(const struct node *node, const struct node *top);
/* The path from @top, with a slash in front. With a NULL @top it is absolute. Free it. */
char *node_path(const struct node *top, const struct node *node);

/* Print "revfsctl: FIXTURE: line N: cause". Returns -1. */
__printf(2, 3) int report_at(struct origin origin, const char *pattern, ...);

#endif /* REVFSCTL_RECORDING_H */
