// SPDX-License-Identifier: GPL-2.0
/* Sampling a whole object in one call, with one refresh and one hold of the class's lock. */
#include "object/class.h"
#include "scan/set.h"

struct revfs_sampling {
	struct revfs_object *object;
	const struct revfs_plan *plan;
	struct revfs_readings *readings;
	int refresh_err;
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

#define REVFS_LOAD(type, load, data, words) \
	((words)[(load)->word] = READ_ONCE(*(const type *)((data) + (load)->offset)))

/* These loops are all that a plain number costs. Most are u64s, so those go four at a time. */
static __always_inline void revfs_load_columns(const struct revfs_plan *plan, const void *data,
					       u64 *words)
{
	const struct revfs_load *load = plan->loads, *end = plan->loads_end[REVFS_STEP_U64];

	for (; load < end - 3; load += 4) {
		REVFS_LOAD(u64, load, data, words);
		REVFS_LOAD(u64, load + 1, data, words);
		REVFS_LOAD(u64, load + 2, data, words);
		REVFS_LOAD(u64, load + 3, data, words);
	}
	for (; load != end; load++)
		REVFS_LOAD(u64, load, data, words);
	for (; load != plan->loads_end[REVFS_STEP_U32]; load++)
		REVFS_LOAD(u32, load, data, words);
	for (; load != plan->loads_end[REVFS_STEP_S32]; load++)
		REVFS_LOAD(s32, load, data, words);
	for (; load != plan->loads_end[REVFS_STEP_U16]; load++)
		REVFS_LOAD(u16, load, data, words);
	for (; load != plan->loads_end[REVFS_STEP_S16]; load++)
		REVFS_LOAD(s16, load, data, words);
	for (; load != plan->loads_end[REVFS_STEP_U8]; load++)
		REVFS_LOAD(u8, load, data, words);
	for (; load != plan->loads_end[REVFS_STEP_S8]; load++)
		REVFS_LOAD(s8, load, data, words);
}

static int revfs_sample_columns(const struct revfs_members *members, void *arg)
{
	const struct revfs_sampling *sampling = arg;
	const struct revfs_plan *plan = sampling->plan;
	/* Look at the modes inside the call; see revfs_drain_add_scans(). */
	bool updated = rcu_access_pointer(sampling->object->modes) != plan->modes;

	/* A field that has been left out is still in the struct, so loading it does no harm. */
	revfs_load_columns(plan, members->data, sampling->readings->words);
	if (!updated && !plan->scratch_size && !sampling->refresh_err)
		return 0;
	for (unsigned int i = 0; i < plan->nr_columns; i++) {
		const struct revfs_column *column = &plan->columns[i];

		if (updated &&
		    !revfs_entry_has_stayed(sampling->object, column->entry->number, plan->modes))
			revfs_fail_column(plan, sampling->readings, column, REVFS_STATUS_GONE);
		else if (sampling->refresh_err && column->entry->refreshed)
			revfs_fail_column(plan, sampling->readings, column,
					  revfs_status_of(sampling->refresh_err, false));
		else if (column->step == REVFS_STEP_FETCH)
			revfs_fetch_column(members, sampling, column);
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

/*
 * Fill @readings for the object that @dir stands for. The words of a text column
 * are left to the caller, unless that column gets a status.
 */
void revfs_sample_object(struct revfs_file *dir, const struct revfs_plan *plan,
			 struct revfs_readings *readings)
{
	struct revfs_sampling sampling = { revfs_as_object(dir->node), plan, readings };
	struct revfs_members members compat_uninitialized;
	struct revfs_call call compat_uninitialized;
	int err = -ENODEV;

	if (__revfs_enter(&call, dir->node, dir->gen)) {
		call.file = dir;
		revfs_object_members(sampling.object, &members);
		if (plan->refreshes)
			sampling.refresh_err = revfs_refresh_object(sampling.object);
		/* A hook may well fail because its object is being removed. */
		if (!sampling.refresh_err || !revfs_is_gone(dir))
			err = revfs_members_read(&members, dir, revfs_sample_columns, &sampling);
		__revfs_exit(&call);
	}
	if (err)
		revfs_fail_object(dir, plan, readings, err);
}

/* Returns false if the object has been updated, or a writer of its seqcount was at work. */
static __always_inline bool revfs_load_object(const struct revfs_object *object,
					      const struct revfs_plan *plan,
					      struct revfs_lock seq, u64 *words)
{
	const seqcount_t *seqcount = object->dir.priv + seq.offset;
	unsigned int start = seq.type ? raw_seqcount_begin(seqcount) : 0;

	revfs_load_columns(plan, object->dir.priv, words);
	if (seq.type && read_seqcount_retry(seqcount, start))
		return false;
	/* Modes that leave a field out never give way to the old ones; see revfs_date_modes(). */
	return rcu_access_pointer(object->modes) == plan->modes;
}

/*
 * A quicker revfs_sample_object() for a run of objects that share a quick plan. It stops at
 * the first item that has another plan or needs more than its loads, and returns that item.
 */
const struct revfs_item *revfs_load_objects(const struct revfs_item *item,
					    const struct revfs_item *end, u64 *words)
{
	const struct revfs_plan *plan = item->plan;
	struct revfs_lock seq = plan->level->layout->seqcount;
	struct revfs_call call compat_uninitialized;

	for (; item < end && item->plan == plan; item++, words += plan->nr_words) {
		bool loaded;

		if (!__revfs_enter(&call, item->node, item->gen))
			break;
		loaded = revfs_load_object(revfs_as_object(item->node), plan, seq, words);
		__revfs_exit(&call);
		if (!loaded)
			break;
	}
	return item;
}
