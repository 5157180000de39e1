// SPDX-License-Identifier: GPL-2.0
/* A field as a file: with a node of its own, or read by a scan without one. */
#include <linux/slab.h>

#include "guard/call.h"
#include "values/class.h"

/* A field that has no ops. */
struct revfs_field_file {
	struct revfs_node node;
	const struct revfs_class_entry *entry;	/* constant; the object holds it */
};

struct revfs_field_read {
	const struct revfs_class_entry *entry;
	void *value;
};

static const struct revfs_class_entry *revfs_field_entry(const struct revfs_node *node)
{
	return container_of((struct revfs_node *)node, struct revfs_field_file, node)->entry;
}

static int revfs_fetch_one(struct revfs_object *object, void *arg)
{
	const struct revfs_field_read *read = arg;

	return revfs_member_fetch(object, read->entry, read->value);
}

static int revfs_show_fetched(struct revfs_call *call, struct revfs_file *file,
			      struct revfs_object *object, const struct revfs_class_entry *entry,
			      bool refresh, struct revfs_version *version)
{
	const struct revfs_format *format = &entry->format;
	u64 small[4] compat_uninitialized;
	struct revfs_field_read read = { entry, small };
	int err;

	call->file = file;
	err = refresh ? revfs_members_refresh(object) : 0;
	if (err)
		return err;
	if (entry->value_size > sizeof(small)) {
		read.value = kvmalloc(entry->value_size, GFP_KERNEL);
		if (!read.value)
			return -ENOMEM;
	}
	err = revfs_members_read(object, file, revfs_fetch_one, &read);
	if (!err && format->scalar)
		revfs_print_scalar(format, revfs_value_get(format, read.value, 0), version);
	else if (!err)
		err = revfs_print(format, read.value, version);
	if (read.value != small)
		kvfree(read.value);
	return err;
}

/* Take a field's text, inside @call, which is one of @file. */
static __always_inline int revfs_field_show(struct revfs_call *call, struct revfs_file *file,
					    struct revfs_object *object,
					    const struct revfs_class_entry *entry, bool refresh,
					    struct revfs_version *version)
{
	const struct revfs_format *format = &entry->format;

	if (unlikely(!entry->plain))
		return revfs_show_fetched(call, file, object, entry, refresh, version);
	revfs_print_scalar(format, revfs_load(format->type, object->dir.priv + format->offset),
			   version);
	return 0;
}

static int revfs_field_read(struct revfs_file *file, struct revfs_version *version)
{
	const struct revfs_class_entry *entry = revfs_field_entry(file->node);
	struct revfs_object *object = revfs_object_of_field(file->node);
	struct revfs_call call compat_uninitialized;
	int err;

	if (!__revfs_enter(&call, file->node, file->gen))
		return -ENODEV;
	err = revfs_field_show(&call, file, object, entry, true, version);
	__revfs_exit(&call);
	return err;
}

/* Room for each element's digits and a separator, or for the longest list of bits or names. */
static ssize_t revfs_field_max_write(struct revfs_file *file)
{
	const struct revfs_format *format = &revfs_field_entry(file->node)->format;

	return REVFS_STRING_MAX + (format->elements + format->count) * REVFS_NUMBER_MAX;
}

static int revfs_field_store(struct revfs_file *file, char *text, size_t len)
{
	const struct revfs_class_entry *entry = revfs_field_entry(file->node);
	void *value = kvzalloc(entry->value_size, GFP_KERNEL);
	int err;

	if (!value)
		return -ENOMEM;
	err = revfs_parse(&entry->format, text, len, value) ?:
	      revfs_member_store(revfs_object_of_field(file->node), file, entry, value);
	if (!err)
		revfs_notify(file->node);
	kvfree(value);
	return err;
}

static void *revfs_field_priv(const struct revfs_node *node)
{
	return revfs_object_of_field(node)->dir.priv;
}

static const void *revfs_field_lock_class(const struct revfs_node *node)
{
	return revfs_field_entry(node)->level->layout->class;
}

const struct revfs_kind revfs_field_kind = {
	.type		= S_IFREG,
	.access		= REVFS_AS_TEXT,
	.size		= revfs_text_size,
	.priv		= revfs_field_priv,
	.lock_class	= revfs_field_lock_class,
	.read		= revfs_field_read,
	.max_write	= revfs_field_max_write,
	.store		= revfs_field_store,
};

