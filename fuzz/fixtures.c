// SPDX-License-Identifier: GPL-2.0
/*
 * Read an input as revfsctl run does, as far as the tree in memory. It must be refused with a
 * message, or give a tree that can be made. A form feed separates two layers.
 */
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fake/machine.h"
#include "fuzz.h"

#define MAX_MEMORY	(64 << 20)

struct fixture {
	int fd;
	char *path;
};

static struct fixture fixture_with(const char *data, size_t size)
{
	int fd = memfd_create("fixture", 0);

	REQUIRE(fd >= 0 && write(fd, data, size) == (ssize_t)size);
	return (struct fixture){ fd, format("/proc/self/fd/%d", fd) };
}

static void check_name(const struct node *node)
{
	static const char *const parts[] = { "sys", "dev", "proc", "run", NULL };
	static const char *const no_names[] = { "", ".", "..", NULL };

	REQUIRE(!is_one_of(node->name, no_names) && !strchr(node->name, '/'));
	REQUIRE(strlen(node->name) <= NAME_MAX);
	REQUIRE(node_child(node->parent, node->name) == node);
	if (!node->parent->parent)
		REQUIRE(is_one_of(node->name, parts) && S_ISDIR(node->entry.mode));
}

static void check_entry(const struct node *node)
{
	const struct tree_entry *entry = &node->entry;
	const struct extent *extent = NULL;
	uint64_t end = entry->len;

	REQUIRE(S_ISDIR(entry->mode) || S_ISREG(entry->mode) || S_ISLNK(entry->mode));
	REQUIRE(S_ISDIR(node->parent->entry.mode));
	REQUIRE(!entry->value[entry->len]);
	REQUIRE(!S_ISLNK(entry->mode) || (entry->len && strlen(entry->value) == entry->len));
	REQUIRE(!entry->marks.device.type || marks_device_is_valid(&entry->marks.device));
	while ((extent = extent_next(&entry->extents, extent))) {
		REQUIRE(extent->offset >= end);
		end = extent->offset + extent->len;
		REQUIRE(end <= entry->marks.size);
	}
}

/* No fixture may add a line to the messages, or send the terminal a command. */
static void check_messages(char *text, bool refused)
{
	REQUIRE(*text || !refused);
	for (const char *line = strsep(&text, "\n"); text; line = strsep(&text, "\n")) {
		REQUIRE(skip_prefix(line, "revfsctl: /proc/self/fd/"));
		for (const char *at = line; *at; at++)
			REQUIRE((unsigned char)*at >= ' ' && *at != '\177');
		REQUIRE(strstr(line, "warning: ") || (refused && !*text));
	}
}

static int read_machine(char *const *paths, int count)
{
	struct recording recording;
	int err;

	recording_init(&recording, NULL);
	recording.room = MAX_MEMORY;
	err = recording_read(&recording, paths, count) || links_confine(&recording) ||
	      nodes_add(&recording);
	for_each_node_below(node, err ? NULL : &recording.root) {
		check_name(node);
		check_entry(node);
	}
	recording_free(&recording);
	return err;
}

FUZZER(data, size)
{
	const char *end = data + size, *cut = memchr(data, '\f', size);
	struct fixture first = fixture_with(data, (cut ?: end) - data);
	struct fixture second = fixture_with(cut ? cut + 1 : end, cut ? end - cut - 1 : 0);
	FILE *real_stderr = stderr;
	char *messages;
	size_t len;
	int err;

	stderr = open_memstream(&messages, &len);
	err = read_machine((char *[]){ first.path, second.path }, cut ? 2 : 1);
	fclose(stderr);
	stderr = real_stderr;
	check_messages(messages, err);
	free(messages);
	free(first.path);
	free(second.path);
	close(first.fd);
	close(second.fd);
	return 0;
}
