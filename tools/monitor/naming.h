/* SPDX-License-Identifier: GPL-2.0 */
/* What a field is called in Prometheus, and the base unit that it is converted to. */
#ifndef REVFSCTL_NAMING_H
#define REVFSCTL_NAMING_H

#include "decimal.h"
#include "set.h"

/* The type of a made-up field, "info", that stands for all the strings of its class. */
#define VALUE_INFO	0

/* The metrics that revfsctl gives about its own work. */
#define UP_METRIC	"revfs_up"
#define DURATION_METRIC	"revfs_sample_duration_seconds"

struct metric_name {
	struct buffer text;	/* ends in a NUL */
	size_t stem_len;	/* the part before the suffixes that were added */
	bool verbatim;		/* that part is CLASS_FIELD, with no character changed */
	struct scale scale;	/* from the field's unit to the one in the name */
};

/* Whether a field has series of its own. */
bool is_metric(const struct field *field);
/* Returns "counter", "gauge", "histogram" or "untyped". */
const char *metric_type(const struct field *field);
void metric_name_init(struct metric_name *name, const struct field *field);
/* Put @hash after the stem, to tell this name from another. */
void metric_name_add_hash(struct metric_name *name, uint32_t hash);

/* Add @text in snake case, with only its letters and digits. Returns true if that changed none. */
bool add_words(struct buffer *out, const char *text);
/* Likewise for the start of a name, which must be a letter. */
bool add_first_words(struct buffer *out, const char *text);

#endif /* REVFSCTL_NAMING_H */
