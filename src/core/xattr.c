// SPDX-License-Identifier: GPL-2.0
/* A node's extended attributes: a short list under node->lock. */
#include <linux/xattr.h>

#include "core/tree.h"

#define REVFS_XATTR_COUNT_MAX	128
#define REVFS_XATTR_BYTES_MAX	(128 << 10)

struct revfs_xattr {
	union {
		struct hlist_node entry;
		struct rcu_head rcu;
	};
	u32 name_size;		/* with its NUL */
	u32 value_size;
	char data[];		/* the name, then the value */
};

#define revfs_for_each_xattr(xattr, node)					\
	for (xattr = (node)->attrs ?						\
		hlist_entry_safe((node)->attrs->xattrs.first, typeof(*xattr), entry) : NULL; \
	     xattr; xattr = hlist_entry_safe(xattr->entry.next, typeof(*xattr), entry))

static size_t revfs_xattr_bytes(const struct revfs_xattr *xattr)
{
	return xattr ? struct_size(xattr, data, xattr->name_size + xattr->value_size) : 0;
}

/* How much larger @xattr is than @other; 0 if it is not. Either may be NULL. */
static size_t revfs_xattr_excess(const struct revfs_xattr *xattr, const struct revfs_xattr *other)
{
	return revfs_xattr_bytes(xattr) - min(revfs_xattr_bytes(xattr), revfs_xattr_bytes(other));
}

static struct revfs_xattr *revfs_xattr_find(struct revfs_node *node, const char *name)
{
	struct revfs_xattr *xattr;

	lockdep_assert_held(&node->lock);

	revfs_for_each_xattr(xattr, node) {
		if (!strcmp(xattr->data, name))
			break;
	}
	return xattr;
}

int revfs_xattr_get(struct revfs_node *node, const char *name, void *buf, size_t size)
{
	struct revfs_xattr *xattr;
	int ret;

	spin_lock(&node->lock);
	xattr = revfs_xattr_find(node, name);
	ret = xattr ? xattr->value_size : -ENODATA;
	if (xattr && size) {
		if (size < xattr->value_size)
			ret = -ERANGE;
		else
			memcpy(buf, xattr->data + xattr->name_size, xattr->value_size);
	}
	spin_unlock(&node->lock);
	return ret;
}

static struct revfs_xattr *revfs_xattr_alloc(const char *name, const void *value, size_t size)
{
	size_t name_size = strlen(name) + 1;
	struct revfs_xattr *xattr;

	revfs_defer_throttle();
	xattr = kvmalloc(struct_size(xattr, data, name_size + size), GFP_KERNEL_ACCOUNT);
	if (!xattr)
		return NULL;
	xattr->name_size = name_size;
	xattr->value_size = size;
	memcpy(xattr->data, name, name_size);
	memcpy(xattr->data + name_size, value, size);
	return xattr;
}

/* Charge for @new in place of @old, if the node and the tree have room. */
static int revfs_xattr_charge(struct revfs_node *node, const struct revfs_xattr *new,
			      const struct revfs_xattr *old)
{
	size_t bytes = revfs_xattr_bytes(new), count = 1;
	const struct revfs_xattr *xattr;

	lockdep_assert_held(&node->lock);

	revfs_for_each_xattr(xattr, node) {
		if (xattr != old) {
			bytes += revfs_xattr_bytes(xattr);
			count++;
		}
	}
	if (count > REVFS_XATTR_COUNT_MAX || bytes > REVFS_XATTR_BYTES_MAX)
		return -ENOSPC;
	return revfs_charge_bytes(revfs_tree_of(node), revfs_xattr_excess(new, old));
}

/* A NULL @value removes the attribute. @origin, if any, must still see the node. */
int revfs_xattr_set(struct revfs_node *node, const char *name, const void *value, size_t size,
		    int flags, const struct revfs_observer *origin)
{
	struct revfs_xattr *new = NULL, *old;
	int err = revfs_need_attrs(node);

	if (err)
		return err;
	if (value) {
		new = revfs_xattr_alloc(name, value, size);
		if (!new)
			return -ENOMEM;
	}

	spin_lock(&node->lock);
	old = revfs_xattr_find(node, name);
	if (origin && !revfs_tag_shows(origin->tag, node))
		err = -ENOENT;
	else if (old && (flags & XATTR_CREATE))
		err = -EEXIST;
	else if (!old && (!new || (flags & XATTR_REPLACE)))
		err = -ENODATA;
	else if (new)
		err = revfs_xattr_charge(node, new, old);
	if (!err) {
		if (old) {
			hlist_del(&old->entry);
			revfs_uncharge_bytes(revfs_tree_of(node), revfs_xattr_excess(old, new));
		}
		if (new)
			hlist_add_head(&new->entry, &node->attrs->xattrs);
		revfs_touch(node, false);
	}
	spin_unlock(&node->lock);
	kvfree(err ? new : old);
	return err;
}

ssize_t revfs_xattr_list(struct revfs_node *node, char *buf, size_t size, bool trusted, bool user)
{
	const struct revfs_xattr *xattr;
	size_t used = 0;

	spin_lock(&node->lock);
	revfs_for_each_xattr(xattr, node) {
		if (!trusted && str_has_prefix(xattr->data, XATTR_TRUSTED_PREFIX))
			continue;
		if (!user && str_has_prefix(xattr->data, XATTR_USER_PREFIX))
			continue;
		if (used + xattr->name_size <= size)
			memcpy(buf + used, xattr->data, xattr->name_size);
		used += xattr->name_size;
	}
	spin_unlock(&node->lock);
	return size && used > size ? -ERANGE : used;
}

static void revfs_xattr_free(struct rcu_head *rcu)
{
	kvfree(container_of(rcu, struct revfs_xattr, rcu));
}

/* Free xattrs that nobody can reach. kvfree() may sleep and the caller must not, so defer it. */
void revfs_xattrs_free(struct revfs_tree *tree, struct revfs_attrs *attrs)
{
	struct revfs_xattr *xattr;
	struct hlist_node *next;

	hlist_for_each_entry_safe(xattr, next, &attrs->xattrs, entry) {
		revfs_uncharge_bytes(tree, revfs_xattr_bytes(xattr));
		revfs_defer(&xattr->rcu, revfs_xattr_free, revfs_xattr_bytes(xattr));
	}
	INIT_HLIST_HEAD(&attrs->xattrs);
}
