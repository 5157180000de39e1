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

#include "tree/call.h"
#include "values/stored.h"
#include "values/typed.h"
#include "vfs/vfs.h"

#define REVFS_BULK_PATH_MAX	(REVFS_BULK_DEPTH * (NAME_MAX + 1))

struct revfs_scan {
	struct revfs_bulk arg;
	struct user_namespace *user_ns;
	/* For each level down to arg.depth: its directory, held, and its path's length. */
	struct revfs_dir *dirs[REVFS_BULK_DEPTH];
	u16 prefix[REVFS_BULK_DEPTH];
	struct revfs_listing listing;
	struct revfs_version version;
	size_t staged;			/* the last bytes of arg.used, not yet copied out */
	char path[REVFS_BULK_PATH_MAX];
	char link[PATH_MAX + 1];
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

/* Add @len bytes to the output, and zeros up to @padded, a multiple of 8. */
static int revfs_output(struct revfs_scan *scan, const void *data, size_t len, size_t padded)
{
	void __user *to = u64_to_user_ptr(scan->arg.buf) + scan->arg.used;

	if (!padded)
		return 0;
	if (scan->staged + padded > sizeof(scan->stage) && revfs_flush(scan))
		return -EFAULT;
	scan->arg.used += padded;
	if (padded > sizeof(scan->stage))
		return copy_to_user(to, data, len) || clear_user(to + len, padded - len) ?
		       -EFAULT : 0;
	*(u64 *)(scan->stage + scan->staged + padded - 8) = 0;
	memcpy(scan->stage + scan->staged, data, len);
	scan->staged += padded;
	return 0;
}

/* The node's value, or an ERR_PTR, or NULL if it has none. It is in scan->version. */
static const char *revfs_read_value(struct revfs_scan *scan, struct revfs_node *node)
{
	struct revfs_version *version = &scan->version;
	struct revfs_file file = { .node = node, .gen = READ_ONCE(node->gen) & ~1 };
	const char *body;
	int err;

	switch (node->kind) {
	case REVFS_FILE:
		err = revfs_value_show(&file, version);
		if (err)
			version->blob = NULL;
		return err ? ERR_PTR(err) : revfs_version_data(version);
	case REVFS_STORED:
		err = -READ_ONCE(node->stored.read_errno);
		if (err)
			return ERR_PTR(err);
		revfs_stored_read(node, version);
		return revfs_version_data(version);
	case REVFS_SYMLINK:
	case REVFS_LINK:
		body = node->kind == REVFS_SYMLINK ? node->body :
		       revfs_link_body(node, scan->link, sizeof(scan->link));
		if (!IS_ERR(body))
			version->len = strlen(body);
		return body;
	default:
		return NULL;
	}
}

static void revfs_describe(struct revfs_scan *scan, struct revfs_node *node,
			   struct revfs_record *record)
{
	struct revfs_stat stat;

	spin_lock(&node->lock);
	revfs_stat(node, &stat);
	spin_unlock(&node->lock);
	record->mode = stat.mode;
	record->ino = node->ino;
	record->uid = from_kuid_munged(scan->user_ns, stat.uid);
	record->gid = from_kgid_munged(scan->user_ns, stat.gid);
	record->atime = stat.atime;
	record->mtime = stat.mtime;
	record->ctime = stat.ctime;
	if (node->no_dump)
		record->flags |= REVFS_RECORD_NO_DUMP;
	if (revfs_is_dir(node) && scan->arg.depth == REVFS_BULK_DEPTH - 1)
		record->flags |= REVFS_RECORD_DEEP;
}

/* Output the node whose path is scan->path. -ENOBUFS if it does not fit. */
static int revfs_record(struct revfs_scan *scan, struct revfs_node *node, size_t path_len)
{
	struct revfs_record record = { .path_offset = sizeof(record), .path_len = path_len };
	size_t path_room = round_up(path_len + 1, 8), value_room;
	const char *value = NULL;
	int err;

	scan->version.blob = NULL;
	if ((scan->arg.flags & REVFS_BULK_VALUES) && !node->no_dump)
		value = revfs_read_value(scan, node);
	if (IS_ERR(value)) {
		record.error = -PTR_ERR(value);
	} else if (value) {
		record.flags = REVFS_RECORD_VALUE;
		record.value_len = scan->version.len;
	}
	revfs_describe(scan, node, &record);
	value_room = round_up(record.value_len, 8);
	record.value_offset = sizeof(record) + path_room;
	record.size = record.value_offset + value_room;

	if (record.size > scan->arg.size - scan->arg.used) {
		scan->arg.needed = record.size;
		err = -ENOBUFS;
	} else {
		err = revfs_output(scan, &record, sizeof(record), sizeof(record)) ?:
		      revfs_output(scan, scan->path, path_len, path_room) ?:
		      revfs_output(scan, value, record.value_len, value_room);
		scan->arg.count++;
	}
	revfs_version_put(node, &scan->version);
	return err;
}

/* Put the entry's name at the end of the path, and return the path's length. */
static size_t revfs_extend_path(struct revfs_scan *scan, const struct revfs_entry *entry)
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

	revfs_list(scan->dirs[depth], scan->arg.cursor[depth], &scan->listing, true);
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

/* It passes over per-file LSM checks, permissions and over-mounts: hence the capabilities. */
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
		scan->user_ns = current_user_ns();
		scan->dirs[0] = revfs_dir_of(file_inode(filp));
		scan->arg.count = 0;
		scan->arg.used = 0;
		scan->arg.needed = 0;
		err = revfs_scan(scan);
	}
	if ((!err || err == -ENOBUFS) && copy_to_user(arg, &scan->arg, min(size, sizeof(scan->arg))))
		err = -EFAULT;
	kvfree(scan);
	return err;
}
