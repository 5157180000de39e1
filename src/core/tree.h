/* SPDX-License-Identifier: GPL-2.0 */
/* What the tree offers to the layers above it. */
#ifndef _REVFS_TREE_H
#define _REVFS_TREE_H

#include "compat/compat.h"
#include "core/abi.h"
#include "core/feature.h"
#include "core/node.h"

/*
 * observer.c: the one way in which the tree tells a mount of a change. Each superblock is
 * an observer, and its operations are revfs_super_observer_ops in vfs/events.c.
 */

enum revfs_event_type {
	REVFS_EV_CREATE,	/* the name appeared */
	REVFS_EV_DELETE,	/* the name vanished */
	REVFS_EV_MOVE,
	REVFS_EV_SETTLE,	/* a directory has moved, and its parents are unlocked */
	REVFS_EV_MODIFY,
	REVFS_EV_ATTRIB,
	REVFS_EV_GONE,		/* the node is dead; GONE_TOP for an ancestor follows */
	REVFS_EV_GONE_TOP,	/* the node is dead, and so is all below it */
	REVFS_EV_REVOKE,	/* the file's pages are to be unmapped */
};

struct revfs_event {
	enum revfs_event_type type;
	struct revfs_node *node;
	struct revfs_dir *dir;		/* NULL for the root, and for SETTLE and REVOKE */
	const char *name;
	struct revfs_dir *old_dir;	/* for a move */
	const char *old_name;
};

/* One observer's cached copy of a node, on node->mirrors. To the VFS layer, an inode. */
struct revfs_mirror {
	struct rb_node rb;
	struct revfs_observer *observer;	/* the key; a dying mirror may have the same */
};

struct revfs_observer_ops {
	/* Under node->lock: the attributes changed. */
	void (*refresh)(struct revfs_mirror *mirror, const struct revfs_node *node);
	/* Under node->lock and its directory's lock: the node's revision has risen. */
	void (*leave)(struct revfs_mirror *mirror);
	/* Under node->lock: the value changed, or the node went away. */
	void (*wake)(struct revfs_mirror *mirror);
	/* Under the tree's rwsem: whether anyone wants events for the children of @dir. */
	bool (*watches)(struct revfs_observer *observer, struct revfs_dir *dir);
	/* Under the tree's rwsem, and perhaps directories'. May sleep. */
	void (*event)(struct revfs_observer *observer, const struct revfs_event *event);
};

struct revfs_observer {
	const struct revfs_observer_ops *ops;
	const void *tag;		/* constant: which children of tagged directories it sees */
	struct list_head entry;
};

static inline int revfs_mirror_cmp(const void *observer, const struct rb_node *rb)
{
	const void *other = rb_entry(rb, struct revfs_mirror, rb)->observer;

	return observer < other ? -1 : observer > other;
}

/* Under node->lock: the rb_node of each mirror that @observer has of @node. */
#define revfs_for_each_mirror_of(rb, node, observer) \
	rb_for_each(rb, observer, &(node)->mirrors, revfs_mirror_cmp)

void revfs_observe(struct revfs_tree *tree, struct revfs_observer *observer);
void revfs_unobserve(struct revfs_tree *tree, struct revfs_observer *observer);
void revfs_mirror_add(struct revfs_node *node, struct revfs_mirror *mirror);
void revfs_mirror_del(struct revfs_node *node, struct revfs_mirror *mirror);
void revfs_refresh(struct revfs_node *node);
void revfs_wake(struct revfs_node *node);
/* @origin, here and below, is the observer that asked for the change, or NULL. */
void revfs_emit(const struct revfs_event *event, struct revfs_observer *origin);
void revfs_announce(enum revfs_event_type type, struct revfs_node *node,
		    struct revfs_observer *origin);
void revfs_announce_unlocked(enum revfs_event_type type, struct revfs_node *node,
			     struct revfs_observer *origin);
void revfs_revoke(struct revfs_node *node);
bool revfs_is_watched(struct revfs_dir *dir);
void revfs_queue_notified(struct revfs_node *node);
void revfs_notify_work(struct work_struct *work);

/* tree.c */
extern struct workqueue_struct *revfs_wq, *revfs_removal_wq;

struct revfs_tree *revfs_tree_alloc(const char *name);
struct revfs_tree *revfs_tree_create_editable(void);
struct revfs_tree *revfs_tree_use(struct revfs_tree *tree);
void revfs_tree_unuse(struct revfs_tree *tree);
void revfs_tree_free(struct revfs_tree *tree);

