// SPDX-License-Identifier: GPL-2.0
/* A sample as one line of JSON. */
#include "lib/json.h"
#include "labels.h"
#include "scrape.h"
#include "value_json.h"

static void add_place(const struct tree *tree, const char *path, size_t len)
{
	path = shown_path(path, &len);
	json_bytes("tree", tree->dir, strlen(tree->dir));
	json_bytes("path", path, len);
}

static const char *type_name(const struct field *field)
{
	switch (field->type) {
	case REVFS_VALUE_ENUM:
		return "enum";
	case REVFS_VALUE_FLAGS:
		return "flags";
	case REVFS_VALUE_HISTOGRAM:
		return "histogram";
	case REVFS_VALUE_TEXT:
		return field->flags & REVFS_VALUE_STRING ? "string" : "text";
	default:
		return field->nr_words > 1 ? "array" : "number";
	}
}

static void describe_field(const struct field *field)
{
	json_bytes("name", field->name, strlen(field->name));
	json_text("type", type_name(field));
	if (field->flags & (REVFS_VALUE_COUNTER | REVFS_VALUE_GAUGE))
		json_bool(field->flags & REVFS_VALUE_COUNTER ? "counter" : "gauge", true);
	if (*field->unit)
		json_text("unit", field->unit);
	if (field->multiplier != field->divisor) {
		json_unsigned("multiplier", field->multiplier);
		json_unsigned("divisor", field->divisor);
	}
	if (field->type == REVFS_VALUE_NUMBERS && field->names) {
		json_begin_array("elements");
		for (uint32_t i = 0; i < field->nr_labels; i++)
			json_text(NULL, field->names[i]);
		json_end_array();
	}
}

static void add_field(const struct object *object, const struct field *field)
{
	unsigned int status = object->status[field->index];
	struct value value = { object->item, field };
	const char *text;
	size_t len;

	if (status == REVFS_STATUS_GONE || status == STATUS_EXCLUDED)
		return;
	json_begin_object(NULL);
	describe_field(field);
	if (!status && (field->flags & REVFS_VALUE_STRING)) {
		text = sample_text(object->sample, &value, &len);
		json_bytes("value", text, len - strlen("\n"));
	} else {
		json_value(&(struct reading){ object->sample, &value });
	}
	json_end_object();
}

static void add_labels(const struct object *labeller, struct buffer *scratch)
{
	for_each_label(label, labeller->labels) {
		size_t len;
		const char *value = label_value(label, labeller, scratch, &len);

		if (value)
			json_counted_text(label->name, value, len);
	}
}

static void add_object(const struct tree *tree, const struct object *object, struct buffer *scratch)
{
	const struct class *class = object->class;

	json_begin_object(NULL);
	add_place(tree, item_path(object->item), strlen(item_path(object->item)));
	json_text("class", class->name);
	json_text("module", class->module);
	json_begin_object("labels");
	if (object->labeller)
		add_labels(object->labeller, scratch);
	json_end_object();
	json_begin_array("fields");
	for (uint32_t i = 0; i < class->nr_fields; i++)
		add_field(object, &class->fields[i]);
	json_end_array();
	json_end_object();
}

static void add_entry(const struct tree *tree, const struct top_entry *entry)
{
	json_begin_object(NULL);
	add_place(tree, entry->name, entry->name_len);
	json_bool("up", entry->health == ENTRY_UP);
	json_end_object();
}

void print_snapshot(struct scrape *scrape, struct buffer *out)
{
	struct buffer scratch = { };

	json_begin_line(out);
	json_signed("time_ns", scrape->time_ns);
	json_signed("duration_ns", scrape->duration_ns);
	json_begin_array("entries");
	for_each_tree(tree, scrape) {
		for_each_entry(entry, tree) {
			if (entry->health != ENTRY_GONE)
				add_entry(tree, entry);
		}
	}
	json_end_array();
	json_begin_array("objects");
	for_each_tree(tree, scrape) {
		for_each_object(object, tree) {
			if (object->shown)
				add_object(tree, object, &scratch);
		}
	}
	json_end_array();
	json_end_line();
	free(scratch.data);
}
