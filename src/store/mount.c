// SPDX-License-Identifier: GPL-2.0
/* Private mounts. Each makes an editable tree of its own. */
#include "store/stored.h"

static bool unprivileged;
module_param(unprivileged, bool, 0644);
MODULE_PARM_DESC(unprivileged, "Let user namespaces mount private trees, control trees and views");

/* Whether the mounter's user namespace may have an editable tree. */
int revfs_check_unprivileged(struct fs_context *fc)
{
	if (fc->user_ns == &init_user_ns || READ_ONCE(unprivileged))
		return 0;
	errorfc(fc, "mounting in a user namespace needs unprivileged=1");
	return -EPERM;
}

struct revfs_tree *revfs_private_get_tree(struct fs_context *fc)
{
	int err = revfs_check_unprivileged(fc);

	if (err)
		return ERR_PTR(err);
	return revfs_tree_create_editable();
}

/* A remount changes only the limits that it names, and leaves the root's mode and owner alone. */
int revfs_private_configure(struct fs_context *fc, struct revfs_super *super)
{
	const struct revfs_options *options = fc->fs_private;
	bool remount = fc->purpose == FS_CONTEXT_FOR_RECONFIGURE;
	struct revfs_tree *tree = super->tree;
	struct iattr root = {
		.ia_valid = ATTR_MODE | ATTR_UID | ATTR_GID,
		.ia_mode = options->mode,
		.ia_uid = options->uid,
		.ia_gid = options->gid,
	};

	if (revfs_given(options, Opt_size) &&
	    percpu_counter_sum(&tree->bytes.used) > (s64)options->max_bytes)
		return invalfc(fc, "size= is less than what is in use");
	if (revfs_given(options, Opt_nr_inodes) &&
	    percpu_counter_sum(&tree->nodes.used) > (s64)options->max_nodes)
		return invalfc(fc, "nr_inodes= is less than what is in use");
	if (!remount || revfs_given(options, Opt_size))
		WRITE_ONCE(tree->bytes.limit, options->max_bytes);
	if (!remount || revfs_given(options, Opt_nr_inodes))
		WRITE_ONCE(tree->nodes.limit, options->max_nodes);
	if (!remount || revfs_given(options, Opt_max_value))
		WRITE_ONCE(tree->max_value, options->max_value);
	return remount ? 0 : revfs_setattr(&tree->root.node, &root, NULL);
}

void revfs_private_show(struct seq_file *m, struct revfs_super *super)
{
	struct user_namespace *user_ns = super->sb->s_user_ns;
	struct revfs_tree *tree = super->tree;
	struct revfs_stat stat;

	revfs_show_max_negative(m, super);
	seq_printf(m, ",size=%lld,nr_inodes=%lld,max_value=%zu", READ_ONCE(tree->bytes.limit),
		   READ_ONCE(tree->nodes.limit), READ_ONCE(tree->max_value));
	spin_lock(&tree->root.node.lock);
	revfs_stat(&tree->root.node, &stat);
	spin_unlock(&tree->root.node.lock);
	if ((stat.mode & S_IALLUGO) != 0755)
		seq_printf(m, ",mode=%03o", stat.mode & S_IALLUGO);
	/* Show the ids as the mounter's namespace has them, since a remount passes them back. */
	if (from_kuid_munged(user_ns, stat.uid))
		seq_printf(m, ",uid=%u", from_kuid_munged(user_ns, stat.uid));
	if (from_kgid_munged(user_ns, stat.gid))
		seq_printf(m, ",gid=%u", from_kgid_munged(user_ns, stat.gid));
}

static struct revfs_node *revfs_private_alloc_file(struct revfs_dir *dir,
						   const struct revfs_desc *desc)
{
	return revfs_stored_alloc(dir, &revfs_stored_kind.kind, sizeof(struct revfs_stored), desc);
}

static const struct revfs_mount_type revfs_private_mount = {
	.id		= REVFS_MOUNT_PRIVATE,
	.options	= REVFS_EDIT_OPTIONS,
	.s_magic	= REVFS_SUPER_MAGIC,
	/* The VFS may cache that a file has no privileges: no other mount can give it any. */
	.s_flags	= SB_NOSEC,
	.edits		= true,
	.dir_iops	= &revfs_private_dir_iops,
	.get_tree	= revfs_private_get_tree,
	.configure	= revfs_private_configure,
	.show_options	= revfs_private_show,
	.alloc_file	= revfs_private_alloc_file,
	.truncate	= revfs_stored_setattr,
};

const struct revfs_feature revfs_store_feature = {
	.kinds		= { &revfs_stored_kind.kind },
	.mount_types	= { &revfs_private_mount },
};
