// SPDX-License-Identifier: GPL-2.0
/*
 * REVFS_IOC_BULK: a subtree's nodes and values in one call, straight from the
 * tree, with no dentry or inode.
 *
 * The scan is depth first, in cookie order. The cursor holds the cookie of each
 * directory entered and, last, the next cookie to list. Every call walks it
 * down from the ioctl's directory, so no cursor can name a place outside.
 */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "values/values.h"
#include "vfs/vfs.h"

#define REVFS_BULK_PATH_MAX	(REVFS_BULK_DEPTH * (NAME_MAX + 1))

struct revfs_scan {
	struct revfs_bulk arg;
	struct revfs_stat stat;
	kuid_t kuid;			/* the last owner seen ... */
	kgid_t kgid;
	u32 uid, gid;			/* ... as the caller knows it */
	/* For each level down to arg.depth: its directory, held, and its path's length. */
	struct revfs_dir *dirs[REVFS_BULK_DEPTH];
	u16 prefix[REVFS_BULK_DEPTH];
	struct revfs_listing listing;
	struct revfs_file file;
	struct revfs_version version;
	size_t staged;			/* the last bytes of arg.used, not yet copied out */
	char path[REVFS_BULK_PATH_MAX];
	char stage[SZ_16K] __aligned(8);
};

static_assert(sizeof(struct revfs_record) == 64);
static_assert(sizeof(struct revfs_record) + REVFS_BULK_PATH_MAX + 8 <= SZ_16K);

static int revfs_flush(struct revfs_scan *scan)
{
	void __user *to = u64_to_user_ptr(scan->arg.buf) + scan->arg.used - scan->staged;
	size_t len = scan->staged;

	scan->staged = 0;
	return copy_to_user(to, scan->stage, len) ? -EFAULT : 0;
}

/* Add @len bytes to the output, a multiple of 8 that fits the stage, for the caller to fill. */
static void *revfs_stage(struct revfs_scan *scan, size_t len)
{
	if (scan->staged + len > sizeof(scan->stage) && revfs_flush(scan))
		return NULL;
	scan->arg.used += len;
	scan->staged += len;
	return scan->stage + scan->staged - len;
}

/* A value that is too long for the stage goes straight out, after what is staged. */
static noinline int revfs_output_long(struct revfs_scan *scan, size_t len, size_t room)
{
	void __user *to = u64_to_user_ptr(scan->arg.buf) + scan->arg.used;

	if (revfs_flush(scan) || clear_user(to + len, room - len))
		return -EFAULT;
	for (size_t pos = 0, step; pos < len; pos += step) {
		const char *bytes;

		step = len - pos;
		bytes = revfs_blob_span(scan->version.blob, pos, &step);
		if (copy_to_user(to + pos, bytes, step))
			return -EFAULT;
		cond_resched();
	}
	scan->arg.used += room;
	return 0;
}

/* Read the node's value into scan->version. Returns 1, or 0 if it has none, or an error. */
static int revfs_read_value(struct revfs_scan *scan, struct revfs_node *node)
{
	const struct revfs_kind *kind = revfs_kind_of(node);
	int err;

	if (!kind->read)
		return 0;
	revfs_file_init(&scan->file, node, scan->file.filp);
	err = kind->read(&scan->file, &scan->version);
	if (err)
		scan->version.blob = NULL;
	return err ?: 1;
}

/* Most nodes have their neighbour's owner, so the last translation is kept. */
static void revfs_set_scan_owner(struct revfs_scan *scan, kuid_t uid, kgid_t gid)
{
	scan->kuid = uid;
	scan->kgid = gid;
	scan->uid = from_kuid_munged(current_user_ns(), uid);
	scan->gid = from_kgid_munged(current_user_ns(), gid);
}

static void revfs_describe(struct revfs_scan *scan, struct revfs_node *node,
			   struct revfs_record *record)
{
	struct revfs_stat *stat = &scan->stat;

