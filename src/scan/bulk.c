// SPDX-License-Identifier: GPL-2.0
/* REVFS_IOC_BULK: a subtree's nodes and values in one ioctl, with no dentry or inode. */
#include <linux/capability.h>
#include <linux/cred.h>

#include "scan/walk.h"

struct revfs_bulk_read {
	struct revfs_bulk arg;
	struct revfs_stat stat;		/* of the entry being output */
	kuid_t kuid;			/* the last owner seen ... */
	kgid_t kgid;
	u32 uid, gid;			/* ... as the caller knows it */
	struct revfs_scope scope;
	struct revfs_field_scan fields;
	struct revfs_file file;
	struct revfs_version version;
	size_t staged;			/* the last bytes of arg.used, not yet copied out */
	struct revfs_scan scan;
	char stage[SZ_16K] __aligned(8);
};

static_assert(sizeof(struct revfs_record) == 64);
static_assert(sizeof(struct revfs_record) + REVFS_SCAN_PATH_MAX + 8 <= SZ_16K);

static int revfs_flush(struct revfs_bulk_read *bulk)
{
	void __user *to = u64_to_user_ptr(bulk->arg.buf) + bulk->arg.used - bulk->staged;
	size_t len = bulk->staged;

	bulk->staged = 0;
	return copy_to_user(to, bulk->stage, len) ? -EFAULT : 0;
}

/* Reserve @len bytes of the stage, a multiple of 8, for the caller to fill. NULL on a fault. */
static void *revfs_stage(struct revfs_bulk_read *bulk, size_t len)
{
	void *bytes;

	if (bulk->staged + len > sizeof(bulk->stage) && revfs_flush(bulk))
		return NULL;
	bytes = bulk->stage + bulk->staged;
	bulk->arg.used += len;
	bulk->staged += len;
	return bytes;
}

/* A value that is too long for the stage, or is in pieces, goes out right after what is staged. */
static noinline int revfs_output_long(struct revfs_bulk_read *bulk, size_t len, size_t room)
{
	void __user *to = u64_to_user_ptr(bulk->arg.buf) + bulk->arg.used;

	if (revfs_flush(bulk) || clear_user(to + len, room - len))
		return -EFAULT;
	bulk->arg.used += room;
	return revfs_version_to_user(to, &bulk->version);
}

/* Most nodes have their neighbour's owner, so the last translation is kept. */
static void revfs_set_bulk_owner(struct revfs_bulk_read *bulk, kuid_t uid, kgid_t gid)
{
	compat_mnt_idmap *idmap = compat_file_mnt_idmap(bulk->file.filp);
	struct user_namespace *fs_ns = i_user_ns(file_inode(bulk->file.filp));

	bulk->kuid = uid;
	bulk->kgid = gid;
	bulk->uid = from_kuid_munged(current_user_ns(),
				     vfsuid_into_kuid(make_vfsuid(idmap, fs_ns, uid)));
	bulk->gid = from_kgid_munged(current_user_ns(),
				     vfsgid_into_kgid(make_vfsgid(idmap, fs_ns, gid)));
}

static __always_inline void revfs_describe(struct revfs_bulk_read *bulk,
					   const struct revfs_entry *entry,
					   struct revfs_record *record)
{
	struct revfs_scan *scan = &bulk->scan;
	struct revfs_node *node = entry->node;
	struct revfs_stat *stat = &bulk->stat;

	if (node || !REVFS_SCANS_OBJECTS) {
		spin_lock(&node->lock);
		revfs_stat_attrs(node, stat);
		spin_unlock(&node->lock);
	} else {
		revfs_field_stat(revfs_scan_dir(scan), entry->cookie, stat);
	}
	if (unlikely(!uid_eq(stat->uid, bulk->kuid) || !gid_eq(stat->gid, bulk->kgid)))
		revfs_set_bulk_owner(bulk, stat->uid, stat->gid);
	record->mode = stat->mode;
	record->ino = entry->ino;
	record->uid = bulk->uid;
	record->gid = bulk->gid;
	record->atime = stat->atime;
	record->mtime = stat->mtime;
	record->ctime = stat->ctime;
	if (bulk->fields.no_dump)
		record->flags |= REVFS_RECORD_NO_DUMP;
	if (entry->type == DT_DIR && revfs_scan_is_deepest(scan))
		record->flags |= REVFS_RECORD_DEEP;
}

