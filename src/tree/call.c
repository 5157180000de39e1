// SPDX-License-Identifier: GPL-2.0
/*
 * The removal guard: once a removal or hide has returned, none of the
 * provider's code is running for that subtree, and none will be entered.
 *
 * A call lists itself on its CPU, so entering writes nothing that CPUs share
 * and a node carries no counter. A count in the node would bounce between the
 * readers of one file; one SRCU domain would let any sleeping callback stall
 * every removal. The lists also tell a remover which calls are its own.
 *
 * A call or open file is stale once its node's generation has moved on.
 */
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "tree/guard.h"

struct revfs_async_drain {
	struct work_struct work;
	struct revfs_node *top;
	void (*done)(void *arg);
	void *arg;
};

DEFINE_PER_CPU_SHARED_ALIGNED(struct revfs_cpu_calls, revfs_calls);
DECLARE_WAIT_QUEUE_HEAD(revfs_drain_queue);

#ifdef CONFIG_DEBUG_LOCK_ALLOC
/* To lockdep a call is a read lock, and a drain a write lock, named by the ops. */
static const void *revfs_call_class(const struct revfs_node *node)
{
	if (node->kind != REVFS_FILE)
		return revfs_tree_of(node)->ops;
	return node->owns_priv ? ((struct revfs_owned *)node->priv)->lock_class : node->ops;
}

static void revfs_map_init(struct lockdep_map *map, const void *class)
{
	lockdep_init_map(map, "revfs callback", (struct lock_class_key *)class, 0);
}

void revfs_lockdep_enter(struct revfs_call *call)
{
	static struct lock_class_key no_ops;

	revfs_map_init(&call->map, revfs_call_class(call->node) ?: &no_ops);
	lock_map_acquire_read(&call->map);
}

void revfs_lockdep_exit(struct revfs_call *call)
{
	lock_map_release(&call->map);
}

/* The classes are met under revfs's locks, which callbacks take: keep them for later. */
static void revfs_lockdep_note(struct revfs_drain *drain, const struct revfs_node *node)
{
	const void *class = revfs_call_class(node);

	if (!revfs_is_dir(node) && node->kind != REVFS_FILE)
		return;
	for (int i = 0; i < REVFS_DRAIN_CLASSES; i++) {
		if (!drain->classes[i] || drain->classes[i] == class) {
			drain->classes[i] = class;
			return;
		}
	}
}

static void revfs_lockdep_drain(const struct revfs_drain *drain)
{
	struct lockdep_map map;

	/* A callback may remove files of its own class; that is no recursion. */
	if (drain->in_call)
		return;
	for (int i = 0; i < REVFS_DRAIN_CLASSES && drain->classes[i]; i++) {
		revfs_map_init(&map, drain->classes[i]);
		lock_map_acquire(&map);
		lock_map_release(&map);
	}
}
#else
static void revfs_lockdep_note(struct revfs_drain *drain, const struct revfs_node *node) { }
static void revfs_lockdep_drain(const struct revfs_drain *drain) { }
#endif

void revfs_calls_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		spin_lock_init(&per_cpu(revfs_calls, cpu).lock);
}

/* Begin a call for generation @gen of @node, unless that is over. */
bool revfs_enter(struct revfs_call *call, struct revfs_node *node, u32 gen)
{
	return __revfs_enter(call, node, gen);
}

void revfs_exit(struct revfs_call *call)
{
	__revfs_exit(call);
}

/* Whether @fn returns true for any call in progress. It runs under that list's lock. */
static bool revfs_any_call(struct revfs_drain *drain,
			   bool (*fn)(struct revfs_drain *drain, struct revfs_call *call))
{
	struct revfs_call *call;
	bool found = false;
	int i;

	for_each_possible_cpu(i) {
		struct revfs_cpu_calls *cpu = per_cpu_ptr(&revfs_calls, i);

		/* Pairs with revfs_call_del(). */
		if (!smp_load_acquire(&cpu->busy))
			continue;
		spin_lock(&cpu->lock);
		hlist_for_each_entry(call, &cpu->list, entry)
			found |= fn(drain, call);
		spin_unlock(&cpu->lock);
	}
	return found;
}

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

static bool revfs_find_own_call(struct revfs_drain *drain, struct revfs_call *call)
{
	if (call->task != current)
		return false;
	drain->in_call = true;
	if (!revfs_drain_covers(drain, call->node))
		return false;
	drain->own = call->node;
	if (call->node == drain->top && !drain->origin)
		drain->origin = call->origin;
	return true;
}

