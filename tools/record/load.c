// SPDX-License-Identifier: GPL-2.0
/* revfsctl load. */
#include "builder.h"
#include "commands.h"

static void warn_about_git(const struct node *top, const char *destination)
{
	unsigned long marked = 0, odd_modes = 0, empty_dirs = 0;

	for_each_node_below(node, top) {
		const struct tree_entry *entry = &node->entry;
		mode_t mode = entry->mode & ALLPERMS;

		if (S_ISLNK(entry->mode))
			continue;
		marked += entry->error || marks_any(&entry->marks) ||
			  marks_defy_guess(entry->marks, node->name, entry->value, entry->len);
		odd_modes += mode != 0755 && (mode != 0644 || S_ISDIR(entry->mode));
		empty_dirs += S_ISDIR(entry->mode) && !node->first;
	}
	if (marked || odd_modes || empty_dirs)
		report(destination, NULL, "warning: git would lose its marks (%lu), modes (%lu) and"
		       " empty directories (%lu); commit the recording instead",
		       marked, odd_modes, empty_dirs);
}

static bool has_more_than_sys(const struct recording *recording)
{
	for_each_node_below(node, recording->top) {
		if (node->device && node->device->udev)
			return true;
	}
	return recording->top->next;
}

int cmd_load(char **operands, const struct options *options __unused)
{
	struct recording recording;
	struct builder builder;
	int err;

	recording_init(&recording, SYS_DIR);
	err = recording_read(&recording, operands, 1);
	if (!err) {
		err = builder_begin(&builder, operands[1], STAGE_ANYWHERE);
		builder.top = recording.top;
		if (!err)
			err = builder_add_children(&builder, recording.top);
		err = builder_end(&builder, &recording.top->entry, err);
	}
	if (!err && has_more_than_sys(&recording))
		report(operands[1], NULL, "warning: left out: what belongs in /dev, /proc or udev's"
		       " database; run uses those too");
	if (!err && builder.stage.type == NOT_REVFS)
		warn_about_git(recording.top, operands[1]);
	recording_free(&recording);
	return err;
}
