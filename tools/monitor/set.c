// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/mount.h"
#include "lib/output.h"
#include "set.h"

/* What is known of a class record while the schema is being indexed. */
struct class {
	const char *name;
	size_t first_field, nr_known;	/* its part of the set's array of fields */
	uint32_t nr_seen;		/* its field records so far, of known types or not */
};

static const void *at(const void *start, size_t offset)
{
	return (const char *)start + offset;
}

static void index_names(struct field *field, const char *name)
{
	uint32_t count = field->nr_labels;

	field->names = allocate(count, sizeof(*field->names));
	field->namesakes = allocate(count, sizeof(*field->namesakes));
	for (uint32_t i = 0; i < count; i++, name += strlen(name) + 1) {
		field->names[i] = name;
		field->namesakes[i].next = count;
		for (uint32_t earlier = i; *name && earlier--;) {
			if (!strcmp(field->names[earlier], name)) {
				field->namesakes[earlier].next = i;
				field->namesakes[i].is_repeat = true;
				break;
			}
		}
	}
}

static void add_field(struct buffer *fields, struct class *class,
		      const struct revfs_schema_field *record)
{
	struct field field = {
		.class = class->name,
		.name = at(record, record->name_offset),
		.unit = at(record, record->unit_offset),
		.help = at(record, record->help_offset),
		.type = record->type,
		.flags = record->flags,
		.index = class->nr_seen++,
		.word = record->word,
		.nr_words = record->nr_words,
		.nr_labels = record->nr_labels,
		.width = record->width,
	};

	if (field.type < REVFS_VALUE_NUMBERS || field.type > REVFS_VALUE_TEXT)
		return;
	if (field.type == REVFS_VALUE_HISTOGRAM)
		field.bounds = at(record, record->labels_offset);
	else if (field.nr_labels)
		index_names(&field, at(record, record->labels_offset));
	buffer_add(fields, &field, sizeof(field));
	class->nr_known++;
}

static void index_fields(struct set *set, size_t size, struct class *classes)
{
	const struct revfs_schema_record *record;
	struct buffer fields = { };
	size_t nr_classes = 0;

	for (size_t pos = set->schema->size; pos < size; pos += record->size) {
		record = at(set->schema, pos);
		if (record->type == REVFS_SCHEMA_CLASS) {
			const struct revfs_schema_class *class = at(record, 0);

			classes[nr_classes].name = at(class, class->name_offset);
			classes[nr_classes++].first_field = fields.len / sizeof(struct field);
		} else if (record->type == REVFS_SCHEMA_FIELD) {
			add_field(&fields, &classes[nr_classes - 1], at(record, 0));
		}
	}
	set->fields = (struct field *)fields.data;
	set->nr_fields = fields.len / sizeof(struct field);
}

static void index_values(struct set *set, size_t size, const struct class *classes)
{
	const struct revfs_schema_item *item;

	set->values = allocate(set->schema->nr_values, sizeof(*set->values));
	for (size_t pos = set->schema->size; pos < size; pos += item->record.size) {
		const struct class *class;

		item = at(set->schema, pos);
		if (item->record.type != REVFS_SCHEMA_ITEM)
			continue;
		class = &classes[item->class_index];
		for (size_t i = 0; i < class->nr_known; i++)
			set->values[set->nr_values++] =
				(struct value){ item, &set->fields[class->first_field + i] };
	}
}

static int load_schema(struct set *set)
{
	struct revfs_get_schema get = { };
	struct class *classes;

	/* The first call has no buffer, and only learns the size. */
	if (ioctl(set->fd, REVFS_IOC_SET_SCHEMA, &get) && errno != ENOBUFS)
		return -1;
	set->schema = allocate(1, get.size);
	get.buf = (uintptr_t)set->schema;
	if (ioctl(set->fd, REVFS_IOC_SET_SCHEMA, &get))
		return -1;
	classes = allocate(set->schema->nr_classes, sizeof(*classes));
	index_fields(set, get.size, classes);
	index_values(set, get.size, classes);
	free(classes);
	return 0;
}

