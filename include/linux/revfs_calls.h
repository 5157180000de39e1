/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table through which a provider with REVFS_OPTIONAL calls revfs, and how the provider
 * gets it. Providers use nothing here themselves.
 */
#ifndef _LINUX_REVFS_CALLS_H
#define _LINUX_REVFS_CALLS_H

#include <linux/stdarg.h>
#include <linux/types.h>
#include <linux/uidgid.h>

struct attribute_group;
struct cred;
struct device;
struct fs_context;
struct module;
struct revfs_class;
struct revfs_desc;
struct revfs_field;
struct revfs_file;
struct revfs_file_ops;
struct revfs_group;
struct revfs_mount;
struct revfs_node;
struct revfs_tree;
struct revfs_tree_ops;
struct seq_file;
struct super_block;

/*
 * Every export, as CALL(type, name, result without revfs, handle, parameters, arguments).
 * The handle is the argument that came from revfs, or "" if the call needs none.
 */
#define REVFS_PLAIN_CALLS(CALL) \
	CALL(struct revfs_mount *, revfs_file_mount, NULL, file, (const struct revfs_file *file), \
	     (file)) \
	CALL(struct revfs_mount *, revfs_hook_mount, NULL, "", (void), ()) \
	CALL(void, revfs_mount_options, (void)0, mount, (struct revfs_mount *mount, \
	     void *options), (mount, options)) \
	CALL(const void *, revfs_mount_tag, NULL, mount, (const struct revfs_mount *mount), \
	     (mount)) \
	CALL(struct revfs_tree *, revfs_tree_create, ERR_PTR(-ENODEV), "", (const char *name, \
	     const struct revfs_tree_ops *ops, void *priv), (name, ops, priv)) \
	CALL(struct revfs_node *, revfs_tree_root, ERR_PTR(-ENODEV), tree, \
	     (struct revfs_tree *tree), (tree)) \
	CALL(void *, revfs_tree_priv, NULL, node, (const struct revfs_node *node), (node)) \
	CALL(struct revfs_node *, revfs_common_root, ERR_PTR(-ENODEV), "", (void), ()) \
	CALL(int, revfs_delegate, -ENODEV, dir, (struct revfs_node *dir), (dir)) \
	CALL(int, revfs_pin_target, -ENODEV, link, (struct revfs_node *link), (link)) \
	CALL(int, revfs_init_fs_context, -ENODEV, tree, (struct fs_context *fc, \
	     struct revfs_tree *tree), (fc, tree)) \
	CALL(void, revfs_kill_sb, (void)0, sb, (struct super_block *sb), (sb)) \
	CALL(struct revfs_node *, revfs_file_node, ERR_PTR(-ENODEV), file, \
	     (const struct revfs_file *file), (file)) \
	CALL(void *, revfs_file_priv, NULL, file, (const struct revfs_file *file), (file)) \
	CALL(void *, revfs_file_data, NULL, file, (const struct revfs_file *file), (file)) \
	CALL(void, revfs_file_set_data, (void)0, file, (struct revfs_file *file, void *data), \
	     (file, data)) \
	CALL(fmode_t, revfs_file_mode, 0, file, (const struct revfs_file *file), (file)) \
	CALL(const struct cred *, revfs_file_cred, NULL, file, (const struct revfs_file *file), \
	     (file)) \
	CALL(bool, revfs_file_nonblocking, 0, file, (const struct revfs_file *file), (file)) \
	CALL(unsigned int, __revfs_file_changes, 0, file, (const struct revfs_file *file), \
	     (file)) \
	CALL(int, __revfs_file_sleep, -ENODEV, file, (struct revfs_file *file, \
	     unsigned int changes), (file, changes)) \
	CALL(struct revfs_node *, __revfs_create, ERR_PTR(-ENODEV), parent, \
	     (struct revfs_node *parent, const char *module, const struct revfs_desc *desc), \
	     (parent, module, desc)) \
	CALL(struct revfs_node *, revfs_create_file, ERR_PTR(-ENODEV), parent, \
	     (struct revfs_node *parent, const char *name, umode_t mode, \
	     const struct revfs_file_ops *ops, void *priv), (parent, name, mode, ops, priv)) \
	CALL(int, revfs_create_group, -ENODEV, parent, (struct revfs_node *parent, \
	     const struct revfs_group *group, void *priv), (parent, group, priv)) \
	CALL(void, revfs_remove_group, (void)0, parent, (struct revfs_node *parent, \
	     const struct revfs_group *group, void *priv), (parent, group, priv)) \
	CALL(struct revfs_node *, revfs_create_show, ERR_PTR(-ENODEV), parent, \
	     (struct revfs_node *parent, const char *name, unsigned int mode, \
	     int (*show)(struct seq_file *m, void *unused), void *data), \
	     (parent, name, mode, show, data)) \
	CALL(struct revfs_node *, revfs_create_get_set, ERR_PTR(-ENODEV), parent, \
	     (struct revfs_node *parent, const char *name, unsigned int mode, \
	     int (*get)(void *data, u64 *value), int (*set)(void *data, u64 value), \
	     const char *format, void *data), (parent, name, mode, get, set, format, data)) \
	CALL(int, revfs_create_device_group, -ENODEV, parent, (struct revfs_node *parent, \
	     struct device *dev, const struct attribute_group *group), (parent, dev, group)) \
	CALL(int, revfs_publish, -ENODEV, node, (struct revfs_node *node), (node)) \
	CALL(int, revfs_hide, -ENODEV, node, (struct revfs_node *node), (node)) \
	CALL(int, revfs_rename, -ENODEV, node, (struct revfs_node *node, const char *new_name), \
	     (node, new_name)) \
	CALL(int, revfs_move, -ENODEV, node, (struct revfs_node *node, \
	     struct revfs_node *new_parent, const char *new_name), (node, new_parent, new_name)) \
	CALL(int, revfs_set_tag, -ENODEV, node, (struct revfs_node *node, const void *tag, \
	     const char *new_name), (node, tag, new_name)) \
	CALL(int, revfs_set_mode, -ENODEV, node, (struct revfs_node *node, umode_t mode), \
	     (node, mode)) \
	CALL(int, revfs_set_owner, -ENODEV, node, (struct revfs_node *node, kuid_t uid, \
	     kgid_t gid), (node, uid, gid)) \
	CALL(void, revfs_notify, (void)0, node, (struct revfs_node *node), (node)) \
	CALL(int, revfs_remove_by_name, -ENODEV, parent, (struct revfs_node *parent, \
	     const char *name), (parent, name)) \
	CALL(int, revfs_remove_self, -ENODEV, node, (struct revfs_node *node), (node)) \
	CALL(struct revfs_node *, devm_revfs_tie, ERR_PTR(-ENODEV), node, (struct device *dev, \
	     struct revfs_node *node), (dev, node)) \
	CALL(struct revfs_node *, revfs_get, node, node, (struct revfs_node *node), (node)) \
	CALL(void, revfs_put, (void)0, node, (struct revfs_node *node), (node)) \
	CALL(struct revfs_node *, revfs_find_tagged, ERR_PTR(-ENODEV), dir, \
	     (struct revfs_node *dir, const char *path, const void *tag), (dir, path, tag)) \
	CALL(struct revfs_node *, revfs_find_by_ino, ERR_PTR(-ENODEV), tree, \
	     (struct revfs_tree *tree, u64 ino), (tree, ino)) \
	CALL(struct revfs_node *, revfs_get_parent, ERR_PTR(-ENODEV), node, \
	     (struct revfs_node *node), (node)) \
	CALL(char *, revfs_path, ERR_PTR(-ENODEV), node, (struct revfs_node *node, char *buf, \
	     size_t size), (node, buf, size)) \
	CALL(const void *, revfs_tag, NULL, node, (const struct revfs_node *node), (node)) \
	CALL(u64, revfs_ino, 0, node, (const struct revfs_node *node), (node)) \
	CALL(void *, revfs_priv, NULL, node, (const struct revfs_node *node), (node)) \
	CALL(int, revfs_set_priv, -ENODEV, dir, (struct revfs_node *dir, void *priv), \
	     (dir, priv))

