// SPDX-License-Identifier: GPL-2.0
/* An open directory: readdir and the ioctls. */
#include <linux/file.h>
#include <linux/uaccess.h>

#include "vfs/vfs.h"

/* Like dir_emit_dots(), except that the inode numbers always have 64 bits. */
static bool revfs_emit_dots(struct revfs_dir *dir, struct dir_context *ctx)
{
	struct revfs_dir *parent;
	u64 parent_ino;

	if (ctx->pos == 0) {
		if (!dir_emit(ctx, ".", 1, dir->node.ino, DT_DIR))
			return false;
		ctx->pos = 1;
	}
	if (ctx->pos == 1) {
		rcu_read_lock();
		parent = rcu_dereference(dir->node.parent) ?: dir;
		parent_ino = parent->node.ino;
		rcu_read_unlock();
		if (!dir_emit(ctx, "..", 2, parent_ino, DT_DIR))
			return false;
		ctx->pos = REVFS_FIRST_COOKIE;
	}
	return true;
}

/* Give each entry of @listing the type that its node poses as, and let go of the node. */
static void revfs_pose_entries(const struct revfs_mount_type *type, struct revfs_listing *listing)
{
	for (unsigned int i = 0; i < listing->count; i++) {
		struct revfs_entry *entry = &listing->entries[i];

		if (!entry->node)
			continue;
		entry->type = S_DT(type->posed_type(entry->node)) ?: entry->type;
		revfs_put(entry->node);
	}
}

/* The position is a cookie, and the only state. dir_emit() may fault, so it runs unlocked. */
static int revfs_readdir(struct file *filp, struct dir_context *ctx)
{
	struct revfs_dir *dir = revfs_dir_of(file_inode(filp));
	const struct revfs_mount_type *type = revfs_type_of(file_inode(filp));
	const void *tag = revfs_origin(file_inode(filp))->tag;
	struct revfs_listing listing;

	if (!revfs_emit_dots(dir, ctx) || ctx->pos >= INT_MAX)
		return 0;
	do {
		revfs_copy_entries(dir, tag, ctx->pos, &listing, type->posed_type);
		if (type->posed_type)
			revfs_pose_entries(type, &listing);
		for (unsigned int i = 0; i < listing.count; i++) {
			const struct revfs_entry *entry = &listing.entries[i];

			ctx->pos = entry->cookie;
			if (!dir_emit(ctx, listing.names + entry->name_offset, entry->name_len,
				      entry->ino, entry->type))
				return 0;
			ctx->pos++;
		}
		cond_resched();
	} while (listing.count);
	return 0;
}

/* Give @file, which may be an ERR_PTR, a close-on-exec descriptor. Returns that, or an error. */
long revfs_install_descriptor(struct file *file)
{
	int fd;

	if (IS_ERR(file))
		return PTR_ERR(file);
	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		fput(file);
	else
		fd_install(fd, file);
	return fd;
}

/* The body of an ioctl that returns a descriptor for the file that @make creates. */
long revfs_open_descriptor(struct file *dir, void __user *user, size_t size,
			   struct file *(*make)(struct file *dir, u32 flags))
{
	struct revfs_open_set arg;
	int err;

	BUILD_BUG_ON(sizeof(struct revfs_open_server) != sizeof(arg));
	err = copy_struct_from_user(&arg, sizeof(arg), user, size);
	if (err)
		return err;
	return arg.reserved ? -EINVAL : revfs_install_descriptor(make(dir, arg.flags));
}

static long revfs_dir_ioctl(struct file *filp, unsigned int cmd, unsigned long address)
{
	const struct revfs_ioctl *ioctl;

	if ((cmd & ~IOCSIZE_MASK) == REVFS_IOC_MOUNT_TYPE)
		return revfs_type_of(file_inode(filp))->id;
	revfs_for_each_feature(feature) {
		for (ioctl = (*feature)->ioctls; ioctl->run; ioctl++) {
			if ((ioctl->cmd ^ cmd) & ~IOCSIZE_MASK)
				continue;
			if (_IOC_SIZE(cmd) < ioctl->min_size)
				return -EINVAL;
			return ioctl->run(filp, (void __user *)address, _IOC_SIZE(cmd));
		}
	}
	return -ENOTTY;
}

const struct file_operations revfs_dir_fops = {
	.llseek		= generic_file_llseek,
	.read		= generic_read_dir,
	.iterate_shared	= revfs_readdir,
	.unlocked_ioctl	= revfs_dir_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
	.fsync		= noop_fsync,
};
