// SPDX-License-Identifier: GPL-2.0
/* Writing a set's schema. Records are built in zeroed memory, so their padding is zero. */
#include "scan/set.h"

static_assert(sizeof(struct revfs_schema) == 32);
static_assert(sizeof(struct revfs_schema_class) == 24);
static_assert(sizeof(struct revfs_schema_field) == 56);
static_assert(sizeof(struct revfs_schema_item) == 32);
static_assert(sizeof(struct revfs_sample) == 32);

/* Add bytes to the record, and return their offset in it. With NULL, add zeros. */
u32 revfs_write(struct revfs_set *set, const void *bytes, size_t len)
{
	size_t offset = set->schema.len - set->record_start;
	void *room = set->schema_err ? NULL : revfs_buffer_add(&set->schema, len);

	if (IS_ERR(room))
		set->schema_err = PTR_ERR(room);
	else if (room && bytes)
		memcpy(room, bytes, len);
	return offset;
}

u32 revfs_write_string(struct revfs_set *set, const char *text)
{
	return revfs_write(set, text, strlen(text ?: "") + 1);
}

/* Begin a record whose struct has @size bytes. */
void revfs_begin_record(struct revfs_set *set, size_t size)
{
	set->record_start = set->schema.len;
	revfs_write(set, NULL, size);
}

/* Pad the record, and copy the struct @record to its start. Returns set->schema_err. */
int revfs_end_record(struct revfs_set *set, u32 type, void *record, size_t size)
{
	struct revfs_buffer *schema = &set->schema;

	revfs_write(set, NULL, -schema->len % 8);
	if (set->schema_err)
		return set->schema_err;
	*(struct revfs_schema_record *)record =
		(struct revfs_schema_record){ schema->len - set->record_start, type };
	memcpy(schema->data + set->record_start, record, size);
	return 0;
}

void revfs_write_class(struct revfs_set *set, const char *name, const char *module, u32 nr_fields,
		       bool may_wait)
{
	struct revfs_schema_class class = {
		.nr_fields = nr_fields,
		.flags = may_wait ? REVFS_CLASS_MAY_WAIT : 0,
	};

	revfs_begin_record(set, sizeof(class));
	class.name_offset = revfs_write_string(set, name);
	class.module_offset = revfs_write_string(set, module);
	set->totals.nr_classes++;
	revfs_end_record(set, REVFS_SCHEMA_CLASS, &class, sizeof(class));
}

/* Write the class record for files that are in no object and hold this sort of value. */
int revfs_schema_add_file_class(struct revfs_set *set, enum revfs_sort sort)
{
	struct revfs_schema_field field = {
		.type = sort == REVFS_SORT_TEXT ? REVFS_VALUE_TEXT : REVFS_VALUE_NUMBERS,
		.flags = sort == REVFS_SORT_SIGNED ? REVFS_VALUE_SIGNED : 0,
		.nr_words = sort == REVFS_SORT_TEXT ? 2 : 1,
		.multiplier = 1,
		.divisor = 1,
	};

	/* A 32-bit kernel may take a provider's mutex to read a number. */
	revfs_write_class(set, "", "", 1, sort == REVFS_SORT_TEXT || !IS_ENABLED(CONFIG_64BIT));
	revfs_begin_record(set, sizeof(field));
	field.labels_offset = revfs_write_string(set, "");
	field.name_offset = field.labels_offset;
	field.unit_offset = field.labels_offset;
	field.help_offset = field.labels_offset;
	field.element_label_offset = field.labels_offset;
	return revfs_end_record(set, REVFS_SCHEMA_FIELD, &field, sizeof(field));
}

/* Write an item's record, and give the item the next values and words of a sample. */
int revfs_schema_add_item(struct revfs_set *set, struct revfs_item *item, const char *path,
			  size_t path_len)
{
	size_t size = round_up(sizeof(struct revfs_schema_item) + path_len + 1, 8);
	struct revfs_schema_item *record = revfs_buffer_add(&set->schema, size);

	if (IS_ERR(record))
		return PTR_ERR(record);
	*record = (struct revfs_schema_item){
		.record = { size, REVFS_SCHEMA_ITEM },
		.ino = item->node->ino,
		.class_index = item->plan->index,
		.first_value = set->totals.nr_values,
		.first_word = set->totals.nr_words,
		.path_offset = sizeof(*record),
	};
	memcpy((char *)record + record->path_offset, path, path_len);
	item->record = set->schema.len - size;
	set->totals.nr_items++;
	set->totals.nr_values += item->plan->nr_columns;
	set->totals.nr_words += item->plan->nr_words;
	return 0;
}
