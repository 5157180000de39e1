// SPDX-License-Identifier: GPL-2.0
/* A checking client of sets, and of the descriptor that is their floor. */
#include <fcntl.h>
#include <linux/revfs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "harness.h"

struct reader {
	size_t size;		/* of @buffer */
	bool text;		/* each value is an offset and a length, not a number */
	uint64_t buffer[];
};

static struct reader *new_reader(size_t size)
{
	struct reader *reader = zalloc(1, sizeof(*reader) + size);

	reader->size = size;
	/* Take its page faults before the clock starts. */
	memset(reader->buffer, 0xff, size);
	return reader;
}

/* Return a set of the values below the worker's open directory. */
int set_open(const struct worker *worker)
{
	struct revfs_open_set arg = {};
	int set = ioctl(worker->fd, REVFS_IOC_OPEN_SET, &arg);

	if (set < 0)
		err(1, "open a set of %s", worker->path);
	return set;
}

/* The start of the set's schema. The set must have all of --values. */
static struct revfs_schema read_schema(const struct worker *worker, int set)
{
	struct revfs_get_schema arg = {};
	struct revfs_schema schema;
	void *buffer;

	/* This only asks for the size. */
	ioctl(set, REVFS_IOC_SET_SCHEMA, &arg);
	buffer = zalloc(1, arg.size ?: 1);
	arg.buf = (uintptr_t)buffer;
	if (ioctl(set, REVFS_IOC_SET_SCHEMA, &arg))
		err(1, "read the schema of %s", worker->path);
	memcpy(&schema, buffer, sizeof(schema));
	free(buffer);
	if (schema.nr_values != opt.values)
		errx(1, "the set of %s has %u values, not %ld", worker->path, schema.nr_values,
		     opt.values);
	return schema;
}

/* Prove that a set of the worker's open directory leaves nothing out. */
void set_check(const struct worker *worker)
{
	int set = set_open(worker);

	read_schema(worker, set);
	close(set);
}

/* Replace the worker's open directory with a set of it. Its values are all of one kind. */
void set_init(struct worker *worker)
{
	int set = set_open(worker);
	struct revfs_schema schema = read_schema(worker, set);
	bool text = schema.nr_words == 2 * schema.nr_values;
	struct reader *reader;

	reader = new_reader(schema.sample_size + (text ? opt.values * VALUE_LEN : 0));
	reader->text = text;
	worker->data = reader;
	close(worker->fd);
	worker->fd = set;
}

/* The first is right, and each equals the next. A loop would cost several times the copy. */
static bool numbers_are_right(const uint64_t *words)
{
	return words[0] == (opt.mixed ? SMALL_NUMBER : VALUE_NUMBER) &&
	       !memcmp(words, words + 1, (opt.values - 1) * sizeof(*words));
}

static bool texts_are_right(const char *sample, size_t size, const uint64_t *words)
{
	for (long i = 0; i < opt.values; i++, words += 2)
		if (words[1] != VALUE_LEN || words[0] > size - VALUE_LEN ||
		    memcmp(sample + words[0], VALUE, VALUE_LEN))
			return false;
	return true;
}

static void fill_buffer(const struct worker *worker)
{
	struct reader *reader = worker->data;
	ssize_t len = pread(worker->fd, reader->buffer, reader->size, 0);

	if (len < 0)
		err(1, "read %s", worker->path);
	if ((size_t)len != reader->size)
		errx(1, "%s gave %zd bytes, not %zu", worker->path, len, reader->size);
}

long set_read(struct worker *worker)
{
	const struct reader *reader = worker->data;
	const char *bytes = (const char *)reader->buffer;
	struct revfs_sample sample;
	const uint64_t *words;

	fill_buffer(worker);
	memcpy(&sample, bytes, sizeof(sample));
	words = reader->buffer + sample.words_offset / sizeof(*words);
	if (sample.nr_failed || !(reader->text ? texts_are_right(bytes, reader->size, words) :
						 numbers_are_right(words)))
		errx(1, "the set of %s gave a wrong value", worker->path);
	return opt.values;
}

void copy_init(struct worker *worker)
{
	format_path(worker->path, "%s", worker->target->path);
	worker->fd = open(worker->path, O_RDONLY);
	if (worker->fd < 0)
		err(1, "open %s", worker->path);
	worker->data = new_reader(opt.values * sizeof(uint64_t));
}

long copy_read(struct worker *worker)
{
	const struct reader *reader = worker->data;

	fill_buffer(worker);
	if (!numbers_are_right(reader->buffer))
		errx(1, "%s gave a wrong value", worker->path);
	return opt.values;
}
