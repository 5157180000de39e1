// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel does not mark these files, so they are listed here, by filesystem
 * and name. A list of paths would not do: a walk can start at any directory, and
 * reach it through a symlink, a bind mount or a second mount of the filesystem.
 */
#include <fnmatch.h>
#include <linux/magic.h>
#include <sys/statfs.h>

#include "lib/mount.h"
#include "source.h"

static const struct effect {
	long filesystem;
	const char *pattern;
} effects[] = {
	/* zram adds a block device. */
	{ SYSFS_MAGIC, "hot_add" },
	/* Some LED, touchscreen and accelerometer drivers put the chip through a test. */
	{ SYSFS_MAGIC, "selftest" },
	/* The POWER OCC's error record and BlueField's boot FIFO are consumed. */
	{ SYSFS_MAGIC, "ffdc" },
	{ SYSFS_MAGIC, "bootfifo" },
	/* The status of an ACPI alarm timer is reset. */
	{ SYSFS_MAGIC, "[ad]c_status" },
	/* Many hwmon chips latch an alarm until it is read. */
	{ SYSFS_MAGIC, "alarms" },
	{ SYSFS_MAGIC, "*[0-9]_*alarm" },
	/* These are raw accesses to a PCI device's registers, or to a 1-Wire bus. */
	{ SYSFS_MAGIC, "resource[0-9]*" },
	{ SYSFS_MAGIC, "legacy_io" },
	{ SYSFS_MAGIC, "legacy_mem" },
	{ SYSFS_MAGIC, "rw" },
	/* Some PCI devices hang when their vital product data is read. */
	{ SYSFS_MAGIC, "vpd" },
	/* Events are consumed, and closing free_buffer frees the whole trace. */
	{ TRACEFS_MAGIC, "trace_pipe*" },
	{ TRACEFS_MAGIC, "snapshot_raw" },
	{ TRACEFS_MAGIC, "free_buffer" },
	/* The log's daemon loses the messages. */
	{ PROC_SUPER_MAGIC, "kmsg" },
	{ }
};

static bool is_on(int dir, long filesystem)
{
	struct statfs fs;

	/* When in doubt, do not read. */
	if (fstatfs(dir, &fs))
		return true;
	/* A view with emulate=sysfs has sysfs's magic number, but its files are harmless. */
	return fs.f_type == filesystem && mount_type(dir) == NOT_REVFS;
}

bool read_has_effect(const struct walk *walk)
{
	/* A file that is bind-mounted goes by the name of its mount point, so it may be any. */
	bool renamed = walk->stat.stx_attributes & STATX_ATTR_MOUNT_ROOT;

	for (const struct effect *effect = effects; effect->pattern; effect++) {
		if ((renamed || !fnmatch(effect->pattern, walk->name, 0)) &&
		    is_on(walk->dir, effect->filesystem))
			return true;
	}
	return false;
}
