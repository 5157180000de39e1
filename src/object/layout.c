// SPDX-License-Identifier: GPL-2.0
/* Checking a provider's class, and making revfs's own copy of it. */
#include <linux/stringhash.h>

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
	if (field->storage == REVFS_NOT_STORED)
		return field->set && !field->bounds;
	if (field->storage == REVFS_BEHIND_POINTER)
		return field->type == REVFS_TYPE_CPUMASK;
	return field->storage == REVFS_IN_OBJECT && !field->bounds &&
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
	if (field->has_sum && (!field->bounds || field->storage != REVFS_IN_OBJECT))
		return "only a histogram in the object has a sum";
	if (field->storage == REVFS_NOT_STORED && !field->get && !field->set)
		return "it has neither a member nor a hook";
	if (field->get && (field->type == REVFS_TYPE_PERCPU_COUNTER ||
			   field->storage == REVFS_BEHIND_POINTER))
		return "a pointer or a percpu_counter cannot have a get hook";
	if ((field->mode & 0222) && !revfs_can_be_written(field))
		return "it has a write bit, but cannot be written";
	if (field->names)
		return revfs_names_objection(field, elements);
	return field->bounds ? revfs_histogram_objection(field, elements) : NULL;
}

static const char *revfs_field_objection(const struct revfs_field *field)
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
	if (field->ops)
		return revfs_ops_objection(field->ops);
	return field->fields ? NULL : revfs_typed_objection(field);
}

/* Count the entries and the directories of a class, and check each entry by itself. */
static bool revfs_count_fields(const struct revfs_field *fields, unsigned int depth,
			       unsigned int *entries, unsigned int *levels,
			       struct revfs_objection *objection)
{
	++*levels;
	for (const struct revfs_field *field = fields; field->name; field++) {
		objection->field = field->name;
		objection->why = revfs_field_objection(field);
		if (++*entries > REVFS_CLASS_MAX_FIELDS)
			objection->why = "the class has more than REVFS_CLASS_MAX_FIELDS fields";
		if (field->fields && depth == REVFS_CLASS_MAX_DEPTH)
			objection->why = "it lies deeper than REVFS_CLASS_MAX_DEPTH";
		if (objection->why)
			return false;
		if (field->fields &&
		    !revfs_count_fields(field->fields, depth + 1, entries, levels, objection))
			return false;
	}
	return true;
}

static const char *revfs_fill_format(struct revfs_format *format, const struct revfs_field *field)
{
	*format = (struct revfs_format){
		.type = field->type,
		.storage = field->storage,
		.hex = field->hex,
		.flag_set = field->flag_set,
		.histogram = !!field->bounds,
		.has_sum = field->has_sum,
		.elements = field->size / revfs_type_size(field->type),
		.count = field->count,
		.offset = field->offset,
		.inner_offset = field->inner_offset,
		.names = field->names,
	};
	if (field->bounds)
		format->bounds = field->bounds;
	if (field->type == REVFS_TYPE_STRING && field->storage == REVFS_BEHIND_POINTER)
		format->elements = REVFS_STRING_MAX;
	if (field->type == REVFS_TYPE_CPUMASK) {
		format->elements = sizeof(struct cpumask);
		format->count = nr_cpu_ids;
	}
	format->scalar = revfs_is_number(field->type) && format->elements == 1 && !format->count;
	/* A gauge may rise on one CPU and fall on another, and is right only if the sum wraps. */
	format->wide_sum = field->storage == REVFS_PER_CPU && !field->get &&
			   (field->counter || field->bounds);
	return revfs_set_range(format, field->min, field->max,
			       field->arguments && strstr(field->arguments, ".max"));
}

/* Whether a reader on a 32-bit kernel could get half of an old number and half of a new one. */
static bool revfs_would_tear(const struct revfs_field *field, bool guarded)
{
	if (field->stable)
		return false;
	if (field->has_sum && revfs_is_wide(REVFS_TYPE_U64) && !guarded)
		return true;
	if (!revfs_is_wide(field->type) || field->get || field->storage == REVFS_NOT_STORED)
		return false;
	/* Each CPU updates its own number without the object's lock. */
	return !guarded || field->storage == REVFS_PER_CPU;
}

