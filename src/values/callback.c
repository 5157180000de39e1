// SPDX-License-Identifier: GPL-2.0
/* A provider's file: opening it, and taking one whole version of its text. */
#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/security.h>

#include "guard/call.h"

#define REVFS_DEFAULT_MAX_WRITE	4096

static __always_inline int __revfs_file_enter(struct revfs_call *call, struct revfs_file *file)
{
	int err = 0;

	if (unlikely(!__revfs_enter(call, file->node, file->gen)))
		return -ENODEV;
	/* Checked on each call: lockdown can begin while the file is open. */
	if (unlikely(file->node->ops->flags & REVFS_FILE_LOCKDOWN)) {
		err = security_locked_down(LOCKDOWN_DEBUGFS);
		if (err)
			revfs_exit(call);
	}
	return err;
}

/* On success the caller may follow node->ops, until revfs_exit(). */
int revfs_file_enter(struct revfs_call *call, struct revfs_file *file)
{
	return __revfs_file_enter(call, file);
}

static __always_inline int revfs_check_mode(const struct revfs_file *file)
{
	fmode_t mode = revfs_file_mode(file);

	if ((mode & FMODE_READ) && !file->node->readable)
		return -EACCES;
	/* As in sysfs, not even root may write a file that has no write bit. */
	if ((mode & FMODE_WRITE) && !(file->node->writable && (READ_ONCE(file->node->mode) & 0222)))
		return -EACCES;
	return 0;
}

static noinline int revfs_call_open(struct revfs_file *file)
{
	const struct revfs_file_ops *ops = file->node->ops;
	struct revfs_call call;
	int err;

	err = revfs_file_enter(&call, file);
	if (err)
		return err;
	err = revfs_check_mode(file);
	if (!err && ops->open)
		err = min(ops->open(file), 0);
	if (!err && (ops->release || ops->map))
		revfs_track_open(file);
	revfs_exit(&call);
	return err;
}

/* @file has been zeroed. On success the caller owes a revfs_file_close(). */
int revfs_file_open(struct revfs_file *file, struct revfs_node *node, struct file *filp)
{
	file->node = node;
	file->filp = filp;
	file->gen = READ_ONCE(node->gen);
	if (file->gen & 1)
		return -ENODEV;
	return node->checks_open ? revfs_call_open(file) : revfs_check_mode(file);
}

/*
 * Run ->show() into @m, or learn that it wants more room than that. Returns 0
 * when the value is there, or else the room to try next, or an error.
 */
static __always_inline int revfs_try_show(struct revfs_file *file, struct seq_file *m)
{
	const struct revfs_file_ops *ops = file->node->ops;
	struct revfs_call call;
	int ret;

	ret = __revfs_file_enter(&call, file);
	if (ret)
		return ret;
	if (!ops->show) {
		/* A file that can only be mapped, or a bulk read that open() would have refused. */
		ret = file->node->readable ? -EINVAL : -EACCES;
	} else if (ops->show_size >= m->size) {
		ret = ops->show_size + 1;
	} else {
		m->count = 0;
		ret = min(ops->show(m, file), 0);
		/* A show() that passes on seq_write()'s -1 has only run out of room. */
		if (seq_has_overflowed(m))
			ret = m->size > REVFS_TEXT_MAX ? -EFBIG : max(2 * m->size, PAGE_SIZE / 2);
	}
	__revfs_exit(&call);
	return ret;
}

/*
 * The seq_file here is only a buffer, so that providers have the seq_*()
 * printers, which work under spinlocks. A real one would cost each open two
 * allocations, one of them a page.
 */
int revfs_file_show(struct revfs_file *file, struct revfs_version *version)
{
	struct seq_file m = {
		.buf = version->small,
		.size = sizeof(version->small),
		.file = file->filp,
		.private = file,
	};
	int ret;

	version->blob = NULL;
	while ((ret = revfs_try_show(file, &m)) > 0) {
		revfs_version_put(file->node, version);
		m.size = min_t(size_t, revfs_blob_capacity(ret), REVFS_TEXT_MAX + 1);
		version->blob = revfs_blob_alloc(m.size);
		if (!version->blob)
			return -ENOMEM;
		m.buf = version->blob->data;
	}
	if (ret)
		revfs_version_put(file->node, version);
	version->len = m.count;
	return ret;
}

/* The longest write that the file takes, or why it takes none. */
ssize_t revfs_file_max_write(struct revfs_file *file)
{
	const struct revfs_file_ops *ops = file->node->ops;
	struct revfs_call call;
	ssize_t ret;

	ret = revfs_file_enter(&call, file);
	if (ret)
		return ret;
	if (ops->store || ops->write)
		ret = ops->max_write ?: REVFS_DEFAULT_MAX_WRITE;
	else
		ret = -EINVAL;
	revfs_exit(&call);
	return ret;
}

/**
 * revfs_file_node() - the node that an open file belongs to
 * @file: a callback's argument
 *
 * Context: A callback of @file.
 * Return: The node, valid for the length of the callback.
 */
struct revfs_node *revfs_file_node(const struct revfs_file *file)
{
	return file->node;
}
EXPORT_SYMBOL_GPL(revfs_file_node);

/**
 * revfs_file_priv() - the pointer that the file was created with
 * @file: a callback's argument
 *
 * Context: A callback of @file.
 * Return: The ``priv`` of its descriptor or group.
 */
void *revfs_file_priv(const struct revfs_file *file)
{
	return file->node->priv;
}
EXPORT_SYMBOL_GPL(revfs_file_priv);

/**
 * revfs_file_data() - this open's own pointer
 * @file: a callback's argument
 *
 * Context: A callback of @file.
 * Return: What revfs_file_set_data() was given, or NULL.
 */
void *revfs_file_data(const struct revfs_file *file)
{
	return file->data;
}
EXPORT_SYMBOL_GPL(revfs_file_data);

/**
 * revfs_file_set_data() - attach a pointer to this open
 * @file: the argument of the open callback
 * @data: the pointer, for the release callback to free
 *
 * Context: The open callback.
 */
void revfs_file_set_data(struct revfs_file *file, void *data)
{
	file->data = data;
}
EXPORT_SYMBOL_GPL(revfs_file_set_data);

/**
 * revfs_file_mode() - how the file was opened
 * @file: a callback's argument
 *
 * Context: A callback of @file.
 * Return: FMODE_READ, FMODE_WRITE or both.
 */
fmode_t revfs_file_mode(const struct revfs_file *file)
{
	/* Other bits of f_mode can change; these two cannot. */
	return data_race(file->filp->f_mode) & (FMODE_READ | FMODE_WRITE);
}
EXPORT_SYMBOL_GPL(revfs_file_mode);

/**
 * revfs_file_cred() - who opened the file
 * @file: a callback's argument
 *
 * Check rights against this and not against the caller, who may have been
 * handed the file by someone with fewer.
 *
 * Context: A callback of @file.
 * Return: The opener's credentials.
 */
const struct cred *revfs_file_cred(const struct revfs_file *file)
{
	return file->filp->f_cred;
}
EXPORT_SYMBOL_GPL(revfs_file_cred);
