// SPDX-License-Identifier: GPL-2.0
/*
 * Building a set: one walk that finds what the caller may have.
 *
 * A file that is in no object becomes an item at once. An object's fields come
 * one by one, some of them from its subdirectories, so they are noted in a bitmap,
 * and the object becomes one item when the walk leaves it.
 */
#include <linux/capability.h>
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/slab.h>

#include "scan/set.h"
#include "scan/walk.h"
#include "vfs/vfs.h"

/* This keeps a sample's size within what one read() can return. */
#define REVFS_SET_MAX_WORDS	(1U << 27)

enum { REVFS_UNSIGNED_FILE, REVFS_SIGNED_FILE, REVFS_TEXT_FILE, REVFS_FILE_SORTS };

/* A directory that the walk is in. */
struct revfs_gather_level {
	struct revfs_item item;		/* if an object begins here: all but its shape */
	struct revfs_gather_level *owner;	/* where the object that it is part of begins */
	DECLARE_BITMAP(wanted, REVFS_CLASS_MAX_FIELDS);	/* in the owner: by entry number */
};

struct revfs_gather {
	struct revfs_set *set;
	bool privileged;
	bool top_is_public;
	struct revfs_prober prober;
	struct revfs_scan scan;
	struct revfs_gather_level levels[REVFS_BULK_DEPTH];
	struct revfs_shape *file_shapes[REVFS_FILE_SORTS];
	DECLARE_HASHTABLE(shapes, 10);
};

static struct revfs_item revfs_item_for(struct revfs_node *node)
{
	return (struct revfs_item){
		.node = node,
		.rev = READ_ONCE(node->rev),
		.gen = revfs_visible_gen(node),
	};
}

/* Fill @item for a node that was listed. False if it has left that place since. */
static bool revfs_item_at(struct revfs_item *item, const struct revfs_scan *scan,
			  const struct revfs_entry *entry)
{
	struct revfs_dir *dir = scan->dirs[scan->depth];
	bool in_place;

	down_read(&dir->rwsem);
	in_place = revfs_index_from(dir, scan->tag, entry->cookie) == entry->node &&
		   !revfs_has_left(dir, scan->tag);
	*item = revfs_item_for(entry->node);
	up_read(&dir->rwsem);
	return in_place;
}

static int revfs_add_item(struct revfs_gather *gather, const struct revfs_item *item,
			  size_t path_len)
{
	const struct revfs_plan *plan = &item->shape->plan;
	struct revfs_set *set = gather->set;
	struct revfs_item *added;

	if (set->totals.nr_values + plan->nr_columns > REVFS_SET_MAX_VALUES ||
	    set->totals.nr_words + plan->nr_words > REVFS_SET_MAX_WORDS)
		return -E2BIG;
	added = revfs_buffer_add(&set->items, sizeof(*added));
	if (IS_ERR(added))
		return PTR_ERR(added);
	*added = *item;
	revfs_hold(item->node);
	set->max_item_words = max(set->max_item_words, plan->nr_words);
	set->scratch_size = max(set->scratch_size, plan->scratch_size);
	return revfs_schema_add_item(set, item, gather->scan.path, path_len);
}

/* A shape with room for @nr_columns, whose class record is to be the next; or NULL. */
static struct revfs_shape *revfs_add_shape(struct revfs_set *set, unsigned int nr_columns)
{
	struct revfs_shape *shape;

	shape = kvzalloc(struct_size(shape, columns, nr_columns), GFP_KERNEL_ACCOUNT);
	if (!shape)
		return NULL;
	shape->plan.columns = shape->columns;
	shape->index = set->totals.nr_classes;
	shape->next = set->shapes;
	set->shapes = shape;
	return shape;
}

static int revfs_gather_file(struct revfs_gather *gather, struct revfs_item *item, size_t path_len)
{
	const struct revfs_kind *kind = revfs_kind_of(item->node);
	const struct revfs_format *format = kind->format ? kind->format(item->node) : NULL;
	bool number = format && format->scalar, is_signed = number && revfs_is_signed(format->type);
	struct revfs_shape **shape;
	int err;

	shape = &gather->file_shapes[!number ? REVFS_TEXT_FILE :
				     is_signed ? REVFS_SIGNED_FILE : REVFS_UNSIGNED_FILE];
	if (!*shape) {
		*shape = revfs_add_shape(gather->set, 0);
		if (!*shape)
			return -ENOMEM;
		(*shape)->plan.nr_columns = 1;
		(*shape)->plan.nr_words = number ? 1 : 2;
		(*shape)->plan.has_text = !number;
		err = revfs_schema_add_file_class(gather->set,
						  number ? REVFS_VALUE_NUMBERS : REVFS_VALUE_TEXT,
						  is_signed ? REVFS_VALUE_SIGNED : 0);
		if (err)
			return err;
	}
	item->shape = *shape;
	return revfs_add_item(gather, item, path_len);
}

