// SPDX-License-Identifier: GPL-2.0
/*
 * A provider written for revfs 0.1.0. It checks what the kernel can see while it
 * loads, and leaves the tree "released" for ../user/provider.c to check the rest.
 */
#include <linux/module.h>

#include "released.h"

static struct revfs_tree *tree;
static bool failed;

void released_expect(bool holds, const char *file, int line, const char *text)
{
	if (holds)
		return;
	pr_err("%s:%d: Expected %s\n", kbasename(file), line, text);
	failed = true;
}

static void destroy_tree(void)
{
	revfs_tree_destroy(tree);
	released_free_values();
}

static int __init released_init(void)
{
	struct revfs_node *root;
	int err;

	tree = revfs_tree_create("released", NULL, &tree);
	if (IS_ERR(tree))
		return PTR_ERR(tree);
	root = revfs_tree_root(tree);
	EXPECT(revfs_tree_priv(root) == &tree);
	EXPECT(revfs_tree_create("released", NULL, NULL) == ERR_PTR(-EEXIST));
	released_check_nodes(root);
	released_add_files(root);
	released_add_values(root);
	err = failed ? -EINVAL : released_register_type();
	if (err)
		destroy_tree();
	return err;
}

static void __exit released_exit(void)
{
	released_unregister_type();
	destroy_tree();
}

module_init(released_init);
module_exit(released_exit);
MODULE_DESCRIPTION("A provider that uses all of revfs 0.1.0");
MODULE_LICENSE("GPL");
