// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "lib/output.h"
#include "lib/signals.h"
#include "copy.h"
#include "privacy.h"

static int source_failed(const struct copy *copy, int error)
{
	return report(copy->source.name, copy->source.walk.path.data, "%s", strerror(error));
}

static void warn(const struct copy *copy, const char *text)
{
	report(copy->source.name, copy->source.walk.path.data, "warning: %s", text);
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
static int fetch_for_others(struct copy *copy, struct tree_entry *entry)
{
	struct source *source = &copy->source;
	struct tree_entry whole = *entry;
	struct buffer public;
	int err;

	if (source_fetch(source, &copy->anyone, entry))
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

static int fetch_file(struct copy *copy, struct tree_entry *entry)
{
	struct source *source = &copy->source;
	const struct walk *walk = &source->walk;
	/* On a disk, STATX_ATTR_NODUMP comes from chattr and only concerns backups. */
	bool no_dump = (walk->stat.stx_attributes & STATX_ATTR_NODUMP) &&
		       source->kind != SOURCE_PLAIN;

	if (no_dump || read_has_effect(walk)) {
		entry->error = ERRNO_OF_UNREAD;
		return source_fetch(source, NULL, entry);
	}
	if (copy->anyone.unprivileged && (entry->mode & 0044))
		return fetch_for_others(copy, entry);
	return source_fetch(source, &source->reader, entry);
}

static int copy_file(struct copy *copy, struct tree_entry *entry)
{
	struct source *source = &copy->source;
	const struct walk *walk = &source->walk;

	if (fetch_file(copy, entry))
		return -1;
	if (entry->len > source->limit && !entry->marks.size)
		return report(source->name, walk->path.data,
			      "larger than the destination's max_value=%zu", source->limit);
	if ((entry->error == ENOENT || entry->error == ENODEV) && walk_entry_is_gone(walk))
		return 0;
	return copy->add(copy, entry);
}

static int copy_link(struct copy *copy, struct tree_entry *entry)
{
	const struct walk *walk = &copy->source.walk;
	int error = read_link(walk->dir, walk->name, &copy->source.value);

	if (error)
		return error == ENOENT ? 0 : source_failed(copy, error);
	entry->value = buffer_string(&copy->source.value);
	entry->len = copy->source.value.len;
	return copy->add(copy, entry);
}

static int finish_dir(struct copy *copy)
{
	struct tree_entry entry = entry_from_stat(&copy->source.walk.stat);

	return copy->leave ? copy->leave(copy, &entry) : 0;
}

/* A mount point is kept as an empty directory. */
static int copy_dir(struct copy *copy, const struct tree_entry *entry)
{
	struct walk *walk = &copy->source.walk;

	if (walk_left_filesystem(walk))
		return copy->add(copy, entry) ? -1 : finish_dir(copy);
	if (walk_enter(walk))
		return errno == ENOENT ? 0 : source_failed(copy, errno);
	return copy->add(copy, entry);
}

static int copy_entry(struct copy *copy)
{
	struct walk *walk = &copy->source.walk;
	struct tree_entry entry;

	/* What kept others out may lie above the source, so close the top-level entries. */
	if (copy->closed && walk->name == walk->path.data)
		walk->stat.stx_mode &= ~0077;
	entry = entry_from_stat(&walk->stat);
	if (source_excludes(&copy->source) || (copy->passes_over && copy->passes_over(copy)))
		return 0;
	if (S_ISDIR(entry.mode))
		return copy_dir(copy, &entry);
	if (walk_left_filesystem(walk)) {
		warn(copy, "left out: it is on another filesystem");
		return 0;
	}
	if (S_ISREG(entry.mode))
		return copy_file(copy, &entry);
	if (S_ISLNK(entry.mode))
		return copy_link(copy, &entry);
	warn(copy, "left out: " NO_SPECIAL_FILES);
	return 0;
}

static int copy_entries(struct copy *copy)
{
	int err = 0;

	while (!err && !signals_pending()) {
		switch (walk_next(&copy->source.walk)) {
		case WALK_ENTRY:
			err = copy_entry(copy);
			break;
		case WALK_LEAVE:
			err = finish_dir(copy);
			break;
		case WALK_ERROR:
			return source_failed(copy, errno);
		case WALK_END:
			return 0;
		}
	}
	return -1;
}

static void prepare_source(struct copy *copy, int dir, bool to_control)
{
	struct source *source = &copy->source;

	/* With marks, a private tree would store zeros for all the memory of a PCI device. */
	source->wants_marks = to_control || source->kind != SOURCE_SYSFS;
	/* A fixture must always list in one order. Only these three kinds of source do. */
	source->walk.sorted = to_control && source->kind != SOURCE_SYSFS &&
			      source->kind != SOURCE_CONTROL && source->kind != SOURCE_VIEW;
	if (!source_has_secrets(source) && source->kind != SOURCE_PROVIDER)
		return;
	copy->closed = !directory_is_public(dir);
	copy->anyone.timeout_ms = source->reader.timeout_ms;
	copy->anyone.unprivileged = has_capabilities();
}

int copy_tree(struct copy *copy, int dir, bool to_control)
{
	int err;

	prepare_source(copy, dir, to_control);
	err = copy_entries(copy);
	reader_stop(&copy->anyone);
	return err;
}
