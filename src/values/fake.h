/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Fake files: the regular files of a control tree. A fake file is a stored value,
 * with marks that tell a view how to behave, and perhaps with servers.
 */
#ifndef _REVFS_FAKE_H
#define _REVFS_FAKE_H

#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/xarray.h>

#include "values/stored.h"

/* The most bytes that one read of a binary file, or one write, moves in a view. */
#define REVFS_VIEW_IO_MAX	SZ_4K
#define REVFS_REGION_MAX	((loff_t)BIT_ULL(40))

/* The bytes of a binary file; see region.c. Under the file's mutex. */
struct revfs_region {
	struct xarray pages;		/* an empty slot reads as zeros */
	unsigned long nr_pages;		/* stat reads it without the mutex */
	loff_t size;			/* written under node.lock too */
	bool mapped;			/* a page may be mapped somewhere */
	bool holes_mapped;		/* and so may the zero page, for an empty slot */
};

struct revfs_fake {
	struct revfs_stored stored;	/* empty while the file is binary */
	struct mutex mutex;		/* orders writers, who come through several mounts */
	struct revfs_region region;	/* empty unless the file is binary */
	/* Written under the mutex; read without a lock. */
	unsigned int form;		/* odd while it is binary; rises with each conversion */
	bool keep;
	/* Written under tree->serve_lock; tested without it. */
	struct revfs_service *services[REVFS_DIRECTIONS];
};

static inline struct revfs_fake *revfs_as_fake(const struct revfs_node *node)
{
	return container_of(revfs_as_stored(node), struct revfs_fake, stored);
}

static inline bool revfs_is_fake(const struct revfs_node *node)
{
	return node->kind == REVFS_KIND_FAKE;
}

/*
 * A conversion fills the new home of the bytes, changes the form, and then empties
 * the old home. So the only wrong answer that a reader can get is an empty one.
 * It samples the form first and, if it has got nothing, asks whether to try again.
 */
static inline unsigned int revfs_fake_form(const struct revfs_node *node)
{
	/* Pairs with revfs_change_form(). */
	return smp_load_acquire(&revfs_as_fake(node)->form);
}

static inline bool revfs_form_is_over(const struct revfs_node *node, unsigned int form)
{
	/* The value has been read before the form is; pairs with revfs_change_form(). */
	smp_rmb();
	return READ_ONCE(revfs_as_fake(node)->form) != form;
}

static inline bool revfs_form_is_binary(unsigned int form)
{
	return form & 1;
}

/* @node may be any stored value. */
static inline bool revfs_is_binary(const struct revfs_node *node)
{
	return revfs_is_fake(node) && revfs_form_is_binary(revfs_fake_form(node));
}

static inline bool revfs_is_served(const struct revfs_node *node, int direction)
{
	return READ_ONCE(revfs_as_fake(node)->services[direction]);
}

/* For stat: the 512-byte blocks that a binary file's data takes, without its holes. */
static inline blkcnt_t revfs_region_blocks(const struct revfs_node *node)
{
	return (blkcnt_t)READ_ONCE(revfs_as_fake(node)->region.nr_pages) * (PAGE_SIZE / 512);
}

/* A plain stored value has one mount, so i_rwsem is all that its writers need. */
static inline void revfs_lock_value(struct revfs_node *node)
{
	if (revfs_is_fake(node))
		mutex_lock(&revfs_as_fake(node)->mutex);
}

static inline void revfs_unlock_value(struct revfs_node *node)
{
	if (revfs_is_fake(node))
		mutex_unlock(&revfs_as_fake(node)->mutex);
}

/* fake.c */
struct revfs_node *revfs_fake_alloc(struct revfs_dir *dir, const struct revfs_desc *desc);
size_t revfs_line_len(const char *buf, size_t len);
int revfs_fake_store(struct revfs_node *node, const char *buf, size_t len, loff_t pos,
		     struct revfs_observer *origin);
int revfs_fake_make_binary(struct revfs_node *node);
int revfs_fake_make_text(struct revfs_node *node, size_t max_len);

/* region.c. The caller holds the mutex, except for the last four. */
int revfs_region_fill(struct revfs_node *node, const struct revfs_blob *data, loff_t pos,
		      size_t len);
void revfs_region_cut(struct revfs_node *node, loff_t size);
void revfs_region_copy(struct revfs_node *node, char *to, loff_t pos, size_t len);
int revfs_region_write(struct revfs_node *node, const struct revfs_blob *data, loff_t pos,
		       bool replace);
void revfs_region_resize(struct revfs_node *node, loff_t size, bool replace);
int revfs_region_seek(struct revfs_node *node, loff_t *pos, int *whence);
ssize_t revfs_region_read(struct revfs_node *node, loff_t *pos, size_t len, struct iov_iter *to);
vm_fault_t revfs_region_fault(struct revfs_node *node, struct vm_fault *vmf);
void revfs_region_free(struct revfs_node *node);

#endif /* _REVFS_FAKE_H */
