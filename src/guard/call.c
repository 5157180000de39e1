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

static void revfs_map_init(struct lockdep_map *map, const void *class)
{
	lockdep_init_map(map, "revfs callback", (struct lock_class_key *)class, 0);
}

void revfs_lockdep_enter(struct revfs_call *call)
{
	revfs_map_init(&call->map, revfs_call_class(call->node));
	lock_map_acquire_read(&call->map);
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

void revfs_lockdep_drain(const struct revfs_drain *drain)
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
