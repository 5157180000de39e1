// SPDX-License-Identifier: GPL-2.0
/*
 * Building a set: one walk that finds what the caller may have.
 *
 * A file that is in no object becomes an item at once. An object's fields come
 * one by one, some of them from its subdirectories, so they are noted in a bitmap,
 * and the object becomes one item when the walk leaves it.
 */
#include <linux/capability.h>

#include "scan/set.h"
#include "scan/walk.h"

/* This keeps a sample's size within what one read() can return. */
#define REVFS_SET_MAX_WORDS	(1U << 27)

/* A directory that the walk is in, at one depth. */
struct revfs_gather_level {
	struct revfs_item item;		/* if an object begins here: all but its plan */
	struct revfs_gather_level *owner;	/* its object's top directory, or NULL */
	DECLARE_BITMAP(wanted, REVFS_CLASS_MAX_FIELDS);	/* in the owner: by entry number */
};

struct revfs_gather {
	struct revfs_set *set;
	bool privileged;
	bool top_is_public;
	struct revfs_prober prober;
	struct revfs_scan scan;
	struct revfs_gather_level levels[REVFS_BULK_DEPTH];
	struct revfs_plan *file_plans[REVFS_SORTS];
	struct revfs_plan_table object_plans;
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
	struct revfs_dir *dir = revfs_scan_dir(scan);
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
	const struct revfs_plan *plan = item->plan;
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

static int revfs_gather_file(struct revfs_gather *gather, struct revfs_item *item, size_t path_len)
{
	const struct revfs_kind *kind = revfs_kind_of(item->node);
	enum revfs_sort sort = kind->sort ? kind->sort(item->node) : REVFS_SORT_TEXT;
	struct revfs_plan *plan = gather->file_plans[sort];
	int err;

	if (!plan) {
		plan = revfs_add_plan(gather->set, 1);
		if (!plan)
			return -ENOMEM;
		plan->nr_columns = 1;
		plan->has_text = sort == REVFS_SORT_TEXT;
		plan->nr_words = plan->has_text ? 2 : 1;
		plan->columns[0].nr_words = plan->nr_words;
		gather->file_plans[sort] = plan;
		err = revfs_schema_add_file_class(gather->set, sort);
		if (err)
			return err;
	}
	item->plan = plan;
	return revfs_add_item(gather, item, path_len);
}

static int revfs_gather_leave(struct revfs_scan *scan)
{
	struct revfs_gather *gather = container_of(scan, struct revfs_gather, scan);
	struct revfs_gather_level *level = &gather->levels[scan->depth];
	struct revfs_item *item = &level->item;

	if (!REVFS_SCANS_OBJECTS || level->owner != level)
		return 0;
	item->plan = revfs_plan_object(gather->set, &gather->object_plans, item, level->wanted);
	if (IS_ERR_OR_NULL(item->plan))
		return PTR_ERR(item->plan);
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
			gather->set->totals.flags |= REVFS_SCHEMA_DEEP;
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

	if (gather->top_is_public && revfs_mode_is_public(mode))
		return false;
	gather->set->totals.flags |= REVFS_SCHEMA_PRIVATE;
	return true;
}

static int revfs_gather_visit(struct revfs_scan *scan, const struct revfs_entry *entry,
			      size_t path_len)
{
	struct revfs_gather *gather = container_of(scan, struct revfs_gather, scan);
	bool is_field = revfs_is_field(entry);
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
	__set_bit(revfs_field_number(revfs_scan_dir(scan), entry->cookie),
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
	gather->scan.tag = set->scope.tag;
	/* Such a caller could use the bulk read. Lacking the capabilities is normal: no audit. */
	gather->privileged = ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN) &&
			     ns_capable_noaudit(&init_user_ns, CAP_DAC_READ_SEARCH);
	if (!gather->privileged)
		revfs_prober_init(&gather->prober, dir);
	err = PTR_ERR_OR_ZERO(revfs_buffer_add(&set->schema, sizeof(set->totals)));
	if (!err)
		err = revfs_gather_dir(gather, &top_item, 0);
	if (!err)
		err = revfs_scan_walk(&gather->scan, top, &visitor);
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
