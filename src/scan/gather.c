// SPDX-License-Identifier: GPL-2.0
/*
 * Building a set: one walk that finds what the caller may have.
 *
 * A file that is in no object becomes an item at once. An object's fields come
 * one by one, some of them from its subdirectories, so they are noted in a bitmap,
 * and the object becomes one item when the walk leaves it.
 */
#include <linux/capability.h>

#include "scan/gather.h"

/* This keeps a sample's size within what one read() can return. */
#define REVFS_SET_MAX_WORDS	(1U << 27)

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
	const char *listed_name = scan->listing.names + entry->name_offset;
	struct revfs_dir *dir = revfs_scan_dir(scan);
	bool in_place;

	down_read(&dir->rwsem);
	in_place = revfs_index_from(dir, scan->tag, entry->cookie) == entry->node &&
		   !revfs_has_left(dir, scan->tag);
	/* A node can keep its cookie when it is renamed. */
	if (in_place) {
		const char *name = revfs_name(dir, entry->node);

		in_place = !strncmp(name, listed_name, entry->name_len) && !name[entry->name_len];
	}
	*item = revfs_item_for(entry->node);
	item->cookie = entry->cookie;
	up_read(&dir->rwsem);
	return in_place;
}

int revfs_add_item(struct revfs_set *set, const struct revfs_item *item, const char *path,
		   size_t path_len)
{
	const struct revfs_plan *plan = item->plan;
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
	return revfs_schema_add_item(set, added, path, path_len);
}

/* Returns the set's copy of @listed, which is good until the next is added; or an ERR_PTR. */
struct revfs_listed *revfs_add_listed(struct revfs_set *set, const struct revfs_listed *listed)
{
	struct revfs_listed *added;

	if (set->listed.len / sizeof(*added) == REVFS_SET_MAX_VALUES)
		return ERR_PTR(-E2BIG);
	added = revfs_buffer_add(&set->listed, sizeof(*added));
	if (!IS_ERR(added)) {
		*added = *listed;
		revfs_hold(&added->dir->node);
	}
	return added;
}

/* A plan with room for @nr_columns, whose class record is to be the next; or NULL. */
struct revfs_plan *revfs_add_plan(struct revfs_set *set, unsigned int nr_columns)
{
	struct revfs_plan *plan;

	plan = kvzalloc(struct_size(plan, columns, nr_columns) + nr_columns * sizeof(*plan->loads),
			GFP_KERNEL_ACCOUNT);
	if (!plan)
		return NULL;
	plan->index = set->totals.nr_classes;
	plan->next = set->plans;
	set->plans = plan;
	return plan;
}

/* The plan for a file that is in no object; or an ERR_PTR. */
struct revfs_plan *revfs_file_plan(struct revfs_gather *gather, const struct revfs_node *node)
{
	const struct revfs_kind *kind = revfs_kind_of(node);
	enum revfs_sort sort = kind->sort ? kind->sort(node) : REVFS_SORT_TEXT;
	struct revfs_plan *plan = gather->file_plans[sort];
	int err;

	if (plan)
		return plan;
	plan = revfs_add_plan(gather->set, 1);
	if (!plan)
		return ERR_PTR(-ENOMEM);
	plan->nr_columns = 1;
	plan->has_text = sort == REVFS_SORT_TEXT;
	plan->nr_words = plan->has_text ? 2 : 1;
	plan->columns[0].nr_words = plan->nr_words;
	gather->file_plans[sort] = plan;
	err = revfs_schema_add_file_class(gather->set, sort);
	return err ? ERR_PTR(err) : plan;
}

/* Add @item, with the first @path_len bytes of the walk's path. @plan may be an ERR_PTR or NULL. */
static int revfs_gather_item(struct revfs_gather *gather, struct revfs_item *item,
			     const struct revfs_plan *plan, size_t path_len)
{
	if (IS_ERR_OR_NULL(plan))
		return PTR_ERR(plan);
	item->plan = plan;
	return revfs_add_item(gather->set, item, gather->scan.path, path_len);
}

/* The set's record of the directory that the walk is in. */
static struct revfs_listed *revfs_listed_here(struct revfs_gather *gather)
{
	return revfs_set_listed(gather->set, gather->levels[gather->scan.depth].listed);
}

