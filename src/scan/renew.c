// SPDX-License-Identifier: GPL-2.0
/*
 * What has changed since a set was opened, and taking the rest over into a new set.
 *
 * Opening a set costs an ordinary user an open() of every value. A new set is spared that for
 * each subtree that is as its base found it. This gives nobody more than they had: they hold
 * the base, and can read those values through it.
 */
#include "provider/provider.h"
#include "scan/gather.h"

static bool revfs_has_moved(const struct revfs_listed *listed)
{
	return READ_ONCE(listed->dir->node.rev) != listed->place_rev;
}

static bool revfs_item_has_left(const struct revfs_item *item)
{
	return READ_ONCE(item->node->rev) != item->rev || revfs_gen_is_over(item->node, item->gen);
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
u32 revfs_compare_revisions(const struct revfs_set *set)
{
	const struct revfs_listed *listed, *top = set->listed.data;
	u32 flags = 0;

	revfs_for_each_in(listed, &set->listed) {
		if (unlikely(READ_ONCE(listed->dir->rev) != listed->names_rev) &&
		    revfs_has_gained(set, listed))
			flags |= REVFS_SAMPLE_GAINED;
		if (unlikely(revfs_has_moved(listed)) && listed != top)
			flags |= REVFS_SAMPLE_LOST;
		if (unlikely(need_resched()))
			cond_resched();
	}
	return flags;
}

/* Whether @top and all below it still have the names, modes and owners that @set found. */
bool revfs_is_unchanged(const struct revfs_set *set, const struct revfs_listed *top)
{
	const struct revfs_listed *listed = top, *end = revfs_set_listed(set, top->end);
	const struct revfs_item *item = revfs_set_item(set, top->first_item);

	for (; listed < end; listed++) {
		if (revfs_has_moved(listed) || (listed->left_out & REVFS_SCHEMA_BUSY) ||
		    revfs_gen_is_over(&listed->dir->node, listed->gen) ||
		    revfs_changes(&listed->dir->node) != listed->changes)
			return false;
		if (READ_ONCE(listed->dir->rev) != listed->names_rev &&
		    revfs_has_gained(set, listed))
			return false;
		if (unlikely(need_resched()))
			cond_resched();
	}
	for (; item < revfs_set_item(set, top->end_item); item++) {
		if (revfs_item_has_left(item))
			return false;
		if (unlikely(need_resched()))
			cond_resched();
	}
	return true;
}

/* The walk enters a directory with that change count, which is @old in @base; or else NULL. */
void revfs_inheritance_init(struct revfs_inheritance *rest, const struct revfs_set *base,
			    const struct revfs_listed *old, unsigned int changes)
{
	*rest = (struct revfs_inheritance){ };
	if (!old)
		return;
	rest->dir = old + 1 - revfs_set_listed(base, 0);
	rest->end_dir = old->end;
	rest->item = old->first_item;
	rest->end_item = old->end_item;
	rest->same_access = changes == old->changes;
}

/* Pass over what is before @cookie. Both walks go in cookie order, so one pass finds all. */
static void revfs_inheritance_seek(struct revfs_inheritance *rest, const struct revfs_set *base,
				   u32 cookie)
{
	for (;; cond_resched()) {
		const struct revfs_listed *dir = revfs_set_listed(base, rest->dir);

		if (rest->dir < rest->end_dir && dir->first_item <= rest->item) {
			if (dir->cookie >= cookie)
				return;
			rest->dir = dir->end;
			rest->item = dir->end_item;
		} else if (rest->item < rest->end_item &&
			   revfs_set_item(base, rest->item)->cookie < cookie) {
			rest->item++;
		} else {
			return;
		}
	}
}

static int revfs_inherit_item(struct revfs_gather *gather, const struct revfs_item *old)
{
	const struct revfs_schema_item *record = revfs_item_record(gather->base, old);
	struct revfs_plan **heir = &gather->heirs[old->plan->index];
	const char *path = (const char *)record + record->path_offset;
	struct revfs_item item = *old;

	if (!*heir && revfs_is_for_objects(old->plan))
		*heir = revfs_inherit_plan(gather->set, &gather->object_plans, gather->base,
					   old->plan);
	else if (!*heir)
		*heir = revfs_file_plan(gather, old->node);
	if (IS_ERR(*heir))
		return PTR_ERR(*heir);
	item.plan = *heir;
	return revfs_add_item(gather->set, &item, path, strlen(path));
}

static int revfs_inherit_subtree(struct revfs_gather *gather, const struct revfs_listed *top)
{
	const struct revfs_set *base = gather->base;
	struct revfs_set *set = gather->set;
	/* Indexes shift by these, modulo 2^32. */
	u32 dir_shift = set->listed.len / sizeof(*top) - (top - revfs_set_listed(base, 0));
	u32 item_shift = set->totals.nr_items - top->first_item;
	int err = 0;

	for (const struct revfs_listed *old = top; old < revfs_set_listed(base, top->end); old++) {
		struct revfs_listed *listed = revfs_add_listed(set, old);

		if (IS_ERR(listed))
			return PTR_ERR(listed);
		listed->end += dir_shift;
		listed->first_item += item_shift;
		listed->end_item += item_shift;
		set->totals.flags |= listed->left_out;
		cond_resched();
	}
	for (u32 i = top->first_item; i < top->end_item && !err; i++) {
		err = revfs_inherit_item(gather, revfs_set_item(base, i));
		cond_resched();
	}
	return err;
}

/*
 * Take @entry over from the base, with all below it, if none of that has changed. Returns
 * REVFS_SCAN_SKIP if it did, 0 if the entry has to be checked, or an error. With 0, it sets
 * *@old if the entry is a directory that the base has in this place.
 */
int revfs_inherit(struct revfs_gather *gather, const struct revfs_entry *entry,
		  const struct revfs_listed **old)
{
	struct revfs_inheritance *rest = &gather->levels[gather->scan.depth].rest;
	const struct revfs_set *base = gather->base;
	const struct revfs_listed *dir;
	const struct revfs_item *item;
	int err;

	revfs_inheritance_seek(rest, base, entry->cookie);
	dir = revfs_set_listed(base, rest->dir);
	item = revfs_set_item(base, rest->item);
	if (rest->dir < rest->end_dir && &dir->dir->node == entry->node && !revfs_has_moved(dir)) {
		*old = dir;
		/* The fields in an object's subdirectory belong to the object's item. */
		if (entry->node->fixed || !revfs_is_unchanged(base, dir))
			return 0;
		err = revfs_inherit_subtree(gather, dir);
	} else if (entry->type == DT_REG && rest->item < rest->end_item && rest->same_access &&
		   item->node == entry->node && !revfs_item_has_left(item)) {
		err = revfs_inherit_item(gather, item);
	} else {
		return 0;
	}
	return err ? err : REVFS_SCAN_SKIP;
}

/*
 * Make what has moved during the walk count as gone. Something else may have taken its name,
 * and have been found under that name too.
 */
void revfs_retire_moved(struct revfs_set *set)
{
	const struct revfs_listed *top = revfs_set_listed(set, 0), *listed = top + 1;
	struct revfs_item *item;

	while (listed < revfs_set_listed(set, top->end)) {
		if (unlikely(revfs_has_moved(listed))) {
			for (u32 i = listed->first_item; i < listed->end_item; i++)
				revfs_set_item(set, i)->gen -= 2;
			listed = revfs_set_listed(set, listed->end);
		} else {
			listed++;
		}
		if (unlikely(need_resched()))
			cond_resched();
	}
	revfs_for_each_in(item, &set->items) {
		if (READ_ONCE(item->node->rev) != item->rev && item->node != &top->dir->node)
			item->gen -= 2;
		if (unlikely(need_resched()))
			cond_resched();
	}
}
