/* SPDX-License-Identifier: GPL-2.0 */
/* Whole versions of a value, and the memory that holds them. */
#ifndef _REVFS_BLOB_H
#define _REVFS_BLOB_H

#include <linux/refcount.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/uaccess.h>

struct iov_iter;
struct seq_file;

/*
 * A blob is flat, with its bytes in ->data, or it is a table of pages, which
 * only a large stored value has (see pages.c). While anyone else holds a
 * reference, the bytes below ->len do not change. But a table that only readers
 * hold can lose its pages (see evict.c), so they use revfs_blob_to_iter().
 */
struct revfs_blob {
	union {
		unsigned int height;	/* 0 if flat, or else the number of levels of tables */
		struct rcu_head rcu;
	};
	refcount_t ref;
	u32 len;			/* an append raises it */
	char data[] __aligned(sizeof(long));
};

#define REVFS_TABLE_SHIFT	4
#define REVFS_TABLE_SLOTS	BIT(REVFS_TABLE_SHIFT)

/* The ->data of a blob that is a table. Only a version's top table uses more than the slots. */
struct revfs_table {
	void *slots[REVFS_TABLE_SLOTS];
	struct list_head lru;
	spinlock_t lock;		/* protects @evicted, and a reader's use of the slots */
	bool evictable;			/* it has been put on the LRU */
	bool evicted;			/* what the slots point to has been given back */
};

static inline struct revfs_table *revfs_table_of(const struct revfs_blob *blob)
{
	return (struct revfs_table *)blob->data;
}

/* A value up to this long is copied, so that its readers do not share a reference count. */
#define REVFS_SMALL_VALUE	128
/* Copying this many bytes is two moves, and far cheaper than a call of memcpy(). */
#define REVFS_TINY_VALUE	16

/* The whole of a value, as one reader took it. */
struct revfs_version {
	struct revfs_blob *blob;	/* counted; NULL if the value is in ->small */
	u32 len;
	unsigned int epoch;		/* a stored value's epoch when the version was taken */
	char small[REVFS_SMALL_VALUE];
};

/* blob.c */
size_t revfs_blob_capacity(size_t len);
struct revfs_blob *revfs_blob_alloc(size_t len);
void revfs_blob_put(struct revfs_blob *blob);
int revfs_version_grow(struct revfs_version *version, struct seq_file *m, size_t size);
int revfs_version_set(struct revfs_version *version, const void *data, size_t len);
void revfs_version_unshare(struct revfs_version *version);
ssize_t revfs_blob_to_iter(struct revfs_blob *blob, size_t pos, size_t len, struct iov_iter *to);
int revfs_blob_to_user(void __user *to, struct revfs_blob *blob, size_t len);

/* evict.c */
int revfs_blobs_init(void);
void revfs_blobs_exit(void);
struct revfs_blob *revfs_table_alloc(unsigned int height, size_t len);
void revfs_table_free(struct revfs_blob *blob);
void revfs_blob_allow_eviction(struct revfs_blob *blob);
struct page *revfs_table_get_page(struct revfs_blob *blob, size_t pos);

/* pages.c */

/* A new version of @len bytes: the first @kept of @base, then zeros, with @data laid over them. */
struct revfs_edit {
	struct revfs_blob *base;	/* may be NULL if @kept is 0 */
	size_t kept;
	struct revfs_blob *data;	/* may be NULL */
	struct iov_iter *from;		/* if set, the data comes from here instead */
	size_t pos, data_len;		/* where the data goes, and its length */
	size_t len;
};

struct page *revfs_table_page(const struct revfs_blob *table, size_t pos);
const char *revfs_blob_span(const struct revfs_blob *blob, size_t pos, size_t *len);
void revfs_blob_copy(char *to, const struct revfs_blob *blob, size_t pos, size_t len);
char *revfs_blob_room(struct revfs_blob *blob, size_t pos, size_t len);
struct revfs_blob *revfs_blob_from_iter(struct iov_iter *from, size_t len);
bool revfs_blob_can_refill(const struct revfs_blob *blob);
struct revfs_blob *revfs_blob_refill(struct revfs_blob *blob, struct iov_iter *from, size_t len);
struct revfs_blob *revfs_blob_edit(const struct revfs_edit *edit);

/* The caller must already have dropped any blob that @to held. */
static __always_inline void revfs_version_copy(struct revfs_version *to,
					       const struct revfs_version *from)
{
	to->blob = from->blob;
	to->len = from->len;
	to->epoch = from->epoch;
	if (from->blob)
		refcount_inc(&from->blob->ref);
	else if (from->len <= REVFS_TINY_VALUE)
		__builtin_memcpy(to->small, from->small, REVFS_TINY_VALUE);
	else
		memcpy(to->small, from->small, from->len);
}

/* The version's bytes if they are in one piece, or else NULL. */
static __always_inline const char *revfs_version_bytes(const struct revfs_version *version)
{
	if (likely(!version->blob))
		return version->small;
	return version->blob->height ? NULL : version->blob->data;
}

/* Returns as revfs_blob_to_user(). */
static __always_inline int revfs_version_to_user(void __user *to,
						 const struct revfs_version *version)
{
	if (unlikely(version->blob))
		return revfs_blob_to_user(to, version->blob, version->len);
	return copy_to_user(to, version->small, version->len) ? -EFAULT : 0;
}

static inline void revfs_version_put(struct revfs_version *version)
{
	if (version->blob)
		revfs_blob_put(version->blob);
}

#endif /* _REVFS_BLOB_H */
