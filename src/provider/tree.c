// SPDX-License-Identifier: GPL-2.0
/* Providers' trees: making and ending them, and finding them by name. */
#include <linux/ctype.h>
#include <linux/kobject.h>
#include <linux/proc_fs.h>

#include "provider/provider.h"

struct revfs_tree *revfs_common_tree __ro_after_init;

static DEFINE_MUTEX(revfs_registry_mutex);
static LIST_HEAD(revfs_registry);
static struct proc_dir_entry *revfs_proc_dir;

static struct revfs_tree *revfs_registry_find(const char *name)
{
	struct revfs_tree *tree;

	lockdep_assert_held(&revfs_registry_mutex);

	list_for_each_entry(tree, &revfs_registry, registered) {
		if (!strcmp(tree->name, name))
			return tree;
	}
	return NULL;
}

/* Returns NULL if no tree has this name. Otherwise the caller owes a revfs_tree_unuse(). */
struct revfs_tree *revfs_tree_get_by_name(const char *name)
{
	struct revfs_tree *tree;

	mutex_lock(&revfs_registry_mutex);
	tree = revfs_registry_find(name);
	if (tree)
		revfs_tree_use(tree);
	mutex_unlock(&revfs_registry_mutex);
	return tree;
}

/*
 * A line for the common tree and for each that can be mounted by name: the name, and the
 * number of nodes. No tree's name can have parentheses.
 */
static int __maybe_unused revfs_show_trees(struct seq_file *m, void *unused)
{
	struct revfs_tree *tree;

	seq_printf(m, "(common) %lld\n",
		   percpu_counter_sum_positive(&revfs_common_tree->nodes.used));
	mutex_lock(&revfs_registry_mutex);
	list_for_each_entry(tree, &revfs_registry, registered)
		seq_printf(m, "%s %lld\n", tree->name,
			   percpu_counter_sum_positive(&tree->nodes.used));
	mutex_unlock(&revfs_registry_mutex);
	return 0;
}

/* A tree's name has to pass through a list of mount options. */
static int revfs_check_tree_name(const char *name)
{
	int err = revfs_check_name(name);

	for (; !err && *name; name++) {
		if (!(isascii(*name) && isalnum(*name)) && !strchr("_-.:", *name))
			err = -EINVAL;
	}
	return err;
}

#define REVFS_TREE_FLAGS (REVFS_TREE_USER_XATTRS | REVFS_TREE_HANDLES | REVFS_TREE_NET_TAGS | \
			  REVFS_TREE_TAGGED_ROOT | REVFS_TREE_USERNS_MOUNT)

static int revfs_check_tree_ops(const struct revfs_tree_ops *ops)
{
	const struct revfs_mount_ops *mount_ops = ops->mount_ops;
	bool net_tags = ops->flags & REVFS_TREE_NET_TAGS;

	if (ops->flags & ~REVFS_TREE_FLAGS)
		return -EINVAL;
	if ((ops->flags & (REVFS_TREE_TAGGED_ROOT | REVFS_TREE_USERNS_MOUNT)) && !net_tags &&
	    !(mount_ops && mount_ops->mount))
		return -EINVAL;
	if (mount_ops && (mount_ops->size > REVFS_OPTIONS_MAX ||
			  (mount_ops->parameters && !mount_ops->parse)))
		return -EINVAL;
	return net_tags && !IS_ENABLED(CONFIG_NET) ? -EOPNOTSUPP : 0;
}

/**
 * revfs_tree_create() - make an empty tree
 * @name: what ``mount -o tree=`` calls it: letters, digits and ``_-.:``. NULL
 *	for a tree that only the provider's own filesystem type mounts.
 * @ops: optional hooks and settings
 * @priv: for revfs_tree_priv()
 *
 * Context: May sleep.
 * Return: The tree, or an ERR_PTR: -EEXIST if the name is taken, -EINVAL if @ops
 * makes no sense, or -EOPNOTSUPP for REVFS_TREE_NET_TAGS on a kernel with no network.
 */
