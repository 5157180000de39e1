// SPDX-License-Identifier: GPL-2.0
/* Symlinks: with a fixed body, or leading to a node wherever either of them moves. */
#include <linux/fs.h>
#include <linux/slab.h>

#include "values/values.h"

/* Enough for nearly every link to a node; a longer one gets PATH_MAX. */
#define REVFS_SHORT_LINK	192

/* All constant. */
struct revfs_symlink {
	struct revfs_node node;
	union {
		char *body;
		struct revfs_node *target;	/* counted */
	};
	void *priv;
};

static struct revfs_symlink *revfs_as_symlink(const struct revfs_node *node)
{
	return container_of((struct revfs_node *)node, struct revfs_symlink, node);
}

static int revfs_set_body(struct revfs_tree *tree, struct revfs_symlink *symlink, const char *body)
{
	size_t len = strlen(body);
	int err = revfs_charge_bytes(tree, len);

	if (err)
		return err;
	symlink->body = kmemdup_nul(body, len, GFP_KERNEL_ACCOUNT);
	if (symlink->body)
		return 0;
	revfs_uncharge_bytes(tree, len);
	return -ENOMEM;
}

struct revfs_node *revfs_symlink_alloc(struct revfs_dir *dir, const struct revfs_desc *desc)
{
	unsigned int kind = desc->link_to ? REVFS_KIND_LINK : REVFS_KIND_SYMLINK;
	struct revfs_node *node = revfs_node_alloc(dir, kind, sizeof(struct revfs_symlink), desc);
	int err = 0;

	if (IS_ERR(node))
		return node;
	node->mode |= 0777;
	revfs_as_symlink(node)->priv = desc->priv;
	if (desc->link_to)
		revfs_as_symlink(node)->target = revfs_hold(desc->link_to);
	else
		err = revfs_set_body(dir->tree, revfs_as_symlink(node), desc->symlink);
	if (!err)
		return node;
	revfs_put(node);
	return ERR_PTR(err);
}

/* The body if it never changes, or else NULL. */
char *revfs_symlink_fixed_body(const struct revfs_node *node)
{
	return node->kind == REVFS_KIND_SYMLINK ? revfs_as_symlink(node)->body : NULL;
}

/*
 * The body as of now, which is good until @done is run. A link to a node is
 * worked out each time. A cached body would need a reference count, because a
 * path walk may leave RCU while it uses the text.
 */
const char *revfs_symlink_body(struct revfs_node *node, bool may_sleep, struct delayed_call *done)
{
	char *buf, *body = revfs_symlink_fixed_body(node);

	if (body)
		return body;
	for (size_t size = REVFS_SHORT_LINK; ; size = PATH_MAX + 1) {
		buf = kmalloc(size, may_sleep ? GFP_KERNEL : GFP_NOWAIT | __GFP_NOWARN);
		if (!buf)
			return ERR_PTR(may_sleep ? -ENOMEM : -ECHILD);
		body = revfs_relative_path(node, revfs_as_symlink(node)->target, buf, size);
		if (!IS_ERR(body)) {
			set_delayed_call(done, kfree_link, buf);
			return body;
		}
		kfree(buf);
		if (size > PATH_MAX)
			return body;
	}
}

static int revfs_symlink_read(struct revfs_file *file, struct revfs_version *version)
{
	DEFINE_DELAYED_CALL(done);
	const char *body = revfs_symlink_body(file->node, true, &done);
	int err = PTR_ERR_OR_ZERO(body) ?: revfs_version_set(version, body, strlen(body));

	do_delayed_call(&done);
	return err;
}

static void *revfs_symlink_priv(const struct revfs_node *node)
{
	return revfs_as_symlink(node)->priv;
}

static loff_t revfs_symlink_size(const struct revfs_node *node)
{
	const char *body = revfs_as_symlink(node)->body;

	return body ? strlen(body) : 0;
}

static void revfs_symlink_release(struct revfs_node *node)
{
	revfs_uncharge_bytes(revfs_tree_of(node), revfs_symlink_size(node));
}

static void revfs_symlink_free(struct revfs_node *node)
{
	kfree(revfs_as_symlink(node)->body);
}

const struct revfs_kind revfs_symlink_kind = {
	.type		= S_IFLNK,
	.access		= REVFS_AS_SYMLINK,
	.size		= revfs_symlink_size,
	.priv		= revfs_symlink_priv,
	.release	= revfs_symlink_release,
	.free		= revfs_symlink_free,
	.read		= revfs_symlink_read,
};

/* A target is never a link itself, so this recursion is one level deep. */
static void revfs_link_release(struct revfs_node *node)
{
	revfs_put(revfs_as_symlink(node)->target);
}

const struct revfs_kind revfs_link_kind = {
	.type		= S_IFLNK,
	.access		= REVFS_AS_SYMLINK,
	.priv		= revfs_symlink_priv,
	.release	= revfs_link_release,
	.read		= revfs_symlink_read,
};
