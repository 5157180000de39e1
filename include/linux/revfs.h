/* SPDX-License-Identifier: GPL-2.0 */
/*
 * revfs: trees of small values that any number of CPUs read without a lock.
 *
 * Failure is an ERR_PTR or a negative errno, and changes nothing. An ERR_PTR
 * given as a tree, parent or node is passed through, so a chain of calls, each
 * on the result of the last, needs one check at its end. That check says nothing
 * of a sibling created on the way; a failed create is also logged.
 *
 * The tree owns its nodes. A pointer from a create call is good until that
 * node or an ancestor is removed; revfs_get() keeps it good for longer.
 *
 * Descriptors gain members over time: fill them with designated initialisers.
 *
 * With REVFS_OPTIONAL defined before this file, a module builds and loads
 * without revfs too; see <linux/revfs_optional.h>.
 */
#ifndef _LINUX_REVFS_H
#define _LINUX_REVFS_H

#include <linux/atomic.h>
#include <linux/bits.h>
#include <linux/err.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/revfs_class.h>
#include <linux/seq_file.h>
#include <linux/types.h>
#include <linux/uidgid.h>
#include <uapi/linux/revfs.h>

/*
 * revfs reads a provider's descriptors at the sizes that it was built with. Its functions
 * are therefore in a symbol namespace that is renamed whenever a descriptor changes, and
 * the kernel refuses to load a provider that has not been rebuilt since.
 */
#if !defined(__REVFS_ITSELF) && !defined(REVFS_OPTIONAL)
MODULE_INFO(import_ns, "REVFS_ABI_1");
#endif

struct attribute_group;
struct device;
struct fs_context;
struct fs_parameter;
struct fs_parameter_spec;
struct fs_parse_result;
struct mutex;
struct percpu_counter;

struct revfs_file;
struct revfs_mount;
struct revfs_node;
struct revfs_tree;

/* The greatest size of a provider's struct of mount options, in bytes. */
#define REVFS_OPTIONS_MAX	256

/**
 * struct revfs_mount_ops - a provider's own mount options, and its say in each mount
 * @parameters: The options, as a table for fs_parse().
 * @defaults: The provider's struct of options, as a new mount starts with it. revfs
 *	keeps a copy for each mount, so the struct must own no memory.
 * @size: The size of that struct, at most REVFS_OPTIONS_MAX.
 * @parse: Put one option in @options. @token is from @parameters, and @result is
 *	what fs_parse() has made of the value. Refuse it with invalfc().
 * @show: Print the options for /proc/mounts, each after a comma. It runs under the
 *	lock of the mount table, so it should do nothing else.
 * @mount: Accept or refuse a new mount, and choose its tag by setting ``*tag``.
 * @remount: Accept or refuse a change of options. Without this hook all are accepted.
 * @release: Called once for each accepted mount. For one that joins an equal mount,
 *	that is at once. Otherwise it is when its superblock and the sets opened through
 *	it have gone or, if that comes first, in revfs_tree_destroy().
 *
 * All are optional, but @parameters needs @parse. @priv is the tree's. The hooks may
 * sleep, and may run at once for different mounts. @mount, @remount and @release may
 * call this API, but must not walk paths. @remount and @release may run under the
 * superblock's lock, which sync(2) waits for. The struct must be static.
 */
struct revfs_mount_ops {
	const struct fs_parameter_spec *parameters;
	const void *defaults;
	size_t size;
	int (*parse)(struct fs_context *fc, void *options, int token, struct fs_parameter *param,
		     const struct fs_parse_result *result);
	void (*show)(struct seq_file *m, const void *options);
	int (*mount)(struct fs_context *fc, void *priv, const void *options, const void **tag);
	int (*remount)(struct fs_context *fc, void *priv, const void *old, const void *options);
	void (*release)(void *priv, const void *options, const void *tag);
};

struct revfs_mount *revfs_file_mount(const struct revfs_file *file);
struct revfs_mount *revfs_hook_mount(void);
void revfs_mount_options(struct revfs_mount *mount, void *options);
const void *revfs_mount_tag(const struct revfs_mount *mount);

