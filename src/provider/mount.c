// SPDX-License-Identifier: GPL-2.0
/* Mounts of a provider's tree: finding the tree, and who may mount it. */
#include <linux/magic.h>
#include <linux/user_namespace.h>

#include "provider/provider.h"

static int revfs_check_user_ns(struct fs_context *fc, const struct revfs_tree *tree)
{
	if (fc->user_ns == &init_user_ns || fc->purpose == FS_CONTEXT_FOR_RECONFIGURE ||
	    (tree->flags & REVFS_TREE_USERNS_MOUNT))
		return 0;
	/* A provider may also allow it through the flags of a filesystem type of its own. */
	if (fc->fs_type != &revfs_fs_type && (fc->fs_type->fs_flags & FS_USERNS_MOUNT))
		return 0;
	errorfc(fc, "this tree cannot be mounted in a user namespace");
	return -EPERM;
}

/* The tree that the options name so far, or NULL. The caller owes a revfs_tree_unuse(). */
static struct revfs_tree *revfs_named_tree(struct fs_context *fc)
{
	const struct revfs_options *options = fc->fs_private;

	if (fc->purpose == FS_CONTEXT_FOR_RECONFIGURE)
		return revfs_tree_use(revfs_super_of(fc->root->d_sb)->tree);
	if (options->tree || options->draft)
		return revfs_tree_use(options->tree ?: options->draft->tree);
	if (revfs_given(options, Opt_common))
		return revfs_tree_use(revfs_common_tree);
	return options->tree_name ? revfs_tree_get_by_name(options->tree_name) : NULL;
}

/* Start the draft of the provider's options, unless @tree has none or the draft exists. */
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

/* Once the tree is known, its provider sees each option first, so it can have its own "uid". */
static int revfs_provider_parse(struct fs_context *fc, struct fs_parameter *param)
{
	struct revfs_options *options = fc->fs_private;
	struct revfs_tree *tree = revfs_named_tree(fc);
	int err;

	if (!tree)
		return -ENOPARAM;
	err = revfs_need_draft(fc, tree);
	revfs_tree_unuse(tree);
	if (err)
		return err;
	return options->draft ? revfs_mount_parse(options->draft, fc, param) : -ENOPARAM;
}

static struct revfs_tree *revfs_provider_get_tree(struct fs_context *fc)
{
	const char *name = ((struct revfs_options *)fc->fs_private)->tree_name ?: "";
	struct revfs_tree *tree = revfs_named_tree(fc);
	int err;

	if (!tree)
		return ERR_PTR(invalfc(fc, "no module has registered a tree named '%*pE'",
				       (int)strlen(name), name));
	err = revfs_check_user_ns(fc, tree);
	if (!err)
		return tree;
	revfs_tree_unuse(tree);
	return ERR_PTR(err);
}

static int revfs_provider_configure(struct fs_context *fc, struct revfs_super *super)
{
	struct revfs_options *options = fc->fs_private;
	struct revfs_tree *tree = super->tree;
	int err;

	if (options->tree_name && strcmp(options->tree_name, tree->name))
		return invalfc(fc, "tree= cannot choose another tree here");
	if (revfs_given(options, Opt_common) && tree != revfs_common_tree)
		return invalfc(fc, "common cannot choose another tree here");
	/* Dropping a removed directory's misses holds up every other user of the tree. */
	if (fc->user_ns != &init_user_ns && options->max_negative > REVFS_DEFAULT_NEGATIVES)
		return invalfc(fc, "a user namespace cannot raise max_negative= for this tree");
	if (fc->purpose == FS_CONTEXT_FOR_RECONFIGURE)
		return options->draft ? revfs_mount_change(super->mount, options->draft, fc) : 0;

	err = revfs_need_draft(fc, tree);
	if (err || !tree->has_mounts)
		return err;
	/* A tree that has ended gives no draft. */
	err = options->draft ? revfs_mount_accept(options->draft, fc) : -ENODEV;
	if (err)
		return err;
	super->mount = revfs_mount_get(options->draft);
	super->observer.tag = super->mount->tag;
	return 0;
}

static void revfs_provider_show(struct seq_file *m, struct revfs_super *super)
{
	if (*super->tree->name)
		seq_show_option(m, "tree", super->tree->name);
	if (super->tree == revfs_common_tree)
		seq_puts(m, ",common");
	revfs_show_max_negative(m, super);
	if (super->mount)
		revfs_mount_show(super->mount, m);
}

static unsigned int max_user_mounts = 32;
module_param(max_user_mounts, uint, 0644);
MODULE_PARM_DESC(max_user_mounts, "How many unequal mounts of a provider's tree a user may have");

/*
 * A namespace belongs to the user who made its outermost ancestor below the initial one.
 * But each of root's containers counts as a user of its own.
 */
static bool revfs_same_user(const struct user_namespace *a, const struct user_namespace *b)
{
	while (a->level > 1)
		a = a->parent;
	while (b->level > 1)
		b = b->parent;
	return a == b || (uid_eq(a->owner, b->owner) && !uid_eq(a->owner, GLOBAL_ROOT_UID));
}

/*
 * Each superblock makes every change to its tree dearer, and a user can make mounts differ
 * without end, by an option or by a new namespace. @super is among the observers already,
 * so mounts that race cannot all pass.
 */
static int revfs_check_user_mounts(struct fs_context *fc, struct revfs_super *super)
{
	struct revfs_super *other;
	unsigned int count = 0;

	if (fc->user_ns == &init_user_ns)
		return 0;
	down_read(&super->tree->rwsem);
	list_for_each_entry(other, &super->tree->observers, observer.entry)
		count += revfs_same_user(fc->user_ns, other->sb->s_user_ns);
	up_read(&super->tree->rwsem);
	if (count <= READ_ONCE(max_user_mounts))
		return 0;
	errorfc(fc, "this user has %u different mounts of the tree already; see max_user_mounts",
		count - 1);
	return -ENOSPC;
}

const struct revfs_mount_type revfs_provider_mount = {
	.id		= REVFS_MOUNT_PROVIDER,
	.chosen_by	= BIT(Opt_tree) | BIT(Opt_common),
	/* The kernel writes these files, as on sysfs, and IMA's own read could disturb them. */
	.s_magic	= SYSFS_MAGIC,
	.dir_iops	= &revfs_provider_dir_iops,
	.get_tree	= revfs_provider_get_tree,
	.configure	= revfs_provider_configure,
	.show_options	= revfs_provider_show,
	.parse_param	= revfs_provider_parse,
	.admit		= revfs_check_user_mounts,
	.mounts_are_equal = revfs_mounts_are_equal,
	.put_mount	= revfs_mount_put,
};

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
	struct revfs_options *options;
	int err;

	if (IS_ERR_OR_NULL(tree))
		return tree ? PTR_ERR(tree) : -EINVAL;
	if (!(fc->fs_type->fs_flags & FS_RENAME_DOES_D_MOVE))
		return invalfc(fc, "the filesystem type needs .fs_flags = REVFS_FS_FLAGS");
	err = revfs_new_context(fc);
	if (err)
		return err;
	options = fc->fs_private;
	options->type = &revfs_provider_mount;
	options->tree = revfs_tree_use(tree);
	return 0;
}
EXPORT_SYMBOL_GPL(revfs_init_fs_context);
