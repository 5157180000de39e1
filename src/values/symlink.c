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

/* A link that user space has made in a provider's tree. */
struct revfs_user_link {
	struct revfs_symlink symlink;
	bool pins;		/* the parent's rwsem: it keeps rmdir off its target */
	bool claimed;		/* node.lock: the unlink hook is being asked about it */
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
 * The body as of now for a mount with @tag, which is good until @done is run. A link
 * to a node is worked out each time. A cached body would need a reference count,
 * because a path walk may leave RCU while it uses the text.
 */
const char *revfs_symlink_body(struct revfs_node *node, const void *tag, bool may_sleep,
			       struct delayed_call *done)
{
	char *buf, *body = revfs_symlink_fixed_body(node);

	if (body)
		return body;
	for (size_t size = REVFS_SHORT_LINK; ; size = PATH_MAX + 1) {
		buf = kmalloc(size, may_sleep ? GFP_KERNEL : GFP_NOWAIT | __GFP_NOWARN);
		if (!buf)
			return ERR_PTR(may_sleep ? -ENOMEM : -ECHILD);
		body = revfs_relative_path(node, revfs_as_symlink(node)->target, tag, buf, size);
		if (!IS_ERR(body)) {
			set_delayed_call(done, kfree_link, buf);
			return body;
		}
		kfree(buf);
		if (body != ERR_PTR(-ENAMETOOLONG) || size > PATH_MAX)
			return body;
	}
}

static int revfs_symlink_read(struct revfs_file *file, struct revfs_version *version)
{
	DEFINE_DELAYED_CALL(done);
	const void *tag = revfs_mount_tag(revfs_file_mount(file));
	const char *body = revfs_symlink_body(file->node, tag, true, &done);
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

static struct revfs_user_link *revfs_as_user_link(const struct revfs_node *node)
{
	return container_of(revfs_as_symlink(node), struct revfs_user_link, symlink);
}

/* Like revfs_symlink_alloc(), for a descriptor with link_to. */
struct revfs_node *revfs_user_link_alloc(struct revfs_dir *dir, const struct revfs_desc *desc)
{
	struct revfs_node *node;

	node = revfs_node_alloc(dir, REVFS_KIND_USER_LINK, sizeof(struct revfs_user_link), desc);
	if (!IS_ERR(node))
		revfs_as_symlink(node)->target = revfs_hold(desc->link_to);
	return node;
}

/*
 * Take the right to ask the unlink hook about @node, and return its target; or an
 * ERR_PTR. Two mounts can unlink one link at once, and the hook must hear of one.
 */
struct revfs_node *revfs_user_link_claim(struct revfs_node *node)
{
	bool claimed;

	spin_lock(&node->lock);
	claimed = revfs_as_user_link(node)->claimed;
	revfs_as_user_link(node)->claimed = true;
	spin_unlock(&node->lock);
	return claimed ? ERR_PTR(-EBUSY) : revfs_as_symlink(node)->target;
}

/* The hook has refused. */
void revfs_user_link_unclaim(struct revfs_node *node)
{
	spin_lock(&node->lock);
	revfs_as_user_link(node)->claimed = false;
	spin_unlock(&node->lock);
}

/**
 * revfs_pin_target() - let a link keep user space from removing its target
 * @link: the argument of the link hook. Its target must be a directory.
 *
 * For as long as the link exists, rmdir() of the target or of an ancestor gets EBUSY,
 * and the rmdir hook is not called. The provider can still remove them. Call this
 * before the hook commits to the link; the pin goes with the link, however it goes.
 *
 * Context: The link hook. May sleep.
 * Return: 0, also if the link pins already. -EBUSY if an rmdir has begun, -ENOENT if
 * either end has been removed, -ENOTDIR, -EMLINK after 65,534 pins of one directory,
 * or -EINVAL if @link was not made by user space.
 */
int revfs_pin_target(struct revfs_node *link)
{
	int err = revfs_check_node(link) ?: revfs_is_user_link(link) ? 0 : -EINVAL;
	struct revfs_node *target = err ? NULL : revfs_as_symlink(link)->target;
	struct revfs_dir *dir;

	if (err || !revfs_is_dir(target))
		return err ?: -ENOTDIR;
	down_read(&revfs_tree_of(link)->rwsem);
	dir = revfs_parent(link);
	down_write(&dir->rwsem);
	if (link->state == REVFS_STATE_DEAD) {
		err = -ENOENT;
	} else if (!revfs_as_user_link(link)->pins) {
		err = revfs_pin(revfs_as_dir(target));
		revfs_as_user_link(link)->pins = !err;
	}
	revfs_unlock_dir(dir);
	return err;
}
EXPORT_SYMBOL_GPL(revfs_pin_target);

static void revfs_user_link_erased(struct revfs_node *node)
{
	if (revfs_as_user_link(node)->pins)
		revfs_unpin(revfs_as_dir(revfs_as_symlink(node)->target));
}

const struct revfs_kind revfs_user_link_kind = {
	.type		= S_IFLNK,
	.access		= REVFS_AS_SYMLINK,
	.lock_class	= revfs_hooks_lock_class,
	.erased		= revfs_user_link_erased,
	.release	= revfs_link_release,
	.read		= revfs_symlink_read,
};
