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
		/* An array's names are all different. */
		if (field->type == REVFS_VALUE_NUMBERS)
			continue;
		for (uint32_t earlier = i; *name && earlier--;) {
			if (!strcmp(field->names[earlier], name)) {
				field->namesakes[earlier].next = i;
				field->namesakes[i].is_repeat = true;
				break;
			}
		}
	}
}

static void add_field(struct class *class, uint32_t index, const struct revfs_schema_field *record)
{
	struct field field = {
		.module = class->module,
		.class = class->name,
		.name = at(record, record->name_offset),
		.unit = at(record, record->unit_offset),
		.help = at(record, record->help_offset),
		.element_label = at(record, record->element_label_offset),
		.type = record->type,
		.flags = record->flags,
		.index = index,
		.word = record->word,
		.nr_words = record->nr_words,
		.nr_labels = record->nr_labels,
		.width = record->width,
		.multiplier = record->multiplier,
		.divisor = record->divisor,
	};

	if (field.type < REVFS_VALUE_NUMBERS || field.type > REVFS_VALUE_TEXT)
		return;
	if (field.type == REVFS_VALUE_HISTOGRAM)
		field.bounds = at(record, record->labels_offset);
	else if (field.nr_labels)
		index_names(&field, at(record, record->labels_offset));
	class->nr_texts += field.type == REVFS_VALUE_TEXT;
	class->fields[class->nr_fields++] = field;
}

static int add_class(struct class *class, const struct revfs_schema_class *record)
{
	if (record->name_offset < sizeof(*record)) {
		errno = EPROTO;
		return -1;
	}
	*class = (struct class){
		.name = at(record, record->name_offset),
		.module = at(record, record->module_offset),
		.may_wait = record->flags & REVFS_CLASS_MAY_WAIT,
		.fields = allocate(record->nr_fields, sizeof(*class->fields)),
	};
	return 0;
}

static int index_schema(struct set *set, size_t size)
{
	uint32_t nr_classes = 0, nr_fields = 0, nr_items = 0;
	const struct revfs_schema_record *record;

	set->classes = allocate(set->schema->nr_classes, sizeof(*set->classes));
	set->items = allocate(set->schema->nr_items, sizeof(*set->items));
	for (size_t pos = set->schema->size; pos < size; pos += record->size) {
		record = at(set->schema, pos);
		if (record->type == REVFS_SCHEMA_ITEM) {
			set->items[nr_items++] = at(record, 0);
		} else if (record->type == REVFS_SCHEMA_FIELD) {
			add_field(&set->classes[nr_classes - 1], nr_fields++, at(record, 0));
		} else if (record->type == REVFS_SCHEMA_CLASS) {
			if (add_class(&set->classes[nr_classes++], at(record, 0)))
				return -1;
			nr_fields = 0;
		}
	}
	return 0;
}

static int load_schema(struct set *set)
{
	struct revfs_get_schema get = { };

	/* The first call has no buffer, and only learns the size. */
	if (ioctl(set->fd, REVFS_IOC_SET_SCHEMA, &get) && errno != ENOBUFS)
		return -1;
	set->schema = resize(NULL, get.size);
	get.buf = (uintptr_t)set->schema;
	if (ioctl(set->fd, REVFS_IOC_SET_SCHEMA, &get))
		return -1;
	/* The root of a tree stays mounted after its provider has destroyed it. */
	if (set->schema->flags & REVFS_SCHEMA_GONE) {
		errno = ENOENT;
		return -1;
	}
	return index_schema(set, get.size);
}

static struct set *open_on(int dir, uint32_t flags, struct set *old)
{
	struct stat stat;
	struct set *set;
	int fd;

	if (mount_type(dir) == NOT_REVFS) {
		if (errno != EACCES && errno != EPERM)
			errno = ENOTTY;
		return NULL;
	}
	if (fstat(dir, &stat))
		return NULL;
	fd = old ? ioctl(dir, REVFS_IOC_RENEW_SET, &(struct revfs_renew_set){ .fd = old->fd }) :
		   ioctl(dir, REVFS_IOC_OPEN_SET, &(struct revfs_open_set){ .flags = flags });
	if (fd >= 0) {
		set = allocate(1, sizeof(*set));
		set->fd = fd;
	} else if (errno == EALREADY) {
		set = old;
	} else {
		return NULL;
	}
	set->dev = stat.st_dev;
	if (set == old || !load_schema(set))
		return set;
	set_close(set);
	return NULL;
}