/* Modes belong to one layout, so the same modes and entry numbers mean the same columns. */
static bool revfs_shape_fits(const struct revfs_shape *shape, const struct revfs_object *object,
			     const struct revfs_modes *modes, const unsigned long *wanted,
			     unsigned int count)
{
	if (shape->plan.modes != modes || shape->level != revfs_level_of(object) ||
	    shape->plan.nr_columns != count)
		return false;
	for (unsigned int i = 0; i < count; i++) {
		if (!test_bit(revfs_entry_number(shape->columns[i].entry), wanted))
			return false;
	}
	return true;
}

/* The shape with the @wanted fields of @object, which is not empty; or an ERR_PTR. In a call. */
static struct revfs_shape *revfs_shape_for(struct revfs_gather *gather, struct revfs_object *object,
					   struct revfs_modes *modes, const unsigned long *wanted)
{
	const struct revfs_layout *layout = revfs_layout_of(object);
	unsigned int number, count = bitmap_weight(wanted, layout->nr_entries);
	u32 hash = jhash(wanted, BITS_TO_LONGS(layout->nr_entries) * sizeof(long),
			 hash_ptr(modes, 32));
	struct revfs_shape *shape;

	hash_for_each_possible(gather->shapes, shape, hashed, hash) {
		if (revfs_shape_fits(shape, object, modes, wanted, count))
			return shape;
	}
	shape = revfs_add_shape(gather->set, count);
	if (!shape)
		return ERR_PTR(-ENOMEM);
	refcount_inc(&modes->ref);
	shape->plan.modes = modes;
	shape->level = revfs_level_of(object);
	for_each_set_bit(number, wanted, layout->nr_entries)
		revfs_plan_add(&shape->plan, &layout->entries[number]);
	hash_add(gather->shapes, &shape->hashed, hash);
	return ERR_PTR(revfs_schema_add_class(gather->set, object, &shape->plan)) ?: shape;
}

/* The object's modes, held. Fields that they leave out, since they were listed, are not wanted. */
static struct revfs_modes *revfs_settle_wanted(struct revfs_object *object, unsigned long *wanted)
{
	struct revfs_modes *modes;
	unsigned int number;

	down_read(&object->dir.rwsem);
	modes = rcu_dereference_protected(object->modes, lockdep_is_held(&object->dir.rwsem));
	refcount_inc(&modes->ref);
	up_read(&object->dir.rwsem);
	for_each_set_bit(number, wanted, revfs_layout_of(object)->nr_entries)
		__assign_bit(number, wanted, modes->mode[number]);
	return modes;
}

static int revfs_gather_leave(struct revfs_scan *scan)
{
	struct revfs_gather *gather = container_of(scan, struct revfs_gather, scan);
	struct revfs_gather_level *level = &gather->levels[scan->depth];
	struct revfs_item *item = &level->item;
	struct revfs_object *object;
	struct revfs_modes *modes;
	struct revfs_call call;

	/* An object that has gone meanwhile is left out. */
	if (level->owner != level || !revfs_enter(&call, item->node, item->gen))
		return 0;
	object = revfs_as_object(item->node);
	modes = revfs_settle_wanted(object, level->wanted);
	if (!bitmap_empty(level->wanted, revfs_layout_of(object)->nr_entries))
		item->shape = revfs_shape_for(gather, object, modes, level->wanted);
	revfs_modes_put(modes);
	revfs_exit(&call);
	if (IS_ERR_OR_NULL(item->shape))
		return PTR_ERR(item->shape);
	return revfs_add_item(gather, item, scan->depth ? scan->prefix[scan->depth] - 1 : 0);
}

/* The walk is about to list the node of @item, at @depth. */
static int revfs_gather_dir(struct revfs_gather *gather, const struct revfs_item *item,
			    unsigned int depth)
{
	struct revfs_gather_level *level = &gather->levels[depth];
	struct revfs_buffer *all = &gather->set->listed;
	struct revfs_node *node = item->node;
	struct revfs_listed *listed;

	if (all->len / sizeof(*listed) == REVFS_SET_MAX_VALUES)
		return -E2BIG;
	listed = revfs_buffer_add(all, sizeof(*listed));
	if (IS_ERR(listed))
		return PTR_ERR(listed);
	listed->dir = revfs_as_dir(revfs_hold(node));
	listed->names_rev = READ_ONCE(listed->dir->rev);
	listed->place_rev = item->rev;

	if (!revfs_is_object(node)) {
		level->owner = NULL;
	} else if (node->fixed && depth) {
		level->owner = level[-1].owner;
	} else {
		level->owner = level;
		level->item = *item;
		bitmap_zero(level->wanted, revfs_layout_of(revfs_as_object(node))->nr_entries);
	}
	return 0;
}

