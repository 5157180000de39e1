// SPDX-License-Identifier: GPL-2.0
/* The puppet's files. Their data is freed as soon as removal allows, for KASAN to watch. */
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "files.h"

#define PUPPET_BINARY_SIZE	(2 * PAGE_SIZE)

atomic_t puppet_counters[PUPPET_COUNTERS];
int puppet_errno;

static LIST_HEAD(puppet_data);
static DEFINE_SPINLOCK(puppet_data_lock);
static DECLARE_WAIT_QUEUE_HEAD(puppet_gate);
static bool puppet_gate_closed;

void puppet_set_gate(bool closed)
{
	WRITE_ONCE(puppet_gate_closed, closed);
	wake_up_all(&puppet_gate);
}

int puppet_pass_gate(void)
{
	int err;

	atomic_inc(&puppet_counters[PUPPET_WAITING]);
	err = wait_event_killable(puppet_gate, !READ_ONCE(puppet_gate_closed));
	atomic_dec(&puppet_counters[PUPPET_WAITING]);
	return err;
}

void puppet_free_data(struct puppet_data *data)
{
	if (!data)
		return;
	spin_lock(&puppet_data_lock);
	list_del(&data->entry);
	spin_unlock(&puppet_data_lock);
	kvfree(data->bytes);
	kfree(data);
}

/* The data of files that went with a directory. */
void puppet_free_all_data(void)
{
	while (!list_empty(&puppet_data))
		puppet_free_data(list_first_entry(&puppet_data, struct puppet_data, entry));
}

static int puppet_show(struct seq_file *m, struct revfs_file *file)
{
	struct puppet_data *data = revfs_file_priv(file);

	atomic_inc(&puppet_counters[PUPPET_SHOWS]);
	mutex_lock(&data->lock);
	seq_write(m, data->bytes, data->len);
	mutex_unlock(&data->lock);
	return -READ_ONCE(puppet_errno);
}

static int puppet_gated_show(struct seq_file *m, struct revfs_file *file)
{
	return puppet_pass_gate() ?: puppet_show(m, file);
}

static int puppet_blocking_show(struct seq_file *m, struct revfs_file *file)
{
	struct puppet_data *data = revfs_file_priv(file);

	return revfs_wait_event(file, READ_ONCE(data->number)) ?: puppet_show(m, file);
}

static int puppet_number_show(struct seq_file *m, struct revfs_file *file)
{
	seq_printf(m, "%u\n", puppet_number_of(revfs_file_mount(file)));
	return 0;
}

static int puppet_set(struct puppet_data *data, const char *bytes, size_t len)
{
	char *copy = kvmalloc(len + 1, GFP_KERNEL | __GFP_NOWARN);

	if (!copy)
		return -ENOMEM;
	memcpy(copy, bytes, len);
	mutex_lock(&data->lock);
	swap(data->bytes, copy);
	data->len = len;
	mutex_unlock(&data->lock);
	kvfree(copy);
	return 0;
}

static int puppet_store(struct revfs_file *file, char *buf, size_t len)
{
	atomic_inc(&puppet_counters[PUPPET_STORES]);
	if (buf[len])
		return -EILSEQ;
	return -READ_ONCE(puppet_errno) ?: puppet_set(revfs_file_priv(file), buf, len);
}

static int puppet_open(struct revfs_file *file)
{
	void *token = kmalloc(1, GFP_KERNEL);

	if (!token)
		return -ENOMEM;
	revfs_file_set_data(file, token);
	atomic_inc(&puppet_counters[PUPPET_OPENS]);
	return 0;
}

static void puppet_release(struct revfs_file *file)
{
	struct puppet_data *data = revfs_file_priv(file);

	WRITE_ONCE(data->number, 0);
	kfree(revfs_file_data(file));
	atomic_inc(&puppet_counters[PUPPET_RELEASES]);
}

static int puppet_delete_store(struct revfs_file *file, char *buf, size_t len)
{
	struct revfs_node *dir = revfs_get_parent(revfs_file_node(file));
	int err = *buf == 'g' ? puppet_pass_gate() : 0;

	err = err ?: revfs_remove_self(dir);
	if (!err)
		puppet_free_data(revfs_file_priv(file));
	revfs_put(dir);
	return err;
}

static ssize_t puppet_read(struct revfs_file *file, void *buf, size_t len, loff_t pos)
{
	memcpy(buf, ((struct puppet_data *)revfs_file_priv(file))->bytes + pos, len);
	return len;
}

static ssize_t puppet_write(struct revfs_file *file, const void *buf, size_t len, loff_t pos)
{
	memcpy(((struct puppet_data *)revfs_file_priv(file))->bytes + pos, buf, len);
	return len;
}

static int puppet_map(struct revfs_file *file, pgoff_t index, unsigned long *pfn)
{
	struct puppet_data *data = revfs_file_priv(file);

	*pfn = vmalloc_to_pfn(data->bytes + index * PAGE_SIZE);
	return puppet_pass_gate() ?: -READ_ONCE(puppet_errno);
}

