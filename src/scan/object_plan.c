// SPDX-License-Identifier: GPL-2.0
/* Adding an object to a set: the plan by which to sample it, and its class in the schema. */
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

static u16 revfs_schema_flags(const struct revfs_field *field)
{
	bool is_signed = revfs_is_number(field->type) && revfs_is_signed(field->type);

	return (is_signed ? REVFS_VALUE_SIGNED : 0) |
	       (field->counter ? REVFS_VALUE_COUNTER : 0) |
	       (field->gauge ? REVFS_VALUE_GAUGE : 0) |
	       (field->sum.given ? REVFS_VALUE_HAS_SUM : 0) |
	       (field->label ? REVFS_VALUE_LABEL : 0) |
	       (field->hex ? REVFS_VALUE_HEX : 0) |
	       (field->type == REVFS_TYPE_STRING ? REVFS_VALUE_STRING : 0) |
	       (field->storage == REVFS_IN_POINTEE ? REVFS_VALUE_NULLABLE : 0);
}

static void revfs_write_field(struct revfs_set *set, const struct revfs_level *top,
			      const struct revfs_column *column)
{
	const struct revfs_format *format = &column->entry->format;
	const struct revfs_field *described = column->entry->field;
	bool number = revfs_is_number(format->type);
	struct revfs_schema_field field = {
		.type = revfs_schema_type(format),
		.flags = revfs_schema_flags(described),
		.word = column->word,
		.nr_words = column->nr_words,
		.nr_labels = number ? described->count : 0,
		.width = number ? revfs_type_size(revfs_value_type(format)) : 0,
		.multiplier = described->multiplier ?: 1,
		.divisor = described->divisor ?: 1,
		/* The labels come first, so that a histogram's bounds are aligned. */
		.labels_offset = sizeof(field),
	};

	revfs_begin_record(set, sizeof(field));
	for (unsigned int i = 0; i < field.nr_labels; i++) {
		if (format->histogram)
			revfs_write(set, &format->bounds[i], sizeof(u64));
		else
			revfs_write_string(set, described->names[i]);
	}
	field.element_label_offset = revfs_write_string(set, described->element_label);
	field.unit_offset = revfs_write_string(set, described->unit);
	field.help_offset = revfs_write_string(set, described->help);
	field.name_offset = revfs_write(set, NULL, 0);
	revfs_write_path(set, top, column->entry);
	revfs_write_string(set, "");
	revfs_end_record(set, REVFS_SCHEMA_FIELD, &field, sizeof(field));
}

/* Whether a sample can be held up by a hook, by a lock that sleeps, or by a seqcount's writer. */
static bool revfs_may_wait(const struct revfs_plan *plan)
{
	const struct revfs_layout *layout = plan->level->layout;

	for (unsigned int i = 0; i < plan->nr_columns; i++) {
		if (plan->columns[i].entry->has_ops || plan->columns[i].entry->field->get)
			return true;
	}
	return plan->refreshes || layout->seqcount.type || layout->lock.type == REVFS_LOCK_MUTEX ||
	       layout->lock.type == REVFS_LOCK_RWSEM;
}

/* This reads the provider's table, so the caller is inside a call of an object of the class. */
static void revfs_write_plan(struct revfs_set *set, const struct revfs_plan *plan)
{
	const struct revfs_layout *layout = plan->level->layout;

	revfs_write_class(set, layout->class->name, layout->module, plan->nr_columns,
			  revfs_may_wait(plan));
	for (unsigned int i = 0; i < plan->nr_columns; i++)
		revfs_write_field(set, plan->level, &plan->columns[i]);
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
		plan->refreshes |= entry->refreshed;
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
	plan->quick = load - plan->loads == plan->nr_columns && lockless && !plan->refreshes;
}

/* Modes belong to one layout, so the same modes and entry numbers mean the same columns. */
struct revfs_plan_key {
	struct revfs_modes *modes;
	const struct revfs_level *level;
	const unsigned long *wanted;
	unsigned int count;		/* of the bits in @wanted */
};

static int revfs_compare_plan(const struct revfs_plan_key *key, const struct revfs_plan *plan)
{
	const struct revfs_column *column = plan->columns;
	unsigned int number;

	if (key->modes != plan->modes)
		return key->modes < plan->modes ? -1 : 1;
	if (key->level != plan->level)
		return key->level < plan->level ? -1 : 1;
	if (key->count != plan->nr_columns)
		return key->count < plan->nr_columns ? -1 : 1;
	for_each_set_bit(number, key->wanted, key->level->layout->nr_entries) {
		if (number != column->entry->number)
			return number < column->entry->number ? -1 : 1;
		column++;
	}
	return 0;
}