/* revfs_tree_ops.flags */
#define REVFS_TREE_USER_XATTRS	BIT(0)
#define REVFS_TREE_HANDLES	BIT(1)
#define REVFS_TREE_NET_TAGS	BIT(2)
#define REVFS_TREE_TAGGED_ROOT	BIT(3)
#define REVFS_TREE_USERNS_MOUNT	BIT(4)

/**
 * struct revfs_tree_ops - what user space may do in a provider's tree
 * @mkdir: Fill @dir, which user space asked for and cannot see yet. On 0 revfs
 *	publishes it; on an error revfs removes it.
 * @rmdir: Return 0 to have @dir removed with all that is in it. To free what
 *	its files use, call revfs_remove_self() first.
 * @rename: Return 0 to let user space move @dir to a name that is free, which
 *	revfs then tries. To learn the result, make that move in the hook, with
 *	revfs_move() or revfs_rename(). Files cannot be renamed.
 * @magic: What statfs reports, if not REVFS_SUPER_MAGIC.
 * @flags: REVFS_TREE_USER_XATTRS allows "user." extended attributes.
 *	REVFS_TREE_HANDLES gives the tree file handles and revfs_find_by_ino().
 *	REVFS_TREE_NET_TAGS tags each mount with its mounter's ``struct net``.
 *	REVFS_TREE_TAGGED_ROOT makes the root a tagged directory.
 *	REVFS_TREE_USERNS_MOUNT lets a user namespace mount the tree, if it owns
 *	the network namespace of the tag, or if a mount hook accepts it.
 * @link: User space has made @link, which it cannot see yet, with ``ln -s``. On 0
 *	revfs publishes it; on an error revfs removes it. See revfs_pin_target().
 * @unlink: Return 0 to have such a link removed. @target may have been removed.
 *	A link that goes with its directory, or that the provider removes, gets no call.
 * @mount_ops: Mount options and tags of the provider's own.
 *
 * A missing hook means EPERM. Removal waits for hooks as for callbacks: @mkdir counts
 * as a callback of its parent, @rmdir of its directory, @rename of both its nodes,
 * @link of its parent and its target, and @unlink of its link.
 * They may sleep and call this API. They run under the VFS's directory locks,
 * so they must not walk paths. The struct must be static.
 */
struct revfs_tree_ops {
	int (*mkdir)(struct revfs_node *parent, struct revfs_node *dir, const char *name);
	int (*rmdir)(struct revfs_node *dir);
	int (*rename)(struct revfs_node *dir, struct revfs_node *new_parent,
		      const char *new_name);
	unsigned long magic;
	unsigned int flags;
	int (*link)(struct revfs_node *parent, struct revfs_node *link, struct revfs_node *target);
	int (*unlink)(struct revfs_node *link, struct revfs_node *target);
	const struct revfs_mount_ops *mount_ops;
};

struct revfs_tree *revfs_tree_create(const char *name, const struct revfs_tree_ops *ops,
				     void *priv);
void revfs_tree_destroy(struct revfs_tree *tree);
struct revfs_node *revfs_tree_root(struct revfs_tree *tree);
void *revfs_tree_priv(const struct revfs_node *node);
struct revfs_node *revfs_common_root(void);
int revfs_delegate(struct revfs_node *dir);
int revfs_pin_target(struct revfs_node *link);

/* The .fs_flags of a filesystem type that shows a revfs tree. */
#define REVFS_FS_FLAGS		(FS_RENAME_DOES_D_MOVE | FS_ALLOW_IDMAP)

int revfs_init_fs_context(struct fs_context *fc, struct revfs_tree *tree);
void revfs_kill_sb(struct super_block *sb);

/* revfs_file_ops.flags */
#define REVFS_FILE_LOCKDOWN	BIT(0)
#define REVFS_FILE_NO_DUMP	BIT(1)
#define REVFS_FILE_MAP_UNCACHED	BIT(2)

/* The most that one text value, or one write, can hold. */
#define REVFS_TEXT_MAX		(64U << 20)

