// SPDX-License-Identifier: GPL-2.0
/*
 * One read of a set. A sample has three parts whose places the schema fixes: words,
 * statuses, and then text. Words and statuses are staged, since they are taken
 * under the provider's locks, and copied out between items. Text goes straight out.
 */
#include <linux/sched/signal.h>

#include "provider/provider.h"
#include "scan/set.h"

#define REVFS_STAGE_WORDS	512U

struct revfs_reader {
	const struct revfs_set *set;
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
	const struct revfs_item *item = reader->set->items.data;
	const struct revfs_item *end = reader->set->items.data + reader->set->items.len;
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

/* Whether the set's mount can see a name that has appeared in the listed directory. */
static bool revfs_has_gained(const struct revfs_set *set, const struct revfs_listed *listed)
{
	const void *tag = set->scope.tag;

	if (listed->dir->node.tagged)
		return revfs_tag_has_gained(listed->dir, tag, listed->names_rev);
	return !revfs_has_left(listed->dir, tag);
}

/* The revisions that keep dentries right also say whether a new set would differ. */
static u32 revfs_compare_revisions(const struct revfs_set *set)
{
	const struct revfs_listed *listed, *top = set->listed.data;
	u32 flags = 0;

	revfs_for_each_in(listed, &set->listed) {
		if (unlikely(READ_ONCE(listed->dir->rev) != listed->names_rev) &&
		    revfs_has_gained(set, listed))
			flags |= REVFS_SAMPLE_GAINED;
		if (unlikely(READ_ONCE(listed->dir->node.rev) != listed->place_rev) &&
		    listed != top)
			flags |= REVFS_SAMPLE_LOST;
		if (unlikely(need_resched()))
			cond_resched();
	}
	return flags;
}

/* Fill the user's buffer but for its header. Only the text may fail to fit. */
static int revfs_take_sample(struct revfs_reader *reader)
{
	const struct revfs_set *set = reader->set;
	size_t nr_words = max(set->max_item_words, min(set->totals.nr_words, REVFS_STAGE_WORDS));
	char __user *text = reader->buf + set->totals.sample_size;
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
	reader->sample.flags |= revfs_compare_revisions(set);
	return err;
}

ssize_t revfs_set_read(struct file *filp, char __user *buf, size_t size, loff_t *pos)
{
	const struct revfs_set *set = filp->private_data;
	struct revfs_reader reader = {
		.set = set,
		.sample.size = set->totals.sample_size,
		.sample.flags = set->missed ? REVFS_SAMPLE_GAINED : 0,
		.sample.words_offset = REVFS_WORDS_OFFSET,
		.sample.status_offset = revfs_status_offset(set),
		.buf = buf,
		.size = size,
		.staged = set->items.data,
		.fields.dir = &reader.file,
		.file = { .filp = filp, .scan = &set->scope },
	};
	int err;

	/* A sample is read whole, so any other offset is its end. */
	if (*pos)
		return 0;
	err = size < reader.sample.size ? 0 : revfs_take_sample(&reader);
	if (err)
		return err;
	if (copy_to_user(buf, &reader.sample, min(size, sizeof(reader.sample))))
		return -EFAULT;
	if (reader.sample.size > size)
		return -ENOBUFS;
	*pos = reader.sample.size;
	return reader.sample.size;
}