static int revfs_gather_leave(struct revfs_scan *scan)
{
	struct revfs_gather *gather = container_of(scan, struct revfs_gather, scan);
	struct revfs_gather_level *level = &gather->levels[scan->depth];
	struct revfs_listed *listed = revfs_listed_here(gather);
	struct revfs_set *set = gather->set;
	const struct revfs_plan *plan = NULL;
	int err;

	if (REVFS_SCANS_OBJECTS && level->owner == level)
		plan = revfs_plan_object(set, &gather->object_plans, &level->item, level->wanted);
	err = revfs_gather_item(gather, &level->item, plan,
				scan->depth ? scan->prefix[scan->depth] - 1 : 0);
	listed->end = set->listed.len / sizeof(*listed);
	listed->end_item = set->totals.nr_items;
	set->totals.flags |= listed->left_out;
	return err;
}

/*
 * The walk is about to list the node of @item, at @depth. @changes is the node's change count
 * from before its mode was checked. @old is the same directory in the base, or NULL.
 */
static int revfs_gather_dir(struct revfs_gather *gather, const struct revfs_item *item,
			    unsigned int depth, unsigned int changes,
			    const struct revfs_listed *old)
{
	struct revfs_gather_level *level = &gather->levels[depth];
	struct revfs_node *node = item->node;
	struct revfs_set *set = gather->set;
	struct revfs_listed *listed = revfs_add_listed(set, &(struct revfs_listed){
		.dir = revfs_as_dir(node),
		.names_rev = READ_ONCE(revfs_as_dir(node)->rev),
		.place_rev = item->rev,
		.changes = changes,
		.gen = item->gen,
		.cookie = item->cookie,
		.first_item = set->totals.nr_items,
	});

	if (IS_ERR(listed))
		return PTR_ERR(listed);
	level->listed = listed - revfs_set_listed(set, 0);
	/* If the directory has been moved since it was matched, the base has its old paths. */
	revfs_inheritance_init(&level->rest, gather->base,
			       old && (!depth || old->place_rev == item->rev) ? old : NULL,
			       changes);
	if (!revfs_lazy_ops_of(node)) {
		level->owner = NULL;
	} else if (node->fixed && depth) {
		level->owner = level[-1].owner;
	} else {
		level->owner = level;
		level->item = *item;
	}
	return 0;
}

/* Whether a set has any use for the entry, whoever opens it. */
static bool revfs_is_wanted(struct revfs_gather *gather, const struct revfs_entry *entry)
{
	if (entry->type == DT_DIR) {
		if (revfs_scan_is_deepest(&gather->scan))
			revfs_listed_here(gather)->left_out |= REVFS_SCHEMA_DEEP;
		return !revfs_scan_is_deepest(&gather->scan);
	}
	if (revfs_is_field(entry))
		return revfs_field_number(revfs_scan_dir(&gather->scan), entry->cookie) >= 0;
	return entry->type == DT_REG && entry->node->readable && !entry->node->no_dump;
}

/* Whether a public set has to leave the entry out. */
static bool revfs_is_private(struct revfs_gather *gather, const struct revfs_entry *entry)
{
	umode_t mode = entry->node || !REVFS_SCANS_OBJECTS ? READ_ONCE(entry->node->mode) :
		       revfs_field_mode_at(revfs_scan_dir(&gather->scan), entry->cookie);

	if (gather->set->top_is_public && revfs_mode_is_public(mode))
		return false;
	revfs_listed_here(gather)->left_out |= REVFS_SCHEMA_PRIVATE;
	return true;
}

