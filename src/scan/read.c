// SPDX-License-Identifier: GPL-2.0
/*
 * One read of a set. A sample has three parts whose places the schema fixes: words,
 * statuses, and then text. Words and statuses are staged, since they are taken
 * under the provider's locks, and copied out between items. Text goes straight out.
 */
#include <linux/sched/signal.h>

#include "scan/set.h"

#define REVFS_STAGE_WORDS	512U

struct revfs_reader {
	const struct revfs_set *set;
	const struct revfs_item *end;	/* of the items to be read */
	size_t nr_words;		/* that those items have */
	struct revfs_sample sample;	/* its size grows with the text */
	char __user *buf;
	size_t size;
	char __user *words_to, *status_to;
	/* The stage. Each value has at least one word, so the statuses cannot fill up first. */
	u64 *words, *words_end;
	u16 *status;
	const struct revfs_item *staged;	/* the first item in the stage */
	struct revfs_readings next;	/* the stage's free part */
	struct revfs_field_scan fields;
	struct revfs_file file;
	struct revfs_version version;
};

/* Fail the staged values, of the items before @end, that are no longer everyone's to read. */
static noinline int revfs_withhold_private(struct revfs_reader *reader,
					   const struct revfs_item *end)
{
	u16 *status = reader->status;
	u64 *words = reader->words;

	for (const struct revfs_item *item = reader->staged; item < end; item++) {
		const struct revfs_plan *plan = item->plan;

		for (unsigned int i = 0; i < plan->nr_columns; i++, status++) {
			unsigned int nr_words = plan->columns[i].nr_words;

			if (!*status && !revfs_value_is_public(reader->set, item, i)) {
				memset64(words, 0, nr_words);
				*status = EACCES;
				reader->next.failed = true;
			}
			words += nr_words;
		}
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	/* Ask for a new set: it may have more values, and will not need these checks. */
	reader->sample.flags |= REVFS_SAMPLE_GAINED;
	return 0;
}

/* Copy out the staged items, which end at @end, and leave the staged statuses zero again. */
static int revfs_flush_stage(struct revfs_reader *reader, const struct revfs_item *end)
{
	size_t words_len = (reader->next.words - reader->words) * sizeof(u64);
	size_t nr_values = reader->next.status - reader->status;

	if (reader->set->public && revfs_set_access_has_changed(reader->set) &&
	    revfs_withhold_private(reader, end))
		return -EINTR;
	reader->staged = end;
	if (copy_to_user(reader->words_to, reader->words, words_len))
		return -EFAULT;
	if (reader->next.failed) {
		if (copy_to_user(reader->status_to, reader->status, nr_values * sizeof(u16)))
			return -EFAULT;
		for (size_t i = 0; i < nr_values; i++) {
			reader->sample.nr_failed += !!reader->status[i];
			if (reader->status[i] == REVFS_STATUS_GONE)
				reader->sample.flags |= REVFS_SAMPLE_LOST;
		}
		memset16(reader->status, 0, nr_values);
	}
	reader->words_to += words_len;
	reader->status_to += nr_values * sizeof(u16);
	reader->next.words = reader->words;
	reader->next.status = reader->status;
	reader->next.failed = false;
	cond_resched();
	return 0;
}

static noinline void revfs_fail_value(struct revfs_reader *reader, unsigned int column, u64 *words,
				      size_t nr_words, int err, bool gone)
{
	memset64(words, 0, nr_words);
	reader->next.status[column] = revfs_status_of(err, gone);
	reader->next.failed = true;
}

/* Add the text in ->version to the sample, and drop it. Text that does not fit is only counted. */
static __always_inline int revfs_add_text(struct revfs_reader *reader, unsigned int column,
					  u64 *words)
{
	struct revfs_version *version = &reader->version;
	u64 offset = reader->sample.size;
	int err = 0;

	words[0] = offset;
	words[1] = version->len;
	reader->sample.size += version->len;
	if (reader->sample.size <= reader->size)
		err = revfs_version_to_user(reader->buf + offset, version);
	revfs_version_put(version);
	if (likely(err != -ESTALE))
		return err;
	revfs_fail_value(reader, column, words, 2, err, false);
	return 0;
}

static int revfs_read_text_file(struct revfs_reader *reader)
{
	struct revfs_file *file = &reader->file;
	u64 *words = reader->next.words;
	/* An unlinked stored value would still read, but it is no longer below the directory. */
	int err = revfs_is_gone(file) ? -ENODEV :
		  revfs_kind_of(file->node)->read(file, &reader->version);

	if (!err)
		return revfs_add_text(reader, 0, words);
	revfs_fail_value(reader, 0, words, 2, err, revfs_is_gone(file));
	return 0;
}

/* Read an object's text columns. revfs_sample_object() has just run the refresh hook. */
static int revfs_read_text_fields(struct revfs_reader *reader, const struct revfs_plan *plan)
{
	reader->fields.modes = plan->modes;
	for (unsigned int i = 0; i < plan->nr_columns; i++) {
		const struct revfs_column *column = &plan->columns[i];
		u64 *words = reader->next.words + column->word;
		int err;

		if (column->step != REVFS_STEP_TEXT || reader->next.status[i])
			continue;
		if (fatal_signal_pending(current))
			return -EINTR;
		err = revfs_field_scan(&reader->fields, column->entry, false, &reader->version);
		if (err)
			revfs_fail_value(reader, i, words, 2, err, err == REVFS_FIELD_GONE);
		else if (revfs_add_text(reader, i, words))
			return -EFAULT;
	}
	return 0;
}

/* Flag the sample if a lone file has moved. revfs_compare_revisions() does so for objects. */
static __always_inline void revfs_note_if_moved(struct revfs_reader *reader,
						const struct revfs_item *item)
{
	if (unlikely(READ_ONCE(item->node->rev) != item->rev))
		reader->sample.flags |= REVFS_SAMPLE_LOST;
}

/* Read an item that is an object, or a file that holds text. */
static __always_inline int revfs_read_item(struct revfs_reader *reader,
					   const struct revfs_item *item)
{
	const struct revfs_plan *plan = item->plan;
	int err = 0;

	reader->file.node = item->node;
	reader->file.gen = item->gen;
	if (revfs_is_for_objects(plan)) {
		revfs_sample_object(&reader->file, plan, &reader->next);
		if (plan->has_text)
			err = revfs_read_text_fields(reader, plan);
	} else {
		revfs_note_if_moved(reader, item);
		err = revfs_read_text_file(reader);
	}
	reader->next.words += plan->nr_words;
	reader->next.status += plan->nr_columns;
	return err;
}

/*
 * Read files that hold one number each, from @item on, while they share a plan and fit the
 * stage. Only a fatal signal or its removal fails a file. Returns the first item not read.
 */
static noinline const struct revfs_item *revfs_read_numbers(struct revfs_reader *reader,
							    const struct revfs_item *item,
							    const struct revfs_item *end)
{
	const struct revfs_plan *plan = item->plan;
	u64 *word = reader->next.words;

	end = min(end, item + (reader->words_end - word));
	for (; item < end && item->plan == plan; item++, word++) {
		struct revfs_node *node = item->node;

		revfs_note_if_moved(reader, item);
		if (unlikely(revfs_kind_of(node)->read_number(node, item->gen, word)))
			revfs_fail_value(reader, word - reader->next.words, word, 1, -ENODEV, true);
	}
	reader->next.status += word - reader->next.words;
	reader->next.words = word;
	return item;
}

/* Like revfs_read_numbers(), for objects whose plan is quick. */
static noinline const struct revfs_item *revfs_read_quickly(struct revfs_reader *reader,
							    const struct revfs_item *item,
							    const struct revfs_item *end)
{
	/* Each column of a quick plan has one word, and none is text. */
	unsigned int each = item->plan->nr_words;
	size_t count = (reader->words_end - reader->next.words) / each;

	count = revfs_load_objects(item, min(end, item + count), reader->next.words) - item;
	if (!count) {
		reader->file.node = item->node;
		reader->file.gen = item->gen;
		revfs_sample_object(&reader->file, item->plan, &reader->next);
		count = 1;
	}
	reader->next.words += count * each;
	reader->next.status += count * each;
	return item + count;
}

static int revfs_read_items(struct revfs_reader *reader)
{
	const struct revfs_item *item = reader->staged, *end = reader->end;
	int err = 0;

	while (item < end && !err) {
		const struct revfs_plan *plan = item->plan;

		if (unlikely(fatal_signal_pending(current)))
			err = -EINTR;
		else if (unlikely(reader->next.words + plan->nr_words > reader->words_end))
			err = revfs_flush_stage(reader, item);
		else if (REVFS_SCANS_OBJECTS && plan->quick)
			item = revfs_read_quickly(reader, item, end);
		else if (plan->modes || plan->has_text)
			err = revfs_read_item(reader, item++);
		else
			item = revfs_read_numbers(reader, item, end);
	}
	if (err)
		return err;
	return revfs_flush_stage(reader, end);
}

/* Fill the user's buffer but for its header. Only the text may fail to fit. */
static int revfs_take_sample(struct revfs_reader *reader)
{
	const struct revfs_set *set = reader->set;
	size_t nr_words = min_t(size_t, reader->nr_words,
				max(set->max_item_words, REVFS_STAGE_WORDS));
	char __user *text = reader->buf + reader->sample.size;
	int err;

	reader->words = kvzalloc(set->scratch_size + nr_words * (sizeof(u64) + sizeof(u16)),
				 GFP_KERNEL_ACCOUNT);
	if (!reader->words)
		return -ENOMEM;
	reader->words_end = reader->words + nr_words;
	reader->status = (void *)reader->words_end + set->scratch_size;
	reader->next = (struct revfs_readings){ reader->words, reader->status, reader->words_end };
	reader->words_to = reader->buf + reader->sample.words_offset;
	reader->status_to = reader->buf + reader->sample.status_offset;
	/* Few values fail, so clear all the statuses at once. This clears their padding too. */
	if (clear_user(reader->status_to, text - reader->status_to))
		err = -EFAULT;
	else
		err = revfs_read_items(reader);
	revfs_put(reader->fields.last);
	kvfree(reader->words);
	return err;
}

/* Where the values and words of item @index begin. It may be the one after the last. */
static struct revfs_schema_item revfs_item_start(const struct revfs_set *set, u32 index)
{
	if (index < set->totals.nr_items)
		return *revfs_item_record(set, revfs_set_item(set, index));
	return (struct revfs_schema_item){
		.first_value = set->totals.nr_values,
		.first_word = set->totals.nr_words,
	};
}

/* Sample the items from @first to before @end. Returns the sample's size, or an error. */
static ssize_t revfs_sample(struct file *filp, char __user *buf, size_t size, u32 first, u32 end,
			    bool with_flags)
{
	const struct revfs_set *set = filp->private_data;
	struct revfs_schema_item from = revfs_item_start(set, first);
	struct revfs_schema_item to = revfs_item_start(set, end);
	size_t nr_words = to.first_word - from.first_word;
	struct revfs_reader reader = {
		.set = set,
		.end = revfs_set_item(set, end),
		.nr_words = nr_words,
		.sample.size = revfs_text_offset(nr_words, to.first_value - from.first_value),
		.sample.flags = set->totals.flags & REVFS_SCHEMA_BUSY ? REVFS_SAMPLE_GAINED : 0,
		.sample.words_offset = sizeof(reader.sample),
		.sample.status_offset = revfs_status_offset(nr_words),
		.buf = buf,
		.size = size,
		.staged = revfs_set_item(set, first),
		.fields.dir = &reader.file,
		.file = { .filp = filp, .scan = &set->scope },
	};
	int err = size < reader.sample.size ? 0 : revfs_take_sample(&reader);

	if (err)
		return err;
	/* The flags cost time for the whole set, however few items were read. */
	reader.sample.flags = with_flags ? reader.sample.flags | revfs_compare_revisions(set) : 0;
	if (copy_to_user(buf, &reader.sample, min(size, sizeof(reader.sample))))
		return -EFAULT;
	return reader.sample.size > size ? -ENOBUFS : (ssize_t)reader.sample.size;
}

ssize_t revfs_set_read(struct file *filp, char __user *buf, size_t size, loff_t *pos)
{
	const struct revfs_set *set = filp->private_data;
	ssize_t len;

	/* A sample is read whole, so any other offset is its end. */
	if (*pos)
		return 0;
	len = revfs_sample(filp, buf, size, 0, set->totals.nr_items, true);
	if (len > 0)
		*pos = len;
	return len;
}

ssize_t revfs_set_read_items(struct file *filp, const struct revfs_sample_items *arg)
{
	const struct revfs_set *set = filp->private_data;

	if (arg->flags || arg->reserved || (u64)arg->first + arg->count > set->totals.nr_items)
		return -EINVAL;
	if (arg->buf != (uintptr_t)arg->buf)
		return -EFAULT;
	return revfs_sample(filp, u64_to_user_ptr(arg->buf), min_t(u64, arg->size, MAX_RW_COUNT),
			    arg->first, arg->first + arg->count, false);
}
