/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A set: many open files in one descriptor. It is built once, and never changes,
 * so any number of threads read it without a lock. It holds nodes and layouts,
 * which are revfs's own memory, and reaches a provider only through the guard.
 */
#ifndef _REVFS_SET_H
#define _REVFS_SET_H

#include <linux/path.h>

#include "values/sample.h"

/* Bytes that grow at their end. */
struct revfs_buffer {
	void *data;
	size_t len, size;
};

/* What the schema calls a class: the fields that some items have in common. */
struct revfs_shape {
	struct revfs_plan plan;		/* for a file, only the counts are set */
	u32 index;			/* of its class record */
	const struct revfs_level *level;	/* that its fields' paths start from */
	struct hlist_node hashed;	/* while the set is being built */
	struct revfs_shape *next;	/* in the set's list of them */
	struct revfs_column columns[];
};

/* An object, or a file that is in no object. */
struct revfs_item {
	struct revfs_node *node;	/* counted */
	const struct revfs_shape *shape;
	unsigned long rev;		/* the node's, before its path was taken */
	u32 gen;
};

/* A directory that was listed. */
struct revfs_listed {
	struct revfs_dir *dir;		/* counted */
	unsigned long names_rev;	/* its own revision, before it was listed */
	unsigned long place_rev;	/* its node's */
};

struct revfs_set {
	struct revfs_buffer items;	/* of struct revfs_item */
	struct revfs_buffer listed;	/* of struct revfs_listed; the first is the top */
	struct revfs_buffer schema;
	struct revfs_shape *shapes;
	struct revfs_schema totals;	/* the schema's header */
	unsigned int max_item_words;
	size_t scratch_size;
	struct revfs_mount *mount;	/* counted; may be NULL */
	long access_changes;		/* of its tree when it was opened, if it is public */
	bool public;			/* see public.c */
	bool in_view;
	bool missed;			/* a file could not be opened just then */
};

#define revfs_for_each_in(pos, buffer) \
	for (pos = (buffer)->data; (void *)pos < (buffer)->data + (buffer)->len; pos++)

static inline struct revfs_node *revfs_set_top(const struct revfs_set *set)
{
	return &((struct revfs_listed *)set->listed.data)->dir->node;
}

/* Where a sample has its words and its statuses. */
#define REVFS_WORDS_OFFSET	sizeof(struct revfs_sample)

static inline size_t revfs_status_offset(const struct revfs_set *set)
{
	return REVFS_WORDS_OFFSET + set->totals.nr_words * sizeof(u64);
}

/* set.c */
void *revfs_buffer_add(struct revfs_buffer *buffer, size_t len);

/* gather.c */
int revfs_set_gather(struct revfs_set *set, struct file *dir);

/* schema.c */
int revfs_schema_add_file_class(struct revfs_set *set, u16 type, u16 flags);
int revfs_schema_add_class(struct revfs_set *set, const struct revfs_object *object,
			   const struct revfs_plan *plan);
int revfs_schema_add_item(struct revfs_set *set, const struct revfs_item *item, const char *path,
			  size_t path_len);

/* public.c */
bool revfs_mode_is_public(umode_t mode);
bool revfs_is_public(const struct revfs_node *top, struct revfs_node *node);
bool revfs_value_is_public(const struct revfs_set *set, const struct revfs_item *item,
			   unsigned int column);
void revfs_set_make_public(struct revfs_set *set, struct revfs_tree *tree);
bool revfs_set_access_has_changed(const struct revfs_set *set);

/* read.c */
ssize_t revfs_set_read(struct file *filp, char __user *buf, size_t size, loff_t *pos);

/* access.c */

#define REVFS_PROBE_BATCH	128

/* Finds out what the caller may read, by opening it. */
struct revfs_prober {
	/* For each level of a walk, its directory in the caller's mount. The first is not held. */
	struct path dirs[REVFS_BULK_DEPTH];
	unsigned int nr_opened;
	struct file *opened[REVFS_PROBE_BATCH];
	struct work_struct close_work;
};

void revfs_prober_init(struct revfs_prober *prober, struct file *top);
int revfs_probe(struct revfs_prober *prober, unsigned int depth, struct qstr *name, u64 ino);
void revfs_prober_finish(struct revfs_prober *prober);

#endif /* _REVFS_SET_H */
