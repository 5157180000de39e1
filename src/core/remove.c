// SPDX-License-Identifier: GPL-2.0
/*
 * Removal has three phases.
 *
 * 1. Detach, under the locks. No lookup finds the nodes and no call can begin,
 *    but calls in progress go on.
 * 2. Drain, outside them. The provider's code has left, and its open files are
 *    released. Inodes and holders of references still reach the nodes.
 * 3. The last reference and a grace period free each node.
 */
#include <linux/device.h>

#include "core/guard.h"

/* Tell the observers that @node is dead. The caller holds no directory's lock. */
void revfs_announce_gone(struct revfs_node *node, struct revfs_drain *drain)
{
	bool top = node == drain->top;
	struct revfs_event event = {
		.type = top ? REVFS_EV_GONE_TOP : REVFS_EV_GONE,
		.node = node,
		.dir = revfs_parent(node),
		.name = "",
	};

	revfs_emit(&event, top ? drain->origin : NULL);
}

/* Like revfs_announce_gone(), after revfs_erase() in an editable tree, which has no drains. */
void revfs_announce_erased(struct revfs_node *node, struct revfs_observer *origin)
{
	revfs_announce_gone(node, &(struct revfs_drain){ .top = node, .origin = origin });
}

static void revfs_remove_lazy(struct revfs_node *node, struct revfs_drain *drain)
{
	if (revfs_lazy_ops_of(node))
		revfs_lazy_ops_of(node)->remove(revfs_as_dir(node), drain);
}

static void revfs_detach_descendants(struct revfs_drain *drain)
{
	struct revfs_node *top = drain->top, *node, *next;

	for (node = revfs_walk(top, NULL, true); node != top; node = next) {
		struct revfs_dir *dir = revfs_parent(node);

		next = revfs_walk(top, revfs_hold(node), true);
		revfs_remove_lazy(node, drain);
		down_write(&dir->rwsem);
		revfs_erase(node, drain, NULL);
		up_write(&dir->rwsem);
		revfs_announce_gone(node, drain);
		revfs_vacate_and_put(node);
	}
}

/* Make the top invisible first, so that no walk by path finds it half empty. */
static void revfs_detach_dir(struct revfs_drain *drain, struct revfs_dir *dir)
{
	struct revfs_node *top = drain->top;
	bool visible = revfs_is_visible(top);

	revfs_end_generation(top, drain);
	up_write(&dir->rwsem);
	revfs_detach_descendants(drain);
	revfs_remove_lazy(top, drain);
	down_write(&dir->rwsem);
	if (visible)
		revfs_announce(REVFS_EV_DELETE, top, drain->origin);
}

/*
 * The rest of phase 1, once the caller has locked @dir and the tree: exclusively if
 * drain->top is a directory. Unlocks both. False if the node was dead already.
 */
static bool revfs_detach_locked(struct revfs_drain *drain, struct revfs_dir *dir)
{
	struct revfs_node *top = drain->top;
	bool alive = top->state != REVFS_STATE_DEAD;

	revfs_drain_begin(drain);
	if (alive) {
		if (revfs_is_dir(top))
			revfs_detach_dir(drain, dir);
		revfs_erase(top, drain, drain->origin);
	}
	up_write(&dir->rwsem);
	if (alive)
		revfs_announce_gone(top, drain);
	if (revfs_is_dir(top))
		up_write(&dir->tree->rwsem);
	else
		up_read(&dir->tree->rwsem);
	return alive;
}

/* Phase 1 for drain->top, which the caller holds. False if it was dead already. */
static bool revfs_detach(struct revfs_drain *drain)
{
	struct revfs_tree *tree = revfs_tree_of(drain->top);
	struct revfs_dir *dir;

	if (revfs_is_dir(drain->top))
		down_write(&tree->rwsem);
	else
		down_read(&tree->rwsem);
	dir = revfs_parent(drain->top);
	down_write(&dir->rwsem);
	return revfs_detach_locked(drain, dir);
}

/* Empty a tree for good. Its root stays, for the mounts that are left. */
void revfs_remove_all(struct revfs_tree *tree)
{
	struct revfs_node *root = &tree->root.node;
	struct revfs_drain drain = { .top = root };

	down_write(&tree->rwsem);
	revfs_drain_begin(&drain);
	down_write(&tree->root.rwsem);
	revfs_end_generation(root, &drain);
	revfs_set_state(root, REVFS_STATE_DEAD);
	up_write(&tree->root.rwsem);
	revfs_detach_descendants(&drain);
	revfs_announce_gone(root, &drain);
	up_write(&tree->rwsem);

	revfs_drain_wait(&drain);
	revfs_drain_flush(tree);
}

/**
 * revfs_remove_self() - remove a node from inside a callback that belongs to it
 * @node: the callback's node, or an ancestor
 *
 * As revfs_remove(), but it does not wait for the calling callback, and it says
 * who may free what the callbacks use: of several that race, one at most.
 *
 * Context: A show, store, read or write callback, or a tree's hook. Sleeps.
 * Return: 0 if this call removed the node, no other callback is left, and its
 * files, the caller's included, have been released. -ENOENT if someone else
 * removed it. -EBUSY if this call did, but could not wait for a callback that
 * is itself waiting for the caller; revfs_remove_async() can finish the job.
 */