/* Where the member of @field ends, from the start of the object. */
static size_t revfs_field_end(const struct revfs_field *field)
{
	if (!field->type || field->storage == REVFS_NOT_STORED)
		return 0;
	if (field->storage != REVFS_IN_OBJECT)
		return field->offset + sizeof(void *);
	return max(field->offset + field->size,
		   field->has_sum ? field->inner_offset + sizeof(u64) : 0);
}

/* Work out how to read and write a field that has a type. Returns what is wrong, or NULL. */
const char *revfs_fill_entry(struct revfs_class_entry *entry, const struct revfs_field *field,
			     bool has_lock, bool has_seqcount)
{
	const struct revfs_format *format = &entry->format;
	const char *objection;
	bool one_word;

	if (revfs_would_tear(field, has_lock || has_seqcount))
		return "this kernel reads 64 bits in halves; use another type, a lock or .stable";
	objection = revfs_fill_format(&entry->format, field);
	one_word = revfs_is_number(format->type) && format->elements == 1 &&
		   !revfs_is_wide(format->type);
	entry->field = field;
	entry->value_size = revfs_value_size(format);
	entry->readable = field->storage != REVFS_NOT_STORED || field->get;
	entry->writable = field->mode & 0222;
	entry->needs_lock = entry->writable && !one_word && !has_lock;
	entry->direct = one_word && !format->has_sum && !field->get &&
			field->storage == REVFS_IN_OBJECT;
	entry->plain = entry->direct && format->scalar;
	return objection;
}

/* Like revfs_fill_entry(), for any entry of a class, with a type or without. */
static const char *revfs_fill_class_entry(struct revfs_class_entry *entry,
					  const struct revfs_field *field)
{
	struct revfs_layout *layout = entry->level->layout;
	const struct revfs_file_ops *ops = field->ops;
	const char *objection;

	if (field->type == REVFS_TYPE_BLOB)
		ops = &revfs_blob_field_ops;
	entry->no_dump = field->no_dump || layout->debug || (ops && revfs_ops_no_dump(ops));
	layout->object_size = max(layout->object_size, revfs_field_end(field));
	if (ops || field->fields) {
		entry->field = field;
		entry->has_ops = !!ops;
		entry->readable = ops && ops->show;
		entry->writable = field->mode & 0222;
		return NULL;
	}
	objection = revfs_fill_entry(entry, field, layout->lock.type, layout->seqcount.type);
	entry->plain &= layout->bare;
	/* Hooks are promised the lock, and what a pointer leads to may be freed without it. */
	if (layout->lock.type && (field->get || field->set || field->storage != REVFS_IN_OBJECT))
		layout->reads_lock = true;
	return objection;
}

static u16 *revfs_chain_for(const struct revfs_level *level, const char *name, size_t len)
{
	u32 hash = full_name_hash(NULL, name, len);

	return &level->entries[reciprocal_scale(hash, level->count)].chain;
}

/* The index of the entry with this name, or -ENOENT. @name need not end in a NUL. */
int revfs_level_find(const struct revfs_level *level, const char *name, size_t len)
{
	unsigned int link = level->count ? *revfs_chain_for(level, name, len) : 0;

	for (; link; link = level->entries[link - 1].next) {
		const char *other = level->entries[link - 1].name;

		if (!strncmp(other, name, len) && !other[len])
			return link - 1;
	}
	return -ENOENT;
}

static int revfs_add_to_level(struct revfs_level *level, unsigned int index,
			      const struct revfs_field *field, struct revfs_objection *objection)
{
	struct revfs_class_entry *entry = &level->entries[index];
	u16 *chain = revfs_chain_for(level, field->name, strlen(field->name));

	entry->level = level;
	entry->number = level->layout->nr_entries++;
	objection->field = field->name;
	objection->why = revfs_fill_class_entry(entry, field);
	if (revfs_level_find(level, field->name, strlen(field->name)) >= 0)
		objection->why = "two fields have that name";
	if (objection->why)
		return -EINVAL;
	entry->name = kstrdup(field->name, GFP_KERNEL);
	entry->next = *chain;
	*chain = index + 1;
	return entry->name ? 0 : -ENOMEM;
}

