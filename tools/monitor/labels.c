// SPDX-License-Identifier: GPL-2.0
/*
 * A "labeller" is an object that has label fields. Its labels go on its own series and on those
 * of the objects below it. A label is named after its field. If that name is taken, by
 * revfsctl, by Prometheus or by a labeller further in, its class's name goes in front.
 */
#include <ctype.h>
#include <inttypes.h>

#include "labels.h"
#include "naming.h"

static bool is_label(const struct field *field)
{
	return field->flags & REVFS_VALUE_LABEL;
}

/* Whether a field is in its class's series CLASS_info. */
static bool is_info(const struct field *field)
{
	return (field->flags & REVFS_VALUE_STRING) && !is_label(field) && !is_metric(field);
}

static bool set_has(const struct label_set *set, const char *name)
{
	if (!set)
		return false;
	for_each_label(label, set) {
		if (!strcmp(label->name, name))
			return true;
	}
	return false;
}

/* Whether a provider's label can have that name beside those of two sets, which may be NULL. */
static bool is_free(const char *name, const struct label_set *one, const struct label_set *other)
{
	static const char *const reserved[] = { "path", "module", "tree", "le", "quantile", NULL };

	for (const char *const *word = reserved; *word; word++) {
		if (!strcmp(name, *word))
			return false;
	}
	return isalpha((unsigned char)*name) && !set_has(one, name) && !set_has(other, name);
}

static void choose_name(struct buffer *name, const char *wanted, const char *prefix,
			const struct label_set *one, const struct label_set *other)
{
	name->len = 0;
	add_words(name, wanted);
	if (is_free(name->data, one, other))
		return;
	name->len = 0;
	add_first_words(name, prefix);
	add_words(name, wanted);
	while (!is_free(buffer_string(name), one, other))
		buffer_add_string(name, "_");
}

static void add_label(struct label_set *set, const struct field *field, unsigned int up,
		      const struct label_set *beside)
{
	struct buffer name = { };

	choose_name(&name, field->name, field->class, set, beside);
	buffer_add(&set->labels, &(struct label){ field, up, name.data }, sizeof(struct label));
}

static struct label_set *new_set(struct tree *tree, const struct label_set *outer)
{
	struct label_set *set = allocate(1, sizeof(*set));

	set->outer = outer;
	set->next = tree->label_sets;
	tree->label_sets = set;
	return set;
}

/* The labels of an object below the labels @outer; none at all if it has none of its own. */
static const struct label_set *labels_of(struct tree *tree, const struct object *object,
					 const struct label_set *outer)
{
	struct label_set **last = &tree->classes[object->item->class_index].labels;
	const struct class *class = object->class;

	if (*last && (!(*last)->labels.len || (*last)->outer == outer))
		return *last;
	*last = new_set(tree, outer);
	for (uint32_t i = 0; i < class->nr_fields; i++) {
		if (is_label(&class->fields[i]))
			add_label(*last, &class->fields[i], 0, NULL);
	}
	if (outer && (*last)->labels.len) {
		for_each_label(label, outer)
			add_label(*last, label->field, label->up + 1, NULL);
	}
	return *last;
}

static const struct label_set *labels_on(const struct object *object)
{
	return object->labeller ? object->labeller->labels : NULL;
}

/* The labels that the object's CLASS_info has beyond those on its other series. */
static const struct label_set *info_of(struct tree *tree, const struct object *object)
{
	struct label_set **last = &tree->classes[object->item->class_index].info;
	const struct class *class = object->class;

	if (*last && (!(*last)->labels.len || (*last)->outer == labels_on(object)))
		return *last;
	*last = new_set(tree, labels_on(object));
	for (uint32_t i = 0; i < class->nr_fields; i++) {
		if (is_info(&class->fields[i]))
			add_label(*last, &class->fields[i], 0, labels_on(object));
	}
	return *last;
}

static bool is_below(const struct object *object, const struct object *dir)
{
	const char *path = item_path(object->item), *above = item_path(dir->item);

	if (!*above)
		return true;
	for (; *above && *above == *path; above++)
		path++;
	return !*above && *path == '/';
}

/* A set has an object after all that is below it, so going backwards meets it first. */
void labels_find(struct tree *tree)
{
	struct object *labeller = NULL;

	for (uint32_t i = tree->nr_objects; i--;) {
		struct object *object = &tree->objects[i];
		const struct label_set *labels;

		while (labeller && !is_below(object, labeller))
			labeller = labeller->outer;
		labels = labels_of(tree, object, labeller ? labeller->labels : NULL);
		if (labels->labels.len) {
			object->labels = labels;
			object->outer = labeller;
			labeller = object;
		}
		object->labeller = labeller;
		object->info = info_of(tree, object);
	}
}

void labels_free(struct tree *tree)
{
	while (tree->label_sets) {
		struct label_set *set = tree->label_sets;

		tree->label_sets = set->next;
		for_each_label(label, set)
			free(label->name);
		free(set->labels.data);
		free(set);
	}
}

void element_label(struct buffer *name, const struct object *object, const struct field *field,
		   const char *wanted)
{
	choose_name(name, wanted, field->name, labels_on(object), NULL);
}

static const struct object *owner_of(const struct label *label, const struct object *object)
{
	for (unsigned int up = label->up; up; up--)
		object = object->outer;
	return object;
}

bool labels_are_known(const struct label_set *set, const struct object *object)
{
	for_each_label(label, set) {
		const uint16_t *statuses = owner_of(label, object)->status;
		const struct field *field = label->field;

		if (!statuses)
			return false;
		if (statuses[field->index] && !is_left_out(field, statuses[field->index]))
			return false;
	}
	return true;
}

static void add_number(struct buffer *out, const struct field *field, uint64_t word)
{
	bool negative = (field->flags & REVFS_VALUE_SIGNED) && (int64_t)word < 0;

	if (negative)
		buffer_add_string(out, "-");
	if (field->flags & REVFS_VALUE_HEX)
		buffer_printf(out, "0x%" PRIx64, negative ? -word : word);
	else
		buffer_add_unsigned(out, negative ? -word : word);
}

const char *label_value(const struct label *label, const struct object *object,
			struct buffer *scratch, size_t *len)
{
	const struct object *owner = owner_of(label, object);
	const struct field *field = label->field;
	uint64_t word = owner->words[field->word];
	const char *text;

	if (owner->status[field->index])
		return NULL;
	if (field->type == REVFS_VALUE_TEXT) {
		text = sample_text(owner->sample, &(struct value){ owner->item, field }, len);
		*len -= *len && text[*len - 1] == '\n';
		return text;
	}
	if (field->type == REVFS_VALUE_ENUM && has_name(field, word)) {
		*len = strlen(field->names[word]);
		return field->names[word];
	}
	scratch->len = 0;
	add_number(scratch, field, word);
	*len = scratch->len;
	return scratch->data;
}
