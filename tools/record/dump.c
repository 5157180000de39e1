// SPDX-License-Identifier: GPL-2.0
/* revfsctl dump: by a scan, with the bulk ioctl, where that is allowed; otherwise by a walk. */
#include <errno.h>
#include <stdint.h>
#include <unistd.h>

#include "lib/output.h"
#include "commands.h"
#include "dump.h"
#include "privacy.h"

void dump_failed(struct dump *dump, const char *path, const char *cause)
{
	print_flush();
	report(dump->source.name, path, "%s", cause);
	dump->failed = true;
}

static __s64 nanoseconds(struct statx_timestamp time)
{
	__s64 ns;

	if (__builtin_mul_overflow(time.tv_sec, 1000000000, &ns) ||
	    __builtin_add_overflow(ns, time.tv_nsec, &ns))
		return time.tv_sec < 0 ? INT64_MIN : INT64_MAX;
	return ns;
}

static bool may_read(const struct walk *walk)
{
	return !(walk->stat.stx_attributes & STATX_ATTR_NODUMP) && !read_has_effect(walk);
}

/* Only a value that --private would have given counts as left out. */
static void count_withheld(struct dump *dump)
{
	const struct walk *walk = &dump->source.walk;

	if (S_ISREG(walk->stat.stx_mode) && (walk->stat.stx_mode & 0444) && may_read(walk) &&
	    (dump->privileged || !faccessat(walk->dir, walk->name, R_OK, AT_EACCESS)))
		dump->withheld++;
}

/* Whether @error may have come only because dump has given up its capabilities. */
static bool needed_capability(const struct dump *dump, int error)
{
	return dump->privileged && (error == EACCES || error == EPERM);
}

/* A file that is withheld gets the error that anyone else's dump would have for it. */
static int fetch_file(struct dump *dump, bool readable, struct tree_entry *entry)
{
	struct source *source = &dump->source;
	const struct walk *walk = &source->walk;
	bool closed = readable && dump->public_only && !mode_is_public(walk->stat.stx_mode);

	if (source_fetch(source, readable && !closed ? &source->reader : NULL, entry))
		return -1;
	if (closed)
		entry->error = EACCES;
	if (closed || needed_capability(dump, entry->error) ||
	    (dump->privileged && source_is_config_header(source, entry)))
		count_withheld(dump);
	if (entry->len > source->limit && !entry->marks.size) {
		dump_failed(dump, walk->path.data, "too large; leave it out with --exclude");
		entry->error = EFBIG;
	}
	marks_forget_obvious(&entry->marks, walk->name, entry->value, entry->len);
	return 0;
}

/* Returns -1 if it has reported that the entry cannot be dumped. */
static int fetch_value(struct dump *dump, struct revfs_record *record, struct tree_entry *entry)
{
	struct source *source = &dump->source;
	const struct walk *walk = &source->walk;
	bool has_value = true;

	if (walk_left_filesystem(walk))
		return 0;
	if (S_ISLNK(record->mode)) {
		entry->error = read_link(walk->dir, walk->name, &source->value);
	} else if (S_ISREG(record->mode)) {
		has_value = may_read(walk);
		if (fetch_file(dump, has_value, entry))
			return -1;
	} else {
		return 0;
	}
	record->error = entry->error;
	record->flags = has_value && !record->error ? REVFS_RECORD_VALUE : 0;
	record->value_len = source->value.len;
	return 0;
}

/* A directory that is not public is entered only to count its values. Not even names show. */
static void enter(struct dump *dump)
{
	struct walk *walk = &dump->source.walk;
	bool closed = dump->closed_levels ||
		      (dump->public_only && !mode_is_public(walk->stat.stx_mode));

	if (!S_ISDIR(walk->stat.stx_mode) || walk_left_filesystem(walk))
		return;
	if (!walk_enter(walk))
		dump->closed_levels += closed;
	else if (closed || needed_capability(dump, errno))
		dump->withheld++;
	else if (errno != ENOENT)
		dump_failed(dump, walk->path.data, strerror(errno));
}

