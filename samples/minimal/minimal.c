// SPDX-License-Identifier: GPL-2.0
/* mount -t revfs -o tree=minimal none DIR */
#include <linux/module.h>
#include <linux/revfs.h>

static struct revfs_tree *tree;
static u32 answer = 42;

static int greeting_show(struct seq_file *m, struct revfs_file *file)
{
	seq_printf(m, "the answer is %u\n", READ_ONCE(answer));
	return 0;
}

static const struct revfs_file_ops greeting_ops = { .show = greeting_show };

static int __init minimal_init(void)
{
	struct revfs_node *dir, *node;

	tree = revfs_tree_create("minimal", NULL, NULL);
	dir = revfs_create_dir(revfs_tree_root(tree), "hello", 0755);
	node = revfs_create_u32(dir, "answer", 0644, &answer);
	if (!IS_ERR(node))
		node = revfs_create_file(dir, "greeting", 0444, &greeting_ops, NULL);
	if (IS_ERR(node))
		revfs_tree_destroy(tree);
	return PTR_ERR_OR_ZERO(node);
}

static void __exit minimal_exit(void)
{
	revfs_tree_destroy(tree);
}

module_init(minimal_init);
module_exit(minimal_exit);
MODULE_DESCRIPTION("The smallest useful revfs provider");
MODULE_LICENSE("GPL");
