// SPDX-License-Identifier: GPL-2.0
/*
 * The backlog: the nodes of a tree that may have stale calls or stale opens.
 *
 * A drain has to find those below its own node, including what earlier removals have
 * left there, and must not look at anyone else's. The directory index cannot tell it,
 * since removed nodes have left the index. So each such node has a record, as have its
 * ancestors, and the records form a tree of their own.
 *
 * A record holds no reference to its node. It stays until a drain passes and finds
 * nothing left, or until the node is freed. Dropping it any sooner would have every
 * removal in a deep directory make and free the records of all the ancestors.
 *
 * All of this is under tree->opens_lock.
 */
#include "core/call.h"

struct revfs_backlog {
	struct revfs_node *node;	/* NULL when only cursors still hold the record */
	struct rb_node rb;		/* in tree->backlog, while @node is set */
	struct revfs_backlog *parent;
	struct list_head sibling, children;
	unsigned int ref;		/* one for @node, for each child and for each cursor */
	unsigned long moves;		/* how many moves into or out of its subtree */
};

static int revfs_backlog_cmp(const void *node, const struct rb_node *rb)
{
	const void *other = rb_entry(rb, struct revfs_backlog, rb)->node;

	return node < other ? -1 : node > other;
}

static bool revfs_backlog_less(struct rb_node *a, const struct rb_node *b)
{
	return revfs_backlog_cmp(rb_entry(a, struct revfs_backlog, rb)->node, b) < 0;
}

static struct revfs_backlog *revfs_backlog_of(const struct revfs_node *node)
{
	struct revfs_tree *tree;

	if (!revfs_has_flag(node, REVFS_NODE_BACKLOGGED))
		return NULL;
	tree = revfs_tree_of(node);
	lockdep_assert_held(&tree->opens_lock);
	return rb_entry(rb_find(node, &tree->backlog, revfs_backlog_cmp), struct revfs_backlog, rb);
}

static struct revfs_backlog *revfs_backlog_get(struct revfs_backlog *record)
{
	if (record)
		record->ref++;
	return record;
}

static void revfs_backlog_put(struct revfs_backlog *record)
{
	while (record && !--record->ref) {
		struct revfs_backlog *parent = record->parent;

		list_del(&record->sibling);
		kfree(record);
		record = parent;
	}
}

static void revfs_backlog_set_parent(struct revfs_backlog *record, struct revfs_backlog *parent)
{
	struct revfs_backlog *old = record->parent;

	record->parent = revfs_backlog_get(parent);
	list_move_tail(&record->sibling, &parent->children);
	revfs_backlog_put(old);
}

/* Give @node the first of @spares as its record, with no parent yet. */
static struct revfs_backlog *revfs_backlog_insert(struct revfs_node *node, struct list_head *spares)
{
	struct revfs_backlog *record = list_first_entry(spares, struct revfs_backlog, sibling);

	list_del_init(&record->sibling);
	INIT_LIST_HEAD(&record->children);
	record->node = node;
	record->ref = 1;
	rb_add(&record->rb, &revfs_tree_of(node)->backlog, revfs_backlog_less);
	spin_lock(&node->lock);
	revfs_assign_flag(node, REVFS_NODE_BACKLOGGED, true);
	spin_unlock(&node->lock);
	return record;
}

static void revfs_backlog_erase(struct revfs_backlog *record)
{
	struct revfs_node *node = record->node;

	rb_erase(&record->rb, &revfs_tree_of(node)->backlog);
	spin_lock(&node->lock);
	revfs_assign_flag(node, REVFS_NODE_BACKLOGGED, false);
	spin_unlock(&node->lock);
	record->node = NULL;
	revfs_backlog_put(record);
}

/*
 * Give @node and its ancestors records, all at once so that no drain finds the chain
 * broken. Returns 0, or how many more @spares that takes.
 */
