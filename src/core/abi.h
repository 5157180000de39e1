/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The namespace of revfs's exports, which <linux/revfs.h> imports into each provider.
 * Without CONFIG_MODVERSIONS, nothing else keeps out a provider whose descriptors are
 * laid out for another release. Raise the number, here and twice in that header, if a release
 * changes the layout of a descriptor or the arguments of a function.
 */
#ifndef _REVFS_ABI_H
#define _REVFS_ABI_H

#include <linux/revfs.h>

#include "compat/probed.h"

#ifdef HAVE_UNQUOTED_NAMESPACE
#define REVFS_NAMESPACE REVFS_ABI_1
#else
#define REVFS_NAMESPACE "REVFS_ABI_1"
#endif

/* The sizes that belong to this number. */
#ifdef CONFIG_64BIT
static_assert(sizeof(struct revfs_mount_ops) == 64);
static_assert(sizeof(struct revfs_tree_ops) == 64);
static_assert(sizeof(struct revfs_file_ops) == 88);
static_assert(sizeof(struct revfs_value) == 128);
static_assert(sizeof(struct revfs_desc) == 96);
static_assert(sizeof(struct revfs_group) == 16);
static_assert(sizeof(struct revfs_field) == 184);
static_assert(sizeof(struct revfs_class) == 56);
#endif

#endif /* _REVFS_ABI_H */
