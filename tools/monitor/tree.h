/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One DIR of revfsctl metrics. Here an "object" is any item of the tree's set, so it may be a
 * plain file too. An "entry" is a name in DIR with all below it, or the fields of DIR itself.
 */
#ifndef REVFSCTL_TREE_H
#define REVFSCTL_TREE_H

#include "lib/options.h"
#include "set.h"

/* In place of the status of a value that --exclude leaves out. */
#define STATUS_EXCLUDED	(REVFS_STATUS_GONE - 1)

struct object {
	/* These change with each sample. */
	bool shown;			/* it gives series */
	uint16_t *status;		/* NULL if it has not been sampled */
	const uint64_t *words;
	const char *label_text;		/* see text.c */
	size_t label_text_len;		/* 0 if it is not shown */
	const struct sample *sample;

	struct object *next;		/* of the same class record */
	const struct revfs_schema_item *item;
	const struct class *class;
	bool excluded;
	/* See labels.c. */
	struct object *labeller;	/* the nearest object with labels, from here up; or NULL */
	struct object *outer;		/* of a labeller: the next one up */
	const struct label_set *labels;	/* of a labeller: its own, and those from above */
	const struct label_set *info;	/* its strings, as labels for CLASS_info */
};

/* A field that --exclude leaves out, of an object that stays. */
struct excluded_field {
	struct object *object;
	uint32_t index;
};

/* An entry has the greatest that any of its objects has. */
enum health { ENTRY_GONE, ENTRY_UP, ENTRY_DOWN };

struct top_entry {
	const char *name;		/* has no NUL at its end */
	size_t name_len;		/* 0 for DIR itself */
	uint32_t first, end;		/* its objects */
	bool may_wait;
	enum health health;
};

/* Objects that follow each other. */
struct span {
	uint32_t first, end;
};

/* What a tree knows of each class record of its set. */
struct class_use {
	struct object *objects;		/* a list of those that are not excluded */
	size_t nr_objects;
	size_t label_texts_len;		/* of them all */
	struct label_set *labels, *info;	/* the last that labels.c made for it */
};

struct tree {
	const char *dir;
	struct set *set;		/* NULL while there is none to be had ... */
	int error;			/* ... for this reason, which has been reported */
	struct object *objects;		/* one for each item of the set */
	uint32_t nr_objects;
	uint32_t nr_sampled;		/* those that are not excluded */
	uint32_t nr_whole;		/* those whose values have all been read this time */
	struct class_use *classes;
	struct buffer entries;		/* of struct top_entry; with no set, DIR alone, as down */
	struct buffer excluded;		/* of struct excluded_field */
	struct buffer quick;		/* of struct span: the entries that cannot wait */
	bool may_wait;			/* there are other entries */
	struct label_set *label_sets;	/* a list of all, to be freed */
};

#define for_each_object(pos, in) \
	for (struct object *pos = (in)->objects; pos < (in)->objects + (in)->nr_objects; pos++)
#define for_each_entry(pos, in)	buffer_for_each(struct top_entry, pos, &(in)->entries)

/* Bring the tree up to date. Returns whether its set is another one now. */
bool tree_renew(struct tree *tree, const struct options *options);
/* Add to @spans the objects of @entry that are not excluded. */
void add_spans(struct buffer *spans, const struct tree *tree, const struct top_entry *entry);
/* Close the tree's set. */
void tree_forget(struct tree *tree);

/* An object's or an entry's path, as metrics shows it. To Prometheus an empty label is no label. */
static inline const char *shown_path(const char *path, size_t *len)
{
	if (*len)
		return path;
	*len = 1;
	return ".";
}

#endif /* REVFSCTL_TREE_H */
