// SPDX-License-Identifier: GPL-2.0
/* Print one sample of the values below a revfs directory: set-client DIR */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <linux/revfs.h>

#define AT(base, offset) ((const void *)((const char *)(base) + (offset)))

static void *resize(void *memory, size_t size)
{
	memory = realloc(memory, size);
	if (!memory)
		err(1, "realloc");
	return memory;
}

/* The size of text is known only once it has been read, so this may take several tries. */
static struct revfs_sample *read_sample(int set, size_t size)
{
	struct revfs_sample *sample = resize(NULL, size);

	while (pread(set, sample, size, 0) < 0) {
		if (errno != ENOBUFS)
			err(1, "reading the set");
		size = sample->size;
		sample = resize(sample, size);
	}
	return sample;
}

static void print_item(const struct revfs_schema_item *item, const struct revfs_schema_class *class,
		       const struct revfs_sample *sample)
{
	const struct revfs_schema_field *field = AT(class, class->record.size);
	const __u16 *statuses = AT(sample, sample->status_offset);
	const __u64 *all_words = AT(sample, sample->words_offset);

	for (__u32 i = 0; i < class->nr_fields; i++, field = AT(field, field->record.size)) {
		const char *path = AT(item, item->path_offset);
		const char *name = AT(field, field->name_offset);
		const __u64 *words = all_words + item->first_word + field->word;
		__u16 status = statuses[item->first_value + i];

		printf("%s%s%s =", path, *path && *name ? "/" : "", name);
		if (status) {
			printf(" (%s)\n", status == REVFS_STATUS_GONE ? "gone" : strerror(status));
		} else if (field->type == REVFS_VALUE_TEXT) {
			printf(" %.*s", (int)words[1], (const char *)AT(sample, words[0]));
		} else {
			for (__u32 w = 0; w < field->nr_words; w++)
				printf(field->flags & REVFS_VALUE_SIGNED ? " %lld" : " %llu",
				       words[w]);
			putchar('\n');
		}
	}
}

int main(int argc, char **argv)
{
	const struct revfs_schema_class **classes;
	const struct revfs_schema_record *record;
	struct revfs_get_schema get = { 0 };
	struct revfs_sample *sample;
	struct revfs_schema *schema;
	size_t nr_classes = 0;
	int dir, set;

	if (argc != 2)
		errx(2, "usage: set-client DIR");
	dir = open(argv[1], O_RDONLY | O_DIRECTORY);
	set = dir < 0 ? -1 : ioctl(dir, REVFS_IOC_OPEN_SET, &(struct revfs_open_set){ 0 });
	if (set < 0)
		err(1, "%s", argv[1]);

	/* The first call only gets the size. */
	ioctl(set, REVFS_IOC_SET_SCHEMA, &get);
	schema = resize(NULL, get.size);
	get.buf = (uintptr_t)schema;
	if (ioctl(set, REVFS_IOC_SET_SCHEMA, &get))
		err(1, "reading the schema");

	/* A monitoring agent would repeat this one call. */
	sample = read_sample(set, schema->sample_size);

	classes = resize(NULL, (schema->nr_classes + 1) * sizeof(*classes));
	for (size_t at = schema->size; at < get.size; at += record->size) {
		const struct revfs_schema_item *item = AT(schema, at);

		record = AT(schema, at);
		if (record->type == REVFS_SCHEMA_CLASS)
			classes[nr_classes++] = AT(schema, at);
		else if (record->type == REVFS_SCHEMA_ITEM)
			print_item(item, classes[item->class_index], sample);
	}
	return 0;
}
