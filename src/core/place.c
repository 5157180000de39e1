// SPDX-License-Identifier: GPL-2.0
/*
 * Names appearing and vanishing, and the revisions that say so.
 *
 * Every revision rises under the directory's lock, and every stamp is taken
 * under it. The lockless check in ->d_revalidate() needs no barrier: a walk
 * that begins after a change has returned is ordered after the store by
 * whatever told it so.
 */
#include "core/guard.h"

/* The lockdep subclass of a directory being removed; a move uses 0 and 1. */
#define REVFS_LOCK_VICTIM	2

/* Every negative dentry in @dir is now in doubt. @node is NULL for a lazy child. */
void revfs_name_appears(struct revfs_dir *dir, struct revfs_node *node)
{
	lockdep_assert_held_write(&dir->rwsem);

	WRITE_ONCE(dir->rev, dir->rev + REVFS_REV_STEP);
	if (unlikely(dir->node.tagged))
		revfs_tagged_attrs(node)->appeared = dir->rev;
}

/* Every positive dentry of @node is now in doubt. */
void revfs_node_leaves(struct revfs_node *node)
{
	struct revfs_mirror *mirror, *next;

	lockdep_assert_held_write(&revfs_parent(node)->rwsem);

	WRITE_ONCE(node->rev, node->rev + REVFS_REV_STEP);
	/* An inode that comes after this test cannot get a dentry until we unlock. */
	if (RB_EMPTY_ROOT(&node->mirrors))
		return;
	spin_lock(&node->lock);
	rbtree_postorder_for_each_entry_safe(mirror, next, &node->mirrors, rb)
		mirror->observer->ops->leave(mirror);
	spin_unlock(&node->lock);
}

/* @dir gained (@delta is 1) or lost (-1) a child, which counts only if it is not hidden. */
void revfs_children_changed(struct revfs_dir *dir, const struct revfs_node *child, int delta)
{
	const struct revfs_attrs *attrs = dir->node.attrs;
	s64 now = revfs_now();

	lockdep_assert_held_write(&dir->rwsem);

	if (child->state != REVFS_STATE_LIVE)
		return;
	spin_lock(&dir->node.lock);
	if (revfs_is_dir(child))
		dir->subdirs += delta;
	/* Within one tick of the clock, another file changes nothing that the inodes show. */
	if (revfs_is_dir(child) || attrs->mtime != now || attrs->ctime != now)
		revfs_touch(&dir->node, true);
	spin_unlock(&dir->node.lock);
}

void revfs_set_state(struct revfs_node *node, enum revfs_state state)
{
	lockdep_assert_held_write(&(revfs_parent(node) ?: revfs_as_dir(node))->rwsem);

	spin_lock(&node->lock);
	WRITE_ONCE(node->state, state);
	revfs_touch(node, false);
	spin_unlock(&node->lock);
}

void revfs_begin_generation(struct revfs_dir *dir, struct revfs_node *node)
{
	/*
	 * An open through /proc/self/fd takes no lock of ours. Once it sees the new
	 * generation it must see what the provider set up; pairs with __revfs_enter().
	 */
	smp_store_release(&node->gen, node->gen + 1);
	revfs_name_appears(dir, node);
}

/* Make @node invisible, if it is not yet. @drain is NULL in a tree that has no provider. */
void revfs_end_generation(struct revfs_node *node, struct revfs_drain *drain)
{
	if (!revfs_is_visible(node))
		return;
	WRITE_ONCE(node->gen, node->gen + 1);
	if (!revfs_is_root(node))
		revfs_node_leaves(node);
	if (drain)
		revfs_drain_add(drain, node);
	/* A poller has an inode from a lookup, which the directory's lock has ordered before us. */
	if (!RB_EMPTY_ROOT(&node->mirrors))
		revfs_wake(node);
}

/* Return a new node's tag. An inherited tag is copied only now, under the tree's lock. */
static const void *revfs_inherit_tag(const struct revfs_dir *dir, struct revfs_node *node)
{
	if (likely(!node->has_tag))
		return NULL;
	if (!dir->node.tagged)
		revfs_tagged_attrs(node)->tag = revfs_tag_of(&dir->node);
	return revfs_tagged_attrs(node)->tag;
}

/* Put new nodes in @dir, all or none. The tree takes references of its own. */
int revfs_insert(struct revfs_dir *dir, struct revfs_node **nodes, size_t count,
	       struct revfs_observer *origin)
{
	size_t i;
	int err;

	if (dir->node.state == REVFS_STATE_DEAD)
		return -ENOENT;
	for (i = 0; i < count; i++) {
		err = revfs_index_reserve(dir, revfs_inherit_tag(dir, nodes[i]),
					  revfs_name(dir, nodes[i]), &nodes[i]->cookie);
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
		if (node->state == REVFS_STATE_LIVE && revfs_is_visible(&dir->node)) {
			/* Nobody can reach a new directory yet, so its own lock is not needed. */
			if (revfs_is_dir(node))
				revfs_as_dir(node)->lazy_state = REVFS_STATE_LIVE;
			revfs_begin_generation(dir, node);
			revfs_announce(REVFS_EV_CREATE, node, origin);
		}
	}
	return 0;
}

/* Like revfs_insert(), for a caller that holds no lock. */
int revfs_add(struct revfs_dir *dir, struct revfs_node **nodes, size_t count)
{
	int err;

	revfs_lock_dir(dir);
	err = revfs_insert(dir, nodes, count, NULL);
	revfs_unlock_dir(dir);
	return err;
}

/*
 * Take a file or an empty directory out of its locked parent, and drop the
 * tree's reference; the caller has another. A directory dies under its own
 * lock too, which decides the race with a create inside it.
 */
int revfs_erase(struct revfs_node *node, struct revfs_drain *drain, struct revfs_observer *origin)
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
		if (revfs_is_visible(node))
			revfs_announce(REVFS_EV_DELETE, node, origin);
		revfs_end_generation(node, drain);
		revfs_index_erase(dir, node);
		revfs_children_changed(dir, node, -1);
		revfs_set_state(node, REVFS_STATE_DEAD);
		if (unlikely(revfs_kind_of(node)->erased))
			revfs_kind_of(node)->erased(node);
		revfs_put(node);
	}
	if (victim)
		up_write(&victim->rwsem);
	return err;
}
