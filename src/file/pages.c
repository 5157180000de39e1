// SPDX-License-Identifier: GPL-2.0
/*
 * Large stored values, whose versions share pages.
 *
 * Such a value is a tree of tables. The slots of a table of height 1 point to
 * pages, and those of a higher table to lower tables. An empty slot reads as
 * zeros. Tables and pages are counted, so a new version copies only the pages
 * that a write touches and the tables above them, and shares all the rest.
 * An xarray cannot do this: its nodes belong to one array.
 *
 * Past the end of the present version, its last page holds zeros. So the value
 * can grow without copying that page, and can be appended to in place.
 */
#include <linux/mm.h>
#include <linux/uio.h>

#include "file/blob.h"

/* The longest stored value that is a flat blob. */
#define REVFS_FLAT_MAX		(PAGE_SIZE - sizeof(struct revfs_blob))

/* Each slot of a table of @height covers 1 << this many bytes. */
static unsigned int revfs_slot_shift(unsigned int height)
{
	return PAGE_SHIFT + (height - 1) * REVFS_TABLE_SHIFT;
}

static void *revfs_slot_at(const struct revfs_blob *table, size_t pos)
{
	size_t index = pos >> revfs_slot_shift(table->height);

	return revfs_table_of(table)->slots[index % REVFS_TABLE_SLOTS];
}

/* The page with byte @pos, or NULL for a hole. Sets *@shared if anyone else can reach the page. */
static struct page *revfs_page_at(const struct revfs_blob *table, size_t pos, bool *shared)
{
	struct page *page;

	*shared = refcount_read(&table->ref) > 1;
	while (table->height > 1) {
		table = revfs_slot_at(table, pos);
		if (!table)
			return NULL;
		*shared |= refcount_read(&table->ref) > 1;
	}
	page = revfs_slot_at(table, pos);
	*shared |= page && page_ref_count(page) > 1;
	return page;
}

/* The page that holds byte @pos, which for a hole is the zero page. */
struct page *revfs_table_page(const struct revfs_blob *table, size_t pos)
{
	bool shared;

	return revfs_page_at(table, pos, &shared) ?: ZERO_PAGE(0);
}

/* The address of byte @pos. Lowers *@len to the number of bytes that follow it in one piece. */
const char *revfs_blob_span(const struct revfs_blob *blob, size_t pos, size_t *len)
{
	if (!blob->height)
		return blob->data + pos;
	*len = min_t(size_t, *len, PAGE_SIZE - offset_in_page(pos));
	return page_address(revfs_table_page(blob, pos)) + offset_in_page(pos);
}

void revfs_blob_copy(char *to, const struct revfs_blob *blob, size_t pos, size_t len)
{
	for (size_t done = 0, step; done < len; done += step) {
		const char *bytes;

		step = len - done;
		bytes = revfs_blob_span(blob, pos + done, &step);
		memcpy(to + done, bytes, step);
	}
}

/*
 * Where @len bytes can be written at @pos without a new version, or NULL. They
 * must fit in one piece of the blob's memory, and either follow the end or be in
 * a piece that no reader has. The caller keeps readers from taking new references.
 */
char *revfs_blob_room(struct revfs_blob *blob, size_t pos, size_t len)
{
	bool shared = refcount_read(&blob->ref) > 1;
	struct page *page;
	char *room = NULL;

	if (!blob->height) {
		if (pos <= blob->len && pos + len <= revfs_blob_capacity(blob->len))
			room = blob->data + pos;
	} else if (pos + len <= PAGE_ALIGN(blob->len) && offset_in_page(pos) + len <= PAGE_SIZE) {
		page = revfs_page_at(blob, pos, &shared);
		if (page)
			room = page_address(page) + offset_in_page(pos);
	}
	return shared && pos < blob->len ? NULL : room;
}

/* Write bytes @start to @end of the new version to @to. */
static int revfs_build_bytes(const struct revfs_edit *edit, char *to, size_t start, size_t end)
{
	size_t kept = clamp(edit->kept, start, end);
	size_t first = clamp(edit->pos, start, end);
	size_t last = clamp(edit->pos + edit->data_len, start, end);

	if (first > start || last < end) {
		revfs_blob_copy(to, edit->base, start, kept - start);
		memset(to + (kept - start), 0, end - kept);
	}
	if (edit->from)
		return copy_from_iter_full(to, last - first, edit->from) ? 0 : -EFAULT;
	revfs_blob_copy(to + (first - start), edit->data, first - edit->pos, last - first);
	return 0;
}

static struct page *revfs_build_page(const struct revfs_edit *edit, size_t start)
{
	struct page *page;
	int err;

