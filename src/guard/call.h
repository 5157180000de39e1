/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of revfs_enter() and revfs_exit(), for reads to inline. See call.c. */
#ifndef _REVFS_CALL_H
#define _REVFS_CALL_H

#include <linux/sched.h>

#include "guard/guard.h"

struct revfs_cpu_calls {
	spinlock_t lock;	/* see the lock order in node.h */
	bool busy;		/* the list is not empty; read without the lock */
	struct hlist_head list;
};

DECLARE_PER_CPU_SHARED_ALIGNED(struct revfs_cpu_calls, revfs_calls);
extern wait_queue_head_t revfs_drain_queue;

#ifdef CONFIG_DEBUG_LOCK_ALLOC
void revfs_lockdep_enter(struct revfs_call *call);
void revfs_lockdep_exit(struct revfs_call *call);
void revfs_lockdep_note(struct revfs_drain *drain, const struct revfs_node *node);
void revfs_lockdep_drain(const struct revfs_drain *drain);
#else
static inline void revfs_lockdep_enter(struct revfs_call *call) { }
static inline void revfs_lockdep_exit(struct revfs_call *call) { }
static inline void revfs_lockdep_note(struct revfs_drain *drain, const struct revfs_node *node) { }
static inline void revfs_lockdep_drain(const struct revfs_drain *drain) { }
#endif

static __always_inline void revfs_call_add(struct revfs_call *call, struct revfs_node *node,
					   u32 gen)
{
	/* Any CPU's list would be right; this one's is cheap. */
	struct revfs_cpu_calls *cpu = raw_cpu_ptr(&revfs_calls);

	call->cpu = cpu;
	call->node = node;
	call->task = current;
	call->request = NULL;
	call->file = NULL;
	call->gen = gen;
	call->awaited = false;
	call->outdated = false;
	call->drain = NULL;
	spin_lock(&cpu->lock);
	hlist_add_head(&call->entry, &cpu->list);
	WRITE_ONCE(cpu->busy, true);
	spin_unlock(&cpu->lock);
}

static __always_inline void revfs_call_del(struct revfs_call *call)
{
	struct revfs_cpu_calls *cpu = call->cpu;

	spin_lock(&cpu->lock);
	__hlist_del(&call->entry);
	/* A drain that skips this list must also see all that the callback did. */
	smp_store_release(&cpu->busy, !hlist_empty(&cpu->list));
	spin_unlock(&cpu->lock);
	if (unlikely(call->awaited))
		wake_up_all(&revfs_drain_queue);
}

static __always_inline bool __revfs_enter(struct revfs_call *call, struct revfs_node *node, u32 gen)
{
	/* Check before joining the list, or a stream of failing calls could starve a drain. */
	if (unlikely(revfs_gen_is_over(node, gen)))
		return false;
	if (unlikely(!READ_ONCE(node->called)))
		WRITE_ONCE(node->called, true);
	revfs_call_add(call, node, gen);
	/* Either we see the new generation or revfs_drain_wait() sees this call. */
	smp_mb();
	if (unlikely(revfs_gen_is_over(call->node, call->gen))) {
		revfs_call_del(call);
		return false;
	}
	revfs_lockdep_enter(call);
	return true;
}

static __always_inline void __revfs_exit(struct revfs_call *call)
{
	revfs_lockdep_exit(call);
	revfs_call_del(call);
}

#endif /* _REVFS_CALL_H */
