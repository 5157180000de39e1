// SPDX-License-Identifier: GPL-2.0
/*
 * A provider's say in its tree's mounts: their options and their tags.
 *
 * A mount may outlive the provider's module, so revfs owns the options, and each
 * hook is a call of the tree's root. Options are parsed into a draft. The draft of
 * a new mount becomes that mount; the draft of a remount is copied over the old.
 */
#include <linux/kobject.h>
#include <linux/nsproxy.h>
#include <net/net_namespace.h>

#include "provider/provider.h"

/* Begin a call and return the hooks, which are good until revfs_exit(); or NULL. */
static const struct revfs_mount_ops *revfs_enter_mount_ops(struct revfs_call *call,
							   struct revfs_tree *tree)
{
	static const struct revfs_mount_ops none;

	if (!revfs_enter(call, &tree->root.node, revfs_visible_gen(&tree->root.node)))
		return NULL;
	return tree->ops->mount_ops ?: &none;
}

/* Make a draft with @old's options, or else the defaults. Returns NULL if the tree has ended. */
struct revfs_mount *revfs_mount_draft(struct revfs_tree *tree, struct revfs_mount *old)
{
	const struct revfs_mount_ops *ops;
	struct revfs_mount *draft;
	struct revfs_call call;

	ops = revfs_enter_mount_ops(&call, tree);
	if (!ops)
		return NULL;
	draft = kzalloc(sizeof(*draft) + ops->size, GFP_KERNEL_ACCOUNT);
	if (draft) {
		draft->size = ops->size;
		if (ops->defaults)
			memcpy(draft->options, ops->defaults, ops->size);
	}
	revfs_exit(&call);
	if (!draft)
		return ERR_PTR(-ENOMEM);
	refcount_set(&draft->users, 1);
	refcount_set(&draft->ref, 1);
	draft->tree = revfs_tree_use(tree);
	INIT_LIST_HEAD(&draft->entry);
	raw_spin_lock_init(&draft->lock);
	if (old) {
		raw_spin_lock_irq(&old->lock);
		draft->serial = old->serial;
		memcpy(draft->options, old->options, old->size);
		raw_spin_unlock_irq(&old->lock);
	}
	return draft;
}

/* Returns -ENOPARAM if the option is not the provider's. An error leaves the draft unchanged. */
int revfs_mount_parse(struct revfs_mount *draft, struct fs_context *fc, struct fs_parameter *param)
{
	struct fs_parse_result result = { };
	const struct revfs_mount_ops *ops;
	char copy[REVFS_OPTIONS_MAX] __aligned(8);
	struct revfs_call call;
	int ret;

	ops = revfs_enter_mount_ops(&call, draft->tree);
	if (!ops)
		return -ENOPARAM;
	ret = ops->parameters ? fs_parse(fc, ops->parameters, param, &result) : -ENOPARAM;
	if (ret >= 0) {
		memcpy(copy, draft->options, draft->size);
		ret = min(ops->parse(fc, copy, ret, param, &result), 0);
		if (!ret)
			memcpy(draft->options, copy, draft->size);
	}
	revfs_exit(&call);
	return ret;
}

/*
 * Tag the mount with the caller's network namespace. The reference does not keep the
 * namespace alive. It keeps its address from becoming another namespace's.
 */
static int revfs_tag_with_net(struct revfs_mount *mount, struct fs_context *fc)
{
	struct net *net = current->nsproxy->net_ns;

	if (net != fc->net_ns)
		return invalfc(fc, "this mount was begun in another network namespace");
	if (!ns_capable(net->user_ns, CAP_SYS_ADMIN))
		return -EPERM;
	mount->net = kobj_ns_grab_current(KOBJ_NS_TYPE_NET);
	mount->tag = net;
	return 0;
}

