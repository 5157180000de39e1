/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Preempting a task inside an RCU read section.
 *
 * "make torture" defines PREEMPT_AFTER_LOADS, and has the compiler include this first in each
 * file of revfs. After any lockless load under RCU, such as rcu_dereference(), the task may then
 * lose its CPU for some ticks, between getting a pointer and following it.
 */
#ifndef SELFTESTS_PREEMPT_H
#define SELFTESTS_PREEMPT_H

#include <linux/jiffies.h>
#include <linux/random.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>

/* A task under RCU must not sleep or yield, but it may be preempted. */
static inline void be_preempted(void)
{
	preempt_disable();
	set_tsk_need_resched(current);
	set_preempt_need_resched();
	preempt_enable();
}

#ifdef PREEMPT_AFTER_LOADS
#define PREEMPT_ONE_IN	1024
#define PREEMPT_TICKS	3

/* Weak, so that the files of a module share one. */
atomic_t __weak rcu_preemptions;

static noinline __maybe_unused void preempt_by_chance(void)
{
	unsigned long end = jiffies + PREEMPT_TICKS;

	if (!preemptible() || get_random_u16() % PREEMPT_ONE_IN)
		return;
	if (atomic_inc_return(&rcu_preemptions) % 100 == 0)
		pr_info("%s: 100 preemptions under RCU\n", KBUILD_MODNAME);
	while (time_before(jiffies, end))
		be_preempted();
}

#undef READ_ONCE
#define READ_ONCE(x) ({						\
	typeof(__READ_ONCE(x)) __loaded = __READ_ONCE(x);	\
								\
	if (current->rcu_read_lock_nesting)			\
		preempt_by_chance();				\
	__loaded;						\
})
#endif

#endif /* SELFTESTS_PREEMPT_H */