/**
 * struct revfs_file_ops - what a provider's file does
 * @show: Print the whole value. Readers get it as one version, however small
 *	their reads. If it does not fit, it is called again with more room.
 * @seq_ops: Instead of @show, stream a long list. ``m->private`` is the
 *	&struct revfs_file. Readers get whole records, not one version.
 * @store: Take one write() or writev(), whole. @buf ends in a NUL and may be
 *	modified. Return 0 or a negative errno.
 * @read: Make the file binary: fill @buf from @pos and return the count.
 * @write: Make the file binary: take @buf at @pos and return the count.
 * @map: Give the frame that backs page @index of the file, for mmap; for RAM
 *	that is page_to_pfn(). It must stay valid until the file is released.
 *	An error is a SIGBUS. It runs in a page fault, under mmap_lock.
 * @open: Accept or refuse an open, and set up revfs_file_set_data().
 * @release: Called once for each accepted open: at the last close or, if that
 *	comes first, when the node is removed or hidden.
 * @poll: Return the file's whole poll mask, in place of the usual one. Call
 *	revfs_notify() when that changes.
 * @show_size: The room that @show starts with, for a value that is costly to
 *	print or is cleared by reading. The default is 128 bytes.
 * @max_write: The longest write, 4096 by default. A longer one gets EFBIG from
 *	a text file and is a short write to a binary one.
 * @flags: REVFS_FILE_LOCKDOWN refuses access under kernel lockdown.
 *	REVFS_FILE_NO_DUMP keeps sets and bulk reads from reading the value.
 *	REVFS_FILE_MAP_UNCACHED maps device memory.
 *
 * A file is text (@show or @seq_ops, and @store) or binary (@read, @write).
 * Callbacks run in process context with no lock of revfs held, may sleep, and
 * may run at once, even on one open file. The struct must be static: its
 * address is the lockdep class of its callbacks.
 *
 * Only @show, @store, @read and @write may hide or remove their own node or an
 * ancestor and wait. The others, and a typed value's hook, are followed by
 * more of the provider's code or data, and must use revfs_remove_async().
 */
struct revfs_file_ops {
	int (*show)(struct seq_file *m, struct revfs_file *file);
	const struct seq_operations *seq_ops;
	int (*store)(struct revfs_file *file, char *buf, size_t len);
	ssize_t (*read)(struct revfs_file *file, void *buf, size_t len, loff_t pos);
	ssize_t (*write)(struct revfs_file *file, const void *buf, size_t len, loff_t pos);
	int (*map)(struct revfs_file *file, pgoff_t index, unsigned long *pfn);
	int (*open)(struct revfs_file *file);
	void (*release)(struct revfs_file *file);
	__poll_t (*poll)(struct revfs_file *file);
	unsigned int show_size;
	unsigned int max_write;
	unsigned int flags;
};

struct revfs_node *revfs_file_node(const struct revfs_file *file);
void *revfs_file_priv(const struct revfs_file *file);
void *revfs_file_data(const struct revfs_file *file);
void revfs_file_set_data(struct revfs_file *file, void *data);
fmode_t revfs_file_mode(const struct revfs_file *file);
const struct cred *revfs_file_cred(const struct revfs_file *file);
bool revfs_file_nonblocking(const struct revfs_file *file);

/* For revfs_wait_event(). */
unsigned int __revfs_file_changes(const struct revfs_file *file);
int __revfs_file_sleep(struct revfs_file *file, unsigned int changes);

/**
 * revfs_wait_event() - sleep in a callback, without holding up the file's removal
 * @file: the callback's argument
 * @condition: what to wait for. Call revfs_notify() on the file when it may have
 *	become true.
 *
 * Context: A show, store, read or write callback of @file. Sleeps.
 * Return: 0 once @condition is true. Otherwise an error for the callback to pass
 * on: -ENODEV if the file is removed or hidden, -ERESTARTSYS for a signal, or
 * at once -EAGAIN if revfs_file_nonblocking() is true.
 */
#define revfs_wait_event(file, condition) ({					\
	struct revfs_file *__file = (file);					\
	int __err = 0;								\
										\
	while (!__err) {							\
		unsigned int __changes = __revfs_file_changes(__file);		\
										\
		if (condition)							\
			break;							\
		__err = __revfs_file_sleep(__file, __changes);			\
	}									\
	__err;									\
})