	spin_lock(&node->lock);
	revfs_stat(node, stat);
	spin_unlock(&node->lock);
	if (unlikely(!uid_eq(stat->uid, scan->kuid) || !gid_eq(stat->gid, scan->kgid)))
		revfs_set_scan_owner(scan, stat->uid, stat->gid);
	record->mode = stat->mode;
	record->ino = node->ino;
	record->uid = scan->uid;
	record->gid = scan->gid;
	record->atime = stat->atime;
	record->mtime = stat->mtime;
	record->ctime = stat->ctime;
	if (node->no_dump)
		record->flags |= REVFS_RECORD_NO_DUMP;
	if (revfs_is_dir(node) && scan->arg.depth == REVFS_BULK_DEPTH - 1)
		record->flags |= REVFS_RECORD_DEEP;
}

/* Build the record in the stage. @got is what revfs_read_value() gave. */
static int revfs_output(struct revfs_scan *scan, struct revfs_node *node, size_t path_len,
			int got)
{
	size_t value_len = got > 0 ? scan->version.len : 0;
	size_t path_room = round_up(path_len + 1, 8), value_room = round_up(value_len, 8);
	size_t head = sizeof(struct revfs_record) + path_room, size = head + value_room;
	bool fits_stage = size <= sizeof(scan->stage);
	struct revfs_record *record;

	if (size > scan->arg.size - scan->arg.used) {
		scan->arg.needed = size;
		return -ENOBUFS;
	}
	record = revfs_stage(scan, fits_stage ? size : head);
	if (!record)
		return -EFAULT;
	scan->arg.count++;
	record->size = size;
	record->flags = got > 0 ? REVFS_RECORD_VALUE : 0;
	record->path_offset = sizeof(*record);
	record->path_len = path_len;
	record->error = got == -ERESTARTSYS ? EINTR : -min(got, 0);
	record->value_offset = head;
	record->value_len = value_len;
	revfs_describe(scan, node, record);
	/* Zero the last word of the path and of the value first: that is their padding. */
	*(u64 *)((char *)record + head - 8) = 0;
	memcpy((char *)record + sizeof(*record), scan->path, path_len);
	if (!fits_stage)
		return revfs_output_long(scan, value_len, value_room);
	if (value_len) {
		*(u64 *)((char *)record + size - 8) = 0;
		revfs_version_to_buffer((char *)record + head, &scan->version);
	}
	return 0;
}

/* Output the node whose path is scan->path. -ENOBUFS if it does not fit. */
static int revfs_record(struct revfs_scan *scan, struct revfs_node *node, size_t path_len)
{
	int err, got = 0;

	scan->version.blob = NULL;
	if ((scan->arg.flags & REVFS_BULK_VALUES) && !node->no_dump)
		got = revfs_read_value(scan, node);
	err = revfs_output(scan, node, path_len, got);
	revfs_version_put(&scan->version);
	return err;
}

/* Put the entry's name at the end of the path, and return the path's length. */
static __always_inline size_t revfs_extend_path(struct revfs_scan *scan,
						const struct revfs_entry *entry)
{
	size_t prefix = scan->prefix[scan->arg.depth];

	memcpy(scan->path + prefix, scan->listing.names + entry->name_offset, entry->name_len);
	return prefix + entry->name_len;
}

static bool revfs_can_descend(const struct revfs_scan *scan, const struct revfs_entry *entry)
{
	return entry->type == DT_DIR && scan->arg.depth < REVFS_BULK_DEPTH - 1;
}

static void revfs_descend(struct revfs_scan *scan, const struct revfs_entry *entry, size_t path_len)
{
	scan->arg.cursor[scan->arg.depth++] = entry->cookie;
	scan->dirs[scan->arg.depth] = revfs_as_dir(revfs_hold(entry->node));
	scan->prefix[scan->arg.depth] = path_len + 1;
	scan->path[path_len] = '/';
}

static void revfs_put_listing(struct revfs_listing *listing)
{
	for (unsigned int i = 0; i < listing->count; i++)
		revfs_put(listing->entries[i].node);
}