	/* If the data fills this page and is aligned with it, share the data's own page. */
	if (edit->data && PAGE_ALIGNED(edit->pos) && start >= edit->pos &&
	    start + PAGE_SIZE <= edit->pos + edit->data_len) {
		page = revfs_table_page(edit->data, start - edit->pos);
		get_page(page);
		return page;
	}
	page = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!page)
		return ERR_PTR(-ENOMEM);
	err = revfs_build_bytes(edit, page_address(page), start, start + PAGE_SIZE);
	if (!err)
		return page;
	put_page(page);
	return ERR_PTR(err);
}

static struct revfs_blob *revfs_build_table(const struct revfs_edit *edit, struct revfs_blob *old,
					    unsigned int height, size_t start);

/*
 * The slot for the bytes from @start on, in a table of @height. @old is what the
 * base has for them: a page, a table that is lower than @height, or NULL.
 */
static void *revfs_build_slot(const struct revfs_edit *edit, void *old, unsigned int height,
			      size_t start)
{
	size_t end = start + BIT(revfs_slot_shift(height));
	bool written = start < edit->pos + edit->data_len && end > edit->pos;
	struct revfs_blob *table = old;

	if (!written && start >= edit->kept)
		return NULL;
	/* Share what is neither written nor cut, if the base has it in the same shape. */
	if (!written && edit->base->height &&
	    (end <= edit->kept || edit->kept == edit->base->len)) {
		if (!old)
			return NULL;
		if (height == 1) {
			get_page(old);
			return old;
		}
		/* Never share the top table: eviction would empty it under the new version. */
		if (table->height == height - 1 && table != edit->base) {
			refcount_inc(&table->ref);
			return table;
		}
	}
	if (height == 1)
		return revfs_build_page(edit, start);
	return revfs_build_table(edit, table, height - 1, start);
}

/* @old is the base's table for the same bytes, or NULL. If the value has grown, it may be lower. */
static struct revfs_blob *revfs_build_table(const struct revfs_edit *edit, struct revfs_blob *old,
					    unsigned int height, size_t start)
{
	struct revfs_blob *table = revfs_table_alloc(height, edit->len);

	if (!table)
		return ERR_PTR(-ENOMEM);
	for (int i = 0; i < REVFS_TABLE_SLOTS && start < edit->len; i++) {
		void *slot = i ? NULL : old;

		if (old && old->height == height)
			slot = revfs_table_of(old)->slots[i];
		slot = revfs_build_slot(edit, slot, height, start);
		if (IS_ERR(slot)) {
			revfs_table_free(table);
			return slot;
		}
		revfs_table_of(table)->slots[i] = slot;
		start += BIT(revfs_slot_shift(height));
	}
	cond_resched();
	return table;
}

/* A blob with the result of @edit, which is not empty; or an ERR_PTR. */
struct revfs_blob *revfs_blob_edit(const struct revfs_edit *edit)
{
	struct revfs_blob *blob = edit->kept && edit->base->height ? edit->base : NULL;
	unsigned int height;
	int err;

	if (edit->data && edit->data_len == edit->len) {
		refcount_inc(&edit->data->ref);
		return edit->data;
	}
	if (edit->len > REVFS_FLAT_MAX) {
		/* The lowest table that reaches the last page. */
		height = 1 + ilog2(((edit->len - 1) >> PAGE_SHIFT) | 1) / REVFS_TABLE_SHIFT;
		while (blob && blob->height > height)
			blob = revfs_table_of(blob)->slots[0];
		return revfs_build_table(edit, blob, height, 0);
	}
	blob = revfs_blob_alloc(edit->len);
	if (!blob)
		return ERR_PTR(-ENOMEM);
	err = revfs_build_bytes(edit, blob->data, 0, edit->len);
	if (!err)
		return blob;
	revfs_blob_put(blob);
	return ERR_PTR(err);
}

/* A blob with the next @len bytes of @from, or an ERR_PTR. @len is not 0. */
struct revfs_blob *revfs_blob_from_iter(struct iov_iter *from, size_t len)
{
	return revfs_blob_edit(&(struct revfs_edit){ .from = from, .data_len = len, .len = len });
}

/* Whether @blob, from revfs_blob_from_iter(), has at most a page, and no value has taken it up. */
bool revfs_blob_can_refill(const struct revfs_blob *blob)
{
	bool shared = refcount_read(&blob->ref) > 1;

	if (blob->height)
		revfs_page_at(blob, 0, &shared);
	return blob->len <= PAGE_SIZE && !shared;
}

/* Like revfs_blob_from_iter(), but reuse or free @blob, which is NULL or can be refilled. */
struct revfs_blob *revfs_blob_refill(struct revfs_blob *blob, struct iov_iter *from, size_t len)
{
	if (!blob || blob->len != len) {
		revfs_blob_put(blob);
		return revfs_blob_from_iter(from, len);
	}
	if (copy_from_iter_full((char *)revfs_blob_span(blob, 0, &len), len, from))
		return blob;
	revfs_blob_put(blob);
	return ERR_PTR(-EFAULT);
}
