// SPDX-License-Identifier: GPL-2.0
/* revfsctl load. Functions that return -1 have reported why, unless a signal is the reason. */
#include "lib/signals.h"
#include "builder.h"
#include "commands.h"
#include "recording.h"

struct load {
	struct recording recording;
	struct builder builder;
	struct buffer path;	/* of the current node, for messages */
	/* How many entries have something that git does not store. */
	unsigned long marked, odd_modes, empty_dirs;
};

static int make_children(struct load *load, const struct node *dir);

static int make_failed(struct load *load)
{
	return builder_failed(&load->builder, buffer_string(&load->path));
}

static void count_what_git_drops(struct load *load, const struct node *node)
{
	const struct tree_entry *entry = &node->entry;
	mode_t mode = entry->mode & ALLPERMS;

	if (S_ISLNK(entry->mode))
		return;
	load->marked += entry->error || marks_any(&entry->marks) ||
			marks_defy_guess(entry->marks, node->name, entry->value, entry->len);
	load->odd_modes += mode != 0755 && (mode != 0644 || S_ISDIR(entry->mode));
	load->empty_dirs += S_ISDIR(entry->mode) && !node->first;
}

static int make_node(struct load *load, const struct node *node)
{
	const struct tree_entry *entry = &node->entry;
	struct builder *builder = &load->builder;
	int err;

	if (builder->stage.type == NOT_REVFS)
		count_what_git_drops(load, node);
	if (S_ISDIR(entry->mode)) {
		if (builder_enter(builder, node->name, entry))
			return make_failed(load);
		if (make_children(load, node))
			return -1;
		err = builder_leave(builder, entry);
	} else if (S_ISLNK(entry->mode)) {
		err = builder_add_link(builder, node->name, entry);
	} else {
		if (entry->mode & SET_ID_BITS)
			report_line(&load->recording, node->line, SET_ID_WARNING);
		err = builder_add_file(builder, node->name, entry);
	}
	return err ? make_failed(load) : 0;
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
	int err = recording_read(&load.recording, operands[0]);

	if (!err) {
		err = builder_begin(&load.builder, operands[1], STAGE_ANYWHERE);
		if (!err)
			err = make_children(&load, root);
		err = builder_end(&load.builder, &root->entry, err);
	}
	if (!err && (load.marked || load.odd_modes || load.empty_dirs))
		report(operands[1], NULL, "warning: git would lose its marks (%lu), modes (%lu) and"
		       " empty directories (%lu); commit the recording instead",
		       load.marked, load.odd_modes, load.empty_dirs);
	recording_free(&load.recording);
	free(load.path.data);
	return err;
}
