/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tree's data: names, places and revisions. This layer knows no dentry or
 * inode, and leaves what a file holds to the file's kind (see kind.h).
 * Documentation/design.rst defines the terms used here. A "provider" is a module that fills
 * a tree. A "generation" is one unbroken time for which a node is visible.
 *
 * Lock order, outermost first:
 *
 *   the VFS's locks, then a provider's locks or a fake file's mutex
 *   tree->rwsem	shared for a change within one directory, exclusive
 *			for a change of shape; lookups never take it
 *   the shrink gate	closed while a subtree's dentries are dropped; a cold
 *			lookup waits for it under i_rwsem alone (vfs/shrink.c)
 *   what observers take in their events: namespace_sem, fsnotify's locks and
 *			i_mmap_rwsem. Only fsnotify's are taken under a directory's.
 *   dir->rwsem		shared to read the children, exclusive to change them.
 *			Parent before child; two unrelated directories only
 *			with the tree exclusive, so their order is free.
 *   tree->opens_lock, then revfs_parked_lock or revfs_turns_lock, then
 *			tree->rename_lock
 *   node->lock, then an inode's pollers' queue, or its i_lock and then a d_lock
 *   tree->numbers_lock, tree->serve_lock and a mount's lock, each by itself
 *
 * Only tree->rename_lock and a mount's lock disable interrupts, so no other may
 * be taken under a provider's spinlock, which its interrupt handlers may want.
 *
 * No provider code, copy to or from user space or wait for callbacks happens
 * under any of revfs's own locks. Memory reclaim takes only node->lock,
 * tree->opens_lock and tree->numbers_lock.
 */
#ifndef _REVFS_NODE_H
#define _REVFS_NODE_H

#include <linux/llist.h>
#include <linux/percpu_counter.h>
#include <linux/rbtree.h>
#include <linux/rcupdate.h>
#include <linux/refcount.h>
#include <linux/rwsem.h>
#include <linux/sched.h>
#include <linux/seqlock.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "core/kind.h"

enum revfs_state {
	REVFS_STATE_LIVE,
	REVFS_STATE_HIDDEN,	/* until revfs_publish(); it still takes up its name */
	REVFS_STATE_DEAD,
};

/*
 * Revisions move in steps of two. A node's is even and a directory's is odd,
 * so that a stamp taken from one can never match the other.
 */
#define REVFS_REV_STEP		2

/* Times and xattrs, apart because most of a provider's files need none. Under node->lock. */
struct revfs_attrs {
	s64 atime, mtime, ctime;	/* nanoseconds */
	struct hlist_head xattrs;
};

/* The attrs of a node that has a tag; see provider/tags.c. */
struct revfs_tagged_attrs {
	struct revfs_attrs attrs;
	const void *tag;		/* changed with the tree exclusive and the node invisible */
	unsigned long appeared;		/* parent's rwsem: its revision when the name appeared */
};

/* The attrs of a node in a tree that lists in the order of creation; see order.c. */
struct revfs_ordered_attrs {
	struct revfs_attrs attrs;
	struct revfs_node *node;	/* constant */
	struct rb_node by_name;		/* the parent's rwsem */
	struct rb_root names;		/* a directory's own rwsem: its children, by name */
};

/*
 * What every node has. There may be millions, so a node and what its kind adds
 * should fit in REVFS_NODE_SIZE: 152 bytes on a 64-bit kernel.
 *
 *   C: constant once the node is in its directory
 *   P: written under the parent's rwsem
 *   L: written under ->lock
 *   R: written under tree->rename_lock, and may be read under RCU
 *
 * A node can outlive its provider's module. The bits at the end are copies of
 * what must be known about a file without touching the provider's memory.
 */
