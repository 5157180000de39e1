// SPDX-License-Identifier: GPL-2.0
/*
 * A write in a view. Read from the bottom up: revfs_view_write_iter() applies the errno mark,
 * revfs_view_store() hands the write to the file's server if it has one, and revfs_fake_store()
 * stores it unless the file has the keep mark. For a served write, that last step runs in the
 * server's task, from revfs_server_write() in server.c.
 */
#include "fake/serve.h"

/*
 * How much of a view's write of text is stored, before a newline is added. A driver's
 * store() stops at a NUL, and its show() ends the value with one newline.
 */
static size_t revfs_line_len(const char *buf, size_t len)
{
	len = strnlen(buf, len);
	return len && buf[len - 1] == '\n' ? len - 1 : len;
}

static int revfs_store_text(struct revfs_node *node, const char *buf, size_t len)
{
	struct kvec line[] = { { (void *)buf, revfs_line_len(buf, len) }, { "\n", 1 } };
	struct kvec all = { (void *)buf, len };

	/* What a device is sent is no line of text. */
	if (revfs_device_type(node))
		return revfs_write_kvecs(node, false, 0, &all, 1, len);
	return revfs_write_kvecs(node, false, 0, line, ARRAY_SIZE(line), line[0].iov_len + 1);
}

/* A view never changes a binary file's size. It may have been cut since the write began. */
static int revfs_store_binary(struct revfs_node *node, char *buf, size_t len, loff_t pos,
			      const unsigned long *overwritten)
{
	unsigned int start, end;

	len = clamp_t(loff_t, revfs_as_fake(node)->region.size - pos, 0, len);
	if (!len)
		return 0;
	if (overwritten) {
		for_each_set_bitrange(start, end, overwritten, len)
			revfs_region_copy(node, buf + start, pos + start, end - start);
	}
	return revfs_write_kvecs(node, true, pos, &(struct kvec){ buf, len }, 1, len);
}

/*
 * Take a write that came through the view @origin. @overwritten is NULL, or has a bit set for
 * each byte of @buf where a binary file is to keep its own; that byte of @buf is changed.
 */
int revfs_fake_store(struct revfs_node *node, char *buf, size_t len, loff_t pos,
		     const unsigned long *overwritten, struct revfs_observer *origin)
{
	bool wanted;
	int err = 0;

	revfs_defer_throttle();
	revfs_fake_lock(node);
	wanted = !revfs_as_fake(node)->keep && revfs_is_visible(node);
	if (wanted)
		err = revfs_is_binary(node) ? revfs_store_binary(node, buf, len, pos, overwritten) :
					      revfs_store_text(node, buf, len);
	revfs_fake_unlock(node);
	/* If the file has been removed, revfs_fake_vacate() may have found the mutex taken. */
	revfs_vacate(node);
	if (wanted && !err)
		revfs_announce_unlocked(REVFS_EV_MODIFY, node, origin);
	return err;
}

static int revfs_view_store(struct kiocb *iocb, struct iov_iter *from, bool binary, size_t len)
{
	struct inode *inode = file_inode(iocb->ki_filp);
	struct revfs_node *node = revfs_node_of(inode);
	char *buf = revfs_copy_in(from, len);
	int ret = REVFS_NOT_SERVED;
	size_t needed;

	if (IS_ERR(buf))
		return PTR_ERR(buf);
	/*
	 * For text, max_value= limits both the whole write, including what is left in @from,
	 * and the line as it will be stored. Check before a server can act.
	 */
	needed = binary ? len : max(len + iov_iter_count(from), revfs_line_len(buf, len) + 1);
	if (needed > READ_ONCE(revfs_tree_of(node)->max_value))
		ret = -EFBIG;
	else if (revfs_is_served(node, REVFS_WRITES))
		ret = revfs_request_write(iocb, from, node, binary, buf, len);
	if (ret == REVFS_NOT_SERVED)
		ret = !revfs_is_visible(node) ? -ENODEV :
		      revfs_fake_store(node, buf, len, iocb->ki_pos, NULL, revfs_origin(inode));
	kvfree(buf);
	if (ret)
		iov_iter_revert(from, len);
	return ret;
}

ssize_t revfs_view_write_iter(struct kiocb *iocb, struct iov_iter *from)
{
	struct revfs_file *file = revfs_open_file(iocb->ki_filp);
	size_t len = min_t(size_t, iov_iter_count(from), REVFS_VIEW_IO_MAX);
	bool binary = revfs_is_binary(file->node);
	int err;

	if (revfs_is_gone(file))
		return -ENODEV;
	if (binary && !revfs_view_clip(iocb, 1))
		return -EFBIG;
	if (binary)
		len = revfs_view_clip(iocb, len);
	if (!len)
		return 0;
	err = revfs_chosen_error(file->node, REVFS_WRITES);
	if (!err)
		err = revfs_view_store(iocb, from, binary, len);
	if (err)
		return err;
	iocb->ki_pos += len;
	return len;
}