/* Make a draft a mount, if the provider accepts it. */
int revfs_mount_accept(struct revfs_mount *draft, struct fs_context *fc)
{
	struct revfs_tree *tree = draft->tree;
	const struct revfs_mount_ops *ops;
	struct revfs_call call;
	int err = 0;

	ops = revfs_enter_mount_ops(&call, tree);
	if (!ops)
		return -ENODEV;
	if (tree->flags & REVFS_TREE_NET_TAGS)
		err = revfs_tag_with_net(draft, fc);
	if (!err && ops->mount)
		err = min(ops->mount(fc, tree->priv, draft->options, &draft->tag), 0);
	/* List the mount inside the call, so that revfs_release_mounts() cannot miss it. */
	if (!err && ops->release) {
		refcount_inc(&draft->ref);
		spin_lock(&tree->opens_lock);
		list_add_tail(&draft->entry, &tree->mounts);
		spin_unlock(&tree->opens_lock);
	}
	revfs_exit(&call);
	return err;
}

/* Give @mount the options of @draft. s_umount keeps other remounts out. */
int revfs_mount_change(struct revfs_mount *mount, struct revfs_mount *draft, struct fs_context *fc)
{
	const struct revfs_mount_ops *ops;
	struct revfs_call call;
	int err = 0;

	/* The draft began as a copy of the options, so it would undo any remount made since. */
	if (draft->serial != mount->serial) {
		errorfc(fc, "another remount has changed the options meanwhile");
		return -EBUSY;
	}
	ops = revfs_enter_mount_ops(&call, mount->tree);
	if (!ops)
		return -ENODEV;
	if (ops->remount)
		err = min(ops->remount(fc, mount->tree->priv, mount->options, draft->options), 0);
	if (!err) {
		raw_spin_lock_irq(&mount->lock);
		mount->serial++;
		memcpy(mount->options, draft->options, mount->size);
		raw_spin_unlock_irq(&mount->lock);
	}
	revfs_exit(&call);
	return err;
}

/* Whether @draft, which nobody else uses, has @mount's tag and options. */
bool revfs_mounts_are_equal(struct revfs_mount *mount, const struct revfs_mount *draft)
{
	bool equal;

	raw_spin_lock_irq(&mount->lock);
	equal = mount->tag == draft->tag && !memcmp(mount->options, draft->options, mount->size);
	raw_spin_unlock_irq(&mount->lock);
	return equal;
}

void revfs_mount_show(struct revfs_mount *mount, struct seq_file *m)
{
	const struct revfs_mount_ops *ops;
	char copy[REVFS_OPTIONS_MAX] __aligned(8);
	struct revfs_call call;

	ops = revfs_enter_mount_ops(&call, mount->tree);
	if (!ops)
		return;
	revfs_mount_options(mount, copy);
	if (ops->show)
		ops->show(m, copy);
	revfs_exit(&call);
}

static void revfs_mount_unref(struct revfs_mount *mount)
{
	if (!refcount_dec_and_test(&mount->ref))
		return;
	if (mount->net)
		kobj_ns_drop(KOBJ_NS_TYPE_NET, mount->net);
	revfs_tree_unuse(mount->tree);
	kfree(mount);
}

/* Run the release hook for @mount, or for any mount if that is NULL. False if none was owed it. */
static bool revfs_release_mount(struct revfs_tree *tree, struct revfs_mount *mount)
{
	char copy[REVFS_OPTIONS_MAX] __aligned(8);
	bool owed;

	spin_lock(&tree->opens_lock);
	mount = mount ?: list_first_entry_or_null(&tree->mounts, struct revfs_mount, entry);
	owed = mount && !list_empty(&mount->entry);
	if (owed)
		list_del_init(&mount->entry);
	spin_unlock(&tree->opens_lock);
	if (!owed)
		return false;
	revfs_mount_options(mount, copy);
	tree->ops->mount_ops->release(tree->priv, copy, mount->tag);
	revfs_mount_unref(mount);
	return true;
}

/* Here and in revfs_mount_put(), @mount is NULL for a tree that has no options or tags. */
struct revfs_mount *revfs_mount_get(struct revfs_mount *mount)
{
	if (mount)
		refcount_inc(&mount->users);
	return mount;
}

