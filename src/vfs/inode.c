// SPDX-License-Identifier: GPL-2.0
/*
 * Inodes. A node has one per superblock, made at its first lookup and evicted
 * with its last dentry. The node finds them by itself, so they are in
 * neither the global inode hash nor sb->s_inodes, and take neither's lock.
 */
#include <linux/fs.h>
#include <linux/posix_acl.h>

#include "vfs/vfs.h"

static struct kmem_cache *revfs_inode_cache;

static void revfs_inode_ctor(void *object)
{
	struct revfs_inode *ri = object;

	inode_init_once(&ri->inode);
	init_waitqueue_head(&ri->pollers);
}

int __init revfs_inodes_init(void)
{
	revfs_inode_cache = kmem_cache_create(KBUILD_MODNAME "_inode", sizeof(struct revfs_inode),
					      0, SLAB_RECLAIM_ACCOUNT | SLAB_ACCOUNT |
					      SLAB_HWCACHE_ALIGN, revfs_inode_ctor);
	return revfs_inode_cache ? 0 : -ENOMEM;
}

void revfs_inodes_exit(void)
{
	rcu_barrier();
	kmem_cache_destroy(revfs_inode_cache);
}

/*
 * The VFS counts the inodes that have no links, and refuses to remount read-only while there
 * are any. That is for a file that the mount has unlinked and has yet to free. What a
 * provider or a control mount has removed is nothing to this mount, so it stays uncounted.
 */
static void revfs_set_nlink(struct inode *inode, unsigned int nlink)
{
	if (revfs_type_of(inode)->edits)
		set_nlink(inode, nlink);
	else
		inode->__i_nlink = nlink;
}

/* No KCSAN: on every filesystem, the VFS reads these members with no lock or READ_ONCE(). */
void __no_kcsan revfs_refresh_inode(struct revfs_mirror *mirror, const struct revfs_node *node)
{
	struct inode *inode = &container_of(mirror, struct revfs_inode, mirror)->inode;
	struct timespec64 atime, mtime, ctime;
	struct revfs_stat stat;
	blkcnt_t blocks;

	revfs_stat(node, &stat);
	/* With fewer blocks than bytes, cp and tar would go looking for holes. */
	blocks = DIV_ROUND_UP_ULL(stat.size, 512);
	if (unlikely(revfs_type_of(inode)->adjust_inode))
		revfs_type_of(inode)->adjust_inode(revfs_super_of(inode->i_sb), node, &stat,
						   &blocks);
	/* Walkers on every CPU read this cache line, and most changes leave it as it is. */
	if (inode->i_mode != stat.mode || !uid_eq(inode->i_uid, stat.uid) ||
	    !gid_eq(inode->i_gid, stat.gid)) {
		WRITE_ONCE(inode->i_mode, stat.mode);
		WRITE_ONCE(inode->i_uid, stat.uid);
		WRITE_ONCE(inode->i_gid, stat.gid);
	}
	if (inode->i_nlink != stat.nlink)
		revfs_set_nlink(inode, stat.nlink);
	i_size_write(inode, stat.size);
	inode->i_blocks = blocks;
	/* The three are mostly equal, and each conversion is a division. */
	ctime = ns_to_timespec64(stat.ctime);
	mtime = stat.mtime == stat.ctime ? ctime : ns_to_timespec64(stat.mtime);
	atime = stat.atime == stat.mtime ? mtime : ns_to_timespec64(stat.atime);
	compat_inode_set_times(inode, atime, mtime, ctime);
}

/*
 * A file's operations come from its kind (for most fields, revfs_text_fops in provider/text.c),
 * unless the type of mount has its own (for a view, revfs_view_fops in fake/view.c).
 */
static void revfs_set_ops(struct inode *inode, const struct revfs_super *super,
			  const struct revfs_node *node)
{
	const struct revfs_kind *kind = revfs_kind_of(node);

	if (S_ISREG(kind->type)) {
		inode->i_op = &revfs_file_iops;
		inode->i_fop = super->type->file_fops ?: kind->fops;
	} else if (S_ISDIR(kind->type)) {
		inode->i_op = super->type->dir_iops;
		inode->i_fop = &revfs_dir_fops;
	} else {
		inode->i_op = &revfs_symlink_iops;
		inode->i_link = kind->fixed_body ? kind->fixed_body(node) : NULL;
	}
}

/* Like new_inode(), except that the inode is not put on sb->s_inodes. */
static struct inode *revfs_new_inode(struct revfs_super *super, struct revfs_node *node)
{
	struct revfs_inode *ri = alloc_inode_sb(super->sb, revfs_inode_cache, GFP_KERNEL);
	struct inode *inode;

