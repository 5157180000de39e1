// SPDX-License-Identifier: GPL-2.0
/* Fake files: their life, and their change from text to binary and back. */
#include "fake/serve.h"

#define REVFS_REGION_SCAN_MAX	SZ_16M

struct revfs_node *revfs_fake_alloc(struct revfs_dir *dir, const struct revfs_desc *desc)
{
	struct revfs_node *node;

	node = revfs_stored_alloc(dir, &revfs_fake_kind.kind, sizeof(struct revfs_fake), desc);
	if (!IS_ERR(node)) {
		mutex_init(&revfs_as_fake(node)->mutex);
		xa_init_flags(&revfs_as_fake(node)->region.pages, XA_FLAGS_ACCOUNT);
	}
	return node;
}

void revfs_fake_lock(struct revfs_node *node)
{
	mutex_lock(&revfs_as_fake(node)->mutex);
}

void revfs_fake_unlock(struct revfs_node *node)
{
	mutex_unlock(&revfs_as_fake(node)->mutex);
}

/* Switch the file between text and binary. revfs_fake_form() explains the order. */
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

/* The caller of either conversion holds the mutex. A failure changes nothing. */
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

int revfs_fake_make_text(struct revfs_node *node, size_t max_len)
{
	loff_t size = revfs_as_fake(node)->region.size;
	struct revfs_blob *flat;
	int err;

	if (!revfs_is_binary(node))
		return 0;
	if (size) {
		flat = revfs_region_to_blob(node, max_len);
		if (IS_ERR(flat))
			return PTR_ERR(flat);
		/* Copy the bytes again, because a long stored value has to be a table of pages. */
		err = revfs_write_kvecs(node, false, 0, &(struct kvec){ flat->data, size }, 1,
					size);
		revfs_blob_put(flat);
		if (err)
			return err;
	}
	revfs_change_form(node);
	revfs_region_resize(node, 0, false);
	return 0;
}

/* The error for a scan through a view, or 0. A scan must not wait, so it makes no request. */
static int revfs_view_refusal(const struct revfs_node *node)
{
	struct revfs_service *service = READ_ONCE(revfs_as_fake(node)->services[REVFS_READS]);
	int err = revfs_chosen_error(node, REVFS_READS);

	if (!(READ_ONCE(node->mode) & 0444))
		return -EACCES;
	if (err || !service)
		return err;
	return service == REVFS_ABANDONED ? PTR_ERR(service) : -EAGAIN;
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

/* Take the whole value for a scan. */
static int revfs_fake_read(struct revfs_file *file, struct revfs_version *version)
{
	struct revfs_node *node = file->node;
	int err = file->scan->like_sysfs ? revfs_view_refusal(node) : 0;

	if (err)
		return err;
	revfs_fake_lock(node);
	revfs_stored_read(node, version);
	if (revfs_as_fake(node)->region.size) {
		version->blob = revfs_region_to_blob(node, revfs_region_scan_limit(node));
		version->len = revfs_as_fake(node)->region.size;
		err = PTR_ERR_OR_ZERO(version->blob);
	}
	if (revfs_found_vacated(node, version))
		err = -ENODEV;
	revfs_fake_unlock(node);
	revfs_vacate(node);
	return err;
}

/*
 * With no inode left, only a scan or a server's reply can hold the mutex. This may be
 * running under it, or in reclaim, so it cannot wait. Both try again when they unlock.
 */
static void revfs_fake_vacate(struct revfs_node *node)
{
	if (!mutex_trylock(&revfs_as_fake(node)->mutex))
		return;
	revfs_region_free(node);
	spin_lock(&node->lock);
	revfs_as_fake(node)->region.size = 0;
	spin_unlock(&node->lock);
	revfs_stored_vacate(node);
	revfs_fake_unlock(node);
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

/* ->max_size(), ->write() and ->resize() are for changes through the control mount. */
static u64 revfs_fake_max_size(const struct revfs_node *node)
{
	if (!revfs_is_binary(node))
		return READ_ONCE(revfs_tree_of(node)->max_value);
	return revfs_device_type(node) ? REVFS_DISK_MAX : REVFS_REGION_MAX;
}

static int revfs_fake_write(struct revfs_node *node, struct revfs_blob *data, loff_t pos,
			    bool replace)
{
	int err = revfs_is_binary(node) ? revfs_region_write(node, data, pos, replace) :
					  revfs_stored_write(node, data, pos, replace);

	if (!err)
		revfs_overwrite_taken(node, replace ? 0 : pos,
				      replace ? OFFSET_MAX : pos + data->len);
	return err;
}

static int revfs_fake_resize(struct revfs_node *node, loff_t size, bool replace)
{
	int err = 0;

	if (revfs_is_binary(node))
		revfs_region_resize(node, size, replace);
	else
		err = revfs_stored_resize(node, size, replace);
	if (!err)
		revfs_overwrite_taken(node, replace ? 0 : size, OFFSET_MAX);
	return err;
}

struct revfs_stored_kind revfs_fake_kind __ro_after_init = {
	.kind = {
		.type		= S_IFREG,
		.fops		= &revfs_control_fops,	/* a view uses revfs_view_fops */
		.size		= revfs_fake_size,
		.erased		= revfs_end_services,
		.vacate		= revfs_fake_vacate,
		.release	= revfs_fake_release,
		.read		= revfs_fake_read,
	},
	.lock		= revfs_fake_lock,
	.unlock		= revfs_fake_unlock,
	.max_size	= revfs_fake_max_size,
	.write		= revfs_fake_write,
	.resize		= revfs_fake_resize,
};

const struct revfs_feature revfs_fake_feature = {
	.kinds		= { &revfs_fake_kind.kind },
	.mount_types	= { &revfs_control_mount, &revfs_view_mount },
	.ioctls		= { { REVFS_IOC_OPEN_SERVER, REVFS_OPEN_SIZE_V0, revfs_open_server } },
};