void revfs_mount_put(struct revfs_mount *mount)
{
	struct revfs_call call;

	if (!mount || !refcount_dec_and_test(&mount->users))
		return;
	/* If the tree is ending, revfs_release_mounts() runs the release hook instead. */
	if (revfs_enter_mount_ops(&call, mount->tree)) {
		revfs_release_mount(mount->tree, mount);
		revfs_exit(&call);
	}
	revfs_mount_unref(mount);
}

/* Release the mounts that outlive the tree. revfs_tree_destroy() has drained every call. */
void revfs_release_mounts(struct revfs_tree *tree)
{
	while (revfs_release_mount(tree, NULL))
		cond_resched();
}

/**
 * revfs_mount_options() - copy a mount's options
 * @mount: from revfs_file_mount() or revfs_hook_mount()
 * @options: the provider's struct of options, to fill. If @mount is NULL it stays as it is.
 *
 * Context: Process context, under any lock. Does not sleep.
 */
void revfs_mount_options(struct revfs_mount *mount, void *options)
{
	unsigned long flags;

	if (!mount)
		return;
	raw_spin_lock_irqsave(&mount->lock, flags);
	memcpy(options, mount->options, mount->size);
	raw_spin_unlock_irqrestore(&mount->lock, flags);
}
EXPORT_SYMBOL_GPL(revfs_mount_options);

/**
 * revfs_mount_tag() - a mount's tag
 * @mount: from revfs_file_mount() or revfs_hook_mount()
 *
 * With REVFS_TREE_NET_TAGS it is a ``struct net``, which may be dead. Take it with
 * maybe_get_net() before using more than its address.
 *
 * Context: Any.
 * Return: The tag, or NULL.
 */
const void *revfs_mount_tag(const struct revfs_mount *mount)
{
	return mount ? mount->tag : NULL;
}
EXPORT_SYMBOL_GPL(revfs_mount_tag);

/**
 * revfs_file_mount() - the mount that a file is used through
 * @file: a callback's argument
 *
 * Context: A callback of @file.
 * Return: The mount, valid for the length of the callback; or NULL if the tree has
 * neither mount_ops nor REVFS_TREE_NET_TAGS.
 */
struct revfs_mount *revfs_file_mount(const struct revfs_file *file)
{
	return file->scan ? file->scan->mount : revfs_super_of(file_inode(file->filp)->i_sb)->mount;
}
EXPORT_SYMBOL_GPL(revfs_file_mount);

DEFINE_PER_CPU(const struct revfs_file *, revfs_spinlocked_file);

/*
 * A hook may itself use a file of revfs, so a task can be in several calls. Those that know
 * their mount are on its stack, where the innermost has the lowest address.
 */
static void revfs_note_innermost(struct revfs_call *call, void *arg)
{
	struct revfs_call **innermost = arg;

	if ((call->request || call->file) && (!*innermost || call < *innermost))
		*innermost = call;
}

/**
 * revfs_hook_mount() - the mount through which user space has caused this hook
 *
 * This looks at every CPU. A callback that has a &struct revfs_file should use
 * revfs_file_mount().
 *
 * Context: A hook of &struct revfs_tree_ops, of a typed value or of a class, whatever the
 * class's lock. Not under a further lock that the hook takes with interrupts disabled.
 * Return: As revfs_file_mount(); also NULL anywhere else.
 */
struct revfs_mount *revfs_hook_mount(void)
{
	const struct revfs_file *file = this_cpu_read(revfs_spinlocked_file);
	struct revfs_call *call = NULL;

	/* The search takes locks that must not nest in a class's spinlock; see core/node.h. */
	if (file)
		return revfs_file_mount(file);
	revfs_visit_own_calls(revfs_note_innermost, &call);
	if (!call)
		return NULL;
	return call->request ? call->request->mount : revfs_file_mount(call->file);
}
EXPORT_SYMBOL_GPL(revfs_hook_mount);
