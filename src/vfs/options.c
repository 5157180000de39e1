// SPDX-License-Identifier: GPL-2.0
/* Mount options: parsing them, and choosing the mount's type by them. */
#include <linux/cred.h>
#include <linux/highmem.h>

#include "vfs/vfs.h"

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
	fsparam_enum("emulate", Opt_emulate, revfs_emulations),
	fsparam_string("size", Opt_size),
	fsparam_string("nr_inodes", Opt_nr_inodes),
	fsparam_string("max_value", Opt_max_value),
	fsparam_u32oct("mode", Opt_mode),
	fsparam_u32("uid", Opt_uid),
	fsparam_u32("gid", Opt_gid),
	{ }
};

/*
 * A tree cannot be swapped out. Its values may take twice the memory that size= counts, and
 * a node up to 1 KiB, so a full tree with these limits has at most five eighths of the RAM.
 */
void revfs_options_init(struct revfs_options *options)
{
	u64 ram = (u64)(totalram_pages() - totalhigh_pages()) << PAGE_SHIFT;

	*options = (struct revfs_options){
		.max_nodes = ram / SZ_8K,
		.max_bytes = round_down(ram / 4, PAGE_SIZE),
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
const struct revfs_mount_type *revfs_find_mount_type(unsigned long option)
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
	if (err) {
		/* fsconfig() lets the caller go on after a failure. */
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
int revfs_check_options(struct fs_context *fc)
{
	const struct revfs_options *options = fc->fs_private;
	unsigned long known = options->type->chosen_by | options->type->options;
	unsigned long stray = options->given & ~known & ~BIT(Opt_max_negative);
	const char *name;

	if (!stray)
		return 0;
	if (stray == BIT(Opt_emulate))
		return invalfc(fc, "emulate= is only for a view=PATH of a mount with -o control");
	stray &= ~BIT(Opt_emulate);
	name = revfs_parameters[__ffs(stray)].name;
	if (stray & ~REVFS_EDIT_OPTIONS)
		return invalfc(fc, "%s cannot choose another tree here", name);
	return invalfc(fc, "%s= is only for private trees and control mounts", name);
}

void revfs_show_max_negative(struct seq_file *m, struct revfs_super *super)
{
	seq_printf(m, ",max_negative=%lu", READ_ONCE(super->max_negative));
}
