/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _REVFS_TYPED_H
#define _REVFS_TYPED_H

#include "guard/guard.h"

struct revfs_node *revfs_typed_alloc(struct revfs_dir *dir, const struct revfs_desc *desc);
int revfs_value_show(struct revfs_file *file, struct revfs_version *version);

#endif /* _REVFS_TYPED_H */
