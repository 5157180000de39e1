// SPDX-License-Identifier: GPL-2.0
/*
 * Symlinks that lead to a node wherever either of them moves. A provider makes them with
 * link_to, and user space with ln -s if the tree has a link hook.
 */
#include "provider/provider.h"

/* The size of buffer to try first. A body that does not fit gets PATH_MAX bytes. */
#define REVFS_SHORT_LINK	192

struct revfs_link {
	struct revfs_node node;
	struct revfs_node *target;	/* constant, and counted */
	union {
		void *priv;		/* of a provider's link; constant */
		struct {		/* of a user's link: */
			bool pins;	/* the parent's rwsem: the link pins its target */
			bool claimed;	/* node.lock: the unlink hook is being asked about it */
		};
	};
};

static struct revfs_link *revfs_as_link(const struct revfs_node *node)
{
	return container_of((struct revfs_node *)node, struct revfs_link, node);
}

/* Like revfs_node_alloc(), for a descriptor with link_to. A user's link has no priv. */
struct revfs_node *revfs_link_alloc(struct revfs_dir *dir, const struct revfs_desc *desc)
{
	bool by_user = desc->flags & REVFS_BY_USER;
	const struct revfs_kind *kind = by_user ? &revfs_user_link_kind : &revfs_link_kind;
	struct revfs_node *node = revfs_node_alloc(dir, kind, sizeof(struct revfs_link), desc);

	if (IS_ERR(node))
		return node;
	node->mode |= 0777;
	revfs_as_link(node)->target = revfs_hold(desc->link_to);
	revfs_as_link(node)->priv = desc->priv;
	return node;
}

/*
 * The body as of now for a mount with @tag, which is good until @done is run. It is
 * worked out each time. A cached body would need a reference count, because a path
 * walk may leave RCU while it uses the text.
 */
static const char *revfs_link_body(struct revfs_node *node, const void *tag, bool may_sleep,
				   struct delayed_call *done)
{
	char *buf, *body;

	for (size_t size = REVFS_SHORT_LINK; ; size = PATH_MAX + 1) {
		buf = kmalloc(size, may_sleep ? GFP_KERNEL : GFP_NOWAIT | __GFP_NOWARN);
		if (!buf)
			return ERR_PTR(may_sleep ? -ENOMEM : -ECHILD);
		body = revfs_relative_path(node, revfs_as_link(node)->target, tag, buf, size);
		if (!IS_ERR(body)) {
			set_delayed_call(done, kfree_link, buf);
			return body;
		}
		kfree(buf);
		if (body != ERR_PTR(-ENAMETOOLONG) || size > PATH_MAX)
			return body;
	}
}

static int revfs_link_read(struct revfs_file *file, struct revfs_version *version)
{
	DEFINE_DELAYED_CALL(done);
	const char *body = revfs_link_body(file->node, file->scan->tag, true, &done);
	int err;

	if (IS_ERR(body))
		return PTR_ERR(body);
	err = revfs_version_set(version, body, strlen(body));
	do_delayed_call(&done);
	return err;
}

static void *revfs_link_priv(const struct revfs_node *node)
{
	return revfs_as_link(node)->priv;
}

/* A target is never a link itself, so this recursion is one level deep. */
static void revfs_link_release(struct revfs_node *node)
{
	revfs_put(revfs_as_link(node)->target);
}

struct revfs_kind revfs_link_kind __ro_after_init = {
	.type		= S_IFLNK,
	.priv		= revfs_link_priv,
	.release	= revfs_link_release,
	.get_body	= revfs_link_body,
	.read		= revfs_link_read,
};

static void revfs_user_link_erased(struct revfs_node *node)
{
	if (revfs_as_link(node)->pins)
		revfs_unpin(revfs_as_dir(revfs_as_link(node)->target));
}

struct revfs_kind revfs_user_link_kind __ro_after_init = {
	.type		= S_IFLNK,
	.lock_class	= revfs_hooks_lock_class,
	.erased		= revfs_user_link_erased,
	.release	= revfs_link_release,
	.get_body	= revfs_link_body,
	.read		= revfs_link_read,
};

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
	int err = revfs_check_node(link);
	struct revfs_node *target;
	struct revfs_dir *dir;

	if (err)
		return err;
	if (revfs_kind_of(link) != &revfs_user_link_kind)
		return -EINVAL;
	target = revfs_as_link(link)->target;
	if (!revfs_is_dir(target))
		return -ENOTDIR;
	down_read(&revfs_tree_of(link)->rwsem);
	dir = revfs_parent(link);
	down_write(&dir->rwsem);
	if (link->state == REVFS_STATE_DEAD) {
		err = -ENOENT;
	} else if (!revfs_as_link(link)->pins) {
		err = revfs_pin(revfs_as_dir(target));
		revfs_as_link(link)->pins = !err;
	}
	revfs_unlock_dir(dir);
	return err;
}
EXPORT_SYMBOL_GPL(revfs_pin_target);

/* Pin @dir while the link hook runs, so that an rmdir hook that counts links never misses one. */
int revfs_call_link_hook(const struct revfs_tree_ops *ops, struct revfs_dir *dir,
			 struct revfs_node *node)
{
	int err;

	down_read(&dir->tree->rwsem);
	err = revfs_pin(dir);
	up_read(&dir->tree->rwsem);
	if (err)
		return err;
	err = ops->link(&dir->node, node, revfs_as_link(node)->target);
	down_read(&dir->tree->rwsem);
	revfs_unpin(dir);
	up_read(&dir->tree->rwsem);
	return err;
}

/* Set link->claimed, and return its old value. */
static bool revfs_set_claimed(struct revfs_link *link, bool claimed)
{
	spin_lock(&link->node.lock);
	swap(link->claimed, claimed);
	spin_unlock(&link->node.lock);
	return claimed;
}

int revfs_call_unlink_hook(const struct revfs_tree_ops *ops, struct revfs_node *node)
{
	struct revfs_link *link = revfs_as_link(node);
	int err;

	/* Two mounts can unlink one link at once, but the hook must be asked only once. */
	if (revfs_set_claimed(link, true))
		return -EBUSY;
	err = min(ops->unlink(node, link->target), 0);
	if (err)
		revfs_set_claimed(link, false);
	else
		revfs_remove(node);
	return err;
}
