// SPDX-License-Identifier: GPL-2.0
/* A set's descriptor. */
#include <linux/anon_inodes.h>

#include "provider/provider.h"
#include "scan/set.h"

/* The sizes of the first versions of the ioctls' arguments. */
#define REVFS_GET_SCHEMA_SIZE_V0	offsetofend(struct revfs_get_schema, reserved)
#define REVFS_SAMPLE_ITEMS_SIZE_V0	offsetofend(struct revfs_sample_items, reserved)

static noinline int revfs_buffer_grow(struct revfs_buffer *buffer, size_t more)
{
	size_t size = clamp_t(size_t, 2 * (buffer->len + more), 512, INT_MAX);
	void *data;

	/* kvmalloc() takes no more than INT_MAX. */
	if (more > INT_MAX - buffer->len)
		return -E2BIG;
	data = kvzalloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!data)
		return -ENOMEM;
	if (buffer->len)
		memcpy(data, buffer->data, buffer->len);
	kvfree(buffer->data);
	buffer->data = data;
	buffer->size = size;
	return 0;
}

/* Add @len zeros, and return where they are; or an ERR_PTR. Earlier pointers become invalid. */
void *revfs_buffer_add(struct revfs_buffer *buffer, size_t len)
{
	int err = len > buffer->size - buffer->len ? revfs_buffer_grow(buffer, len) : 0;

	if (err)
		return ERR_PTR(err);
	buffer->len += len;
	return buffer->data + buffer->len - len;
}

static void revfs_set_free(struct revfs_set *set)
{
	struct revfs_plan *plan, *next;
	struct revfs_listed *listed;
	struct revfs_item *item;

	revfs_for_each_in(item, &set->items) {
		revfs_put(item->node);
		cond_resched();
	}
	revfs_for_each_in(listed, &set->listed) {
		revfs_put(&listed->dir->node);
		cond_resched();
	}
	for (plan = set->plans; plan; plan = next) {
		next = plan->next;
		if (revfs_is_for_objects(plan))
			revfs_plan_put_modes(plan);
		kvfree(plan);
	}
	kvfree(set->items.data);
	kvfree(set->listed.data);
	kvfree(set->schema.data);
	revfs_mount_put(set->scope.mount);
	kfree(set);
}

static int revfs_set_release(struct inode *inode, struct file *filp)
{
	revfs_set_free(filp->private_data);
	return 0;
}

static long revfs_get_schema(struct file *filp, struct revfs_get_schema __user *user, size_t size)
{
	const struct revfs_buffer *schema = &((struct revfs_set *)filp->private_data)->schema;
	struct revfs_get_schema arg;
	int err;

	if (size < REVFS_GET_SCHEMA_SIZE_V0)
		return -EINVAL;
	err = copy_struct_from_user(&arg, sizeof(arg), user, size);
	if (err)
		return err;
	if (arg.flags || arg.reserved)
		return -EINVAL;
	if (arg.buf != (uintptr_t)arg.buf || put_user((u64)schema->len, &user->size))
		return -EFAULT;
	if (arg.size < schema->len)
		return -ENOBUFS;
	return copy_to_user(u64_to_user_ptr(arg.buf), schema->data, schema->len) ? -EFAULT : 0;
}

static long revfs_sample_items(struct file *filp, const void __user *user, size_t size)
{
	struct revfs_sample_items arg;
	int err;

	if (size < REVFS_SAMPLE_ITEMS_SIZE_V0)
		return -EINVAL;
	err = copy_struct_from_user(&arg, sizeof(arg), user, size);
	return err ? err : revfs_set_read_items(filp, &arg);
}

static long revfs_set_ioctl(struct file *filp, unsigned int cmd, unsigned long address)
{
	switch (cmd & ~IOCSIZE_MASK) {
	case REVFS_IOC_SET_SCHEMA & ~IOCSIZE_MASK:
		return revfs_get_schema(filp, (void __user *)address, _IOC_SIZE(cmd));
	case REVFS_IOC_SAMPLE_ITEMS & ~IOCSIZE_MASK:
		return revfs_sample_items(filp, (void __user *)address, _IOC_SIZE(cmd));
	default:
		return -ENOTTY;
	}
}

/* A set outlives the mount that it came from, so it has to pin revfs itself. */
static const struct file_operations revfs_set_fops = {
	.owner		= THIS_MODULE,
	.read		= revfs_set_read,
	.llseek		= no_seek_end_llseek,
	.unlocked_ioctl	= revfs_set_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
	.release	= revfs_set_release,
};

/* The file of a new set of @dir, or an ERR_PTR. @base is any set to renew, or NULL. */
static struct file *revfs_set_file(struct file *dir, bool public, const struct revfs_set *base)
{
	struct revfs_set *set;
	struct file *file;
	int err;

	set = kzalloc(sizeof(*set), GFP_KERNEL_ACCOUNT);
	if (!set)
		return ERR_PTR(-ENOMEM);
	revfs_scope_init(&set->scope, dir);
	revfs_mount_get(set->scope.mount);
	if (public)
		revfs_set_make_public(set, revfs_dir_of(file_inode(dir))->tree);
	err = revfs_set_gather(set, dir, base);
	file = err ? ERR_PTR(err) :
		     anon_inode_getfile("[revfs-set]", &revfs_set_fops, set, O_RDONLY);
	if (IS_ERR(file))
		revfs_set_free(set);
	else
		file->f_mode |= FMODE_PREAD;
	return file;
}

static struct file *revfs_first_set_file(struct file *dir, u32 flags)
{
	return flags & ~REVFS_SET_PUBLIC ? ERR_PTR(-EINVAL) : revfs_set_file(dir, flags, NULL);
}

static long revfs_open_set(struct file *dir, void __user *arg, size_t size)
{
	return revfs_open_descriptor(dir, arg, size, revfs_first_set_file);
}

static long revfs_renew_set(struct file *dir, void __user *user, size_t size)
{
	struct file *old, *new = ERR_PTR(-EBADF);
	const struct revfs_set *base;
	struct revfs_renew_set arg;
	int err = copy_struct_from_user(&arg, sizeof(arg), user, size);

	if (err)
		return err;
	if (arg.flags)
		return -EINVAL;
	old = fget(arg.fd);
	if (!old)
		return -EBADF;
	if (old->f_op == &revfs_set_fops) {
		base = old->private_data;
		new = revfs_set_file(dir, base->public, base);
	}
	fput(old);
	return revfs_install_descriptor(new);
}

const struct revfs_feature revfs_scan_feature = {
	.ioctls = {
		{ REVFS_IOC_BULK, offsetofend(struct revfs_bulk, cursor), revfs_bulk_read },
		{ REVFS_IOC_OPEN_SET, REVFS_OPEN_SIZE_V0, revfs_open_set },
		{ REVFS_IOC_RENEW_SET, offsetofend(struct revfs_renew_set, flags),
		  revfs_renew_set },
	},
};
