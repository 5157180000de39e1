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
#include "guard/call.h"

DEFINE_PER_CPU_SHARED_ALIGNED(struct revfs_cpu_calls, revfs_calls);
DECLARE_WAIT_QUEUE_HEAD(revfs_drain_queue);

#ifdef CONFIG_DEBUG_LOCK_ALLOC
/* To lockdep a call is a read lock and a drain is a write lock, of the class that this gives. */
static const void *revfs_call_class(const struct revfs_node *node)
{
	const struct revfs_kind *kind = revfs_kind_of(node);

	return kind->lock_class ? kind->lock_class(node) : NULL;
}

/* The key may be that of a provider's mutex, so take a subclass that the mutex will not use. */
#define REVFS_CALL_SUBCLASS	(MAX_LOCKDEP_SUBCLASSES - 1)

static void revfs_map_init(struct lockdep_map *map, const void *class)
{
	lockdep_init_map(map, "revfs callback", (struct lock_class_key *)class, 0);
}

void revfs_lockdep_enter(struct revfs_call *call)
{
	revfs_map_init(&call->map, revfs_call_class(call->node));
	lock_acquire_shared_recursive(&call->map, REVFS_CALL_SUBCLASS, 0, NULL, _THIS_IP_);
}

void revfs_lockdep_exit(struct revfs_call *call)
{
	lock_map_release(&call->map);
}

/*
 * Remember the class of a node that is being removed. Its write lock cannot be
 * taken now: the caller holds revfs's locks, which callbacks take too.
 */
void revfs_lockdep_note(struct revfs_drain *drain, const struct revfs_node *node)
{
	const void *class = revfs_call_class(node);

	if (!class)
		return;
	for (int i = 0; i < REVFS_DRAIN_CLASSES; i++) {
		if (!drain->classes[i] || drain->classes[i] == class) {
			drain->classes[i] = class;
			return;
		}
	}
}

static bool revfs_lockdep_suspend(struct revfs_call *call, void *unused)
{
	if (call->task == current)
		lock_map_release(&call->map);
	return false;
}

/* As a trylock, or the call would seem to begin under the locks that were taken inside it. */
static bool revfs_lockdep_resume(struct revfs_call *call, void *unused)
{
	if (call->task == current)
		lock_acquire_shared_recursive(&call->map, REVFS_CALL_SUBCLASS, 1, NULL, _THIS_IP_);
	return false;
}

/*
 * Tell lockdep that we wait for these classes of call while holding our locks.
 * A drain never waits for the calls of its own task, so those do not count as held.
 */
void revfs_lockdep_drain(const struct revfs_drain *drain)
{
	struct lockdep_map map;

	revfs_any_call(revfs_lockdep_suspend, NULL);
	for (int i = 0; i < REVFS_DRAIN_CLASSES && drain->classes[i]; i++) {
		revfs_map_init(&map, drain->classes[i]);
		lock_acquire_exclusive(&map, REVFS_CALL_SUBCLASS, 0, NULL, _THIS_IP_);
		lock_map_release(&map);
	}
	revfs_any_call(revfs_lockdep_resume, NULL);
}
#endif

void __init revfs_calls_init(void)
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
bool revfs_any_call(bool (*fn)(struct revfs_call *call, void *arg), void *arg)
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
			found |= fn(call, arg);
		spin_unlock(&cpu->lock);
	}
	return found;
}

static bool revfs_match_own_call(struct revfs_call *call, void *arg)
{
	struct revfs_hook_request *request = arg;

	if (call->task != current || !call->request || call->request->node != request->node)
		return false;
	*request = *call->request;
	return true;
}

/* What user space has asked of @node, if this task is in the hook for it; otherwise all NULL. */
struct revfs_hook_request revfs_own_request(struct revfs_node *node)
{
	struct revfs_hook_request request = { .node = node };

	if (revfs_is_dir(node) && revfs_tree_of(node)->ops)
		revfs_any_call(revfs_match_own_call, &request);
	return request;
}
