// SPDX-License-Identifier: GPL-2.0
/* Showing and hiding a whole subtree in one step. */
#include "core/guard.h"

static void revfs_set_lazy_visible(struct revfs_node *node, bool visible, struct revfs_drain *drain)
{
	if (revfs_lazy_ops_of(node))
		revfs_lazy_ops_of(node)->set_visible(revfs_as_dir(node), visible, drain);
}

void revfs_publish_locked(struct revfs_node *top, struct revfs_observer *origin)
{
	struct revfs_dir *dir = revfs_parent(top);
	bool visible = revfs_is_visible(&dir->node);
	struct revfs_node *node = NULL;

	/* Publish from the bottom up, so that whoever finds the top finds the whole subtree. */
	while (visible && (node = revfs_walk(top, node, false)) != top) {
		struct revfs_dir *parent = revfs_parent(node);

		revfs_set_lazy_visible(node, true, NULL);
		down_write(&parent->rwsem);
		revfs_begin_generation(parent, node);
		up_write(&parent->rwsem);
	}
	if (visible)
		revfs_set_lazy_visible(top, true, NULL);
	down_write(&dir->rwsem);
	revfs_set_state(top, REVFS_STATE_LIVE);
	revfs_children_changed(dir, top, 1);
	if (visible) {
		revfs_begin_generation(dir, top);
		revfs_announce(REVFS_EV_CREATE, top, origin);
	}
	up_write(&dir->rwsem);
}

int revfs_publish_from(struct revfs_node *node, struct revfs_observer *origin)
{
	struct revfs_tree *tree = revfs_tree_of(node);
	int err = 0;

	down_write(&tree->rwsem);
	if (node->state == REVFS_STATE_DEAD)
		err = -ENOENT;
	else if (node->state == REVFS_STATE_HIDDEN)
		revfs_publish_locked(node, origin);
	up_write(&tree->rwsem);
	return err;
}

/**
 * revfs_publish() - show a node that was created hidden, or unhide one
 * @node: the node
 *
 * It appears in one step with all below it, except what is hidden itself.
 *
 * Context: May sleep. May be called from a callback.
 * Return: 0, also if it was not hidden; -ENOENT if it was removed; -EINVAL for a
 * field or subdirectory of an object, which revfs_update_object() shows.
 */
int revfs_publish(struct revfs_node *node)
{
	int err = revfs_check_node(node);

	if (err)
		return err;
	return node->fixed ? -EINVAL : revfs_publish_from(node, NULL);
}
EXPORT_SYMBOL_GPL(revfs_publish);

void revfs_hide_locked(struct revfs_node *top, struct revfs_drain *drain)
{
	struct revfs_dir *dir = revfs_parent(top);
	struct revfs_node *node = NULL;

	down_write(&dir->rwsem);
	if (revfs_is_visible(top))
		revfs_announce(REVFS_EV_DELETE, top, NULL);
	revfs_end_generation(top, drain);
	revfs_children_changed(dir, top, -1);
	revfs_set_state(top, REVFS_STATE_HIDDEN);
	up_write(&dir->rwsem);
	revfs_set_lazy_visible(top, false, drain);

	/* Hide each descendant too: a walk from a cwd or a dirfd never checks the ancestors. */
	while ((node = revfs_walk(top, node, false)) != top) {
		dir = revfs_parent(node);
		down_write(&dir->rwsem);
		revfs_end_generation(node, drain);
		up_write(&dir->rwsem);
		revfs_set_lazy_visible(node, false, drain);
	}
}

/**
 * revfs_hide() - take a node and all below it out of sight
 * @node: the node
 *
 * To user space this is a removal: it waits for callbacks as revfs_remove()
 * does, and files that are open get ENODEV for good. The name stays taken.
 *
 * Context: As revfs_remove(). It does not wait for a node that another task
 * moves out of the subtree before it returns.
 * Return: 0, also if it was hidden; -ENOENT if it was removed; -EINVAL for the
 * root or a part of an object. From a callback, -EBUSY if it is hidden but not
 * drained; see revfs_remove_self().
 */
int revfs_hide(struct revfs_node *node)
{
	struct revfs_drain drain = { .top = node };
	int err = revfs_check_removable(node);
	struct revfs_tree *tree;

	if (err)
		return err;
	tree = revfs_tree_of(revfs_hold(node));
	down_write(&tree->rwsem);
	revfs_drain_begin(&drain);
	if (node->state == REVFS_STATE_DEAD)
		err = -ENOENT;
	else if (node->state == REVFS_STATE_LIVE)
		revfs_hide_locked(node, &drain);
	up_write(&tree->rwsem);
	if (!revfs_drain_wait(&drain) && !err)
		err = -EBUSY;
	revfs_put(node);
	return err;
}
EXPORT_SYMBOL_GPL(revfs_hide);
