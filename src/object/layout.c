// SPDX-License-Identifier: GPL-2.0
/* Making revfs's own copy of a provider's class. */
#include <linux/stringhash.h>

#include "object/class.h"

/* What must be known of a whole class before its layout is made. */
struct revfs_census {
	unsigned int entries, levels;
	bool marks_refreshed;
};

/* Add a table and those below it to @census, and check each entry by itself. */
static bool revfs_count_fields(const struct revfs_field *fields, unsigned int depth,
			       struct revfs_census *census, struct revfs_objection *objection)
{
	census->levels++;
	for (const struct revfs_field *field = fields; field->name; field++) {
		objection->field = field->name;
		objection->why = revfs_field_objection(field);
		census->marks_refreshed |= field->refreshed;
		if (++census->entries > REVFS_CLASS_MAX_FIELDS)
			objection->why = "the class has more than REVFS_CLASS_MAX_FIELDS fields";
		if (field->fields && depth == REVFS_CLASS_MAX_DEPTH)
			objection->why = "it lies deeper than REVFS_CLASS_MAX_DEPTH";
		if (objection->why)
			return false;
		if (field->fields &&
		    !revfs_count_fields(field->fields, depth + 1, census, objection))
			return false;
	}
	return true;
}

static const char *revfs_fill_format(struct revfs_format *format, const struct revfs_field *field,
				     struct revfs_lock seqcount)
{
	*format = (struct revfs_format){
		.type = field->type,
		.storage = field->storage,
		.hex = field->hex,
		.flag_set = field->flag_set,
		.histogram = !!field->bounds,
		.has_sum = field->sum.given,
		.has_sync = field->sync.given,
		.sum_type = field->sum.type,
		.elements = field->size / revfs_type_size(field->type),
		/* The names of elements are for a set's schema alone. */
		.count = field->element_label ? 0 : field->count,
		.offset = field->offset,
		.inner_offset = field->inner_offset,
		.sum_offset = field->sum.offset,
		.sync_offset = field->sync.offset,
		.names = field->names,
	};
	if (seqcount.type == REVFS_LOCK_STATS_SYNC && field->storage == REVFS_IN_OBJECT &&
	    !format->has_sync) {
		format->has_sync = true;
		format->sync_offset = seqcount.offset;
	}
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
	return revfs_set_range(format, field);
}

/* Whether a reader on a 32-bit kernel could get half of an old number and half of a new one. */
static bool revfs_would_tear(const struct revfs_field *field, const struct revfs_format *format,
			     bool guarded)
{
	bool loaded = !field->get && field->storage != REVFS_NOT_STORED;

	if (field->stable || format->has_sync)
		return false;
	if (!revfs_is_wide(format->sum_type) && !(loaded && revfs_is_wide(field->type)))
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
	return max3(field->offset + field->size,
		    field->sum.given ? field->sum.offset + revfs_type_size(field->sum.type) : 0,
		    field->sync.given ? field->sync.offset + sizeof(struct u64_stats_sync) : 0);
}

/* Work out how to read and write a field that has a type. Returns what is wrong, or NULL. */
const char *revfs_fill_entry(struct revfs_class_entry *entry, const struct revfs_field *field,
			     bool has_lock, struct revfs_lock seqcount)
{
	const char *objection = revfs_fill_format(&entry->format, field, seqcount);
	const struct revfs_format *format = &entry->format;
	bool one_word;

	if (revfs_would_tear(field, format, has_lock || seqcount.type == REVFS_LOCK_SEQCOUNT))
		return "this kernel reads 64 bits in halves; use REVFS_SYNC(), a lock or .stable";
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
	entry->refreshed = layout->class->refresh && field->type &&
			   (field->refreshed || !layout->marks_refreshed);
	if (ops || field->fields) {
		entry->field = field;
		entry->has_ops = !!ops;
		entry->readable = ops && ops->show;
		entry->writable = field->mode & 0222;
		return NULL;
	}
	objection = revfs_fill_entry(entry, field, layout->lock.type, layout->class->seqcount);
	entry->plain &= !entry->refreshed && !layout->lock.type && !layout->seqcount.type;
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

static void revfs_fill_locks(struct revfs_layout *layout, const struct revfs_class *class)
{
	layout->lock = class->lock;
	/* A u64_stats_sync is a matter for each field; see revfs_fill_format(). */
	if (class->seqcount.type == REVFS_LOCK_STATS_SYNC)
		layout->object_size = class->seqcount.offset + sizeof(struct u64_stats_sync);
	else
		layout->seqcount = class->seqcount;
	/* An absent lock has offset 0. If a lock's first byte is in the struct, all of it is. */
	layout->object_size = max_t(size_t, layout->object_size,
				    max(layout->lock.offset, layout->seqcount.offset) + 1);
	if (class->lock.type == REVFS_LOCK_SEQLOCK) {
		layout->lock.type = REVFS_LOCK_SPINLOCK;
		layout->lock.offset += offsetof(seqlock_t, lock);
		layout->seqcount.type = REVFS_LOCK_SEQCOUNT;
		layout->seqcount.offset = class->lock.offset + offsetof(seqlock_t, seqcount);
	}
}

/* Returns a new layout with one reference, or an ERR_PTR. With -EINVAL it fills @objection. */
struct revfs_layout *revfs_layout_build(const struct revfs_class *class, const char *module,
					struct revfs_objection *objection)
{
	struct revfs_census census = { };
	struct revfs_layout *layout;
	int err = -ENOMEM;

	objection->why = revfs_class_objection(class);
	if (objection->why || !revfs_count_fields(class->fields, 0, &census, objection))
		return ERR_PTR(-EINVAL);
	layout = kvzalloc(struct_size(layout, levels, census.levels), GFP_KERNEL);
	if (!layout)
		return ERR_PTR(-ENOMEM);
	refcount_set(&layout->ref, 1);
	layout->class = class;
	strscpy(layout->module, module, sizeof(layout->module));
	layout->marks_refreshed = census.marks_refreshed;
	layout->debug = class->debug;
	revfs_fill_locks(layout, class);
	layout->entries = kvcalloc(census.entries, sizeof(*layout->entries), GFP_KERNEL);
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
