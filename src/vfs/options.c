// SPDX-License-Identifier: GPL-2.0
/* Mount options: parsing them, applying them, and showing them. */
#include <linux/cred.h>
#include <linux/fs_context.h>
#include <linux/fs_parser.h>
#include <linux/sizes.h>

#include "vfs/vfs.h"

#define REVFS_DEFAULT_NEGATIVES	SZ_64K

enum {
	Opt_tree, Opt_common, Opt_control, Opt_view, Opt_max_negative,
	/* These are for private and control mounts. */
	Opt_size, Opt_nr_inodes, Opt_max_value, Opt_emulate, Opt_mode, Opt_uid, Opt_gid,
};

static const struct constant_table revfs_emulations[] = {
	{ "sysfs", 0 },
	{ }
};

/* In the order of the enum, which indexes it for messages. */
const struct fs_parameter_spec revfs_parameters[] = {
	fsparam_string("tree", Opt_tree),
	fsparam_flag("common", Opt_common),
	fsparam_flag("control", Opt_control),
	fsparam_string("view", Opt_view),
	fsparam_string("max_negative", Opt_max_negative),
	fsparam_string("size", Opt_size),
	fsparam_string("nr_inodes", Opt_nr_inodes),
	fsparam_string("max_value", Opt_max_value),
	fsparam_enum("emulate", Opt_emulate, revfs_emulations),
	fsparam_u32oct("mode", Opt_mode),
	fsparam_u32("uid", Opt_uid),
	fsparam_u32("gid", Opt_gid),
	{ }
};

void revfs_options_init(struct revfs_options *options)
{
	*options = (struct revfs_options){
		.max_nodes = SZ_1M,
		.max_bytes = SZ_256M,
		.max_value = SZ_16M,
		.max_negative = REVFS_DEFAULT_NEGATIVES,
		.mode = 0755,
	};
}

/* Decimal, with an optional k, m, g or t. memparse() would let it overflow unnoticed. */
static int revfs_parse_amount(struct fs_context *fc, const struct fs_parameter *param, u64 min,
			      u64 max, u64 *amount)
{
	static const char units[] = "kmgt";
	const char *text = param->string, *unit = NULL;
	size_t digits = strspn(text, "0123456789");
	char number[24];
	int shift;

	if (text[digits] && !text[digits + 1])
		unit = strchr(units, text[digits] | 0x20);
	shift = unit ? 10 * (unit - units + 1) : 0;
	if (digits < sizeof(number) && (unit || !text[digits])) {
		strscpy(number, text, digits + 1);
		if (!kstrtou64(number, 10, amount) && *amount <= max >> shift) {
			*amount <<= shift;
			if (*amount >= min)
				return 0;
		}
	}
	return invalfc(fc, "%s=%*pE: not a number from %llu to %llu (k, m, g or t may follow)",
		       param->key, (int)strlen(text), text, min, max);
}

static int revfs_parse_value(struct fs_context *fc, int opt, struct fs_parameter *param, u32 number)
{
	struct revfs_options *options = fc->fs_private;

	switch (opt) {
	case Opt_tree:
		swap(options->tree_name, param->string);
		return 0;
	case Opt_common:
		options->common = true;
		return 0;
	case Opt_control:
		options->control = true;
		return 0;
	case Opt_view:
		swap(options->view, param->string);
		return 0;
	case Opt_max_negative:
		return revfs_parse_amount(fc, param, 0, SZ_1G, &options->max_negative);
	case Opt_size:
		return revfs_parse_amount(fc, param, 1, BIT_ULL(50), &options->max_bytes);
	case Opt_nr_inodes:
		return revfs_parse_amount(fc, param, 1, BIT_ULL(40), &options->max_nodes);
	case Opt_max_value:
		return revfs_parse_amount(fc, param, 1, SZ_1G, &options->max_value);
	case Opt_mode:
		options->mode = number;
		return number & ~S_IALLUGO ? invalfc(fc, "mode=%o: more than 7777", number) : 0;
	case Opt_uid:
		options->uid = make_kuid(current_user_ns(), number);
		if (uid_valid(options->uid) && kuid_has_mapping(fc->user_ns, options->uid))
			return 0;
		return invalfc(fc, "uid=%u: no such user", number);
	case Opt_gid:
		options->gid = make_kgid(current_user_ns(), number);
		if (gid_valid(options->gid) && kgid_has_mapping(fc->user_ns, options->gid))
			return 0;
		return invalfc(fc, "gid=%u: no such group", number);
	default:
		return 0;
	}
}

int revfs_parse_param(struct fs_context *fc, struct fs_parameter *param)
{
	struct revfs_options *options = fc->fs_private;
	struct fs_parse_result result = { };
	struct revfs_options before = *options;
	int opt, err;

	/* For an unknown option this is -ENOPARAM, and the VFS names it. */
	opt = fs_parse(fc, revfs_parameters, param, &result);
	if (opt < 0)
		return opt;
	err = revfs_parse_value(fc, opt, param, result.uint_32);
	/* fsconfig() lets the caller go on after a failure. */
	if (err)
		*options = before;
	else
		__set_bit(opt, &options->given);
	return err;
}

static bool revfs_given(const struct revfs_options *options, int opt)
{
	return test_bit(opt, &options->given);
}

