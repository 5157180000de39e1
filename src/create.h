/* SPDX-License-Identifier: GPL-2.0 */
/* The steps of revfs_create(), for the other ways to create nodes. */
#ifndef _REVFS_CREATE_H
#define _REVFS_CREATE_H

#include "values/values.h"

struct revfs_node *revfs_refuse(struct revfs_node *parent, const char *name, const char *why);

/* Here and below, "adapted" means that desc->priv is a struct revfs_adapter, to be copied. */
struct revfs_node *revfs_create_adapted(struct revfs_node *parent, const struct revfs_desc *desc);

/* Describe entry @index of a table in @desc, which starts as zero. False to leave it out. */
typedef bool revfs_describe_fn(void *table, size_t index, struct revfs_desc *desc);

int revfs_create_all(struct revfs_node *parent, size_t total, revfs_describe_fn *describe,
		     void *table, bool adapted);

#endif /* _REVFS_CREATE_H */
