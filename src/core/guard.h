/* SPDX-License-Identifier: GPL-2.0 */
/* Calls into a provider, open files, and waiting for both to end. */
#ifndef _REVFS_GUARD_H
#define _REVFS_GUARD_H

#include <linux/lockdep.h>

#include "core/tree.h"

/* The system call on whose behalf a provider's hook is running. */
struct revfs_hook_request {
	struct revfs_mount *mount;	/* the mount that the system call came through */
	/*
	 * For a removal or a rename. If the hook makes that change itself, the change
	 * counts as the user's, and the VFS sends the events for it.
	 */
	struct revfs_node *node;
	struct revfs_observer *origin;
	struct revfs_move *move;	/* NULL for a removal */
};

/*
 * One task that is running a provider's code or using its memory, so that removal must wait
 * for it: it is "inside a call". This lives on that task's stack, or in an open seq file.
 */
struct revfs_call {
	struct revfs_call **slot;	/* it points back here until the call is parked */
	struct revfs_node *node;
	struct task_struct *task;
	const struct revfs_hook_request *request;	/* only @task uses this and @file */
	const struct revfs_file *file;	/* set if a value's hook may be called */
	u32 gen;
	/* The rest is set up by parking (see parked.c), and is under revfs_parked_lock. */
	bool outdated;			/* drains wait for it even if its generation goes on */
	struct hlist_node by_node, by_task;
	struct list_head stale_entry;	/* on tree->stale_calls, until it is in the backlog */
	struct list_head waiters;	/* of struct revfs_drainer */
	struct revfs_drain *drain;	/* the drain that has claimed this call, if any */
#ifdef CONFIG_DEBUG_LOCK_ALLOC
	struct lockdep_map map;
#endif
};

/* The mount that a scan reads through. This is a copy, since a set outlives the superblock. */
struct revfs_scope {
	const void *tag;
	struct revfs_mount *mount;	/* the provider's options; may be NULL */
	bool like_sysfs;		/* as in struct revfs_mount_type */
};

/* One open of a file, or one scan's use of it. */
struct revfs_file {
	struct revfs_node *node;
	struct file *filp;		/* in a scan, the file that the scan came through */
	void *data;			/* the provider's */
	struct list_head entry;		/* tree->opens_lock: on a list until its release */
	u32 gen;			/* the node's generation when it was opened */
	unsigned int changes;		/* revfs_changes() when the value was last read */
	const struct revfs_scope *scan;	/* set in a scan, which must not wait for a value */
	bool tracked;			/* a release is owed, and has not finished yet */
};

/* A node whose open files removal has to find, because they may be owed a release. */
struct revfs_tracked_node {
	struct revfs_node node;
	bool mappable;			/* constant: removal must also unmap its pages */
	/* Under tree->opens_lock: */
	struct list_head opens;		/* the open files of this generation */
	struct list_head stale_opens;	/* those of earlier generations, not yet released */
	struct list_head stale_entry;	/* on tree->stale_files, until it is in the backlog */
};

static inline struct revfs_tracked_node *revfs_as_tracked(const struct revfs_node *node)
{
	return container_of((struct revfs_node *)node, struct revfs_tracked_node, node);
}

#define REVFS_DRAIN_CLASSES	16

/* One removal or hide, from before it takes effect until its callbacks have ended. */
struct revfs_drain {
	struct revfs_node *top;
	struct revfs_observer *origin;
	bool own;			/* the remover is itself in a call at or below @top */
	/* These are set only if it is. */
	struct task_struct *task;
	struct list_head entry;		/* revfs_parked_lock */
	bool late;			/* do not wait for claimed calls; see drain.c */
#ifdef CONFIG_DEBUG_LOCK_ALLOC
	const void *classes[REVFS_DRAIN_CLASSES];
#endif
};

/* call.c and parked.c */
bool revfs_enter(struct revfs_call *call, struct revfs_node *node, u32 gen);
void revfs_exit(struct revfs_call *call);
void revfs_visit_own_calls(void (*fn)(struct revfs_call *call, void *arg), void *arg);

/* backlog.c */
bool revfs_backlog_update(struct revfs_node *top);
void revfs_backlog_move(struct revfs_node *node);
void revfs_backlog_forget(struct revfs_node *node);
struct revfs_node *revfs_backlog_find_removed(struct revfs_node *dir, const char *name, u64 ino);

/* drain.c and async.c */
void revfs_drain_begin(struct revfs_drain *drain);
void revfs_drain_add(struct revfs_drain *drain, struct revfs_node *node);
void revfs_drain_add_scans(struct revfs_drain *drain, struct revfs_node *dir);
void revfs_drain_end(struct revfs_drain *drain);
bool revfs_drain_wait(struct revfs_drain *drain);
void revfs_drain_async(struct revfs_drain *drain, void (*done)(void *arg), void *arg);
void revfs_drain_flush(struct revfs_tree *tree);

/* opens.c */
void revfs_track_node(struct revfs_tracked_node *tracked, bool mappable);
void revfs_track_open(struct revfs_file *file);
void revfs_outdate_opens(struct revfs_tracked_node *tracked);
void revfs_begin_release(struct revfs_call *call, struct revfs_file *file);
void revfs_run_release(struct revfs_call *call, struct revfs_file *file);
void revfs_release_open(struct revfs_file *file);

/* Whether the node has been removed or hidden since the open, even if it is visible again. */
static inline bool revfs_is_gone(const struct revfs_file *file)
{
	return revfs_gen_is_over(file->node, file->gen);
}

/* Whether a provider's error says that a signal has interrupted it. */
static inline bool revfs_is_interruption(int err)
{
	return err == -EINTR || (-err >= ERESTARTSYS && -err <= ERESTART_RESTARTBLOCK);
}

/* Run the kind's ->close() if it is still owed. Most files are not tracked, and owe none. */
static inline void revfs_file_close(struct revfs_file *file)
{
	/* Pairs with revfs_run_release(): a remover may be done with the file. */
	if (smp_load_acquire(&file->tracked))
		revfs_release_open(file);
}

#endif /* _REVFS_GUARD_H */
