/* SPDX-License-Identifier: GPL-2.0 */
/* The lines that one field gives in Prometheus's text format. */
#ifndef REVFSCTL_SERIES_H
#define REVFSCTL_SERIES_H

#include "families.h"
#include "labels.h"

/* add_series() may read this far past the end of a metric's name or of an object's label text. */
#define TEXT_SLACK	32

/* Add ,NAME="VALUE". */
void add_label(struct buffer *out, const char *name, const char *value, size_t len);
/* Add the labels of @set that have a value, from @object outwards. */
void add_labels(struct buffer *out, const struct label_set *set, const struct object *object,
		struct buffer *scratch);
/* Add the lines of all the objects of @member. */
void add_series(struct buffer *out, const struct metric_name *name, const struct member *member);

#endif /* REVFSCTL_SERIES_H */