static const struct revfs_class_entry *revfs_class_entry_at(const struct revfs_scan *scan,
							    const struct revfs_entry *entry)
{
	return revfs_entry_of(revfs_as_object(&scan->dirs[scan->depth]->node),
			      revfs_field_index(entry->cookie));
}

/* Whether a set has any use for the entry, whoever opens it. */
static bool revfs_is_wanted(struct revfs_gather *gather, const struct revfs_entry *entry)
{
	const struct revfs_class_entry *field;

	if (entry->type == DT_DIR) {
		if (revfs_scan_is_deepest(&gather->scan))
			gather->set->totals.flags |= REVFS_SCHEMA_DEEP;
		return !revfs_scan_is_deepest(&gather->scan);
	}
	if (!revfs_entry_is_field(entry))
		return entry->type == DT_REG && entry->node->readable && !entry->node->no_dump;
	field = revfs_class_entry_at(&gather->scan, entry);
	return field->readable && !field->no_dump;
}

/* Whether a public set has to leave the entry out. */
static bool revfs_is_private(struct revfs_gather *gather, const struct revfs_entry *entry)
{
	struct revfs_node *dir = &gather->scan.dirs[gather->scan.depth]->node;
	umode_t mode = entry->node ? READ_ONCE(entry->node->mode) :
		       revfs_field_mode(revfs_as_object(dir), revfs_field_index(entry->cookie));

	if (gather->top_is_public && revfs_mode_is_public(mode))
		return false;
	gather->set->totals.flags |= REVFS_SCHEMA_PRIVATE;
	return true;
}

static int revfs_gather_visit(struct revfs_scan *scan, const struct revfs_entry *entry,
			      size_t path_len)
{
	struct revfs_gather *gather = container_of(scan, struct revfs_gather, scan);
	bool is_field = revfs_entry_is_field(entry);
	struct revfs_item item = { };

	if (!revfs_is_wanted(gather, entry) || (!is_field && !revfs_item_at(&item, scan, entry)))
		return REVFS_SCAN_SKIP;
	if (gather->set->public && revfs_is_private(gather, entry))
		return REVFS_SCAN_SKIP;
	if (!gather->privileged) {
		struct qstr name = QSTR_INIT(scan->path + scan->prefix[scan->depth],
					     entry->name_len);
		int allowed = revfs_probe(&gather->prober, scan->depth, &name, entry->ino);

		gather->set->missed |= allowed == -EAGAIN;
		if (allowed <= 0)
			return allowed && allowed != -EAGAIN ? allowed : REVFS_SCAN_SKIP;
	}
	if (entry->type == DT_DIR)
		return revfs_gather_dir(gather, &item, scan->depth + 1);
	if (!is_field)
		return revfs_gather_file(gather, &item, path_len);
	__set_bit(revfs_entry_number(revfs_class_entry_at(scan, entry)),
		  gather->levels[scan->depth].owner->wanted);
	return 0;
}

/* Fill @set, which has no items yet, with what is below @dir. After a failure, only free it. */
int revfs_set_gather(struct revfs_set *set, struct file *dir)
{
	static const struct revfs_visitor visitor = { revfs_gather_visit, revfs_gather_leave };
	struct revfs_gather *gather = kvzalloc(sizeof(*gather), GFP_KERNEL_ACCOUNT);
	struct revfs_dir *top = revfs_dir_of(file_inode(dir));
	struct revfs_item top_item = revfs_item_for(&top->node);
	int err;

	if (!gather)
		return -ENOMEM;
	gather->set = set;
	gather->top_is_public = set->public && revfs_is_public(&top->node, &top->node);
	gather->scan.tag = revfs_mount_tag(set->mount);
	/* Such a caller could have all of it from the bulk read. Asking is no offence: no audit. */
	gather->privileged = ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN) &&
			     ns_capable_noaudit(&init_user_ns, CAP_DAC_READ_SEARCH);
	if (!gather->privileged)
		revfs_prober_init(&gather->prober, dir);
	err = PTR_ERR_OR_ZERO(revfs_buffer_add(&set->schema, sizeof(set->totals))) ?:
	      revfs_gather_dir(gather, &top_item, 0) ?:
	      revfs_scan_walk(&gather->scan, top, &visitor);
	if (!gather->privileged)
		revfs_prober_finish(&gather->prober);
	kvfree(gather);
	if (err)
		return err;
	set->totals.size = sizeof(set->totals);
	set->totals.sample_size = revfs_status_offset(set) +
				  round_up(set->totals.nr_values * sizeof(u16), sizeof(u64));
	memcpy(set->schema.data, &set->totals, sizeof(set->totals));
	return 0;
}
