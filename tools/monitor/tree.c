// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "labels.h"

static void exclude_fields(struct tree *tree, struct object *object, const struct options *options)
{
	const char *dir = item_path(object->item);

	for (uint32_t i = 0; i < object->class->nr_fields; i++) {
		const struct field *field = &object->class->fields[i];
		struct excluded_field excluded = { object, field->index };
		char *path = format("%s%s%s", dir, *dir ? "/" : "", field->name);

		if (*field->name && is_excluded(options, path))
			buffer_add(&tree->excluded, &excluded, sizeof(excluded));
		free(path);
	}
}

/* The entry for object @index. A set has the items of one entry together. */
static struct top_entry *entry_for(struct tree *tree, uint32_t index)
{
	const char *path = item_path(tree->objects[index].item);
	size_t len = strchrnul(path, '/') - path;
	struct top_entry *entry = buffer_last(&tree->entries, sizeof(*entry));
	struct top_entry new = { .name = path, .name_len = len, .first = index };

	if (entry && entry->name_len == len && !memcmp(entry->name, path, len))
		return entry;
	buffer_add(&tree->entries, &new, sizeof(new));
	return buffer_last(&tree->entries, sizeof(*entry));
}

static void add_object(struct tree *tree, uint32_t index, const struct options *options)
{
	struct object *object = &tree->objects[index];
	struct top_entry *entry;

	object->item = tree->set->items[index];
	object->class = &tree->set->classes[object->item->class_index];
	if (options->excludes.len) {
		object->excluded = *item_path(object->item) &&
				   is_excluded(options, item_path(object->item));
		if (object->excluded)
			return;
		exclude_fields(tree, object, options);
	}
	entry = entry_for(tree, index);
	entry->end = index + 1;
	entry->may_wait |= object->class->may_wait;
}

void add_spans(struct buffer *spans, const struct tree *tree, const struct top_entry *entry)
{
	for (uint32_t i = entry->first; i < entry->end; i++) {
		struct span *last = buffer_last(spans, sizeof(*last)), new = { i, i + 1 };

		if (tree->objects[i].excluded)
			continue;
		if (last && last->end == i)
			last->end++;
		else
			buffer_add(spans, &new, sizeof(new));
	}
}

static void index_set(struct tree *tree, const struct options *options)
{
	uint32_t count = tree->set->schema->nr_items;

	tree->entries.len = 0;
	tree->nr_objects = count;
	tree->objects = allocate(count, sizeof(*tree->objects));
	tree->classes = allocate(tree->set->schema->nr_classes, sizeof(*tree->classes));
	for (uint32_t i = 0; i < count; i++)
		add_object(tree, i, options);
	while (count--) {
		struct object *object = &tree->objects[count];
		struct class_use *use = &tree->classes[object->item->class_index];

		if (!object->excluded) {
			object->next = use->objects;
			use->objects = object;
			use->nr_objects++;
			tree->nr_sampled++;
		}
	}
	for_each_entry(entry, tree) {
		if (!entry->may_wait)
			add_spans(&tree->quick, tree, entry);
		tree->may_wait |= entry->may_wait;
	}
	labels_find(tree);
}

void tree_forget(struct tree *tree)
{
	static const struct top_entry missing = { .health = ENTRY_DOWN };

	labels_free(tree);
	free(tree->objects);
	free(tree->classes);
	set_close(tree->set);
	tree->objects = NULL;
	tree->classes = NULL;
	tree->set = NULL;
	tree->nr_objects = 0;
	tree->nr_sampled = 0;
	tree->may_wait = false;
	tree->quick.len = 0;
	tree->excluded.len = 0;
	tree->entries.len = 0;
	buffer_add(&tree->entries, &missing, sizeof(missing));
}

bool tree_renew(struct tree *tree, const struct options *options)
{
	struct set *set = set_open(tree->dir, options->private ? 0 : REVFS_SET_PUBLIC, tree->set);
	int error = set ? 0 : errno;

	/* The series revfs_up says that a tree is gone. Other causes need words. */
	if (error && error != tree->error && !set_is_gone(error))
		report_set_error(tree->dir);
	tree->error = error;
	if (set == tree->set)
		return false;
	if (set)
		report_left_out(tree->dir, set, tree->set);
	tree_forget(tree);
	tree->set = set;
	if (set)
		index_set(tree, options);
	return true;
}
