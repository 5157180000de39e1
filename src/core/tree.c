// SPDX-License-Identifier: GPL-2.0
/* The life of a whole tree, and of what all trees share. */
#include <linux/random.h>

#include "core/guard.h"

struct workqueue_struct *revfs_wq;
/* Removals have their own queue, because they run providers' code, which may sleep. */
struct workqueue_struct *revfs_removal_wq;

static int __init revfs_core_init(void)
{
	revfs_index_init();
	revfs_defer_init();
	revfs_wq = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, 0);
	if (!revfs_wq)
		return -ENOMEM;
	revfs_removal_wq = alloc_workqueue(KBUILD_MODNAME "-removal", WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (!revfs_removal_wq)
		goto out_wq;
	if (!revfs_nodes_init())
		return 0;
	destroy_workqueue(revfs_removal_wq);
out_wq:
	destroy_workqueue(revfs_wq);
	return -ENOMEM;
}

static void revfs_core_exit(void)
{
	destroy_workqueue(revfs_removal_wq);
	destroy_workqueue(revfs_wq);
	rcu_barrier();
	revfs_nodes_exit();
}

const struct revfs_feature revfs_core_feature __refconst = {
	.init	= revfs_core_init,
	.exit	= revfs_core_exit,
};

void revfs_tree_free(struct revfs_tree *tree)
{
	percpu_counter_destroy(&tree->nodes.used);
	percpu_counter_destroy(&tree->bytes.used);
	kfree(tree);
}

struct revfs_tree *revfs_tree_alloc(const char *name)
{
	size_t size = strlen(name) + 1;
	struct revfs_tree *tree;

	tree = kzalloc(struct_size(tree, name, size), GFP_KERNEL_ACCOUNT);
	if (!tree)
		return ERR_PTR(-ENOMEM);
	if (percpu_counter_init(&tree->nodes.used, 1, GFP_KERNEL_ACCOUNT) ||
	    percpu_counter_init(&tree->bytes.used, 0, GFP_KERNEL_ACCOUNT)) {
		revfs_tree_free(tree);
		return ERR_PTR(-ENOMEM);
	}
	revfs_root_init(tree);
	tree->magic = REVFS_SUPER_MAGIC;
	tree->created = revfs_now();
	tree->id = get_random_u64();
	INIT_LIST_HEAD(&tree->observers);
	init_rwsem(&tree->rwsem);
	seqlock_init(&tree->rename_lock);
	spin_lock_init(&tree->opens_lock);
	INIT_LIST_HEAD(&tree->stale_files);
	INIT_LIST_HEAD(&tree->stale_calls);
	INIT_LIST_HEAD(&tree->mounts);
	spin_lock_init(&tree->numbers_lock);
	spin_lock_init(&tree->serve_lock);
	INIT_WORK(&tree->notify_work, revfs_notify_work);
	INIT_LIST_HEAD(&tree->registered);
	memcpy(tree->name, name, size);
	return tree;
}

/* Make a tree that user space fills. The last revfs_tree_unuse() ends it. */
struct revfs_tree *revfs_tree_create_editable(void)
{
	struct revfs_tree *tree = revfs_tree_alloc("");

	if (IS_ERR(tree))
		return tree;
	tree->editable = true;
	tree->flags = REVFS_TREE_USER_XATTRS;
	refcount_set(&tree->users, 1);
	return tree;
}

/* Keep a tree for a mount. A provider's tree still ends when its provider says so. */
struct revfs_tree *revfs_tree_use(struct revfs_tree *tree)
{
	if (tree->editable)
		refcount_inc(&tree->users);
	else
		revfs_hold(&tree->root.node);
	return tree;
}

void revfs_tree_unuse(struct revfs_tree *tree)
{
	if (tree->editable) {
		if (!refcount_dec_and_test(&tree->users))
			return;
		revfs_remove_all(tree);
	}
	revfs_put(&tree->root.node);
}
