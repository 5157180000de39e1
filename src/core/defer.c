// SPDX-License-Identifier: GPL-2.0
/*
 * Freeing after a grace period, with back-pressure.
 *
 * Memory that waits for a grace period stays charged to its cgroup, and reclaim
 * cannot hurry it. A task that replaces a value in a loop could fill its cgroup
 * with dead versions and be killed. So each CPU counts what it defers in
 * batches, and before it starts a third batch, the first has to be over. Almost
 * always that grace period has long passed, and nobody waits.
 *
 * kfree_rcu() would be simpler, but it holds on to memory for seconds.
 */
#include "core/tree.h"

#define REVFS_DEFER_BATCH	SZ_512K

/* Tasks update these members without a lock. A race only moves the end of a batch a little. */
struct revfs_deferred {
	unsigned long bytes;	/* in the present batch */
	unsigned long cookie;	/* RCU's state when the previous batch ended */
};

static DEFINE_PER_CPU(struct revfs_deferred, revfs_deferred);

void __init revfs_defer_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(revfs_deferred, cpu).cookie = get_state_synchronize_rcu();
}

/* Like call_rcu(), for a @free that gives back about @bytes. Does not sleep. */
void revfs_defer(struct rcu_head *rcu, rcu_callback_t free, size_t bytes)
{
	this_cpu_add(revfs_deferred.bytes, bytes);
	compat_call_rcu_hurry(rcu, free);
}

/*
 * Call this, with no lock of the tree held, before making or removing something
 * that revfs_defer() will free. The two may happen on different CPUs.
 */
void revfs_defer_throttle(void)
{
	struct revfs_deferred *deferred;

	if (likely(this_cpu_read(revfs_deferred.bytes) < REVFS_DEFER_BATCH))
		return;
	deferred = raw_cpu_ptr(&revfs_deferred);
	cond_synchronize_rcu(READ_ONCE(deferred->cookie));
	WRITE_ONCE(deferred->cookie, get_state_synchronize_rcu());
	WRITE_ONCE(deferred->bytes, 0);
}
