/* SPDX-License-Identifier: GPL-2.0 */
/* Whole versions of a value. */
#ifndef _REVFS_BLOB_H
#define _REVFS_BLOB_H

#include "tree/node.h"

/* Bytes below ->len never change, so readers need no lock. An append raises ->len. */
struct revfs_blob {
	struct rcu_head rcu;
	refcount_t ref;
	u32 len;
	char data[];
};

#define REVFS_SMALL_VALUE	128

/* A small value is copied, which spares its readers a count that they would share. */
struct revfs_version {
	struct revfs_blob *blob;	/* counted; NULL if the value is in ->small */
	u32 len;
	unsigned int epoch;		/* of a stored value */
	char small[REVFS_SMALL_VALUE];
};

size_t revfs_blob_capacity(size_t len);
struct revfs_blob *revfs_blob_alloc(size_t len);
void revfs_blob_put(struct revfs_blob *blob);
int revfs_version_set(struct revfs_version *version, const void *data, size_t len);

static inline const char *revfs_version_data(const struct revfs_version *version)
{
	return version->blob ? version->blob->data : version->small;
}

/* This overwrites @to without dropping its blob. */
static __always_inline void revfs_version_copy(struct revfs_version *to,
					       const struct revfs_version *from)
{
	to->blob = from->blob;
	to->len = from->len;
	to->epoch = from->epoch;
	if (from->blob)
		refcount_inc(&from->blob->ref);
	else
		memcpy(to->small, from->small, from->len);
}

static inline void revfs_version_put(struct revfs_version *version)
{
	if (version->blob)
		revfs_blob_put(version->blob);
}

#endif /* _REVFS_BLOB_H */
