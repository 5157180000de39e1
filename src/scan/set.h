/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A set: many open files in one descriptor. It is built once, and never changes,
 * so any number of threads read it without a lock. It holds nodes and layouts,
 * which are revfs's own memory, and reaches a provider only through the guard.
 */
#ifndef _REVFS_SET_H
#define _REVFS_SET_H

#include "scan/scan.h"

/* A buffer that grows as bytes are added to its end. */
struct revfs_buffer {
	void *data;
	size_t len, size;
};

/* How a column is read. The first seven take one load of that type from the object. */
enum revfs_step {
	REVFS_STEP_U64,
	REVFS_STEP_U32,
	REVFS_STEP_S32,
	REVFS_STEP_U16,
	REVFS_STEP_S16,
	REVFS_STEP_U8,
	REVFS_STEP_S8,
	REVFS_STEP_FETCH,	/* numbers that take more than a load */
	REVFS_STEP_TEXT,	/* read later, by revfs_field_scan() */
};

/* One field that is to be sampled. */
struct revfs_column {
	const struct revfs_class_entry *entry;
	u32 word;		/* its first word in the output */
	u16 nr_words;
	u8 step;		/* enum revfs_step */
};

/* All that the sampling loop needs of a column that takes one load. */
struct revfs_load {
	u32 offset;		/* of the member */
	u32 word;
};

/* How to sample items that are alike. The schema has a class record for each plan. Constant. */
struct revfs_plan {
	unsigned int nr_columns, nr_words;
	bool has_text;
	u32 index;			/* of its class record */
	u32 records, records_len;	/* where in the schema its class and fields are */
	struct revfs_plan *next;	/* in the set's list of them */
	/* The members below, but for @columns, are only for objects. */
	struct revfs_modes *modes;	/* counted: modes in which no column is left out */
	const struct revfs_level *level;	/* where the fields' paths start */
	struct rb_node sorted;		/* while the set is being built */
	size_t scratch_size;		/* what revfs_sample_object() needs */
	bool refreshes;			/* some column depends on the refresh hook */
	bool quick;			/* it has only loads, and they need no hook or lock */
	/* Sorted by step, so that a class of mixed types costs one loop for each type. */
	const struct revfs_load *loads;	/* in the plan's own allocation */
	const struct revfs_load *loads_end[REVFS_STEP_FETCH];
	struct revfs_column columns[];
};

static __always_inline bool revfs_is_for_objects(const struct revfs_plan *plan)
{
	return REVFS_SCANS_OBJECTS && plan->modes;
}

/* Where one object's sample goes. */
struct revfs_readings {
	u64 *words;
	u16 *status;		/* for each column; the caller has zeroed these */
	void *scratch;
	bool failed;		/* some status is not zero */
};

/* An object, or a file that is in no object. */
struct revfs_item {
	struct revfs_node *node;	/* counted */
	const struct revfs_plan *plan;
	unsigned long rev;		/* the node's, before its path was taken */
	u32 gen;
	u32 cookie;			/* the node's, at that revision */
	u32 record;			/* where in the schema its record is */
};

/* A directory that was listed. Those below it follow it, and its items are together too. */
struct revfs_listed {
	struct revfs_dir *dir;		/* counted */
	unsigned long names_rev;	/* its own revision, before it was listed */
	unsigned long place_rev;	/* its node's revision, from the same time */
	unsigned int changes;		/* its change count, before its mode was looked at */
	u32 gen, cookie;
	u32 end;			/* the index of the next one that is not below it */
	u32 first_item, end_item;	/* the items in it and below it; an object's own is last */
	u32 left_out;			/* REVFS_SCHEMA_*, for its own entries */
};

struct revfs_set {
	struct revfs_buffer items;	/* of struct revfs_item */
	struct revfs_buffer listed;	/* of struct revfs_listed; the first is the top */
	struct revfs_buffer schema;
	struct revfs_plan *plans;
	struct revfs_schema totals;	/* the schema's header */
	unsigned int max_item_words;
	size_t scratch_size;
	struct revfs_scope scope;	/* its mount is counted */
	long access_changes;		/* of its tree when it was opened, if it is public */
	bool public;			/* see public.c */
	bool top_is_public;		/* if the set is public: everyone may list its top */
	/* While the schema is being written: */
	size_t record_start;		/* of the last record; the buffer may move */
	int schema_err;			/* the first error, after which writes do nothing */
};