int revfs_remove_self(struct revfs_node *node)
{
	struct revfs_drain drain = { .top = node };
	int err = revfs_check_removable(node);
	bool removed, drained;

	if (err)
		return err;
	revfs_hold(node);
	removed = revfs_detach(&drain);
	drained = revfs_drain_wait(&drain);
	revfs_put(node);
	if (!removed)
		return -ENOENT;
	return drained ? 0 : -EBUSY;
}
EXPORT_SYMBOL_GPL(revfs_remove_self);

/* Finish draining every removed child of @dir that had this name. */
static void revfs_drain_removed(struct revfs_node *dir, const char *name)
{
	struct revfs_node *node;
	u64 ino = 0;

	if (!revfs_backlog_update(dir))
		return;
	while ((node = revfs_backlog_find_removed(dir, name, ino))) {
		if (IS_ERR(node))
			continue;
		ino = node->ino;
		revfs_remove(node);
		revfs_put(node);
	}
}

/**
 * revfs_remove_by_name() - remove a child and all below it
 * @parent: the directory, which must not be a tagged one
 * @name: the child's name
 *
 * If another task has just removed that name, this still waits for its callbacks.
 *
 * Context: As revfs_remove().
 * Return: 0 if this call removed it, -ENOENT if not, or the arguments' error.
 * From a callback, -EBUSY as for revfs_remove_self().
 */
int revfs_remove_by_name(struct revfs_node *parent, const char *name)
{
	int err = revfs_check_dir(parent);
	struct revfs_drain drain = { };
	struct revfs_dir *dir;
	size_t len;

	if (err)
		return err;
	if (!name)
		return -EINVAL;
	dir = revfs_as_dir(parent);
	len = strlen(name);
	if (parent->tagged || revfs_lazy_find(dir, name, len) >= 0)
		return -EINVAL;
	revfs_lock_dir(dir);
	drain.top = revfs_index_find(dir, NULL, name, len);
	if (!drain.top) {
		revfs_unlock_dir(dir);
		/* Only now, since a name that is found is valid. */
		err = revfs_check_name(name);
		if (err)
			return err;
		revfs_drain_removed(parent, name);
		return -ENOENT;
	}
	revfs_hold(drain.top);
	if (revfs_is_dir(drain.top)) {
		revfs_unlock_dir(dir);
		err = revfs_remove_self(drain.top);
	} else {
		revfs_detach_locked(&drain, dir);
		err = revfs_drain_wait(&drain) ? 0 : -EBUSY;
	}
	revfs_put(drain.top);
	return err;
}
EXPORT_SYMBOL_GPL(revfs_remove_by_name);

/**
 * revfs_remove_async() - remove a node without waiting for its callbacks
 * @node: the node
 * @done: optional: called when revfs_remove() would have returned
 * @arg: for @done
 *
 * The names are gone and no new callback begins once this returns. @done runs
 * in a worker and may sleep; revfs_tree_destroy() and revfs_await_removals() wait
 * for it.
 *
 * Context: May sleep, under any lock of the provider's. May be called from a callback.
 * Return: 0. For NULL, an ERR_PTR, the root or a part of an object, an error, and @done
 * is not called. With REVFS_OPTIONAL, an ERR_PTR with a @done gives 0, and @done is called.
 */
int revfs_remove_async(struct revfs_node *node, void (*done)(void *arg), void *arg)
{
	struct revfs_drain drain = { .top = node };
	int err = revfs_check_removable(node);

	if (err)
		return err;
	revfs_hold(node);
	revfs_detach(&drain);
	revfs_drain_async(&drain, done, arg);
	revfs_put(node);
	return 0;
}
EXPORT_SYMBOL_GPL(revfs_remove_async);

/**
 * revfs_await_removals() - wait for the work of revfs_remove_async()
 * @node: any node of the tree
 *
 * A module that has called revfs_remove_async() in the common tree must call this
 * before it unloads. It waits for all such removals in the tree.
 *
 * Context: As revfs_tree_destroy().
 */
void revfs_await_removals(struct revfs_node *node)
{
	if (!revfs_check_node(node))
		revfs_drain_flush(revfs_tree_of(node));
}
EXPORT_SYMBOL_GPL(revfs_await_removals);

static void revfs_devm_action(void *node)
{
	revfs_remove(node);
	revfs_put(node);
}

/**
 * devm_revfs_tie() - remove a subtree when a device is unbound
 * @dev: the device
 * @node: the result of a create call
 *
 * The node may also be removed earlier, by any means.
 *
 * Context: May sleep.
 * Return: @node, or an ERR_PTR, and then the node has been removed.
 */
struct revfs_node *devm_revfs_tie(struct device *dev, struct revfs_node *node)
{
	int err = revfs_check_node(node);

	if (!err)
		err = devm_add_action_or_reset(dev, revfs_devm_action, revfs_hold(node));
	return err ? ERR_PTR(err) : node;
}
EXPORT_SYMBOL_GPL(devm_revfs_tie);
