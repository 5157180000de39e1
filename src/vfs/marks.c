// SPDX-License-Identifier: GPL-2.0
/*
 * Extended attributes that change what a file does: the marks of a control tree, and
 * the two faults of a private tree. Each is kept as an attribute like any other, and the
 * node has a parsed copy. Only one superblock sets them, so i_rwsem keeps the two in step.
 */
#include <linux/xattr.h>

#include "values/fake.h"
#include "vfs/vfs.h"

#define REVFS_FAULT_PREFIX	"trusted.revfs."

/* An errno's mark has the number of its direction. */
enum { REVFS_BINARY_MARK = REVFS_DIRECTIONS, REVFS_KEEP_MARK };

static const char *const revfs_marks[] = {
	[REVFS_READS]		= REVFS_MARK_READ_ERRNO,
	[REVFS_WRITES]		= REVFS_MARK_WRITE_ERRNO,
	[REVFS_BINARY_MARK]	= REVFS_MARK_BINARY,
	[REVFS_KEEP_MARK]	= REVFS_MARK_KEEP,
};

static const char *const revfs_faults[] = {
	[REVFS_READS]	= REVFS_XATTR_READ_ERRNO,
	[REVFS_WRITES]	= REVFS_XATTR_WRITE_ERRNO,
};

/* Whether revfs_set_mark() has to set this attribute. In a control tree it refuses strays. */
bool revfs_is_mark(const struct inode *inode, const char *name)
{
	if (revfs_super_of(inode->i_sb)->tree->control)
		return str_has_prefix(name, REVFS_MARK_PREFIX) ||
		       str_has_prefix(name, REVFS_FAULT_PREFIX);
	return match_string(revfs_faults, ARRAY_SIZE(revfs_faults), name) >= 0;
}

/* A decimal number from 1 to @max, with white space or a NUL after it; 0 for no @value. */
static int revfs_parse_mark(const char *value, size_t size, u8 max)
{
	char text[16];
	u8 number;

	if (!value)
		return 0;
	if (size >= sizeof(text))
		return -EINVAL;
	memcpy(text, value, size);
	text[size] = '\0';
	if (strlen(text) + 1 < size || kstrtou8(strim(text), 10, &number))
		return -EINVAL;
	return number && number <= max ? number : -EINVAL;
}

static int revfs_set_fault(struct revfs_node *node, const char *name, const void *value,
			   size_t size, int flags)
{
	int direction = match_string(revfs_faults, ARRAY_SIZE(revfs_faults), name);
	int code = revfs_parse_mark(value, size, REVFS_ERRNO_MAX);
	int err;

	if (revfs_kind_of(node)->access != REVFS_AS_STORED)
		return -EOPNOTSUPP;
	err = code < 0 ? code : revfs_xattr_set(node, name, value, size, flags, NULL);
	if (!err)
		revfs_stored_set_errno(node, direction, code);
	return err;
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
		return err ?: revfs_xattr_set(node, REVFS_MARK_BINARY, NULL, 0, flags, NULL);
	}
	err = revfs_xattr_set(node, REVFS_MARK_BINARY, value, size, flags, NULL);
	if (err)
		return err;
	err = revfs_fake_make_binary(node);
	if (err)
		revfs_xattr_set(node, REVFS_MARK_BINARY, NULL, 0, 0, NULL);
	return err;
}

/* Like revfs_xattr_set(). */
int revfs_set_mark(struct dentry *dentry, const char *name, const void *value, size_t size,
		   int flags)
{
	int mark = match_string(revfs_marks, ARRAY_SIZE(revfs_marks), name), number, err;
	struct revfs_node *node = revfs_node_of(d_inode(dentry));

	lockdep_assert_held_write(&d_inode(dentry)->i_rwsem);

	if (!revfs_tree_of(node)->control)
		return revfs_set_fault(node, name, value, size, flags);
	if (mark < 0 || !revfs_is_fake(node))
		return value ? -EINVAL : -ENODATA;
	number = revfs_parse_mark(value, size, mark < REVFS_DIRECTIONS ? REVFS_ERRNO_MAX : 1);
	if (number < 0)
		return number;
	revfs_lock_value(node);
	if (mark == REVFS_BINARY_MARK) {
		err = revfs_set_binary_mark(dentry, value, size, flags);
	} else {
		err = revfs_xattr_set(node, name, value, size, flags, NULL);
		if (!err && mark == REVFS_KEEP_MARK)
			revfs_as_fake(node)->keep = number;
		else if (!err)
			revfs_stored_set_errno(node, mark, number);
	}
	revfs_unlock_value(node);
	return err;
}
