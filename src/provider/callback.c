// SPDX-License-Identifier: GPL-2.0
/* Files with a struct revfs_file_ops: making them, and the callbacks that any of them can have. */
#include "provider/callback.h"

#define REVFS_DEFAULT_MAX_WRITE	4096
#define REVFS_FILE_FLAGS (REVFS_FILE_LOCKDOWN | REVFS_FILE_NO_DUMP | REVFS_FILE_MAP_UNCACHED)

/* Returns the reason to refuse @ops, for the kernel log; or NULL if they are valid. */
const char *revfs_ops_objection(const struct revfs_file_ops *ops)
{
	const struct seq_operations *seq = ops->seq_ops;

	if ((ops->show || seq || ops->store) && (ops->read || ops->write))
		return "its ops mix text and binary callbacks";
	if (seq && ops->show)
		return "its ops have both show and seq_ops";
	if (seq && (!seq->start || !seq->next || !seq->show))
		return "its seq_ops lack start, next or show";
	if (ops->flags & ~REVFS_FILE_FLAGS)
		return "its ops have an unknown flag";
	if (ops->show_size > REVFS_TEXT_MAX || ops->max_write > REVFS_TEXT_MAX)
		return "show_size or max_write is above REVFS_TEXT_MAX";
	return NULL;
}

/* Whether a file with these @ops needs a struct revfs_rich_file. */
static bool revfs_ops_are_rich(const struct revfs_file_ops *ops)
{
	return ops->read || ops->write || ops->release || ops->map;
}

/* Whether scans leave out the value of a file that has these @ops. */
bool revfs_ops_no_dump(const struct revfs_file_ops *ops)
{
	return revfs_ops_are_rich(ops) || ops->seq_ops || ops->open ||
	       (ops->flags & REVFS_FILE_NO_DUMP);
}

/*
 * Like revfs_node_alloc(), for a descriptor with ops. If there is an @adapter, the node
 * ends in a copy of it, which takes the place of desc->priv.
 */
struct revfs_node *revfs_callback_alloc(struct revfs_dir *dir, const struct revfs_desc *desc,
					const struct revfs_adapter *adapter)
{
	const struct revfs_file_ops *ops = desc->ops;
	bool binary = ops->read || ops->write, rich = revfs_ops_are_rich(ops);
	const struct revfs_kind *kind = ops->seq_ops ? &revfs_seq_kind : &revfs_text_kind;
	size_t size = rich ? sizeof(struct revfs_rich_file) : sizeof(struct revfs_plain_file);
	struct revfs_node *node;

	node = revfs_node_alloc(dir, binary ? &revfs_binary_kind : kind,
				size + (adapter ? adapter->size : 0), desc);
	if (IS_ERR(node))
		return node;
	if (rich) {
		revfs_track_node(revfs_as_tracked(node), ops->map);
		revfs_as_rich(node)->size = desc->size;
	}
	*revfs_callbacks_of(node) = (struct revfs_callbacks){ ops, desc->priv };
	if (adapter) {
		revfs_callbacks_of(node)->priv = (void *)node + size;
		unsafe_memcpy((void *)node + size, adapter, adapter->size, /* allocated above */);
		node->adapted = true;
		node->debug = adapter->debug;
		node->no_dump = adapter->no_dump;
	}
	node->readable = ops->show || ops->seq_ops || ops->read || ops->map;
	node->writable = ops->store || ops->write || ops->map;
	node->checks_open |= ops->open || ops->release || ops->map || node->debug ||
			     (ops->flags & REVFS_FILE_LOCKDOWN);
	node->no_dump |= revfs_ops_no_dump(ops);
	return node;
}

static loff_t revfs_callback_size(const struct revfs_node *node)
{
	if (!node->tracked)
		return REVFS_TEXT_SIZE;
	return revfs_as_rich(node)->size ?: REVFS_TEXT_SIZE;
}

static void *revfs_callback_priv(const struct revfs_node *node)
{
	return node->adapted ? revfs_adapter_of(node)->priv : revfs_callbacks_of(node)->priv;
}

static const void *revfs_callback_lock_class(const struct revfs_node *node)
{
	return node->adapted ? revfs_adapter_of(node)->lock_class : revfs_callbacks_of(node)->ops;
}

static int revfs_callback_open(struct revfs_file *file)
{
	const struct revfs_file_ops *ops;
	struct revfs_call call;
	int err;

	ops = revfs_enter_ops(&call, file);
	if (IS_ERR(ops))
		return PTR_ERR(ops);
	err = revfs_file_check_mode(file);
	if (!err && ops->open)
		err = min(ops->open(file), 0);
	if (!err && (ops->release || ops->map))
		revfs_track_open(file);
	revfs_exit(&call);
	return err;
}

static ssize_t revfs_callback_max_write(struct revfs_file *file)
{
	const struct revfs_file_ops *ops = revfs_ops_of(file);
	int err = revfs_check_lockdown(ops);

	if (err)
		return err;
	if (!ops->store && !ops->write)
		return -EINVAL;
	return ops->max_write ?: REVFS_DEFAULT_MAX_WRITE;
}

static int revfs_callback_store(struct revfs_file *file, char *buf, size_t len)
{
	const struct revfs_file_ops *ops = revfs_ops_of(file);
	int err = revfs_check_lockdown(ops);

	if (err)
		return err;
	return ops->store(file, buf, len);
}

static __poll_t revfs_callback_poll(struct revfs_file *file, __poll_t mask)
{
	const struct revfs_file_ops *ops = revfs_ops_of(file);

	if (revfs_check_lockdown(ops))
		return REVFS_POLL_DEAD;
	return ops->poll ? ops->poll(file) : mask;
}

static void revfs_callback_close(struct revfs_file *file)
{
	const struct revfs_file_ops *ops = revfs_ops_of(file);

	if (ops->release)
		ops->release(file);
}

#define REVFS_CALLBACK_KIND				\
	.type		= S_IFREG,			\
	.size		= revfs_callback_size,		\
	.priv		= revfs_callback_priv,		\
	.lock_class	= revfs_callback_lock_class,	\
	.open		= revfs_callback_open,		\
	.max_write	= revfs_callback_max_write,	\
	.poll		= revfs_callback_poll,		\
	.close		= revfs_callback_close

struct revfs_kind revfs_text_kind __ro_after_init = {
	REVFS_CALLBACK_KIND,
	.fops		= &revfs_text_fops,
	.read		= revfs_text_read,
	.store		= revfs_callback_store,
};

struct revfs_kind revfs_seq_kind __ro_after_init = {
	REVFS_CALLBACK_KIND,
	.fops		= &revfs_seq_fops,
	.store		= revfs_callback_store,
};

struct revfs_kind revfs_binary_kind __ro_after_init = {
	REVFS_CALLBACK_KIND,
	.fops		= &revfs_binary_fops,
};
