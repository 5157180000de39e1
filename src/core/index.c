// SPDX-License-Identifier: GPL-2.0
/*
 * A directory's index: one rbtree for both lookup and readdir.
 *
 * The key is a 31-bit cookie: 23 bits of a keyed hash of the name, then 8 bits
 * that tell colliding names apart. A node keeps its cookie while it stays put,
 * and no two share one, so a reader can resume anywhere, under any churn, with
 * a position that fits a 32-bit off_t and says nothing of kernel addresses.
 *
 * In a tagged directory the key is the tag and then the cookie, so each tag has a
 * run of the index to itself. In an ordered directory, order.c chooses the cookies.
 */
#include <linux/random.h>
#include <linux/siphash.h>

#include "core/tree.h"

#define REVFS_BUCKET_SIZE	256
/* The cookies below the first bucket are for ".", ".." and lazy children. */
#define REVFS_FIRST_BUCKET	DIV_ROUND_UP(REVFS_FIRST_CHILD_COOKIE, REVFS_BUCKET_SIZE)
#define REVFS_BUCKETS		(INT_MAX / REVFS_BUCKET_SIZE - REVFS_FIRST_BUCKET)

static hsiphash_key_t revfs_hash_key __ro_after_init;

void __init revfs_index_init(void)
{
	get_random_bytes(&revfs_hash_key, sizeof(revfs_hash_key));
}

/* The first cookie of a name's bucket. */
static u32 revfs_bucket(const char *name, size_t len)
{
	u32 hash = hsiphash(name, len, &revfs_hash_key);

	return (REVFS_FIRST_BUCKET + reciprocal_scale(hash, REVFS_BUCKETS)) * REVFS_BUCKET_SIZE;
}

/* Whether @node comes before the place of @tag and @cookie in a tagged directory. */
static bool revfs_tagged_before(const struct revfs_node *node, const void *tag, u32 cookie)
{
	const void *own = revfs_tagged_attrs(node)->tag;

	return own == tag ? node->cookie < cookie : own < tag;
}

static __always_inline struct revfs_node *revfs_search(const struct revfs_dir *dir, bool tagged,
						       const void *tag, u32 cookie)
{
	struct rb_node *rb = dir->children.rb_node;
	struct revfs_node *found = NULL;

	lockdep_assert_held(&dir->rwsem);

	while (rb) {
		struct revfs_node *node = rb_entry(rb, struct revfs_node, rb);

		if (!tagged && node->cookie == cookie)
			return node;
		if (tagged ? revfs_tagged_before(node, tag, cookie) : node->cookie < cookie) {
			rb = rb->rb_right;
		} else {
			found = node;
			rb = rb->rb_left;
		}
	}
	return !tagged || revfs_index_has(dir, tag, found) ? found : NULL;
}

static __always_inline struct revfs_node *__revfs_index_from(const struct revfs_dir *dir,
							     const void *tag, u32 cookie)
{
	if (unlikely(dir->node.tagged))
		return revfs_search(dir, true, tag, cookie);
	return revfs_search(dir, false, NULL, cookie);
}

/* The first child whose cookie is at least @cookie. */
struct revfs_node *revfs_index_from(const struct revfs_dir *dir, const void *tag, u32 cookie)
{
	return __revfs_index_from(dir, tag, cookie);
}

#define revfs_for_each_in_bucket(node, dir, tag, bucket)				\
	for (node = __revfs_index_from(dir, tag, bucket);				\
	     node && node->cookie - (bucket) < REVFS_BUCKET_SIZE &&			\
	     revfs_index_has(dir, tag, node);						\
	     node = revfs_index_next(node))

/* Find a child, visible or not. Lazy children are not found. @name need not end in a NUL. */
struct revfs_node *revfs_index_find(const struct revfs_dir *dir, const void *tag, const char *name,
				    size_t len)
{
	struct revfs_node *node;
	u32 bucket;

	if (unlikely(dir->node.ordered))
		return revfs_order_find(dir, name, len);
	bucket = revfs_bucket(name, len);
	revfs_for_each_in_bucket(node, dir, tag, bucket) {
		const char *other = revfs_name(dir, node);

		if (!strncmp(other, name, len) && !other[len])
			return node;
	}
	return NULL;
}

/* Choose the cookie for a new name. It stays free while the caller holds the lock. */
int revfs_index_reserve(const struct revfs_dir *dir, const void *tag, const char *name, u32 *cookie)
{
	size_t len = strlen(name);
	struct revfs_node *node;
	u32 bucket, free;

	lockdep_assert_held_write(&dir->rwsem);

	if (unlikely(dir->node.ordered))
		return revfs_order_reserve(dir, name, cookie);
	if (revfs_lazy_find(dir, name, len) >= 0)
		return -EEXIST;
	bucket = revfs_bucket(name, len);
	free = bucket;
	revfs_for_each_in_bucket(node, dir, tag, bucket) {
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

static bool revfs_tagged_less(struct rb_node *a, const struct rb_node *b)
{
	const struct revfs_node *other = rb_entry(b, struct revfs_node, rb);

	return revfs_tagged_before(rb_entry(a, struct revfs_node, rb),
				   revfs_tagged_attrs(other)->tag, other->cookie);
}

void revfs_index_insert(struct revfs_dir *dir, struct revfs_node *node)
{
	lockdep_assert_held(&dir->tree->rwsem);
	lockdep_assert_held_write(&dir->rwsem);

	if (unlikely(dir->node.ordered))
		revfs_order_insert(dir, node);
	if (unlikely(dir->node.tagged))
		rb_add(&node->rb, &dir->children, revfs_tagged_less);
	else
		rb_add(&node->rb, &dir->children, revfs_cookie_less);
}

void revfs_index_erase(struct revfs_dir *dir, struct revfs_node *node)
{
	lockdep_assert_held(&dir->tree->rwsem);
	lockdep_assert_held_write(&dir->rwsem);

	if (unlikely(dir->node.ordered))
		revfs_order_erase(dir, node);
	rb_erase(&node->rb, &dir->children);
}