struct revfs_node {
	unsigned long rev;		/* P: rises when the node leaves its place */
	u32 gen;			/* P: the generation; odd while it is not visible */
	atomic_t changes;		/* the change count; see revfs_changes() */
	union {
		struct rb_node rb;	/* P */
		struct rcu_head rcu;
	};
	struct revfs_dir __rcu *parent;	/* P R: counted, and kept after removal */
	const char __rcu *name;		/* P R */
	u64 ino;			/* C */
	struct rb_root mirrors;		/* L: the inodes that present this node */
	struct revfs_attrs *attrs;	/* L */
	struct llist_node notified;	/* owned by whoever set REVFS_NOTIFY_PENDING */
	refcount_t ref;
	u32 cookie;			/* P: its position in a listing of the parent */
	spinlock_t lock;		/* see the lock order above */
	kuid_t uid;			/* L */
	kgid_t gid;			/* L */
	umode_t mode;			/* L: with the type bits, which are constant */
	u8 state;			/* P L: enum revfs_state */
	u8 kind : REVFS_KIND_BITS;	/* C: an index into revfs_kinds[] */
	u8 oversized : 1;		/* C: it is from kmalloc(), not from the node cache */
	u8 tracked : 1;			/* C: it is a struct revfs_tracked_node */
	u8 no_dump : 1;			/* C: scans leave the value out */
	u8 readable : 1;		/* C: it can be opened for reading */
	u8 writable : 1;		/* C: it can be opened for writing */
	u8 checks_open : 1;		/* C: its kind or its tag may refuse an open */
	u8 adapted : 1;			/* C: its callbacks wrap code not written for revfs */
	u8 debug : 1;			/* C: lockdown treats it as a file of debugfs */
	u8 fixed : 1;			/* C: it moves and goes only with its parent */
	u8 tagged : 1;			/* C: a directory whose children have tags of their own */
	u8 has_tag : 1;			/* C: its attrs are a struct revfs_tagged_attrs */
	u8 ordered : 1;			/* C: its attrs are a struct revfs_ordered_attrs */
	bool called;			/* set by the first call, and never cleared */
	u8 flags;			/* L: REVFS_NODE_* */
	char short_name[21];		/* C: the first name, if it fits */
};

#define REVFS_NODE_BACKLOGGED	BIT(0)	/* it has a record in backlog.c */
#define REVFS_NODE_VACATED	BIT(1)	/* see revfs_vacate() */
#define REVFS_NODE_OWN_UID	BIT(2)	/* a fixed node's owner no longer follows its parent's */
#define REVFS_NODE_OWN_GID	BIT(3)	/* a fixed node's group no longer follows its parent's */
#define REVFS_NODE_GAVE_OWNER	BIT(4)	/* revfs_set_owner() has set the owner of its fields */
#define REVFS_NODE_MOVED	BIT(5)	/* it has had another parent */

#define REVFS_NODE_SIZE		(sizeof(struct revfs_node) + 16)

struct revfs_dir {
	unsigned long rev;		/* rwsem: rises when a name appears here */
	struct revfs_tree *tree;	/* C */
	struct revfs_node node;
	void *priv;			/* the provider's; see revfs_set_priv() */
	struct rw_semaphore rwsem;	/* see the lock order above */
	struct rb_root children;	/* rwsem; also stable with the tree exclusive */
	unsigned int subdirs;		/* rwsem and node.lock: how many are live */
	u8 lazy_state;			/* rwsem: the lazy children's state; live is visible */
	bool delegated;			/* set once: new children take its owner */
	u16 pins;			/* node.lock, or the tree exclusive; see provider/pins.c */
	struct revfs_attrs attrs;	/* node.attrs, unless the node needs larger ones */
};

struct revfs_quota {
	struct percpu_counter used;
	s64 limit;			/* 0 for none; remount may change it */
};

/* Every node pins its parent, so the root's reference count also keeps the tree. */
struct revfs_tree {
	struct revfs_dir root;
	const struct revfs_tree_ops *ops;	/* C: valid only inside a call */
	void *priv;			/* C */
	unsigned long magic;		/* C */
	s64 created;			/* C: the times of nodes without attrs */
	bool editable;			/* C: user space creates and writes its files */
	bool announces;			/* C: it can change other than through its only mount */
	bool tracks_opens;		/* set once, by the first file that needs it */
	bool counts_access_changes;	/* set once, by the first reader of @access_changes */
	bool has_mounts;		/* C: each of its mounts has a struct revfs_mount */
	bool has_links;			/* C: it has a link hook */
	unsigned int flags;		/* C: REVFS_TREE_* */
	refcount_t users;		/* editable trees only: the last user ends the tree */
	u64 id;				/* C: random, so that no other tree takes its handles */
	struct rb_root numbers;		/* numbers_lock: see numbers.c */
	struct list_head observers;	/* rwsem */
	struct revfs_quota nodes, bytes;
	size_t max_value;		/* of an editable tree; remount may change it */