/* Add a level with these fields to the layout, and then the levels of its subdirectories. */
static int revfs_fill_level(struct revfs_layout *layout, const struct revfs_field *fields,
			    struct revfs_class_entry *parent, struct revfs_objection *objection)
{
	struct revfs_level *level = &layout->levels[layout->nr_levels++];
	int err = 0;

	*level = (struct revfs_level){ layout, parent, layout->entries + layout->nr_entries };
	if (parent)
		parent->subdir = level;
	while (fields[level->count].name)
		level->count++;
	for (unsigned int i = 0; i < level->count && !err; i++)
		err = revfs_add_to_level(level, i, &fields[i], objection);
	for (unsigned int i = 0; i < level->count && !err; i++) {
		if (fields[i].fields)
			err = revfs_fill_level(layout, fields[i].fields, &level->entries[i],
					       objection);
	}
	return err;
}

static const char *revfs_class_objection(const struct revfs_class *class)
{
	if (!class->name || !*class->name || !class->fields)
		return "its class needs a name and fields";
	if (class->lock.type == REVFS_LOCK_SEQCOUNT)
		return "a seqcount belongs in its class's .seqcount";
	if (class->seqcount.type && (class->seqcount.type != REVFS_LOCK_SEQCOUNT ||
				     class->lock.type == REVFS_LOCK_SEQLOCK))
		return "a lock belongs in its class's .lock, and a seqlock needs no .seqcount";
	return NULL;
}

static void revfs_fill_locks(struct revfs_layout *layout, const struct revfs_class *class)
{
	/* An absent lock has offset 0. If a lock's first byte is in the struct, all of it is. */
	layout->object_size = max(class->lock.offset, class->seqcount.offset) + 1;
	layout->lock = class->lock;
	layout->seqcount = class->seqcount;
	if (class->lock.type == REVFS_LOCK_SEQLOCK) {
		layout->lock.type = REVFS_LOCK_SPINLOCK;
		layout->lock.offset += offsetof(seqlock_t, lock);
		layout->seqcount.type = REVFS_LOCK_SEQCOUNT;
		layout->seqcount.offset = class->lock.offset + offsetof(seqlock_t, seqcount);
	}
}

/* Returns a new layout with one reference, or an ERR_PTR. With -EINVAL it fills @objection. */
struct revfs_layout *revfs_layout_build(const struct revfs_class *class,
					struct revfs_objection *objection)
{
	unsigned int entries = 0, levels = 0;
	struct revfs_layout *layout;
	int err = -ENOMEM;

	objection->why = revfs_class_objection(class);
	if (objection->why || !revfs_count_fields(class->fields, 0, &entries, &levels, objection))
		return ERR_PTR(-EINVAL);
	layout = kvzalloc(struct_size(layout, levels, levels), GFP_KERNEL);
	if (!layout)
		return ERR_PTR(-ENOMEM);
	refcount_set(&layout->ref, 1);
	layout->class = class;
	layout->bare = !class->refresh && !class->lock.type && !class->seqcount.type;
	layout->debug = class->debug;
	revfs_fill_locks(layout, class);
	layout->entries = kvcalloc(entries, sizeof(*layout->entries), GFP_KERNEL);
	if (layout->entries)
		err = revfs_fill_level(layout, class->fields, NULL, objection);
	if (!err)
		return layout;
	revfs_layout_put(layout);
	return ERR_PTR(err);
}

static void revfs_layout_free(struct rcu_head *rcu)
{
	struct revfs_layout *layout = container_of(rcu, struct revfs_layout, rcu);

	for (unsigned int i = 0; i < layout->nr_entries; i++)
		kfree(layout->entries[i].name);
	kvfree(layout->entries);
	kvfree(layout);
}

/* The caller may be unable to sleep, and kvfree() may sleep, so RCU does the freeing. */
void revfs_layout_put(struct revfs_layout *layout)
{
	if (!refcount_dec_and_test(&layout->ref))
		return;
	for (int i = 0; i < REVFS_CACHED_MODES; i++)
		revfs_modes_put(layout->modes[i]);
	revfs_defer(&layout->rcu, revfs_layout_free,
		    sizeof(*layout) + layout->nr_entries * 2 * sizeof(*layout->entries));
}
