// SPDX-License-Identifier: GPL-2.0
/* revfsctl import. Functions that return -1 have reported why, unless a signal is the reason. */
#include <errno.h>
#include <unistd.h>

#include "lib/output.h"
#include "builder.h"
#include "commands.h"
#include "copy.h"

struct import {
	struct copy copy;	/* first, so that its functions can find the rest */
	struct builder builder;
	unsigned long long entries, bytes;
	bool came_twice;	/* the walk is in a directory that has been copied already */
};

static int add(struct copy *copy, const struct tree_entry *entry)
{
	struct import *import = (struct import *)copy;
	const struct walk *walk = &copy->source.walk;
	int err;

	import->bytes += entry->len + entry->extents.len;
	progress_show(++import->entries, import->bytes);
	if (S_ISREG(entry->mode) && (entry->mode & SET_ID_BITS))
		report(copy->source.name, walk->path.data, SET_ID_WARNING);
	if (S_ISDIR(entry->mode))
		err = builder_enter(&import->builder, walk->name, entry);
	else if (S_ISLNK(entry->mode))
		err = builder_add_link(&import->builder, walk->name, entry);
	else
		err = builder_add_file(&import->builder, walk->name, entry);
	if (err && errno != EEXIST)
		return builder_failed(&import->builder, walk->path.data);
	/* A name that is removed and made again can be listed twice. The first copy stands. */
	import->came_twice = err && S_ISDIR(entry->mode);
	return 0;
}

static int leave(struct copy *copy, const struct tree_entry *dir)
{
	struct import *import = (struct import *)copy;

	if (import->came_twice)
		import->came_twice = false;
	else if (builder_leave(&import->builder, dir))
		return builder_failed(&import->builder, copy->source.walk.path.data);
	return 0;
}

/* The destination may lie inside the source. */
static bool passes_over(struct copy *copy)
{
	const struct import *import = (struct import *)copy;
	const struct statx *stat = &copy->source.walk.stat;
	const struct stage *stage = &import->builder.stage;

	return import->came_twice || same_file(stat, &stage->stat) ||
	       (stage->kind != STAGE_NEW && same_file(stat, &stage->existing));
}

int cmd_import(char **operands, const struct options *options)
{
	struct import import = {
		.copy = {
			.source = { .name = operands[0], .options = options },
			.add = add, .leave = leave, .passes_over = passes_over,
		},
	};
	int dir = open(operands[0], O_RDONLY | O_DIRECTORY), err;
	const struct stage *stage = &import.builder.stage;
	struct source *source = &import.copy.source;
	struct tree_entry top;

	if (dir < 0 || source_start(source, dir))
		return report(operands[0], NULL, "%m");
	top = entry_from_stat(&source->walk.top);
	err = builder_begin(&import.builder, operands[1], STAGE_ON_REVFS);
	if (!err) {
		source->limit = stage->limits.max_value;
		err = copy_tree(&import.copy, dir, stage->type == REVFS_MOUNT_CONTROL);
	}
	close(dir);
	progress_clear();
	source_end(source);
	return builder_end(&import.builder, &top, err);
}
