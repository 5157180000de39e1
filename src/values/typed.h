/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _REVFS_TYPED_H
#define _REVFS_TYPED_H

#include "tree/tree.h"

struct revfs_node *revfs_typed_alloc(struct revfs_dir *dir, const struct revfs_desc *desc);

#endif /* _REVFS_TYPED_H */
