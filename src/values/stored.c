// SPDX-License-Identifier: GPL-2.0
/*
 * Stored values: bytes that user space writes, published a whole version at a time.
 *
 * A change builds a new blob and swaps it in, so a reader sees the old version
 * or the new one and never holds up the writer. An append goes into the spare
 * room of the present blob, where no reader looks until the length is raised.
 */
#include "tree/tree.h"
#include "values/stored.h"

static bool revfs_stored_try_read(struct revfs_stored *stored, struct revfs_version *version)
{
	struct revfs_blob *blob = rcu_dereference(stored->blob);

	version->blob = NULL;
	/* Pairs with revfs_stored_publish(): the bytes below this length are there. */
	version->len = blob ? smp_load_acquire(&blob->len) : 0;
	if (version->len <= sizeof(version->small)) {
		if (blob)
			memcpy(version->small, blob->data, version->len);
		return true;
	}
	if (!refcount_inc_not_zero(&blob->ref))
		return false;
	version->blob = blob;
	return true;
}

/* Take the present version, with the epoch that it belongs to. */
void revfs_stored_read(struct revfs_node *node, struct revfs_version *version)
{
	struct revfs_stored *stored = revfs_as_stored(node);
	bool got;

	for (;;) {
		rcu_read_lock();
		version->epoch = read_seqcount_begin(&stored->epoch);
		got = revfs_stored_try_read(stored, version);
		got &= !read_seqcount_retry(&stored->epoch, version->epoch);
		rcu_read_unlock();
		if (got)
			return;
		revfs_version_put(version);
	}
}

/* Whether the value is @version with more appended, as a hint: read it to be sure. */
bool revfs_stored_has_grown(struct revfs_node *node, const struct revfs_version *version)
{
	struct revfs_blob *blob;
	bool grown;

	rcu_read_lock();
	grown = raw_read_seqcount(&revfs_as_stored(node)->epoch) == version->epoch;
	blob = rcu_dereference(revfs_as_stored(node)->blob);
	grown &= blob && READ_ONCE(blob->len) > version->len;
	rcu_read_unlock();
	return grown;
}

/* Stable for a writer. The lock that excludes the others is the caller's, who asserts it. */
static struct revfs_blob *revfs_stored_blob(struct revfs_node *node)
{
	return rcu_dereference_protected(revfs_as_stored(node)->blob, true);
}

/*
 * @blob is no longer the stored value. Readers may keep it, one version for
 * each open file, but if that counted against the limit they could stop writers.
 */
static void revfs_stored_retire(struct revfs_node *node, struct revfs_blob *blob)
{
	if (blob)
		revfs_uncharge_bytes(revfs_tree_of(node), blob->len);
	revfs_blob_put(blob);
}

/* Make @len bytes of @blob the value. They have been charged. */
static void revfs_stored_publish(struct revfs_node *node, struct revfs_blob *blob, size_t len,
				 bool appended)
{
	struct revfs_blob *old = revfs_stored_blob(node);

	spin_lock(&node->lock);
	if (!appended)
		write_seqcount_begin(&revfs_as_stored(node)->epoch);
	if (blob)	/* Pairs with revfs_stored_try_read(). */
		smp_store_release(&blob->len, len);
	rcu_assign_pointer(revfs_as_stored(node)->blob, blob);
	if (!appended)
		write_seqcount_end(&revfs_as_stored(node)->epoch);
	revfs_count_change(node);
	revfs_touch(node, true);
	spin_unlock(&node->lock);
	revfs_wake(node);
	if (old != blob)
		revfs_stored_retire(node, old);
}

/* Fill @to from @start to @end with what @from has there, and zeros past its end. */
static void revfs_blob_fill(struct revfs_blob *to, const struct revfs_blob *from, size_t start,
			    size_t end)
{
	size_t copied = clamp_t(size_t, from ? from->len : 0, start, end);

	if (copied > start)
		memcpy(to->data + start, from->data + start, copied - start);
	memset(to->data + copied, 0, end - copied);
}

/* Publish a version of @len bytes: @base, with @data (which may be NULL) put at @pos. */
static int revfs_stored_rewrite(struct revfs_node *node, struct revfs_blob *base, size_t len,
				struct revfs_blob *data, size_t pos)
{
	struct revfs_blob *old = revfs_stored_blob(node), *blob;
	size_t old_len = old ? old->len : 0, data_len = data ? data->len : 0;
	struct revfs_tree *tree = revfs_tree_of(node);
	bool appended = base == old && pos >= old_len && len >= old_len;
	bool in_place = appended && old && len <= revfs_blob_capacity(old_len);
	size_t charge = in_place ? len - old_len : len;
	int err;

	err = revfs_charge_bytes(tree, charge, in_place ? 0 : old_len);
	if (err)
		return err;
	if (!in_place && data_len == len) {
		blob = data;
	} else {
		blob = in_place ? old : revfs_blob_alloc(len);
		if (!blob) {
			revfs_uncharge_bytes(tree, charge);
			return -ENOMEM;
		}
		revfs_blob_fill(blob, base, in_place ? old_len : 0, pos);
		if (data)
			memcpy(blob->data + pos, data->data, data_len);
		revfs_blob_fill(blob, base, pos + data_len, len);
	}
	revfs_stored_publish(node, blob, len, appended);
	return 0;
}

/*
 * Write @data, which is not empty, at @pos; with @replace, as if the value had
 * been empty. This consumes @data. On failure the value is as it was.
 */
int revfs_stored_write(struct revfs_node *node, struct revfs_blob *data, size_t pos, bool replace)
{
	struct revfs_blob *base = replace ? NULL : revfs_stored_blob(node);
	size_t len = max_t(size_t, base ? base->len : 0, pos + data->len);
	int err = revfs_stored_rewrite(node, base, len, data, pos);

	if (revfs_stored_blob(node) != data)
		kvfree(data);
	return err;
}

/* Cut the value, or pad it with zeros; @replace is as above. Emptying it cannot fail. */
int revfs_stored_resize(struct revfs_node *node, size_t len, bool replace)
{
	struct revfs_blob *base = replace ? NULL : revfs_stored_blob(node);

	if (len)
		return revfs_stored_rewrite(node, base, len, NULL, len);
	revfs_stored_publish(node, NULL, 0, false);
	return 0;
}

struct revfs_node *revfs_stored_alloc(struct revfs_dir *dir, const struct revfs_desc *desc)
{
	struct revfs_node *node;

	node = revfs_node_alloc(dir, REVFS_KIND_STORED, sizeof(struct revfs_stored), desc);
	if (!IS_ERR(node))
		seqcount_spinlock_init(&revfs_as_stored(node)->epoch, &node->lock);
	return node;
}

static loff_t revfs_stored_size(const struct revfs_node *node)
{
	const struct revfs_blob *blob = rcu_dereference_protected(revfs_as_stored(node)->blob,
								  lockdep_is_held(&node->lock));

	return blob ? blob->len : 0;
}

static void revfs_stored_drop(struct revfs_node *node)
{
	revfs_stored_retire(node, revfs_stored_blob(node));
}

static int revfs_stored_read_file(struct revfs_file *file, struct revfs_version *version)
{
	int err = -READ_ONCE(revfs_as_stored(file->node)->read_errno);

	if (!err)
		revfs_stored_read(file->node, version);
	return err;
}

const struct revfs_kind revfs_stored_kind = {
	.type		= S_IFREG,
	.access		= REVFS_AS_STORED,
	.size		= revfs_stored_size,
	.release	= revfs_stored_drop,
	.read		= revfs_stored_read_file,
};
