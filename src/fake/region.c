// SPDX-License-Identifier: GPL-2.0
/*
 * The bytes of a binary fake file, in pages that stay put.
 *
 * A stored value gets new pages with each version, which a mapping could not follow.
 * A region is written in place, so reads, writes and mappings all share one copy. It
 * is sparse, since a device's memory may be gigabytes of which a test touches a word.
 * The tree's size= counts its pages.
 *
 * Mappings are of bare frames, as in provider/map.c. A page is unmapped everywhere before it is
 * freed, and the mutex keeps a fault from mapping it again meanwhile.
 */
#include <linux/sched/signal.h>

#include "fake/fake.h"
#include "provider/provider.h"

static struct revfs_region *revfs_region_of(struct revfs_node *node)
{
	lockdep_assert_held(&revfs_as_fake(node)->mutex);

	return &revfs_as_fake(node)->region;
}

/* How many of the @len bytes at @pos lie in the page of @pos. */
static size_t revfs_page_part(loff_t pos, size_t len)
{
	return min_t(size_t, len, PAGE_SIZE - offset_in_page(pos));
}

static void revfs_region_unmap(struct revfs_node *node)
{
	struct revfs_region *region = revfs_region_of(node);

	if (region->mapped)
		revfs_revoke(node);
	region->mapped = false;
	region->holes_mapped = false;
}

/* The page with this index, made if need be; or an ERR_PTR. */
static struct page *revfs_region_page(struct revfs_node *node, pgoff_t index)
{
	struct revfs_region *region = revfs_region_of(node);
	struct page *page = xa_load(&region->pages, index);
	int err;

	if (page)
		return page;
	if (region->holes_mapped)
		revfs_region_unmap(node);
	err = revfs_charge_bytes(revfs_tree_of(node), PAGE_SIZE);
	if (err)
		return ERR_PTR(err);
	page = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	if (page && !xa_insert(&region->pages, index, page, GFP_KERNEL_ACCOUNT)) {
		WRITE_ONCE(region->nr_pages, region->nr_pages + 1);
		return page;
	}
	if (page)
		put_page(page);
	revfs_uncharge_bytes(revfs_tree_of(node), PAGE_SIZE);
	return ERR_PTR(-ENOMEM);
}

/* Free a page that is mapped nowhere. Callers may have millions to free, so this reschedules. */
static void revfs_region_drop(struct revfs_node *node, pgoff_t index)
{
	struct revfs_region *region = &revfs_as_fake(node)->region;

	put_page(xa_erase(&region->pages, index));
	WRITE_ONCE(region->nr_pages, region->nr_pages - 1);
	revfs_uncharge_bytes(revfs_tree_of(node), PAGE_SIZE);
	cond_resched();
}

/* Show stat a new number of pages. A change of the file's bytes or size does that by itself. */
static void revfs_region_show_blocks(struct revfs_node *node)
{
	spin_lock(&node->lock);
	revfs_refresh(node);
	spin_unlock(&node->lock);
}

/* Free the pages from @first to @last that hold only zeros. */
static void revfs_region_trim(struct revfs_node *node, pgoff_t first, pgoff_t last)
{
	unsigned long index;
	struct page *page;

	/* Unmap first, or a store through a mapping could land in a page that was found empty. */
	revfs_region_unmap(node);
	xa_for_each_range(&revfs_region_of(node)->pages, index, page, first, last) {
		if (!memchr_inv(page_address(page), 0, PAGE_SIZE))
			revfs_region_drop(node, index);
		cond_resched();
	}
	revfs_region_show_blocks(node);
}

/* Zero the bytes from @start to @end, and free the pages that lie wholly in that range. */
static void revfs_region_clear(struct revfs_node *node, loff_t start, loff_t end)
{
	struct revfs_region *region = revfs_region_of(node);
	unsigned long index;
	struct page *page;

	if (start >= end)
		return;
	xa_for_each_range(&region->pages, index, page, start >> PAGE_SHIFT,
			  (end - 1) >> PAGE_SHIFT) {
		loff_t first = max(start, (loff_t)index << PAGE_SHIFT);
		size_t len = min(end, (loff_t)(index + 1) << PAGE_SHIFT) - first;

		if (len < PAGE_SIZE) {
			memset(page_address(page) + offset_in_page(first), 0, len);
			continue;
		}
		revfs_region_unmap(node);
		revfs_region_drop(node, index);
	}
}