/*
 * The directory is not kept open, since that would keep it from being unmounted. And its name
 * may lead elsewhere by now: when a driver is reloaded, its directory is a new one.
 */
struct set *set_open(const char *top, uint32_t flags, struct set *old)
{
	int dir = open(top, O_RDONLY | O_DIRECTORY);
	struct set *set;

	if (dir < 0)
		return NULL;
	set = open_on(dir, flags, old);
	close(dir);
	return set;
}

void set_close(struct set *set)
{
	if (!set)
		return;
	close(set->fd);
	for (uint32_t i = 0; set->classes && i < set->schema->nr_classes; i++) {
		for (uint32_t j = 0; j < set->classes[i].nr_fields; j++) {
			free(set->classes[i].fields[j].names);
			free(set->classes[i].fields[j].namesakes);
		}
		free(set->classes[i].fields);
	}
	free(set->classes);
	free(set->items);
	free(set->schema);
	free(set);
}

bool set_is_gone(int error)
{
	return error == ENOENT || error == ENODEV || error == ENOTTY;
}

int report_set_error(const char *top)
{
	switch (errno) {
	case ENOTTY:
		return report_not_revfs(top);
	case E2BIG:
		return report(top, NULL, "too many values for one set; choose a subdirectory");
	case ENOBUFS:
		return report(top, NULL, "too much text for one set; choose a subdirectory");
	case EPROTO:
		return report(top, NULL, "the revfs module that is loaded is older than revfsctl");
	default:
		return report(top, NULL, "%m");
	}
}

void report_left_out(const char *top, const struct set *now, const struct set *before)
{
	uint32_t news = now->schema->flags & ~(before ? before->schema->flags : 0);

	if (news & REVFS_SCHEMA_DEEP)
		report(top, NULL, "directories more than %d deep are left out",
		       REVFS_BULK_DEPTH - 1);
	if (news & REVFS_SCHEMA_BUSY)
		report(top, NULL, "some files are busy, and are left out until they can be opened");
	/* Most trees have some private values, so mention them only if there are no others. */
	if ((news & REVFS_SCHEMA_PRIVATE) && !now->schema->nr_values)
		report(top, NULL,
		       "no value here may be read by everyone; --private gives the others");
}

/* A read has failed. If a larger buffer would help, make it so and return true. */
static bool make_room(struct sample *sample)
{
	uint64_t needed = sample_header(sample)->size;

	/* A read can give no more than 2 GiB, however large the buffer is. */
	if (errno != ENOBUFS || needed <= sample->bytes.size)
		return false;
	/* Leave some room to spare, in case the text is still growing. */
	buffer_reserve(&sample->bytes, needed + needed / 8);
	return true;
}

int set_read(const struct set *set, struct sample *sample)
{
	buffer_reserve(&sample->bytes, set->schema->sample_size);
	do {
		sample->monotonic_ns = clock_ns(CLOCK_MONOTONIC);
		if (pread(set->fd, sample->bytes.data, sample->bytes.size, 0) >= 0)
			return 0;
	} while (make_room(sample));
	return -1;
}

int set_read_items(int fd, uint32_t first, uint32_t count, struct sample *sample)
{
	struct revfs_sample_items arg = { .first = first, .count = count };

	do {
		arg.buf = (uintptr_t)sample->bytes.data;
		arg.size = sample->bytes.size;
		if (ioctl(fd, REVFS_IOC_SAMPLE_ITEMS, &arg) >= 0)
			return 0;
	} while (make_room(sample));
	return -1;
}

unsigned int sample_status(const struct sample *sample, const struct value *value)
{
	return item_statuses(sample, value->item)[value->field->index];
}

const uint64_t *sample_words(const struct sample *sample, const struct value *value)
{
	return item_words(sample, value->item) + value->field->word;
}

const char *sample_text(const struct sample *sample, const struct value *value, size_t *len)
{
	const uint64_t *words = sample_words(sample, value);

	*len = words[1];
	return at(sample->bytes.data, words[0]);
}