	if (!ri)
		return NULL;
	inode = &ri->inode;
	if (compat_inode_init_always(super->sb, inode)) {
		revfs_free_inode(inode);
		return NULL;
	}
	inode->i_private = revfs_hold(node);
	inode->i_ino = node->ino;
	inode->i_mode = READ_ONCE(node->mode);
	inode->i_flags |= S_NOATIME;
	/* Newer kernels use their fastest permission check only on inodes known to lack ACLs. */
	cache_no_acl(inode);
	revfs_set_ops(inode, super, node);
	lockdep_annotate_inode_mutex_key(inode);
	ri->has_exempt = false;
	ri->truncators = 0;
	RB_CLEAR_NODE(&ri->mirror.rb);
	ri->mirror.observer = &super->observer;
	revfs_shard_add(super->inodes, &ri->listed);
	return inode;
}

/* Skip an inode that is being evicted. The node may already have a new inode as well. */
static struct inode *revfs_ifind_locked(struct revfs_super *super, struct revfs_node *node)
{
	struct rb_node *rb;

	lockdep_assert_held(&node->lock);

	revfs_for_each_mirror_of(rb, node, &super->observer) {
		if (igrab(revfs_inode_at(rb)))
			return revfs_inode_at(rb);
	}
	return NULL;
}

/* The node's inode in this superblock if there is one, or NULL. */
struct inode *revfs_ifind(struct revfs_super *super, struct revfs_node *node)
{
	struct inode *inode;

	if (RB_EMPTY_ROOT(&node->mirrors))
		return NULL;
	spin_lock(&node->lock);
	inode = revfs_ifind_locked(super, node);
	spin_unlock(&node->lock);
	return inode;
}

struct inode *revfs_iget(struct revfs_super *super, struct revfs_node *node)
{
	struct inode *inode = revfs_ifind(super, node), *new;

	if (inode)
		return inode;
	new = revfs_new_inode(super, node);
	if (!new)
		return ERR_PTR(-ENOMEM);

	/* Fill and list the inode under one hold of the lock, so that it misses no chmod. */
	spin_lock(&node->lock);
	inode = revfs_ifind_locked(super, node);
	if (!inode) {
		revfs_mirror_add(node, &REVFS_I(new)->mirror);
		revfs_refresh_inode(&REVFS_I(new)->mirror, node);
	}
	spin_unlock(&node->lock);
	if (!inode)
		return new;
	iput(new);
	return inode;
}

/* This runs in reclaim: no tree or directory lock, and no provider code. */
void revfs_evict_inode(struct inode *inode)
{
	struct revfs_node *node = revfs_node_of(inode);

	clear_inode(inode);
	revfs_mirror_del(node, &REVFS_I(inode)->mirror);
	revfs_shard_del(&REVFS_I(inode)->listed);
	/* With no links, the VFS would subtract it from a count that revfs_set_nlink() may skip. */
	if (!inode->i_nlink)
		revfs_set_nlink(inode, 1);
	revfs_vacate_and_put(node);
}

void revfs_free_inode(struct inode *inode)
{
	kmem_cache_free(revfs_inode_cache, REVFS_I(inode));
}

static struct inode *revfs_grab_next(struct revfs_shard *shard)
{
	struct revfs_shard_entry *entry;
	struct inode *inode = NULL;

	spin_lock(&shard->lock);
	entry = revfs_shard_rotate(shard);
	if (entry)
		inode = igrab(&container_of(entry, struct revfs_inode, listed)->inode);
	spin_unlock(&shard->lock);
	return inode;
}

/*
 * Run @visit on every inode that lives from before this call until after it, perhaps more
 * than once. The walk rotates the lists, so two must not overlap on one superblock.
 */
void revfs_visit_inodes(struct revfs_super *super, void (*visit)(struct inode *inode))
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct revfs_shard *shard = per_cpu_ptr(super->inodes, cpu);

		for (unsigned int left = revfs_shard_count(shard); left; left--) {
			struct inode *inode = revfs_grab_next(shard);

			if (inode)
				visit(inode);
			iput(inode);
			cond_resched();
		}
	}
}

static void revfs_hand_over(struct inode *inode)
{
	if (list_empty(&inode->i_sb_list))
		inode_sb_list_add(inode);
}

/*
 * fsnotify and Landlock hold inodes past unmount, look for them on
 * sb->s_inodes, and wait for ever for any that they miss. No new inode can
 * appear now; some may be dying as those holders let go.
 */
void revfs_hand_over_inodes(struct revfs_super *super)
{
	revfs_visit_inodes(super, revfs_hand_over);
}
