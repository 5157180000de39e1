// SPDX-License-Identifier: GPL-2.0
/*
 * Lookup and revalidation.
 *
 * ->d_time is the dentry's stamp: its node's revision if it is positive, its
 * directory's if it is negative. The invariant is that a dentry is hashed,
 * moved and stamped only under the lock of the directory that the answer came
 * from, so a stamp that matches always vouches for the dentry's present name.
 *
 * That is why d_splice_alias() and d_move() are called with the lock held.
 * After it was dropped, a move through another mount could slip in, and the
 * dentry would carry a current stamp to an old name.
 */
#include "core/trace.h"
#include "vfs/revalidate.h"

/* Record that the dentry's name in @dir is @node, or with NULL that it is absent. */
void revfs_stamp(struct dentry *dentry, const struct revfs_dir *dir, const struct revfs_node *node)
{
	lockdep_assert_held(&dir->rwsem);

	WRITE_ONCE(dentry->d_time, node ? node->rev : dir->rev);
}

static bool revfs_check_stamp(const struct dentry *dentry)
{
	bool current_stamp;

	rcu_read_lock();
	current_stamp = revfs_stamp_is_current(dentry);
	rcu_read_unlock();
	return current_stamp;
}

static struct dentry *revfs_find_alias(struct revfs_super *super, struct revfs_node *node)
{
	struct inode *inode = revfs_ifind(super, node);
	struct dentry *dentry = inode ? d_find_any_alias(inode) : NULL;

	iput(inode);
	return dentry;
}

/*
 * A directory's dentry must leave its old name before the move returns. Later,
 * a walker could find it there just as d_splice_alias() moved and stamped it
 * for the new name, and before 6.14 ->d_revalidate() cannot tell which name a
 * walker asked for. Dentries of files never move that way.
 *
 * The dentry is only unhashed. What is mounted on it and below it stays, and comes
 * along when a lookup of the new name moves the dentry there. A directory that is not
 * visible, as in a change of tag, loses its mounts.
 */
void revfs_settle(struct revfs_super *super, struct revfs_node *node)
{
	struct dentry *dentry = revfs_find_alias(super, node);

	if (dentry && !revfs_check_stamp(dentry)) {
		if (revfs_is_visible(node)) {
			d_drop(dentry);
			revfs_shrink_below(dentry);
		} else {
			revfs_drop_dentry(dentry);
		}
	}
	dput(dentry);
}

/*
 * d_splice_alias() could not move a directory's old dentry to its new name, and
 * during a rename across directories it never can. If only cached names below it
 * keep the old dentry alive, freeing those frees it, and the VFS's retry works.
 * Do not unhash it: another walker may have just moved it to the right place.
 */
static void revfs_unstick(struct revfs_super *super, struct revfs_node *node)
{
	struct dentry *dentry = revfs_find_alias(super, node);

	if (dentry)
		revfs_shrink_below(dentry);
	dput(dentry);
}

/* The inode number that @name has in @dir, or 0 if nothing is visible there. Does not sleep. */
static u64 revfs_visible_ino(struct revfs_dir *dir, const void *tag, const struct qstr *name)
{
	int index = revfs_lazy_find(dir, name->name, name->len);
	const struct revfs_node *node;

	if (revfs_has_left(dir, tag))
		return 0;
	if (index >= 0) {
		const struct revfs_lazy_ops *lazy = revfs_lazy_ops_of(&dir->node);

		return lazy->is_visible(dir, index) ? revfs_lazy_ino(dir, index) : 0;
	}
	node = revfs_index_find(dir, tag, name->name, name->len);
	return node && revfs_is_visible(node) ? node->ino : 0;
}

/*
 * The visible node with this name, or NULL, or an ERR_PTR. Only a lazy child's is held.
 * A lazy child is a field of an object, and ->get() may make its node; see object/lazy.c.
 */
static struct revfs_node *revfs_find_visible(struct revfs_dir *dir, const void *tag,
					     const struct qstr *name)
{
	int index = revfs_lazy_find(dir, name->name, name->len);
	struct revfs_node *node;

	if (revfs_has_left(dir, tag))
		return NULL;
	if (index >= 0) {
		const struct revfs_lazy_ops *lazy = revfs_lazy_ops_of(&dir->node);

		return lazy->is_visible(dir, index) ? lazy->get(dir, index) : NULL;
	}
	node = revfs_index_find(dir, tag, name->name, name->len);
	return node && revfs_is_visible(node) ? node : NULL;
}

