// SPDX-License-Identifier: GPL-2.0
/* Each section compiles only on kernels that have the API it names; see probe.sh. */
#ifdef PROBE_UNQUOTED_NAMESPACE
#define DEFAULT_SYMBOL_NAMESPACE UNQUOTED
#endif

#include <linux/version.h>

#if KERNEL_VERSION(6, 1, 0) > LINUX_VERSION_CODE
#error "revfs needs Linux 6.1 or later"
#elif !defined(CONFIG_MMU)
#error "revfs needs a kernel with CONFIG_MMU"
#endif

#include <linux/device.h>
#include <linux/fs.h>
#include <linux/fsnotify.h>
#include <linux/list_lru.h>
#include <linux/mm.h>
#include <linux/namei.h>
#include <linux/security.h>

#ifdef PROBE_FILELOCK_H
#include <linux/filelock.h>
#endif

#ifdef DEFAULT_SYMBOL_NAMESPACE
/* Older kernels make a string of it by themselves. */
#undef __EXPORT_SYMBOL
#define __EXPORT_SYMBOL(symbol, license, namespace) const char symbol##_is[] = license namespace
int probed_export;
EXPORT_SYMBOL_GPL(probed_export);
#endif

void probe(struct inode *inode, const struct inode_operations *ops);
void probe(struct inode *inode, const struct inode_operations *ops)
{
#ifdef PROBE_MNT_IDMAP
	ops->setattr((struct mnt_idmap *)NULL, NULL, NULL);
#endif
#ifdef PROBE_CONST_MNT_IDMAP
	int (*setattr)(const struct mnt_idmap *, struct dentry *, struct iattr *) = ops->setattr;
#endif
#ifdef PROBE_REVALIDATE_NAME
	inode->i_sb->s_root->d_op->d_revalidate(NULL, NULL, NULL, 0);
#endif
#ifdef PROBE_DENTRY_ALIAS
	(void)offsetof(struct dentry, d_alias);
#endif
#ifdef PROBE_MKDIR_DENTRY
	(void)ops->mkdir(NULL, NULL, NULL, 0)->d_inode;
#endif
#ifdef PROBE_CREATE_WITHOUT_EXCL
	ops->create(NULL, NULL, NULL, 0);
#endif
#ifdef PROBE_FILLATTR_MASK
	generic_fillattr(NULL, 0, inode, NULL);
#endif
#ifdef PROBE_COPY_SPLICE_READ
	copy_splice_read(NULL, NULL, NULL, 0, 0);
#endif
#ifdef PROBE_TIME_ACCESSORS
	inode_set_mtime_to_ts(inode, inode_get_atime(inode));
#endif
#ifdef PROBE_CTIME_ACCESSOR
	inode_set_ctime_to_ts(inode, inode_get_ctime(inode));
#endif
#ifdef PROBE_INODE_STATE_ACCESSORS
	inode_state_read_once(inode);
#endif
#ifdef PROBE_SET_DEFAULT_D_OP
	set_default_d_op(NULL, NULL);
#endif
#ifdef PROBE_MULTIGRAIN_TIME
	is_mgtime(inode);
#endif
#ifdef PROBE_SB_HAS_WATCHERS
	fsnotify_sb_has_watchers(inode->i_sb);
#endif
#ifdef PROBE_SHOW_CONST
	(void)offsetof(struct device_attribute, show_const);
#endif
#ifdef PROBE_BIN_READ_NEW
	(void)offsetof(struct bin_attribute, read_new);
#endif
#ifdef PROBE_IS_VISIBLE_CONST
	(void)offsetof(struct attribute_group, is_visible_const);
#endif
#ifdef PROBE_BIN_SIZE
	(void)offsetof(struct attribute_group, bin_size);
#endif
#ifdef PROBE_LOOKUP_ONE_QSTR
	lookup_one_positive_unlocked(NULL, NULL, NULL);
#endif
#ifdef PROBE_LOOKUP_ONE_IDMAP
	lookup_one_positive_unlocked((struct mnt_idmap *)NULL, NULL, NULL, 0);
#endif
#ifdef PROBE_LOOKUP_NOPERM
	lookup_noperm_positive_unlocked(NULL, NULL);
#endif
#ifdef PROBE_FILE_POST_OPEN
	security_file_post_open(NULL, 0);
#endif
#ifdef PROBE_CALL_RCU_HURRY
	call_rcu_hurry(NULL, NULL);
#endif
#ifdef PROBE_SHRINKER_ALLOC
	shrinker_alloc(0, "probe");
#endif
#ifdef PROBE_LIST_LRU_OBJ
	list_lru_add_obj(NULL, NULL);
#endif
#ifdef PROBE_LRU_ISOLATE_LOCK
	((list_lru_walk_cb)NULL)(NULL, NULL, NULL, NULL);
#endif
#ifdef PROBE_VM_FLAGS_MOD
	vm_flags_mod(NULL, 0, 0);
#endif
}