/* A field with ops is a file with callbacks like any other. */
static struct revfs_node *revfs_ops_field_alloc(struct revfs_object *object,
						const struct revfs_field *field,
						const struct revfs_desc *named)
{
	/* A blob's callbacks take the class's lock, so to lockdep they are the class's. */
	struct revfs_adapter blob = {
		sizeof(blob), revfs_layout_of(object)->class, object->dir.priv
	};
	struct revfs_desc desc = *named;

	desc.size = field->size;
	desc.ops = field->ops ?: &revfs_blob_field_ops;
	desc.priv = field->ops ? object->dir.priv : &blob;
	return field->ops ? revfs_callback_alloc(&object->dir, &desc) :
			    revfs_adapter_alloc(&object->dir, &desc);
}

/* The ->make_field() of an object. */
struct revfs_node *revfs_field_alloc(struct revfs_node *dir, unsigned int index,
				     const struct revfs_desc *desc)
{
	struct revfs_object *object = revfs_as_object(dir);
	const struct revfs_class_entry *entry = revfs_entry_of(object, index);
	struct revfs_node *node;

	if (entry->has_ops)
		node = revfs_ops_field_alloc(object, entry->field, desc);
	else
		node = revfs_node_alloc(&object->dir, REVFS_KIND_FIELD,
					sizeof(struct revfs_field_file), desc);
	if (IS_ERR(node))
		return node;
	if (!entry->has_ops) {
		container_of(node, struct revfs_field_file, node)->entry = entry;
		node->readable = entry->readable;
		node->writable = true;
	}
	node->writable &= entry->writable;
	node->no_dump = entry->no_dump;
	node->debug = revfs_layout_of(object)->debug;
	node->checks_open |= node->debug;
	return node;
}

/* The node of an entry in @top or below it, held; or an ERR_PTR. */
struct revfs_node *revfs_entry_node(struct revfs_node *top, const struct revfs_class_entry *entry)
{
	struct revfs_node *dir, *node;

	if (entry->level == revfs_level_of(revfs_as_object(top)))
		return revfs_find(top, revfs_entry_name(entry));
	dir = revfs_entry_node(top, entry->level->parent);
	node = revfs_find(dir, revfs_entry_name(entry));
	revfs_put(dir);
	return node;
}

/* Whether the field has been there without a break since the scan found it. */
static __always_inline bool revfs_field_has_stayed(const struct revfs_field_scan *scan,
						   const struct revfs_class_entry *entry)
{
	const struct revfs_object *object = revfs_as_object(scan->dir->node);
	unsigned int number = revfs_entry_number(entry);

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
	revfs_file_init(&file, node, scan->dir->filp, true);
	/*
	 * That is the node's present generation, which may have begun under another tag or
	 * mode. If so, the scan's own is over by now; pairs with revfs_begin_generation().
	 */
	smp_rmb();
	if (!revfs_field_has_stayed(scan, entry))
		return REVFS_FIELD_GONE;
	err = revfs_kind_of(node)->read(&file, version);
	return err && revfs_is_gone(&file) ? REVFS_FIELD_GONE : err;
}

/* Take the text of a field that is not no_dump. Returns 0, REVFS_FIELD_GONE or an error. */
int revfs_field_scan(struct revfs_field_scan *scan, const struct revfs_class_entry *entry,
		     bool refresh, struct revfs_version *version)
{
	struct revfs_file *dir = scan->dir;
	int err = REVFS_FIELD_GONE;
	struct revfs_call call;

	if (entry->has_ops)
		return revfs_scan_ops_field(scan, entry, version);
	if (!entry->readable)
		return -EACCES;
	if (!revfs_enter(&call, dir->node, dir->gen))
		return REVFS_FIELD_GONE;
	/* Look at the mode inside the call; see revfs_drain_add_scans(). */
	if (revfs_field_has_stayed(scan, entry))
		err = revfs_field_show(&call, dir, revfs_as_object(dir->node), entry, refresh,
				       version);
	revfs_exit(&call);
	return err && !revfs_field_has_stayed(scan, entry) ? REVFS_FIELD_GONE : err;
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

	if (!revfs_is_field(node))
		return NULL;
	return revfs_entry_of(revfs_object_of_field(node), revfs_field_index(node->cookie))->field;
}
EXPORT_SYMBOL_GPL(revfs_file_field);