/* Mark our calls, and say whether this one's task is already waiting for us. */
static bool revfs_meet_call(struct revfs_drain *drain, struct revfs_call *call)
{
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
 * Two callbacks that each remove a subtree holding both would wait for each
 * other. The locks put them in order: the second finds the first one's mark,
 * is "late", and does not wait for those who are removing themselves.
 */
void revfs_drain_begin(struct revfs_drain *drain)
{
	lockdep_assert_held(&revfs_tree_of(drain->top)->rwsem);

	/* Only lockdep wants to know of our calls to other nodes. */
	if (!IS_ENABLED(CONFIG_DEBUG_LOCK_ALLOC) && !revfs_may_have_calls(drain))
		return;
	if (revfs_any_call(drain, revfs_find_own_call)) {
		drain->late = revfs_any_call(drain, revfs_meet_call);
		/* A late drain may have been waiting for us. */
		wake_up_all(&revfs_drain_queue);
	}
}

/* The generation of @node has just ended. */
void revfs_drain_add(struct revfs_drain *drain, struct revfs_node *node)
{
	struct revfs_tree *tree = revfs_tree_of(node);

	revfs_lockdep_note(drain, node);
	if (!node->rich)
		return;
	spin_lock(&tree->opens_lock);
	list_splice_tail_init(&revfs_as_rich(node)->opens, &tree->stale_opens);
	spin_unlock(&tree->opens_lock);
}

static bool revfs_must_await(struct revfs_drain *drain, struct revfs_call *call)
{
	if (call->task == current || !revfs_call_is_stale(call) ||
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
	return revfs_any_call(drain, revfs_must_await);
}

static bool revfs_unmark_own_call(struct revfs_drain *drain, struct revfs_call *call)
{
	if (call->drain == drain)
		call->drain = NULL;
	return false;
}

static void revfs_drain_end(struct revfs_drain *drain)
{
	if (drain->own)
		revfs_any_call(drain, revfs_unmark_own_call);
}

/* Whoever takes a file off its list releases it, in a call that drains can see. */
static void revfs_claim_release(struct revfs_call *call, struct revfs_file *file)
{
	lockdep_assert_held(&revfs_tree_of(file->node)->opens_lock);

	list_del_init(&file->entry);
	revfs_call_add(call, file->node, file->gen);
}

static void revfs_run_release(struct revfs_call *call, struct revfs_file *file, bool revoke)
{
	const struct revfs_file_ops *ops = file->node->ops;

	/* Faults insert pages inside a call, so none can come back after this. */
	if (revoke && ops->map)
		unmap_mapping_range(file->filp->f_mapping, 0, 0, 1);
	revfs_lockdep_enter(call);
	if (ops->release)
		ops->release(file);
	revfs_exit(call);

	/* A close that is waiting may free the file from here on. */
	smp_store_release(&file->tracked, false);
	/* wake_up_var() wants the store ordered before its look at the queue. */
	smp_mb();
	wake_up_var(&file->tracked);
}

/* Release one stale file, if no callback can be using it. False when all is done. */
static bool revfs_drain_one_open(struct revfs_drain *drain, struct revfs_tree *tree)
{
	struct revfs_file *file = NULL, *pos;
	struct revfs_call call;
	bool busy;

	spin_lock(&tree->opens_lock);
	list_for_each_entry(pos, &tree->stale_opens, entry) {
		if (revfs_drain_covers(drain, pos->node)) {
			file = pos;
			break;
		}
	}
	/* Since the wait, a release may have begun, or a hide have ended newer calls. */
	busy = revfs_drain_is_busy(drain) || drain->skipped;
	if (file && !busy)
		revfs_claim_release(&call, file);
	spin_unlock(&tree->opens_lock);

	if (file && !busy)
		revfs_run_release(&call, file, true);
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
	if (async->done)
		async->done(async->arg);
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

/* Call this inside the call that opened @file, so that no drain can miss it. */
void revfs_track_open(struct revfs_file *file)
{
	struct revfs_node *node = file->node;
	struct revfs_tree *tree = revfs_tree_of(node);

	file->tracked = true;
	spin_lock(&tree->opens_lock);
	if (READ_ONCE(node->gen) == file->gen)
		list_add_tail(&file->entry, &revfs_as_rich(node)->opens);
	else
		list_add_tail(&file->entry, &tree->stale_opens);
	spin_unlock(&tree->opens_lock);
}

/* The last close: release @file, or wait for the remover who is doing so. */
void revfs_release_open(struct revfs_file *file)
{
	struct revfs_tree *tree = revfs_tree_of(file->node);
	struct revfs_call call;
	bool ours;

	spin_lock(&tree->opens_lock);
	ours = !list_empty(&file->entry);
	if (ours)
		revfs_claim_release(&call, file);
	spin_unlock(&tree->opens_lock);

	if (ours)
		revfs_run_release(&call, file, false);
	else	/* Pairs with revfs_run_release(). */
		wait_var_event(&file->tracked, !smp_load_acquire(&file->tracked));
}
