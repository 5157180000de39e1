// SPDX-License-Identifier: GPL-2.0
/*
 * Drains that nobody waits for.
 *
 * A workqueue has a few hundred workers for all trees, so none may sleep until a
 * callback returns. A drain that finds a call gives up its worker, and the end of that
 * call queues it again.
 *
 * A worker does have to run release callbacks and completion hooks, and those may sleep
 * too. So only a few workers at a time run the same code. Each has a "turn", and the
 * other drains that need one wait for it without a worker.
 *
 * The remover takes the drain as far as it goes without waiting or running the provider's
 * code. So no worker is woken for a drain that has nothing to do, or can only wait.
 */
#include <linux/wait_bit.h>

#include "core/call.h"

#define REVFS_TURNS	16

struct revfs_async_drain {
	struct revfs_drainer drainer;	/* its top is counted */
	struct work_struct work;
	void (*done)(void *arg);
	void *arg;
	bool drained, waits_for_turn;
	bool superseded;		/* revfs_parked_lock: a later drain does its work */
	/* Under revfs_turns_lock: */
	const void *turn;		/* the code that it may run, or NULL */
	struct list_head entry;		/* on revfs_turns, or among another's @followers */
	struct list_head followers;	/* drains that wait for a turn at the same code */
};

static DEFINE_SPINLOCK(revfs_turns_lock);
static LIST_HEAD(revfs_turns);

#ifdef CONFIG_DEBUG_LOCK_ALLOC
static struct lockdep_map revfs_done_map =
	STATIC_LOCKDEP_MAP_INIT("revfs completion hook", &revfs_done_map);
#endif

static struct revfs_async_drain *revfs_as_async(const struct revfs_drainer *drainer)
{
	return container_of((struct revfs_drainer *)drainer, struct revfs_async_drain, drainer);
}

static void revfs_resume_async(struct revfs_drainer *drainer)
{
	queue_work(revfs_removal_wq, &revfs_as_async(drainer)->work);
}

/* Give up the turn, and hand it to a drain that is waiting to run the same code, if any. */
static void revfs_pass_turn(struct revfs_async_drain *async)
{
	struct revfs_async_drain *other, *next = NULL;

	lockdep_assert_held(&revfs_turns_lock);

	if (!async->turn)
		return;
	list_for_each_entry(other, &revfs_turns, entry) {
		if (other->turn == async->turn && !list_empty(&other->followers))
			next = list_first_entry(&other->followers, typeof(*next), entry);
	}
	list_del(&async->entry);
	if (next) {
		next->turn = async->turn;
		list_move_tail(&next->entry, &revfs_turns);
		list_splice_init(&async->followers, &next->followers);
		revfs_resume_async(&next->drainer);
	}
	async->turn = NULL;
}

/* Whether the drain may run @code now. If not, it is resumed when it may. */
static bool revfs_take_turn(struct revfs_drainer *drainer, const void *code)
{
	struct revfs_async_drain *other, *async = revfs_as_async(drainer);
	unsigned int taken = 0;

	spin_lock(&revfs_turns_lock);
	if (async->turn == code)
		goto out;
	revfs_pass_turn(async);
	list_for_each_entry(other, &revfs_turns, entry) {
		if (other->turn == code && ++taken == REVFS_TURNS) {
			list_add_tail(&async->entry, &other->followers);
			async->waits_for_turn = true;
			goto out;
		}
	}
	async->turn = code;
	list_add_tail(&async->entry, &revfs_turns);
out:
	spin_unlock(&revfs_turns_lock);
	return taken < REVFS_TURNS;
}

/* The remover's ->may_call(). It never runs @code itself, as it may hold locks that @code takes. */
static bool revfs_leave_to_worker(struct revfs_drainer *drainer, const void *code)
{
	if (revfs_take_turn(drainer, code))
		revfs_resume_async(drainer);
	return false;
}

static bool revfs_is_hookless_async(const struct revfs_drainer *drainer)
{
	return drainer->resume == revfs_resume_async && !revfs_as_async(drainer)->done;
}