/**
 * struct revfs_value - a variable shown as one line of text
 * @u32: An unsigned number. Set exactly one of the members from here to @counter.
 * @u64: An unsigned number.
 * @s64: A signed number.
 * @atomic: A signed number.
 * @boolean: Reads 0 or 1. Takes those, y, n, yes, no, on, off, true and false.
 * @string: A NUL-terminated line in a buffer of @size bytes.
 * @percpu: Read-only: the sum over all CPUs.
 * @counter: Read-only: the exact sum.
 * @size: The size of @string, at most 4096.
 * @hex: Print @u32 or @u64 as 0x..., and take hexadecimal without the prefix.
 * @has_max: A @max of 0 is a bound. The macros need no telling: for them, a ``.min``
 *	or ``.max`` that is written out is a bound, even if it is 0.
 * @stable: As in &struct revfs_field. For @u64 and @s64 the alternative is a @lock.
 *	@percpu has none; use a class with REVFS_SYNC().
 * @min: The least number accepted; signed for a signed type. Left out, it is 0 if
 *	there is a @max of 0 or more, and otherwise the least of the type.
 * @max: The greatest. Left out, it is the greatest of the type.
 * @change: Called with a valid new value, of the variable's type, before it is
 *	stored. An error refuses it. Calls can overlap unless there is a @lock.
 * @lock: Held around @change and the store, and while @string is read; on a 32-bit
 *	kernel, also while @u64 or @s64 is.
 * @lock_class: Optional: tells this value's @change and @lock from others' for
 *	lockdep. revfs_create_value() sets it.
 *
 * Numbers are decimal, or hexadecimal after 0x; white space around them is
 * ignored. Other text gets EINVAL and a number out of range gets ERANGE. A
 * write wakes pollers. A value created with no write bit stays read-only.
 */
struct revfs_value {
	u32 *u32;
	u64 *u64;
	s64 *s64;
	atomic_t *atomic;
	bool *boolean;
	char *string;
	u64 __percpu *percpu;
	struct percpu_counter *counter;
	size_t size;
	bool hex;
	bool has_max;
	bool stable;
	u64 min;
	u64 max;
	int (*change)(struct revfs_node *node, void *variable, const void *new_value);
	struct mutex *lock;
	struct lock_class_key *lock_class;
	/* private: */
	const char *arguments;	/* the macro's text, as in struct revfs_field */
};

/* revfs_desc.flags */
#define REVFS_HIDDEN		BIT(0)
#define REVFS_TAGGED		BIT(1)

/**
 * struct revfs_desc - a node to create
 * @name: 1 to 255 bytes, without a slash, and neither "." nor "..".
 * @mode: Permission bits, with or without the node's type bits.
 * @uid: The owner; root by default.
 * @gid: The group; root by default.
 * @flags: REVFS_HIDDEN leaves the node unseen until revfs_publish(). REVFS_TAGGED
 *	makes a tagged directory, in which a mount sees only the children with its tag.
 * @priv: For revfs_priv() and revfs_file_priv().
 * @ops: Makes a file. Set at most one of this, @value, @symlink, @link_to and
 *	@class. With none the node is a directory, and needs an x bit or S_IFDIR in @mode.
 * @size: The size of a binary or mappable file. A binary file of size 0 has
 *	no end that revfs knows of. For an object: the size of its struct, to be checked
 *	against the class; or 0.
 * @value: Makes a typed value. It has no @priv.
 * @symlink: Makes a symlink with this body.
 * @link_to: Makes a relative symlink to a file or directory of the same tree,
 *	which stays right when either end moves.
 * @class: Makes an object, with @priv as its struct. Its fields have its owner.
 * @tag: For a child of a tagged directory, and only there: any pointer but NULL.
 *	All that is created below the child has the same tag.
 *
 * All but @ops and @class is copied.
 */
struct revfs_desc {
	const char *name;
	umode_t mode;
	kuid_t uid;
	kgid_t gid;
	unsigned int flags;
	void *priv;
	const struct revfs_file_ops *ops;
	loff_t size;
	const struct revfs_value *value;
	const char *symlink;
	struct revfs_node *link_to;
	const struct revfs_class *class;
	const void *tag;
	/* private: revfs_create() sets this. */
	const char *module;
};