static int revfs_gather_visit(struct revfs_scan *scan, const struct revfs_entry *entry,
			      size_t path_len)
{
	struct revfs_gather *gather = container_of(scan, struct revfs_gather, scan);
	bool is_field = revfs_is_field(entry);
	const struct revfs_listed *old = NULL;
	struct revfs_item item = { };
	unsigned int changes;

	if (gather->base && !is_field) {
		int ret = revfs_inherit(gather, entry, &old);

		if (ret)
			return ret;
	}
	changes = entry->type == DT_DIR ? revfs_changes(entry->node) : 0;
	if (!revfs_is_wanted(gather, entry) || (!is_field && !revfs_item_at(&item, scan, entry)))
		return REVFS_SCAN_SKIP;
	if (gather->set->public && revfs_is_private(gather, entry))
		return REVFS_SCAN_SKIP;
	if (!gather->privileged) {
		struct qstr name = QSTR_INIT(scan->path + scan->prefix[scan->depth],
					     entry->name_len);
		int allowed = revfs_probe(&gather->prober, scan->depth, &name, entry->ino);

		if (allowed == -EAGAIN)
			revfs_listed_here(gather)->left_out |= REVFS_SCHEMA_BUSY;
		if (allowed <= 0)
			return allowed && allowed != -EAGAIN ? allowed : REVFS_SCAN_SKIP;
	}
	if (entry->type == DT_DIR)
		return revfs_gather_dir(gather, &item, scan->depth + 1, changes, old);
	if (!is_field)
		return revfs_gather_item(gather, &item, revfs_file_plan(gather, item.node),
					 path_len);
	__set_bit(revfs_field_number(revfs_scan_dir(scan), entry->cookie),
		  gather->levels[scan->depth].owner->wanted);
	return 0;
}

/* Walk below @dir, which had that change count before its mode was checked. */
static int revfs_gather_all(struct revfs_gather *gather, struct file *dir, unsigned int changes)
{
	static const struct revfs_visitor visitor = { revfs_gather_visit, revfs_gather_leave };
	struct revfs_dir *top = revfs_dir_of(file_inode(dir));
	struct revfs_item top_item = revfs_item_for(&top->node);
	struct revfs_set *set = gather->set;
	int err;

	gather->scan.tag = set->scope.tag;
	/* Such a caller could use the bulk read. Lacking the capabilities is normal: no audit. */
	gather->privileged = ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN) &&
			     ns_capable_noaudit(&init_user_ns, CAP_DAC_READ_SEARCH);
	if (!gather->privileged)
		revfs_prober_init(&gather->prober, dir);
	err = PTR_ERR_OR_ZERO(revfs_buffer_add(&set->schema, sizeof(set->totals)));
	if (!err)
		err = revfs_gather_dir(gather, &top_item, 0, changes,
				       gather->base ? revfs_set_listed(gather->base, 0) : NULL);
	if (!err)
		err = revfs_scan_walk(&gather->scan, top, &visitor);
	if (!gather->privileged)
		revfs_prober_finish(&gather->prober);
	return err;
}

/* Whether @base shows @top just as the new @set is to. */
static bool revfs_can_inherit(const struct revfs_set *set, const struct revfs_node *top,
			      const struct revfs_set *base)
{
	return revfs_set_top(base) == top && base->top_is_public == set->top_is_public &&
	       base->scope.tag == set->scope.tag && base->scope.mount == set->scope.mount &&
	       base->scope.like_sysfs == set->scope.like_sysfs;
}

/*
 * Fill @set, which has no items yet, with what is below @dir. @base is NULL, or any set with
 * the same flags. Returns -EALREADY if @base would do as well. After a failure, only free @set.
 */
int revfs_set_gather(struct revfs_set *set, struct file *dir, const struct revfs_set *base)
{
	struct revfs_node *top = revfs_node_of(file_inode(dir));
	unsigned int changes = revfs_changes(top);
	struct revfs_gather *gather;
	int err = -ENOMEM;

	set->top_is_public = set->public && revfs_is_public(top, top);
	if (base && !revfs_can_inherit(set, top, base))
		base = NULL;
	if (base && base->access_changes == set->access_changes &&
	    revfs_is_unchanged(base, revfs_set_listed(base, 0)))
		return -EALREADY;
	gather = kvzalloc(struct_size(gather, heirs, base ? base->totals.nr_classes : 0),
			  GFP_KERNEL_ACCOUNT);
	if (gather) {
		gather->set = set;
		gather->base = base;
		err = revfs_gather_all(gather, dir, changes);
	}
	kvfree(gather);
	if (err)
		return err;
	revfs_retire_moved(set);
	if (!revfs_is_visible(top))
		set->totals.flags |= REVFS_SCHEMA_GONE;
	set->totals.size = sizeof(set->totals);
	set->totals.sample_size = revfs_text_offset(set->totals.nr_words, set->totals.nr_values);
	memcpy(set->schema.data, &set->totals, sizeof(set->totals));
	return 0;
}
