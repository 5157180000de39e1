// SPDX-License-Identifier: GPL-2.0
/* revfsctl import. Functions that return -1 have reported why, unless a signal is the reason. */
#include <errno.h>
#include <unistd.h>

#include "lib/output.h"
#include "lib/signals.h"
#include "builder.h"
#include "commands.h"
#include "privacy.h"
#include "source.h"

struct import {
	struct source source;
	struct builder builder;
	/* These keep a copy of sysfs or of a provider's tree from showing others too much. */
	struct reader anyone;	/* reads without capabilities, if the caller has any */
	bool closed;		/* not everyone can reach and list the source */
	unsigned long long entries, bytes;
};

static int source_failed(const struct import *import, int error)
{
	return report(import->source.name, import->source.walk.path.data, "%s", strerror(error));
}

/* A name that is removed and made again can be listed twice. The first copy stands. */
static int copy_failed(const struct import *import)
{
	if (errno == EEXIST)
		return 0;
	return builder_failed(&import->builder, import->source.walk.path.data);
}

static void warn(const struct import *import, const char *text)
{
	report(import->source.name, import->source.walk.path.data, "warning: %s", text);
}

static bool seems_withheld(const struct source *source, const struct tree_entry *entry)
{
	unsigned long long size = source->walk.stat.stx_size;

	if (entry->error)
		return entry->error == EACCES || entry->error == EPERM;
	/* Every text attribute is shorter than its size, which is a page's. */
	return source_is_config_header(source, entry) ||
	       (entry->len < size && size != (unsigned long long)getpagesize());
}

/*
 * A copy shows the same bytes to all who may open it, but a driver may show more to root. So
 * read what anyone would get. If root gets more, take that, and keep the copy to its owner.
 */
static int fetch_for_others(struct import *import, struct tree_entry *entry)
{
	struct source *source = &import->source;
	struct tree_entry whole = *entry;
	struct buffer public;
	int err;

	if (source_fetch(source, &import->anyone, entry))
		return -1;
	if (!seems_withheld(source, entry))
		return 0;
	public = source->value;
	source->value = (struct buffer){ };
	err = source_fetch(source, &source->reader, &whole);
	if (whole.len > entry->len) {
		*entry = whole;
		entry->mode &= ~0044;
		free(public.data);
	} else {
		free(source->value.data);
		source->value = public;
	}
	return err;
}

static int fetch_file(struct import *import, struct tree_entry *entry)
{
	struct source *source = &import->source;
	const struct walk *walk = &source->walk;
	/* On a disk, STATX_ATTR_NODUMP comes from chattr and only concerns backups. */
	bool no_dump = (walk->stat.stx_attributes & STATX_ATTR_NODUMP) &&
		       source->kind != SOURCE_PLAIN;

	if (no_dump || read_has_effect(walk)) {
		entry->error = ERRNO_OF_UNREAD;
		return source_fetch(source, NULL, entry);
	}
	if (import->anyone.unprivileged && (entry->mode & 0044))
		return fetch_for_others(import, entry);
	return source_fetch(source, &source->reader, entry);
}

static int copy_file(struct import *import, struct tree_entry *entry)
{
	struct source *source = &import->source;
	const struct walk *walk = &source->walk;

	if (fetch_file(import, entry))
		return -1;
	if (entry->len > source->limit && !entry->marks.size)
		return report(source->name, walk->path.data,
			      "larger than the destination's max_value=%zu", source->limit);
	if ((entry->error == ENOENT || entry->error == ENODEV) && walk_entry_is_gone(walk))
		return 0;
	import->bytes += entry->len + entry->extents.len;
	if (entry->mode & SET_ID_BITS)
		report(source->name, walk->path.data, SET_ID_WARNING);
	return builder_add_file(&import->builder, walk->name, entry) ? copy_failed(import) : 0;
}

static int copy_link(struct import *import, struct tree_entry *entry)
{
	const struct walk *walk = &import->source.walk;
	int error = read_link(walk->dir, walk->name, &import->source.value);

	if (error)
		return error == ENOENT ? 0 : source_failed(import, error);
	entry->value = buffer_string(&import->source.value);
	return builder_add_link(&import->builder, walk->name, entry) ? copy_failed(import) : 0;
}

