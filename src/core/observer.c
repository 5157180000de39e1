// SPDX-License-Identifier: GPL-2.0
/*
 * Telling mounts of changes.
 *
 * Events are delivered by the task that makes the change, under its locks.
 * That keeps them in order and needs no queue that could overflow or fail to
 * allocate. Only revfs_notify(), which may run in an interrupt, is deferred.
 */
#include "core/tree.h"

#ifndef NOTRACE
#define CREATE_TRACE_POINTS
#endif
#include "core/trace.h"

void revfs_observe(struct revfs_tree *tree, struct revfs_observer *observer)
{
	down_write(&tree->rwsem);
	list_add_tail(&observer->entry, &tree->observers);
	up_write(&tree->rwsem);
}

/* No event is being delivered to @observer after this. Its mirrors are still refreshed. */
void revfs_unobserve(struct revfs_tree *tree, struct revfs_observer *observer)
{
	down_write(&tree->rwsem);
	list_del(&observer->entry);
	up_write(&tree->rwsem);
}

static bool revfs_mirror_less(struct rb_node *a, const struct rb_node *b)
{
	return revfs_mirror_cmp(rb_entry(a, struct revfs_mirror, rb)->observer, b) < 0;
}

/* Mirrors are in an rbtree, because at each event every observer looks up its own mirror. */
void revfs_mirror_add(struct revfs_node *node, struct revfs_mirror *mirror)
{
	lockdep_assert_held(&node->lock);

	rb_add(&mirror->rb, &node->mirrors, revfs_mirror_less);
}

/* @mirror need not have been added, if it was set up with RB_CLEAR_NODE(). */
void revfs_mirror_del(struct revfs_node *node, struct revfs_mirror *mirror)
{
	spin_lock(&node->lock);
	if (!RB_EMPTY_NODE(&mirror->rb))
		rb_erase(&mirror->rb, &node->mirrors);
	spin_unlock(&node->lock);
}

void revfs_refresh(struct revfs_node *node)
{
	struct revfs_mirror *mirror, *next;

	lockdep_assert_held(&node->lock);

	if (RB_EMPTY_ROOT(&node->mirrors))
		return;
	rbtree_postorder_for_each_entry_safe(mirror, next, &node->mirrors, rb)
		mirror->observer->ops->refresh(mirror, node);
}

void revfs_wake(struct revfs_node *node)
{
	struct revfs_mirror *mirror, *next;

	spin_lock(&node->lock);
	rbtree_postorder_for_each_entry_safe(mirror, next, &node->mirrors, rb)
		mirror->observer->ops->wake(mirror);
	spin_unlock(&node->lock);
}

static __always_inline void __revfs_emit(const struct revfs_event *event,
					 struct revfs_observer *origin)
{
	struct revfs_tree *tree = event->dir ? event->dir->tree : revfs_tree_of(event->node);
	struct revfs_observer *observer;

	lockdep_assert_held(&tree->rwsem);

	trace_revfs_change(event);
	list_for_each_entry(observer, &tree->observers, entry) {
		if (observer != origin)
			observer->ops->event(observer, event);
		/* User namespaces may have made any number of mounts. */
		if (unlikely(need_resched()))
			cond_resched();
	}
}

/* Tell every observer except @origin: the change came through it, so the VFS tells it. */
void revfs_emit(const struct revfs_event *event, struct revfs_observer *origin)
{
	__revfs_emit(event, origin);
}

/* Send an event for the node's present name. The caller has locked its directory. */
void revfs_announce(enum revfs_event_type type, struct revfs_node *node,
		    struct revfs_observer *origin)
{
	struct revfs_dir *dir = revfs_parent(node);
	struct revfs_event event = {
		.type = type,
		.node = node,
		.dir = dir,
		.name = dir ? revfs_name(dir, node) : "",
	};

	__revfs_emit(&event, origin);
}

/* Like revfs_announce(), for a caller that holds no lock. An invisible node is passed over. */
void revfs_announce_unlocked(enum revfs_event_type type, struct revfs_node *node,
			     struct revfs_observer *origin)
{
	struct revfs_tree *tree = revfs_tree_of(node);
	struct revfs_dir *dir;

	if (!tree->announces)
		return;
	down_read(&tree->rwsem);
	dir = revfs_parent(node);
	if (dir)
		down_read(&dir->rwsem);
	if (revfs_is_visible(node))
		revfs_announce(type, node, origin);
	if (dir)
		up_read(&dir->rwsem);
	up_read(&tree->rwsem);
}

/* Unmap the file's pages from every mapping. The caller holds no lock of the tree. */
void revfs_revoke(struct revfs_node *node)
{
	struct revfs_event event = { .type = REVFS_EV_REVOKE, .node = node, .name = "" };
	struct revfs_tree *tree = revfs_tree_of(node);

	down_read(&tree->rwsem);
	revfs_emit(&event, NULL);
	up_read(&tree->rwsem);
}

bool revfs_is_watched(struct revfs_dir *dir)
{
	struct revfs_observer *observer;

	lockdep_assert_held(&dir->tree->rwsem);

	list_for_each_entry(observer, &dir->tree->observers, entry) {
		if (observer->ops->watches(observer, dir))
			return true;
	}
	return false;
}

void revfs_notify_work(struct work_struct *work)
{
	struct revfs_tree *tree = container_of(work, struct revfs_tree, notify_work);
	struct llist_node *list = llist_reverse_order(llist_del_all(&tree->notified));
	struct revfs_node *node, *next;

	llist_for_each_entry_safe(node, next, list, notified) {
		/*
		 * Fully ordered: we are done with ->notified before it is used
		 * again, and a notify that found the bit set is covered below.
		 */
		atomic_fetch_andnot(REVFS_NOTIFY_PENDING, &node->changes);
		if (revfs_lazy_ops_of(node)) {
			revfs_lazy_ops_of(node)->notified(revfs_as_dir(node));
		} else {
			revfs_wake(node);
			revfs_announce_unlocked(REVFS_EV_MODIFY, node, NULL);
		}
		revfs_put(node);
		cond_resched();
	}
	revfs_put(&tree->root.node);
}

/* Have the worker look at a file, or at a directory's lazy children. Safe in an interrupt. */
void revfs_queue_notified(struct revfs_node *node)
{
	struct revfs_tree *tree;

	if (atomic_fetch_or(REVFS_NOTIFY_PENDING, &node->changes) & REVFS_NOTIFY_PENDING)
		return;
	tree = revfs_tree_of(node);
	llist_add(&revfs_hold(node)->notified, &tree->notified);
	/* Queued work holds the tree. The caller's node does too, so this drop is not the last. */
	revfs_hold(&tree->root.node);
	if (!queue_work(revfs_wq, &tree->notify_work))
		refcount_dec(&tree->root.node.ref);
}

/**
 * revfs_notify() - say that a file's value has changed
 * @node: the file; anything else is ignored
 *
 * poll() reports POLLPRI at once, unless the file has a poll hook. A worker wakes sleeping
 * pollers and sends IN_MODIFY; a burst is merged, but its last change is never lost.
 *
 * Context: Any but NMI.
 */
void revfs_notify(struct revfs_node *node)
{
	if (IS_ERR_OR_NULL(node) || !S_ISREG(revfs_kind_of(node)->type))
		return;
	revfs_count_change(node);
	revfs_queue_notified(node);
}
EXPORT_SYMBOL_GPL(revfs_notify);
