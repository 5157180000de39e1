/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Fake files: the regular files of a control tree. A fake file is a stored value,
 * with marks (marks.c) that tell a view how to behave, and perhaps with servers (serve.h).
 * A test fills the tree through its control mount; the program under test uses a view (view.c).
 */
#ifndef _REVFS_FAKE_H
#define _REVFS_FAKE_H

#include "store/stored.h"

/* The highest errno that user space may choose. Higher ones could restart the system call. */
#define REVFS_ERRNO_MAX		EHWPOISON

enum { REVFS_READS, REVFS_WRITES, REVFS_DIRECTIONS };

/* The most bytes that one read of a binary file, or one write, moves in a view. */
#define REVFS_VIEW_IO_MAX	SZ_4K
/* The largest size of a binary file, and of one that has the device mark too. */
#define REVFS_REGION_MAX	((loff_t)BIT_ULL(40))
#define REVFS_DISK_MAX		min_t(loff_t, BIT_ULL(50), MAX_LFS_FILESIZE)

/* The bytes of a binary file; see region.c. Under the file's mutex. */
struct revfs_region {
	struct xarray pages;		/* an empty slot reads as zeros */
	unsigned long nr_pages;		/* stat reads it without the mutex */
	loff_t size;			/* written under node.lock too */
	bool mapped;			/* a page may be mapped somewhere */
	bool holes_mapped;		/* the zero page may be mapped for an empty slot */
};

/* The device mark; see device.c. Under node.lock, but @type is also read by itself without. */
struct revfs_device {
	umode_t type;			/* S_IFBLK or S_IFCHR; 0 without the mark */
	dev_t number;
};

struct revfs_fake {
	struct revfs_stored stored;	/* empty while the file is binary */
	struct mutex mutex;		/* orders writers, who come through several mounts */
	struct revfs_region region;	/* empty unless the file is binary */
	struct revfs_device device;
	/* Written under the mutex; read without a lock. */
	unsigned int form;		/* odd while it is binary; rises with each conversion */
	bool keep;			/* a mark: accept writes in views, but store nothing */
	u8 errnos[REVFS_DIRECTIONS];	/* marks: fail reads or writes in views, unless 0 */
	/* Written under tree->serve_lock; tested without it. */
	struct revfs_service *services[REVFS_DIRECTIONS];	/* or REVFS_ABANDONED */
	struct hlist_head taken_writes;	/* writes that a server has read, and not yet answered */
};

/* Replaces a service whose server ended without giving the file back. Requests get this error. */
#define REVFS_ABANDONED		((struct revfs_service *)ERR_PTR(-EIO))

static inline struct revfs_fake *revfs_as_fake(const struct revfs_node *node)
{
	return container_of(revfs_as_stored(node), struct revfs_fake, stored);
}

/* The error that a mark has chosen for the file's reads or writes in views, or 0. */
static inline int revfs_chosen_error(const struct revfs_node *node, int direction)
{
	return -READ_ONCE(revfs_as_fake(node)->errnos[direction]);
}

static inline umode_t revfs_device_type(const struct revfs_node *node)
{
	return READ_ONCE(revfs_as_fake(node)->device.type);
}

/*
 * A conversion fills the new home of the bytes, changes the form, and then empties
 * the old home. So the only wrong answer that a reader can get is an empty one.
 * It samples the form first and, if it has got nothing, checks whether to try again.
 */
static inline unsigned int revfs_fake_form(const struct revfs_node *node)
{
	/* Pairs with revfs_change_form(). */
	return smp_load_acquire(&revfs_as_fake(node)->form);
}

static inline bool revfs_form_is_over(const struct revfs_node *node, unsigned int form)
{
	/* Read the value before the form; pairs with revfs_change_form(). */
	smp_rmb();
	return READ_ONCE(revfs_as_fake(node)->form) != form;
}

static inline bool revfs_form_is_binary(unsigned int form)
{
	return form & 1;
}

static inline bool revfs_is_binary(const struct revfs_node *node)
{
	return revfs_form_is_binary(revfs_fake_form(node));
}

static inline bool revfs_is_served(const struct revfs_node *node, int direction)
{
	return READ_ONCE(revfs_as_fake(node)->services[direction]);
}

