// SPDX-License-Identifier: GPL-2.0
/* From a request to mount or remount to a tree, and who may ask for which. */
#include <linux/fs_context.h>
#include <linux/module.h>
#include <linux/namei.h>
#include <linux/slab.h>

#include "vfs/vfs.h"

static bool unprivileged;
module_param(unprivileged, bool, 0644);
MODULE_PARM_DESC(unprivileged, "Let user namespaces mount private trees, control trees and views");

/* Whether the mounter's user namespace may have @tree, which is NULL for an editable one. */
static int revfs_check_user_ns(struct fs_context *fc, const struct revfs_tree *tree)
{
	if (fc->user_ns == &init_user_ns || fc->purpose == FS_CONTEXT_FOR_RECONFIGURE)
		return 0;
	if (!tree && READ_ONCE(unprivileged))
		return 0;
	/* A provider may also ask through the flags of a filesystem type of its own. */
	if (tree && ((tree->flags & REVFS_TREE_USERNS_MOUNT) ||
		     (fc->fs_type != &revfs_fs_type && (fc->fs_type->fs_flags & FS_USERNS_MOUNT))))
		return 0;
	errorfc(fc, "%s", tree ? "this tree cannot be mounted in a user namespace" :
				 "mounting in a user namespace needs unprivileged=1");
	return -EPERM;
}

/* The provider's tree that the options name so far, for revfs_tree_unuse(); or NULL. */
static struct revfs_tree *revfs_named_tree(struct fs_context *fc)
{
	const struct revfs_options *options = fc->fs_private;

	if (fc->purpose == FS_CONTEXT_FOR_RECONFIGURE) {
		struct revfs_tree *tree = revfs_super_of(fc->root->d_sb)->tree;

		return tree->editable ? NULL : revfs_tree_use(tree);
	}
	if (options->tree || options->draft)
		return revfs_tree_use(options->tree ?: options->draft->tree);
	if (options->common)
		return revfs_tree_use(revfs_common_tree);
	return options->tree_name ? revfs_tree_get_by_name(options->tree_name) : NULL;
}

/* Start the draft of the provider's options, if @tree has any and there is none yet. */
static int revfs_need_draft(struct fs_context *fc, struct revfs_tree *tree)
{
	struct revfs_options *options = fc->fs_private;
	struct revfs_mount *draft = NULL;
	int err;

	if (options->draft || !tree->has_mounts)
		return 0;
	err = revfs_check_user_ns(fc, tree);
	if (err)
		return err;
	if (fc->purpose == FS_CONTEXT_FOR_RECONFIGURE)
		draft = revfs_super_of(fc->root->d_sb)->mount;
	draft = revfs_mount_draft(tree, draft);
	if (!IS_ERR(draft))
		options->draft = draft;
	return PTR_ERR_OR_ZERO(draft);
}

/*
 * mount(2) gives the context no log, so every message about a refused mount would go to
 * the kernel's, the VFS's and the provider's too. Any user can cause those in a loop.
 * Collect them, for revfs_print_log() to pass on at a limited rate.
 */
static int revfs_capture_log(struct fs_context *fc)
{
	struct revfs_options *options = fc->fs_private;

	if (fc->log.log || fc->user_ns == &init_user_ns)
		return 0;
	/* put_fs_context() frees it. */
	fc->log.log = kzalloc(sizeof(*fc->log.log), GFP_KERNEL_ACCOUNT);
	if (!fc->log.log)
		return -ENOMEM;
	refcount_set(&fc->log.log->usage, 1);
	options->own_log = true;
	return 0;
}

static void revfs_print_log(const struct fc_log *log)
{
	/* Each line starts with a letter for its level, and a space. */
	for (u8 i = log->tail; i != log->head; i++)
		pr_err_ratelimited("%s", log->buffer[i % ARRAY_SIZE(log->buffer)] + 2);
}

/* Once the tree is known, its provider is asked first, so it may have a "mode" or a "uid". */
static int revfs_context_parse(struct fs_context *fc, struct fs_parameter *param)
{
	struct revfs_options *options = fc->fs_private;
	int err = revfs_capture_log(fc);
	struct revfs_tree *tree;

	if (err)
		return err;
	tree = revfs_named_tree(fc);
	if (tree) {
		err = revfs_need_draft(fc, tree);
		revfs_tree_unuse(tree);
	}
	if (!err)
		err = options->draft ? revfs_mount_parse(options->draft, fc, param) : -ENOPARAM;
	return err == -ENOPARAM ? revfs_parse_param(fc, param) : err;
}

/* The control tree that is mounted on @name, for revfs_tree_unuse(); or an ERR_PTR. */
static struct revfs_tree *revfs_viewed_tree(struct fs_context *fc, const char *name)
{
	struct revfs_tree *tree;
	struct super_block *sb;
	struct path path;
	int err;

	err = kern_path(name, LOOKUP_FOLLOW | LOOKUP_DIRECTORY, &path);
	if (err) {
		errorfc(fc, "view=%*pE: %pe", (int)strlen(name), name, ERR_PTR(err));
		return ERR_PTR(err);
	}
	sb = path.dentry->d_sb;
	if (sb->s_op != &revfs_super_ops || revfs_super_of(sb)->type != REVFS_MOUNT_CONTROL ||
	    path.dentry != sb->s_root) {
		tree = ERR_PTR(invalfc(fc, "view=%*pE: not the root of a control mount",
				       (int)strlen(name), name));
	} else if (sb->s_user_ns != fc->user_ns) {
		errorfc(fc, "view=%*pE: another user namespace has mounted it", (int)strlen(name),
			name);
		tree = ERR_PTR(-EPERM);
	} else {
		tree = revfs_tree_use(revfs_super_of(sb)->tree);
	}
	path_put(&path);
	return tree;
}

