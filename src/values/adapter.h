/* SPDX-License-Identifier: GPL-2.0 */
/* Callbacks that run code which was written for debugfs or sysfs. */
#ifndef _REVFS_ADAPTER_H
#define _REVFS_ADAPTER_H

#include "values/values.h"

/* adapter.priv is the data of the first two, and the struct device of the third. */

struct revfs_show_adapter {
	struct revfs_adapter adapter;
	int (*show)(struct seq_file *m, void *unused);
};

struct revfs_pair_adapter {
	struct revfs_adapter adapter;
	int (*get)(void *data, u64 *value);
	int (*set)(void *data, u64 value);
	const char *format;
};

struct revfs_device_adapter {
	struct revfs_adapter adapter;
	void *attribute;	/* a struct device_attribute or struct bin_attribute */
};

extern const struct revfs_file_ops revfs_show_adapter_ops, revfs_pair_adapter_ops[2];
extern const struct revfs_file_ops revfs_device_adapter_ops[2], revfs_bin_adapter_ops[2];

#endif /* _REVFS_ADAPTER_H */
