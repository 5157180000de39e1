/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_PUPPET_FILES_H
#define SELFTESTS_PUPPET_FILES_H

#include <linux/revfs.h>

#include "puppet.h"

struct puppet_data;

extern atomic_t puppet_counters[PUPPET_COUNTERS];
extern const struct revfs_tree_ops puppet_tree_ops;
extern int puppet_errno;

void puppet_set_gate(bool closed);
struct revfs_node *puppet_create_file(struct revfs_node *parent, struct revfs_desc *desc,
				      enum puppet_kind kind, const char *text);
void puppet_free_data(struct puppet_data *data);
void puppet_free_all_data(void);

#endif /* SELFTESTS_PUPPET_FILES_H */
