// SPDX-License-Identifier: GPL-2.0
/* Sampling a whole object in one call, with one refresh and one hold of the class's lock. */
#include "object/class.h"
#include "scan/set.h"

struct revfs_sampling {
	struct revfs_object *object;
	const struct revfs_plan *plan;
	struct revfs_readings *readings;
};

static void revfs_fail_column(const struct revfs_plan *plan, struct revfs_readings *readings,
			      const struct revfs_column *column, u16 status)
{
	memset64(readings->words + column->word, 0, column->nr_words);
	readings->status[column - plan->columns] = status;
	readings->failed = true;
}

static noinline void revfs_fetch_column(const struct revfs_members *members,
					const struct revfs_sampling *sampling,
					const struct revfs_column *column)
{
	const struct revfs_format *format = &column->entry->format;
	struct revfs_readings *readings = sampling->readings;
	u64 *words = readings->words + column->word;
	int err = revfs_member_fetch(members, column->entry, readings->scratch);

	if (err) {
		revfs_fail_column(sampling->plan, readings, column, revfs_status_of(err, false));
		return;
	}
	/* An earlier try under the seqcount may have failed. */
	readings->status[column - sampling->plan->columns] = 0;
	for (unsigned int i = 0; i < format->elements; i++)
		words[i] = revfs_value_get(format, readings->scratch, i);
	if (format->has_sum)
		words[format->elements] = *revfs_value_sum(format, readings->scratch);
}

/* Load the run of columns that begins at @column, unless they are text or need a fetch. */
static __always_inline void revfs_load_run(const void *data, const struct revfs_column *column,
					   u64 *words)
{
	unsigned int run = column->run;
	u64 *word = words + column->word;

	/* These loops are all that a plain counter costs. */
	if (column->step == REVFS_STEP_U64) {
#pragma GCC unroll 4
		for (size_t i = 0; i < run; i++)
			word[i] = READ_ONCE(*(const u64 *)(data + column[i].offset));
	} else if (column->step == REVFS_STEP_U32) {
#pragma GCC unroll 4
		for (size_t i = 0; i < run; i++)
			word[i] = READ_ONCE(*(const u32 *)(data + column[i].offset));
	} else if (column->step == REVFS_STEP_LOAD) {
		for (; run--; column++)
			*word++ = revfs_load_any(column->entry->format.type, data + column->offset);
	}
}

static int revfs_sample_columns(const struct revfs_members *members, void *arg)
{
	const struct revfs_sampling *sampling = arg;
	const struct revfs_column *column = sampling->plan->columns;
	const struct revfs_column *end = column + sampling->plan->nr_columns;

	while (column < end) {
		if (column->step == REVFS_STEP_FETCH) {
			revfs_fetch_column(members, sampling, column++);
		} else {
			revfs_load_run(members->data, column, sampling->readings->words);
			column += column->run;
		}
	}
	return 0;
}

/* Like revfs_sample_columns(), for an object whose modes have changed since the plan was made. */
static int revfs_sample_remaining(const struct revfs_members *members, void *arg)
{
	const struct revfs_sampling *sampling = arg;
	const struct revfs_plan *plan = sampling->plan;

	for (const struct revfs_column *column = plan->columns;
	     column < plan->columns + plan->nr_columns; column++) {
		const struct revfs_class_entry *entry = column->entry;

		if (!revfs_entry_has_stayed(sampling->object, entry->number, plan->modes))
			revfs_fail_column(plan, sampling->readings, column, REVFS_STATUS_GONE);
		else if (column->step == REVFS_STEP_FETCH)
			revfs_fetch_column(members, sampling, column);
		else if (column->step != REVFS_STEP_TEXT)
			sampling->readings->words[column->word] =
				revfs_load_any(entry->format.type, members->data + column->offset);
	}
	return 0;
}

static noinline void revfs_fail_object(struct revfs_file *dir, const struct revfs_plan *plan,
				       struct revfs_readings *readings, int err)
{
	for (unsigned int i = 0; i < plan->nr_columns; i++)
		revfs_fail_column(plan, readings, &plan->columns[i],
				  revfs_status_of(err, revfs_is_gone(dir)));
}

/* Sample with the class's hooks and locks, inside a call of @dir. */
static noinline void revfs_sample_slowly(struct revfs_file *dir, const struct revfs_plan *plan,
					 struct revfs_readings *readings)
{
	struct revfs_sampling sampling = { revfs_as_object(dir->node), plan, readings };
	bool updated = rcu_access_pointer(sampling.object->modes) != plan->modes;
	struct revfs_members members;
	int err;

	revfs_object_members(sampling.object, &members);
	err = revfs_members_refresh(&members);
	if (!err)
		err = revfs_members_read(&members, dir, updated ? revfs_sample_remaining :
					 revfs_sample_columns, &sampling);
	if (err)
		revfs_fail_object(dir, plan, readings, err);
}

/*
 * Fill @readings for the object that @dir stands for. The words of a text column
 * are left to the caller, unless that column gets a status.
 */
void revfs_sample_object(struct revfs_file *dir, const struct revfs_plan *plan,
			 struct revfs_readings *readings)
{
	struct revfs_object *object = revfs_as_object(dir->node);
	struct revfs_call call compat_uninitialized;

	if (unlikely(!__revfs_enter(&call, dir->node, dir->gen))) {
		revfs_fail_object(dir, plan, readings, -ENODEV);
		return;
	}
	/* Look at the modes inside the call; see revfs_drain_add_scans(). */
	if (likely(plan->bare && rcu_access_pointer(object->modes) == plan->modes)) {
		const struct revfs_column *column = plan->columns, *end = column + plan->nr_columns;

		for (; column < end; column += column->run)
			revfs_load_run(object->dir.priv, column, readings->words);
	} else {
		call.file = dir;
		revfs_sample_slowly(dir, plan, readings);
	}
	__revfs_exit(&call);
}
