// SPDX-License-Identifier: GPL-2.0
/*
 * A field as a file. The field of an object and a typed value differ only in where
 * their lock is, which revfs_field_members() finds out.
 */
#include "object/class.h"

struct revfs_field_read {
	const struct revfs_class_entry *entry;
	void *value;
};

static void revfs_field_members(struct revfs_node *node, struct revfs_members *members)
{
	if (revfs_is_lazy(node))
		revfs_object_members(revfs_object_of_field(node), members);
	else
		revfs_value_members(node, members);
}

static int revfs_fetch_one(const struct revfs_members *members, void *arg)
{
	const struct revfs_field_read *read = arg;

	return revfs_member_fetch(members, read->entry, read->value);
}

/* Take the text of any field, inside a call of @file. A refresh is up to the caller. */
int revfs_field_show(const struct revfs_members *members, const struct revfs_file *file,
		     const struct revfs_class_entry *entry, struct revfs_version *version)
{
	const struct revfs_format *format = &entry->format;
	u64 small[4] compat_uninitialized;
	struct revfs_field_read read = { entry, small };
	int err;

	if (entry->value_size > sizeof(small)) {
		read.value = kvmalloc(entry->value_size, GFP_KERNEL);
		if (!read.value)
			return -ENOMEM;
	}
	err = revfs_members_read(members, file, revfs_fetch_one, &read);
	if (!err && format->scalar)
		revfs_print_scalar(format, revfs_value_get(format, read.value, 0), version);
	else if (!err)
		err = revfs_print(format, read.value, version);
	if (read.value != small)
		kvfree(read.value);
	return err;
}

static noinline int revfs_field_read_slowly(struct revfs_file *file, struct revfs_version *version)
{
	const struct revfs_class_entry *entry = revfs_as_field(file->node)->entry;
	int err = entry->refreshed ? revfs_refresh_object(revfs_object_of_field(file->node)) : 0;
	struct revfs_members members;

	if (err)
		return err;
	revfs_field_members(file->node, &members);
	return revfs_field_show(&members, file, entry, version);
}

static int revfs_field_read(struct revfs_file *file, struct revfs_version *version)
{
	const struct revfs_field_file *field = revfs_as_field(file->node);
	struct revfs_call call compat_uninitialized;
	int err = 0;

	if (!__revfs_enter(&call, file->node, file->gen))
		return -ENODEV;
	if (likely(field->entry->plain)) {
		revfs_show_plain(field->entry, field->data, version);
	} else {
		call.file = file;
		err = revfs_field_read_slowly(file, version);
	}
	__revfs_exit(&call);
	return err;
}

/* Only typed values get ->sort() and ->read_number(): a set reads an object's fields by a plan. */
static enum revfs_sort revfs_field_sort(const struct revfs_node *node)
{
	const struct revfs_format *format = &revfs_as_field(node)->entry->format;

	if (!format->scalar)
		return REVFS_SORT_TEXT;
	return revfs_is_signed(format->type) ? REVFS_SORT_SIGNED : REVFS_SORT_UNSIGNED;
}

/* A number that is not plain has 64 bits: it is a per-CPU sum, or too wide for one load. */
static noinline int revfs_fetch_number(struct revfs_node *node, u64 *number)
{
	struct revfs_field_read read = { revfs_as_field(node)->entry, number };
	struct revfs_members members;

	revfs_value_members(node, &members);
	return revfs_members_read(&members, NULL, revfs_fetch_one, &read);
}

static int revfs_field_read_number(struct revfs_node *node, u32 gen, u64 *number)
{
	const struct revfs_field_file *field = revfs_as_field(node);
	struct revfs_call call compat_uninitialized;
	int err = 0;

	if (!__revfs_enter(&call, node, gen))
		return -ENODEV;
	if (likely(field->entry->plain))
		*number = revfs_load(field->entry->format.type, field->data);
	else
		err = revfs_fetch_number(node, number);
	__revfs_exit(&call);
	return err;
}

static ssize_t revfs_field_max_write(struct revfs_file *file)
{
	const struct revfs_format *format = &revfs_as_field(file->node)->entry->format;

	if (format->scalar)
		return REVFS_STRING_MAX;
	/* Allow one byte more than the string has, because a write may end in CRLF. */
	if (format->type == REVFS_TYPE_STRING)
		return max_t(size_t, format->elements, REVFS_STRING_MAX) + 1;
	/* Allow for each element's digits and a separator, or for a list of all bits or names. */
	return REVFS_STRING_MAX + (format->elements + format->count) * REVFS_NUMBER_MAX;
}

static int revfs_field_store(struct revfs_file *file, char *text, size_t len)
{
	const struct revfs_class_entry *entry = revfs_as_field(file->node)->entry;
	void *value = kvzalloc(entry->value_size, GFP_KERNEL);
	struct revfs_members members;
	int err;

	if (!value)
		return -ENOMEM;
	revfs_field_members(file->node, &members);
	err = revfs_parse(&entry->format, text, len, value);
	if (!err)
		err = revfs_member_store(&members, file, entry, value);
	if (!err)
		revfs_notify(file->node);
	kvfree(value);
	return err;
}

static loff_t revfs_field_size(const struct revfs_node *node)
{
	return REVFS_TEXT_SIZE;
}

static void *revfs_field_priv(const struct revfs_node *node)
{
	return revfs_as_field(node)->data;
}

struct revfs_kind revfs_field_kind __ro_after_init = {
	.type		= S_IFREG,
	.fops		= &revfs_text_fops,
	.size		= revfs_field_size,
	.priv		= revfs_field_priv,
	.release	= revfs_field_release,
	.lock_class	= revfs_field_lock_class,
	.read		= revfs_field_read,
	.sort		= revfs_field_sort,
	.read_number	= revfs_field_read_number,
	.max_write	= revfs_field_max_write,
	.store		= revfs_field_store,
};

/* Like revfs_node_alloc(), for the field that @entry describes in the provider's @data. */
struct revfs_node *revfs_field_file_alloc(struct revfs_dir *dir, const struct revfs_desc *desc,
					  const struct revfs_class_entry *entry, void *data)
{
	struct revfs_node *node;

	node = revfs_node_alloc(dir, &revfs_field_kind, sizeof(struct revfs_field_file), desc);
	if (IS_ERR(node))
		return node;
	revfs_as_field(node)->entry = entry;
	revfs_as_field(node)->data = data;
	node->readable = entry->readable;
	node->writable = entry->writable;
	return node;
}

/**
 * revfs_file_field() - the table entry that a file was made from
 * @file: a callback's argument
 *
 * Context: A callback of @file.
 * Return: The entry, or NULL if the file is not a field of an object.
 */
const struct revfs_field *revfs_file_field(const struct revfs_file *file)
{
	const struct revfs_node *node = file->node;

	if (!revfs_is_lazy(node))
		return NULL;
	return revfs_object_of_field(node)->level->entries[revfs_lazy_index(node->cookie)].field;
}
EXPORT_SYMBOL_GPL(revfs_file_field);
