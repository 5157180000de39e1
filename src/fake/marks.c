// SPDX-License-Identifier: GPL-2.0
/*
 * Marks: extended attributes that change what a fake file does in views. Each is kept as
 * an attribute like any other, and the node has a parsed copy. Only the control mount
 * sets them, so i_rwsem keeps the two in step.
 */
#include <linux/xattr.h>

#include "fake/fake.h"

/* Indexes into revfs_marks. The two errno marks come first, indexed by their direction. */
enum { REVFS_BINARY_MARK = REVFS_DIRECTIONS, REVFS_KEEP_MARK, REVFS_DEVICE_MARK };

static const char *const revfs_marks[] = {
	[REVFS_READS]		= REVFS_MARK_READ_ERRNO,
	[REVFS_WRITES]		= REVFS_MARK_WRITE_ERRNO,
	[REVFS_BINARY_MARK]	= REVFS_MARK_BINARY,
	[REVFS_KEEP_MARK]	= REVFS_MARK_KEEP,
	[REVFS_DEVICE_MARK]	= REVFS_MARK_DEVICE,
};

/* A mark's parsed value. It is all zeros for a mark that is being removed. */
struct revfs_mark_value {
	u8 number;
	struct revfs_device device;
};

/* White space or a NUL may follow the value. */
static int revfs_parse_mark(int mark, const char *value, size_t size,
			    struct revfs_mark_value *parsed)
{
	u8 max = mark < REVFS_DIRECTIONS ? REVFS_ERRNO_MAX : 1;
	char text[20];

	if (size >= sizeof(text))
		return -EINVAL;
	memcpy(text, value, size);
	text[size] = '\0';
	if (strlen(text) + 1 < size)
		return -EINVAL;
	if (mark == REVFS_DEVICE_MARK)
		return revfs_device_parse(strim(text), &parsed->device);
	if (kstrtou8(strim(text), 10, &parsed->number))
		return -EINVAL;
	return parsed->number && parsed->number <= max ? 0 : -EINVAL;
}

/* The attribute and the conversion can each fail, so the step that is easy to undo comes first. */
static int revfs_set_binary_mark(struct dentry *dentry, const void *value, size_t size, int flags)
{
	struct revfs_node *node = revfs_node_of(d_inode(dentry));
	size_t max_value = READ_ONCE(revfs_tree_of(node)->max_value);
	int err;

	/* A conversion ends the value's epoch, which would cancel a deferred O_TRUNC. */
	revfs_complete_truncation(dentry);
	if (!value) {
		err = revfs_fake_make_text(node, max_value);
		if (err)
			return err;
		return revfs_xattr_set(node, REVFS_MARK_BINARY, NULL, 0, flags, NULL);
	}
	err = revfs_xattr_set(node, REVFS_MARK_BINARY, value, size, flags, NULL);
	if (err)
		return err;
	err = revfs_fake_make_binary(node);
	if (err)
		revfs_xattr_set(node, REVFS_MARK_BINARY, NULL, 0, 0, NULL);
	return err;
}

/* Like revfs_xattr_set(), but a mark is also checked and applied to the file. */
int revfs_set_mark_or_xattr(struct dentry *dentry, struct inode *inode, const char *name,
			    const void *value, size_t size, int flags)
{
	int mark = match_string(revfs_marks, ARRAY_SIZE(revfs_marks), name), err;
	struct revfs_node *node = revfs_node_of(inode);
	struct revfs_mark_value parsed = { };

	if (!str_has_prefix(name, REVFS_MARK_PREFIX))
		return revfs_xattr_set(node, name, value, size, flags, NULL);
	lockdep_assert_held_write(&inode->i_rwsem);
	if (mark < 0 || !S_ISREG(inode->i_mode))
		return value ? -EINVAL : -ENODATA;
	if (value && revfs_parse_mark(mark, value, size, &parsed))
		return -EINVAL;
	revfs_fake_lock(node);
	if (mark == REVFS_BINARY_MARK)
		err = revfs_set_binary_mark(dentry, value, size, flags);
	else
		err = revfs_xattr_set(node, name, value, size, flags, NULL);
	if (!err && mark == REVFS_KEEP_MARK)
		revfs_as_fake(node)->keep = parsed.number;
	if (!err && mark == REVFS_DEVICE_MARK)
		revfs_device_set(node, &parsed.device);
	if (!err && mark < REVFS_DIRECTIONS)
		WRITE_ONCE(revfs_as_fake(node)->errnos[mark], parsed.number);
	if (!err && mark == REVFS_READS) {
		/* What a read gives has changed, just as if the value had. */
		revfs_count_change(node);
		revfs_wake(node);
	}
	revfs_fake_unlock(node);
	return err;
}
