/* SPDX-License-Identifier: GPL-2.0 */
/* The labels that providers put on series: which an object has, their names and their values. */
#ifndef REVFSCTL_LABELS_H
#define REVFSCTL_LABELS_H

#include <errno.h>

#include "tree.h"

struct label {
	const struct field *field;
	unsigned int up;		/* how many labellers further out its object is */
	char *name;
};

/* Labels whose names are all different. */
struct label_set {
	struct label_set *next;		/* in the tree's list */
	const struct label_set *outer;	/* the one that it was made from, or NULL */
	struct buffer labels;		/* of struct label */
};

#define for_each_label(pos, set)	buffer_for_each(const struct label, pos, &(set)->labels)

/* Give the objects of a tree's new set their ->labeller, ->outer, ->labels and ->info. */
void labels_find(struct tree *tree);
void labels_free(struct tree *tree);
/* Make @name that of the label which tells the series of one of the object's fields apart. */
void element_label(struct buffer *name, const struct object *object, const struct field *field,
		   const char *wanted);

/* Whether the sample has a value for each of the labels, from @object outwards. */
bool labels_are_known(const struct label_set *set, const struct object *object);
/* The value of such a label, which may be put in @scratch; or NULL if it has been left out. */
const char *label_value(const struct label *label, const struct object *object,
			struct buffer *scratch, size_t *len);

/* Whether a status says that a field has no value, and that nothing is wrong. */
static inline bool is_left_out(const struct field *field, unsigned int status)
{
	return status == STATUS_EXCLUDED ||
	       (status == ENODATA && (field->flags & REVFS_VALUE_NULLABLE));
}

#endif /* REVFSCTL_LABELS_H */
