// SPDX-License-Identifier: GPL-2.0
/*
 * A directory's index: one rbtree that serves both lookup and readdir.
 *
 * The key is a 31-bit cookie: 23 bits of a keyed hash of the name, then 8 bits
 * that tell colliding names apart. A node keeps its cookie while it stays put,
 * and no two share one, so a reader can resume anywhere, under any churn, with
 * a position that fits a 32-bit off_t and says nothing of kernel addresses.
 */
#include <linux/fs.h>
#include <linux/random.h>
#include <linux/siphash.h>

#include "tree/tree.h"

#define REVFS_BUCKET_SIZE	256
#define REVFS_BUCKETS		(INT_MAX / REVFS_BUCKET_SIZE - 1)

static hsiphash_key_t revfs_hash_key __ro_after_init;

void __init revfs_index_init(void)
{
	get_random_bytes(&revfs_hash_key, sizeof(revfs_hash_key));
}

/* The first cookie of a name's bucket. Bucket 0 is left to "." and "..". */
static u32 revfs_bucket(const char *name, size_t len)
{
	return (1 + reciprocal_scale(hsiphash(name, len, &revfs_hash_key), REVFS_BUCKETS)) *
	       REVFS_BUCKET_SIZE;
}

/* The first child whose cookie is at least @cookie. */
struct revfs_node *revfs_index_from(const struct revfs_dir *dir, u32 cookie)
{
	struct rb_node *rb = dir->children.rb_node;
	struct revfs_node *found = NULL;

	lockdep_assert(lockdep_is_held(&dir->rwsem) || lockdep_is_held_type(&dir->tree->rwsem, 0));

	while (rb) {
		struct revfs_node *node = rb_entry(rb, struct revfs_node, rb);

		if (node->cookie == cookie)
			return node;
		if (node->cookie > cookie) {
			found = node;
			rb = rb->rb_left;
		} else {
			rb = rb->rb_right;
		}
	}
	return found;
}

struct revfs_node *revfs_index_next(const struct revfs_node *node)
{
	return rb_entry_safe(rb_next(&node->rb), struct revfs_node, rb);
}

#define revfs_for_each_in_bucket(node, dir, bucket)				\
	for (node = revfs_index_from(dir, bucket);				\
	     node && node->cookie - (bucket) < REVFS_BUCKET_SIZE;		\
	     node = revfs_index_next(node))

/* The child with this name, visible or not. @name need not end in a NUL. */
struct revfs_node *revfs_index_find(const struct revfs_dir *dir, const char *name, size_t len)
{
	u32 bucket = revfs_bucket(name, len);
	struct revfs_node *node;

	revfs_for_each_in_bucket(node, dir, bucket) {
		const char *other = revfs_name(dir, node);

		if (!strncmp(other, name, len) && !other[len])
			return node;
	}
	return NULL;
}

/* Choose the cookie for a new name. It stays free while the caller holds the lock. */
int revfs_index_reserve(const struct revfs_dir *dir, const char *name, u32 *cookie)
{
	u32 bucket = revfs_bucket(name, strlen(name)), free = bucket;
	struct revfs_node *node;

	lockdep_assert_held_write(&dir->rwsem);

	revfs_for_each_in_bucket(node, dir, bucket) {
		if (!strcmp(revfs_name(dir, node), name))
			return -EEXIST;
		if (node->cookie == free)
			free++;
	}
	if (free - bucket == REVFS_BUCKET_SIZE)
		return -ENOSPC;
	*cookie = free;
	return 0;
}

static bool revfs_cookie_less(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct revfs_node, rb)->cookie <
	       rb_entry(b, struct revfs_node, rb)->cookie;
}

void revfs_index_insert(struct revfs_dir *dir, struct revfs_node *node)
{
	lockdep_assert_held(&dir->tree->rwsem);
	lockdep_assert_held_write(&dir->rwsem);

	rb_add(&node->rb, &dir->children, revfs_cookie_less);
}

void revfs_index_erase(struct revfs_dir *dir, struct revfs_node *node)
{
	lockdep_assert_held(&dir->tree->rwsem);
	lockdep_assert_held_write(&dir->rwsem);

	rb_erase(&node->rb, &dir->children);
}

/*
 * Copy the next visible entries from @cookie on; none means the end. With @hold,
 * each entry holds its node, and a directory ends the run, since the caller
 * will go down into it.
 */
void revfs_copy_entries(struct revfs_dir *dir, u32 cookie, struct revfs_listing *listing, bool hold)
{
	struct revfs_node *node;
	unsigned int count = 0;
	size_t used = 0;

	down_read(&dir->rwsem);
	for (node = revfs_index_from(dir, cookie); node; node = revfs_index_next(node)) {
		const char *name = revfs_name(dir, node);
		size_t len;

		if (!revfs_is_visible(node))
			continue;
		len = strlen(name);
		if (used + len > sizeof(listing->names))
			break;
		memcpy(listing->names + used, name, len);
		listing->entries[count++] = (struct revfs_entry){
			.node = hold ? revfs_hold(node) : NULL,
			.ino = node->ino,
			.cookie = node->cookie,
			.name_offset = used,
			.name_len = len,
			.type = S_DT(READ_ONCE(node->mode)),
		};
		used += len;
		if (count == ARRAY_SIZE(listing->entries) || (hold && revfs_is_dir(node)))
			break;
	}
	up_read(&dir->rwsem);
	listing->count = count;
}
