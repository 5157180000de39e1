/* SPDX-License-Identifier: GPL-2.0 */
/* The guard's internals, and revfs_enter() and revfs_exit() in inline form. See call.c. */
#ifndef _REVFS_CALL_H
#define _REVFS_CALL_H

#include "core/guard.h"

/* Calls overlap on one CPU only if they nest, sleep or are preempted. */
#define REVFS_CALL_SLOTS	4

/* The calls that began on one CPU and are not parked. A slot changes only atomically. */
struct revfs_cpu_calls {
	struct revfs_call *slots[REVFS_CALL_SLOTS];
};

DECLARE_PER_CPU_SHARED_ALIGNED(struct revfs_cpu_calls, revfs_calls);

/* A position in a tree's backlog that stays usable while tree->opens_lock is dropped. */
struct revfs_cursor {
	struct revfs_backlog *top;	/* counted; NULL until the cursor is started */
	struct revfs_backlog *at;	/* counted; NULL at the end */
	unsigned long moves;		/* top->moves when the cursor was started */
};

/* The progress of one drain, which either the remover or workers carry out. */
struct revfs_drainer {
	struct revfs_node *top;
	/* Called, under a spinlock, when the drainer's wait is over. */
	void (*resume)(struct revfs_drainer *drainer);
	/* Asynchronous drains only: may the provider's @code run now? If not, wait for resume. */
	bool (*may_call)(struct revfs_drainer *drainer, const void *code);
	struct revfs_cursor cursor;
	struct list_head waiting;	/* revfs_parked_lock: among a call's waiters */
	u64 revoked_ino;		/* the last node whose mappings it revoked ... */
	u32 revoked_gen;		/* ... and for which generation */
	bool releasing;			/* the second pass, which releases files, has begun */
	bool late;			/* as in struct revfs_drain */
	bool skipped;			/* the drain is late, and has left a call running */
};

/* parked.c */
extern spinlock_t revfs_parked_lock;
void revfs_find_slot(struct revfs_call *call);
void revfs_park_calls(void);
void revfs_unpark(struct revfs_call *call);
bool revfs_call_is_stale(const struct revfs_call *call);
void revfs_resume_waiters(struct revfs_call *call);
void revfs_outdate_parked(const struct revfs_node *node);
/* Hash chains, which also hold the calls of other nodes or tasks. */
struct hlist_head *revfs_node_chain(const struct revfs_node *node);
struct hlist_head *revfs_task_chain(const struct task_struct *task);

/* backlog.c */
void revfs_cursor_start(struct revfs_cursor *cursor, const struct revfs_node *top);
struct revfs_node *revfs_cursor_node(const struct revfs_cursor *cursor);
void revfs_cursor_advance(struct revfs_cursor *cursor, bool done);
void revfs_cursor_stop(struct revfs_cursor *cursor);

/* drain.c and async.c */
bool revfs_drainer_run(struct revfs_drainer *drainer);
void revfs_supersede_waiter(struct revfs_call *call, struct revfs_drainer *drainer);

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

/* Put @call in call->slot if that is free. Success is a full barrier. */
static __always_inline bool revfs_take_slot(struct revfs_call *call)
{
	return !cmpxchg(call->slot, NULL, call);
}

/* Make @call known to drains. This is a full barrier. */
static __always_inline void revfs_call_add(struct revfs_call *call, struct revfs_node *node,
					   u32 gen)
{
	/* Any CPU's slot would be right; this one's is cheap. */
	call->slot = raw_cpu_ptr(&revfs_calls)->slots;
	call->node = node;
	call->task = current;
	call->request = NULL;
	call->file = NULL;
	call->gen = gen;
	if (unlikely(!revfs_take_slot(call)))
		revfs_find_slot(call);
}

static __always_inline void revfs_call_del(struct revfs_call *call)
{
	/* A drain that finds the slot empty must also see all that the callback did. */
	if (unlikely(cmpxchg_release(call->slot, call, NULL) != call))
		revfs_unpark(call);
}

static __always_inline bool __revfs_enter(struct revfs_call *call, struct revfs_node *node, u32 gen)
{
	/* Check before taking a slot, or a stream of failing calls could starve a drain. */
	if (unlikely(revfs_gen_is_over(node, gen)))
		return false;
	if (unlikely(!READ_ONCE(node->called)))
		WRITE_ONCE(node->called, true);
	/* Either we see the new generation or revfs_park_calls() sees this call. */
	revfs_call_add(call, node, gen);
	if (unlikely(revfs_gen_is_over(node, gen))) {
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
