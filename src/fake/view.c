// SPDX-License-Identifier: GPL-2.0
/*
 * Views: mounts of a control tree in which a fake file behaves as an attribute of sysfs.
 * The selftest like_sysfs does the same to both, and compares. Writes are in write.c.
 */
#include <linux/magic.h>
#include <linux/namei.h>

#include "fake/serve.h"
#include "provider/provider.h"

int revfs_view_open(struct inode *inode, struct file *filp)
{
	struct revfs_node *node = revfs_node_of(inode);
	umode_t mode = READ_ONCE(node->mode);
	struct revfs_open *open;

	/* As on sysfs, even root cannot open a file in a way that its mode allows to nobody. */
	if (((filp->f_mode & FMODE_READ) && !(mode & 0444)) ||
	    ((filp->f_mode & FMODE_WRITE) && !(mode & 0222)))
		return -EACCES;
	if (unlikely(!revfs_is_visible(node)))
		return -ENODEV;
	open = revfs_open_get(inode, filp);
	if (!open)
		return -ENOMEM;
	/* Until its first read, an attribute polls as changed. */
	open->file.changes -= REVFS_CHANGE_STEP;
	filp->private_data = open;
	/*
	 * A server may take the file at any time. A request that waited for it under
	 * f_pos_lock would leave all who share the descriptor waiting unkillably.
	 */
	filp->f_mode &= ~FMODE_ATOMIC_POS;
	/* On sysfs, pwrite() of a file that is open only for reading gives ESPIPE. */
	if (!(filp->f_mode & FMODE_WRITE))
		filp->f_mode &= ~FMODE_PWRITE;
	if (unlikely(revfs_device_type(node)))
		revfs_device_open(filp);
	return 0;
}

static noinline ssize_t revfs_view_read_binary(struct kiocb *iocb, struct iov_iter *to,
					       struct revfs_node *node)
{
	size_t len = revfs_view_clip(iocb, min_t(size_t, iov_iter_count(to), REVFS_VIEW_IO_MAX));
	int ret = revfs_chosen_error(node, REVFS_READS);
	struct revfs_version version;

	if (!len)
		return 0;
	if (ret)
		return ret;
	ret = REVFS_NOT_SERVED;
	if (revfs_is_served(node, REVFS_READS))
		ret = revfs_request_read(iocb, to, node, true, len, &version);
	if (ret == REVFS_NOT_SERVED)
		return revfs_region_read(node, &iocb->ki_pos, len, to);
	if (ret)
		return ret;
	return revfs_read_blob(iocb, to, version.blob, 0, version.len);
}

/* Take a new version of a text file. */
static __always_inline int revfs_view_take(struct kiocb *iocb, struct iov_iter *to,
					   struct revfs_node *node, struct revfs_version *version)
{
	int ret;

	if (unlikely(revfs_is_served(node, REVFS_READS))) {
		ret = revfs_request_read(iocb, to, node, false, REVFS_REPLY_MAX, version);
		if (ret != REVFS_NOT_SERVED)
			return ret;
	}
	revfs_stored_read(node, version);
	return 0;
}

/* Read the present value, not an earlier read's version, from a file that has @form. */
static __always_inline ssize_t revfs_view_read_anew(struct kiocb *iocb, struct iov_iter *to,
						    struct revfs_open *open, unsigned int form)
{
	struct revfs_version version compat_uninitialized;
	struct revfs_node *node = open->file.node;
	ssize_t ret;

	revfs_file_catch_up(&open->file);
	WRITE_ONCE(open->next_pos, 0);
	if (unlikely(revfs_form_is_binary(form)))
		return revfs_view_read_binary(iocb, to, node);
	ret = revfs_chosen_error(node, REVFS_READS);
	if (!ret)
		ret = revfs_view_take(iocb, to, node, &version);
	if (unlikely(ret))
		return ret;
	revfs_snapshot_set(&open->snapshot, &version);
	ret = revfs_read_version(iocb, to, open, &version);
	/* On sysfs, even a read that began past the end is continued by the next one there. */
	if (unlikely(!ret))
		WRITE_ONCE(open->next_pos, iocb->ki_pos);
	return ret;
}

ssize_t revfs_view_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	struct revfs_open *open = iocb->ki_filp->private_data;
	struct revfs_version version compat_uninitialized;
	struct revfs_node *node = open->file.node;
	unsigned int form;
	ssize_t ret;

	if (revfs_is_gone(&open->file))
		return -ENODEV;
	if (unlikely(!iov_iter_count(to))) {
		/* On sysfs, even a read of no bytes ends a binary attribute's POLLPRI. */
		if (revfs_is_binary(node))
			revfs_file_catch_up(&open->file);
		return 0;
	}
	if (revfs_continue(open, iocb, &version))
		return revfs_read_version(iocb, to, open, &version);
	do {
		form = revfs_fake_form(node);
		ret = revfs_view_read_anew(iocb, to, open, form);
	} while (unlikely(!ret) && revfs_form_is_over(node, form));
	return ret;
}

loff_t revfs_view_llseek(struct file *filp, loff_t offset, int whence)
{
	struct revfs_file *file = revfs_open_file(filp);
	struct revfs_node *node = file->node;

	/* A copier skips the holes, and so would miss a server's bytes, or an error. */
	if (revfs_is_binary(node) && !revfs_is_gone(file) && !revfs_is_served(node, REVFS_READS) &&
	    !revfs_chosen_error(node, REVFS_READS) && revfs_region_seek(node, &offset, &whence))
		return -ENXIO;
	return generic_file_llseek(filp, offset, whence);
}

