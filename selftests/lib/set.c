// SPDX-License-Identifier: GPL-2.0
#include "set.h"

static void add_values(struct set *set, const struct revfs_schema_item *item,
		       const struct revfs_schema_class *class, __u32 *values, __u32 *words)
{
	const struct revfs_schema_field *field = (void *)class + class->record.size;
	const char *path = SET_STRING(item, path);

	CHECK(item->first_value == *values && item->first_word == *words);
	check_zeros(path + strlen(path), (const char *)item + item->record.size);
	for (__u32 i = 0; i < class->nr_fields; i++, field = (void *)field + field->record.size) {
		const char *name = SET_STRING(field, name);

		CHECK(field->record.type == REVFS_SCHEMA_FIELD && *values < set->schema->nr_values);
		CHECK_EQ(item->first_word + field->word, *words);
		check_zeros(name + strlen(name), (const char *)field + field->record.size);
		set->values[(*values)++] = (struct set_value){
			strdup(fmt("%s%s%s", path, *path && *name ? "/" : "", name)), class, field,
			*words
		};
		*words += field->nr_words;
	}
}

struct set set_from(int fd)
{
	struct set set = { .fd = fd };
	const struct revfs_schema_class **classes;
	__u32 nr_classes = 0, values = 0, words = 0;
	struct revfs_schema_record *record;
	struct revfs_get_schema get = { };

	FAILS(ioctl(set.fd, REVFS_IOC_SET_SCHEMA, &get), ENOBUFS);
	set.schema = memset(malloc(get.size), 0xaa, get.size);
	get.buf = (uintptr_t)set.schema;
	OK(ioctl(set.fd, REVFS_IOC_SET_SCHEMA, &get));
	classes = calloc(set.schema->nr_classes + 1, sizeof(*classes));
	set.values = calloc(set.schema->nr_values + 1, sizeof(*set.values));
	for (size_t at = set.schema->size; at != get.size; at += record->size) {
		struct revfs_schema_item *item = (void *)set.schema + at;

		record = &item->record;
		CHECK(record->size && record->size % 8 == 0 && at + record->size <= get.size);
		if (record->type == REVFS_SCHEMA_CLASS) {
			classes[nr_classes++] = (void *)record;
		} else if (record->type == REVFS_SCHEMA_ITEM) {
			CHECK(item->class_index < nr_classes);
			add_values(&set, item, classes[item->class_index], &values, &words);
		}
	}
	CHECK(values == set.schema->nr_values && words == set.schema->nr_words);
	free(classes);
	return set;
}

struct set set_open_with(const char *dir, __u32 flags)
{
	int fd = OK(open(dir, O_RDONLY));
	struct set set = set_from(OK(ioctl(fd, REVFS_IOC_OPEN_SET,
					   &(struct revfs_open_set){ .flags = flags })));

	close(fd);
	return set;
}

int try_renew_set(const char *dir, int set)
{
	int fd = OK(open(dir, O_RDONLY));
	int new = ioctl(fd, REVFS_IOC_RENEW_SET, &(struct revfs_renew_set){ .fd = set });

	close(fd);
	return new;
}

bool set_renew(struct set *set, const char *dir)
{
	int fd = try_renew_set(dir, set->fd);

	if (fd < 0 && errno == EALREADY)
		return false;
	set_close(set);
	*set = set_from(OK(fd));
	return true;
}

void set_close(struct set *set)
{
	for (struct set_value *value = set->values; value->path; value++)
		free(value->path);
	free(set->values);
	free(set->schema);
	free(set->sample);
	OK(close(set->fd));
}

static const __u16 *statuses_of(const struct set *set)
{
	return (void *)set->sample + set->sample->status_offset;
}

static const __u64 *words_of(const struct set *set, const struct set_value *value)
{
	return (__u64 *)((void *)set->sample + set->sample->words_offset) + value->word;
}

__u32 set_read(struct set *set)
{
	size_t size = set->schema->sample_size;
	__u32 failed = 0;
	ssize_t got;

	do {
		set->sample = memset(realloc(set->sample, size + 1), 0xaa, size + 1);
		got = pread(set->fd, set->sample, size, 0);
		CHECK(got >= 0 || (errno == ENOBUFS && set->sample->size > size));
		CHECK_EQ(((char *)set->sample)[size], (char)0xaa);
		size = set->sample->size;
	} while (got < 0);
	CHECK_EQ(got, size);
	check_zeros((char *)(statuses_of(set) + set->schema->nr_values),
		    (char *)set->sample + set->schema->sample_size);
	for (const struct set_value *value = set->values; value->path; value++) {
		const __u64 *words = words_of(set, value);

		if (!statuses_of(set)[value - set->values])
			continue;
		check_zeros((char *)words, (char *)(words + value->field->nr_words));
		failed++;
	}
	CHECK_EQ(set->sample->nr_failed, failed);
	return set->sample->flags;
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

char *set_paths(const struct set *set)
{
	__u32 count = set->schema->nr_values;
	char *paths[count + 1], *text = fmt("%s", "");

	for (__u32 i = 0; i < count; i++)
		paths[i] = set->values[i].path;
	qsort(paths, count, sizeof(*paths), compare_strings);
	for (__u32 i = 0; i < count; i++)
		sprintf(text + strlen(text), "%s%s", i ? " " : "", paths[i]);
	return text;
}

const struct set_value *set_find(const struct set *set, const char *path)
{
	for (const struct set_value *value = set->values; value->path; value++) {
		if (!strcmp(value->path, path))
			return value;
	}
	FAIL("the set has no %s", path);
}

char *set_show(const struct set *set, const char *path)
{
	const struct set_value *value = set_find(set, path);
	__u16 status = statuses_of(set)[value - set->values];
	const __u64 *words = words_of(set, value);
	char *text = fmt("%s", "");

	if (status)
		return status == REVFS_STATUS_GONE ? "gone" : fmt("errno %d", status);
	if (value->field->type == REVFS_VALUE_TEXT) {
		CHECK(words[0] >= set->schema->sample_size &&
		      words[0] + words[1] <= set->sample->size);
		return fmt("%.*s", (int)words[1], (char *)set->sample + words[0]);
	}
	for (__u32 i = 0; i < value->field->nr_words; i++) {
		sprintf(text + strlen(text),
			value->field->flags & REVFS_VALUE_SIGNED ? "%lld" : "%llu", words[i]);
		strcat(text, i + 1 < value->field->nr_words ? " " : "\n");
	}
	return text;
}
