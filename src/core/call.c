// SPDX-License-Identifier: GPL-2.0
/*
 * The removal guard: once a removal or hide has returned, none of the
 * provider's code is running for that subtree, and none will be entered.
 *
 * A call takes a slot of its CPU's, so entering writes nothing that CPUs share
 * and a node carries no counter. A count in the node would bounce between the
 * readers of one file; one SRCU domain would let any sleeping callback stall
 * every removal.
 *
 * A call or open file is stale once its node's generation has moved on. A drain
 * waits for the stale calls of one subtree and releases its stale files (drain.c,
 * async.c). Two indexes keep it from looking at any others: parked.c finds the
 * calls of a node, and backlog.c the nodes below a directory that have any.
 */
#include "core/call.h"

DEFINE_PER_CPU_SHARED_ALIGNED(struct revfs_cpu_calls, revfs_calls);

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

static void revfs_lockdep_suspend(struct revfs_call *call, void *unused)
{
	lock_map_release(&call->map);
}

/* Use a trylock, or the call would seem to begin under the locks that were taken inside it. */
static void revfs_lockdep_resume(struct revfs_call *call, void *unused)
{
	lock_acquire_shared_recursive(&call->map, REVFS_CALL_SUBCLASS, 1, NULL, _THIS_IP_);
}

/*
 * Tell lockdep that we wait for these classes of call while holding our locks.
 * A drain never waits for the calls of its own task, so those do not count as held.
 */
void revfs_lockdep_drain(const struct revfs_drain *drain)
{
	struct lockdep_map map;

	revfs_visit_own_calls(revfs_lockdep_suspend, NULL);
	for (int i = 0; i < REVFS_DRAIN_CLASSES && drain->classes[i]; i++) {
		revfs_map_init(&map, drain->classes[i]);
		lock_acquire_exclusive(&map, REVFS_CALL_SUBCLASS, 0, NULL, _THIS_IP_);
		lock_map_release(&map);
	}
	revfs_visit_own_calls(revfs_lockdep_resume, NULL);
}
#endif

/* Begin a call for generation @gen of @node. Returns false if the generation is over. */
bool revfs_enter(struct revfs_call *call, struct revfs_node *node, u32 gen)
{
	return __revfs_enter(call, node, gen);
}

void revfs_exit(struct revfs_call *call)
{
	__revfs_exit(call);
}
