// SPDX-License-Identifier: GPL-2.0
/*
 * Directories that list their children in the order of creation.
 *
 * Programs number devices as readdir gives them, so a faked /sys has to list the
 * same way in every boot. In a control tree a new child's cookie is therefore the
 * highest so far, and no hash. Names are found through a second rbtree, whose links
 * are in the nodes' attrs, so that other trees do not pay for them.
 */
#include "core/tree.h"

static struct revfs_ordered_attrs *revfs_ordered_attrs(const struct revfs_node *node)
{
	return container_of(node->attrs, struct revfs_ordered_attrs, attrs);
}

int revfs_order_init(struct revfs_node *node)
{
	struct revfs_ordered_attrs *ordered = kzalloc(sizeof(*ordered), GFP_KERNEL_ACCOUNT);

	if (!ordered)
		return -ENOMEM;
	revfs_attrs_init(&ordered->attrs, revfs_now());
	ordered->node = node;
	node->attrs = &ordered->attrs;
	node->ordered = true;
	return 0;
}

/* The callers hold the directory's lock, so its children's names cannot change. */
static const char *revfs_name_at(const struct rb_node *rb)
{
	const struct revfs_node *node = rb_entry(rb, struct revfs_ordered_attrs, by_name)->node;

	return rcu_dereference_protected(node->name, true);
}

static int revfs_name_cmp(const void *arg, const struct rb_node *rb)
{
	const struct qstr *key = arg;
	const char *other = revfs_name_at(rb);

	/* If the key is only the start of the other name, it comes first. */
	return strncmp(key->name, other, key->len) ?: -!!other[key->len];
}

static bool revfs_name_less(struct rb_node *a, const struct rb_node *b)
{
	return strcmp(revfs_name_at(a), revfs_name_at(b)) < 0;
}

struct revfs_node *revfs_order_find(const struct revfs_dir *dir, const char *name, size_t len)
{
	const struct qstr key = QSTR_INIT(name, len);
	struct rb_node *rb;

	lockdep_assert_held(&dir->rwsem);

	rb = rb_find(&key, &revfs_ordered_attrs(&dir->node)->names, revfs_name_cmp);
	return rb ? rb_entry(rb, struct revfs_ordered_attrs, by_name)->node : NULL;
}

int revfs_order_reserve(const struct revfs_dir *dir, const char *name, u32 *cookie)
{
	struct revfs_node *last = rb_entry_safe(rb_last(&dir->children), struct revfs_node, rb);

	if (revfs_order_find(dir, name, strlen(name)))
		return -EEXIST;
	if (last && last->cookie == INT_MAX - 1)
		return -ENOSPC;
	*cookie = last ? last->cookie + 1 : REVFS_FIRST_CHILD_COOKIE;
	return 0;
}

void revfs_order_insert(struct revfs_dir *dir, struct revfs_node *node)
{
	rb_add(&revfs_ordered_attrs(node)->by_name, &revfs_ordered_attrs(&dir->node)->names,
	       revfs_name_less);
}

void revfs_order_erase(struct revfs_dir *dir, struct revfs_node *node)
{
	rb_erase(&revfs_ordered_attrs(node)->by_name, &revfs_ordered_attrs(&dir->node)->names);
}
