// SPDX-License-Identifier: GPL-2.0
#include <linux/kobject.h>
#include <linux/module.h>
#include <linux/proc_fs.h>

#include "values/blob.h"
#include "vfs/vfs.h"

static struct proc_dir_entry *revfs_proc_dir;

/* Make /sys/fs/revfs, for the common tree to be mounted on, and /proc/fs/revfs/trees. */
static int __init revfs_places_init(void)
{
	int err = sysfs_create_mount_point(fs_kobj, KBUILD_MODNAME);

	if (err || !IS_ENABLED(CONFIG_PROC_FS))
		return err;
	revfs_proc_dir = proc_mkdir("fs/" KBUILD_MODNAME, NULL);
	if (revfs_proc_dir && proc_create_single("trees", 0444, revfs_proc_dir, revfs_show_trees))
		return 0;
	proc_remove(revfs_proc_dir);
	sysfs_remove_mount_point(fs_kobj, KBUILD_MODNAME);
	return -ENOMEM;
}

static void revfs_places_exit(void)
{
	proc_remove(revfs_proc_dir);
	sysfs_remove_mount_point(fs_kobj, KBUILD_MODNAME);
}

static int __init revfs_module_init(void)
{
	int err;

	err = revfs_blobs_init();
	if (err)
		return err;
	err = revfs_trees_init();
	if (err)
		goto out_blobs;
	err = revfs_inodes_init();
	if (err)
		goto out_trees;
	err = revfs_places_init();
	if (err)
		goto out_inodes;
	err = register_filesystem(&revfs_fs_type);
	if (err)
		goto out_places;
	return 0;

out_places:
	revfs_places_exit();
out_inodes:
	revfs_inodes_exit();
out_trees:
	revfs_trees_exit();
out_blobs:
	revfs_blobs_exit();
	return err;
}

static void __exit revfs_module_exit(void)
{
	unregister_filesystem(&revfs_fs_type);
	revfs_places_exit();
	revfs_files_exit();
	revfs_inodes_exit();
	revfs_trees_exit();
	revfs_blobs_exit();
}

module_init(revfs_module_init);
module_exit(revfs_module_exit);
MODULE_ALIAS_FS(KBUILD_MODNAME);
MODULE_DESCRIPTION("Pseudo-filesystem whose cached names are checked without a lock");
MODULE_LICENSE("GPL");
MODULE_VERSION(REVFS_VERSION);
