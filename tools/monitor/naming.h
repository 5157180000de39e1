/* SPDX-License-Identifier: GPL-2.0 */
/* What a field is called in Prometheus, before it is compared with other fields. */
#ifndef REVFSCTL_NAMING_H
#define REVFSCTL_NAMING_H

#include "decimal.h"
#include "set.h"

struct metric_name {
	struct buffer text;	/* ends in a NUL */
	size_t stem_len;	/* the part before the suffixes that were added */
	bool verbatim;		/* that part is CLASS_FIELD, with no character changed */
	struct scale scale;	/* from the field's unit to the one in the name */
};

/* "counter", "gauge", "histogram" or "untyped". */
const char *metric_type(const struct field *field);
void metric_name_init(struct metric_name *name, const struct field *field);
/* Put @mark after the stem, to tell this name from another. */
void metric_name_mark(struct metric_name *name, uint32_t mark);

#endif /* REVFSCTL_NAMING_H */
