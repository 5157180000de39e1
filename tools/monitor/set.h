/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a set: its schema, as arrays of fields and values, and its samples. */
#ifndef REVFSCTL_SET_H
#define REVFSCTL_SET_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include <linux/revfs.h>

#include "lib/buffer.h"

/* How one name of an enum or a flag set is linked to others with the same text. */
struct namesake {
	bool is_repeat;			/* an earlier one has that text */
	uint32_t next;			/* the next one that has it, or the number of names */
};

/* One field of one class record. Its strings are in the schema. */
struct field {
	const char *class, *name, *unit, *help;
	unsigned int type, flags;	/* REVFS_VALUE_* */
	uint32_t index;			/* among the fields of its class */
	uint32_t word, nr_words, nr_labels;
	uint32_t width;			/* of the provider's numbers, in bytes; 0 if unknown */
	const uint64_t *bounds;		/* of a histogram */
	const char **names;		/* of an enum or a flag set; "" for a gap */
	struct namesake *namesakes;	/* one for each name */
};

/* One field of one item. */
struct value {
	const struct revfs_schema_item *item;
	const struct field *field;
};

/* Fields of a type that this program does not know are in neither array. */
struct set {
	int fd;				/* -1 in the empty set of a directory that is gone */
	dev_t dev;			/* with @ino, the directory that it was opened on */
	ino_t ino;
	struct revfs_schema *schema;
	struct field *fields;
	struct value *values;
	size_t nr_fields, nr_values;
};

struct sample {
	struct set *set;
	struct buffer bytes;		/* the sample, as the kernel gave it */
	long long monotonic_ns;		/* when they were read */
};

/*
 * These two report a failure under the name @top, and return NULL or -1.
 * With @may_be_gone, a directory that does not exist gives an empty set.
 */
struct set *set_open(const char *top, uint32_t flags, bool may_be_gone);
int set_read(const char *top, struct set *set, struct sample *sample);
void set_close(struct set *set);

/* Whether values have come or gone since the set was opened. */
bool sample_is_outdated(const struct sample *sample);
/* Returns 0, the errno from reading the value, or REVFS_STATUS_GONE. */
unsigned int sample_status(const struct sample *sample, const struct value *value);
const uint64_t *sample_words(const struct sample *sample, const struct value *value);
const char *sample_text(const struct sample *sample, const struct value *value, size_t *len);

/*
 * Called for each sample. @before is the previous one, or NULL at first. The two
 * have different sets if values may have come or gone. Returns 0 to go on, or -1.
 */
typedef int (*sample_fn)(const struct sample *now, const struct sample *before, void *arg);

/*
 * Take @count samples of @top, or with 0 go on for ever. An interval of 0 means the
 * default. @flags are REVFS_SET_*. Returns 0, or -1 after reporting why.
 */
int follow(const char *top, uint32_t flags, int interval_ms, unsigned long long count,
	   sample_fn visit, void *arg);

/* Whether name number @i of an enum or a flag set is true of @word. */
static inline bool name_applies(const struct field *field, uint32_t i, uint64_t word)
{
	return field->type == REVFS_VALUE_ENUM ? word == i : i < 64 && (word >> i & 1);
}

/* The bits of a word that the provider's number has. The rest may be its sign, extended. */
static inline uint64_t width_mask(const struct field *field)
{
	return field->width && field->width < 8 ? (1ULL << 8 * field->width) - 1 : UINT64_MAX;
}

/* Whether an enum has a name for that number, or a flag set for that bit. */
static inline bool has_name(const struct field *field, uint64_t number)
{
	return number < field->nr_labels && *field->names[number];
}

/* The bits of a flag set's @word that are set, and have no name. */
static inline uint64_t unnamed_flags(const struct field *field, uint64_t word)
{
	for (int bit = 0; bit < 64; bit++) {
		if (has_name(field, bit))
			word &= ~(1ULL << bit);
	}
	return word & width_mask(field);
}

/* The path of the value's object, or of the file itself if it is in no object. */
static inline const char *item_path(const struct value *value)
{
	return (const char *)value->item + value->item->path_offset;
}

#endif /* REVFSCTL_SET_H */
