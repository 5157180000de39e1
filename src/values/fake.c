// SPDX-License-Identifier: GPL-2.0
/* Fake files: their life, a view's writes to them, and their change from text to binary. */
#include <linux/slab.h>
#include <linux/uio.h>

#include "serve/serve.h"
#include "values/fake.h"

#define REVFS_REGION_SCAN_MAX	SZ_16M

/* revfs_stored_alloc() sets up the rest. */
struct revfs_node *revfs_fake_alloc(struct revfs_dir *dir, const struct revfs_desc *desc)
{
	struct revfs_node *node;

	node = revfs_node_alloc(dir, REVFS_KIND_FAKE, sizeof(struct revfs_fake), desc);
	if (!IS_ERR(node)) {
		mutex_init(&revfs_as_fake(node)->mutex);
		xa_init_flags(&revfs_as_fake(node)->region.pages, XA_FLAGS_ACCOUNT);
	}
	return node;
}

static struct revfs_blob *revfs_blob_from_kvecs(const struct kvec *kvecs, int count, size_t len)
{
	struct iov_iter from;

	iov_iter_kvec(&from, WRITE, kvecs, count, len);
	return revfs_blob_from_iter(&from, len);
}

/*
 * How much of a view's write of text is stored, before a newline is added. A driver's
 * store() stops at a NUL, and its show() ends the value with one newline.
 */
size_t revfs_line_len(const char *buf, size_t len)
{
	len = strnlen(buf, len);
	return len && buf[len - 1] == '\n' ? len - 1 : len;
}

static int revfs_store_text(struct revfs_node *node, const char *buf, size_t len)
{
	struct kvec line[] = { { (void *)buf, revfs_line_len(buf, len) }, { "\n", 1 } };
	struct revfs_blob *data;
	int err;

	data = revfs_blob_from_kvecs(line, ARRAY_SIZE(line), line[0].iov_len + 1);
	if (IS_ERR(data))
		return PTR_ERR(data);
	err = revfs_stored_write(node, data, 0, true);
	revfs_blob_put(data);
	return err;
}

/* A view never changes a binary file's size. It may have been cut since the write began. */
static int revfs_store_binary(struct revfs_node *node, const char *buf, size_t len, loff_t pos)
{
	struct kvec bytes = { (void *)buf };
	struct revfs_blob *data;
	int err;

	bytes.iov_len = clamp_t(loff_t, revfs_as_fake(node)->region.size - pos, 0, len);
	if (!bytes.iov_len)
		return 0;
	data = revfs_blob_from_kvecs(&bytes, 1, bytes.iov_len);
	if (IS_ERR(data))
		return PTR_ERR(data);
	err = revfs_region_write(node, data, pos, false);
	revfs_blob_put(data);
	return err;
}

/* Take a write that came through the view @origin. */
int revfs_fake_store(struct revfs_node *node, const char *buf, size_t len, loff_t pos,
		     struct revfs_observer *origin)
{
	bool wanted;
	int err = 0;

	revfs_defer_throttle();
	revfs_lock_value(node);
	wanted = !revfs_as_fake(node)->keep && revfs_is_visible(node);
	if (wanted)
		err = revfs_is_binary(node) ? revfs_store_binary(node, buf, len, pos) :
					      revfs_store_text(node, buf, len);
	revfs_unlock_value(node);
	if (wanted && !err)
		revfs_announce_unlocked(REVFS_EV_MODIFY, node, origin);
	return err;
}

/* See revfs_fake_form(). */
static void revfs_change_form(struct revfs_node *node)
{
	struct revfs_fake *fake = revfs_as_fake(node);

	lockdep_assert_held(&fake->mutex);

	spin_lock(&node->lock);
	/* The new home is filled before this; pairs with revfs_fake_form(). */
	smp_store_release(&fake->form, fake->form + 1);
	spin_unlock(&node->lock);
	/* The old home is emptied after it; pairs with revfs_form_is_over(). */
	smp_wmb();
}

/* These two need the mutex. A failure changes nothing. */

