// SPDX-License-Identifier: GPL-2.0
/* A request to mount or remount. Its options choose a type of mount, which does the rest. */
#include <linux/highmem.h>

#include "vfs/vfs.h"

static const struct constant_table revfs_emulations[] = {
	{ "sysfs", 0 },
	{ }
};

/* Keep this in the order of the Opt_ constants: revfs_check_options() indexes it by them. */
static const struct fs_parameter_spec revfs_parameters[] = {
	fsparam_string("tree", Opt_tree),
	fsparam_flag("common", Opt_common),
	fsparam_flag("control", Opt_control),
	fsparam_string("view", Opt_view),
	fsparam_string("max_negative", Opt_max_negative),
	fsparam_enum("emulate", Opt_emulate, revfs_emulations),
	fsparam_flag("others", Opt_others),
	fsparam_string("size", Opt_size),
	fsparam_string("nr_inodes", Opt_nr_inodes),
	fsparam_string("max_value", Opt_max_value),
	fsparam_u32oct("mode", Opt_mode),
	fsparam_u32("uid", Opt_uid),
	fsparam_u32("gid", Opt_gid),
	{ }
};

/*
 * mount(2) gives the context no log, so every message about a refused mount would go to
 * the kernel's, the VFS's and the provider's too. Any user can cause those in a loop.
 * Collect them, for revfs_free_context() to pass on at a limited rate.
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

/* Parse a decimal number with an optional k, m, g or t. memparse() would miss an overflow. */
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

/* The type of mount that the bit @option asks for, or with 0 the default. NULL if there is none. */
static const struct revfs_mount_type *revfs_find_mount_type(unsigned long option)
{
	const struct revfs_mount_type *const *type;

	revfs_for_each_feature(feature) {
		for (type = (*feature)->mount_types; *type; type++) {
			if (option ? (*type)->chosen_by & option : !(*type)->chosen_by)
				return *type;
		}
	}
	return NULL;
}

static int revfs_parse_param(struct fs_context *fc, struct fs_parameter *param)
{
	struct revfs_options *options = fc->fs_private;
	struct fs_parse_result result = { };
	struct revfs_options before;
	int opt, err;

	err = revfs_capture_log(fc);
	if (err)
		return err;
	if (options->type->parse_param) {
		err = options->type->parse_param(fc, param);
		if (err != -ENOPARAM)
			return err;
	}
	/* For an unknown option this is -ENOPARAM, and the VFS names it. */
	opt = fs_parse(fc, revfs_parameters, param, &result);
	if (opt < 0)
		return opt;
	before = *options;
	err = revfs_parse_value(fc, opt, param, result.uint_32);
	if (err) {
		/* Undo any change, because fsconfig() lets the caller go on after a failure. */
		*options = before;
		return err;
	}
	__set_bit(opt, &options->given);
	/* The first option that asks for a type decides. revfs_check_options() refuses a second. */
	if (fc->purpose != FS_CONTEXT_FOR_RECONFIGURE && !options->type->chosen_by)
		options->type = revfs_find_mount_type(BIT(opt)) ?: options->type;
	return 0;
}

/* Refuse an option that the mount's type does not have. */
static int revfs_check_options(struct fs_context *fc)
{
	const struct revfs_options *options = fc->fs_private;
	unsigned long known = options->type->chosen_by | options->type->options;
	unsigned long stray = options->given & ~known & ~BIT(Opt_max_negative);
	const char *name;

	if (!stray)
		return 0;
	if (!(stray & ~REVFS_VIEW_OPTIONS))
		return invalfc(fc, "%s needs view=PATH, where PATH is a control mount",
			       stray & BIT(Opt_emulate) ? "emulate=" : "others");
	stray &= ~REVFS_VIEW_OPTIONS;
	name = revfs_parameters[__ffs(stray)].name;
	if (stray & ~REVFS_EDIT_OPTIONS)
		return invalfc(fc, "%s cannot choose another tree here", name);
	return invalfc(fc, "%s= is only for private trees and control mounts", name);
}

void revfs_show_max_negative(struct seq_file *m, struct revfs_super *super)
{
	seq_printf(m, ",max_negative=%lu", READ_ONCE(super->max_negative));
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
	int err = revfs_check_options(fc);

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
	const struct fc_log *log = fc->log.log;

	if (options->own_log) {
		/* Each line starts with a letter for its level, and a space. */
		for (u8 i = log->tail; i != log->head; i++)
			pr_err_ratelimited("%s", log->buffer[i % ARRAY_SIZE(log->buffer)] + 2);
	}
	revfs_context_let_go(options);
	kfree(options->tree_name);
	kfree(options->view);
	kfree(options);
}

static const struct fs_context_operations revfs_context_ops = {
	.parse_param	= revfs_parse_param,
	.get_tree	= revfs_get_tree,
	.reconfigure	= revfs_reconfigure,
	.free		= revfs_free_context,
};

int revfs_new_context(struct fs_context *fc)
{
	struct revfs_options *options = kzalloc(sizeof(*options), GFP_KERNEL_ACCOUNT);
	u64 ram = (u64)(totalram_pages() - totalhigh_pages()) << PAGE_SHIFT;

	if (!options)
		return -ENOMEM;
	/*
	 * A tree cannot be swapped out. Its values may take twice the memory that size= counts,
	 * and a node up to 1 KiB, so these limits keep a tree within five eighths of the RAM.
	 */
	options->max_nodes = ram / SZ_8K;
	options->max_bytes = round_down(ram / 4, PAGE_SIZE);
	options->max_value = SZ_16M;
	options->max_negative = REVFS_DEFAULT_NEGATIVES;
	options->mode = 0755;
	if (fc->purpose == FS_CONTEXT_FOR_RECONFIGURE)
		options->type = revfs_super_of(fc->root->d_sb)->type;
	else
		options->type = revfs_find_mount_type(0);
	/* Default to the mounter: in a user namespace, the real root would show as nobody. */
	if (fc->user_ns != &init_user_ns) {
		options->uid = current_fsuid();
		options->gid = current_fsgid();
	}
	fc->fs_private = options;
	fc->ops = &revfs_context_ops;
	return 0;
}

/* Any user namespace may try to mount. Each type of mount decides whether to allow it. */
struct file_system_type revfs_fs_type = {
	.owner		= THIS_MODULE,
	.name		= KBUILD_MODNAME,
	.init_fs_context = revfs_new_context,
	.parameters	= revfs_parameters,
	.kill_sb	= revfs_kill_sb,
	.fs_flags	= REVFS_FS_FLAGS | FS_USERNS_MOUNT,
};
