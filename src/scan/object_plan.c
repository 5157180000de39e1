// SPDX-License-Identifier: GPL-2.0
/* Adding an object to a set: the plan by which to sample it, and its class in the schema. */
#include <linux/jhash.h>

#include "object/class.h"
#include "scan/set.h"

/* The number in its class of the field at @cookie; -1 if no set may read that field. */
int revfs_field_number(struct revfs_dir *dir, u32 cookie)
{
	const struct revfs_level *level = revfs_as_object(&dir->node)->level;
	const struct revfs_class_entry *entry = &level->entries[revfs_lazy_index(cookie)];

	return entry->readable && !entry->no_dump ? entry->number : -1;
}

umode_t revfs_field_mode_at(struct revfs_dir *dir, u32 cookie)
{
	return revfs_field_mode(revfs_as_object(&dir->node), revfs_lazy_index(cookie));
}

/* Write an entry's path from the directory @top, with no NUL. */
static void revfs_write_path(struct revfs_set *set, const struct revfs_level *top,
			     const struct revfs_class_entry *entry)
{
	if (entry->level != top) {
		revfs_write_path(set, top, entry->level->parent);
		revfs_write(set, "/", 1);
	}
	revfs_write(set, entry->name, strlen(entry->name));
}

static u16 revfs_schema_type(const struct revfs_format *format)
{
	if (!revfs_is_number(format->type))
		return REVFS_VALUE_TEXT;
	if (format->histogram)
		return REVFS_VALUE_HISTOGRAM;
	if (format->count)
		return format->flag_set ? REVFS_VALUE_FLAGS : REVFS_VALUE_ENUM;
	return REVFS_VALUE_NUMBERS;
}

/* This reads the provider's table, so the caller is inside a call of the object. */
static void revfs_write_field(struct revfs_set *set, const struct revfs_level *top,
			      const struct revfs_column *column)
{
	const struct revfs_format *format = &column->entry->format;
	const struct revfs_field *described = column->entry->field;
	bool number = revfs_is_number(format->type);
	struct revfs_schema_field field = {
		.type = revfs_schema_type(format),
		.flags = (number && revfs_is_signed(format->type) ? REVFS_VALUE_SIGNED : 0) |
			 (described->counter ? REVFS_VALUE_COUNTER : 0) |
			 (described->gauge ? REVFS_VALUE_GAUGE : 0) |
			 (format->has_sum ? REVFS_VALUE_HAS_SUM : 0),
		.word = column->word,
		.nr_words = column->nr_words,
		.nr_labels = number ? format->count : 0,
		.width = number ? revfs_type_size(revfs_value_type(format)) : 0,
		/* The labels come first, so that a histogram's bounds are aligned. */
		.labels_offset = sizeof(field),
	};

	revfs_begin_record(set, sizeof(field));
	for (unsigned int i = 0; i < field.nr_labels; i++) {
		if (format->histogram)
			revfs_write(set, &format->bounds[i], sizeof(u64));
		else
			revfs_write_string(set, format->names[i]);
	}
	field.unit_offset = revfs_write_string(set, described->unit);
	field.help_offset = revfs_write_string(set, described->help);
	field.name_offset = revfs_write(set, NULL, 0);
	revfs_write_path(set, top, column->entry);
	revfs_write_string(set, "");
	revfs_end_record(set, REVFS_SCHEMA_FIELD, &field, sizeof(field));
}

static enum revfs_step revfs_step_for(const struct revfs_class_entry *entry)
{
	if (!revfs_is_number(entry->format.type))
		return REVFS_STEP_TEXT;
	switch (entry->direct ? entry->format.type : REVFS_TYPE_NONE) {
	case REVFS_TYPE_U64:
	case REVFS_TYPE_S64:
		return REVFS_STEP_U64;
	case REVFS_TYPE_ATOMIC64:
		return IS_ENABLED(CONFIG_64BIT) ? REVFS_STEP_U64 : REVFS_STEP_FETCH;
	case REVFS_TYPE_U32:
		return REVFS_STEP_U32;
	case REVFS_TYPE_S32:
	case REVFS_TYPE_ATOMIC:
		return REVFS_STEP_S32;
	case REVFS_TYPE_U16:
		return REVFS_STEP_U16;
	case REVFS_TYPE_S16:
		return REVFS_STEP_S16;
	case REVFS_TYPE_U8:
	case REVFS_TYPE_BOOL:
		return REVFS_STEP_U8;
	case REVFS_TYPE_S8:
		return REVFS_STEP_S8;
	default:
		return REVFS_STEP_FETCH;
	}
}

