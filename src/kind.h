/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kinds of node. A kind is one const table, which says what such a node
 * holds and how to read it. src/values/ fills in the tables; the other layers
 * go through them, and never ask which kind a node is.
 *
 * A kind embeds struct revfs_node at the start of a struct of its own.
 */
#ifndef _REVFS_KIND_H
#define _REVFS_KIND_H

#include <linux/types.h>

struct revfs_desc;
struct revfs_file;
struct revfs_format;
struct revfs_node;
struct revfs_version;

/* How user space uses a node. Each has its own operations in src/vfs/. */
enum revfs_access {
	REVFS_AS_DIR,
	REVFS_AS_SYMLINK,
	REVFS_AS_TEXT,		/* one whole value for each read and each write */
	REVFS_AS_SEQ,		/* records, streamed by a seq_file */
	REVFS_AS_BINARY,	/* bytes at offsets, from a provider */
	REVFS_AS_STORED,	/* an ordinary file */
	REVFS_AS_FAKE,		/* an ordinary file on a control mount; an attribute in a view */
};

/* A member may be NULL where the kind has nothing to do or to tell. */
struct revfs_kind {
	umode_t type;		/* S_IFREG, S_IFDIR or S_IFLNK */
	enum revfs_access access;

	/* The size for stat. Called under node->lock, or after the last reference. */
	loff_t (*size)(const struct revfs_node *node);
	/* The answer of revfs_priv(). */
	void *(*priv)(const struct revfs_node *node);
	/* The node has just been removed. Called under its directory's lock. */
	void (*erased)(struct revfs_node *node);
	/*
	 * The last reference has gone. Must not sleep, except for a fake file; see
	 * revfs_region_free(). If revfs_node_alloc() has failed, this and ->free() find
	 * all the kind's own members zero.
	 */
	void (*release)(struct revfs_node *node);
	/* A grace period later: free the ->size() bytes that an RCU walk could still read. */
	void (*free)(struct revfs_node *node);

	/* For an object: allocate the node of a field. Called under the directory's lock. */
	struct revfs_node *(*make_field)(struct revfs_node *dir, unsigned int index,
					 const struct revfs_desc *desc);
	/* For an object: it is being removed, so its class may soon be gone. */
	void (*removed)(struct revfs_node *dir);

	/* The lockdep key of the provider's code that this node calls. */
	const void *(*lock_class)(const struct revfs_node *node);
	/* Take the whole value. On success the caller owes a revfs_version_put(). */
	int (*read)(struct revfs_file *file, struct revfs_version *version);
	/* For a variable: its type. If that is a scalar, ->read_number() is a quicker ->read(). */
	const struct revfs_format *(*format)(const struct revfs_node *node);
	int (*read_number)(struct revfs_node *node, u32 gen, u64 *number);
	/* Accept or refuse an open. Called only if node->checks_open is set. */
	int (*open)(struct revfs_file *file);

	/* The rest are called inside the guard; see guard/call.c. */

	/* The longest write that the file takes, or a negative errno. */
	ssize_t (*max_write)(struct revfs_file *file);
	/* Take one whole value, which ends in a NUL. */
	int (*store)(struct revfs_file *file, char *buf, size_t len);
	/* The file's poll mask, given the one that revfs would report. */
	__poll_t (*poll)(struct revfs_file *file, __poll_t mask);
	/* Release an open file that the guard tracks. */
	void (*close)(struct revfs_file *file);
};

/* A node names its kind by an index, because a pointer would make it larger. */
#define REVFS_KIND_DIR		0
#define REVFS_KIND_OBJECT	1	/* a directory with fields; see tree/fields.c */

extern const struct revfs_kind *const revfs_kinds[];

#endif /* _REVFS_KIND_H */
