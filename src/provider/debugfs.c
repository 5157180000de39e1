// SPDX-License-Identifier: GPL-2.0
/* Publishing code that was written for debugfs. Its adapter gives it what debugfs would. */
#include "provider/callback.h"

struct revfs_show_adapter {
	struct revfs_adapter adapter;	/* its priv is the provider's data */
	int (*show)(struct seq_file *m, void *unused);
};

struct revfs_pair_adapter {
	struct revfs_adapter adapter;	/* its priv is the provider's data */
	int (*get)(void *data, u64 *value);
	int (*set)(void *data, u64 value);
	const char *format;
};

static int revfs_adapt_show(struct seq_file *m, struct revfs_file *file)
{
	struct revfs_show_adapter *wrapped = revfs_adapter_as(struct revfs_show_adapter, file);
	int ret;

	m->private = wrapped->adapter.priv;
	ret = wrapped->show(m, SEQ_START_TOKEN);
	/* SEQ_SKIP drops what was printed. */
	if (ret > 0)
		m->count = 0;
	return ret;
}

static const struct revfs_file_ops revfs_show_adapter_ops = {
	.show		= revfs_adapt_show,
	.show_size	= PAGE_SIZE,
};

static int revfs_adapt_get(struct seq_file *m, struct revfs_file *file)
{
	struct revfs_pair_adapter *pair = revfs_adapter_as(struct revfs_pair_adapter, file);
	u64 value = 0;
	int err = pair->get ? pair->get(pair->adapter.priv, &value) : -EACCES;

	if (!err)
		seq_printf(m, pair->format, value);
	return err;
}

static int revfs_adapt_set(struct revfs_file *file, char *buf, size_t len)
{
	struct revfs_pair_adapter *pair = revfs_adapter_as(struct revfs_pair_adapter, file);
	bool is_signed = strstr(pair->format, "lld") || strstr(pair->format, "lli");
	u64 value;
	int err;

	if (!pair->set)
		return -EACCES;
	buf = strim(buf);
	err = is_signed ? kstrtos64(buf, 0, (s64 *)&value) : kstrtou64(buf, 0, &value);
	if (err)
		return err;
	return pair->set(pair->adapter.priv, value);
}

/* The index says whether debugfs would refuse the file under lockdown. */
static const struct revfs_file_ops revfs_pair_adapter_ops[2] = {
	{ .show = revfs_adapt_get, .store = revfs_adapt_set },
	{ .show = revfs_adapt_get, .store = revfs_adapt_set, .flags = REVFS_FILE_LOCKDOWN },
};

/*
 * debugfs's root is closed to all but root, so the modes that drivers give their files
 * there say nothing of who should read them. Nor does anything read those files unasked.
 */
static struct revfs_node *revfs_create_debug(struct revfs_node *parent, const char *name,
					     unsigned int mode, const struct revfs_file_ops *ops,
					     struct revfs_adapter *adapter)
{
	struct revfs_desc desc = { .name = name, .ops = ops, .priv = adapter };

	desc.mode = mode & REVFS_PUBLIC ? mode : mode & ~0077;
	adapter->debug = true;
	adapter->no_dump = !(mode & REVFS_PUBLIC);
	return revfs_create_one(parent, &desc, true);
}

/**
 * revfs_create_show() - create a file from a DEFINE_SHOW_ATTRIBUTE()-style function
 * @parent: the directory to put it in
 * @name: its name
 * @mode: permission bits, perhaps with REVFS_PUBLIC
 * @show: prints the text. It has a page of room at its first call.
 * @data: what @show finds in ``m->private``
 *
 * The file keeps debugfs's protections. Unless @mode has REVFS_PUBLIC, only its owner's
 * bits count and scans leave it alone. Kernel lockdown refuses it unless it is read-only.
 *
 * Context: As revfs_create().
 * Return: As revfs_create().
 */
struct revfs_node *revfs_create_show(struct revfs_node *parent, const char *name, unsigned int mode,
				     int (*show)(struct seq_file *m, void *unused), void *data)
{
	struct revfs_show_adapter wrapped = { { sizeof(wrapped), show, data }, show };

	if (!show)
		return revfs_refuse(parent, name, "it has no show function");
	return revfs_create_debug(parent, name, mode, &revfs_show_adapter_ops, &wrapped.adapter);
}
EXPORT_SYMBOL_GPL(revfs_create_show);

/**
 * revfs_create_get_set() - create a file from the parts of a DEFINE_DEBUGFS_ATTRIBUTE()
 * @parent: the directory to put it in
 * @name: its name
 * @mode: as for revfs_create_show(), whose protections the file has too
 * @get: gives the number; may be NULL
 * @set: takes a new one; may be NULL
 * @format: how to print the number, such as "%llu\\n". With "%lld" a write may be
 *	negative. It is not copied.
 * @data: the first argument of @get and @set
 *
 * As in debugfs, a number that starts with 0 is octal.
 *
 * Context: As revfs_create().
 * Return: As revfs_create().
 */
struct revfs_node *revfs_create_get_set(struct revfs_node *parent, const char *name,
					unsigned int mode, int (*get)(void *data, u64 *value),
					int (*set)(void *data, u64 value), const char *format,
					void *data)
{
	struct revfs_pair_adapter pair = {
		{ sizeof(pair), (void *)get ?: (void *)set, data }, get, set, format ?: "%llu\n"
	};
	bool locks_down = mode & S_IALLUGO & ~0444;

	if (!get && !set)
		return revfs_refuse(parent, name, "it has neither get nor set");
	return revfs_create_debug(parent, name, mode, &revfs_pair_adapter_ops[locks_down],
				  &pair.adapter);
}
EXPORT_SYMBOL_GPL(revfs_create_get_set);
