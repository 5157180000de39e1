// SPDX-License-Identifier: GPL-2.0
/*
 * Typed values. Each is a file with one field, whose struct is just the provider's
 * variable. This file only turns a struct revfs_value into such a field.
 *
 * A plain number costs nothing beyond its node, because all those of one type share
 * a struct revfs_value_field. A string, or a value with a range, a hook or a lock, has its own.
 */
#include "object/class.h"

struct revfs_value_field {
	struct revfs_class_entry entry;
	struct revfs_field field;
	/* The members below are zero in revfs_shared_fields. */
	struct revfs_node *node;
	int (*change)(struct revfs_node *node, void *variable, const void *new_value);
	struct mutex *lock;		/* the provider's, if any */
	const void *lock_class;
};

/* A row for each variable of struct revfs_value, in that order. Sums cannot be written. */
static const struct { u8 type, storage; umode_t mode; } revfs_value_types[] = {
	{ REVFS_TYPE_U32, REVFS_IN_OBJECT, 0644 }, { REVFS_TYPE_U64, REVFS_IN_OBJECT, 0644 },
	{ REVFS_TYPE_S64, REVFS_IN_OBJECT, 0644 }, { REVFS_TYPE_ATOMIC, REVFS_IN_OBJECT, 0644 },
	{ REVFS_TYPE_BOOL, REVFS_IN_OBJECT, 0644 }, { REVFS_TYPE_STRING, REVFS_IN_OBJECT, 0644 },
	{ REVFS_TYPE_U64, REVFS_PER_CPU, 0444 },
	{ REVFS_TYPE_PERCPU_COUNTER, REVFS_IN_OBJECT, 0444 },
};

#define REVFS_VALUE_TYPES	ARRAY_SIZE(revfs_value_types)

/* The fields that plain numbers share, by row of revfs_value_types and then by ->hex. */
static struct revfs_value_field revfs_shared_fields[REVFS_VALUE_TYPES][2] __ro_after_init;

static struct revfs_value_field *revfs_value_field_of(const struct revfs_node *node)
{
	return container_of((struct revfs_class_entry *)revfs_as_field(node)->entry,
			    struct revfs_value_field, entry);
}

static int revfs_call_change(void *variable, const struct revfs_field *field, void *value)
{
	const struct revfs_value_field *own = container_of(field, const typeof(*own), field);

	return own->change(own->node, variable, value);
}

/* Describe @value in @to, which starts as zero. Returns what is wrong with it, or NULL. */
static const char *revfs_fill_value(struct revfs_value_field *to, const struct revfs_value *value,
				    unsigned int index)
{
	u8 type = revfs_value_types[index].type;

	to->field = (struct revfs_field){
		.type = type,
		.storage = revfs_value_types[index].storage,
		.mode = revfs_value_types[index].mode,
		.size = value->string ? value->size : revfs_type_size(type),
		.hex = value->hex,
		.stable = value->stable,
		.min = value->min,
		.max = value->max,
		.arguments = value->has_max ? ".max = 0" : value->arguments,
		.set = value->change ? revfs_call_change : NULL,
	};
	to->change = value->change;
	to->lock = value->lock;
	if (value->change || value->lock)
		to->lock_class = value->lock_class;
	return revfs_fill_entry(&to->entry, &to->field, value->lock, (struct revfs_lock){ });
}

void __init revfs_values_init(void)
{
	for (unsigned int i = 0; i < 2 * REVFS_VALUE_TYPES; i++) {
		const struct revfs_value plain = { .hex = i % 2, .stable = true };

		revfs_fill_value(&revfs_shared_fields[i / 2][i % 2], &plain, i / 2);
	}
}

static bool revfs_value_has_range(const struct revfs_value *value)
{
	return value->min || value->max || value->has_max ||
	       revfs_arguments_set(value->arguments, ".min") ||
	       revfs_arguments_set(value->arguments, ".max");
}

