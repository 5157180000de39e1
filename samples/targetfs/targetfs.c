// SPDX-License-Identifier: GPL-2.0
/*
 * A storage target that users set up with mkdir and ln, in the manner of nvmet.
 *
 *   mount -t targetfs -o prefix=nqn.2026-01.org.example none DIR; cd DIR
 *   mkdir subsystems/disk ports/1
 *   ln -s subsystems/disk ports/1/subsystems/
 *
 * Whoever may write to subsystems/ can make one, and owns its settings.
 */
#include <linux/ctype.h>
#include <linux/fs_context.h>
#include <linux/fs_parser.h>
#include <linux/module.h>
#include <linux/revfs.h>
#include <linux/slab.h>

/* A subsystem or a port. */
struct item {
	struct list_head entry;
	bool is_port;
	char name[32];
	u32 number;		/* a subsystem's serial number, or a port's TCP port */
	u32 links;		/* of a port */
};

struct target_options {
	char prefix[64];
	bool locked;		/* this mount may not change the set-up */
};

static struct revfs_tree *target_tree;
static struct revfs_node *subsystems, *ports;
/* The list, and each item's name and links. Hooks run at once in different directories. */
static DEFINE_MUTEX(target_mutex);
static LIST_HEAD(target_items);

enum { Opt_prefix, Opt_locked };

static const struct fs_parameter_spec target_parameters[] = {
	fsparam_string("prefix", Opt_prefix),
	fsparam_flag_no("locked", Opt_locked),
	{ }
};

static int target_parse(struct fs_context *fc, void *arg, int token, struct fs_parameter *param,
			const struct fs_parse_result *result)
{
	struct target_options *options = arg;

	if (token == Opt_locked)
		options->locked = !result->negated;
	else if (strscpy_pad(options->prefix, param->string, sizeof(options->prefix)) < 0)
		return invalfc(fc, "prefix= is too long");
	return 0;
}

static void target_show(struct seq_file *m, const void *arg)
{
	const struct target_options *options = arg;

	seq_show_option(m, "prefix", options->prefix);
	if (options->locked)
		seq_puts(m, ",locked");
}

static bool target_is_locked(void)
{
	struct target_options options;

	revfs_mount_options(revfs_hook_mount(), &options);
	return options.locked;
}

static int nqn_show(struct seq_file *m, struct revfs_file *file)
{
	struct item *item = revfs_file_priv(file);
	struct target_options options;

	revfs_mount_options(revfs_file_mount(file), &options);
	mutex_lock(&target_mutex);
	seq_printf(m, "%s:%s\n", options.prefix, item->name);
	mutex_unlock(&target_mutex);
	return 0;
}

static const struct revfs_file_ops nqn_ops = { .show = nqn_show };

/* "nqn" is created before the directory is delegated, so it stays root's. */
static int target_fill_subsystem(struct revfs_node *dir, struct item *item)
{
	return PTR_ERR_OR_ZERO(revfs_create_file(dir, "nqn", 0444, &nqn_ops, item)) ?:
	       revfs_delegate(dir) ?:
	       PTR_ERR_OR_ZERO(revfs_create_u32(dir, "serial", 0644, &item->number));
}

static int target_fill_port(struct revfs_node *dir, struct item *item)
{
	item->is_port = true;
	return PTR_ERR_OR_ZERO(revfs_create_value(dir, "tcp_port", 0644, .u32 = &item->number,
						  .max = 65535)) ?:
	       revfs_set_priv(revfs_create_dir(dir, "subsystems", 0755), item);
}

static int target_check_name(const char *name)
{
	if (strlen(name) >= sizeof_field(struct item, name))
		return -ENAMETOOLONG;
	for (; *name; name++) {
		if (!isascii(*name) || !isgraph(*name))
			return -EINVAL;
	}
	return 0;
}

static int target_mkdir(struct revfs_node *parent, struct revfs_node *dir, const char *name)
{
	int err = target_check_name(name);
	struct item *item;

	if (err || target_is_locked() || (parent != subsystems && parent != ports))
		return err ?: -EPERM;
	item = kzalloc(sizeof(*item), GFP_KERNEL_ACCOUNT);
	if (!item)
		return -ENOMEM;
	strscpy(item->name, name, sizeof(item->name));
	err = parent == ports ? target_fill_port(dir, item) : target_fill_subsystem(dir, item);
	if (err) {
		kfree(item);
		return err;
	}
	revfs_set_priv(dir, item);
	mutex_lock(&target_mutex);
	list_add(&item->entry, &target_items);
	mutex_unlock(&target_mutex);
	return 0;
}