/* Whether the options that choose a tree agree with each other, and with @tree. */
static int revfs_check_choice(struct fs_context *fc, struct revfs_tree *tree, const char *view)
{
	const struct revfs_options *options = fc->fs_private;

	if (options->tree_name && strcmp(options->tree_name, tree->name))
		return invalfc(fc, "tree= cannot choose another tree here");
	if (options->common && tree != revfs_common_tree)
		return invalfc(fc, "common cannot choose another tree here");
	if (options->control && (!tree->control || view))
		return invalfc(fc, "control cannot choose another tree here");
	if (options->view && (!tree->control || !view || strcmp(options->view, view)))
		return invalfc(fc, "view= cannot choose another tree here");
	return 0;
}

/* @super is NULL for a new mount of @tree. */
int revfs_check_options(struct fs_context *fc, struct revfs_tree *tree, struct revfs_super *super)
{
	const struct revfs_options *options = fc->fs_private;
	unsigned long private_only = options->given & GENMASK(Opt_gid, Opt_size);
	const char *view = super ? super->view : options->view;
	int err;

	if (view)
		__clear_bit(Opt_emulate, &private_only);
	if ((!tree->editable || view) && private_only)
		return invalfc(fc, "%s= is only for private trees%s",
			       revfs_parameters[__ffs(private_only)].name,
			       view ? " and control mounts" : "");
	/* Dropping a removed directory's misses holds up every other user of the tree. */
	if (!tree->editable && fc->user_ns != &init_user_ns &&
	    options->max_negative > REVFS_DEFAULT_NEGATIVES)
		return invalfc(fc, "a user namespace cannot raise max_negative= for this tree");
	err = revfs_check_choice(fc, tree, view);
	if (err)
		return err;
	if (tree->control && !view && revfs_given(options, Opt_emulate))
		return invalfc(fc, "emulate= is for a view, not for its control mount");
	if (!super)
		return 0;
	if (revfs_given(options, Opt_emulate) && !super->emulate_sysfs)
		return invalfc(fc, "emulate= cannot be changed by a remount");
	if (revfs_given(options, Opt_size) &&
	    percpu_counter_sum(&tree->bytes.used) > (s64)options->max_bytes)
		return invalfc(fc, "size= is less than what is in use");
	if (revfs_given(options, Opt_nr_inodes) &&
	    percpu_counter_sum(&tree->nodes.used) > (s64)options->max_nodes)
		return invalfc(fc, "nr_inodes= is less than what is in use");
	return 0;
}

/* A remount changes the limits that it names. The root's mode and owner are chmod's by then. */
int revfs_apply_options(struct fs_context *fc, struct revfs_super *super)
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

	if (!remount || revfs_given(options, Opt_max_negative))
		WRITE_ONCE(super->max_negative, options->max_negative);
	if (!remount)
		super->emulate_sysfs = revfs_given(options, Opt_emulate);
	if (!revfs_may_edit(super))
		return 0;
	if (!remount || revfs_given(options, Opt_size))
		WRITE_ONCE(tree->bytes.limit, options->max_bytes);
	if (!remount || revfs_given(options, Opt_nr_inodes))
		WRITE_ONCE(tree->nodes.limit, options->max_nodes);
	if (!remount || revfs_given(options, Opt_max_value))
		WRITE_ONCE(tree->max_value, options->max_value);
	return remount ? 0 : revfs_setattr(&tree->root.node, &root, NULL);
}

int revfs_show_options(struct seq_file *m, struct dentry *root)
{
	struct revfs_super *super = revfs_super_of(root->d_sb);
	struct user_namespace *user_ns = root->d_sb->s_user_ns;
	struct revfs_tree *tree = super->tree;
	struct revfs_stat stat;

	if (*tree->name)
		seq_show_option(m, "tree", tree->name);
	if (tree == revfs_common_tree)
		seq_puts(m, ",common");
	if (super->type == REVFS_MOUNT_CONTROL)
		seq_puts(m, ",control");
	if (super->view)
		seq_show_option(m, "view", super->view);
	seq_printf(m, ",max_negative=%lu", READ_ONCE(super->max_negative));
	if (super->mount)
		revfs_mount_show(super->mount, m);
	if (revfs_may_edit(super))
		seq_printf(m, ",size=%lld,nr_inodes=%lld,max_value=%zu",
			   READ_ONCE(tree->bytes.limit), READ_ONCE(tree->nodes.limit),
			   READ_ONCE(tree->max_value));
	if (super->emulate_sysfs)
		seq_puts(m, ",emulate=sysfs");
	if (!revfs_may_edit(super))
		return 0;
	spin_lock(&tree->root.node.lock);
	revfs_stat(&tree->root.node, &stat);
	spin_unlock(&tree->root.node.lock);
	if ((stat.mode & S_IALLUGO) != 0755)
		seq_printf(m, ",mode=%03o", stat.mode & S_IALLUGO);
	/* In the mounter's terms, since a remount passes these back. */
	if (from_kuid_munged(user_ns, stat.uid))
		seq_printf(m, ",uid=%u", from_kuid_munged(user_ns, stat.uid));
	if (from_kgid_munged(user_ns, stat.gid))
		seq_printf(m, ",gid=%u", from_kgid_munged(user_ns, stat.gid));
	return 0;
}
