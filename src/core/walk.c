// SPDX-License-Identifier: GPL-2.0
/* Visiting every node of a subtree, however deep. */
#include <linux/sched.h>

#include "core/tree.h"

/* Step from @node over hidden siblings, unless the walk is to visit those too. */
static struct revfs_node *revfs_walk_skip(struct revfs_node *node, bool hidden_too)
{
	while (node && !hidden_too && node->state == REVFS_STATE_HIDDEN)
		node = revfs_index_next(node);
	return node;
}

/*
 * The descendant of @top that follows @prev, children before their parent;
 * start with NULL. It ends with @top itself, and uses no stack.
 */
struct revfs_node *revfs_walk(struct revfs_node *top, struct revfs_node *prev, bool hidden_too)
{
	struct revfs_node *node = top, *child;

	lockdep_assert_held_write(&revfs_tree_of(top)->rwsem);

	cond_resched();
	if (prev) {
		node = revfs_walk_skip(revfs_index_next(prev), hidden_too);
		if (!node)
			return &revfs_parent(prev)->node;
	}
	while (revfs_is_dir(node)) {
		child = rb_entry_safe(rb_first(&revfs_as_dir(node)->children), typeof(*child), rb);
		child = revfs_walk_skip(child, hidden_too);
		if (!child)
			break;
		node = child;
	}
	return node;
}