static void revfs_list_level(struct revfs_scan *scan)
{
	u32 depth = scan->arg.depth;

	revfs_copy_entries(scan->dirs[depth], scan->arg.cursor[depth], &scan->listing, true);
}

/* Follow the cursor down. Where a directory has gone, go on with what follows it. */
static void revfs_resume(struct revfs_scan *scan)
{
	const struct revfs_entry *entry = &scan->listing.entries[0];
	u32 depth = scan->arg.depth;
	bool found = true;

	for (scan->arg.depth = 0; found && scan->arg.depth < depth; ) {
		revfs_list_level(scan);
		found = scan->listing.count && entry->cookie == scan->arg.cursor[scan->arg.depth] &&
			revfs_can_descend(scan, entry);
		if (found)
			revfs_descend(scan, entry, revfs_extend_path(scan, entry));
		revfs_put_listing(&scan->listing);
	}
}

/* Output one listing of the present level. A directory is always the last of one. */
static int revfs_scan_listing(struct revfs_scan *scan)
{
	for (unsigned int i = 0; i < scan->listing.count; i++) {
		const struct revfs_entry *entry = &scan->listing.entries[i];
		size_t path_len = revfs_extend_path(scan, entry);
		int err = fatal_signal_pending(current) ? -EINTR :
			  revfs_record(scan, entry->node, path_len);

		if (err)
			return err;
		if (revfs_can_descend(scan, entry)) {
			revfs_descend(scan, entry, path_len);
			scan->arg.cursor[scan->arg.depth] = 0;
		} else {
			scan->arg.cursor[scan->arg.depth] = entry->cookie + 1;
		}
	}
	return 0;
}

static int revfs_scan(struct revfs_scan *scan)
{
	struct revfs_bulk *arg = &scan->arg;
	int err = 0;

	revfs_resume(scan);
	while (!err) {
		revfs_list_level(scan);
		if (scan->listing.count) {
			err = revfs_scan_listing(scan);
			revfs_put_listing(&scan->listing);
		} else if (arg->depth) {
			revfs_put(&scan->dirs[arg->depth--]->node);
			arg->cursor[arg->depth]++;
		} else {
			break;
		}
		cond_resched();
	}
	for (u32 depth = arg->depth; depth; depth--)
		revfs_put(&scan->dirs[depth]->node);

	if (err == -ENOBUFS && arg->count) {
		arg->needed = 0;
		err = 0;
	}
	return err ?: revfs_flush(scan);
}

/* This takes two capabilities, because it skips permissions, LSM checks and over-mounts. */
int revfs_bulk_read(struct file *filp, void __user *arg, size_t size)
{
	struct revfs_scan *scan;
	int err;

	if (!capable(CAP_SYS_ADMIN) || !capable(CAP_DAC_READ_SEARCH))
		return -EPERM;
	scan = kvzalloc(sizeof(*scan), GFP_KERNEL_ACCOUNT);
	if (!scan)
		return -ENOMEM;
	err = copy_struct_from_user(&scan->arg, sizeof(scan->arg), arg, size);
	if (!err && ((scan->arg.flags & ~REVFS_BULK_VALUES) || scan->arg.depth >= REVFS_BULK_DEPTH))
		err = -EINVAL;
	if (!err && scan->arg.buf != (uintptr_t)scan->arg.buf)
		err = -EFAULT;
	if (!err) {
		scan->file.filp = filp;
		revfs_set_scan_owner(scan, GLOBAL_ROOT_UID, GLOBAL_ROOT_GID);
		scan->dirs[0] = revfs_dir_of(file_inode(filp));
		scan->arg.count = 0;
		scan->arg.used = 0;
		scan->arg.needed = 0;
		err = revfs_scan(scan);
	}
	if ((!err || err == -ENOBUFS) &&
	    copy_to_user(arg, &scan->arg, min(size, sizeof(scan->arg))))
		err = -EFAULT;
	kvfree(scan);
	return err;
}