/* What is wrong with the choice of members in @value, or NULL. */
static const char *revfs_value_objection(const struct revfs_value *value)
{
	if (!!value->u32 + !!value->u64 + !!value->s64 + !!value->atomic + !!value->boolean +
	    !!value->percpu + !!value->counter + !!value->string != 1)
		return "its value must name exactly one variable";
	if (value->hex && !value->u32 && !value->u64)
		return "only u32 and u64 can be hex";
	if (value->string && (!value->size || value->size > REVFS_STRING_MAX))
		return "a string needs a size from 1 to 4096";
	if ((value->percpu || value->counter) &&
	    (value->min || value->max || value->change || value->lock))
		return "a per-CPU sum has no min, max, change or lock";
	return NULL;
}

/* Like revfs_node_alloc(), for a descriptor with a value. */
struct revfs_node *revfs_value_alloc(struct revfs_dir *dir, const struct revfs_desc *desc,
				     struct revfs_objection *objection)
{
	const struct revfs_value *value = desc->value;
	void *variables[REVFS_VALUE_TYPES] = {
		value->u32, value->u64, value->s64, value->atomic, value->boolean, value->string,
		(void __force *)value->percpu, value->counter,
	};
	struct revfs_value_field *field, *own = NULL;
	struct revfs_node *node = ERR_PTR(-EINVAL);
	unsigned int index = 0;

	objection->why = revfs_value_objection(value);
	if (objection->why)
		return node;
	while (!variables[index])
		index++;
	field = &revfs_shared_fields[index][value->hex];
	if (value->change || value->lock || value->string || revfs_value_has_range(value) ||
	    (revfs_is_wide(field->field.type) && !value->stable)) {
		own = kzalloc(sizeof(*own), GFP_KERNEL_ACCOUNT);
		if (!own)
			return ERR_PTR(-ENOMEM);
		objection->why = revfs_fill_value(own, value, index);
		field = own;
	}
	if (!objection->why)
		node = revfs_field_file_alloc(dir, desc, &field->entry, variables[index]);
	if (IS_ERR(node)) {
		kfree(own);
		return node;
	}
	if (own)
		own->node = node;
	/* The variable may be const, so no later chmod makes it writable. */
	node->writable &= !!(desc->mode & 0222);
	return node;
}

void revfs_value_members(struct revfs_node *node, struct revfs_members *members)
{
	const struct revfs_value_field *field = revfs_value_field_of(node);
	void **data = &revfs_as_field(node)->data;

	*members = (struct revfs_members){
		/* A per-CPU field expects a member that points to the numbers: use ->data. */
		.data = field->field.storage == REVFS_PER_CPU ? data : *data,
		.node = node,
		.lock_type = field->lock ? REVFS_LOCK_MUTEX : REVFS_LOCK_NONE,
		.lock = field->lock,
	};
}

/* The ->release() of any field's node. Only a typed value may own its entry. */
void revfs_field_release(struct revfs_node *node)
{
	const struct revfs_class_entry *entry = revfs_as_field(node)->entry;

	if (entry && !entry->level && revfs_value_field_of(node)->node)
		kfree(revfs_value_field_of(node));
}

/*
 * Values that share a lock wait for each other, so to lockdep they are alike, and
 * so are values with the same hook. The rest call no code of the provider's.
 */
const void *revfs_field_lock_class(const struct revfs_node *node)
{
	const struct revfs_level *level = revfs_as_field(node)->entry->level;
	const struct revfs_value_field *field = revfs_value_field_of(node);
	static struct lock_class_key unhooked_class;

	if (level)
		return level->layout->class;
	if (field->lock_class)
		return field->lock_class;
#ifdef CONFIG_DEBUG_LOCK_ALLOC
	if (field->lock)
		/* A static mutex has no key until its first use; then it is its map's address. */
		return data_race(field->lock->dep_map.key) ?: (void *)&field->lock->dep_map;
#endif
	return field->change ? (void *)field->change : &unhooked_class;
}
