/* SPDX-License-Identifier: GPL-2.0 */
/* Taking the numbers of a whole object at one moment. */
#ifndef _REVFS_SAMPLE_H
#define _REVFS_SAMPLE_H

#include "values/class.h"

/* How a column is read. */
enum revfs_step {
	REVFS_STEP_U64,		/* a load of that type from the object */
	REVFS_STEP_U32,
	REVFS_STEP_LOAD,	/* a load of another type */
	REVFS_STEP_FETCH,	/* numbers that take more than a load */
	REVFS_STEP_TEXT,	/* not here: see revfs_field_scan() */
};

/* One field that is to be sampled. */
struct revfs_column {
	const struct revfs_class_entry *entry;
	u32 offset;		/* of the member; a copy, to keep the loop on one array */
	u32 word;		/* its first word in the output */
	u16 run;		/* in the first of some columns with one step: how many they are */
	u8 step;		/* enum revfs_step */
};

/* The fields to sample of any object that has one layout. Constant. */
struct revfs_plan {
	struct revfs_modes *modes;	/* counted: modes in which none of them is left out */
	size_t scratch_size;		/* what revfs_sample_object() needs */
	unsigned int nr_columns, nr_words;
	unsigned int last_run;		/* the column that begins it */
	bool has_text;
	bool bare;			/* the class has no refresh hook, lock or seqcount */
	struct revfs_column *columns;
};

/* Where one object's sample goes. */
struct revfs_readings {
	u64 *words;
	u16 *status;		/* for each column; the caller has zeroed these */
	void *scratch;
	bool failed;		/* set with a status */
};

/* The status of a value whose read gave @err, in a generation that may be over by now. */
static inline u16 revfs_status_of(int err, bool gone)
{
	if (gone)
		return REVFS_STATUS_GONE;
	/* A set's read is not restarted for the sake of one value. */
	if (-err >= ERESTARTSYS && -err <= ERESTART_RESTARTBLOCK)
		err = -EINTR;
	return min_t(unsigned int, -err, MAX_ERRNO);
}

/* A text takes two words, which say where it is. */
static inline unsigned int revfs_entry_words(const struct revfs_class_entry *entry)
{
	const struct revfs_format *format = &entry->format;

	return revfs_is_number(format->type) ? format->elements + format->has_sum : 2;
}

void revfs_plan_add(struct revfs_plan *plan, const struct revfs_class_entry *entry);
void revfs_sample_object(struct revfs_file *dir, const struct revfs_plan *plan,
			 struct revfs_readings *readings);

#endif /* _REVFS_SAMPLE_H */
