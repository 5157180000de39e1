// SPDX-License-Identifier: GPL-2.0
/* The memory that holds values. */
#include <linux/mm.h>
#include <linux/revfs.h>
#include <linux/slab.h>
#include <linux/uio.h>

#include "file/blob.h"

/*
 * The room in a flat blob that holds @len bytes. It is the same for every longer
 * length that fits, so a blob need not record it, and it grows geometrically,
 * which makes appending cost amortised constant time.
 */
size_t revfs_blob_capacity(size_t len)
{
	size_t size = sizeof(struct revfs_blob) + len;

	if (size <= 4 * PAGE_SIZE)
		size = roundup_pow_of_two(size);
	else
		size = round_up(size, rounddown_pow_of_two(size) / 4);
	return size - sizeof(struct revfs_blob);
}

/* Allocate a flat blob with one reference, or return NULL. The caller fills ->data. */
struct revfs_blob *revfs_blob_alloc(size_t len)
{
	struct revfs_blob *blob;

	blob = kvmalloc(struct_size(blob, data, revfs_blob_capacity(len)),
			GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!blob)
		return NULL;
	blob->height = 0;
	refcount_set(&blob->ref, 1);
	blob->len = len;
	return blob;
}

void revfs_blob_put(struct revfs_blob *blob)
{
	if (!blob || !refcount_dec_and_test(&blob->ref))
		return;
	if (blob->height)
		revfs_table_free(blob);
	else
		kvfree(blob);
}

/* Make @version a copy of @data. */
int revfs_version_set(struct revfs_version *version, const void *data, size_t len)
{
	bool small = len <= sizeof(version->small);

	version->len = len;
	version->blob = small ? NULL : revfs_blob_alloc(len);
	if (!small && !version->blob)
		return -ENOMEM;
	memcpy(small ? version->small : version->blob->data, data, len);
	return 0;
}

/*
 * Give a reader a copy of a flat blob that another task has paid for. Only a table can be
 * evicted, so readers could otherwise keep any number of old versions at the writer's expense.
 * A reader that has no memory even for the copy is about to be killed, and keeps the original.
 */
void revfs_version_unshare(struct revfs_version *version)
{
	struct revfs_blob *copy;

	if (version->len <= REVFS_SMALL_VALUE || version->blob->height)
		return;
	copy = revfs_blob_alloc(version->len);
	if (!copy)
		return;
	memcpy(copy->data, version->blob->data, version->len);
	revfs_blob_put(version->blob);
	version->blob = copy;
}

/*
 * Like copy_to_iter(), from the bytes of @blob at @pos. Gives -ESTALE if the blob has been
 * evicted before the first byte. @blob may be NULL if @len is 0.
 */
ssize_t revfs_blob_to_iter(struct revfs_blob *blob, size_t pos, size_t len, struct iov_iter *to)
{
	size_t done = 0;

	if (len && !blob->height)
		return copy_to_iter(blob->data + pos, len, to);
	while (done < len && iov_iter_count(to)) {
		size_t offset = offset_in_page(pos + done), copied;
		size_t step = min_t(size_t, len - done, PAGE_SIZE - offset);
		struct page *page = revfs_table_get_page(blob, pos + done);

		if (!page)
			return done ? done : -ESTALE;
		copied = copy_to_iter(page_address(page) + offset, step, to);
		put_page(page);
		done += copied;
		if (copied < step)
			break;
		cond_resched();
	}
	return done;
}

/*
 * @m prints into @version, and has run out of room. Start again with at least @size
 * bytes. After a failure the version holds nothing.
 */
int revfs_version_grow(struct revfs_version *version, struct seq_file *m, size_t size)
{
	revfs_version_put(version);
	version->blob = NULL;
	if (m->size > REVFS_TEXT_MAX)
		return -EFBIG;
	m->size = min_t(size_t, revfs_blob_capacity(size), REVFS_TEXT_MAX + 1);
	m->count = 0;
	version->blob = revfs_blob_alloc(m->size);
	if (!version->blob)
		return -ENOMEM;
	m->buf = version->blob->data;
	return 0;
}

/* Copy the first @len bytes. Returns 0, -EFAULT, or -ESTALE if the blob has been evicted. */
int revfs_blob_to_user(void __user *to, struct revfs_blob *blob, size_t len)
{
	if (!blob->height)
		return copy_to_user(to, blob->data, len) ? -EFAULT : 0;
	for (size_t pos = 0; pos < len; pos += PAGE_SIZE) {
		struct page *page = revfs_table_get_page(blob, pos);
		size_t left;

		if (!page)
			return -ESTALE;
		left = copy_to_user(to + pos, page_address(page),
				    min_t(size_t, len - pos, PAGE_SIZE));
		put_page(page);
		if (left)
			return -EFAULT;
		cond_resched();
	}
	return 0;
}
