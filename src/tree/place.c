// SPDX-License-Identifier: GPL-2.0
/*
 * Names appearing and vanishing, and the revisions that say so.
 *
 * Every revision rises under the directory's lock, and every stamp is taken
 * under it. The lockless check in ->d_revalidate() needs no barrier: a walk
 * that begins after a change has returned is ordered after the store by
 * whatever told it so.
 */
#include <linux/fs.h>
#include <linux/sched.h>

#include "tree/call.h"

/* The lockdep subclass of a directory being removed; a move uses 0 and 1. */
#define REVFS_LOCK_VICTIM	2

/* Every negative dentry in @dir is now in doubt. */
void revfs_name_appears(struct revfs_dir *dir)
{
	lockdep_assert_held_write(&dir->rwsem);

	WRITE_ONCE(dir->rev, dir->rev + REVFS_REV_STEP);
}

/* Every positive dentry of @node is now in doubt. */
void revfs_node_leaves(struct revfs_node *node)
{
	lockdep_assert_held_write(&revfs_parent(node)->rwsem);

	WRITE_ONCE(node->rev, node->rev + REVFS_REV_STEP);
}

/* @dir gained (@delta is 1) or lost (-1) a child, unless that is a withheld one. */
void revfs_children_changed(struct revfs_dir *dir, const struct revfs_node *child, int delta)
{
	lockdep_assert_held_write(&dir->rwsem);

	if (child->state != REVFS_LIVE)
		return;
	spin_lock(&dir->node.lock);
	if (revfs_is_dir(child))
		dir->subdirs += delta;
	revfs_touch(&dir->node, true);
	spin_unlock(&dir->node.lock);
}

static void revfs_set_state(struct revfs_node *node, enum revfs_state state)
{
	spin_lock(&node->lock);
	WRITE_ONCE(node->state, state);
	revfs_touch(node, false);
	spin_unlock(&node->lock);
}

static void revfs_reveal(struct revfs_dir *dir, struct revfs_node *node)
{
	WRITE_ONCE(node->gen, node->gen + 1);
	revfs_name_appears(dir);
}

/* End the node's generation, if it is seen. Without a @drain, it has no callbacks. */
void revfs_conceal(struct revfs_node *node, struct revfs_drain *drain)
{
	if (!revfs_is_seen(node))
		return;
	WRITE_ONCE(node->gen, node->gen + 1);
	if (!revfs_is_root(node))
		revfs_node_leaves(node);
	if (drain)
		revfs_drain_add(drain, node);
	revfs_wake(node);
}

/* Put new nodes in @dir, all or none. The tree takes references of its own. */
int revfs_link(struct revfs_dir *dir, struct revfs_node **nodes, size_t count,
	       struct revfs_observer *origin)
{
	size_t i;
	int err;

	if (dir->node.state == REVFS_DEAD)
		return -ENOENT;
	for (i = 0; i < count; i++) {
		err = revfs_index_reserve(dir, revfs_name(dir, nodes[i]), &nodes[i]->cookie);
		if (err) {
			while (i--)
				revfs_index_erase(dir, nodes[i]);
			return err;
		}
		revfs_index_insert(dir, nodes[i]);
	}
	for (i = 0; i < count; i++) {
		struct revfs_node *node = revfs_hold(nodes[i]);

		revfs_children_changed(dir, node, 1);
		if (node->state == REVFS_LIVE && revfs_is_seen(&dir->node)) {
			revfs_reveal(dir, node);
			revfs_announce(REVFS_EV_CREATE, node, origin);
		}
	}
	return 0;
}

/*
 * Take a file or an empty directory out of its locked parent, and drop the
 * tree's reference; the caller has another. A directory dies under its own
 * lock too, which settles the race with a create inside it.
 */
int revfs_unlink(struct revfs_node *node, struct revfs_drain *drain, struct revfs_observer *origin)
{
	struct revfs_dir *victim = revfs_is_dir(node) ? revfs_as_dir(node) : NULL;
	struct revfs_dir *dir = revfs_parent(node);
	int err = 0;

	if (victim)
		down_write_nested(&victim->rwsem, REVFS_LOCK_VICTIM);
	if (victim && !RB_EMPTY_ROOT(&victim->children)) {
		err = -ENOTEMPTY;
	} else {
		/* Before the link count drops, so that IN_DELETE_SELF comes second. */
		if (revfs_is_seen(node))
			revfs_announce(REVFS_EV_DELETE, node, origin);
		revfs_conceal(node, drain);
		revfs_index_erase(dir, node);
		revfs_children_changed(dir, node, -1);
		revfs_set_state(node, REVFS_DEAD);
		revfs_put(node);
	}
	if (victim)
		up_write(&victim->rwsem);
	return err;
}