#define REVFS_OBJECT_CALLS(CALL) \
	CALL(__printf(6, 0) struct revfs_node *, __revfs_vcreate_object, ERR_PTR(-ENODEV), parent, \
	     (struct revfs_node *parent, const char *module, const struct revfs_class *class, \
	     void *object, size_t size, const char *name_format, va_list args), \
	     (parent, module, class, object, size, name_format, args)) \
	CALL(int, revfs_update_object, -ENODEV, dir, (struct revfs_node *dir), (dir)) \
	CALL(void, revfs_notify_field, (void)0, dir, (struct revfs_node *dir, const char *name), \
	     (dir, name)) \
	CALL(const struct revfs_field *, revfs_file_field, NULL, file, \
	     (const struct revfs_file *file), (file))

/* These have work to do without revfs too. */
#define REVFS_ASYNC_CALLS(CALL) \
	CALL(void, revfs_tree_destroy, (void)0, tree, (struct revfs_tree *tree), (tree)) \
	CALL(int, revfs_remove_async, -ENODEV, node, (struct revfs_node *node, \
	     void (*done)(void *arg), void *arg), (node, done, arg)) \
	CALL(void, revfs_await_removals, (void)0, node, (struct revfs_node *node), (node))

#define __REVFS_CALL_MEMBER(type, name, absent, handle, parameters, arguments) \
	type (*name) parameters;

struct revfs_calls {
	REVFS_PLAIN_CALLS(__REVFS_CALL_MEMBER)
	REVFS_OBJECT_CALLS(__REVFS_CALL_MEMBER)
	REVFS_ASYNC_CALLS(__REVFS_CALL_MEMBER)
};

/* The two structs below must never change: every release meets every other through them. */

/* One optional provider, in its own memory. It starts as zero, and only revfs writes it. */
struct revfs_client {
	const struct revfs_calls *calls;	/* set while it is connected */
	struct module *module;			/* set once it has tried to connect */
	struct hlist_node entry;
};

/* The export revfs_connector. ->connect() may be called in any context but NMI. */
struct revfs_connector {
	struct module *owner;
	void (*connect)(struct revfs_client *client, struct module *module, u32 abi,
			size_t calls_size);
};

static inline u32 __revfs_abi(void);

#endif /* _LINUX_REVFS_CALLS_H */
