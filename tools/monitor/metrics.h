/* SPDX-License-Identifier: GPL-2.0 */
/* How the fields of a set get their names in Prometheus, and are grouped by them. */
#ifndef REVFSCTL_METRICS_H
#define REVFSCTL_METRICS_H

#include "decimal.h"
#include "set.h"

struct metric_name {
	struct buffer text;	/* ends in a NUL */
	size_t stem_len;	/* the part before the suffixes that were added */
	bool verbatim;		/* that part is CLASS_FIELD, with no character changed */
	struct scale scale;	/* from the field's unit to the one in the name */
};

/* Returns "counter", "gauge", "histogram" or "untyped". */
const char *metric_type(const struct field *field);
void metric_name_init(struct metric_name *name, const struct field *field);
/* Put @hash after the stem, to tell this name from another. */
void metric_name_add_hash(struct metric_name *name, uint32_t hash);

/*
 * A set lists its values object by object. Prometheus wants them by family: all the values
 * that have one metric name, together. families_init() sorts them so, once for each set.
 */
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

#endif /* REVFSCTL_METRICS_H */