static bool is_child_of(struct revfs_node *node, struct revfs_node *dir)
{
	struct revfs_node *parent = revfs_get_parent(node);

	revfs_put(parent);
	return parent == dir;
}

/* A subsystem that a port links to is pinned, so this hook is never asked about it. */
static int target_rmdir(struct revfs_node *dir)
{
	struct item *item = revfs_priv(dir);
	int err;

	if (target_is_locked() || !(is_child_of(dir, subsystems) || is_child_of(dir, ports)))
		return -EPERM;
	if (READ_ONCE(item->links))
		return -ENOTEMPTY;
	/* Outside the mutex: this waits for the item's callbacks, which take it. */
	err = revfs_remove_self(dir);
	if (err)
		return err;
	mutex_lock(&target_mutex);
	list_del(&item->entry);
	mutex_unlock(&target_mutex);
	kfree(item);
	return 0;
}

/* The move is made here, under the mutex, so the item's name changes only if it succeeds. */
static int target_rename(struct revfs_node *dir, struct revfs_node *new_parent, const char *name)
{
	struct item *item = revfs_priv(dir);
	int err = target_check_name(name);

	if (err || target_is_locked() || new_parent != subsystems || !is_child_of(dir, subsystems))
		return err ?: -EPERM;
	mutex_lock(&target_mutex);
	err = revfs_rename(dir, name);
	if (!err)
		strscpy(item->name, name, sizeof(item->name));
	mutex_unlock(&target_mutex);
	return err;
}

static void target_count_link(struct item *port, int delta)
{
	mutex_lock(&target_mutex);
	WRITE_ONCE(port->links, port->links + delta);
	mutex_unlock(&target_mutex);
}

static int target_link(struct revfs_node *parent, struct revfs_node *link, struct revfs_node *to)
{
	struct item *port = revfs_priv(parent);
	int err;

	if (target_is_locked() || !port || !port->is_port || is_child_of(parent, ports))
		return -EPERM;
	err = is_child_of(to, subsystems) ? revfs_pin_target(link) : -EINVAL;
	if (!err)
		target_count_link(port, 1);
	return err;
}

static int target_unlink(struct revfs_node *link, struct revfs_node *to)
{
	struct revfs_node *parent;

	if (target_is_locked())
		return -EPERM;
	parent = revfs_get_parent(link);
	target_count_link(revfs_priv(parent), -1);
	revfs_put(parent);
	return 0;
}

static const struct target_options target_defaults = { .prefix = "nqn.2014-08.org.nvmexpress" };

static const struct revfs_mount_ops target_mount_ops = {
	.parameters	= target_parameters,
	.defaults	= &target_defaults,
	.size		= sizeof(target_defaults),
	.parse		= target_parse,
	.show		= target_show,
};

static const struct revfs_tree_ops target_ops = {
	.mkdir		= target_mkdir,
	.rmdir		= target_rmdir,
	.rename		= target_rename,
	.link		= target_link,
	.unlink		= target_unlink,
	.mount_ops	= &target_mount_ops,
	.magic		= 0x74677466,
};

static int target_init_fs_context(struct fs_context *fc)
{
	return revfs_init_fs_context(fc, target_tree);
}

static struct file_system_type target_type = {
	.owner		= THIS_MODULE,
	.name		= "targetfs",
	.init_fs_context = target_init_fs_context,
	.kill_sb	= revfs_kill_sb,
	.fs_flags	= REVFS_FS_FLAGS,
};

static int __init target_init(void)
{
	int err;

	target_tree = revfs_tree_create(NULL, &target_ops, NULL);
	subsystems = revfs_create_dir(revfs_tree_root(target_tree), "subsystems", 0755);
	ports = revfs_create_dir(revfs_tree_root(target_tree), "ports", 0755);
	err = PTR_ERR_OR_ZERO(subsystems) ?: PTR_ERR_OR_ZERO(ports) ?:
	      register_filesystem(&target_type);
	if (err)
		revfs_tree_destroy(target_tree);
	return err;
}

static void __exit target_exit(void)
{
	struct item *item, *next;

	unregister_filesystem(&target_type);
	revfs_tree_destroy(target_tree);
	list_for_each_entry_safe(item, next, &target_items, entry)
		kfree(item);
}

module_init(target_init);
module_exit(target_exit);
MODULE_ALIAS_FS("targetfs");
MODULE_DESCRIPTION("A storage target's set-up, built on revfs");
MODULE_LICENSE("GPL");