struct revfs_tree *revfs_tree_create(const char *name, const struct revfs_tree_ops *ops,
				     void *priv)
{
	int err = name ? revfs_check_tree_name(name) : 0;
	struct revfs_tree *tree;

	if (!err && ops)
		err = revfs_check_tree_ops(ops);
	if (err)
		return ERR_PTR(err);
	tree = revfs_tree_alloc(name ?: "");
	if (IS_ERR(tree))
		return tree;
	tree->announces = true;
	tree->ops = ops;
	tree->priv = priv;
	if (ops) {
		tree->magic = ops->magic ?: tree->magic;
		tree->flags = ops->flags;
		tree->has_mounts = ops->mount_ops || (ops->flags & REVFS_TREE_NET_TAGS);
		tree->has_links = ops->link;
		tree->root.node.tagged = !!(ops->flags & REVFS_TREE_TAGGED_ROOT);
	}
	if (!name)
		return tree;
	mutex_lock(&revfs_registry_mutex);
	if (revfs_registry_find(tree->name))
		err = -EEXIST;
	else
		list_add_tail(&tree->registered, &revfs_registry);
	mutex_unlock(&revfs_registry_mutex);
	if (!err)
		return tree;
	revfs_tree_free(tree);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(revfs_tree_create);

/**
 * revfs_tree_destroy() - remove every node, and the tree
 * @tree: the tree; NULL and ERR_PTR are ignored
 *
 * Afterwards none of the provider's code runs, and it may unload. Mounts of
 * the tree become empty, and stay so until they are unmounted.
 *
 * Context: As revfs_remove(), but not from a callback or a completion hook, nor
 * under a lock that a completion hook takes. Lockdep counts every tree's hooks.
 */
void revfs_tree_destroy(struct revfs_tree *tree)
{
	if (IS_ERR_OR_NULL(tree))
		return;
	mutex_lock(&revfs_registry_mutex);
	list_del(&tree->registered);
	mutex_unlock(&revfs_registry_mutex);
	revfs_remove_all(tree);
	revfs_release_mounts(tree);
	revfs_put(&tree->root.node);
}
EXPORT_SYMBOL_GPL(revfs_tree_destroy);

/**
 * revfs_tree_root() - a tree's root directory
 * @tree: the tree
 *
 * Context: Any.
 * Return: The root, which starts as root's, with mode 0755.
 */
struct revfs_node *revfs_tree_root(struct revfs_tree *tree)
{
	if (IS_ERR_OR_NULL(tree))
		return tree ? ERR_CAST(tree) : ERR_PTR(-EINVAL);
	return &tree->root.node;
}
EXPORT_SYMBOL_GPL(revfs_tree_root);

/**
 * revfs_common_root() - the root of the tree that every module may add to
 *
 * ``mount -o common`` shows this tree, usually on /sys/fs/revfs. It outlives the
 * modules that use it, so each must remove what it has added before it unloads.
 *
 * Context: Any.
 * Return: The root.
 */
struct revfs_node *revfs_common_root(void)
{
	return &revfs_common_tree->root.node;
}
EXPORT_SYMBOL_GPL(revfs_common_root);

/**
 * revfs_tree_priv() - the pointer that a node's tree was created with
 * @node: any node of the tree
 *
 * Context: Any.
 * Return: The pointer.
 */
void *revfs_tree_priv(const struct revfs_node *node)
{
	return IS_ERR_OR_NULL(node) ? NULL : revfs_tree_of(node)->priv;
}
EXPORT_SYMBOL_GPL(revfs_tree_priv);

static void revfs_providers_exit(void)
{
	revfs_clients_exit();
	proc_remove(revfs_proc_dir);
	sysfs_remove_mount_point(fs_kobj, KBUILD_MODNAME);
	revfs_tree_destroy(revfs_common_tree);
}

static int __init revfs_proc_init(void)
{
	if (!IS_ENABLED(CONFIG_PROC_FS))
		return 0;
	revfs_proc_dir = proc_mkdir("fs/" KBUILD_MODNAME, NULL);
	if (revfs_proc_dir && proc_create_single("trees", 0444, revfs_proc_dir, revfs_show_trees))
		return 0;
	return -ENOMEM;
}

/* Make the common tree, /sys/fs/revfs to mount it on, and /proc/fs/revfs/trees. */
static int __init revfs_providers_init(void)
{
	int err;

	revfs_common_tree = revfs_tree_create(NULL, NULL, NULL);
	if (IS_ERR(revfs_common_tree))
		return PTR_ERR(revfs_common_tree);
	err = sysfs_create_mount_point(fs_kobj, KBUILD_MODNAME);
	if (err) {
		revfs_tree_destroy(revfs_common_tree);
		return err;
	}
	err = revfs_clients_init();
	if (!err)
		err = revfs_proc_init();
	if (err)
		revfs_providers_exit();
	return err;
}

const struct revfs_feature revfs_provider_feature __refconst = {
	.kinds		= { &revfs_text_kind, &revfs_seq_kind, &revfs_binary_kind, &revfs_link_kind,
			    &revfs_user_link_kind },
	.mount_types	= { &revfs_provider_mount },
	.init		= revfs_providers_init,
	.exit		= revfs_providers_exit,
};
