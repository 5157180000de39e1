// SPDX-License-Identifier: GPL-2.0
/*
 * Stored values: bytes that user space writes, published a whole version at a time.
 *
 * A write builds a new blob and swaps it in, so a reader sees the old version or
 * the new one and never holds up the writer. A write that no reader could notice
 * half done, such as an append, goes into the present blob instead.
 *
 * Readers copy a small value under RCU and write nothing. They take a reference
 * to a large one under node->lock, so it is freed as soon as its last user is done,
 * or sooner if its writer runs short of memory; see file/evict.c.
 */
#include "store/stored.h"

static bool revfs_is_small(size_t len)
{
	return len <= REVFS_SMALL_VALUE;
}

/* The caller holds node->lock, or the lock that orders the writers. */
static struct revfs_blob *revfs_stored_blob(const struct revfs_node *node)
{
	return rcu_dereference_protected(revfs_as_stored(node)->blob, true);
}

loff_t revfs_stored_size(const struct revfs_node *node)
{
	const struct revfs_blob *blob = revfs_stored_blob(node);

	return blob ? blob->len : 0;
}

static __always_inline void revfs_take_small(struct revfs_version *version,
					     const struct revfs_blob *blob)
{
	version->blob = NULL;
	/* Pairs with revfs_write_in_place(): the bytes below this length are there. */
	version->len = blob ? smp_load_acquire(&blob->len) : 0;
	if (blob)
		memcpy(version->small, blob->data, version->len);
}

static noinline void revfs_stored_read_locked(struct revfs_stored *stored,
					      struct revfs_version *version)
{
	struct revfs_blob *blob;

	spin_lock(&stored->node.lock);
	blob = revfs_stored_blob(&stored->node);
	version->epoch = revfs_stored_epoch(&stored->node);
	if (stored->large) {
		refcount_inc(&blob->ref);
		version->blob = blob;
		version->len = blob->len;
	} else {
		revfs_take_small(version, blob);
	}
	spin_unlock(&stored->node.lock);
	revfs_version_unshare(version);
}

static __always_inline void __revfs_stored_read(struct revfs_node *node,
						struct revfs_version *version)
{
	struct revfs_stored *stored = revfs_as_stored(node);
	struct revfs_blob *blob;
	bool small;

	rcu_read_lock();
	version->epoch = raw_seqcount_begin(&stored->epoch);
	blob = rcu_dereference(stored->blob);
	/*
	 * A large blob may have been freed already. Within an epoch ->large is only
	 * ever set, and before the blob is; pairs with revfs_stored_publish().
	 */
	smp_rmb();
	small = !READ_ONCE(stored->large) && !read_seqcount_retry(&stored->epoch, version->epoch);
	if (likely(small))
		revfs_take_small(version, blob);
	rcu_read_unlock();
	if (unlikely(!small))
		revfs_stored_read_locked(stored, version);
}

/* Take the present version, with the epoch that it belongs to. */
void revfs_stored_read(struct revfs_node *node, struct revfs_version *version)
{
	__revfs_stored_read(node, version);
}

static void revfs_small_blob_free(struct rcu_head *rcu)
{
	kfree(container_of(rcu, struct revfs_blob, rcu));
}

/* Let go of @blob, which is no longer the stored value. It may be NULL. */
static void revfs_stored_retire(struct revfs_blob *blob)
{
	if (blob && revfs_is_small(blob->len)) {
		revfs_defer(&blob->rcu, revfs_small_blob_free,
			    sizeof(*blob) + revfs_blob_capacity(blob->len));
		return;
	}
	if (blob && refcount_read(&blob->ref) > 1)
		revfs_blob_allow_eviction(blob);
	revfs_blob_put(blob);
}

/* Make @blob the value, or take note that it has been changed in place. */
static void revfs_stored_publish(struct revfs_stored *stored, struct revfs_blob *blob,
				 bool new_epoch)
{
	lockdep_assert_held(&stored->node.lock);

	if (new_epoch)
		write_seqcount_begin(&stored->epoch);
	WRITE_ONCE(stored->large, blob && !revfs_is_small(blob->len));
	rcu_assign_pointer(stored->blob, blob);
	if (new_epoch)
		write_seqcount_end(&stored->epoch);
	revfs_count_change(&stored->node);
	revfs_touch(&stored->node, true);
}

/* Make an edit, which cuts nothing off, in the present blob. False if it needs a new blob. */
static bool revfs_write_in_place(struct revfs_stored *stored, const struct revfs_edit *edit,
				 bool new_epoch)
{
	struct revfs_blob *blob = edit->base;
	char *room;

	/* Readers of a small blob hold no reference, so it takes only appends, and stays small. */
	if (!stored->large && (edit->pos < blob->len || !revfs_is_small(edit->len)))
		return false;
	spin_lock(&stored->node.lock);
	room = revfs_blob_room(blob, edit->pos, edit->data_len);
	if (room) {
		revfs_blob_copy(room, edit->data, 0, edit->data_len);
		/* Pairs with revfs_take_small(). */
		smp_store_release(&blob->len, edit->len);
		revfs_stored_publish(stored, blob, new_epoch);
	}
	spin_unlock(&stored->node.lock);
	return room;
}

