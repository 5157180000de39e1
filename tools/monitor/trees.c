// SPDX-License-Identifier: GPL-2.0
/* revfsctl trees */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/escape.h"
#include "lib/json.h"
#include "lib/output.h"
#include "commands.h"

/* A line "NAME NODES" for each tree. A name has no spaces. */
#define TREES_FILE "/proc/fs/revfs/trees"
/* The common tree has no name. Its line starts with this, which no name can be. */
#define COMMON_TREE "(common) "

static int report_no_list(int error)
{
	if (error == ENOENT && access("/proc/fs", F_OK))
		return report(NULL, NULL, "/proc is not mounted");
	if (error == ENOENT && access("/sys/module/revfs", F_OK))
		return report(NULL, NULL, "the revfs module is not loaded; try 'modprobe revfs'");
	return report(TREES_FILE, NULL, "%s", strerror(error));
}

static int add_tree(struct buffer *out, const char *line, bool json)
{
	size_t name_len = strcspn(line, " ");
	unsigned long long nodes;

	if (sscanf(line + name_len, "%llu", &nodes) != 1)
		return report(TREES_FILE, NULL, "a line is not \"NAME NODES\"");
	if (!json) {
		escape_text(out, line, name_len);
		buffer_printf(out, " %llu\n", nodes);
		return 0;
	}
	json_begin_line(out);
	if (!strncmp(line, COMMON_TREE, strlen(COMMON_TREE))) {
		json_null("name");
		json_bool("common", true);
	} else {
		json_bytes("name", line, name_len);
	}
	json_unsigned("nodes", nodes);
	json_end_line();
	return 0;
}

int cmd_trees(char **operands __unused, const struct options *options)
{
	FILE *list = fopen(TREES_FILE, "r");
	struct buffer out = { };
	char *line = NULL;
	size_t size = 0;
	int err = 0;

	if (!list)
		return report_no_list(errno);
	while (!err && getline(&line, &size, list) > 0)
		err = add_tree(&out, line, options->json);
	if (!err)
		err = ferror(list) ? report(TREES_FILE, NULL, "%m") : output_print(&out);
	fclose(list);
	free(line);
	free(out.data);
	return err;
}