/*
 * Find the plan for @key among the set's @plans, or make it. Returns it or an ERR_PTR. A new
 * plan has no ->records_len, and the caller has to write its records.
 */
static struct revfs_plan *revfs_find_plan(struct revfs_set *set, struct rb_root *plans,
					  const struct revfs_plan_key *key)
{
	struct rb_node **link = &plans->rb_node, *parent = NULL;
	struct revfs_plan *plan;

	while (*link) {
		int order;

		parent = *link;
		plan = rb_entry(parent, struct revfs_plan, sorted);
		order = revfs_compare_plan(key, plan);
		if (!order)
			return plan;
		link = order < 0 ? &parent->rb_left : &parent->rb_right;
	}
	plan = revfs_add_plan(set, key->count);
	if (!plan)
		return ERR_PTR(-ENOMEM);
	refcount_inc(&key->modes->ref);
	plan->modes = key->modes;
	plan->level = key->level;
	plan->records = set->schema.len;
	revfs_plan_columns(plan, key->wanted);
	revfs_plan_loads(plan);
	rb_link_node(&plan->sorted, parent, link);
	rb_insert_color(&plan->sorted, plans);
	return plan;
}

static struct revfs_plan *revfs_finish_plan(struct revfs_set *set, struct revfs_plan *plan)
{
	plan->records_len = set->schema.len - plan->records;
	return set->schema_err ? ERR_PTR(set->schema_err) : plan;
}

/* The plan of @set that is like the plan @old of @base; or an ERR_PTR. This needs no call. */
struct revfs_plan *revfs_inherit_plan(struct revfs_set *set, struct rb_root *plans,
				      const struct revfs_set *base, const struct revfs_plan *old)
{
	DECLARE_BITMAP(wanted, REVFS_CLASS_MAX_FIELDS) = { };
	const struct revfs_plan_key key = { old->modes, old->level, wanted, old->nr_columns };
	struct revfs_plan *plan;

	for (unsigned int i = 0; i < old->nr_columns; i++)
		__set_bit(old->columns[i].entry->number, wanted);
	plan = revfs_find_plan(set, plans, &key);
	if (IS_ERR(plan) || plan->records_len)
		return plan;
	revfs_write(set, base->schema.data + old->records, old->records_len);
	set->totals.nr_classes++;
	return revfs_finish_plan(set, plan);
}

/* Like revfs_plan_object(), given the object's @modes. The caller is in a call of the object. */
static struct revfs_plan *revfs_plan_for(struct revfs_set *set, struct rb_root *plans,
					 const struct revfs_level *level, struct revfs_modes *modes,
					 unsigned long *wanted)
{
	struct revfs_plan_key key = { modes, level, wanted };
	struct revfs_plan *plan;
	unsigned int number;

	for_each_set_bit(number, wanted, level->layout->nr_entries) {
		if (modes->mode[number])
			key.count++;
		else
			__clear_bit(number, wanted);
	}
	plan = key.count ? revfs_find_plan(set, plans, &key) : NULL;
	if (IS_ERR_OR_NULL(plan) || plan->records_len)
		return plan;
	revfs_write_plan(set, plan);
	return revfs_finish_plan(set, plan);
}

/*
 * The plan for the @wanted fields of the object that @item stands for; NULL if the object or
 * all those fields have gone since they were listed; or an ERR_PTR. Clears @wanted.
 */
struct revfs_plan *revfs_plan_object(struct revfs_set *set, struct rb_root *plans,
				     const struct revfs_item *item, unsigned long *wanted)
{
	struct revfs_object *object = revfs_as_object(item->node);
	struct revfs_plan *plan = NULL;
	struct revfs_modes *modes;
	struct revfs_call call;

	if (revfs_enter(&call, item->node, item->gen)) {
		down_read(&object->dir.rwsem);
		modes = rcu_dereference_protected(object->modes,
						  lockdep_is_held(&object->dir.rwsem));
		refcount_inc(&modes->ref);
		up_read(&object->dir.rwsem);
		plan = revfs_plan_for(set, plans, object->level, modes, wanted);
		revfs_modes_put(modes);
		revfs_exit(&call);
	}
	bitmap_zero(wanted, object->level->layout->nr_entries);
	return plan;
}

void revfs_plan_put_modes(struct revfs_plan *plan)
{
	revfs_modes_put(plan->modes);
}
