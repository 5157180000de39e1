/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tree's data. This layer knows no dentry or inode. Of the VFS's types it
 * uses struct iattr, and the struct file that a provider's callbacks are shown.
 *
 * Lock order, outermost first:
 *
 *   the VFS's locks, then a provider's locks
 *   tree->rwsem	shared for a change within one directory, exclusive
 *			for a change of shape; lookups never take it
 *   what observers take in their events: namespace_sem, fsnotify's and
 *			i_mmap_rwsem; under a directory's lock, only the second
 *   dir->rwsem		shared to read the children, exclusive to change them.
 *			Parent before child; two unrelated directories only
 *			with the tree exclusive, so their order is free.
 *   tree->opens_lock, then a CPU's list of calls, then tree->rename_lock
 *   node->lock, then an inode's i_lock or its pollers' queue
 *
 * No provider code, copy to or from user space or wait for callbacks happens
 * under any of revfs's own. Of these, reclaim takes only node->lock.
 */
#ifndef _REVFS_NODE_H
#define _REVFS_NODE_H

#include <linux/llist.h>
#include <linux/percpu_counter.h>
#include <linux/rbtree.h>
#include <linux/rcupdate.h>
#include <linux/refcount.h>
#include <linux/revfs.h>
#include <linux/rwsem.h>
#include <linux/seqlock.h>
#include <linux/workqueue.h>

enum revfs_kind {
	REVFS_DIR,
	REVFS_FILE,	/* a provider's callbacks */
	REVFS_STORED,	/* bytes that user space wrote */
	REVFS_SYMLINK,	/* a fixed body */
	REVFS_LINK,	/* a symlink to a node */
};

enum revfs_state {
	REVFS_STATE_LIVE,
	REVFS_STATE_HIDDEN,	/* unpublished or hidden; it still takes up its name */
	REVFS_STATE_DEAD,
};

/*
 * Revisions move in steps of two. A node's is even and a directory's is odd,
 * so that a stamp taken from one can never match the other.
 */
#define REVFS_REV_STEP		2

/* What most of a provider's files never need. Protected by node->lock. */
struct revfs_attrs {
	s64 atime, mtime, ctime;	/* nanoseconds */
	struct hlist_head xattrs;
};

/* The start of a ->priv that revfs allocated, and frees with the node. */
struct revfs_owned {
	void *priv;			/* the provider's */
	const void *lock_class;		/* of its callbacks, in place of ->ops */
};

/* Written under node->lock, read under RCU. */
struct revfs_stored {
	struct revfs_blob __rcu *blob;	/* NULL when empty */
	seqcount_spinlock_t epoch;	/* moves on every change but an append */
	u8 read_errno, write_errno;	/* but these: under i_rwsem, and read with no lock */
};

/*
 * 152 bytes on a 64-bit kernel, and there may be millions.
 *
 *   C: constant once the node is linked
 *   P: written under the parent's rwsem
 *   L: written under ->lock
 *   R: written under tree->rename_lock, and may be read under RCU
 *
 * ->ops points into the provider, which may be gone: follow it only inside a
 * call (see call.c). The bits at the end copy what is needed outside one.
 */
struct revfs_node {
	unsigned long rev;		/* P: rises when the node leaves its place */
	u32 gen;			/* P: rises on hide, unhide and removal; odd = unseen */
	atomic_t changes;		/* see revfs_changes() */
	union {
		struct {
			union {		/* C */
				const struct revfs_file_ops *ops;
				char *body;
				struct revfs_node *target;	/* counted */
			};
			void *priv;
		};
		struct revfs_stored stored;
	};
	union {
		struct rb_node rb;	/* P */
		struct rcu_head rcu;
	};
	struct revfs_dir __rcu *parent;	/* P R: counted, and kept after removal */
	const char __rcu *name;		/* P R */
	u64 ino;			/* C */
	struct hlist_head mirrors;	/* L: the inodes that present this node */
	struct revfs_attrs *attrs;	/* L */
	struct llist_node notified;	/* owned by whoever set REVFS_NOTIFY_PENDING */
	refcount_t ref;
	u32 cookie;			/* P: the key in the parent's index */
	spinlock_t lock;		/* see the lock order above */
	kuid_t uid;			/* L */
	kgid_t gid;			/* L */
	umode_t mode;			/* L: with the type bits, which are constant */
	u8 state;			/* P L: enum revfs_state */
	u8 kind : 3;			/* C: enum revfs_kind */
	u8 owns_priv : 1;		/* C: ->priv is a struct revfs_owned */
	u8 rich : 1;			/* C: it is a struct revfs_rich_file */
	u8 no_dump : 1;			/* C: bulk reads leave the value out */
	u8 streams : 1;			/* C: it has seq_ops */
	u8 binary : 1;			/* C: it has read or write */
	u8 readable : 1;		/* C: some callback serves readers */
	u8 writable : 1;		/* C: likewise, writers */
	u8 checks_open : 1;		/* C: opening it needs a call */
	bool called;			/* set by the first call, and never cleared */
	char short_name[22];		/* C: the first name, if it fits */
};