/* defer.c */
void revfs_defer_init(void);
void revfs_defer(struct rcu_head *rcu, rcu_callback_t free, size_t bytes);
void revfs_defer_throttle(void);

/* quota.c */
int revfs_charge_node(struct revfs_tree *tree);
void revfs_uncharge_node(struct revfs_tree *tree);
int revfs_charge_bytes(struct revfs_tree *tree, size_t bytes);
void revfs_uncharge_bytes(struct revfs_tree *tree, size_t bytes);

/* node.c */

/* A provider may pass in NULL or an ERR_PTR for a node. Returns the errno for those, or 0. */
static inline int revfs_check_node(const struct revfs_node *node)
{
	return node ? PTR_ERR_OR_ZERO(node) : -EINVAL;
}

/* Like revfs_check_node(), but also refuses a node that cannot be moved, hidden or removed. */
static inline int revfs_check_removable(const struct revfs_node *node)
{
	int err = revfs_check_node(node);

	if (err)
		return err;
	return revfs_is_root(node) || node->fixed ? -EINVAL : 0;
}

static inline int revfs_check_dir(const struct revfs_node *node)
{
	int err = revfs_check_node(node);

	if (err)
		return err;
	return revfs_is_dir(node) ? 0 : -ENOTDIR;
}

/* A provider's mode may have the type bits of its node, or none. */
static inline bool revfs_mode_fits(umode_t mode, umode_t type)
{
	return !(mode & S_IFMT) || (mode & S_IFMT) == type;
}

/* For revfs_desc.flags, inside revfs only. */
#define REVFS_LAZY_NODE		BIT(31)	/* for a lazy child, whose inode number is already known */
#define REVFS_BY_USER		BIT(30)	/* from user space: keep the owner, even if it is root */

extern const struct revfs_kind revfs_dir_kind;

void *revfs_dir_priv(const struct revfs_node *node);
const void *revfs_hooks_lock_class(const struct revfs_node *node);
int revfs_register_kinds(struct revfs_kind *const *kinds);
int revfs_nodes_init(void);
void revfs_nodes_exit(void);
int revfs_check_name(const char *name);
const char *revfs_name_dup(const char *name);
void revfs_name_free(const struct revfs_node *node, const char *name);
void revfs_vacate(struct revfs_node *node);
void revfs_vacate_and_put(struct revfs_node *node);
void revfs_root_init(struct revfs_tree *tree);
struct revfs_node *revfs_node_alloc(struct revfs_dir *parent, const struct revfs_kind *kind,
				    size_t size, const struct revfs_desc *desc);
int revfs_number_node(struct revfs_tree *tree, struct revfs_node *node, unsigned int count);
struct revfs_node *revfs_dir_alloc(struct revfs_dir *parent, const struct revfs_desc *desc);

/* numbers.c */
int revfs_index_number(struct revfs_node *node);
void revfs_forget_number(struct revfs_tree *tree, struct revfs_node *node);
struct revfs_node *revfs_find_number(struct revfs_tree *tree, u64 ino);

/* Tags. provider/tags.c describes them. */

/* A lazy child's node has no tag of its own, but it never leaves its directory. */
static inline const void *revfs_tag_of(const struct revfs_node *node)
{
	if (revfs_is_lazy(node))
		node = &revfs_fixed_parent(node)->node;
	return node->has_tag ? READ_ONCE(revfs_tagged_attrs(node)->tag) : NULL;
}

/* Whether a mount with @tag may see the node, if it is visible at all. */
static inline bool revfs_tag_shows(const void *tag, const struct revfs_node *node)
{
	const void *own = revfs_tag_of(node);

	return !own || own == tag;
}

/* Whether @dir has been given to another tag, so that a mount with @tag sees nothing in it. */
static inline bool revfs_has_left(const struct revfs_dir *dir, const void *tag)
{
	return unlikely(dir->node.has_tag) && revfs_tag_of(&dir->node) != tag;
}

/* order.c: the part of the index that is particular to ordered directories */

int revfs_order_init(struct revfs_node *node);
struct revfs_node *revfs_order_find(const struct revfs_dir *dir, const char *name, size_t len);
int revfs_order_reserve(const struct revfs_dir *dir, const char *name, u32 *cookie);
void revfs_order_insert(struct revfs_dir *dir, struct revfs_node *node);
void revfs_order_erase(struct revfs_dir *dir, struct revfs_node *node);

/* index.c. A @tag matters only in a tagged directory. */

/* Cookies run from REVFS_FIRST_COOKIE to below INT_MAX. Lazy children have the lowest. */
#define REVFS_FIRST_COOKIE	2
#define REVFS_MAX_LAZY		4096
#define REVFS_FIRST_CHILD_COOKIE (REVFS_FIRST_COOKIE + REVFS_MAX_LAZY)