/*
 * @drainer is about to wait for @call. Each change of tag starts a drain, and user space
 * may cause any number of them while one callback sleeps. Of two such drains of one node,
 * which report to nobody, one can do the work of both by starting over.
 */
void revfs_supersede_waiter(struct revfs_call *call, struct revfs_drainer *drainer)
{
	struct revfs_drainer *last;

	lockdep_assert_held(&revfs_parked_lock);

	if (list_empty(&call->waiters) || !revfs_is_hookless_async(drainer))
		return;
	last = list_last_entry(&call->waiters, struct revfs_drainer, waiting);
	if (last->top != drainer->top || !revfs_is_hookless_async(last))
		return;
	revfs_cursor_stop(&last->cursor);
	revfs_cursor_stop(&drainer->cursor);
	drainer->releasing = false;
	revfs_as_async(last)->superseded = true;
	list_del(&last->waiting);
	revfs_resume_async(last);
}

/* Returns false if the drain has to wait until it is resumed, which may have happened already. */
static bool revfs_async_drain_run(struct revfs_async_drain *async)
{
	if (!async->drained && !async->superseded && !revfs_drainer_run(&async->drainer))
		return false;
	async->drained = true;
	if (!async->done)
		return true;
	if (!async->drainer.may_call(&async->drainer, async->done))
		return false;
	lock_map_acquire_read(&revfs_done_map);
	async->done(async->arg);
	lock_map_release(&revfs_done_map);
	return true;
}

static void revfs_async_drain_free(struct revfs_async_drain *async)
{
	struct revfs_node *top = async->drainer.top;
	struct revfs_tree *tree = revfs_tree_of(top);

	if (atomic_dec_and_test(&tree->async_drains))
		wake_up_var(&tree->async_drains);
	revfs_put(top);
	kfree(async);
}

static void revfs_async_drain_work(struct work_struct *work)
{
	struct revfs_async_drain *async = container_of(work, typeof(*async), work);
	bool done;

	async->drainer.may_call = revfs_take_turn;
	async->waits_for_turn = false;
	done = revfs_async_drain_run(async);
	/* A waiting drain may already have been handed a turn, which is for its next run. */
	if (!async->waits_for_turn) {
		spin_lock(&revfs_turns_lock);
		revfs_pass_turn(async);
		spin_unlock(&revfs_turns_lock);
	}
	if (done)
		revfs_async_drain_free(async);
}

/*
 * Do what revfs_drain_wait() does, without waiting, and then have a worker call @done.
 * The caller holds drain->top, and no lock of the tree.
 */
void revfs_drain_async(struct revfs_drain *drain, void (*done)(void *arg), void *arg)
{
	/* Callers are tearing down, and have no way to handle a failure. */
	struct revfs_async_drain *async = kzalloc(sizeof(*async), GFP_KERNEL | __GFP_NOFAIL);

	revfs_drain_end(drain);
	async->drainer.top = revfs_hold(drain->top);
	async->drainer.resume = revfs_resume_async;
	async->drainer.may_call = revfs_leave_to_worker;
	INIT_WORK(&async->work, revfs_async_drain_work);
	INIT_LIST_HEAD(&async->followers);
	async->done = done;
	async->arg = arg;
	atomic_inc(&revfs_tree_of(drain->top)->async_drains);
	async->drained = !revfs_backlog_update(drain->top);
	if (revfs_async_drain_run(async))
		revfs_async_drain_free(async);
}

/* Wait for all of a tree's asynchronous drains. */
void revfs_drain_flush(struct revfs_tree *tree)
{
	/* An editable tree has no such drains, and ends under s_umount, where we must not wait. */
	if (tree->editable)
		return;
	lock_map_acquire(&revfs_done_map);
	lock_map_release(&revfs_done_map);
	/* Pairs with the decrement in revfs_async_drain_free(). */
	wait_var_event(&tree->async_drains, !atomic_read_acquire(&tree->async_drains));
}