struct revfs_dir {
	unsigned long rev;		/* rwsem: rises when a name appears here */
	struct revfs_tree *tree;	/* C */
	struct revfs_node node;
	struct rw_semaphore rwsem;	/* see the lock order above */
	struct rb_root children;	/* rwsem; also stable with the tree exclusive */
	unsigned int subdirs;		/* rwsem and node.lock: the live ones */
	struct revfs_attrs attrs;
};

/* A REVFS_FILE that is binary, or whose open files removal must find. */
struct revfs_rich_file {
	struct revfs_node node;
	loff_t size;			/* C */
	/* Under tree->opens_lock: */
	struct list_head opens;		/* this generation's */
	struct list_head stale_opens;	/* earlier ones', waiting for their release */
	struct list_head stale_entry;	/* on tree->stale_files, if there are any */
};

struct revfs_quota {
	struct percpu_counter used;
	s64 limit;			/* 0 for none; remount may change it */
};

/* Every node pins its parent, so the root's count is the tree's too. */
struct revfs_tree {
	struct revfs_dir root;
	const struct revfs_tree_ops *ops;	/* C: valid only inside a call */
	void *priv;			/* C */
	unsigned long magic;		/* C */
	s64 created;			/* C: the times of nodes without attrs */
	bool private;			/* C: user space fills it */
	bool user_xattrs;		/* C */
	bool tracks_opens;		/* set once, by the first file that needs it */
	struct list_head observers;	/* rwsem */
	struct revfs_quota nodes, bytes;

	struct rw_semaphore rwsem ____cacheline_aligned_in_smp;	/* see above */

	seqlock_t rename_lock ____cacheline_aligned_in_smp;	/* for path builders */
	spinlock_t opens_lock;		/* the lists of open files with hooks */
	struct list_head stale_files;	/* opens_lock: the nodes with stale opens */
	struct llist_head notified;
	struct work_struct notify_work;
	atomic_t async_drains;
	struct list_head registered;	/* the registry's mutex */
	char name[];			/* C: empty if it cannot be mounted by name */
};

static inline struct revfs_dir *revfs_as_dir(const struct revfs_node *node)
{
	return container_of((struct revfs_node *)node, struct revfs_dir, node);
}

static inline struct revfs_rich_file *revfs_as_rich(const struct revfs_node *node)
{
	return container_of((struct revfs_node *)node, struct revfs_rich_file, node);
}

static inline bool revfs_is_dir(const struct revfs_node *node)
{
	return node->kind == REVFS_DIR;
}

static inline bool revfs_is_root(const struct revfs_node *node)
{
	return !rcu_access_pointer(node->parent);
}

/* Neither the node nor an ancestor is hidden or removed. */
static inline bool revfs_is_visible(const struct revfs_node *node)
{
	return !(READ_ONCE(node->gen) & 1);
}

static inline bool revfs_gen_is_over(const struct revfs_node *node, u32 gen)
{
	return READ_ONCE(node->gen) != gen;
}

/* A node's generation if it is seen, and otherwise one that is over. */
static inline u32 revfs_visible_gen(const struct revfs_node *node)
{
	return READ_ONCE(node->gen) & ~1;
}

static inline struct revfs_tree *revfs_tree_of(const struct revfs_node *node)
{
	struct revfs_tree *tree;

	if (revfs_is_dir(node))
		return revfs_as_dir(node)->tree;
	/* A move may change the parent, but never the tree. */
	rcu_read_lock();
	tree = rcu_dereference(node->parent)->tree;
	rcu_read_unlock();
	return tree;
}

/* Only a change of shape gives a node another parent. */
static inline struct revfs_dir *revfs_parent(const struct revfs_node *node)
{
	return rcu_dereference_protected(node->parent,
					 lockdep_is_held(&revfs_tree_of(node)->rwsem));
}

static inline const char *revfs_name(const struct revfs_dir *parent, const struct revfs_node *node)
{
	return rcu_dereference_protected(node->name, lockdep_is_held(&parent->rwsem));
}

static inline struct revfs_node *revfs_hold(struct revfs_node *node)
{
	refcount_inc(&node->ref);
	return node;
}

/* The low bit of ->changes says that the node is on tree->notified. */
#define REVFS_NOTIFY_PENDING	1
#define REVFS_CHANGE_STEP	2

/* How often the value has changed. Sample it before reading the value. */
static inline unsigned int revfs_changes(const struct revfs_node *node)
{
	/* Pairs with revfs_count_change(). */
	return atomic_read_acquire(&node->changes) & ~REVFS_NOTIFY_PENDING;
}

/* Whoever samples the new count also sees the new value. */
static inline void revfs_count_change(struct revfs_node *node)
{
	atomic_add_return_release(REVFS_CHANGE_STEP, &node->changes);
}

#endif /* _REVFS_NODE_H */
