/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a set: its schema, as arrays of classes and items, and its samples. */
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
	const char *module, *class, *name, *unit, *help;
	const char *element_label;	/* what the names of an array are names of, or "" */
	unsigned int type, flags;	/* REVFS_VALUE_* */
	uint32_t index;			/* among the fields of its class */
	uint32_t word, nr_words, nr_labels;
	uint32_t width;			/* of the provider's numbers, in bytes; 0 if unknown */
	uint32_t multiplier, divisor;	/* they lead from the number to its unit */
	const uint64_t *bounds;		/* of a histogram */
	const char **names;		/* of an enum, a flag set or an array; "" for a gap */
	struct namesake *namesakes;	/* one for each name */
};

/* One class record. Fields of a type that this program does not know are left out. */
struct class {
	const char *name, *module;
	bool may_wait;			/* a sample of one of its items can hang */
	struct field *fields;
	uint32_t nr_fields, nr_texts;
};

/* One field of one item. */
struct value {
	const struct revfs_schema_item *item;
	const struct field *field;
};

struct set {
	int fd;
	dev_t dev;			/* of the directory that it was opened on */
	struct revfs_schema *schema;
	struct class *classes;		/* as many as the schema says */
	const struct revfs_schema_item **items;		/* likewise */
};

/* A sample of a set, or of a run of its items. */
struct sample {
	struct buffer bytes;		/* as the kernel gave it */
	uint32_t first_value, first_word;	/* of the run's first item */
	long long monotonic_ns;		/* when a whole set was read */
};

/* A value in one sample. */
struct reading {
	const struct sample *sample;
	const struct value *value;
};

/*
 * A set of @top as it is now, with the @flags REVFS_SET_*. @old is NULL or an earlier set, which
 * stays open, and is itself the result if nothing has changed. Returns NULL, with errno set,
 * if there is no set to be had.
 */
struct set *set_open(const char *top, uint32_t flags, struct set *old);
void set_close(struct set *set);
/* Whether set_open() gave this errno because @top has been removed or unmounted. */
bool set_is_gone(int error);
/* Say why set_open() or a read has failed, by errno. Returns -1. */
int report_set_error(const char *top);
/* Say what @now leaves out, unless @before did so too. @before may be NULL. */
void report_left_out(const char *top, const struct set *now, const struct set *before);

/* These return 0, or -1 with errno set. sample->bytes says how much room to start with. */
int set_read(const struct set *set, struct sample *sample);
int set_read_items(int fd, uint32_t first, uint32_t count, struct sample *sample);

static inline struct revfs_sample *sample_header(const struct sample *sample)
{
	return (struct revfs_sample *)sample->bytes.data;
}

/* An item's statuses, by a field's index; and its words, by a field's word. */
static inline uint16_t *item_statuses(const struct sample *sample,
				      const struct revfs_schema_item *item)
{
	uint16_t *all = (uint16_t *)(sample->bytes.data + sample_header(sample)->status_offset);

	return all + (item->first_value - sample->first_value);
}

static inline const uint64_t *item_words(const struct sample *sample,
					 const struct revfs_schema_item *item)
{
	uint64_t *all = (uint64_t *)(sample->bytes.data + sample_header(sample)->words_offset);

	return all + (item->first_word - sample->first_word);
}

/* Returns 0, the errno from reading the value, or REVFS_STATUS_GONE. */
unsigned int sample_status(const struct sample *sample, const struct value *value);
const uint64_t *sample_words(const struct sample *sample, const struct value *value);
const char *sample_text(const struct sample *sample, const struct value *value, size_t *len);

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

/* The path of an object, or of a file that is in no object. */
static inline const char *item_path(const struct revfs_schema_item *item)
{
	return (const char *)item + item->path_offset;
}

#endif /* REVFSCTL_SET_H */
