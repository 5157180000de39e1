/* SPDX-License-Identifier: GPL-2.0 */
/* What each folder adds to the module. main.c lists the folders. */
#ifndef _REVFS_FEATURE_H
#define _REVFS_FEATURE_H

#include "core/kind.h"

/* An ioctl on directories. A caller's command matches @cmd whatever size it encodes. */
struct revfs_ioctl {
	unsigned int cmd;
	size_t min_size;	/* of the argument, in its first version */
	long (*run)(struct file *dir, void __user *arg, size_t size);
};

/* All members are optional. Each list ends with a NULL or an empty entry. */
struct revfs_feature {
	struct revfs_kind *kinds[6];
	const struct revfs_mount_type *mount_types[3];
	struct revfs_ioctl ioctls[4];
	int (*init)(void);
	void (*exit)(void);
};

extern const struct revfs_feature revfs_core_feature, revfs_vfs_feature, revfs_file_feature;
extern const struct revfs_feature revfs_provider_feature, revfs_store_feature;
extern const struct revfs_feature revfs_object_feature, revfs_fake_feature, revfs_scan_feature;
extern const struct revfs_feature *const revfs_features[];

#define revfs_for_each_feature(feature) \
	for (const struct revfs_feature *const *feature = revfs_features; *feature; feature++)

#endif /* _REVFS_FEATURE_H */