/* How many of @len bytes at the position lie inside a binary file, as a view shows it. */
static inline size_t revfs_view_clip(struct kiocb *iocb, size_t len)
{
	return revfs_clip(iocb, i_size_read(file_inode(iocb->ki_filp)), len);
}

/* fake.c */
extern struct revfs_stored_kind revfs_fake_kind;
struct revfs_node *revfs_fake_alloc(struct revfs_dir *dir, const struct revfs_desc *desc);
void revfs_fake_lock(struct revfs_node *node);
void revfs_fake_unlock(struct revfs_node *node);
int revfs_fake_make_binary(struct revfs_node *node);
int revfs_fake_make_text(struct revfs_node *node, size_t max_len);

/* control.c */
extern const struct file_operations revfs_control_fops;
extern const struct revfs_mount_type revfs_control_mount;
void revfs_control_adjust_inode(const struct revfs_super *super, const struct revfs_node *node,
				struct revfs_stat *stat, blkcnt_t *blocks);

/* view.c and write.c */
extern const struct revfs_mount_type revfs_view_mount;
int revfs_view_open(struct inode *inode, struct file *filp);
int revfs_view_release(struct inode *inode, struct file *filp);
loff_t revfs_view_llseek(struct file *filp, loff_t offset, int whence);
int revfs_view_mmap(struct file *filp, struct vm_area_struct *vma);
ssize_t revfs_view_read_iter(struct kiocb *iocb, struct iov_iter *to);
ssize_t revfs_view_write_iter(struct kiocb *iocb, struct iov_iter *from);
int revfs_fake_store(struct revfs_node *node, char *buf, size_t len, loff_t pos,
		     const unsigned long *overwritten, struct revfs_observer *origin);

/* The operations that every file has in a view. */
#define REVFS_VIEW_FOPS					\
	.open		= revfs_view_open,		\
	.release	= revfs_view_release,		\
	.llseek		= revfs_view_llseek,		\
	.poll		= revfs_stored_poll,		\
	.mmap		= revfs_view_mmap,		\
	.fsync		= noop_fsync,			\
	.splice_read	= compat_copy_splice_read,	\
	.splice_write	= iter_file_splice_write,	\
	.copy_file_range = revfs_no_copy_range

/* device.c */
int revfs_device_parse(char *text, struct revfs_device *device);
void revfs_device_set(struct revfs_node *node, const struct revfs_device *device);
umode_t revfs_posed_type(const struct revfs_node *node);
void revfs_device_getattr(struct revfs_node *node, struct kstat *stat);
void revfs_device_open(struct file *filp);

/* marks.c */
int revfs_set_mark_or_xattr(struct dentry *dentry, struct inode *inode, const char *name,
			    const void *value, size_t size, int flags);

/* region.c. The caller holds the mutex, except for the last five. */
int revfs_region_fill(struct revfs_node *node, const struct revfs_blob *data, loff_t pos,
		      size_t len);
void revfs_region_copy(struct revfs_node *node, char *to, loff_t pos, size_t len);
int revfs_region_write(struct revfs_node *node, const struct revfs_blob *data, loff_t pos,
		       bool replace);
void revfs_region_resize(struct revfs_node *node, loff_t size, bool replace);
int revfs_region_seek(struct revfs_node *node, loff_t *pos, int *whence);
ssize_t revfs_region_read(struct revfs_node *node, loff_t *pos, size_t len, struct iov_iter *to);
int revfs_region_mmap(struct file *filp, struct vm_area_struct *vma,
		      const struct vm_operations_struct *ops);
vm_fault_t revfs_region_fault(struct vm_fault *vmf);
void revfs_region_free(struct revfs_node *node);

/* Write the @len bytes of @kvecs at @pos in the region if @binary, or else as the whole text. */
static inline int revfs_write_kvecs(struct revfs_node *node, bool binary, loff_t pos,
				    const struct kvec *kvecs, int count, size_t len)
{
	struct revfs_blob *data;
	struct iov_iter from;
	int err;

	iov_iter_kvec(&from, WRITE, kvecs, count, len);
	data = revfs_blob_from_iter(&from, len);
	if (IS_ERR(data))
		return PTR_ERR(data);
	err = binary ? revfs_region_write(node, data, pos, false) :
		       revfs_stored_write(node, data, 0, true);
	revfs_blob_put(data);
	return err;
}

#endif /* _REVFS_FAKE_H */
