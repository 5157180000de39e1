// SPDX-License-Identifier: GPL-2.0
/* /dev/puppet: each command is one call of the provider API. */
#include <linux/irq_work.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/namei.h>
#include <linux/uaccess.h>

#include "files.h"

struct puppet_storm {
	struct irq_work work;
	struct revfs_node *node;
	const char *field;
};

/* Cut @path at its last slash, and return the directory, held. */
static struct revfs_node *puppet_parent(struct revfs_node *root, char *path, int tag,
					const char **name)
{
	char *slash = strrchr(path, '/');

	*name = slash ? slash + 1 : path;
	if (slash)
		*slash = '\0';
	return revfs_find_tagged(root, slash ? path : "", puppet_tag(tag));
}

static int puppet_create(struct revfs_node *root, struct puppet_command *command)
{
	enum puppet_kind kind = command->number & ~(PUPPET_HIDDEN | PUPPET_TAGGED);
	struct revfs_desc desc = {
		.mode = kind == PUPPET_DIR || kind == PUPPET_OBJECT ? 0755 : 0644,
		.flags = (command->number & PUPPET_HIDDEN ? REVFS_HIDDEN : 0) |
			 (command->number & PUPPET_TAGGED ? REVFS_TAGGED : 0),
		.symlink = kind == PUPPET_SYMLINK ? command->arg : NULL,
		.link_to = kind == PUPPET_LINK ? revfs_find(root, command->arg) : NULL,
	};
	struct revfs_node *parent = puppet_parent(root, command->path, command->tag, &desc.name);
	struct revfs_node *node;

	if (!revfs_tag(parent))
		desc.tag = puppet_tag(command->tag);
	if (kind == PUPPET_DIR || kind >= PUPPET_SYMLINK)
		node = revfs_create(parent, &desc);
	else
		node = puppet_create_file(parent, &desc, kind, command->arg);
	revfs_put(desc.link_to);
	revfs_put(parent);
	return PTR_ERR_OR_ZERO(node);
}

/* By name, so that two tasks can race. Tests do not give one file's name to another meanwhile. */
static int puppet_remove(struct revfs_node *root, char *path, int tag)
{
	struct revfs_node *node = revfs_find_tagged(root, path, puppet_tag(tag));
	const char *name;
	struct revfs_node *parent = puppet_parent(root, path, tag, &name);
	int err = tag ? revfs_remove_self(node) : revfs_remove_by_name(parent, name);

	if (!err)
		puppet_free_data(revfs_priv(node));
	revfs_put(parent);
	revfs_put(node);
	return err;
}

static void puppet_complete(void *data)
{
	puppet_free_data(data);
	atomic_inc(&puppet_counters[PUPPET_COMPLETIONS]);
}

static int puppet_move(struct revfs_node *root, struct revfs_node *node, char *path, int tag)
{
	const char *name;
	struct revfs_node *parent = puppet_parent(root, path, tag, &name);
	int err = revfs_move(node, parent, name);

	revfs_put(parent);
	return err;
}

static void puppet_interrupt(struct irq_work *work)
{
	struct puppet_storm *storm = container_of(work, struct puppet_storm, work);
	u32 *number = revfs_priv(storm->node);

	WRITE_ONCE(*number, *number + 1);
	if (storm->field)
		revfs_notify_field(storm->node, storm->field);
	else
		revfs_notify(storm->node);
}

static void puppet_storm(struct revfs_node *node, const char *field, int count)
{
	struct puppet_storm storm = { IRQ_WORK_INIT_HARD(puppet_interrupt), node, field };

	while (count--) {
		irq_work_queue(&storm.work);
		irq_work_sync(&storm.work);
	}
}

static int puppet_chain(struct revfs_node *node, int depth)
{
	while (depth--)
		node = revfs_create_dir(node, "d", 0755);
	return PTR_ERR_OR_ZERO(node);
}

static bool puppet_finds(struct revfs_node *dir, const char *name, struct revfs_node *wanted)
{
	struct revfs_node *found = revfs_find(dir, name);

	revfs_put(found);
	return found == (wanted ?: ERR_PTR(-ENOENT));
}

/* The node's second name is its first without the first letter. */
static int puppet_churn(struct revfs_node *dir, const char *name, int count)
{
	while (count--) {
		struct revfs_node *node = revfs_create_symlink(dir, name, "/");

		if (IS_ERR(node) || !puppet_finds(dir, name, node))
			return -EBADE;
		if (revfs_rename(node, name + 1) || !puppet_finds(dir, name + 1, node))
			return -EBADE;
		if (revfs_remove_self(node) || !puppet_finds(dir, name + 1, NULL))
			return -EBADE;
		cond_resched();
	}
	return 0;
}

static int puppet_act(struct revfs_node *root, struct revfs_node *node,
		      struct puppet_command *command)
{
	int number = command->number;