static void revfs_region_set_size(struct revfs_node *node, loff_t size)
{
	spin_lock(&node->lock);
	revfs_region_of(node)->size = size;
	spin_unlock(&node->lock);
}

/* Cut the region, or pad it with zeros. A mapping may have written past the old end. */
static void revfs_region_cut(struct revfs_node *node, loff_t size)
{
	if (size < revfs_region_of(node)->size && revfs_region_of(node)->holes_mapped)
		revfs_region_unmap(node);
	revfs_region_clear(node, min(size, revfs_region_of(node)->size), REVFS_DISK_MAX);
	revfs_region_set_size(node, size);
}

static bool revfs_blob_is_zero(const struct revfs_blob *blob, size_t pos, size_t len)
{
	for (size_t step; len; pos += step, len -= step) {
		const char *bytes;

		step = len;
		bytes = revfs_blob_span(blob, pos, &step);
		if (memchr_inv(bytes, 0, step))
			return false;
	}
	return true;
}

/* Lay the first @len bytes of @data over the region at @pos. A failure changes no byte. */
int revfs_region_fill(struct revfs_node *node, const struct revfs_blob *data, loff_t pos,
		      size_t len)
{
	struct revfs_region *region = revfs_region_of(node);
	struct page *page;
	size_t done, step;

	revfs_region_clear(node, region->size, pos);
	for (done = 0; done < len; done += step) {
		cond_resched();
		step = revfs_page_part(pos + done, len - done);
		if (revfs_blob_is_zero(data, done, step))
			continue;
		page = revfs_region_page(node, (pos + done) >> PAGE_SHIFT);
		if (IS_ERR(page)) {
			revfs_region_trim(node, pos >> PAGE_SHIFT, (pos + done) >> PAGE_SHIFT);
			return PTR_ERR(page);
		}
	}
	for (done = 0; done < len; done += step) {
		step = revfs_page_part(pos + done, len - done);
		page = xa_load(&region->pages, (pos + done) >> PAGE_SHIFT);
		if (page)
			revfs_blob_copy(page_address(page) + offset_in_page(pos + done), data, done,
					step);
		cond_resched();
	}
	revfs_region_set_size(node, max_t(loff_t, region->size, pos + len));
	return 0;
}

/* Like revfs_stored_write(), for a binary file. */
int revfs_region_write(struct revfs_node *node, const struct revfs_blob *data, loff_t pos,
		       bool replace)
{
	int err = revfs_region_fill(node, data, pos, data->len);

	if (err)
		return err;
	if (replace) {
		revfs_region_clear(node, 0, pos);
		revfs_region_cut(node, pos + data->len);
	}
	revfs_stored_changed(node, replace);
	return 0;
}

/* Like revfs_stored_resize(), for a binary file. */
void revfs_region_resize(struct revfs_node *node, loff_t size, bool replace)
{
	if (replace)
		revfs_region_clear(node, 0, size);
	revfs_region_cut(node, size);
	revfs_stored_changed(node, true);
}

void revfs_region_copy(struct revfs_node *node, char *to, loff_t pos, size_t len)
{
	for (size_t done = 0, step; done < len; done += step) {
		struct page *page = xa_load(&revfs_region_of(node)->pages,
					    (pos + done) >> PAGE_SHIFT);

		step = revfs_page_part(pos + done, len - done);
		memcpy(to + done, page_address(page ?: ZERO_PAGE(0)) + offset_in_page(pos + done),
		       step);
		cond_resched();
	}
}

/*
 * Read up to @len bytes. Each piece is taken under the mutex, so that a register is read
 * whole, and copied out unlocked, since the buffer may be a mapping of this very file.
 */
ssize_t revfs_region_read(struct revfs_node *node, loff_t *pos, size_t len, struct iov_iter *to)
{
	size_t room = min_t(size_t, len, REVFS_VIEW_IO_MAX), done = 0, step, copied;
	char *piece = kmalloc(room, GFP_KERNEL_ACCOUNT);

	if (!piece)
		return -ENOMEM;
	do {
		revfs_fake_lock(node);
		step = min(len - done, room);
		step = clamp_t(loff_t, revfs_region_of(node)->size - *pos, 0, step);
		revfs_region_copy(node, piece, *pos, step);
		revfs_fake_unlock(node);
		copied = copy_to_iter(piece, step, to);
		*pos += copied;
		done += copied;
	} while (step && copied == step && done < len && !fatal_signal_pending(current));
	kfree(piece);
	return step && !done ? -EFAULT : done;
}