static size_t revfs_backlog_add(struct revfs_node *node, struct list_head *spares)
{
	struct revfs_backlog *record, *child = NULL;
	struct list_head *spare = spares;
	struct revfs_node *up;
	size_t missing = 0;

	for (up = node; up && !revfs_backlog_of(up); up = revfs_up(up)) {
		if (list_is_last(spare, spares))
			missing++;
		else
			spare = spare->next;
	}
	if (missing)
		return missing;
	for (; node; node = revfs_up(node), child = record) {
		struct revfs_backlog *found = revfs_backlog_of(node);

		record = found ?: revfs_backlog_insert(node, spares);
		if (child)
			revfs_backlog_set_parent(child, record);
		if (found)
			break;
	}
	return 0;
}

/* Add @count to @spares, dropping the lock meanwhile. A removal has no way to fail. */
static void revfs_alloc_spares(struct revfs_tree *tree, struct list_head *spares, size_t count)
	__must_hold(&tree->opens_lock)
{
	spin_unlock(&tree->opens_lock);
	while (count--) {
		struct revfs_backlog *record = kzalloc(sizeof(*record), GFP_KERNEL | __GFP_NOFAIL);

		list_add(&record->sibling, spares);
	}
	cond_resched();
	spin_lock(&tree->opens_lock);
}

static void revfs_free_spares(struct list_head *spares)
{
	struct revfs_backlog *record, *next;

	list_for_each_entry_safe(record, next, spares, sibling)
		kfree(record);
}

/* Add one stale file or call. Returns how many spares are missing, or -1 if none is left. */
static ssize_t revfs_backlog_add_next(struct revfs_tree *tree, struct list_head *spares)
{
	struct revfs_tracked_node *tracked;
	struct revfs_call *call;
	ssize_t missing = -1;

	spin_lock(&revfs_parked_lock);
	/* While the lock was dropped, a close may have turned a stale file into a call. */
	revfs_park_calls();
	tracked = list_first_entry_or_null(&tree->stale_files, typeof(*tracked), stale_entry);
	call = list_first_entry_or_null(&tree->stale_calls, typeof(*call), stale_entry);
	if (tracked || call)
		missing = revfs_backlog_add(tracked ? &tracked->node : call->node, spares);
	if (!missing)
		list_del_init(tracked ? &tracked->stale_entry : &call->stale_entry);
	spin_unlock(&revfs_parked_lock);
	return missing;
}

/*
 * Bring the backlog up to date with every generation that the caller has seen end.
 * Returns whether @top is in it. The caller holds no lock of the tree.
 */
bool revfs_backlog_update(struct revfs_node *top)
{
	struct revfs_tree *tree = revfs_tree_of(top);
	LIST_HEAD(spares);
	ssize_t missing;
	bool pending, found;

	spin_lock(&tree->opens_lock);
	/* The new generations are stored; pairs with __revfs_enter(). */
	smp_mb__after_spinlock();
	spin_lock(&revfs_parked_lock);
	revfs_park_calls();
	pending = !list_empty(&tree->stale_calls) || !list_empty(&tree->stale_files);
	spin_unlock(&revfs_parked_lock);
	if (pending) {
		spin_unlock(&tree->opens_lock);
		/* The tree's lock keeps each node under its parent. */
		down_read(&tree->rwsem);
		spin_lock(&tree->opens_lock);
		while ((missing = revfs_backlog_add_next(tree, &spares)) >= 0)
			revfs_alloc_spares(tree, &spares, missing);
		up_read(&tree->rwsem);
	}
	found = revfs_has_flag(top, REVFS_NODE_BACKLOGGED);
	spin_unlock(&tree->opens_lock);
	revfs_free_spares(&spares);
	return found;
}

static void revfs_count_move(struct revfs_backlog *record)
{
	while ((record = record->parent))
		record->moves++;
}