	switch (command->op) {
	case PUPPET_REMOVE_ASYNC:
		return revfs_remove_async(node, puppet_complete, revfs_priv(node));
	case PUPPET_MOVE:
		return puppet_move(root, node, command->arg, number);
	case PUPPET_RETAG:
		return revfs_set_tag(node, puppet_tag(number), *command->arg ? command->arg : NULL);
	case PUPPET_HIDE:
		return revfs_hide(node);
	case PUPPET_PUBLISH:
		return revfs_publish(node);
	case PUPPET_CHMOD:
		return revfs_set_mode(node, number);
	case PUPPET_CHOWN:
		return revfs_set_owner(node, KUIDT_INIT(number), KGIDT_INIT(number));
	case PUPPET_NOTIFY:
		revfs_notify(node);
		return 0;
	case PUPPET_STORM:
		puppet_storm(node, NULL, number);
		return 0;
	case PUPPET_NOTIFY_FIELD:
		puppet_storm(node, command->arg, 1);
		return 0;
	case PUPPET_UPDATE:
		return puppet_update(node, number);
	case PUPPET_TICK:
		puppet_tick(node, number);
		return 0;
	case PUPPET_CHAIN:
		return puppet_chain(node, number);
	case PUPPET_CHURN:
		return puppet_churn(node, command->arg, number);
	default:
		return -EINVAL;
	}
}

static int puppet_acl_unknown(const char *name)
{
	int ret = -EOPNOTSUPP;
#ifdef CONFIG_FS_POSIX_ACL
	struct path path;

	ret = kern_path(name, 0, &path);
	if (!ret) {
		ret = !!d_inode(path.dentry)->i_acl;
		path_put(&path);
	}
#endif
	return ret;
}

static int puppet_is_exempt(const char *name)
{
	struct path path;
	int ret = kern_path(name, 0, &path);

	if (ret)
		return ret;
	ret = !(READ_ONCE(path.dentry->d_flags) & DCACHE_OP_REVALIDATE);
	path_put(&path);
	return ret;
}

static int puppet_find_ino(struct revfs_tree *tree, const char *text, struct revfs_node *wanted)
{
	struct revfs_node *found;
	u64 ino;

	found = ERR_PTR(kstrtou64(text, 10, &ino)) ?: revfs_find_by_ino(tree, ino);
	revfs_put(found);
	return IS_ERR(found) ? PTR_ERR(found) : found == wanted;
}

static long puppet_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	struct revfs_node *root = revfs_tree_root(filp->private_data), *node;
	struct puppet_command command;
	int err;

	if (cmd != PUPPET_IOCTL || copy_from_user(&command, (void __user *)arg, sizeof(command)))
		return -EINVAL;
	switch (command.op) {
	case PUPPET_CREATE:
		return puppet_create(root, &command);
	case PUPPET_REMOVE:
		return puppet_remove(root, command.path, command.tag);
	case PUPPET_GATE:
		puppet_set_gate(command.number);
		return 0;
	case PUPPET_FAIL:
		WRITE_ONCE(puppet_errno, command.number);
		return 0;
	case PUPPET_COUNT:
		return atomic_read(&puppet_counters[command.number]);
	case PUPPET_ACL_UNKNOWN:
		return puppet_acl_unknown(command.path);
	case PUPPET_IS_EXEMPT:
		return puppet_is_exempt(command.path);
	}
	node = revfs_find_tagged(root, command.path, puppet_tag(command.tag));
	if (command.op == PUPPET_FIND_INO)
		err = puppet_find_ino(filp->private_data, command.arg, node);
	else
		err = PTR_ERR_OR_ZERO(node) ?: puppet_act(root, node, &command);
	revfs_put(node);
	return err;
}

static int puppet_open(struct inode *inode, struct file *filp)
{
	bool rich = strchr(((struct miscdevice *)filp->private_data)->name, '-');
	const struct revfs_tree_ops *ops = rich ? &puppet_rich_tree_ops : &puppet_tree_ops;

	filp->private_data = revfs_tree_create("puppet", ops, NULL);
	return PTR_ERR_OR_ZERO(filp->private_data);
}

static int puppet_release(struct inode *inode, struct file *filp)
{
	puppet_set_gate(false);
	revfs_tree_destroy(filp->private_data);
	WARN_ON(atomic_read(&puppet_counters[PUPPET_MOUNTS]));
	puppet_free_all_data();
	puppet_errno = 0;
	for (int i = 0; i < PUPPET_COUNTERS; i++)
		atomic_set(&puppet_counters[i], 0);
	return 0;
}

static const struct file_operations puppet_fops = {
	.owner		= THIS_MODULE,
	.open		= puppet_open,
	.release	= puppet_release,
	.unlocked_ioctl	= puppet_ioctl,
};

static struct miscdevice puppet_devices[] = {
	{ .minor = MISC_DYNAMIC_MINOR, .name = "puppet", .fops = &puppet_fops },
	{ .minor = MISC_DYNAMIC_MINOR, .name = "puppet-rich", .fops = &puppet_fops },
};

static int __init puppet_init(void)
{
	int err = misc_register(&puppet_devices[0]);

	if (err)
		return err;
	err = misc_register(&puppet_devices[1]);
	if (err)
		misc_deregister(&puppet_devices[0]);
	return err;
}

static void __exit puppet_exit(void)
{
	misc_deregister(&puppet_devices[1]);
	misc_deregister(&puppet_devices[0]);
}

module_init(puppet_init);
module_exit(puppet_exit);
MODULE_DESCRIPTION("A revfs provider for the selftests to steer");
MODULE_LICENSE("GPL");
