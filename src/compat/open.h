/* SPDX-License-Identifier: GPL-2.0 */
/* Looking up and opening a file from inside the kernel. */
#ifndef _REVFS_COMPAT_OPEN_H
#define _REVFS_COMPAT_OPEN_H

#include <linux/ima.h>
#include <linux/mount.h>
#include <linux/namei.h>
#include <linux/security.h>

#include "compat/compat.h"

static inline struct dentry *compat_lookup_one_positive_unlocked(const struct path *dir,
								 struct qstr *name)
{
#if defined(HAVE_LOOKUP_ONE_QSTR)
	return lookup_one_positive_unlocked(mnt_idmap(dir->mnt), name, dir->dentry);
#elif defined(HAVE_LOOKUP_ONE_IDMAP)
	return lookup_one_positive_unlocked(mnt_idmap(dir->mnt), name->name, dir->dentry,
					    name->len);
#else
	return lookup_one_positive_unlocked(mnt_user_ns(dir->mnt), name->name, dir->dentry,
					    name->len);
#endif
}

/* On older kernels the caller needs search permission, or the capability that skips it. */
#ifdef HAVE_LOOKUP_NOPERM
#define compat_lookup_noperm_positive_unlocked lookup_noperm_positive_unlocked
#else
#define compat_lookup_noperm_positive_unlocked(qstr, dir) \
	lookup_positive_unlocked((qstr)->name, dir, (qstr)->len)
#endif

#ifdef HAVE_FILE_POST_OPEN
#define compat_security_file_post_open security_file_post_open
#else
#define compat_security_file_post_open ima_file_check
#endif

#endif /* _REVFS_COMPAT_OPEN_H */
