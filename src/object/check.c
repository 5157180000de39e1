// SPDX-License-Identifier: GPL-2.0
/* Checking a provider's class. Each function returns what is wrong, for the log, or NULL. */
#include "object/class.h"

static const char *revfs_names_objection(const struct revfs_field *field, size_t elements)
{
	if (elements != 1 || field->type == REVFS_TYPE_PERCPU_COUNTER || field->bounds)
		return "only a single integer can have names";
	if (field->flag_set && field->count > 8 * field->size)
		return "it has names for more bits than it has";
	for (unsigned int i = 0; i < field->count; i++) {
		const char *name = field->names[i];

		if (name && (!*name || strpbrk(name, field->flag_set ? " \t\r\n,|" : "\r\n")))
			return "one of its names is empty, or has a separator in it";
	}
	return NULL;
}

static const char *revfs_elements_objection(const struct revfs_field *field, size_t elements)
{
	if (field->count != elements || field->bounds || !*field->element_label)
		return "REVFS_ELEMENTS() needs a label, and as many names as there are elements";
	for (unsigned int i = 0; i < field->count; i++) {
		const char *name = field->names[i];

		if (!name || !*name || match_string(field->names, i, name) >= 0)
			return "one of its elements has no name, or the name of another";
		cond_resched();
	}
	return NULL;
}

/* Only the size of a sum's or a sync's struct tells whether it is the field's own holder. */
static bool revfs_is_astray(const struct revfs_field *field, const struct revfs_companion *other)
{
	if (!other->given || field->storage == REVFS_IN_OBJECT)
		return false;
	return other->holder_size != field->holder_size;
}

static const char *revfs_histogram_objection(const struct revfs_field *field, size_t elements)
{
	if (elements != field->count + 1)
		return "a histogram needs one more count than it has bounds";
	for (unsigned int i = 1; i < field->count; i++) {
		if (field->bounds[i] <= field->bounds[i - 1])
			return "its bounds do not rise";
	}
	return NULL;
}

static bool revfs_can_be_written(const struct revfs_field *field)
{
	if (field->read_only)
		return false;
	if (field->storage == REVFS_NOT_STORED)
		return field->set && !field->bounds;
	if (field->storage == REVFS_BEHIND_POINTER)
		return field->type == REVFS_TYPE_CPUMASK;
	return field->storage != REVFS_PER_CPU && !field->bounds &&
	       field->type != REVFS_TYPE_PERCPU_COUNTER;
}

static const char *revfs_typed_objection(const struct revfs_field *field)
{
	size_t elements = field->size / revfs_type_size(field->type);
	bool number = revfs_is_number(field->type);

	if (field->type == REVFS_TYPE_BLOB)
		return field->size ? NULL : "it is empty";
	if (!elements || field->size > REVFS_FIELD_MAX_SIZE || field->count > U16_MAX)
		return "it is empty, or too large";
	if (field->type == REVFS_TYPE_BITMAP && (!field->count || field->count > 8 * field->size))
		return "its number of bits does not fit its member";
	if (field->type == REVFS_TYPE_CPUMASK && field->size > sizeof(struct cpumask) &&
	    field->storage != REVFS_BEHIND_POINTER)
		return "it is an array of cpumasks";
	if (!number && (field->names || field->bounds))
		return "only integers can have names or be a histogram";
	if (field->sum.given && !field->bounds)
		return "only a histogram has a sum";
	if (revfs_is_astray(field, &field->sum) || revfs_is_astray(field, &field->sync))
		return "REVFS_SUM() and REVFS_SYNC() must name the struct that its member is in";
	if (field->storage == REVFS_NOT_STORED && !field->get && !field->set)
		return "it has neither a member nor a hook";
	if (field->get && (field->type == REVFS_TYPE_PERCPU_COUNTER ||
			   field->storage == REVFS_BEHIND_POINTER ||
			   field->storage == REVFS_IN_POINTEE))
		return "a pointer or a percpu_counter cannot have a get hook";
	if ((field->mode & 0222) && !revfs_can_be_written(field))
		return "it has a write bit, but cannot be written";
	if (field->element_label)
		return revfs_elements_objection(field, elements);
	if (field->names)
		return revfs_names_objection(field, elements);
	return field->bounds ? revfs_histogram_objection(field, elements) : NULL;
}

static bool revfs_can_be_label(const struct revfs_field *field)
{
	if (field->no_dump || field->fields || field->type == REVFS_TYPE_BLOB)
		return false;
	if (field->ops)
		return !revfs_ops_no_dump(field->ops);
	if (!revfs_is_number(field->type))
		return true;
	return field->size == revfs_type_size(field->type) && !field->flag_set && !field->bounds;
}

const char *revfs_field_objection(const struct revfs_field *field)
{
	if (revfs_check_name(field->name))
		return "that is no valid file name";
	if (!!field->type + !!field->ops + !!field->fields != 1)
		return "it needs exactly one of a member, ops and fields";
	if (!revfs_mode_fits(field->mode, field->fields ? S_IFDIR : S_IFREG) ||
	    !(field->mode & S_IALLUGO))
		return "its mode is 0, or has the type bits of another type of file";
	if (field->counter && field->gauge)
		return "it cannot be both a counter and a gauge";
	if (field->label && !revfs_can_be_label(field))
		return "a label must be one number, an enum or text, and open to scans";
	if (field->refreshed && !field->type)
		return "a subdirectory or a field with ops takes no part in a refresh";
	if (field->ops)
		return revfs_ops_objection(field->ops);
	return field->fields ? NULL : revfs_typed_objection(field);
}

const char *revfs_class_objection(const struct revfs_class *class)
{
	if (!class->name || !*class->name || !class->fields)
		return "its class needs a name and fields";
	if (class->refresh_ms && !class->refresh)
		return "its class has .refresh_ms, but no .refresh";
	if (class->lock.type == REVFS_LOCK_SEQCOUNT || class->lock.type == REVFS_LOCK_STATS_SYNC)
		return "a seqcount or a u64_stats_sync belongs in its class's .seqcount";
	if (!class->seqcount.type || class->seqcount.type == REVFS_LOCK_STATS_SYNC)
		return NULL;
	if (class->seqcount.type != REVFS_LOCK_SEQCOUNT || class->lock.type == REVFS_LOCK_SEQLOCK)
		return "a lock belongs in its class's .lock, and a seqlock needs no .seqcount";
	return NULL;
}