/* The tree for a new mount, for revfs_tree_unuse(); or an ERR_PTR. */
static struct revfs_tree *revfs_choose_tree(struct fs_context *fc)
{
	const struct revfs_options *options = fc->fs_private;
	struct revfs_tree *tree = revfs_named_tree(fc);
	const char *name = options->tree_name;
	int err;

	if (!tree && name)
		return ERR_PTR(invalfc(fc, "no module has registered a tree named '%*pE'",
				       (int)strlen(name), name));
	err = revfs_check_user_ns(fc, tree);
	if (err && tree)
		revfs_tree_unuse(tree);
	if (err || tree)
		return ERR_PTR(err) ?: tree;
	if (options->view)
		return revfs_viewed_tree(fc, options->view);
	return revfs_tree_create_editable(options->control);
}

/* A context that is kept open must not keep a tree or a provider's mount from ending. */
static void revfs_context_let_go(struct revfs_options *options)
{
	revfs_mount_put(options->draft);
	options->draft = NULL;
	if (options->tree)
		revfs_tree_unuse(options->tree);
	options->tree = NULL;
}

static int revfs_get_tree(struct fs_context *fc)
{
	struct revfs_options *options = fc->fs_private;
	int err = revfs_capture_log(fc);
	struct revfs_tree *tree;

	if (err)
		return err;
	tree = revfs_choose_tree(fc);
	if (IS_ERR(tree))
		return PTR_ERR(tree);
	if (options->tree)
		revfs_tree_unuse(options->tree);
	options->tree = tree;
	err = revfs_check_options(fc, tree, NULL) ?: revfs_need_draft(fc, tree);
	if (!err && tree->has_mounts)
		err = options->draft ? revfs_mount_accept(options->draft, fc) : -ENODEV;
	if (!err)
		err = revfs_get_super(fc);
	revfs_context_let_go(options);
	return err;
}

static int revfs_reconfigure(struct fs_context *fc)
{
	struct revfs_super *super = revfs_super_of(fc->root->d_sb);
	unsigned long max_negative = super->max_negative;
	struct revfs_options *options = fc->fs_private;
	int err = revfs_check_options(fc, super->tree, super);

	if (!err && options->draft)
		err = revfs_mount_change(super->mount, options->draft, fc);
	if (!err)
		err = revfs_apply_options(fc, super);
	if (super->max_negative < max_negative)
		queue_work(revfs_wq, &super->prune_work);
	return err;
}

static void revfs_free_context(struct fs_context *fc)
{
	struct revfs_options *options = fc->fs_private;

	if (options->own_log)
		revfs_print_log(fc->log.log);
	revfs_context_let_go(options);
	kfree(options->tree_name);
	kfree(options->view);
	kfree(options);
}

static const struct fs_context_operations revfs_context_ops = {
	.parse_param	= revfs_context_parse,
	.get_tree	= revfs_get_tree,
	.reconfigure	= revfs_reconfigure,
	.free		= revfs_free_context,
};

static int revfs_new_context(struct fs_context *fc)
{
	struct revfs_options *options = kmalloc(sizeof(*options), GFP_KERNEL_ACCOUNT);

	if (!options)
		return -ENOMEM;
	revfs_options_init(options);
	/* The real root has no id in a user namespace, and could not be told from nobody. */
	if (fc->user_ns != &init_user_ns) {
		options->uid = current_fsuid();
		options->gid = current_fsgid();
	}
	fc->fs_private = options;
	fc->ops = &revfs_context_ops;
	return 0;
}

/**
 * revfs_init_fs_context() - mount a tree as a provider's own filesystem type
 * @fc: the argument of that type's ->init_fs_context()
 * @tree: the tree that its mounts show
 *
 * The type needs ``.owner``, ``.kill_sb = revfs_kill_sb``, and
 * ``.fs_flags = REVFS_FS_FLAGS``. Add FS_USERNS_MOUNT for a tree that has
 * REVFS_TREE_USERNS_MOUNT.
 *
 * Context: Called from ->init_fs_context().
 * Return: 0 or an error, for that function to return.
 */
int revfs_init_fs_context(struct fs_context *fc, struct revfs_tree *tree)
{
	int err = PTR_ERR_OR_ZERO(revfs_tree_root(tree));

	if (!err && !(fc->fs_type->fs_flags & FS_RENAME_DOES_D_MOVE))
		err = invalfc(fc, "the filesystem type needs .fs_flags = REVFS_FS_FLAGS");
	if (!err)
		err = revfs_new_context(fc);
	if (!err)
		((struct revfs_options *)fc->fs_private)->tree = revfs_tree_use(tree);
	return err;
}
EXPORT_SYMBOL_GPL(revfs_init_fs_context);

/* The VFS lets any user namespace ask, and revfs_check_user_ns() decides. */
struct file_system_type revfs_fs_type = {
	.owner		= THIS_MODULE,
	.name		= KBUILD_MODNAME,
	.init_fs_context = revfs_new_context,
	.parameters	= revfs_parameters,
	.kill_sb	= revfs_kill_sb,
	.fs_flags	= REVFS_FS_FLAGS | FS_USERNS_MOUNT,
};