static void *puppet_list_start(struct seq_file *m, loff_t *pos)
{
	return *pos < PUPPET_LIST_LENGTH ? pos : NULL;
}

static void *puppet_list_next(struct seq_file *m, void *item, loff_t *pos)
{
	++*pos;
	return puppet_list_start(m, pos);
}

static int puppet_list_show(struct seq_file *m, void *item)
{
	seq_printf(m, "%lld\n", *(loff_t *)item);
	return 0;
}

static const struct seq_operations puppet_seq_ops = {
	.start = puppet_list_start, .next = puppet_list_next, .show = puppet_list_show,
};

static const struct revfs_file_ops puppet_ops[] = {
	[PUPPET_TEXT] = { .show = puppet_show, .store = puppet_store, .max_write = SZ_1M },
	[PUPPET_GATED] = { .show = puppet_gated_show, .store = puppet_store },
	[PUPPET_TRACKED] = { .show = puppet_gated_show, .store = puppet_store,
			     .open = puppet_open, .release = puppet_release },
	[PUPPET_DELETE] = { .show = puppet_gated_show, .store = puppet_delete_store,
			    .open = puppet_open, .release = puppet_release },
	[PUPPET_BINARY] = { .read = puppet_read, .write = puppet_write, .map = puppet_map },
	[PUPPET_LIST] = { .seq_ops = &puppet_seq_ops, .store = puppet_store },
	[PUPPET_SECRET] = { .show = puppet_show, .flags = REVFS_FILE_LOCKDOWN },
	[PUPPET_NO_DUMP] = { .show = puppet_show, .flags = REVFS_FILE_NO_DUMP },
	[PUPPET_WRITE_ONLY] = { .store = puppet_store },
	[PUPPET_BLOCKING] = { .show = puppet_blocking_show },
	[PUPPET_NUMBER] = { .show = puppet_number_show },
};

static struct puppet_data *puppet_data_alloc(enum puppet_kind kind, const char *text)
{
	struct puppet_data *data = kzalloc(sizeof(*data), GFP_KERNEL);

	if (!data)
		return NULL;
	mutex_init(&data->lock);
	spin_lock_init(&data->spinlock);
	init_rwsem(&data->rwsem);
	seqlock_init(&data->seqlock);
	seqcount_init(&data->seqcount);
	if (kind == PUPPET_BINARY)
		data->bytes = __vmalloc(PUPPET_BINARY_SIZE, GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);
	else
		puppet_set(data, text, strlen(text));
	if (data->bytes)
		return data;
	kfree(data);
	return NULL;
}

struct revfs_node *puppet_create_file(struct revfs_node *parent, struct revfs_desc *desc,
				      enum puppet_kind kind, const char *text)
{
	struct puppet_data *data = puppet_data_alloc(kind, text);
	struct revfs_value value = { .max = 4000000000 };
	struct revfs_node *node;

	if (!data)
		return ERR_PTR(-ENOMEM);
	desc->priv = data;
	desc->size = PUPPET_BINARY_SIZE;
	value.u32 = &data->number;
	if (kind == PUPPET_U32)
		desc->value = &value;
	else if (kind == PUPPET_OBJECT)
		desc->class = puppet_class(text);
	else
		desc->ops = &puppet_ops[kind];

	spin_lock(&puppet_data_lock);
	list_add(&data->entry, &puppet_data);
	spin_unlock(&puppet_data_lock);
	node = revfs_create(parent, desc);
	if (IS_ERR(node))
		puppet_free_data(data);
	return node;
}

int puppet_mkdir(struct revfs_node *parent, struct revfs_node *dir, const char *name)
{
	static u32 seven = 7;

	atomic_set(&puppet_counters[PUPPET_HOOK_NUMBER], puppet_number_of(revfs_hook_mount()));
	/* A directory whose name starts with "full" comes with a file. "full-given" delegates. */
	if (!strcmp(name, "full-given"))
		revfs_delegate(dir);
	if (str_has_prefix(name, "full") && IS_ERR(revfs_create_u32(dir, "seven", 0444, &seven)))
		return -ENOMEM;
	return puppet_pass_gate() ?: -READ_ONCE(puppet_errno);
}

int puppet_rmdir(struct revfs_node *dir)
{
	return puppet_pass_gate() ?: -READ_ONCE(puppet_errno);
}

int puppet_rename(struct revfs_node *node, struct revfs_node *parent, const char *name)
{
	/* The hook itself moves a directory to these two names. */
	if (!strcmp(name, "self-then-fail"))
		return revfs_move(node, parent, name) ?: -EDOM;
	return puppet_rmdir(node) ?: strcmp(name, "self") ? 0 : revfs_move(node, parent, name);
}

const struct revfs_tree_ops puppet_tree_ops = {
	.mkdir = puppet_mkdir,
	.rmdir = puppet_rmdir,
	.rename = puppet_rename,
	.flags = REVFS_TREE_USER_XATTRS,
};
