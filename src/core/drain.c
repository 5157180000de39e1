// SPDX-License-Identifier: GPL-2.0
/* Waiting, after a removal or hide, until the provider's code has left the subtree. */
#include "core/call.h"

/* revfs_parked_lock: the drains of tasks that are removing their own callback's node. */
static LIST_HEAD(revfs_self_drains);

/* Most files are removed without ever having been called, and then need no search for calls. */
static bool revfs_may_have_calls(const struct revfs_node *top)
{
	return revfs_is_dir(top) || READ_ONCE(top->called);
}

/* Whether this task is in a call at or below @top. A hook may be a call of two nodes. */
static bool revfs_is_calling_within(const struct revfs_node *top)
{
	struct revfs_call *call;

	hlist_for_each_entry(call, revfs_task_chain(current), by_task) {
		if (call->task == current && revfs_is_within(top, call->node))
			return true;
	}
	return false;
}

/* Whether another task's drain waits for our call, while @drain would wait for that task's. */
static bool revfs_drains_meet(const struct revfs_drain *drain, const struct revfs_drain *other)
{
	struct revfs_call *call;

	if (!revfs_is_calling_within(other->top))
		return false;
	hlist_for_each_entry(call, revfs_task_chain(other->task), by_task) {
		if (call->drain == other && revfs_is_within(drain->top, call->node))
			return true;
	}
	return false;
}

static void revfs_begin_self_drain(struct revfs_drain *drain)
{
	struct revfs_drain *other;
	struct revfs_call *call;

	drain->task = current;
	list_for_each_entry(other, &revfs_self_drains, entry)
		drain->late |= other->task != current && revfs_drains_meet(drain, other);
	list_add(&drain->entry, &revfs_self_drains);
	hlist_for_each_entry(call, revfs_task_chain(current), by_task) {
		if (call->task != current)
			continue;
		if (!call->drain)
			call->drain = drain;
		/* A late drain may have been waiting for this call. */
		revfs_resume_waiters(call);
	}
}

/*
 * Call this under the locks of the change, before making it.
 *
 * Tasks A and B may both be in a callback under directory D, and both remove D.
 * Each would wait for the other's callback to return. To prevent that, a task
 * that removes itself claims its own calls for its drain. The locks let A come
 * here first. B then finds A's claim, and knows that A is waiting for B's call.
 * So B's drain is "late": it waits only for unclaimed calls, and hands the rest
 * of its work to a worker. B's callback returns, and A's wait ends.
 */
void revfs_drain_begin(struct revfs_drain *drain)
{
	struct revfs_call *call;

	lockdep_assert_held(&revfs_tree_of(drain->top)->rwsem);

	if (!revfs_may_have_calls(drain->top))
		return;
	spin_lock(&revfs_parked_lock);
	revfs_park_calls();
	hlist_for_each_entry(call, revfs_task_chain(current), by_task) {
		if (call->task != current || !revfs_is_within(drain->top, call->node))
			continue;
		drain->own = true;
		if (call->node == drain->top && call->request && !call->request->move)
			drain->origin = call->request->origin;
	}
	if (drain->own)
		revfs_begin_self_drain(drain);
	spin_unlock(&revfs_parked_lock);
}

/* Drop the claims of revfs_drain_begin(). revfs_drain_wait() does this by itself. */
void revfs_drain_end(struct revfs_drain *drain)
{
	struct revfs_call *call;

	if (!drain->own)
		return;
	spin_lock(&revfs_parked_lock);
	list_del(&drain->entry);
	hlist_for_each_entry(call, revfs_task_chain(current), by_task) {
		if (call->drain == drain)
			call->drain = NULL;
	}
	spin_unlock(&revfs_parked_lock);
}

/*
 * The generation of @node has just ended. Its calls that are still in the CPUs' slots are
 * found to be stale when they are parked, so a large removal need not visit every CPU for
 * each of its nodes.
 */
void revfs_drain_add(struct revfs_drain *drain, struct revfs_node *node)
{
	revfs_lockdep_note(drain, node);
	/* The generation is stored; pairs with revfs_park(). */
	smp_mb();
	if (READ_ONCE(node->called) && !hlist_empty(revfs_node_chain(node))) {
		spin_lock(&revfs_parked_lock);
		revfs_outdate_parked(node);
		spin_unlock(&revfs_parked_lock);
	}
	if (node->tracked)
		revfs_outdate_opens(revfs_as_tracked(node));
}

/*
 * Lazy children at or below @dir have just been hidden. A scan reads such children in a
 * call of a directory, whose generation goes on, so wait for those calls too. A call that
 * begins later finds the children hidden.
 */
void revfs_drain_add_scans(struct revfs_drain *drain, struct revfs_node *dir)
{
	revfs_lockdep_note(drain, dir);
	/* What later calls must see is stored; pairs with __revfs_enter(). */
	smp_mb();
	spin_lock(&revfs_parked_lock);
	revfs_park_calls();
	revfs_outdate_parked(dir);
	spin_unlock(&revfs_parked_lock);
}

/* What a drainer finds among the calls of one node. */
enum revfs_calls_found {
	REVFS_NO_CALLS,
	REVFS_OWN_CALLS,	/* only calls that it must not wait for */
	REVFS_AWAITING,
};