static void dump_entry(struct dump *dump)
{
	struct walk *walk = &dump->source.walk;
	struct revfs_record record = {
		.mode = walk->stat.stx_mode,
		.ino = walk->stat.stx_ino,
		.uid = walk->stat.stx_uid,
		.gid = walk->stat.stx_gid,
		.atime = nanoseconds(walk->stat.stx_atime),
		.mtime = nanoseconds(walk->stat.stx_mtime),
		.ctime = nanoseconds(walk->stat.stx_ctime),
	};
	struct tree_entry entry = { .value = "" };
	struct device device;

	if (fetch_value(dump, &record, &entry)) {
		dump->failed = true;
		return;
	}
	if (record.error == ENOENT && walk_entry_is_gone(walk))
		return;
	/* Text has no way to say that a value goes on with gigabytes of zeros. */
	if (!dump->json && entry.marks.size > SPARSE_SIZE)
		record.flags = 0;
	print_entry(&record, walk->path.data, walk->path.len, dump->source.value.data, &entry,
		    dump->json);
	if (dump->json && real_device(dump->place, walk, &entry, &device, &dump->udev))
		print_device(&device);
}

static void take_step(struct dump *dump, enum walk_step step)
{
	struct source *source = &dump->source;

	if (step == WALK_LEAVE && dump->closed_levels)
		dump->closed_levels--;
	if (step == WALK_ERROR && !dump->closed_levels)
		dump_failed(dump, source->walk.path.data, strerror(errno));
	if (step != WALK_ENTRY || source_excludes(source))
		return;
	if (dump->selection.top && !selection_has(&dump->selection, &source->walk))
		return;
	if (dump->closed_levels)
		count_withheld(dump);
	else
		dump_entry(dump);
	enter(dump);
}

static void dump_by_walk(struct dump *dump, int dir)
{
	struct source *source = &dump->source;
	enum walk_step step;

	/* Text shows no marks, but they say which files of a fake tree are binary. */
	source->wants_marks = dump->json || source->kind == SOURCE_CONTROL;
	if (source_has_secrets(source) && !source->options->private) {
		dump->public_only = true;
		dump->closed_levels = !directory_is_public(dir);
		dump->privileged = has_capabilities();
		if (drop_capabilities()) {
			dump_failed(dump, NULL, "cannot give up its capabilities");
			return;
		}
	}
	while ((step = walk_next(&source->walk)) != WALK_END)
		take_step(dump, step);
}

/* A scan cannot leave files out, asks no server, and lacks the marks that a recording needs. */
static bool scan_will_do(const struct source *source)
{
	const struct options *options = source->options;

	if (options->excludes.len || options->devices.len || options->timeout_ms)
		return false;
	return source->kind == SOURCE_PROVIDER ||
	       (source->kind == SOURCE_PRIVATE && !options->json);
}

int cmd_dump(char **operands, const struct options *options)
{
	struct dump dump = {
		.source = { .name = operands[0], .options = options }, .json = options->json
	};
	int dir = open(operands[0], O_RDONLY | O_DIRECTORY);

	if (dir < 0 || source_start(&dump.source, dir))
		return report(operands[0], NULL, "%m");
	dump.place = real_place(operands[0], dir);
	print_begin(dump.place, options->devices.len);
	if (options->devices.len && selection_make(&dump.selection, operands[0], &options->devices))
		dump.failed = true;
	else if (scan_will_do(&dump.source) && may_scan(dir))
		dump_by_scan(&dump, dir);
	else
		dump_by_walk(&dump, dir);
	if (dump.json && !dump.failed)
		print_last();
	print_flush();
	if (dump.withheld)
		report(operands[0], NULL,
		       "left out %llu %s that not everyone may read (see --private)",
		       dump.withheld, dump.withheld == 1 ? "value" : "values");
	source_end(&dump.source);
	close(dir);
	selection_free(&dump.selection);
	free(dump.place);
	free(dump.udev.data);
	free(dump.path.data);
	return dump.failed ? -1 : 0;
}