static int finish_dir(struct import *import)
{
	struct tree_entry entry = entry_from_stat(&import->source.walk.stat);

	return builder_leave(&import->builder, &entry) ? copy_failed(import) : 0;
}

/* A mount point is kept as an empty directory. */
static int copy_dir(struct import *import, const struct tree_entry *entry)
{
	struct walk *walk = &import->source.walk;

	if (builder_enter(&import->builder, walk->name, entry))
		return copy_failed(import);
	if (walk_left_filesystem(walk))
		return finish_dir(import);
	if (!walk_enter(walk))
		return 0;
	if (errno != ENOENT)
		return source_failed(import, errno);
	if (finish_dir(import))
		return -1;
	return unlinkat(import->builder.dir, walk->name, AT_REMOVEDIR) ? copy_failed(import) : 0;
}

/* The destination may lie inside the source. */
static bool is_destination(const struct import *import)
{
	const struct statx *stat = &import->source.walk.stat;
	const struct stage *stage = &import->builder.stage;

	return same_file(stat, &stage->stat) ||
	       (stage->kind != STAGE_NEW && same_file(stat, &stage->existing));
}

static int copy_entry(struct import *import)
{
	struct walk *walk = &import->source.walk;
	struct tree_entry entry;

	/* What kept others out may lie above the source, so close the top-level entries. */
	if (import->closed && walk->name == walk->path.data)
		walk->stat.stx_mode &= ~0077;
	entry = entry_from_stat(&walk->stat);
	if (source_excludes(&import->source) || is_destination(import))
		return 0;
	progress_show(++import->entries, import->bytes);
	if (S_ISDIR(entry.mode))
		return copy_dir(import, &entry);
	if (walk_left_filesystem(walk)) {
		warn(import, "left out: it is on another filesystem");
		return 0;
	}
	if (S_ISREG(entry.mode))
		return copy_file(import, &entry);
	if (S_ISLNK(entry.mode))
		return copy_link(import, &entry);
	warn(import, "left out: revfs has no devices, FIFOs or sockets");
	return 0;
}

static int copy_tree(struct import *import)
{
	int err = 0;

	while (!err && !signals_pending()) {
		switch (walk_next(&import->source.walk)) {
		case WALK_ENTRY:
			err = copy_entry(import);
			break;
		case WALK_LEAVE:
			err = finish_dir(import);
			break;
		case WALK_ERROR:
			return source_failed(import, errno);
		case WALK_END:
			return 0;
		}
	}
	return -1;
}

static void prepare_source(struct import *import, int dir)
{
	const struct stage *stage = &import->builder.stage;
	struct source *source = &import->source;
	bool to_control = stage->type == REVFS_MOUNT_CONTROL;

	source->limit = stage->limits.max_value;
	/* With marks, a private tree would store zeros for all the memory of a PCI device. */
	source->wants_marks = to_control || source->kind != SOURCE_SYSFS;
	/* A fixture must always list in one order. Only these three kinds of source do. */
	source->walk.sorted = to_control && source->kind != SOURCE_SYSFS &&
			      source->kind != SOURCE_CONTROL && source->kind != SOURCE_VIEW;
	if (!source_has_secrets(source) && source->kind != SOURCE_PROVIDER)
		return;
	import->closed = !directory_is_public(dir);
	import->anyone.timeout_ms = source->reader.timeout_ms;
	import->anyone.unprivileged = has_capabilities();
}

int cmd_import(char **operands, const struct options *options)
{
	struct import import = { .source = { .name = operands[0], .options = options } };
	int dir = open(operands[0], O_RDONLY | O_DIRECTORY), err;
	struct tree_entry top;

	if (dir < 0 || source_start(&import.source, dir))
		return source_failed(&import, errno);
	top = entry_from_stat(&import.source.walk.top);
	err = builder_begin(&import.builder, operands[1], STAGE_ON_REVFS);
	if (!err)
		prepare_source(&import, dir);
	close(dir);
	if (!err)
		err = copy_tree(&import);
	progress_clear();
	reader_stop(&import.anyone);
	source_end(&import.source);
	return builder_end(&import.builder, &top, err);
}
