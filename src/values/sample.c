// SPDX-License-Identifier: GPL-2.0
/* One call of the guard, one of the refresh hook and one hold of the lock, for a whole object. */
#include "guard/call.h"
#include "values/sample.h"

struct revfs_sampling {
	const struct revfs_plan *plan;
	struct revfs_readings *readings;
};

static enum revfs_step revfs_step_for(const struct revfs_class_entry *entry)
{
	if (!revfs_is_number(entry->format.type))
		return REVFS_STEP_TEXT;
	if (!entry->direct)
		return REVFS_STEP_FETCH;
	if (entry->format.type == REVFS_TYPE_U64 || entry->format.type == REVFS_TYPE_S64)
		return REVFS_STEP_U64;
	return entry->format.type == REVFS_TYPE_U32 ? REVFS_STEP_U32 : REVFS_STEP_LOAD;
}

/* Add a column. plan->columns has room for it. */
void revfs_plan_add(struct revfs_plan *plan, const struct revfs_class_entry *entry)
{
	enum revfs_step step = revfs_step_for(entry);

	plan->bare = revfs_layout_is_bare(entry->level->layout);
	if (plan->nr_columns && plan->columns[plan->last_run].step != step)
		plan->last_run = plan->nr_columns;
	plan->columns[plan->nr_columns++] = (struct revfs_column){
		.entry = entry,
		.offset = entry->format.offset,
		.word = plan->nr_words,
		.step = step,
	};
	plan->columns[plan->last_run].run++;
	plan->nr_words += revfs_entry_words(entry);
	plan->has_text |= step == REVFS_STEP_TEXT;
	if (step == REVFS_STEP_FETCH)
		plan->scratch_size = max_t(size_t, plan->scratch_size, entry->value_size);
}

static void revfs_fail_column(const struct revfs_sampling *sampling,
			      const struct revfs_column *column, u16 status)
{
	struct revfs_readings *readings = sampling->readings;

	memset64(readings->words + column->word, 0, revfs_entry_words(column->entry));
	readings->status[column - sampling->plan->columns] = status;
	readings->failed = true;
}

static noinline void revfs_sample_column(struct revfs_object *object,
					 const struct revfs_sampling *sampling,
					 const struct revfs_column *column)
{
	const struct revfs_format *format = &column->entry->format;
	struct revfs_readings *readings = sampling->readings;
	u64 *words = readings->words + column->word;
	int err;

	if (column->step == REVFS_STEP_TEXT)
		return;
	if (column->step != REVFS_STEP_FETCH) {
		*words = revfs_load_any(format->type, object->dir.priv + column->offset);
		return;
	}
	err = revfs_member_fetch(object, column->entry, readings->scratch);
	if (err) {
		revfs_fail_column(sampling, column, revfs_status_of(err, false));
		return;
	}
	/* An earlier try under the seqcount may have failed. */
	readings->status[column - sampling->plan->columns] = 0;
	for (unsigned int i = 0; i < format->elements; i++)
		words[i] = revfs_value_get(format, readings->scratch, i);
	if (format->has_sum)
		words[format->elements] = *revfs_value_sum(format, readings->scratch);
}

/* The inner loops are all that a plain counter costs. */
static __always_inline int revfs_sample_columns(struct revfs_object *object, void *arg)
{
	const struct revfs_sampling *sampling = arg;
	const struct revfs_column *column = sampling->plan->columns;
	const struct revfs_column *end = column + sampling->plan->nr_columns;
	const void *data = object->dir.priv;

	while (column < end) {
		const struct revfs_column *run_end = column + column->run;
		u64 *word = sampling->readings->words + column->word;

		if (column->step == REVFS_STEP_U64) {
			for (; column < run_end; column++)
				*word++ = READ_ONCE(*(const u64 *)(data + column->offset));
		} else if (column->step == REVFS_STEP_U32) {
			for (; column < run_end; column++)
				*word++ = READ_ONCE(*(const u32 *)(data + column->offset));
		} else {
			for (; column < run_end; column++)
				revfs_sample_column(object, sampling, column);
		}
	}
	return 0;
}

/* Likewise, for an object that has been updated since the plan was made. */
static int revfs_sample_remaining(struct revfs_object *object, void *arg)
{
	const struct revfs_sampling *sampling = arg;
	const struct revfs_plan *plan = sampling->plan;

	for (const struct revfs_column *column = plan->columns;
	     column < plan->columns + plan->nr_columns; column++) {
		if (revfs_entry_has_stayed(object, revfs_entry_number(column->entry), plan->modes))
			revfs_sample_column(object, sampling, column);
		else
			revfs_fail_column(sampling, column, REVFS_STATUS_GONE);
	}
	return 0;
}

/*
 * Fill @readings for the object that @dir stands for. The words of a text column
 * are left to the caller, unless that column gets a status.
 */
void revfs_sample_object(struct revfs_file *dir, const struct revfs_plan *plan,
			 struct revfs_readings *readings)
{
	struct revfs_object *object = revfs_as_object(dir->node);
	struct revfs_sampling sampling = { plan, readings };
	struct revfs_call call compat_uninitialized;
	int err = -ENODEV;

	if (likely(__revfs_enter(&call, dir->node, dir->gen))) {
		/* Look at the modes inside the call; see revfs_drain_add_scans(). */
		bool updated = rcu_access_pointer(object->modes) != plan->modes;

		call.file = dir;
		if (plan->bare && !updated)
			err = revfs_sample_columns(object, &sampling);
		else
			err = revfs_members_refresh(object) ?:
			      revfs_members_read(object, dir, updated ? revfs_sample_remaining :
						 revfs_sample_columns, &sampling);
		__revfs_exit(&call);
	}
	for (unsigned int i = 0; unlikely(err) && i < plan->nr_columns; i++)
		revfs_fail_column(&sampling, &plan->columns[i],
				  revfs_status_of(err, revfs_is_gone(dir)));
}