/* If @node has a call to wait for, have that call resume the drainer when it ends. */
static enum revfs_calls_found revfs_await_call(struct revfs_drainer *drainer,
					       const struct revfs_node *node)
{
	enum revfs_calls_found found = REVFS_NO_CALLS;
	struct revfs_call *call;

	spin_lock(&revfs_parked_lock);
	/* Since the last step a release may have begun, or a hide have ended newer calls. */
	revfs_park_calls();
	hlist_for_each_entry(call, revfs_node_chain(node), by_node) {
		if (call->node != node || !revfs_call_is_stale(call))
			continue;
		found = REVFS_OWN_CALLS;
		/* An asynchronous drain outlasts its remover's call, so it waits for that too. */
		if (call->task == current && !drainer->may_call)
			continue;
		if (drainer->late && call->drain) {
			drainer->skipped = true;
			continue;
		}
		revfs_supersede_waiter(call, drainer);
		list_add_tail(&drainer->waiting, &call->waiters);
		found = REVFS_AWAITING;
		break;
	}
	spin_unlock(&revfs_parked_lock);
	return found;
}

/*
 * Unmap the node's pages. Only a fault maps a page, and a fault is a call, so no
 * page of this generation can come back. Unmapping passes over the mappings of
 * all opens of the node, so repeating it for each open would take quadratic time.
 */
static void revfs_revoke_once(struct revfs_drainer *drainer, const struct revfs_file *file)
{
	struct revfs_node *node = file->node;

	if (!revfs_as_tracked(node)->mappable ||
	    (drainer->revoked_ino == node->ino && drainer->revoked_gen == file->gen))
		return;
	revfs_revoke(node);
	drainer->revoked_ino = node->ino;
	drainer->revoked_gen = file->gen;
}

/*
 * Release one file of the node that the cursor stands on, or else move the cursor on.
 * False if the drainer has to wait until it is resumed. May drop the lock for a while.
 */
static bool revfs_drain_step(struct revfs_drainer *drainer, struct revfs_tree *tree)
	__must_hold(&tree->opens_lock)
{
	struct revfs_node *node = revfs_cursor_node(&drainer->cursor);
	enum revfs_calls_found calls = REVFS_NO_CALLS;
	struct revfs_file *file = NULL;
	struct revfs_call call;

	if (node) {
		if (node->tracked)
			file = list_first_entry_or_null(&revfs_as_tracked(node)->stale_opens,
							struct revfs_file, entry);
		/* The generation of that file is over; pairs with __revfs_enter(). */
		smp_mb();
		calls = revfs_await_call(drainer, node);
	}
	if (calls == REVFS_AWAITING)
		return false;
	if (!file || !drainer->releasing || drainer->skipped) {
		revfs_cursor_advance(&drainer->cursor, !file && calls == REVFS_NO_CALLS);
		return true;
	}
	if (drainer->may_call && !drainer->may_call(drainer, revfs_kind_of(node)->lock_class(node)))
		return false;
	revfs_begin_release(&call, file);
	spin_unlock(&tree->opens_lock);
	revfs_revoke_once(drainer, file);
	revfs_run_release(&call, file);
	spin_lock(&tree->opens_lock);
	return true;
}

/* Take the cursor through the backlog below drainer->top. False if the drainer has to wait. */
static bool revfs_drain_pass(struct revfs_drainer *drainer, struct revfs_tree *tree)
	__must_hold(&tree->opens_lock)
{
	struct revfs_cursor *cursor = &drainer->cursor;

	for (;;) {
		revfs_cursor_start(cursor, drainer->top);
		if (!cursor->at)
			break;
		if (!revfs_drain_step(drainer, tree))
			return false;
		cond_resched_lock(&tree->opens_lock);
	}
	revfs_cursor_stop(cursor);
	return true;
}

/*
 * Drain as far as is possible without waiting for a callback. True when the work is done;
 * otherwise ->resume() will be called, perhaps before this returns.
 *
 * A first pass waits for all the calls, and only a second one releases the files.
 */
bool revfs_drainer_run(struct revfs_drainer *drainer)
{
	struct revfs_tree *tree = revfs_tree_of(drainer->top);
	bool done;

	spin_lock(&tree->opens_lock);
	done = revfs_drain_pass(drainer, tree);
	if (done && !drainer->releasing && !drainer->skipped) {
		drainer->releasing = true;
		done = revfs_drain_pass(drainer, tree);
	}
	spin_unlock(&tree->opens_lock);
	return done;
}

/* A drainer whose task sleeps until it is resumed. */
struct revfs_sync_drainer {
	struct revfs_drainer drainer;
	struct completion resumed;
};

static void revfs_resume_task(struct revfs_drainer *drainer)
{
	complete(&container_of(drainer, struct revfs_sync_drainer, drainer)->resumed);
}

/* Drain in this task. Returns false if the drain was late and has left a call running. */
static noinline bool revfs_drain_backlog(const struct revfs_drain *drain)
{
	struct revfs_sync_drainer sync = {
		.drainer = { .top = drain->top, .late = drain->late, .resume = revfs_resume_task },
	};

	init_completion(&sync.resumed);
	while (!revfs_drainer_run(&sync.drainer))
		wait_for_completion(&sync.resumed);
	return !sync.drainer.skipped;
}

/*
 * Wait for the stale calls under drain->top, and release its stale files.
 * False if a late drain could not, and has left the rest to a worker.
 */
bool revfs_drain_wait(struct revfs_drain *drain)
{
	bool drained = true;

	might_sleep();
	lockdep_assert_not_held(&revfs_tree_of(drain->top)->rwsem);
	revfs_lockdep_drain(drain);

	/* The new generation is stored before ->called is read; pairs with __revfs_enter(). */
	smp_mb();
	if (revfs_may_have_calls(drain->top) && revfs_backlog_update(drain->top))
		drained = revfs_drain_backlog(drain);
	if (drained)
		revfs_drain_end(drain);
	else
		revfs_drain_async(drain, NULL, NULL);
	return drained;
}