/* Give a new plan a column for each @wanted entry of its class. */
static void revfs_plan_columns(struct revfs_plan *plan, const unsigned long *wanted)
{
	const struct revfs_layout *layout = plan->level->layout;
	unsigned int number;

	for_each_set_bit(number, wanted, layout->nr_entries) {
		const struct revfs_class_entry *entry = &layout->entries[number];
		struct revfs_column *column = &plan->columns[plan->nr_columns++];

		column->entry = entry;
		column->step = revfs_step_for(entry);
		column->word = plan->nr_words;
		if (column->step == REVFS_STEP_TEXT) {
			/* The two words say where in the sample the text is. */
			column->nr_words = 2;
			plan->has_text = true;
		} else {
			column->nr_words = entry->format.elements + entry->format.has_sum;
		}
		if (column->step == REVFS_STEP_FETCH)
			plan->scratch_size = max_t(size_t, plan->scratch_size, entry->value_size);
		plan->nr_words += column->nr_words;
	}
}

static void revfs_plan_loads(struct revfs_plan *plan)
{
	const struct revfs_layout *layout = plan->level->layout;
	bool lockless = !layout->lock.type || (layout->seqcount.type && !layout->reads_lock);
	struct revfs_column *column, *end = plan->columns + plan->nr_columns;
	struct revfs_load *load = (void *)end;

	plan->loads = load;
	for (int step = 0; step < REVFS_STEP_FETCH; step++) {
		for (column = plan->columns; column < end; column++) {
			if (column->step != step)
				continue;
			*load++ = (struct revfs_load){ column->entry->format.offset, column->word };
		}
		plan->loads_end[step] = load;
	}
	plan->quick = load - plan->loads == plan->nr_columns && lockless && !layout->class->refresh;
}

/* Modes belong to one layout, so the same modes and entry numbers mean the same columns. */
static bool revfs_plan_fits(const struct revfs_plan *plan, const struct revfs_object *object,
			    const struct revfs_modes *modes, const unsigned long *wanted,
			    unsigned int count)
{
	if (plan->modes != modes || plan->level != object->level || plan->nr_columns != count)
		return false;
	for (unsigned int i = 0; i < count; i++) {
		if (!test_bit(plan->columns[i].entry->number, wanted))
			return false;
	}
	return true;
}

/* Find or make a plan, and return as revfs_plan_object(). The caller is in a call of @object. */
static struct revfs_plan *revfs_find_plan(struct revfs_set *set, struct revfs_plan_table *table,
					  struct revfs_object *object, struct revfs_modes *modes,
					  const unsigned long *wanted)
{
	unsigned int bits = object->level->layout->nr_entries, count = bitmap_weight(wanted, bits);
	u32 hash = jhash(wanted, BITS_TO_LONGS(bits) * sizeof(long), hash_ptr(modes, 32));
	struct revfs_plan *plan;

	if (!count)
		return NULL;
	hash_for_each_possible(table->plans, plan, hashed, hash) {
		if (revfs_plan_fits(plan, object, modes, wanted, count))
			return plan;
	}
	plan = revfs_add_plan(set, count);
	if (!plan)
		return ERR_PTR(-ENOMEM);
	refcount_inc(&modes->ref);
	plan->modes = modes;
	plan->level = object->level;
	revfs_plan_columns(plan, wanted);
	revfs_plan_loads(plan);
	hash_add(table->plans, &plan->hashed, hash);
	revfs_write_class(set, object->level->layout->class->name, count);
	for (unsigned int i = 0; i < count; i++)
		revfs_write_field(set, object->level, &plan->columns[i]);
	return set->schema_err ? ERR_PTR(set->schema_err) : plan;
}

/*
 * The plan for the @wanted fields of the object that @item stands for; NULL if the object or
 * all those fields have gone since they were listed; or an ERR_PTR. Clears @wanted.
 */
struct revfs_plan *revfs_plan_object(struct revfs_set *set, struct revfs_plan_table *table,
				     const struct revfs_item *item, unsigned long *wanted)
{
	struct revfs_object *object = revfs_as_object(item->node);
	unsigned int number, bits = object->level->layout->nr_entries;
	struct revfs_plan *plan = NULL;
	struct revfs_modes *modes;
	struct revfs_call call;

	if (revfs_enter(&call, item->node, item->gen)) {
		down_read(&object->dir.rwsem);
		modes = rcu_dereference_protected(object->modes,
						  lockdep_is_held(&object->dir.rwsem));
		refcount_inc(&modes->ref);
		up_read(&object->dir.rwsem);
		for_each_set_bit(number, wanted, bits)
			__assign_bit(number, wanted, modes->mode[number]);
		plan = revfs_find_plan(set, table, object, modes, wanted);
		revfs_modes_put(modes);
		revfs_exit(&call);
	}
	bitmap_zero(wanted, bits);
	return plan;
}

void revfs_plan_put_modes(struct revfs_plan *plan)
{
	revfs_modes_put(plan->modes);
}
