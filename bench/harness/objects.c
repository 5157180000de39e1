// SPDX-License-Identifier: GPL-2.0
/* A directory of --objects objects, which the yardstick module makes and removes. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness.h"

/* One command makes or removes so many, so that its own cost hardly shows. */
#define PER_COMMAND	100

/* The yardstick's names, scattered so that no index is fed in sorted order. */
#define FIELD_NAME	"%08x/value%02ld"

static uint32_t object_name(long number)
{
	return (uint32_t)number * 2654435761U;
}

/* The yardstick's verb for making objects of the chosen class. */
static char class_verb(void)
{
	if (opt.workload->flags & EXPORTER)
		return opt.varied ? 'v' : 'e';
	if (opt.seqcount)
		return 'g';
	return opt.mixed ? 'm' : 'o';
}

/* The fields lie as deep as /sys/devices/system/cpu/cpu0/topology/core_id. */
void objects_directory(char *relative)
{
	if (class_verb() != 'o')
		format_path(relative, "objects/system/cpu/%c%ld", class_verb(), opt.objects);
	else
		format_path(relative, "objects/system/cpu/%ld", opt.objects);
}

/* The path of value number @i from that directory. */
void field_path(char *path, long i)
{
	format_path(path, FIELD_NAME, object_name(i / OBJECT_FIELDS), i % OBJECT_FIELDS);
}

static void resize(const struct target *target, long objects)
{
	char relative[PATH_MAX], argument[PATH_MAX];

	objects_directory(relative);
	format_path(argument, "%ld %s", objects, relative);
	if (control(target, class_verb(), argument))
		err(1, "make %ld objects in %s/%s", objects, target->path, relative);
}

void make_objects(struct target *target, int workers)
{
	char relative[PATH_MAX];

	(void)workers;
	if (!opt.objects || target->control < 0)
		errx(1, "%s needs --objects, and --control for %s", opt.workload->name,
		     target->label);
	objects_directory(relative);
	make_dirs(target, relative);
	resize(target, opt.objects);
}

/* Remove the last object, and make a new one in its place. */
void replace_object(const struct target *target)
{
	resize(target, opt.objects - 1);
	resize(target, opt.objects);
}

static void make_surplus(struct target *target, int workers)
{
	make_objects(target, workers);
	resize(target, opt.objects + opt.loops * PER_COMMAND);
}

static void open_directory(struct worker *worker)
{
	char relative[PATH_MAX];

	objects_directory(relative);
	format_path(worker->path, "%s/%s", worker->target->path, relative);
	worker->fd = open(worker->path, O_RDONLY | O_DIRECTORY);
	if (worker->fd < 0)
		err(1, "open %s", worker->path);
}

static long add_objects(struct worker *worker)
{
	resize(worker->target, opt.objects + worker->step * PER_COMMAND);
	return PER_COMMAND;
}

static long remove_objects(struct worker *worker)
{
	resize(worker->target, opt.objects + (opt.loops - worker->step) * PER_COMMAND);
	return PER_COMMAND;
}

/* The last field of the last object must be there, and the next object must not. */
static void check_objects(const struct worker *worker, long objects)
{
	char last[PATH_MAX], next[PATH_MAX];

	field_path(last, objects * OBJECT_FIELDS - 1);
	field_path(next, objects * OBJECT_FIELDS);
	if (faccessat(worker->fd, last, F_OK, 0) || !faccessat(worker->fd, next, F_OK, 0))
		errx(1, "%s does not have %ld objects", worker->path, objects);
}

static void check_added(struct worker *worker)
{
	check_objects(worker, opt.objects + opt.loops * PER_COMMAND);
}

static void check_removed(struct worker *worker)
{
	check_objects(worker, opt.objects);
}

static void choose_field(struct worker *worker)
{
	field_path(worker->path, worker->step);
}

static long stat_field(struct worker *worker)
{
	struct stat status;

	if (fstatat(worker->fd, worker->path, &status, AT_SYMLINK_NOFOLLOW))
		err(1, "stat %s in %s", worker->path, worker->target->path);
	return 1;
}

const struct workload object_workloads[] = {
	{
		.name = "add",
		.help = "DIR: add 100 objects to --objects others, --loops times",
		.flags = COLD | ONCE | BATCH | SOLO,
		.loops = 10,
		.prepare = make_objects,
		.enter = open_directory,
		.op = add_objects,
		.leave = check_added,
	}, {
		.name = "remove",
		.help = "DIR: remove as many, leaving --objects",
		.flags = COLD | ONCE | BATCH | SOLO,
		.loops = 10,
		.prepare = make_surplus,
		.enter = open_directory,
		.op = remove_objects,
		.leave = check_removed,
	}, {
		.name = "lookup",
		.help = "DIR: stat --loops of their fields, object by object",
		.flags = COLD,
		.loops = 2000,
		.prepare = make_objects,
		.enter = open_directory,
		.next = choose_field,
		.op = stat_field,
	},
	{}
};
