// SPDX-License-Identifier: GPL-2.0
/*
 * Loading and unloading the module. To follow a system call, start at vfs/ops.c for a path
 * walk, and at revfs_set_ops() in vfs/inode.c for the operations of an open file.
 */
#include "vfs/vfs.h"

/*
 * One line for each folder, in the order in which they build on each other. To leave out
 * object/, fake/ or scan/, delete the folder and its line.
 */
const struct revfs_feature *const revfs_features[] = {
	&revfs_core_feature,
	&revfs_vfs_feature,
	&revfs_file_feature,
	&revfs_provider_feature,
	&revfs_store_feature,
	&revfs_object_feature,
	&revfs_fake_feature,
	&revfs_scan_feature,
	NULL
};

/* Undo the first @count features. */
static void revfs_features_exit(size_t count)
{
	while (count--) {
		if (revfs_features[count]->exit)
			revfs_features[count]->exit();
	}
}

static int __init revfs_module_init(void)
{
	size_t count;
	int err;

	for (count = 0; revfs_features[count]; count++) {
		err = revfs_register_kinds(revfs_features[count]->kinds);
		if (!err && revfs_features[count]->init)
			err = revfs_features[count]->init();
		if (err)
			goto undo;
	}
	err = register_filesystem(&revfs_fs_type);
	if (!err)
		return 0;
undo:
	revfs_features_exit(count);
	return err;
}

static void __exit revfs_module_exit(void)
{
	unregister_filesystem(&revfs_fs_type);
	revfs_features_exit(ARRAY_SIZE(revfs_features) - 1);
}

module_init(revfs_module_init);
module_exit(revfs_module_exit);
MODULE_ALIAS_FS(KBUILD_MODNAME);
MODULE_DESCRIPTION("Pseudo-filesystem whose cached names are checked without a lock");
MODULE_LICENSE("GPL");
MODULE_VERSION(REVFS_VERSION);