static int open_on(struct set *set, const char *top, int dir, uint32_t flags)
{
	struct stat stat;

	if (mount_type(dir) == NOT_REVFS)
		return report_not_revfs(top);
	if (fstat(dir, &stat))
		return report(top, NULL, "%m");
	set->dev = stat.st_dev;
	set->ino = stat.st_ino;
	set->fd = ioctl(dir, REVFS_IOC_OPEN_SET, &(struct revfs_open_set){ .flags = flags });
	if (set->fd >= 0)
		return load_schema(set) ? report(top, NULL, "%m") : 0;
	/* The directory was removed a moment ago, so it is empty. */
	if (errno == ENOENT || errno == ENODEV)
		return 0;
	if (errno == E2BIG)
		return report(top, NULL, "too many values for one set; choose a subdirectory");
	return report(top, NULL, "%m");
}

/* The directory is not kept open, since that would keep it from being unmounted. */
struct set *set_open(const char *top, uint32_t flags, bool may_be_gone)
{
	struct set *set = allocate(1, sizeof(*set));
	int dir = open(top, O_RDONLY | O_DIRECTORY), err = 0;

	set->fd = -1;
	if (dir >= 0) {
		err = open_on(set, top, dir, flags);
		close(dir);
	} else if (errno != ENOENT || !may_be_gone) {
		err = report(top, NULL, "%m");
	}
	if (!err)
		return set;
	set_close(set);
	return NULL;
}

void set_close(struct set *set)
{
	if (!set)
		return;
	if (set->fd >= 0)
		close(set->fd);
	for (size_t i = 0; i < set->nr_fields; i++) {
		free(set->fields[i].names);
		free(set->fields[i].namesakes);
	}
	free(set->fields);
	free(set->values);
	free(set->schema);
	free(set);
}

static const struct revfs_sample *header_of(const struct sample *sample)
{
	return at(sample->bytes.data, 0);
}

int set_read(const char *top, struct set *set, struct sample *sample)
{
	struct buffer *bytes = &sample->bytes;

	sample->set = set;
	sample->monotonic_ns = clock_ns(CLOCK_MONOTONIC);
	if (set->fd < 0)
		return 0;
	buffer_reserve(bytes, set->schema->sample_size);
	while (pread(set->fd, bytes->data, bytes->size, 0) < 0) {
		if (errno != ENOBUFS)
			return report(top, NULL, "%m");
		/* A read can give no more than 2 GiB, however large the buffer is. */
		if (header_of(sample)->size <= bytes->size)
			return report(top, NULL,
				      "too much text for one set; choose a subdirectory");
		/* Leave some room to spare, in case the text is still growing. */
		buffer_reserve(bytes, header_of(sample)->size + header_of(sample)->size / 8);
		sample->monotonic_ns = clock_ns(CLOCK_MONOTONIC);
	}
	return 0;
}

bool sample_is_outdated(const struct sample *sample)
{
	return sample->set->fd < 0 ||
	       (header_of(sample)->flags & (REVFS_SAMPLE_GAINED | REVFS_SAMPLE_LOST));
}

unsigned int sample_status(const struct sample *sample, const struct value *value)
{
	const uint16_t *statuses = at(sample->bytes.data, header_of(sample)->status_offset);

	return statuses[value->item->first_value + value->field->index];
}

const uint64_t *sample_words(const struct sample *sample, const struct value *value)
{
	const uint64_t *words = at(sample->bytes.data, header_of(sample)->words_offset);

	return words + value->item->first_word + value->field->word;
}

const char *sample_text(const struct sample *sample, const struct value *value, size_t *len)
{
	const uint64_t *words = sample_words(sample, value);

	*len = words[1];
	return at(sample->bytes.data, words[0]);
}
