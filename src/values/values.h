/* SPDX-License-Identifier: GPL-2.0 */
/* What files hold. Every call of a file's callbacks is made in this folder. */
#ifndef _REVFS_VALUES_H
#define _REVFS_VALUES_H

#include <linux/mm_types.h>

#include "guard/guard.h"
#include "values/blob.h"

struct delayed_call;

/* The indexes of revfs_kinds[]. */
enum {
	REVFS_KIND_SYMLINK = REVFS_KIND_OBJECT + 1,
	REVFS_KIND_LINK,
	REVFS_KIND_USER_LINK,
	REVFS_KIND_STORED,
	REVFS_KIND_FAKE,
	REVFS_KIND_TYPED,
	REVFS_KIND_FIELD,
	REVFS_KIND_TEXT,
	REVFS_KIND_SEQ,
	REVFS_KIND_BINARY,
};

extern const struct revfs_kind revfs_symlink_kind, revfs_link_kind, revfs_user_link_kind;
extern const struct revfs_kind revfs_typed_kind, revfs_text_kind, revfs_seq_kind, revfs_binary_kind;
extern const struct revfs_kind revfs_object_kind, revfs_field_kind, revfs_stored_kind;
extern const struct revfs_kind revfs_fake_kind;

/* The size that stat reports for text of unknown length. Programs take 0 to mean empty. */
#define REVFS_TEXT_SIZE		4096

/* What poll reports for a file that can no longer be used. */
#define REVFS_POLL_DEAD		(DEFAULT_POLLMASK | EPOLLPRI | EPOLLERR)

/* These three are like revfs_node_alloc(), for the kind that @desc describes. */
struct revfs_node *revfs_symlink_alloc(struct revfs_dir *dir, const struct revfs_desc *desc);
struct revfs_node *revfs_typed_alloc(struct revfs_dir *dir, const struct revfs_desc *desc);
struct revfs_node *revfs_callback_alloc(struct revfs_dir *dir, const struct revfs_desc *desc);

/* file.c: a provider's file of any kind */

loff_t revfs_text_size(const struct revfs_node *node);
ssize_t revfs_file_max_write(struct revfs_file *file);
int revfs_file_store(struct revfs_file *file, char *buf, size_t len);
__poll_t revfs_file_poll(struct revfs_file *file, __poll_t mask);

static __always_inline int revfs_file_check_mode(const struct revfs_file *file)
{
	const struct revfs_node *node = file->node;
	/* Other bits of f_mode can change; these two cannot. */
	fmode_t mode = data_race(file->filp->f_mode);

	if ((mode & FMODE_READ) && !node->readable)
		return -EACCES;
	/* As in sysfs, not even root may write a file that has no write bit. */
	if ((mode & FMODE_WRITE) && !(node->writable && (READ_ONCE(node->mode) & 0222)))
		return -EACCES;
	return 0;
}

/* Set up @file without asking the node's kind. That is enough for a scan to read it. */
static __always_inline void revfs_file_init(struct revfs_file *file, struct revfs_node *node,
					    struct file *filp, bool in_scan)
{
	file->node = node;
	file->filp = filp;
	file->data = NULL;
	file->gen = revfs_visible_gen(node);
	file->in_scan = in_scan;
	file->tracked = false;
}

/* Call this just before reading the value: poll reports only the changes after it. */
static __always_inline void revfs_file_catch_up(struct revfs_file *file)
{
	WRITE_ONCE(file->changes, revfs_changes(file->node));
}

/* symlink.c */

static inline bool revfs_is_user_link(const struct revfs_node *node)
{
	return node->kind == REVFS_KIND_USER_LINK;
}

char *revfs_symlink_fixed_body(const struct revfs_node *node);
const char *revfs_symlink_body(struct revfs_node *node, const void *tag, bool may_sleep,
			       struct delayed_call *done);
struct revfs_node *revfs_user_link_alloc(struct revfs_dir *dir, const struct revfs_desc *desc);
struct revfs_node *revfs_user_link_claim(struct revfs_node *node);
void revfs_user_link_unclaim(struct revfs_node *node);

/* typed.c */

const char *revfs_value_objection(const struct revfs_value *value);

/* callback.c */

/* The start of the data with which one of revfs's own ops wraps code that is not written for it. */
struct revfs_adapter {
	size_t size;			/* of the struct that this is the start of */
	const void *lock_class;		/* the wrapped code */
	void *priv;			/* for revfs_priv() */
	bool debug;			/* the code was written for debugfs */
	bool no_dump;
};

const char *revfs_ops_objection(const struct revfs_file_ops *ops);
bool revfs_ops_no_dump(const struct revfs_file_ops *ops);
struct revfs_node *revfs_adapter_alloc(struct revfs_dir *dir, const struct revfs_desc *desc);

/* seq.c */

/* What ->private of the seq_file points to. To the provider it is the struct revfs_file. */
struct revfs_seq {
	struct revfs_file file;
	/* Under seq_file.lock: */
	struct revfs_call call;		/* spans each ->start() to its ->stop() */
	bool in_call;
};

extern const struct seq_operations revfs_seq_ops;

/* binary.c */

loff_t revfs_binary_size(const struct revfs_node *node);
ssize_t revfs_binary_read(struct revfs_file *file, void *buf, size_t len, loff_t pos);
ssize_t revfs_binary_write(struct revfs_file *file, const void *buf, size_t len, loff_t pos);

/* map.c */

int revfs_map_frames(struct vm_area_struct *vma, loff_t size);
int revfs_map_prepare(struct revfs_file *file, struct vm_area_struct *vma);
vm_fault_t revfs_map_fault(struct revfs_file *file, struct vm_fault *vmf);

#endif /* _REVFS_VALUES_H */