/* Look the name up again. Returns 1 if the dentry is right, 0 if not, -EAGAIN if it has moved. */
static int revfs_restamp(struct dentry *dentry, struct dentry *parent)
{
	struct revfs_dir *dir = revfs_dir_of(d_inode(parent));
	struct revfs_node *node = NULL;
	struct inode *inode;
	u64 ino;
	int ret;

	lockdep_assert_held(&dir->rwsem);

	/* A rename or another walker may have stamped it while we waited for the lock. */
	if (revfs_check_stamp(dentry))
		return 1;
	spin_lock(&dentry->d_lock);
	if (dentry->d_parent == parent) {
		inode = d_inode(dentry);
		node = inode ? revfs_node_of(inode) : NULL;
		ino = revfs_visible_ino(dir, revfs_origin(d_inode(parent))->tag, &dentry->d_name);
		/* Same number, same node: none is reused, and an inode pins a lazy node. */
		ret = ino == revfs_ino(node);
		if (ret) {
			revfs_stamp(dentry, dir, node);
			this_cpu_inc(revfs_super_of(dentry->d_sb)->counters->restamps);
		}
		trace_revfs_revalidate_miss(dentry->d_sb, dir->node.ino, dentry->d_name.name,
					    ino, ret);
	} else {
		ret = -EAGAIN;
	}
	spin_unlock(&dentry->d_lock);
	if (ret == 1 && node)
		revfs_exempt(dentry, dir);
	return ret;
}

int revfs_revalidate_ref(struct dentry *dentry)
{
	int ret = revfs_check_stamp(dentry) ? 1 : -EAGAIN;

	while (ret == -EAGAIN) {
		struct dentry *parent = dget_parent(dentry);
		struct revfs_dir *dir = revfs_dir_of(d_inode(parent));

		down_read(&dir->rwsem);
		ret = revfs_restamp(dentry, parent);
		up_read(&dir->rwsem);
		dput(parent);
	}
	if (ret || !revfs_is_dir_dentry(dentry))
		return ret;
	/*
	 * The VFS would drop the dentry too. But it would not close the shrink gate, and
	 * would detach the mounts of a directory whose move has not come to revfs_settle().
	 */
	if (revfs_is_visible(revfs_node_of(d_inode(dentry))) && revfs_is_shown(d_inode(dentry)))
		d_drop(dentry);
	else
		revfs_drop_dentry(dentry);
	return 0;
}

/*
 * Whether to free a dentry whose last user has gone. Removing a directory frees only the
 * unused dentries in it. A miss, or a file's old name, that was in use just then would
 * stay cached out of everyone's reach, and keep the directory's inode. That would hold up
 * IN_DELETE_SELF, and keep the directory counted against nr_inodes=.
 */
int revfs_d_delete(const struct dentry *dentry)
{
	return READ_ONCE(revfs_node_of(d_inode(dentry->d_parent))->state) == REVFS_STATE_DEAD;
}

/* The lookup has found @node: put it in the dcache. Returns as d_splice_alias(). */
static struct dentry *revfs_cache_name(struct dentry *dentry, struct revfs_dir *dir,
				       struct revfs_node *node)
{
	struct dentry *alias;

	revfs_stamp(dentry, dir, node);
	alias = d_splice_alias(revfs_iget(revfs_super_of(dentry->d_sb), node), dentry);
	if (IS_ERR(alias))
		return alias;
	if (alias)
		revfs_stamp(alias, dir, node);
	revfs_exempt(alias ?: dentry, dir);
	return alias;
}

/* Returns whether the miss was cached. If not, the dentry dies with its last reference. */
static bool revfs_cache_miss(struct dentry *dentry, struct revfs_dir *dir, unsigned int flags)
{
	revfs_stamp(dentry, dir, NULL);
	/* Do not cache a name that is about to exist, or one that would pin a removed directory. */
	if ((flags & (LOOKUP_CREATE | LOOKUP_RENAME_TARGET)) ||
	    READ_ONCE(dir->node.state) == REVFS_STATE_DEAD || !revfs_negative_admit(dentry))
		return false;
	d_add(dentry, NULL);
	return true;
}

struct dentry *revfs_iop_lookup(struct inode *parent, struct dentry *dentry, unsigned int flags)
{
	struct revfs_super *super = revfs_super_of(parent->i_sb);
	struct revfs_dir *dir = revfs_dir_of(parent);
	struct dentry *ret = NULL;
	struct revfs_node *node, *stuck = NULL;

	/*
	 * Wait before any early return. Even a failed lookup has allocated a dentry,
	 * and shrink_dcache_parent() loops until it finds none; see shrink.c.
	 */
	if (revfs_pass_gates(dentry))
		return ERR_PTR(-EINTR);
	if (dentry->d_name.len > NAME_MAX)
		return ERR_PTR(-ENAMETOOLONG);
	this_cpu_inc(super->counters->lookups);

	down_read(&dir->rwsem);
	node = revfs_find_visible(dir, super->observer.tag, &dentry->d_name);
	if (IS_ERR(node)) {
		ret = ERR_CAST(node);
	} else if (node) {
		trace_revfs_lookup(parent->i_sb, dir->node.ino, dentry->d_name.name, node->ino,
				   true);
		ret = revfs_cache_name(dentry, dir, node);
		if (unlikely(ret == ERR_PTR(-ESTALE)))
			stuck = revfs_hold(node);
		if (revfs_is_lazy(node))
			revfs_put(node);
	} else {
		bool kept = revfs_cache_miss(dentry, dir, flags);

		trace_revfs_lookup(parent->i_sb, dir->node.ino, dentry->d_name.name, 0, kept);
	}
	up_read(&dir->rwsem);
	if (unlikely(stuck)) {
		revfs_unstick(super, stuck);
		revfs_put(stuck);
	}
	return ret;
}