#define revfs_for_each_in(pos, buffer) \
	for (pos = (buffer)->data; (void *)pos < (buffer)->data + (buffer)->len; pos++)

static inline struct revfs_node *revfs_set_top(const struct revfs_set *set)
{
	return &((struct revfs_listed *)set->listed.data)->dir->node;
}

static inline struct revfs_item *revfs_set_item(const struct revfs_set *set, size_t index)
{
	return (struct revfs_item *)set->items.data + index;
}

static inline struct revfs_listed *revfs_set_listed(const struct revfs_set *set, size_t index)
{
	return (struct revfs_listed *)set->listed.data + index;
}

static inline const struct revfs_schema_item *revfs_item_record(const struct revfs_set *set,
								const struct revfs_item *item)
{
	return set->schema.data + item->record;
}

/* A sample has its header, its words and its statuses, in that order, and then its text. */
static inline size_t revfs_status_offset(size_t nr_words)
{
	return sizeof(struct revfs_sample) + nr_words * sizeof(u64);
}

static inline size_t revfs_text_offset(size_t nr_words, size_t nr_values)
{
	return revfs_status_offset(nr_words) + round_up(nr_values * sizeof(u16), sizeof(u64));
}

/* set.c */
void *revfs_buffer_add(struct revfs_buffer *buffer, size_t len);

/* gather.c */
struct revfs_plan *revfs_add_plan(struct revfs_set *set, unsigned int nr_columns);
int revfs_set_gather(struct revfs_set *set, struct file *dir, const struct revfs_set *base);

/* renew.c */
u32 revfs_compare_revisions(const struct revfs_set *set);

/* schema.c */
void revfs_begin_record(struct revfs_set *set, size_t size);
u32 revfs_write(struct revfs_set *set, const void *bytes, size_t len);
u32 revfs_write_string(struct revfs_set *set, const char *text);
int revfs_end_record(struct revfs_set *set, u32 type, void *record, size_t size);
void revfs_write_class(struct revfs_set *set, const char *name, const char *module, u32 nr_fields,
		       bool may_wait);
int revfs_schema_add_file_class(struct revfs_set *set, enum revfs_sort sort);
int revfs_schema_add_item(struct revfs_set *set, struct revfs_item *item, const char *path,
			  size_t path_len);

/* object_plan.c and object_sample.c */
int revfs_field_number(struct revfs_dir *dir, u32 cookie);
umode_t revfs_field_mode_at(struct revfs_dir *dir, u32 cookie);
struct revfs_plan *revfs_plan_object(struct revfs_set *set, struct rb_root *plans,
				     const struct revfs_item *item, unsigned long *wanted);
struct revfs_plan *revfs_inherit_plan(struct revfs_set *set, struct rb_root *plans,
				      const struct revfs_set *base, const struct revfs_plan *old);
void revfs_plan_put_modes(struct revfs_plan *plan);
void revfs_sample_object(struct revfs_file *dir, const struct revfs_plan *plan,
			 struct revfs_readings *readings);
const struct revfs_item *revfs_load_objects(const struct revfs_item *item,
					    const struct revfs_item *end, u64 *words);

/* public.c */
bool revfs_mode_is_public(umode_t mode);
bool revfs_is_public(const struct revfs_node *top, struct revfs_node *node);
bool revfs_value_is_public(const struct revfs_set *set, const struct revfs_item *item,
			   unsigned int column);
void revfs_set_make_public(struct revfs_set *set, struct revfs_tree *tree);
bool revfs_set_access_has_changed(const struct revfs_set *set);

/* read.c */
ssize_t revfs_set_read(struct file *filp, char __user *buf, size_t size, loff_t *pos);
ssize_t revfs_set_read_items(struct file *filp, const struct revfs_sample_items *arg);

/* access.c */

#define REVFS_PROBE_BATCH	128

/* Finds out what the caller may read, by opening it. */
struct revfs_prober {
	/* For each level of a walk, its directory in the caller's mount. The first is not held. */
	struct path dirs[REVFS_BULK_DEPTH];
	unsigned int waited_ms;
	unsigned int nr_opened;
	struct file *opened[REVFS_PROBE_BATCH];
	struct work_struct close_work;
};

void revfs_prober_init(struct revfs_prober *prober, struct file *top);
int revfs_probe(struct revfs_prober *prober, unsigned int depth, struct qstr *name, u64 ino);
void revfs_prober_finish(struct revfs_prober *prober);

#endif /* _REVFS_SET_H */
