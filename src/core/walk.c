// SPDX-License-Identifier: GPL-2.0
/* Iterating: over a directory for readdir and scans, and over a subtree, however deep. */
#include "core/tree.h"

static void revfs_copy_children(struct revfs_dir *dir, const void *tag, u32 cookie,
				struct revfs_listing *listing, bool hold)
{
	struct revfs_node *node = revfs_index_from(dir, tag, cookie);

	for (; revfs_index_has(dir, tag, node); node = revfs_index_next(node)) {
		struct revfs_entry *entry;

		if (!revfs_is_visible(node))
			continue;
		entry = revfs_add_entry(listing, revfs_name(dir, node));
		if (!entry)
			break;
		entry->node = hold ? revfs_hold(node) : NULL;
		entry->ino = node->ino;
		entry->cookie = node->cookie;
		entry->type = S_DT(READ_ONCE(node->mode));
		if (hold && revfs_is_dir(node))
			break;
	}
}

/*
 * The one iterator over a directory: copy the next visible entries from @cookie
 * on, lazy children first. None means the end. With @hold, each entry holds
 * its node if it has one, and a directory ends the run, since the caller will go
 * down into it.
 */
void revfs_copy_entries(struct revfs_dir *dir, const void *tag, u32 cookie,
			struct revfs_listing *listing, bool hold)
{
	const struct revfs_lazy_ops *lazy = revfs_lazy_ops_of(&dir->node);
	unsigned int index = revfs_lazy_index(max_t(u32, cookie, REVFS_FIRST_COOKIE));

	listing->count = 0;
	listing->used = 0;
	down_read(&dir->rwsem);
	if (!revfs_has_left(dir, tag) && (!lazy || lazy->list(dir, index, listing, hold)))
		revfs_copy_children(dir, tag, cookie, listing, hold);
	up_read(&dir->rwsem);
}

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