/* A lazy child's cookie and inode number both follow from its index. */
static inline unsigned int revfs_lazy_index(u32 cookie)
{
	return cookie - REVFS_FIRST_COOKIE;
}

static inline u64 revfs_lazy_ino(const struct revfs_dir *dir, unsigned int index)
{
	return dir->node.ino + 1 + index;
}

/* The index of the lazy child that has this name in @dir, visible or not; or -ENOENT. */
static inline int revfs_lazy_find(const struct revfs_dir *dir, const char *name, size_t len)
{
	const struct revfs_lazy_ops *lazy = revfs_lazy_ops_of(&dir->node);

	return lazy ? lazy->find(dir, name, len) : -ENOENT;
}

struct revfs_entry {
	struct revfs_node *node;	/* counted; set only if asked for, and if a node exists */
	u64 ino;
	u32 cookie;
	u16 name_offset;
	u8 name_len;
	u8 type;			/* DT_* */
};

static inline bool revfs_entry_is_lazy(const struct revfs_entry *entry)
{
	return entry->cookie < REVFS_FIRST_CHILD_COOKIE;
}

/* A run of a directory's entries, copied so that its lock can be dropped. */
struct revfs_listing {
	unsigned int count;
	unsigned int used;		/* bytes of @names */
	struct revfs_entry entries[16];
	char names[320];
};

/* Add an entry with this name, for the caller to fill in; or return NULL if there is no room. */
static __always_inline struct revfs_entry *revfs_add_entry(struct revfs_listing *listing,
							   const char *name)
{
	struct revfs_entry *entry = &listing->entries[listing->count];
	size_t len = strlen(name);

	if (listing->count == ARRAY_SIZE(listing->entries) ||
	    listing->used + len > sizeof(listing->names))
		return NULL;
	memcpy(listing->names + listing->used, name, len);
	entry->name_offset = listing->used;
	entry->name_len = len;
	listing->used += len;
	listing->count++;
	return entry;
}

void revfs_index_init(void);
struct revfs_node *revfs_index_from(const struct revfs_dir *dir, const void *tag, u32 cookie);
struct revfs_node *revfs_index_find(const struct revfs_dir *dir, const void *tag, const char *name,
				    size_t len);
int revfs_index_reserve(const struct revfs_dir *dir, const void *tag, const char *name,
			u32 *cookie);
void revfs_index_insert(struct revfs_dir *dir, struct revfs_node *node);
void revfs_index_erase(struct revfs_dir *dir, struct revfs_node *node);

/* The next child in the index, whatever its tag. */
static inline struct revfs_node *revfs_index_next(const struct revfs_node *node)
{
	return rb_entry_safe(rb_next(&node->rb), struct revfs_node, rb);
}

/* Whether @node, which may be NULL, is among the children that @tag has in @dir. */
static inline bool revfs_index_has(const struct revfs_dir *dir, const void *tag,
				   const struct revfs_node *node)
{
	return node && (likely(!dir->node.tagged) || revfs_tagged_attrs(node)->tag == tag);
}

/* place.c */

static inline void revfs_lock_dir(struct revfs_dir *dir)
{
	down_read(&dir->tree->rwsem);
	down_write(&dir->rwsem);
}

static inline void revfs_unlock_dir(struct revfs_dir *dir)
{
	up_write(&dir->rwsem);
	up_read(&dir->tree->rwsem);
}

void revfs_name_appears(struct revfs_dir *dir, struct revfs_node *node);
void revfs_node_leaves(struct revfs_node *node);
void revfs_children_changed(struct revfs_dir *dir, const struct revfs_node *child, int delta);
void revfs_set_state(struct revfs_node *node, enum revfs_state state);
void revfs_begin_generation(struct revfs_dir *dir, struct revfs_node *node);
void revfs_end_generation(struct revfs_node *node, struct revfs_drain *drain);
int revfs_insert(struct revfs_dir *dir, struct revfs_node **nodes, size_t count,
	       struct revfs_observer *origin);
int revfs_add(struct revfs_dir *dir, struct revfs_node **nodes, size_t count);
int revfs_erase(struct revfs_node *node, struct revfs_drain *drain, struct revfs_observer *origin);

/* walk.c */
void revfs_copy_entries(struct revfs_dir *dir, const void *tag, u32 cookie,
			struct revfs_listing *listing, bool hold);
struct revfs_node *revfs_walk(struct revfs_node *top, struct revfs_node *prev, bool hidden_too);

