// SPDX-License-Identifier: GPL-2.0
/* Symlinks with a fixed body. */
#include "file/open.h"

/* The members are constant once the node is in its directory. */
struct revfs_symlink {
	struct revfs_node node;
	char *body;
	void *priv;
};

static struct revfs_symlink *revfs_as_symlink(const struct revfs_node *node)
{
	return container_of((struct revfs_node *)node, struct revfs_symlink, node);
}

/* Like revfs_node_alloc(), for a descriptor with a symlink. */
struct revfs_node *revfs_symlink_alloc(struct revfs_dir *dir, const struct revfs_desc *desc)
{
	size_t len = strlen(desc->symlink);
	struct revfs_node *node;
	int err;

	node = revfs_node_alloc(dir, &revfs_symlink_kind, sizeof(struct revfs_symlink), desc);
	if (IS_ERR(node))
		return node;
	node->mode |= 0777;
	revfs_as_symlink(node)->priv = desc->priv;
	err = revfs_charge_bytes(dir->tree, len);
	if (!err) {
		revfs_as_symlink(node)->body = kmemdup_nul(desc->symlink, len, GFP_KERNEL_ACCOUNT);
		if (revfs_as_symlink(node)->body)
			return node;
		revfs_uncharge_bytes(dir->tree, len);
		err = -ENOMEM;
	}
	revfs_put(node);
	return ERR_PTR(err);
}

static char *revfs_symlink_body(const struct revfs_node *node)
{
	return revfs_as_symlink(node)->body;
}

static int revfs_symlink_read(struct revfs_file *file, struct revfs_version *version)
{
	const char *body = revfs_symlink_body(file->node);

	return revfs_version_set(version, body, strlen(body));
}

static void *revfs_symlink_priv(const struct revfs_node *node)
{
	return revfs_as_symlink(node)->priv;
}

static loff_t revfs_symlink_size(const struct revfs_node *node)
{
	const char *body = revfs_symlink_body(node);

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

struct revfs_kind revfs_symlink_kind __ro_after_init = {
	.type		= S_IFLNK,
	.fixed_body	= revfs_symlink_body,
	.size		= revfs_symlink_size,
	.priv		= revfs_symlink_priv,
	.release	= revfs_symlink_release,
	.free		= revfs_symlink_free,
	.read		= revfs_symlink_read,
};
