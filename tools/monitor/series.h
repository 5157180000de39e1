/* SPDX-License-Identifier: GPL-2.0 */
/* The lines that one field gives in Prometheus's text format. */
#ifndef REVFSCTL_SERIES_H
#define REVFSCTL_SERIES_H

#include "families.h"
#include "labels.h"

/* add_series() reads at least so much of a metric's name, and of an object's label text. */
#define NAME_BLOCK	32
#define LABELS_BLOCK	64

/* An object's label text ends with this. */
#define LABELS_END	"} "

/* Add ,NAME="VALUE". */
void add_label(struct buffer *out, const char *name, const char *value, size_t len);
/* Add the labels of @set that have a value, from @object outwards. */
void add_labels(struct buffer *out, const struct label_set *set, const struct object *object,
		struct buffer *scratch);
/* Add the lines of all the objects of @member. */
void add_series(struct buffer *out, const struct metric_name *name, const struct member *member);

#endif /* REVFSCTL_SERIES_H */