static int revfs_write_new_blob(struct revfs_stored *stored, const struct revfs_edit *edit,
				bool new_epoch)
{
	struct revfs_blob *blob = edit->len ? revfs_blob_edit(edit) : NULL;

	if (IS_ERR(blob))
		return PTR_ERR(blob);
	spin_lock(&stored->node.lock);
	revfs_stored_publish(stored, blob, new_epoch);
	spin_unlock(&stored->node.lock);
	revfs_stored_retire(edit->base);
	return 0;
}

/*
 * Only the present version counts against the tree's size. Readers may keep
 * others, one for each open file; if those counted, readers could stop writers.
 */
static int revfs_stored_edit(struct revfs_node *node, const struct revfs_edit *edit, bool new_epoch)
{
	size_t old_len = revfs_stored_size(node), common = min(old_len, edit->len);
	struct revfs_stored *stored = revfs_as_stored(node);
	struct revfs_tree *tree = revfs_tree_of(node);
	int err;

	err = revfs_charge_bytes(tree, edit->len - common);
	if (err)
		return err;
	if (!edit->kept || !edit->data || !revfs_write_in_place(stored, edit, new_epoch))
		err = revfs_write_new_blob(stored, edit, new_epoch);
	revfs_uncharge_bytes(tree, (err ? edit->len : old_len) - common);
	if (!err)
		revfs_wake(node);
	return err;
}

/* Write @data at @pos; with @replace, as if the value had been empty. A failure changes nothing. */
int revfs_stored_write(struct revfs_node *node, struct revfs_blob *data, loff_t pos, bool replace)
{
	size_t kept = replace ? 0 : revfs_stored_size(node), end = pos + data->len;
	const struct revfs_edit edit = {
		.base = revfs_stored_blob(node),
		.kept = kept,
		.data = data,
		.pos = pos,
		.data_len = data->len,
		.len = max(kept, end),
	};

	/* A write across the end is no append: its tail makes no sense after the old bytes. */
	return revfs_stored_edit(node, &edit, replace || (pos < kept && end > kept));
}

/* Cut the value or pad it with zeros; with @replace, empty it first. A @len of 0 cannot fail. */
int revfs_stored_resize(struct revfs_node *node, loff_t len, bool replace)
{
	size_t old_len = replace ? 0 : revfs_stored_size(node);
	const struct revfs_edit edit = {
		.base = revfs_stored_blob(node),
		.kept = min_t(size_t, old_len, len),
		.len = len,
	};

	return revfs_stored_edit(node, &edit, replace || len < old_len);
}

/* Tell stat and pollers of a change to bytes that are kept elsewhere, in a region. */
void revfs_stored_changed(struct revfs_node *node, bool new_epoch)
{
	spin_lock(&node->lock);
	revfs_stored_publish(revfs_as_stored(node), revfs_stored_blob(node), new_epoch);
	spin_unlock(&node->lock);
	revfs_wake(node);
}

/* Like revfs_node_alloc(), for a kind whose struct begins with a struct revfs_stored. */
struct revfs_node *revfs_stored_alloc(struct revfs_dir *dir, const struct revfs_kind *kind,
				      size_t size, const struct revfs_desc *desc)
{
	struct revfs_node *node = revfs_node_alloc(dir, kind, size, desc);

	if (IS_ERR(node))
		return node;
	seqcount_spinlock_init(&revfs_as_stored(node)->epoch, &node->lock);
	node->readable = true;
	node->writable = true;
	return node;
}

void revfs_stored_drop(struct revfs_node *node)
{
	revfs_uncharge_bytes(revfs_tree_of(node), revfs_stored_size(node));
	revfs_stored_retire(revfs_stored_blob(node));
}

/* Like revfs_stored_drop(), while a scan may still be reading the value. */
void revfs_stored_vacate(struct revfs_node *node)
{
	struct revfs_blob *blob;

	spin_lock(&node->lock);
	blob = revfs_stored_blob(node);
	revfs_uncharge_bytes(revfs_tree_of(node), revfs_stored_size(node));
	revfs_stored_publish(revfs_as_stored(node), NULL, true);
	spin_unlock(&node->lock);
	revfs_stored_retire(blob);
}

static int revfs_stored_read_file(struct revfs_file *file, struct revfs_version *version)
{
	__revfs_stored_read(file->node, version);
	return revfs_found_vacated(file->node, version) ? -ENODEV : 0;
}

struct revfs_stored_kind revfs_stored_kind __ro_after_init = {
	.kind = {
		.type		= S_IFREG,
		.fops		= &revfs_stored_fops,
		.size		= revfs_stored_size,
		.vacate		= revfs_stored_vacate,
		.release	= revfs_stored_drop,
		.read		= revfs_stored_read_file,
	},
	.write	= revfs_stored_write,
	.resize	= revfs_stored_resize,
};
