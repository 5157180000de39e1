// SPDX-License-Identifier: GPL-2.0
/* Waiting, after a removal or hide, until the provider's code has left the subtree. */
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "guard/call.h"
#include "tree/fields.h"

struct revfs_async_drain {
	struct work_struct work;
	struct revfs_node *top;
	void (*done)(void *arg);
	void *arg;
};

#ifdef CONFIG_DEBUG_LOCK_ALLOC
static struct lockdep_map revfs_done_map =
	STATIC_LOCKDEP_MAP_INIT("revfs completion hook", &revfs_done_map);
#endif

/* Most files go without ever having been read, and then no CPU's list need be searched. */
static bool revfs_may_have_calls(const struct revfs_drain *drain)
{
	return revfs_is_dir(drain->top) || READ_ONCE(drain->top->called);
}

static bool revfs_drain_covers(const struct revfs_drain *drain, struct revfs_node *node)
{
	bool covered;

	if (!drain->name)
		return revfs_is_within(drain->top, node);
	rcu_read_lock();
	node = revfs_child_towards(drain->top, node);
	covered = node && !strcmp(rcu_dereference(node->name), drain->name);
	rcu_read_unlock();
	return covered;
}

static bool revfs_find_own_call(struct revfs_call *call, void *arg)
{
	struct revfs_drain *drain = arg;

	if (call->task != current || !revfs_drain_covers(drain, call->node))
		return false;
	drain->own = call->node;
	if (call->node == drain->top && call->request && !call->request->move)
		drain->origin = call->request->origin;
	return true;
}

/* If @call is ours, mark it. If not, say whether its task is already waiting for ours. */
static bool revfs_meet_call(struct revfs_call *call, void *arg)
{
	struct revfs_drain *drain = arg;

	lockdep_assert_held(&call->cpu->lock);

	if (call->task != current)
		return call->drain && revfs_drain_covers(drain, call->node) &&
		       revfs_drain_covers(call->drain, drain->own);
	if (!call->drain)
		call->drain = drain;
	return false;
}

/*
 * Call this under the locks of the change, before making it.
 *
 * Tasks A and B may both be in a callback under directory D, and both remove D.
 * Each would wait for the other's callback to return. To prevent that, a task
 * that removes itself marks its own calls with its drain. The locks let A come
 * here first. B then finds A's mark, and knows that A is waiting for B's call.
 * So B's drain is "late": it waits only for unmarked calls, and hands the rest
 * of its work to a worker. B's callback returns, and A's wait ends.
 */
void revfs_drain_begin(struct revfs_drain *drain)
{
	lockdep_assert_held(&revfs_tree_of(drain->top)->rwsem);

	if (!revfs_may_have_calls(drain))
		return;
	if (revfs_any_call(revfs_find_own_call, drain)) {
		drain->late = revfs_any_call(revfs_meet_call, drain);
		/* A late drain may have been waiting for us. */
		wake_up_all(&revfs_drain_queue);
	}
}

/* The generation of @node has just ended. */
void revfs_drain_add(struct revfs_drain *drain, struct revfs_node *node)
{
	revfs_lockdep_note(drain, node);
	if (node->tracked)
		revfs_outdate_opens(revfs_as_tracked(node));
}

static bool revfs_outdate_scan(struct revfs_call *call, void *arg)
{
	const struct revfs_drain *drain = arg;

	if (revfs_is_object(call->node) && revfs_top_of(revfs_as_object(call->node)) == drain->top)
		call->outdated = true;
	return false;
}

/*
 * Fields of the object drain->top have just been left out. A scan reads fields in
 * a call of their directory, whose generation goes on, so mark those calls. A call
 * that begins later sees the new modes, and is not waited for.
 */
void revfs_drain_add_scans(struct revfs_drain *drain)
{
	revfs_lockdep_note(drain, drain->top);
	/* The new modes are stored; pairs with __revfs_enter(). */
	smp_mb();
	revfs_any_call(revfs_outdate_scan, drain);
}

static bool revfs_must_await(struct revfs_call *call, void *arg)
{
	struct revfs_drain *drain = arg;

	lockdep_assert_held(&call->cpu->lock);

	if (call->task == current ||
	    !(call->outdated || revfs_gen_is_over(call->node, call->gen)) ||
	    !revfs_drain_covers(drain, call->node))
		return false;
	if (drain->late && call->drain) {
		drain->skipped = true;
		return false;
	}
	call->awaited = true;
	return true;
}

static bool revfs_drain_is_busy(struct revfs_drain *drain)
{
	drain->skipped = false;
	return revfs_any_call(revfs_must_await, drain);
}

static bool revfs_unmark_own_call(struct revfs_call *call, void *arg)
{
	struct revfs_drain *drain = arg;

	lockdep_assert_held(&call->cpu->lock);

	if (call->drain == drain)
		call->drain = NULL;
	return false;
}