/* @node has just been given another parent. */
void revfs_backlog_move(struct revfs_node *node)
{
	struct revfs_tree *tree = revfs_tree_of(node);
	struct revfs_node *parent = revfs_up(node);
	struct revfs_backlog *record;
	LIST_HEAD(spares);
	size_t missing;

	lockdep_assert_held_write(&tree->rwsem);

	if (!revfs_has_flag(node, REVFS_NODE_BACKLOGGED))
		return;
	spin_lock(&tree->opens_lock);
	while ((missing = revfs_backlog_add(parent, &spares)))
		revfs_alloc_spares(tree, &spares, missing);
	record = revfs_backlog_of(node);
	if (record) {
		revfs_count_move(record);
		revfs_backlog_set_parent(record, revfs_backlog_of(parent));
		revfs_count_move(record);
	}
	spin_unlock(&tree->opens_lock);
	revfs_free_spares(&spares);
}

/* The last reference to @node has gone. This runs in reclaim. */
void revfs_backlog_forget(struct revfs_node *node)
{
	struct revfs_tree *tree = revfs_tree_of(node);

	spin_lock(&tree->opens_lock);
	if (revfs_backlog_of(node))
		revfs_backlog_erase(revfs_backlog_of(node));
	spin_unlock(&tree->opens_lock);
}

/*
 * Of the removed children of @dir that had @name, the one with the lowest number above
 * @ino, held. NULL if there is none, and -EAGAIN if it has just lost its last reference.
 */
struct revfs_node *revfs_backlog_find_removed(struct revfs_node *dir, const char *name, u64 ino)
{
	struct revfs_tree *tree = revfs_tree_of(dir);
	struct revfs_backlog *record, *child;
	struct revfs_node *found = NULL;

	rcu_read_lock();
	spin_lock(&tree->opens_lock);
	record = revfs_backlog_of(dir);
	if (!record)
		goto out;
	list_for_each_entry(child, &record->children, sibling) {
		struct revfs_node *node = child->node;

		if (node && node->ino > ino && (!found || node->ino < found->ino) &&
		    READ_ONCE(node->state) == REVFS_STATE_DEAD && refcount_read(&node->ref) &&
		    !strcmp(rcu_dereference(node->name), name))
			found = node;
	}
	if (found && !refcount_inc_not_zero(&found->ref))
		found = ERR_PTR(-EAGAIN);
out:
	spin_unlock(&tree->opens_lock);
	rcu_read_unlock();
	return found;
}

/* Put the cursor on the first leaf at or below @record. */
static void revfs_cursor_descend(struct revfs_cursor *cursor, struct revfs_backlog *record)
{
	while (record && !list_empty(&record->children))
		record = list_first_entry(&record->children, struct revfs_backlog, sibling);
	cursor->at = revfs_backlog_get(record);
}

/*
 * Put the cursor on the first record at or below @top; children come before their parent.
 * A started cursor stays where it is, unless a move may have carried it out of the subtree
 * or put a record behind it.
 */
void revfs_cursor_start(struct revfs_cursor *cursor, const struct revfs_node *top)
{
	if (cursor->top && cursor->moves == cursor->top->moves)
		return;
	revfs_cursor_stop(cursor);
	cursor->top = revfs_backlog_get(revfs_backlog_of(top));
	cursor->moves = cursor->top ? cursor->top->moves : 0;
	revfs_cursor_descend(cursor, cursor->top);
}

/* The node that the cursor stands on; NULL if another drain has finished with it. */
struct revfs_node *revfs_cursor_node(const struct revfs_cursor *cursor)
{
	return cursor->at->node;
}

/* Go to the next record. @done says that the node being left has no stale call or open. */
void revfs_cursor_advance(struct revfs_cursor *cursor, bool done)
{
	struct revfs_backlog *record = cursor->at;

	if (record == cursor->top)
		cursor->at = NULL;
	else if (list_is_last(&record->sibling, &record->parent->children))
		cursor->at = revfs_backlog_get(record->parent);
	else
		revfs_cursor_descend(cursor, list_next_entry(record, sibling));
	if (done && record->node && list_empty(&record->children))
		revfs_backlog_erase(record);
	revfs_backlog_put(record);
}

void revfs_cursor_stop(struct revfs_cursor *cursor)
{
	revfs_backlog_put(cursor->at);
	revfs_backlog_put(cursor->top);
	*cursor = (struct revfs_cursor){ };
}