	struct rw_semaphore rwsem ____cacheline_aligned_in_smp;	/* see above */

	seqlock_t rename_lock ____cacheline_aligned_in_smp;	/* for path builders */
	spinlock_t opens_lock;		/* the lists of open files with hooks, and the backlog */
	struct rb_root backlog;		/* opens_lock: see backlog.c */
	/* What has become stale, and is not in the backlog yet: */
	struct list_head stale_files;	/* opens_lock */
	struct list_head stale_calls;	/* revfs_parked_lock */
	struct list_head mounts;	/* opens_lock: the mounts that are owed a release */
	spinlock_t numbers_lock;	/* @numbers */
	spinlock_t serve_lock;		/* the state of all its servers; see fake/serve.h */
	struct llist_head notified;
	struct work_struct notify_work;
	atomic_t async_drains;
	atomic_long_t access_changes;	/* see revfs_access_changed() */
	struct list_head registered;	/* the registry's mutex */
	char name[];			/* C: empty if it cannot be mounted by name */
};

static inline struct revfs_dir *revfs_as_dir(const struct revfs_node *node)
{
	return container_of((struct revfs_node *)node, struct revfs_dir, node);
}

static inline const struct revfs_kind *revfs_kind_of(const struct revfs_node *node)
{
	return revfs_kinds[node->kind];
}

static inline bool revfs_has_flag(const struct revfs_node *node, unsigned int flag)
{
	return READ_ONCE(node->flags) & flag;
}

static inline void revfs_assign_flag(struct revfs_node *node, unsigned int flag, bool set)
{
	lockdep_assert_held(&node->lock);

	WRITE_ONCE(node->flags, set ? node->flags | flag : node->flags & ~flag);
}

static inline bool revfs_is_dir(const struct revfs_node *node)
{
	return S_ISDIR(READ_ONCE(node->mode));
}

/* NULL unless @node is a directory with lazy children. */
static inline const struct revfs_lazy_ops *revfs_lazy_ops_of(const struct revfs_node *node)
{
	return revfs_kind_of(node)->lazy;
}

/* Whether @node belongs to a lazy child. Directories never do, even fixed ones. */
static inline bool revfs_is_lazy(const struct revfs_node *node)
{
	return node->fixed && !revfs_is_dir(node);
}

static inline bool revfs_is_root(const struct revfs_node *node)
{
	return !rcu_access_pointer(node->parent);
}

static inline struct revfs_tagged_attrs *revfs_tagged_attrs(const struct revfs_node *node)
{
	return container_of(node->attrs, struct revfs_tagged_attrs, attrs);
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

/* The node's generation if it is visible, and otherwise a generation that is over. */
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

/* The caller holds the tree's lock, which keeps the node from getting another parent. */
static inline struct revfs_dir *revfs_parent(const struct revfs_node *node)
{
	return rcu_dereference_protected(node->parent,
					 lockdep_is_held(&revfs_tree_of(node)->rwsem));
}

/* The parent as a node, or NULL for the root. The caller holds the tree's lock or is under RCU. */
static inline struct revfs_node *revfs_up(const struct revfs_node *node)
{
	struct revfs_dir *parent;

	parent = rcu_dereference_check(node->parent, lockdep_is_held(&revfs_tree_of(node)->rwsem));
	return parent ? &parent->node : NULL;
}

/* A fixed node never moves, and it holds its parent, so this needs no lock. */
static inline struct revfs_dir *revfs_fixed_parent(const struct revfs_node *node)
{
	return rcu_dereference_protected(node->parent, true);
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

/*
 * How often a file's value has changed; or for a directory, the mode or the owner of it or of a
 * child. Sample the count before reading those.
 */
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
