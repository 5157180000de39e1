// SPDX-License-Identifier: GPL-2.0
/* Fields as text, which a scan reads without making a node for each. */
#include "object/class.h"
#include "scan/scan.h"

/* The node of an entry in @top or below it, held; or an ERR_PTR. */
struct revfs_node *revfs_entry_node(struct revfs_node *top, const struct revfs_class_entry *entry)
{
	struct revfs_node *dir, *node;

	if (entry->level == revfs_as_object(top)->level)
		return revfs_find(top, entry->name);
	dir = revfs_entry_node(top, entry->level->parent);
	node = revfs_find(dir, entry->name);
	revfs_put(dir);
	return node;
}

/* Whether the field has been there without a break since the scan found it. */
static __always_inline bool revfs_field_has_stayed(const struct revfs_field_scan *scan,
						   const struct revfs_class_entry *entry)
{
	const struct revfs_object *object = revfs_as_object(scan->dir->node);
	unsigned int number = entry->number;

	if (revfs_is_gone(scan->dir))
		return false;
	return scan->modes ? revfs_entry_has_stayed(object, number, scan->modes) :
			     revfs_entry_mode(object, number);
}

/*
 * Callbacks are promised a node, so this field gets one. It is held in scan->last until
 * the next has been made, which spares making the object's array of nodes each time.
 */
static int revfs_scan_ops_field(struct revfs_field_scan *scan,
				const struct revfs_class_entry *entry,
				struct revfs_version *version)
{
	struct revfs_node *node;
	struct revfs_file file;
	int err;

	revfs_defer_throttle();
	node = revfs_entry_node(scan->dir->node, entry);
	if (IS_ERR(node))
		return node == ERR_PTR(-ENOMEM) ? -ENOMEM : REVFS_FIELD_GONE;
	revfs_put(scan->last);
	scan->last = node;
	revfs_file_init(&file, node, scan->dir->filp, scan->dir->scan);
	/*
	 * @file has the node's present generation, which may have begun under another tag or
	 * mode. If so, the scan's own is over by now; pairs with revfs_begin_generation().
	 */
	smp_rmb();
	if (!revfs_field_has_stayed(scan, entry))
		return REVFS_FIELD_GONE;
	err = revfs_kind_of(node)->read(&file, version);
	return err && revfs_is_gone(&file) ? REVFS_FIELD_GONE : err;
}

/* Refresh an object for the first of its fields that needs it. The others share the result. */
static int revfs_refresh_once(struct revfs_field_scan *scan)
{
	struct revfs_object *dir = revfs_as_object(scan->dir->node);
	u64 ino = revfs_top_of(dir)->ino;

	if (scan->refreshed != ino)
		scan->refresh_err = revfs_refresh_object(dir);
	scan->refreshed = ino;
	return scan->refresh_err;
}

/* Take the text of a field that is not no_dump. Returns 0, REVFS_FIELD_GONE or an error. */
int revfs_field_scan(struct revfs_field_scan *scan, const struct revfs_class_entry *entry,
		     bool refresh, struct revfs_version *version)
{
	struct revfs_file *dir = scan->dir;
	struct revfs_members members compat_uninitialized;
	struct revfs_call call compat_uninitialized;
	int err = 0;

	if (entry->has_ops)
		return revfs_scan_ops_field(scan, entry, version);
	if (!entry->readable)
		return -EACCES;
	if (!revfs_enter(&call, dir->node, dir->gen))
		return REVFS_FIELD_GONE;
	/* Look at the mode inside the call; see revfs_drain_add_scans(). */
	if (!revfs_field_has_stayed(scan, entry)) {
		err = REVFS_FIELD_GONE;
	} else if (entry->plain) {
		revfs_show_plain(entry, revfs_as_dir(dir->node)->priv, version);
	} else {
		call.file = dir;
		revfs_object_members(revfs_as_object(dir->node), &members);
		if (refresh && entry->refreshed)
			err = revfs_refresh_once(scan);
		if (!err)
			err = revfs_field_show(&members, dir, entry, version);
	}
	revfs_exit(&call);
	return err && !revfs_field_has_stayed(scan, entry) ? REVFS_FIELD_GONE : err;
}

/*
 * Set scan->no_dump for the field at @cookie and, if there is a @version, read the field
 * into it. Returns 1 if it has been read, 0 if not, or an error.
 */
int revfs_bulk_field(struct revfs_field_scan *scan, struct revfs_dir *dir, u32 cookie,
		     struct revfs_version *version)
{
	struct revfs_object *object = revfs_as_object(&dir->node);
	const struct revfs_class_entry *entry = &object->level->entries[revfs_lazy_index(cookie)];
	int err;

	scan->no_dump = entry->no_dump;
	if (!version || entry->no_dump)
		return 0;
	if (!revfs_scan_open(scan->dir, &dir->node))
		return -ENODEV;
	err = revfs_field_scan(scan, entry, true, version);
	if (err)
		return err == REVFS_FIELD_GONE ? -ENODEV : err;
	return 1;
}

/* Like revfs_stat_attrs(), for a field that has no node. */
void revfs_field_stat(struct revfs_dir *dir, u32 cookie, struct revfs_stat *stat)
{
	struct revfs_object *object = revfs_as_object(&dir->node);
	s64 created = dir->tree->created;

	spin_lock(&dir->node.lock);
	*stat = (struct revfs_stat){
		.mode = S_IFREG | revfs_field_mode(object, revfs_lazy_index(cookie)),
		.uid = object->uid,
		.gid = object->gid,
		.atime = created,
		.mtime = created,
		.ctime = created,
	};
	spin_unlock(&dir->node.lock);
}