/* Take back the marks of revfs_drain_begin(). revfs_drain_wait() does this by itself. */
void revfs_drain_end(struct revfs_drain *drain)
{
	if (drain->own)
		revfs_any_call(revfs_unmark_own_call, drain);
}

static struct revfs_file *revfs_next_stale_open(struct revfs_drain *drain, struct revfs_tree *tree)
{
	struct revfs_tracked_node *tracked;

	lockdep_assert_held(&tree->opens_lock);

	list_for_each_entry(tracked, &tree->stale_files, stale_entry) {
		if (revfs_drain_covers(drain, &tracked->node)) {
			/* Move the node to the front, so that its other opens need no search. */
			list_move(&tracked->stale_entry, &tree->stale_files);
			return list_first_entry(&tracked->stale_opens, struct revfs_file, entry);
		}
	}
	return NULL;
}

/*
 * Unmap the node's pages. Only a fault maps a page, and a fault is a call, so no
 * page of this generation can come back. Unmapping passes over the mappings of
 * all opens of the node, so repeating it for each open would take quadratic time.
 */
static void revfs_revoke_once(struct revfs_drain *drain, const struct revfs_file *file)
{
	struct revfs_node *node = file->node;

	if (!revfs_as_tracked(node)->mappable ||
	    (drain->revoked_ino == node->ino && drain->revoked_gen == file->gen))
		return;
	revfs_revoke(node);
	drain->revoked_ino = node->ino;
	drain->revoked_gen = file->gen;
}

/* Release one stale file, if no callback can be using it. False when all is done. */
static bool revfs_drain_one_open(struct revfs_drain *drain, struct revfs_tree *tree)
{
	struct revfs_file *file;
	struct revfs_call call;
	bool busy;

	spin_lock(&tree->opens_lock);
	/* As in revfs_drain_wait(), for a generation that another hide has ended since. */
	smp_mb__after_spinlock();
	file = revfs_next_stale_open(drain, tree);
	/* Since the wait, a release may have begun, or a hide have ended newer calls. */
	busy = revfs_drain_is_busy(drain) || drain->skipped;
	if (file && !busy)
		revfs_claim_release(&call, file);
	spin_unlock(&tree->opens_lock);

	if (file && !busy) {
		revfs_revoke_once(drain, file);
		revfs_run_release(&call, file);
	}
	return file || busy;
}

/*
 * Wait for the stale calls under drain->top, and release its stale files.
 * False if a late drain could not, and has left the rest to a worker.
 */
bool revfs_drain_wait(struct revfs_drain *drain)
{
	struct revfs_tree *tree = revfs_tree_of(drain->top);

	might_sleep();
	lockdep_assert_not_held(&tree->rwsem);
	revfs_lockdep_drain(drain);

	/* The new generations are stored; pairs with revfs_enter(). */
	smp_mb();
	if (!revfs_may_have_calls(drain))
		return true;
	do {
		wait_event(revfs_drain_queue, !revfs_drain_is_busy(drain));
		cond_resched();
	} while (!drain->skipped && READ_ONCE(tree->tracks_opens) &&
		 revfs_drain_one_open(drain, tree));

	if (drain->skipped)
		revfs_drain_async(drain, NULL, NULL);
	else
		revfs_drain_end(drain);
	return !drain->skipped;
}

static void revfs_async_drain_work(struct work_struct *work)
{
	struct revfs_async_drain *async = container_of(work, typeof(*async), work);
	struct revfs_drain drain = { .top = async->top };
	struct revfs_tree *tree = revfs_tree_of(drain.top);

	revfs_drain_wait(&drain);
	if (async->done) {
		lock_map_acquire_read(&revfs_done_map);
		async->done(async->arg);
		lock_map_release(&revfs_done_map);
	}
	if (atomic_dec_and_test(&tree->async_drains))
		wake_up_var(&tree->async_drains);
	revfs_put(drain.top);
	kfree(async);
}

/* Have a worker do revfs_drain_wait(), and then call @done. */
void revfs_drain_async(struct revfs_drain *drain, void (*done)(void *arg), void *arg)
{
	/* Callers are tearing down, and have no way to handle a failure. */
	struct revfs_async_drain *async = kmalloc(sizeof(*async), GFP_KERNEL | __GFP_NOFAIL);

	revfs_drain_end(drain);
	INIT_WORK(&async->work, revfs_async_drain_work);
	async->top = revfs_hold(drain->top);
	async->done = done;
	async->arg = arg;
	atomic_inc(&revfs_tree_of(drain->top)->async_drains);
	queue_work(revfs_removal_wq, &async->work);
}

/* Wait for all of a tree's workers. */
void revfs_drain_flush(struct revfs_tree *tree)
{
	/* A tree without a provider has no workers, and ends under s_umount. */
	if (!tree->guarded)
		return;
	lock_map_acquire(&revfs_done_map);
	lock_map_release(&revfs_done_map);
	/* Pairs with the decrement in revfs_async_drain_work(). */
	wait_var_event(&tree->async_drains, !atomic_read_acquire(&tree->async_drains));
}
