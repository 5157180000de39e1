// SPDX-License-Identifier: GPL-2.0
/* revfsctl load. Functions that give -1 have reported why, unless a signal is the reason. */
#include "builder.h"
#include "recording.h"
#include "signals.h"

struct load {
	struct recording recording;
	struct builder builder;
	struct buffer path;	/* of the present node, for messages */
};

static int make_children(struct load *load, const struct node *dir);

static int make_failed(struct load *load)
{
	return builder_failed(&load->builder, buffer_string(&load->path));
}

static int make_node(struct load *load, const struct node *node)
{
	const struct tree_entry *entry = &node->entry;
	struct builder *builder = &load->builder;
	int result;

	if (S_ISDIR(entry->mode)) {
		if (builder_enter(builder, node->name, entry))
			return make_failed(load);
		if (make_children(load, node))
			return -1;
		result = builder_leave(builder, entry);
	} else if (S_ISLNK(entry->mode)) {
		result = builder_add_link(builder, node->name, entry);
	} else {
		result = builder_add_file(builder, node->name, entry);
	}
	if (result == BUILDER_UNMARKED)
		report_line(&load->recording, node->line,
			    "warning: keeping its errno needs CAP_SYS_ADMIN, or a control mount");
	return result < 0 ? make_failed(load) : 0;
}

static int make_children(struct load *load, const struct node *dir)
{
	size_t prefix = load->path.len;

	for (const struct node *node = dir->first; node; node = node->next) {
		if (prefix)
			buffer_add_string(&load->path, "/");
		buffer_add_string(&load->path, node->name);
		if (signals_pending() || make_node(load, node))
			return -1;
		load->path.len = prefix;
	}
	return 0;
}

int cmd_load(char **operands, const struct options *options __unused)
{
	struct load load = { };
	const struct node *root = &load.recording.root;
	int status = EXIT_FAILURE, err;

	if (!recording_read(&load.recording, operands[0])) {
		err = builder_begin(&load.builder, operands[1], STAGE_ANYWHERE) ?:
		      make_children(&load, root);
		status = builder_end(&load.builder, &root->entry, err);
	}
	recording_free(&load.recording);
	free(load.path.data);
	return status;
}
