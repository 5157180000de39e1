/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kinds of node. A kind is one table, which says what such a node holds and how
 * to read it. The feature folders fill in the tables; core/ and vfs/ go through them,
 * and never ask which kind a node is.
 *
 * A kind embeds struct revfs_node, or struct revfs_dir, at the start of a struct of its own.
 */
#ifndef _REVFS_KIND_H
#define _REVFS_KIND_H

#include <linux/revfs.h>

struct revfs_dir;
struct revfs_drain;
struct revfs_listing;
struct revfs_version;

/*
 * A directory's lazy children are files that it has by index and by name, and that get a
 * node only while something needs one. A warm walk never comes here: such a node has a
 * revision and a generation like any other.
 */
struct revfs_lazy_ops {
	/* The index of the child with this name, visible or not; or -ENOENT. */
	int (*find)(const struct revfs_dir *dir, const char *name, size_t len);

	/* The next three are called under the directory's lock. */

	/* Also returns false if no child has @index. */
	bool (*is_visible)(const struct revfs_dir *dir, u64 index);
	/* Return the child's node, held, making it if need be; or an ERR_PTR. */
	struct revfs_node *(*get)(struct revfs_dir *dir, unsigned int index);
	/* Add the visible children from @index on. Returns false if @listing is full. */
	bool (*list)(struct revfs_dir *dir, unsigned int index, struct revfs_listing *listing,
		     bool hold);

	/*
	 * The next two do for the children what the caller does for the directory. The
	 * caller holds the tree's lock exclusively, and no directory's.
	 */
	void (*set_visible)(struct revfs_dir *dir, bool visible, struct revfs_drain *drain);
	void (*remove)(struct revfs_dir *dir, struct revfs_drain *drain);

	/* The provider has given the directory a new owner. Called with no lock held. */
	void (*set_owner)(struct revfs_dir *dir, kuid_t uid, kgid_t gid);
	/* Called by the worker after revfs_queue_notified() on the directory. */
	void (*notified)(struct revfs_dir *dir);
	/* The last reference to a child's node has gone. This runs in reclaim. */
	void (*forget)(struct revfs_node *node);
};

/* Whether a scan can take a file's value as a number, and if so whether it is signed. */
enum revfs_sort { REVFS_SORT_TEXT, REVFS_SORT_UNSIGNED, REVFS_SORT_SIGNED, REVFS_SORTS };

/* A member may be NULL where the kind has nothing to do or to tell. */
struct revfs_kind {
	umode_t type;		/* S_IFREG, S_IFDIR or S_IFLNK */
	const struct file_operations *fops;	/* of a regular file */
	const struct revfs_lazy_ops *lazy;	/* of a directory that has lazy children */
	/* A kind of directory that sets these two gets a slab cache of its own. */
	const char *cache_name;
	size_t cache_size;
	/* revfs_register_kinds() sets these two. */
	struct kmem_cache *cache;
	u8 index;

	/* The size for stat. Called under node->lock, or after the last reference. */
	loff_t (*size)(const struct revfs_node *node);
	/* What revfs_priv() returns for the node. */
	void *(*priv)(const struct revfs_node *node);
	/* The node has just been removed. Called under its directory's lock. */
	void (*erased)(struct revfs_node *node);
	/* Give back what the node holds; see revfs_vacate(). May be called more than once. */
	void (*vacate)(struct revfs_node *node);
	/*
	 * The last reference has gone. Must not sleep, unless no provider can hold such a
	 * node. If revfs_node_alloc() has failed, this and ->free() find all the kind's own
	 * members zero.
	 */
	void (*release)(struct revfs_node *node);
	/* A grace period later: free the ->size() bytes that an RCU walk could still read. */
	void (*free)(struct revfs_node *node);

	/* A symlink sets one of these: its body is constant, or depends on the mount's @tag. */
	char *(*fixed_body)(const struct revfs_node *node);
	const char *(*get_body)(struct revfs_node *node, const void *tag, bool may_sleep,
				struct delayed_call *done);

	/* The lockdep key of the provider's code that this node calls. */
	const void *(*lock_class)(const struct revfs_node *node);
	/* Get the whole value. On success the caller owes a revfs_version_put(). */
	int (*read)(struct revfs_file *file, struct revfs_version *version);
	/* Unless the file's sort is text, ->read_number() is a quicker ->read(). */
	enum revfs_sort (*sort)(const struct revfs_node *node);
	int (*read_number)(struct revfs_node *node, u32 gen, u64 *number);
	/* Accept or refuse an open. Called only if node->checks_open is set. */
	int (*open)(struct revfs_file *file);

	/* The rest run inside a call; see call.c. */

	/* The longest write that the file takes, or a negative errno. */
	ssize_t (*max_write)(struct revfs_file *file);
	/* Accept one whole written value, which ends in a NUL. */
	int (*store)(struct revfs_file *file, char *buf, size_t len);
	/* Return the file's poll mask. @mask is what revfs would report by itself. */
	__poll_t (*poll)(struct revfs_file *file, __poll_t mask);
	/* Release an open file that opens.c tracks. */
	void (*close)(struct revfs_file *file);
};

/* A node stores an index into revfs_kinds[], because a pointer would make it larger. */
#define REVFS_KIND_BITS		4
extern const struct revfs_kind *revfs_kinds[1 << REVFS_KIND_BITS];

#endif /* _REVFS_KIND_H */
