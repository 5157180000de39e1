/* SPDX-License-Identifier: GPL-2.0 */
/* Recognising revfs. statfs() cannot, since a view with emulate=sysfs passes for sysfs. */
#ifndef REVFSCTL_MOUNT_H
#define REVFSCTL_MOUNT_H

#include <errno.h>
#include <sys/ioctl.h>

#include <linux/revfs.h>

#include "output.h"

#define NOT_REVFS (-1)

/* Returns one of REVFS_MOUNT_*, or NOT_REVFS with errno set. */
static inline int mount_type(int dir)
{
	return ioctl(dir, REVFS_IOC_MOUNT_TYPE, 0);
}

/* Say why @path has refused an ioctl that every directory of revfs takes. Returns -1. */
static inline int report_not_revfs(const char *path)
{
	if (errno == EACCES || errno == EPERM)
		return report(path, NULL, "%m");
	return report(path, NULL, "not in a revfs mount");
}

#endif /* REVFSCTL_MOUNT_H */