int revfs_fake_make_binary(struct revfs_node *node)
{
	const struct revfs_blob *blob = rcu_dereference_protected(revfs_as_stored(node)->blob,
				lockdep_is_held(&revfs_as_fake(node)->mutex));
	int err;

	if (revfs_is_binary(node))
		return 0;
	err = blob ? revfs_region_fill(node, blob, 0, blob->len) : 0;
	if (err)
		return err;
	revfs_change_form(node);
	return revfs_stored_resize(node, 0, true);
}

/* A flat blob with the whole region, which is not empty; or an ERR_PTR. */
static struct revfs_blob *revfs_region_to_blob(struct revfs_node *node, size_t max_len)
{
	loff_t size = revfs_as_fake(node)->region.size;
	struct revfs_blob *blob;

	if (size > max_len)
		return ERR_PTR(-EFBIG);
	blob = revfs_blob_alloc(size);
	if (!blob)
		return ERR_PTR(-ENOMEM);
	revfs_region_copy(node, blob->data, 0, size);
	return blob;
}

static int revfs_store_region(struct revfs_node *node, size_t max_len)
{
	struct revfs_blob *data, *flat = revfs_region_to_blob(node, max_len);
	int err;

	if (IS_ERR(flat))
		return PTR_ERR(flat);
	/* A long stored value has to be a table of pages. */
	data = revfs_blob_from_kvecs(&(struct kvec){ flat->data, flat->len }, 1, flat->len);
	revfs_blob_put(flat);
	if (IS_ERR(data))
		return PTR_ERR(data);
	err = revfs_stored_write(node, data, 0, true);
	revfs_blob_put(data);
	return err;
}

int revfs_fake_make_text(struct revfs_node *node, size_t max_len)
{
	int err;

	if (!revfs_is_binary(node))
		return 0;
	err = revfs_as_fake(node)->region.size ? revfs_store_region(node, max_len) : 0;
	if (err)
		return err;
	revfs_change_form(node);
	revfs_region_resize(node, 0, false);
	return 0;
}

/* A scan may not be kept waiting, so it does not ask a server. */
static int revfs_view_refusal(const struct revfs_node *node)
{
	if (!(READ_ONCE(node->mode) & 0444))
		return -EACCES;
	return revfs_chosen_error(node, REVFS_READS) ?:
	       revfs_is_served(node, REVFS_READS) ? -EAGAIN : 0;
}

/*
 * The largest size at which a scan takes this binary file. A scan copies the holes too, and
 * they cost the tree nothing, so without a bound a few empty files could use up all memory.
 */
static size_t revfs_region_scan_limit(const struct revfs_node *node)
{
	u64 data = (u64)revfs_as_fake(node)->region.nr_pages << PAGE_SHIFT;

	return clamp_t(u64, 2 * data, PAGE_SIZE, REVFS_REGION_SCAN_MAX);
}

/* The whole value, for a scan. */
static int revfs_fake_read(struct revfs_file *file, struct revfs_version *version)
{
	struct revfs_node *node = file->node;
	int err = file->in_view ? revfs_view_refusal(node) : 0;

	if (err)
		return err;
	revfs_lock_value(node);
	revfs_stored_read(node, version);
	if (revfs_as_fake(node)->region.size) {
		version->blob = revfs_region_to_blob(node, revfs_region_scan_limit(node));
		version->len = revfs_as_fake(node)->region.size;
		err = PTR_ERR_OR_ZERO(version->blob);
	}
	revfs_unlock_value(node);
	return err;
}

static loff_t revfs_fake_size(const struct revfs_node *node)
{
	return revfs_is_binary(node) ? revfs_as_fake(node)->region.size : revfs_stored_size(node);
}

static void revfs_fake_release(struct revfs_node *node)
{
	revfs_region_free(node);
	revfs_stored_drop(node);
}

const struct revfs_kind revfs_fake_kind = {
	.type		= S_IFREG,
	.access		= REVFS_AS_FAKE,
	.size		= revfs_fake_size,
	.erased		= revfs_end_services,
	.release	= revfs_fake_release,
	.read		= revfs_fake_read,
};
