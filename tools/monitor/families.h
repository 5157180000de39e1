/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A set lists its values object by object. Prometheus wants them by family: all the
 * values that have one metric name, together. This sorts them so, once for each set.
 */
#ifndef REVFSCTL_FAMILIES_H
#define REVFSCTL_FAMILIES_H

#include "naming.h"

struct family {
	struct metric_name name;
	const struct field *field;	/* one of its fields, which stands for them all */
	struct buffer values;		/* an array of pointers to struct value */
};

struct families {
	struct family *all;		/* sorted by name, and no two have the same */
	size_t count;
};

void families_init(struct families *families, const struct set *set);
void families_free(struct families *families);

#endif /* REVFSCTL_FAMILIES_H */
