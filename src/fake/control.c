// SPDX-License-Identifier: GPL-2.0
/* A control mount is like a private mount, but its files are fake files that views can show. */
#include "fake/fake.h"

static ssize_t revfs_control_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	struct revfs_open *open = iocb->ki_filp->private_data;
	struct revfs_node *node = open->file.node;
	unsigned int form;
	ssize_t ret;

	do {
		form = revfs_fake_form(node);
		if (!revfs_form_is_binary(form)) {
			ret = revfs_stored_read_iter(iocb, to);
			continue;
		}
		revfs_file_catch_up(&open->file);
		ret = revfs_is_truncating(open) ? 0 :
		      revfs_region_read(node, &iocb->ki_pos, iov_iter_count(to), to);
	} while (!ret && revfs_form_is_over(node, form));
	return ret;
}

static loff_t revfs_control_llseek(struct file *filp, loff_t offset, int whence)
{
	struct revfs_node *node = revfs_node_of(file_inode(filp));
	loff_t size = revfs_size_for_seek(filp);

	if (revfs_is_binary(node) && offset < size && revfs_region_seek(node, &offset, &whence))
		return -ENXIO;
	return generic_file_llseek_size(filp, offset, whence, MAX_LFS_FILESIZE, size);
}

/* Unlike in a view, a file that has been unlinked can still be mapped and used. */
static int revfs_control_mmap(struct file *filp, struct vm_area_struct *vma)
{
	static const struct vm_operations_struct ops = { .fault = revfs_region_fault };

	return revfs_region_mmap(filp, vma, &ops);
}

const struct file_operations revfs_control_fops = {
	REVFS_STORED_FOPS,
	.read_iter	= revfs_control_read_iter,
	.llseek		= revfs_control_llseek,
	.mmap		= revfs_control_mmap,
};

/* A binary file's blocks leave out its holes. */
void revfs_control_adjust_inode(const struct revfs_super *super, const struct revfs_node *node,
				struct revfs_stat *stat, blkcnt_t *blocks)
{
	if (S_ISREG(node->mode) && revfs_is_binary(node))
		*blocks = (blkcnt_t)READ_ONCE(revfs_as_fake(node)->region.nr_pages) *
			  (PAGE_SIZE / 512);
}

static struct revfs_tree *revfs_control_get_tree(struct fs_context *fc)
{
	struct revfs_tree *tree = revfs_private_get_tree(fc);

	if (IS_ERR(tree))
		return tree;
	tree->announces = true;
	if (revfs_order_init(&tree->root.node)) {
		revfs_tree_unuse(tree);
		return ERR_PTR(-ENOMEM);
	}
	return tree;
}

static void revfs_control_show(struct seq_file *m, struct revfs_super *super)
{
	seq_puts(m, ",control");
	revfs_private_show(m, super);
}

const struct revfs_mount_type revfs_control_mount = {
	.id		= REVFS_MOUNT_CONTROL,
	.chosen_by	= BIT(Opt_control),
	.options	= REVFS_EDIT_OPTIONS,
	.s_magic	= REVFS_SUPER_MAGIC,
	.edits		= true,
	.dir_iops	= &revfs_private_dir_iops,
	.get_tree	= revfs_control_get_tree,
	.configure	= revfs_private_configure,
	.show_options	= revfs_control_show,
	.alloc_file	= revfs_fake_alloc,
	.truncate	= revfs_stored_setattr,
	.set_xattr	= revfs_set_mark_or_xattr,
	.adjust_inode	= revfs_control_adjust_inode,
};
