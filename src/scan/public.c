// SPDX-License-Identifier: GPL-2.0
/*
 * Public sets, which have only what everyone may read.
 *
 * An exporter runs as root and hands its samples to anybody, so for it a chmod has to take
 * effect at once. Looking at every mode in every sample would cost more than the values do.
 * Instead the tree counts the changes that could close a value to others, and a set looks
 * at the modes only once that count has moved.
 */
#include "scan/set.h"

/* Whether both the group and others have the permissions @bits, such as MAY_READ. */
static bool revfs_others_may(umode_t mode, unsigned int bits)
{
	return (mode & bits) == bits && (mode >> 3 & bits) == bits;
}

bool revfs_mode_is_public(umode_t mode)
{
	return revfs_others_may(mode, S_ISDIR(mode) ? MAY_READ | MAY_EXEC : MAY_READ);
}

/* Whether everyone may read @node, list the way to it from @top, and walk all the way there. */
bool revfs_is_public(const struct revfs_node *top, struct revfs_node *node)
{
	bool public = true, below_top = true;

	down_read(&revfs_tree_of(top)->rwsem);
	for (; public; node = &revfs_parent(node)->node) {
		umode_t mode = READ_ONCE(node->mode);

		public = below_top ? revfs_mode_is_public(mode) : revfs_others_may(mode, MAY_EXEC);
		/* Its parent may no longer be the one that guarded it; see revfs_cut_chain(). */
		if (revfs_has_flag(node, REVFS_NODE_MOVED) &&
		    READ_ONCE(node->state) == REVFS_STATE_DEAD)
			public = false;
		below_top &= node != top;
		if (revfs_is_root(node))
			break;
	}
	up_read(&revfs_tree_of(top)->rwsem);
	return public;
}

/* Like revfs_is_public(), for one value of an item. False too if memory is short. */
bool revfs_value_is_public(const struct revfs_set *set, const struct revfs_item *item,
			   unsigned int column)
{
	const struct revfs_node *top = revfs_set_top(set);
	struct revfs_node *field;
	bool public;

	if (!revfs_is_for_objects(item->plan))
		return revfs_is_public(top, item->node);
	revfs_defer_throttle();
	field = revfs_entry_node(item->node, item->plan->columns[column].entry);
	public = !IS_ERR(field) && revfs_is_public(top, field);
	revfs_put(field);
	return public;
}

/* Call this before looking at any mode for a new set. */
void revfs_set_make_public(struct revfs_set *set, struct revfs_tree *tree)
{
	set->public = true;
	WRITE_ONCE(tree->counts_access_changes, true);
	/* Either we see a new mode, or its change is counted; pairs with revfs_access_changed(). */
	smp_mb();
	set->access_changes = atomic_long_read_acquire(&tree->access_changes);
}

/* Whether a mode may have been changed between the set's opening and the values read so far. */
bool revfs_set_access_has_changed(const struct revfs_set *set)
{
	/* A value that was written after a chmod comes with that chmod's count. */
	smp_rmb();
	return atomic_long_read_acquire(&revfs_tree_of(revfs_set_top(set))->access_changes) !=
	       set->access_changes;
}