struct revfs_node *__revfs_create(struct revfs_node *parent, const char *module,
				  const struct revfs_desc *desc);

/**
 * revfs_create() - create a directory, file, typed value, object or symlink
 * @parent: the directory to put it in
 * @desc: what to create
 *
 * Context: May sleep. May be called from a callback.
 * Return: The node, or an ERR_PTR: -EEXIST if the name is taken, -ENOTDIR if
 * @parent is no directory, -ENOENT if it was removed, -EXDEV if ``link_to`` is in
 * another tree, -ENAMETOOLONG, -ENOMEM, or -EINVAL for a descriptor that makes no
 * sense. The kernel log gets the name and the reason, unless the error was @parent
 * itself.
 */
static inline struct revfs_node *revfs_create(struct revfs_node *parent,
					      const struct revfs_desc *desc)
{
	return __revfs_create(parent, KBUILD_MODNAME, desc);
}

struct revfs_node *revfs_create_file(struct revfs_node *parent, const char *name, umode_t mode,
				     const struct revfs_file_ops *ops, void *priv);

/**
 * revfs_create_dir() - create a directory that root owns
 * @parent: the directory to put it in
 * @name: its name
 * @mode: permission bits
 *
 * Context: As revfs_create().
 * Return: As revfs_create().
 */
static inline struct revfs_node *revfs_create_dir(struct revfs_node *parent, const char *name,
						  umode_t mode)
{
	struct revfs_desc desc = { .name = name, .mode = mode & S_IFMT ? mode : mode | S_IFDIR };

	return revfs_create(parent, &desc);
}

/**
 * revfs_create_symlink() - create a symlink with a fixed body
 * @parent: the directory to put it in
 * @name: its name
 * @body: what readlink() gives
 *
 * Context: As revfs_create().
 * Return: As revfs_create().
 */
static inline struct revfs_node *revfs_create_symlink(struct revfs_node *parent, const char *name,
						      const char *body)
{
	return revfs_create(parent, &(struct revfs_desc){ .name = name, .symlink = body ?: "" });
}

/**
 * revfs_create_u32() - create a file that reads and writes a u32
 * @parent: the directory to put it in
 * @name: its name
 * @mode: permission bits
 * @value: the variable
 *
 * revfs_create_value() has the other types, bounds and a change hook.
 *
 * Context: As revfs_create().
 * Return: As revfs_create().
 */
static inline struct revfs_node *revfs_create_u32(struct revfs_node *parent, const char *name,
						  umode_t mode, u32 *value)
{
	return revfs_create(parent, &(struct revfs_desc){
		.name = name, .mode = mode, .value = &(struct revfs_value){ .u32 = value } });
}

/**
 * revfs_create_value() - create a typed value in one line
 * @parent: the directory
 * @_name: the file's name
 * @_mode: permission bits
 * @...: members of &struct revfs_value, such as ``.u64 = &speed, .max = 100``
 *
 * Context: As revfs_create().
 * Return: As revfs_create().
 */
#define revfs_create_value(parent, _name, _mode, ...) ({			\
	static struct lock_class_key __class;					\
	struct revfs_value __value = { .lock_class = &__class, __VA_ARGS__ };	\
										\
	__value.arguments = __stringify(__VA_ARGS__);				\
	revfs_create(parent, &(const struct revfs_desc){			\
		.name = (_name), .mode = (_mode), .value = &__value });		\
})

/**
 * struct revfs_group - a table of files that appear together
 * @files: The table, ended by an entry with no name.
 * @visible: Optional: return false to leave @file out. @priv is the one given
 *	to revfs_create_group().
 */
struct revfs_group {
	const struct revfs_desc *files;
	bool (*visible)(const struct revfs_desc *file, void *priv);
};

int revfs_create_group(struct revfs_node *parent, const struct revfs_group *group, void *priv);
void revfs_remove_group(struct revfs_node *parent, const struct revfs_group *group, void *priv);

/*
 * For the mode of revfs_create_show() and revfs_create_get_set(): the group's and others'
 * permission bits count too, and scans read the file.
 */
#define REVFS_PUBLIC		BIT(16)