/* Build the record in the stage. @got is 1 if the value is in ->version, or 0, or an error. */
static __always_inline int revfs_output(struct revfs_bulk_read *bulk,
					const struct revfs_entry *entry, size_t path_len, int got)
{
	size_t value_len = got > 0 ? bulk->version.len : 0;
	size_t path_room = round_up(path_len + 1, 8), value_room = round_up(value_len, 8);
	size_t head = sizeof(struct revfs_record) + path_room, size = head + value_room;
	const char *value = got > 0 ? revfs_version_bytes(&bulk->version) : "";
	bool fits_stage = value && size <= sizeof(bulk->stage);
	struct revfs_record *record;
	char *bytes;

	if (size > bulk->arg.size - bulk->arg.used) {
		bulk->arg.needed = size;
		return -ENOBUFS;
	}
	bytes = revfs_stage(bulk, fits_stage ? size : head);
	if (!bytes)
		return -EFAULT;
	bulk->arg.count++;
	record = (struct revfs_record *)bytes;
	record->size = size;
	record->flags = got > 0 ? REVFS_RECORD_VALUE : 0;
	record->path_offset = sizeof(*record);
	record->path_len = path_len;
	record->error = got < 0 ? revfs_status_of(got, false) : 0;
	record->value_offset = head;
	record->value_len = value_len;
	revfs_describe(bulk, entry, record);
	/* Zero the last word of the path and of the value first: that is their padding. */
	*(u64 *)(bytes + head - 8) = 0;
	memcpy(bytes + sizeof(*record), bulk->scan.path, path_len);
	if (!fits_stage)
		return revfs_output_long(bulk, value_len, value_room);
	if (value_len) {
		*(u64 *)(bytes + size - 8) = 0;
		memcpy(bytes + head, value, value_len);
	}
	return 0;
}

/* Like revfs_bulk_field(), for a node. The result is revfs_output()'s @got. */
static __always_inline int revfs_read_node(struct revfs_bulk_read *bulk, struct revfs_node *node)
{
	const struct revfs_kind *kind = revfs_kind_of(node);

	bulk->fields.no_dump = node->no_dump;
	if (!(bulk->arg.flags & REVFS_BULK_VALUES) || node->no_dump || !kind->read)
		return 0;
	if (!revfs_scan_open(&bulk->file, node))
		return -ENODEV;
	return kind->read(&bulk->file, &bulk->version) ?: 1;
}

/* Output one entry. -ENOBUFS if it does not fit. */
static __always_inline int revfs_bulk_visit(struct revfs_scan *scan,
					    const struct revfs_entry *entry, size_t path_len)
{
	struct revfs_bulk_read *bulk = container_of(scan, struct revfs_bulk_read, scan);
	int got, err;

	if (revfs_is_field(entry))
		got = revfs_bulk_field(&bulk->fields, revfs_scan_dir(scan), entry->cookie,
				       bulk->arg.flags & REVFS_BULK_VALUES ? &bulk->version : NULL);
	else
		got = revfs_read_node(bulk, entry->node);
	err = revfs_output(bulk, entry, path_len, got);
	if (got > 0)
		revfs_version_put(&bulk->version);
	return err;
}

static int revfs_bulk_scan(struct revfs_bulk_read *bulk, struct file *filp)
{
	static const struct revfs_visitor visitor = { .visit = revfs_bulk_visit };
	struct revfs_scan *scan = &bulk->scan;
	struct revfs_bulk *arg = &bulk->arg;
	int err;

	if ((arg->flags & ~REVFS_BULK_VALUES) || arg->depth >= REVFS_BULK_DEPTH)
		return -EINVAL;
	if (arg->buf != (uintptr_t)arg->buf)
		return -EFAULT;
	bulk->file.filp = filp;
	bulk->file.scan = &bulk->scope;
	bulk->fields.dir = &bulk->file;
	revfs_scope_init(&bulk->scope, filp);
	scan->tag = bulk->scope.tag;
	revfs_set_bulk_owner(bulk, GLOBAL_ROOT_UID, GLOBAL_ROOT_GID);
	arg->count = 0;
	arg->used = 0;
	arg->needed = 0;
	scan->depth = arg->depth;
	memcpy(scan->cursor, arg->cursor, sizeof(arg->cursor));
	err = revfs_scan_walk(scan, revfs_dir_of(file_inode(filp)), &visitor);
	arg->depth = scan->depth;
	memcpy(arg->cursor, scan->cursor, sizeof(arg->cursor));
	if (err == -ENOBUFS && arg->count)
		arg->needed = 0;
	else if (err)
		return err;
	return revfs_flush(bulk);
}

/* This takes two capabilities, because it skips permissions, LSM checks and over-mounts. */
long revfs_bulk_read(struct file *filp, void __user *arg, size_t size)
{
	struct revfs_bulk_read *bulk;
	int err;

	if (!capable(CAP_SYS_ADMIN) || !capable(CAP_DAC_READ_SEARCH))
		return -EPERM;
	bulk = kvzalloc(sizeof(*bulk), GFP_KERNEL_ACCOUNT);
	if (!bulk)
		return -ENOMEM;
	err = copy_struct_from_user(&bulk->arg, sizeof(bulk->arg), arg, size);
	if (!err)
		err = revfs_bulk_scan(bulk, filp);
	if ((!err || err == -ENOBUFS) &&
	    copy_to_user(arg, &bulk->arg, min(size, sizeof(bulk->arg))))
		err = -EFAULT;
	revfs_put(bulk->fields.last);
	kvfree(bulk);
	return err;
}