/* The first of @node and its later siblings that the walk takes in. */
static struct revfs_node *revfs_walk_skip(struct revfs_node *node, bool withheld_too)
{
	while (node && !withheld_too && node->state == REVFS_WITHHELD)
		node = revfs_index_next(node);
	return node;
}

/*
 * The descendant of @top that follows @prev, children before their parent;
 * start with NULL. It ends with @top itself, and uses no stack.
 */
struct revfs_node *revfs_walk(struct revfs_node *top, struct revfs_node *prev, bool withheld_too)
{
	struct revfs_node *node = top, *child;

	cond_resched();
	if (prev) {
		node = revfs_walk_skip(revfs_index_next(prev), withheld_too);
		if (!node)
			return &revfs_parent(prev)->node;
	}
	while (revfs_is_dir(node)) {
		child = revfs_walk_skip(revfs_index_from(revfs_as_dir(node), 0), withheld_too);
		if (!child)
			break;
		node = child;
	}
	return node;
}

static void revfs_publish_locked(struct revfs_node *top, struct revfs_observer *origin)
{
	struct revfs_dir *dir = revfs_parent(top);
	bool seen = revfs_is_seen(&dir->node);
	struct revfs_node *node = NULL;

	/* From the bottom up: whoever finds the top finds all of it. */
	while (seen && (node = revfs_walk(top, node, false)) != top) {
		struct revfs_dir *parent = revfs_parent(node);

		down_write(&parent->rwsem);
		revfs_reveal(parent, node);
		up_write(&parent->rwsem);
	}
	down_write(&dir->rwsem);
	revfs_set_state(top, REVFS_LIVE);
	revfs_children_changed(dir, top, 1);
	if (seen) {
		revfs_reveal(dir, top);
		revfs_announce(REVFS_EV_CREATE, top, origin);
	}
	up_write(&dir->rwsem);
}

int revfs_publish_from(struct revfs_node *node, struct revfs_observer *origin)
{
	struct revfs_tree *tree = revfs_tree_of(node);
	int err = 0;

	down_write(&tree->rwsem);
	if (node->state == REVFS_DEAD)
		err = -ENOENT;
	else if (node->state == REVFS_WITHHELD)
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
 * Return: 0, also if it was not hidden, or -ENOENT if it was removed.
 */
int revfs_publish(struct revfs_node *node)
{
	return revfs_check_node(node) ?: revfs_publish_from(node, NULL);
}
EXPORT_SYMBOL_GPL(revfs_publish);

static void revfs_hide_locked(struct revfs_node *top, struct revfs_drain *drain)
{
	struct revfs_dir *dir = revfs_parent(top);
	struct revfs_node *node = NULL;

	down_write(&dir->rwsem);
	if (revfs_is_seen(top))
		revfs_announce(REVFS_EV_DELETE, top, NULL);
	revfs_conceal(top, drain);
	revfs_children_changed(dir, top, -1);
	revfs_set_state(top, REVFS_WITHHELD);
	up_write(&dir->rwsem);

	/* A walk from a cwd or a dirfd never checks the ancestors. */
	while ((node = revfs_walk(top, node, false)) != top) {
		dir = revfs_parent(node);
		down_write(&dir->rwsem);
		revfs_conceal(node, drain);
		up_write(&dir->rwsem);
	}
}

/**
 * revfs_hide() - take a node and all below it out of sight
 * @node: the node
 *
 * To user space this is a removal: it waits for callbacks as revfs_remove()
 * does, and files that are open get ENODEV for good. The name stays taken.
 *
 * Context: As revfs_remove().
 * Return: 0, also if it was hidden; -ENOENT if it was removed; -EINVAL for the
 * root. From a callback, -EBUSY if it is hidden but not drained; see revfs_remove_self().
 */
int revfs_hide(struct revfs_node *node)
{
	struct revfs_drain drain = { .top = node };
	int err = revfs_check_node(node);
	struct revfs_tree *tree;

	if (err || revfs_is_root(node))
		return err ?: -EINVAL;
	tree = revfs_tree_of(revfs_hold(node));
	down_write(&tree->rwsem);
	revfs_drain_begin(&drain);
	if (node->state == REVFS_DEAD)
		err = -ENOENT;
	else if (node->state == REVFS_LIVE)
		revfs_hide_locked(node, &drain);
	up_write(&tree->rwsem);
	if (!revfs_drain_wait(&drain) && !err)
		err = -EBUSY;
	revfs_put(node);
	return err;
}
EXPORT_SYMBOL_GPL(revfs_hide);