/* publish.c */
void revfs_publish_locked(struct revfs_node *top, struct revfs_observer *origin);
void revfs_hide_locked(struct revfs_node *top, struct revfs_drain *drain);
int revfs_publish_from(struct revfs_node *node, struct revfs_observer *origin);

/* remove.c */
void revfs_announce_gone(struct revfs_node *node, struct revfs_drain *drain);
void revfs_announce_erased(struct revfs_node *node, struct revfs_observer *origin);
void revfs_remove_all(struct revfs_tree *tree);

/* move.c */

struct revfs_move {
	struct revfs_node *node;
	struct revfs_dir *to;		/* NULL to stay in the directory */
	const char *name;
	struct revfs_node *target;	/* what must be at the new place, or NULL */
	bool exchange;			/* swap with the target; don't remove it */
	struct revfs_dir *from;		/* if set, where the node must be visible ... */
	const char *old_name;		/* ... and under which name */
	struct revfs_observer *origin;
	/* Optional, called under the tree's lock: whether @to refuses new children. */
	bool (*is_closed)(struct revfs_dir *to);
	/* If set, called after the move with both directories still locked. */
	void (*moved)(struct revfs_move *move);
	bool done;			/* out: the provider's rename hook has made the move */
};

int revfs_move_refusal(struct revfs_move *move);
int revfs_do_move(struct revfs_move *move);
void revfs_cut_chain(struct revfs_node *node);

/* path.c */
bool revfs_is_within(const struct revfs_node *top, struct revfs_node *node);
char *revfs_relative_path(struct revfs_node *node, struct revfs_node *target, const void *tag,
			  char *buf, size_t size);

/* attr.c */

struct revfs_stat {
	umode_t mode;
	unsigned int nlink;
	kuid_t uid;
	kgid_t gid;
	loff_t size;
	s64 atime, mtime, ctime;
};

/* Like revfs_stat(), except that it leaves out the size and the link count. */
static __always_inline void revfs_stat_attrs(const struct revfs_node *node, struct revfs_stat *stat)
{
	const struct revfs_attrs *attrs = node->attrs;

	lockdep_assert_held(&node->lock);

	stat->mode = node->mode;
	stat->uid = node->uid;
	stat->gid = node->gid;
	if (attrs) {
		stat->atime = attrs->atime;
		stat->mtime = attrs->mtime;
		stat->ctime = attrs->ctime;
	} else {
		/* The root has attrs, so this node has a parent. A spinlock holds off RCU. */
		stat->atime = rcu_dereference_check(node->parent,
						    lockdep_is_held(&node->lock))->tree->created;
		stat->mtime = stat->atime;
		stat->ctime = stat->atime;
	}
}

static inline unsigned int revfs_nlink(const struct revfs_node *node)
{
	if (READ_ONCE(node->state) == REVFS_STATE_DEAD && !revfs_is_root(node))
		return 0;
	/* A tagged directory's count would reveal other tags. Programs take 1 as unknown. */
	return revfs_is_dir(node) && !node->tagged ? 2 + revfs_as_dir(node)->subdirs : 1;
}

static __always_inline void revfs_stat(const struct revfs_node *node, struct revfs_stat *stat)
{
	const struct revfs_kind *kind = revfs_kind_of(node);

	revfs_stat_attrs(node, stat);
	stat->nlink = revfs_nlink(node);
	stat->size = kind->size ? kind->size(node) : 0;
}

/* A mode or a parent has just been changed, so others may have lost the right to read a value. */
static inline void revfs_access_changed(struct revfs_tree *tree)
{
	/* Pairs with revfs_set_make_public(). */
	smp_mb();
	if (READ_ONCE(tree->counts_access_changes))
		atomic_long_inc_return(&tree->access_changes);
}

void revfs_attrs_init(struct revfs_attrs *attrs, s64 time);
int revfs_need_attrs(struct revfs_node *node);
void revfs_touch(struct revfs_node *node, bool modified);
int revfs_setattr(struct revfs_node *node, const struct iattr *attr,
		  struct revfs_observer *origin);

/* xattr.c */
int revfs_xattr_get(struct revfs_node *node, const char *name, void *buf, size_t size);
int revfs_xattr_set(struct revfs_node *node, const char *name, const void *value, size_t size,
		    int flags, const struct revfs_observer *origin);
ssize_t revfs_xattr_list(struct revfs_node *node, char *buf, size_t size, bool trusted,
			 bool user);
void revfs_xattrs_free(struct revfs_tree *tree, struct revfs_attrs *attrs);

#endif /* _REVFS_TREE_H */
