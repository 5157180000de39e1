// SPDX-License-Identifier: GPL-2.0
/*
 * Fake device nodes: fake files that have the device mark. In a view, stat and readdir call
 * such a file a device. Its inode is still that of a regular file, and the VFS finds a
 * driver only through the inode, so nothing that opens or mounts the file can reach one.
 */
#include <linux/cred.h>
#include <linux/sched/signal.h>

#include "fake/fake.h"

/*
 * S_IFBLK or S_IFCHR if the caller is to take @node for a device, and otherwise 0.
 *
 * overlayfs copies a file up by making whatever getattr describes, and would then open a real
 * device node. It asks with its mounter's credentials, as nfsd asks with a client's. So a
 * caller who acts with borrowed credentials is told the truth.
 */
umode_t revfs_posed_type(const struct revfs_node *node)
{
	umode_t type = S_ISREG(READ_ONCE(node->mode)) ? revfs_device_type(node) : 0;

	return type && current_cred() == current_real_cred() ? type : 0;
}

void revfs_device_getattr(struct revfs_node *node, struct kstat *stat)
{
	const struct revfs_device *device;

	if (!revfs_posed_type(node))
		return;
	device = &revfs_as_fake(node)->device;
	spin_lock(&node->lock);
	if (device->type) {
		stat->mode = device->type | (stat->mode & S_IALLUGO);
		stat->rdev = device->number;
		stat->size = 0;
		stat->blocks = 0;
	}
	spin_unlock(&node->lock);
}

/* Take "b MAJOR:MINOR" or "c MAJOR:MINOR". This overwrites @text. */
int revfs_device_parse(char *text, struct revfs_device *device)
{
	const char *letter = strsep(&text, " "), *major_text = strsep(&text, ":");
	unsigned int major, minor;

	if (!text || (strcmp(letter, "b") && strcmp(letter, "c")) ||
	    kstrtouint(major_text, 10, &major) || kstrtouint(text, 10, &minor))
		return -EINVAL;
	/* No device has major 0, and programs take the character device 0:0 for a whiteout. */
	if (!major || major > MAJOR(U32_MAX) || minor > MINORMASK)
		return -EINVAL;
	device->type = *letter == 'b' ? S_IFBLK : S_IFCHR;
	device->number = MKDEV(major, minor);
	return 0;
}

void revfs_device_set(struct revfs_node *node, const struct revfs_device *device)
{
	spin_lock(&node->lock);
	WRITE_ONCE(revfs_as_fake(node)->device.type, device->type);
	revfs_as_fake(node)->device.number = device->number;
	spin_unlock(&node->lock);
}

static bool revfs_is_disk(struct kiocb *iocb)
{
	const struct revfs_node *node = revfs_node_of(file_inode(iocb->ki_filp));

	return S_ISBLK(revfs_device_type(node)) && revfs_is_binary(node);
}

/* A view moves a page in each call, but programs take a disk's short transfer for its end. */
static ssize_t revfs_disk_transfer(struct kiocb *iocb, struct iov_iter *iter,
				   ssize_t (*step)(struct kiocb *iocb, struct iov_iter *iter))
{
	ssize_t done = 0, ret;

	do {
		ret = step(iocb, iter);
		if (ret <= 0)
			return done ?: ret;
		done += ret;
		cond_resched();
	} while (iov_iter_count(iter) && !fatal_signal_pending(current));
	return done;
}

/* A binary file of size 0 has no end. As a character device it has no position either. */
static bool revfs_is_stream(struct kiocb *iocb)
{
	struct inode *inode = file_inode(iocb->ki_filp);

	return revfs_is_binary(revfs_node_of(inode)) && !i_size_read(inode);
}

static ssize_t revfs_device_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	ssize_t ret;

	if (revfs_is_disk(iocb))
		return revfs_disk_transfer(iocb, to, revfs_view_read_iter);
	ret = revfs_view_read_iter(iocb, to);
	if (revfs_is_stream(iocb))
		iocb->ki_pos = 0;
	return ret;
}

static ssize_t revfs_device_write_iter(struct kiocb *iocb, struct iov_iter *from)
{
	struct inode *inode = file_inode(iocb->ki_filp);
	ssize_t ret;

	if (revfs_is_disk(iocb)) {
		if (iov_iter_count(from) && iocb->ki_pos >= i_size_read(inode))
			return -ENOSPC;
		return revfs_disk_transfer(iocb, from, revfs_view_write_iter);
	}
	ret = revfs_view_write_iter(iocb, from);
	/* A program writes a command and reads the answer, without a seek in between. */
	if (!revfs_is_binary(revfs_node_of(inode)) || revfs_is_stream(iocb))
		iocb->ki_pos = 0;
	return ret;
}

static const struct file_operations revfs_device_fops = {
	REVFS_VIEW_FOPS,
	.read_iter	= revfs_device_read_iter,
	.write_iter	= revfs_device_write_iter,
};

/* The end of a view's ->open(), for a file that has the mark. */
void revfs_device_open(struct file *filp)
{
	replace_fops(filp, &revfs_device_fops);
	/* Programs open disks with O_DIRECT. There is no page cache here to go around. */
	filp->f_mode |= FMODE_CAN_ODIRECT;
}