/* The result of SEEK_DATA or SEEK_HOLE from a position inside the region. */
static loff_t revfs_region_find(struct revfs_node *node, loff_t pos, int whence)
{
	struct revfs_region *region = revfs_region_of(node);
	unsigned long index = pos >> PAGE_SHIFT;

	if (whence == SEEK_HOLE) {
		for (; xa_load(&region->pages, index); index++)
			cond_resched();
		return clamp((loff_t)index << PAGE_SHIFT, pos, region->size);
	}
	if (!xa_find(&region->pages, &index, (region->size - 1) >> PAGE_SHIFT, XA_PRESENT))
		return -ENXIO;
	return max((loff_t)index << PAGE_SHIFT, pos);
}

/*
 * Turn a SEEK_DATA or SEEK_HOLE inside a binary file into a SEEK_SET, for the VFS's helpers
 * to carry out. Any other seek stays as it is. Returns 0 or -ENXIO.
 */
int revfs_region_seek(struct revfs_node *node, loff_t *pos, int *whence)
{
	if (*whence != SEEK_DATA && *whence != SEEK_HOLE)
		return 0;
	revfs_fake_lock(node);
	if (*pos >= 0 && *pos < revfs_region_of(node)->size) {
		*pos = revfs_region_find(node, *pos, *whence);
		*whence = SEEK_SET;
	}
	revfs_fake_unlock(node);
	return *pos < 0 ? -ENXIO : 0;
}

/* A mapping that can never write gets the zero page for a hole, so readers cannot fill the tree. */
static struct page *revfs_page_to_map(struct revfs_node *node, struct vm_fault *vmf)
{
	struct revfs_region *region = revfs_region_of(node);
	unsigned long nr_pages = region->nr_pages;
	struct page *page;

	if (vmf->pgoff >= DIV_ROUND_UP_ULL(region->size, PAGE_SIZE))
		return ERR_PTR(-ENXIO);
	if (vmf->vma->vm_flags & VM_MAYWRITE)
		page = revfs_region_page(node, vmf->pgoff);
	else
		page = xa_load(&region->pages, vmf->pgoff);
	if (region->nr_pages != nr_pages)
		revfs_region_show_blocks(node);
	region->mapped = true;
	region->holes_mapped |= !page;
	return page ?: ZERO_PAGE(vmf->address);
}

int revfs_region_mmap(struct file *filp, struct vm_area_struct *vma,
		      const struct vm_operations_struct *ops)
{
	int err;

	if (!revfs_is_binary(revfs_node_of(file_inode(filp))))
		return -ENODEV;
	err = revfs_map_frames(vma, i_size_read(file_inode(filp)));
	if (!err)
		vma->vm_ops = ops;
	return err;
}

vm_fault_t revfs_region_fault(struct vm_fault *vmf)
{
	struct revfs_node *node = revfs_node_of(file_inode(vmf->vma->vm_file));
	struct page *page;
	vm_fault_t ret;

	revfs_fake_lock(node);
	page = revfs_page_to_map(node, vmf);
	if (IS_ERR(page))
		ret = vmf_error(PTR_ERR(page));
	else
		ret = vmf_insert_pfn(vmf->vma, vmf->address, page_to_pfn(page));
	revfs_fake_unlock(node);
	return ret;
}

/*
 * The node has no inode left, and so no mappings. This sleeps, which a provider's
 * revfs_put() must not; but no provider can hold a fake file. A worker would give the
 * memory back late, and a cgroup that removes one large file to make another could run out.
 */
void revfs_region_free(struct revfs_node *node)
{
	struct xarray *pages = &revfs_as_fake(node)->region.pages;
	unsigned long index;
	struct page *page;

	might_sleep();
	/* A node whose allocation has failed has not set up the array's lock. */
	if (xa_empty(pages))
		return;
	xa_for_each(pages, index, page)
		revfs_region_drop(node, index);
	xa_destroy(pages);
}
