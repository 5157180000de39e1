// SPDX-License-Identifier: GPL-2.0
/* What the rich puppet adds: mount options, tags, handles and links. */
#include <linux/fs_context.h>
#include <linux/fs_parser.h>

#include "files.h"

struct puppet_options {
	u32 tag, number;
};

enum { Opt_tag, Opt_number };

static const struct fs_parameter_spec puppet_parameters[] = {
	fsparam_u32("tag", Opt_tag),
	fsparam_u32("number", Opt_number),
	{ }
};

/* It stores even a number that it refuses, to show that revfs keeps the old one. */
static int puppet_parse(struct fs_context *fc, void *arg, int token, struct fs_parameter *param,
			const struct fs_parse_result *result)
{
	struct puppet_options *options = arg;

	*(token == Opt_tag ? &options->tag : &options->number) = result->uint_32;
	return result->uint_32 > 1000000 ? invalfc(fc, "%s= is too large", param->key) : 0;
}

static void puppet_show_options(struct seq_file *m, const void *arg)
{
	const struct puppet_options *options = arg;

	seq_printf(m, ",tag=%u,number=%u", options->tag, options->number);
}

static int puppet_mount(struct fs_context *fc, void *priv, const void *arg, const void **tag)
{
	int err = -READ_ONCE(puppet_errno);

	*tag = puppet_tag(((const struct puppet_options *)arg)->tag);
	if (!err)
		atomic_inc(&puppet_counters[PUPPET_MOUNTS]);
	return err;
}

static int puppet_remount(struct fs_context *fc, void *priv, const void *old, const void *arg)
{
	const struct puppet_options *before = old, *options = arg;

	return options->tag != before->tag || options->number == PUPPET_LOOSE ? -EDOM : 0;
}

static void puppet_release_mount(void *priv, const void *options, const void *tag)
{
	WARN_ON(tag != puppet_tag(((const struct puppet_options *)options)->tag));
	atomic_dec(&puppet_counters[PUPPET_MOUNTS]);
}

u32 puppet_number_of(struct revfs_mount *mount)
{
	struct puppet_options options = { };

	revfs_mount_options(mount, &options);
	return options.number;
}

static int puppet_link(struct revfs_node *parent, struct revfs_node *link, struct revfs_node *to)
{
	int err = puppet_number_of(revfs_hook_mount()) == PUPPET_LOOSE ? 0 : revfs_pin_target(link);

	err = err ?: puppet_rmdir(link);
	if (!err)
		atomic_inc(&puppet_counters[PUPPET_LINKS]);
	return err;
}

static int puppet_unlink(struct revfs_node *link, struct revfs_node *to)
{
	int err = puppet_rmdir(link);

	if (!err)
		atomic_dec(&puppet_counters[PUPPET_LINKS]);
	return err;
}

static const struct revfs_mount_ops puppet_mount_ops = {
	.parameters	= puppet_parameters,
	.defaults	= &(const struct puppet_options){ .number = 5 },
	.size		= sizeof(struct puppet_options),
	.parse		= puppet_parse,
	.show		= puppet_show_options,
	.mount		= puppet_mount,
	.remount	= puppet_remount,
	.release	= puppet_release_mount,
};

const struct revfs_tree_ops puppet_rich_tree_ops = {
	.mkdir		= puppet_mkdir,
	.rmdir		= puppet_rmdir,
	.rename		= puppet_rename,
	.link		= puppet_link,
	.unlink		= puppet_unlink,
	.mount_ops	= &puppet_mount_ops,
	.flags		= REVFS_TREE_USER_XATTRS | REVFS_TREE_HANDLES | REVFS_TREE_USERNS_MOUNT,
};
