// SPDX-License-Identifier: GPL-2.0
/* Writing a set's schema. Records are built in zeroed memory, so their padding is zero. */
#include "scan/set.h"

static_assert(sizeof(struct revfs_schema) == 32);
static_assert(sizeof(struct revfs_schema_class) == 16);
static_assert(sizeof(struct revfs_schema_field) == 48);
static_assert(sizeof(struct revfs_schema_item) == 32);
static_assert(sizeof(struct revfs_sample) == 32);

/* A record that is being written. The buffer may move, so this keeps an offset. */
struct revfs_writer {
	struct revfs_buffer *schema;
	size_t start;
	int err;
};

/* Add bytes to the record, and return their offset in it. With NULL, add zeros. */
static u32 revfs_write(struct revfs_writer *writer, const void *bytes, size_t len)
{
	size_t offset = writer->schema->len - writer->start;
	void *room = writer->err ? NULL : revfs_buffer_add(writer->schema, len);

	if (IS_ERR(room))
		writer->err = PTR_ERR(room);
	else if (room && bytes)
		memcpy(room, bytes, len);
	return offset;
}

static u32 revfs_write_string(struct revfs_writer *writer, const char *text)
{
	return revfs_write(writer, text, strlen(text ?: "") + 1);
}

/* Begin a record whose struct has @size bytes. */
static struct revfs_writer revfs_begin_record(struct revfs_set *set, size_t size)
{
	struct revfs_writer writer = { &set->schema, set->schema.len };

	revfs_write(&writer, NULL, size);
	return writer;
}

/* Pad the record, and put its struct, which begins with @record, at its start. */
static int revfs_end_record(struct revfs_writer *writer, u32 type, void *record, size_t size)
{
	struct revfs_buffer *schema = writer->schema;

	revfs_write(writer, NULL, -schema->len % 8);
	if (writer->err)
		return writer->err;
	*(struct revfs_schema_record *)record =
		(struct revfs_schema_record){ schema->len - writer->start, type };
	memcpy(schema->data + writer->start, record, size);
	return 0;
}

static int revfs_write_class(struct revfs_set *set, const char *name, u32 nr_fields)
{
	struct revfs_schema_class class = { .nr_fields = nr_fields };
	struct revfs_writer writer = revfs_begin_record(set, sizeof(class));

	class.name_offset = revfs_write_string(&writer, name);
	set->totals.nr_classes++;
	return revfs_end_record(&writer, REVFS_SCHEMA_CLASS, &class, sizeof(class));
}

/* The class of files that are in no object and hold one sort of value. */
int revfs_schema_add_file_class(struct revfs_set *set, u16 type, u16 flags)
{
	struct revfs_schema_field field = { .type = type, .flags = flags };
	int err = revfs_write_class(set, "", 1);
	struct revfs_writer writer;

	if (err)
		return err;
	writer = revfs_begin_record(set, sizeof(field));
	field.nr_words = type == REVFS_VALUE_TEXT ? 2 : 1;
	field.labels_offset = revfs_write_string(&writer, "");
	field.name_offset = field.labels_offset;
	field.unit_offset = field.labels_offset;
	field.help_offset = field.labels_offset;
	return revfs_end_record(&writer, REVFS_SCHEMA_FIELD, &field, sizeof(field));
}

/* Write an entry's path from the directory @top, with no NUL. */
static void revfs_write_path(struct revfs_writer *writer, const struct revfs_level *top,
			     const struct revfs_class_entry *entry)
{
	if (entry->level != top) {
		revfs_write_path(writer, top, entry->level->parent);
		revfs_write(writer, "/", 1);
	}
	revfs_write(writer, revfs_entry_name(entry), strlen(revfs_entry_name(entry)));
}

static u16 revfs_schema_type(const struct revfs_format *format)
{
	if (!revfs_is_number(format->type))
		return REVFS_VALUE_TEXT;
	if (format->histogram)
		return REVFS_VALUE_HISTOGRAM;
	if (format->count)
		return format->flag_set ? REVFS_VALUE_FLAGS : REVFS_VALUE_ENUM;
	return REVFS_VALUE_NUMBERS;
}

static int revfs_write_field(struct revfs_set *set, const struct revfs_level *top,
			     const struct revfs_column *column)
{
	const struct revfs_format *format = &column->entry->format;
	const struct revfs_field *described = column->entry->field;
	bool number = revfs_is_number(format->type);
	struct revfs_schema_field field = {
		.type = revfs_schema_type(format),
		.flags = (number && revfs_is_signed(format->type) ? REVFS_VALUE_SIGNED : 0) |
			 (described->counter ? REVFS_VALUE_COUNTER : 0) |
			 (described->gauge ? REVFS_VALUE_GAUGE : 0) |
			 (format->has_sum ? REVFS_VALUE_HAS_SUM : 0),
		.word = column->word,
		.nr_words = revfs_entry_words(column->entry),
		.nr_labels = number ? format->count : 0,
		.width = number ? revfs_type_size(revfs_value_type(format)) : 0,
		/* The labels come first, where bounds are aligned. */
		.labels_offset = sizeof(field),
	};
	struct revfs_writer writer = revfs_begin_record(set, sizeof(field));

	for (unsigned int i = 0; i < field.nr_labels; i++) {
		if (format->histogram)
			revfs_write(&writer, &format->bounds[i], sizeof(u64));
		else
			revfs_write_string(&writer, format->names[i]);
	}
	field.unit_offset = revfs_write_string(&writer, described->unit);
	field.help_offset = revfs_write_string(&writer, described->help);
	field.name_offset = revfs_write(&writer, NULL, 0);
	revfs_write_path(&writer, top, column->entry);
	revfs_write_string(&writer, "");
	return revfs_end_record(&writer, REVFS_SCHEMA_FIELD, &field, sizeof(field));
}

/* This reads the provider's table, so the caller is inside a call of @object. */
int revfs_schema_add_class(struct revfs_set *set, const struct revfs_object *object,
			   const struct revfs_plan *plan)
{
	int err = revfs_write_class(set, revfs_layout_of(object)->class->name, plan->nr_columns);

	for (unsigned int i = 0; i < plan->nr_columns && !err; i++)
		err = revfs_write_field(set, revfs_level_of(object), &plan->columns[i]);
	return err;
}

/* The item's values are the next ones in a sample. */
int revfs_schema_add_item(struct revfs_set *set, const struct revfs_item *item, const char *path,
			  size_t path_len)
{
	struct revfs_schema_item record = {
		.ino = item->node->ino,
		.class_index = item->shape->index,
		.first_value = set->totals.nr_values,
		.first_word = set->totals.nr_words,
	};
	struct revfs_writer writer = revfs_begin_record(set, sizeof(record));

	record.path_offset = revfs_write(&writer, path, path_len);
	revfs_write_string(&writer, "");
	set->totals.nr_items++;
	set->totals.nr_values += item->shape->plan.nr_columns;
	set->totals.nr_words += item->shape->plan.nr_words;
	return revfs_end_record(&writer, REVFS_SCHEMA_ITEM, &record, sizeof(record));
}
