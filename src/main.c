// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "vfs/vfs.h"

static int __init revfs_module_init(void)
{
	int err;

	err = revfs_trees_init();
	if (err)
		return err;
	err = revfs_inodes_init();
	if (err)
		goto out_trees;
	err = register_filesystem(&revfs_fs_type);
	if (err)
		goto out_inodes;
	return 0;

out_inodes:
	revfs_inodes_exit();
out_trees:
	revfs_trees_exit();
	return err;
}

static void __exit revfs_module_exit(void)
{
	unregister_filesystem(&revfs_fs_type);
	revfs_files_exit();
	revfs_inodes_exit();
	revfs_trees_exit();
}

module_init(revfs_module_init);
module_exit(revfs_module_exit);
MODULE_ALIAS_FS(KBUILD_MODNAME);
MODULE_DESCRIPTION("Pseudo-filesystem whose cached names are checked without a lock");
MODULE_LICENSE("GPL");
MODULE_VERSION(REVFS_VERSION);