static vm_fault_t revfs_view_fault(struct vm_fault *vmf)
{
	struct file *filp = vmf->vma->vm_file;
	vm_fault_t ret;

	if (revfs_is_gone(revfs_open_file(filp)))
		return VM_FAULT_SIGBUS;
	ret = revfs_region_fault(vmf);
	/* Either the removal's unmapping finds the new page, or we find the removal. */
	smp_mb();
	if (revfs_is_gone(revfs_open_file(filp)))
		unmap_mapping_range(filp->f_mapping, 0, 0, 1);
	return ret;
}

int revfs_view_mmap(struct file *filp, struct vm_area_struct *vma)
{
	static const struct vm_operations_struct ops = { .fault = revfs_view_fault };

	return revfs_is_gone(revfs_open_file(filp)) ? -ENODEV : revfs_region_mmap(filp, vma, &ops);
}

int revfs_view_release(struct inode *inode, struct file *filp)
{
	revfs_open_put(filp->private_data);
	return 0;
}

static const struct file_operations revfs_view_fops = {
	REVFS_VIEW_FOPS,
	.read_iter	= revfs_view_read_iter,
	.write_iter	= revfs_view_write_iter,
};

/*
 * sysfs gives a text attribute the size of a page, and no blocks to anything.
 *
 * The option "others" is for a user namespace with one user, who owns every file. The VFS
 * checks access against the inode's mode, so there the owner and the group get the others' bits.
 */
static void revfs_view_adjust_inode(const struct revfs_super *super, const struct revfs_node *node,
				    struct revfs_stat *stat, blkcnt_t *blocks)
{
	*blocks = 0;
	if (!S_ISREG(node->mode))
		stat->size = 0;
	else if (!revfs_is_binary(node))
		stat->size = PAGE_SIZE;
	if (super->others)
		stat->mode = (stat->mode & ~0777) | (stat->mode & 0007) * 0111;
	revfs_control_adjust_inode(super, node, stat, blocks);
}

static void revfs_view_getattr(struct revfs_node *node, struct kstat *stat)
{
	/* Show the mode as it was set, whatever the option "others" has made of the inode's. */
	stat->mode = READ_ONCE(node->mode);
	revfs_device_getattr(node, stat);
}

static struct revfs_tree *revfs_view_get_tree(struct fs_context *fc)
{
	const char *name = ((struct revfs_options *)fc->fs_private)->view;
	int len = strlen(name), err = revfs_check_unprivileged(fc);
	struct revfs_tree *tree;
	struct super_block *sb;
	struct path path;

	if (err)
		return ERR_PTR(err);
	err = kern_path(name, LOOKUP_FOLLOW | LOOKUP_DIRECTORY, &path);
	if (err) {
		errorfc(fc, "view=%*pE: %pe", len, name, ERR_PTR(err));
		return ERR_PTR(err);
	}
	sb = path.dentry->d_sb;
	if (sb->s_op != &revfs_super_ops || revfs_super_of(sb)->type != &revfs_control_mount ||
	    path.dentry != sb->s_root) {
		tree = ERR_PTR(invalfc(fc, "view=%*pE: not the root of a control mount", len,
				       name));
	} else if (sb->s_user_ns != fc->user_ns) {
		errorfc(fc, "view=%*pE: another user namespace has mounted it", len, name);
		tree = ERR_PTR(-EPERM);
	} else {
		tree = revfs_tree_use(revfs_super_of(sb)->tree);
	}
	path_put(&path);
	return tree;
}

static int revfs_view_configure(struct fs_context *fc, struct revfs_super *super)
{
	struct revfs_options *options = fc->fs_private;
	bool emulate = revfs_given(options, Opt_emulate);

	if (fc->purpose != FS_CONTEXT_FOR_RECONFIGURE) {
		swap(super->view, options->view);
		if (emulate)
			super->magic = SYSFS_MAGIC;
		super->others = revfs_given(options, Opt_others);
		return 0;
	}
	if (options->view && strcmp(options->view, super->view))
		return invalfc(fc, "view= cannot choose another tree here");
	if (emulate && super->magic != SYSFS_MAGIC)
		return invalfc(fc, "emulate= cannot be changed by a remount");
	if (revfs_given(options, Opt_others) && !super->others)
		return invalfc(fc, "others cannot be added by a remount");
	return 0;
}

static void revfs_view_show(struct seq_file *m, struct revfs_super *super)
{
	seq_show_option(m, "view", super->view);
	revfs_show_max_negative(m, super);
	if (super->magic == SYSFS_MAGIC)
		seq_puts(m, ",emulate=sysfs");
	if (super->others)
		seq_puts(m, ",others");
}

const struct revfs_mount_type revfs_view_mount = {
	.id		= REVFS_MOUNT_VIEW,
	.chosen_by	= BIT(Opt_view),
	.options	= REVFS_VIEW_OPTIONS,
	/* Whatever statfs says, user space writes these files, so IMA must not pass over them. */
	.s_magic	= REVFS_SUPER_MAGIC,
	.like_sysfs	= true,
	/* A control tree has no hooks, so no name can be changed here, as on sysfs. */
	.dir_iops	= &revfs_provider_dir_iops,
	.file_fops	= &revfs_view_fops,
	.get_tree	= revfs_view_get_tree,
	.configure	= revfs_view_configure,
	.show_options	= revfs_view_show,
	.adjust_inode	= revfs_view_adjust_inode,
	.getattr	= revfs_view_getattr,
	.posed_type	= revfs_posed_type,
};