struct revfs_node *revfs_create_show(struct revfs_node *parent, const char *name, unsigned int mode,
				     int (*show)(struct seq_file *m, void *unused), void *data);
struct revfs_node *revfs_create_get_set(struct revfs_node *parent, const char *name,
					unsigned int mode, int (*get)(void *data, u64 *value),
					int (*set)(void *data, u64 value), const char *format,
					void *data);
int revfs_create_device_group(struct revfs_node *parent, struct device *dev,
			      const struct attribute_group *group);

int revfs_publish(struct revfs_node *node);
int revfs_hide(struct revfs_node *node);
int revfs_rename(struct revfs_node *node, const char *new_name);
int revfs_move(struct revfs_node *node, struct revfs_node *new_parent, const char *new_name);
int revfs_set_tag(struct revfs_node *node, const void *tag, const char *new_name);
int revfs_set_mode(struct revfs_node *node, umode_t mode);
int revfs_set_owner(struct revfs_node *node, kuid_t uid, kgid_t gid);
void revfs_notify(struct revfs_node *node);

int revfs_remove_by_name(struct revfs_node *parent, const char *name);
int revfs_remove_self(struct revfs_node *node);
int revfs_remove_async(struct revfs_node *node, void (*done)(void *arg), void *arg);
void revfs_await_removals(struct revfs_node *node);
struct revfs_node *devm_revfs_tie(struct device *dev, struct revfs_node *node);

/**
 * revfs_remove() - remove a node and all below it
 * @node: the node; NULL, an ERR_PTR, the root and a part of an object are ignored
 *
 * When this returns, no callback of those nodes is running or will run, their
 * open files have been released and their mappings revoked. Several tasks may
 * remove one node if each holds a reference; all of them wait.
 *
 * Context: Sleeps. The caller must not hold a lock that those callbacks take;
 * see revfs_remove_async(). May be called from a callback, unless the callbacks
 * that it waits for may be removing the caller's node; lockdep does not see
 * that. For a callback's own node or an ancestor, use revfs_remove_self().
 */
static inline void revfs_remove(struct revfs_node *node)
{
	revfs_remove_self(node);
}

struct revfs_node *revfs_get(struct revfs_node *node);
void revfs_put(struct revfs_node *node);
struct revfs_node *revfs_find_tagged(struct revfs_node *dir, const char *path, const void *tag);
struct revfs_node *revfs_find_by_ino(struct revfs_tree *tree, u64 ino);
struct revfs_node *revfs_get_parent(struct revfs_node *node);
char *revfs_path(struct revfs_node *node, char *buf, size_t size);
const void *revfs_tag(const struct revfs_node *node);
u64 revfs_ino(const struct revfs_node *node);
void *revfs_priv(const struct revfs_node *node);
int revfs_set_priv(struct revfs_node *dir, void *priv);

/**
 * revfs_find() - find a node by name or path
 * @dir: where to start
 * @path: names with slashes between them; ".", ".." and symlinks are not followed
 *
 * Hidden nodes are found too, and so are an object's fields. A field's node is
 * good for revfs_set_mode(), revfs_set_owner(), revfs_notify() and as a link's target.
 *
 * Context: May sleep. May be called from a callback.
 * Return: The node, held for revfs_put(), or an ERR_PTR: -ENOENT, -ENOTDIR or,
 * for a field, -ENOMEM.
 */
static inline struct revfs_node *revfs_find(struct revfs_node *dir, const char *path)
{
	return revfs_find_tagged(dir, path, NULL);
}

/*
 * What an optional provider and revfs must agree on: the number of REVFS_ABI_1, and the
 * descriptors' sizes. Descriptors only grow, so the sum of their sizes stands for them all.
 */
static inline u32 __revfs_abi(void)
{
	return 1 << 16 | (sizeof(struct revfs_mount_ops) + sizeof(struct revfs_tree_ops) +
			  sizeof(struct revfs_file_ops) + sizeof(struct revfs_value) +
			  sizeof(struct revfs_desc) + sizeof(struct revfs_group) +
			  sizeof(struct revfs_field) + sizeof(struct revfs_class));
}

#endif /* _LINUX_REVFS_H */
