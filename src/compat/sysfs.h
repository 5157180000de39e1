/* SPDX-License-Identifier: GPL-2.0 */
/* Calling a device's attributes. Kernels differ in which callbacks have const variants. */
#ifndef _REVFS_COMPAT_SYSFS_H
#define _REVFS_COMPAT_SYSFS_H

#include <linux/device.h>

#include "compat/probed.h"

#ifndef SYSFS_GROUP_INVISIBLE
#define SYSFS_GROUP_INVISIBLE 0
#endif

static inline ssize_t compat_device_attr_show(struct device *dev, struct device_attribute *attr,
					      char *buf)
{
#ifdef HAVE_SHOW_CONST
	if (!attr->show && attr->show_const)
		return attr->show_const(dev, attr, buf);
#endif
	return attr->show ? attr->show(dev, attr, buf) : -EIO;
}

static inline ssize_t compat_device_attr_store(struct device *dev, struct device_attribute *attr,
					       const char *buf, size_t len)
{
#ifdef HAVE_SHOW_CONST
	if (!attr->store && attr->store_const)
		return attr->store_const(dev, attr, buf, len);
#endif
	return attr->store ? attr->store(dev, attr, buf, len) : -EIO;
}

static inline ssize_t compat_bin_attr_call(struct file *filp, struct kobject *kobj,
					   struct bin_attribute *attr, bool write, char *buf,
					   loff_t pos, size_t len)
{
	typeof(attr->read) call = write ? attr->write : attr->read;

#ifdef HAVE_BIN_READ_NEW
	if (write ? attr->write_new : attr->read_new)
		return (write ? attr->write_new : attr->read_new)(filp, kobj, attr, buf, pos, len);
#endif
	return call ? call(filp, kobj, attr, buf, pos, len) : -EIO;
}

static inline umode_t compat_attr_mode(const struct attribute_group *group, struct kobject *kobj,
				       int index)
{
	struct attribute *attr = group->attrs[index];

#ifdef HAVE_IS_VISIBLE_CONST
	if (!group->is_visible && group->is_visible_const)
		return group->is_visible_const(kobj, attr, index);
#endif
	return group->is_visible ? group->is_visible(kobj, attr, index) : attr->mode;
}

static inline size_t compat_bin_attr_size(const struct attribute_group *group,
					  struct kobject *kobj, int index)
{
#ifdef HAVE_BIN_SIZE
	if (group->bin_size)
		return group->bin_size(kobj, group->bin_attrs[index], index);
#endif
	return group->bin_attrs[index]->size;
}

#endif /* _REVFS_COMPAT_SYSFS_H */
