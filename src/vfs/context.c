// SPDX-License-Identifier: GPL-2.0
/* A request to mount or remount. The mount's type does all that is particular to it. */
#include <linux/module.h>
#include <linux/slab.h>

#include "vfs/vfs.h"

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

static int revfs_context_parse(struct fs_context *fc, struct fs_parameter *param)
{
	struct revfs_options *options = fc->fs_private;
	int err = revfs_capture_log(fc);

	if (err)
		return err;
	err = options->type->parse_param ? options->type->parse_param(fc, param) : -ENOPARAM;
	return err == -ENOPARAM ? revfs_parse_param(fc, param) : err;
}

/* A context that is kept open must not keep a tree or a provider's mount from ending. */
static void revfs_context_let_go(struct revfs_options *options)
{
	if (options->draft)
		options->type->put_mount(options->draft);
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
	tree = options->type->get_tree(fc);
	if (IS_ERR(tree))
		return PTR_ERR(tree);
	if (options->tree)
		revfs_tree_unuse(options->tree);
	options->tree = tree;
	err = revfs_check_options(fc);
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
	int err;

	err = revfs_check_options(fc);
	if (err)
		return err;
	err = super->type->configure(fc, super);
	if (err || !revfs_given(options, Opt_max_negative))
		return err;
	WRITE_ONCE(super->max_negative, options->max_negative);
	if (options->max_negative < max_negative)
		queue_work(revfs_wq, &super->prune_work);
	return 0;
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

int revfs_new_context(struct fs_context *fc)
{
	struct revfs_options *options = kmalloc(sizeof(*options), GFP_KERNEL_ACCOUNT);

	if (!options)
		return -ENOMEM;
	revfs_options_init(options);
	if (fc->purpose == FS_CONTEXT_FOR_RECONFIGURE)
		options->type = revfs_super_of(fc->root->d_sb)->type;
	else
		options->type = revfs_find_mount_type(0);
	/* The real root has no id in a user namespace, and could not be told from nobody. */
	if (fc->user_ns != &init_user_ns) {
		options->uid = current_fsuid();
		options->gid = current_fsgid();
	}
	fc->fs_private = options;
	fc->ops = &revfs_context_ops;
	return 0;
}

/* The VFS lets any user namespace ask, and the mount's type decides. */
struct file_system_type revfs_fs_type = {
	.owner		= THIS_MODULE,
	.name		= KBUILD_MODNAME,
	.init_fs_context = revfs_new_context,
	.parameters	= revfs_parameters,
	.kill_sb	= revfs_kill_sb,
	.fs_flags	= REVFS_FS_FLAGS | FS_USERNS_MOUNT,
};
