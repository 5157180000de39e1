/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A set lists its values object by object. Prometheus wants them by family: all the series that
 * have one metric name, together.
 */
#ifndef REVFSCTL_FAMILIES_H
#define REVFSCTL_FAMILIES_H

#include "naming.h"
#include "tree.h"

/* A field of one class record, and the objects that have it. */
struct member {
	const struct field *field;	/* NULL for CLASS_info */
	const struct class_use *use;
};

/* The fields that are the same in all that their name depends on. */
struct metric {
	struct field field;		/* one of them, with the help that stands for all */
	struct metric_name name;
	struct buffer members;		/* of struct member */
};

/* Metrics of different classes can have one name. Together they are a family. */
struct families {
	struct metric **metrics;	/* sorted by name */
	size_t count;
};

void families_init(struct families *families, const struct tree *trees, size_t nr_trees);
void families_free(struct families *families);

#endif /* REVFSCTL_FAMILIES_H */
