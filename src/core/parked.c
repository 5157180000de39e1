// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the calls of one node, or of one task.
 *
 * A CPU's slot is cheap to take, but a call may leave it at any moment, and any number of
 * callbacks may be asleep. So whoever has to find a call, or finds no free slot, "parks" the
 * calls in the slots: it moves them to two hash tables. A call is parked at most once,
 * however many removals pass it, and most calls end before anyone looks.
 *
 * A call that ends and finds its slot taken from it needs revfs_parked_lock before it can go.
 * Whoever parks holds that lock from before emptying the slot, and so can use the call.
 */
#include <linux/hashtable.h>

#include "core/call.h"

DEFINE_SPINLOCK(revfs_parked_lock);
static DEFINE_HASHTABLE(revfs_calls_by_node, 11);
static DEFINE_HASHTABLE(revfs_calls_by_task, 11);

struct hlist_head *revfs_node_chain(const struct revfs_node *node)
{
	return &revfs_calls_by_node[hash_ptr(node, HASH_BITS(revfs_calls_by_node))];
}

struct hlist_head *revfs_task_chain(const struct task_struct *task)
{
	lockdep_assert_held(&revfs_parked_lock);

	return &revfs_calls_by_task[hash_ptr(task, HASH_BITS(revfs_calls_by_task))];
}

/* Whether removals have to wait for a parked call. */
bool revfs_call_is_stale(const struct revfs_call *call)
{
	lockdep_assert_held(&revfs_parked_lock);

	return call->outdated || revfs_gen_is_over(call->node, call->gen);
}

/* Have the next drain of the call's tree add its node to the backlog. */
static void revfs_list_stale_call(struct revfs_call *call)
{
	if (list_empty(&call->stale_entry))
		list_add_tail(&call->stale_entry, &revfs_tree_of(call->node)->stale_calls);
}

static void revfs_park(struct revfs_call *call)
{
	call->outdated = false;
	call->drain = NULL;
	INIT_LIST_HEAD(&call->waiters);
	INIT_LIST_HEAD(&call->stale_entry);
	hlist_add_head(&call->by_node, revfs_node_chain(call->node));
	hlist_add_head(&call->by_task, revfs_task_chain(call->task));
	/* Either we see that the generation is over, or revfs_drain_add() sees this call. */
	smp_mb();
	if (revfs_call_is_stale(call))
		revfs_list_stale_call(call);
}

static noinline void revfs_park_slot(struct revfs_call **slot)
{
	struct revfs_call *call = xchg(slot, NULL);

	if (call)
		revfs_park(call);
}

static __always_inline void revfs_park_slots(struct revfs_cpu_calls *cpu)
{
	lockdep_assert_held(&revfs_parked_lock);

#pragma GCC unroll 4
	for (int i = 0; i < REVFS_CALL_SLOTS; i++) {
		/* Pairs with revfs_call_del(). Take no cache line for an empty slot. */
		if (unlikely(smp_load_acquire(&cpu->slots[i])))
			revfs_park_slot(&cpu->slots[i]);
	}
}

void revfs_park_calls(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		revfs_park_slots(per_cpu_ptr(&revfs_calls, cpu));
}

/* The rest of revfs_call_add(), when the first slot is in use. */
void revfs_find_slot(struct revfs_call *call)
{
	for (;;) {
		struct revfs_cpu_calls *cpu = raw_cpu_ptr(&revfs_calls);

		for (int i = 0; i < REVFS_CALL_SLOTS; i++) {
			call->slot = &cpu->slots[i];
			if (revfs_take_slot(call))
				return;
		}
		spin_lock(&revfs_parked_lock);
		revfs_park_slots(cpu);
		spin_unlock(&revfs_parked_lock);
	}
}

/* Let the drains that wait for a parked call look again. */
void revfs_resume_waiters(struct revfs_call *call)
{
	struct revfs_drainer *drainer, *next;

	lockdep_assert_held(&revfs_parked_lock);

	list_for_each_entry_safe(drainer, next, &call->waiters, waiting) {
		list_del(&drainer->waiting);
		drainer->resume(drainer);
	}
}

/* A parked call has ended. */
void revfs_unpark(struct revfs_call *call)
{
	spin_lock(&revfs_parked_lock);
	hlist_del(&call->by_node);
	hlist_del(&call->by_task);
	list_del(&call->stale_entry);
	revfs_resume_waiters(call);
	spin_unlock(&revfs_parked_lock);
}

/* Run @fn, which must not sleep, on each call of this task. A callback may nest another. */
void revfs_visit_own_calls(void (*fn)(struct revfs_call *call, void *arg), void *arg)
{
	struct revfs_call *call;

	spin_lock(&revfs_parked_lock);
	revfs_park_calls();
	hlist_for_each_entry(call, revfs_task_chain(current), by_task) {
		if (call->task == current)
			fn(call, arg);
	}
	spin_unlock(&revfs_parked_lock);
}

/* Make the parked calls of @node stale, whether or not its generation is over. */
void revfs_outdate_parked(const struct revfs_node *node)
{
	struct revfs_call *call;

	lockdep_assert_held(&revfs_parked_lock);

	hlist_for_each_entry(call, revfs_node_chain(node), by_node) {
		if (call->node != node)
			continue;
		call->outdated = true;
		revfs_list_stale_call(call);
	}
}
