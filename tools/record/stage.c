// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/output.h"
#include "builder.h"

static int stage_failed(const struct stage *stage)
{
	return report(stage->destination, NULL, "%m");
}

static int check_mount(struct stage *stage, int dir)
{
	stage->type = mount_type(dir);
	if (stage->type == NOT_REVFS && stage->place == STAGE_ANYWHERE)
		return 0;
	if (ioctl(dir, REVFS_IOC_STATS, &stage->limits))
		return report(stage->destination, NULL,
			      "not in a revfs mount (make one with: mount -t revfs none DIR)");
	if (stage->type == REVFS_MOUNT_VIEW)
		return report(stage->destination, NULL, "in a view; use its control mount");
	if (stage->type == REVFS_MOUNT_PROVIDER)
		return report(stage->destination, NULL, "in a module's tree, not in a private one");
	return 0;
}

/* Name what is in the way, since it may be hidden: the stage of an import that was killed. */
static int check_empty(const struct stage *stage, int dir)
{
	struct buffer names = { };
	int err = list_names(dir, &names) ? stage_failed(stage) : 0;

	buffer_for_each_string(name, &names) {
		if (!err && strcmp(name, stage->name))
			err = report(stage->destination, name,
				     "exists, but the destination must be new or empty");
	}
	free(names.data);
	return err;
}

static int open_parent(struct stage *stage, const char *path)
{
	stage->final_name = format("%s", basename(strdupa(path)));
	stage->parent = open(dirname(strdupa(path)), O_RDONLY | O_DIRECTORY);
	return stage->parent < 0 ? -1 : 0;
}

static int place_new(struct stage *stage)
{
	struct statx stat;

	stage->kind = STAGE_NEW;
	if (!*stage->destination || open_parent(stage, stage->destination))
		return stage_failed(stage);
	if (!stat_at(stage->parent, stage->final_name, &stat))
		return report(stage->destination, NULL, "a symbolic link that leads nowhere");
	return check_mount(stage, stage->parent);
}

/* Replacing the working directory would leave the user's shell in one that is deleted. */
static bool is_replaceable(const struct statx *dir)
{
	struct statx cwd;

	return !(dir->stx_attributes & STATX_ATTR_MOUNT_ROOT) &&
	       (stat_at(AT_FDCWD, "", &cwd) || !same_file(&cwd, dir)) &&
	       (!geteuid() || geteuid() == dir->stx_uid);
}

static bool open_writable_parent(struct stage *stage)
{
	char *path = realpath(stage->destination, NULL);
	bool writable = path && !open_parent(stage, path) &&
			!faccessat(stage->parent, ".", W_OK, AT_EACCESS);

	free(path);
	return writable;
}

static int place_existing(struct stage *stage, int dir)
{
	if (stat_at(dir, "", &stage->existing))
		return stage_failed(stage);
	if (check_mount(stage, dir) || check_empty(stage, dir))
		return -1;
	if (is_replaceable(&stage->existing) && open_writable_parent(stage)) {
		stage->kind = STAGE_REPLACE;
		return 0;
	}
	if (stage->parent >= 0)
		close(stage->parent);
	stage->kind = STAGE_INSIDE;
	stage->parent = dup(dir);
	return stage->parent < 0 ? stage_failed(stage) : 0;
}

/* Anyone who may write the parent could have swapped the stage between mkdir and open. */
static bool is_ours(const struct stage *stage)
{
	struct buffer names = { };
	bool empty = !list_names(stage->fd, &names) && !names.len;

	free(names.data);
	return empty && stage->stat.stx_uid == geteuid();
}

static int make_directory(struct stage *stage)
{
	unsigned int number = getpid();
	int err;

	do {
		snprintf(stage->name, sizeof(stage->name), ".revfsctl-%u", number++);
		err = mkdirat(stage->parent, stage->name, 0700);
	} while (err && errno == EEXIST);
	if (err) {
		*stage->name = '\0';
		return stage_failed(stage);
	}
	stage->fd = openat(stage->parent, stage->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
	if (stage->fd < 0 || stat_at(stage->fd, "", &stage->stat))
		return stage_failed(stage);
	if (is_ours(stage))
		return 0;
	*stage->name = '\0';
	return report(stage->destination, NULL, "changed by another user meanwhile");
}

int stage_begin(struct stage *stage, const char *destination, enum stage_place place)
{
	int dir = open(destination, O_RDONLY | O_DIRECTORY), err;

	*stage = (struct stage){
		.destination = destination, .place = place, .parent = -1, .fd = -1
	};
	if (dir >= 0) {
		err = place_existing(stage, dir);
		close(dir);
	} else {
		err = errno == ENOENT ? place_new(stage) : stage_failed(stage);
	}
	if (err)
		return err;
	return make_directory(stage);
}

/* No call fills a directory in one step. Each entry arrives whole, and all go back if one fails. */
static int move_entries_up(struct stage *stage)
{
	struct buffer names = { };
	int err = list_names(stage->fd, &names) ? stage_failed(stage) : 0;
	size_t done = 0;

	while (!err && done < names.len) {
		const char *name = names.data + done;

		if (move_entry(stage->fd, name, stage->parent, name))
			err = report(stage->destination, name, "%m");
		else
			done += strlen(name) + 1;
	}
	for (size_t pos = 0; err && pos < done; pos += strlen(names.data + pos) + 1) {
		if (move_entry(stage->parent, names.data + pos, stage->fd, names.data + pos))
			report(stage->destination, names.data + pos, "cannot take it back: %m");
	}
	free(names.data);
	return err;
}

/* STAGE_REPLACE loses no data, because a rename replaces a directory only if that is empty. */
int stage_publish(struct stage *stage)
{
	if (stage->kind == STAGE_INSIDE) {
		if (check_empty(stage, stage->parent))
			return -1;
		return move_entries_up(stage);
	}
	if (renameat2(stage->parent, stage->name, stage->parent, stage->final_name,
		      stage->kind == STAGE_NEW ? RENAME_NOREPLACE : 0))
		return stage_failed(stage);
	*stage->name = '\0';
	return 0;
}

void stage_end(struct stage *stage)
{
	if (*stage->name && ((stage->fd >= 0 && remove_contents(stage->fd)) ||
			     unlinkat(stage->parent, stage->name, AT_REMOVEDIR)))
		report(stage->destination, NULL, "cannot remove %s %s it: %m", stage->name,
		       stage->kind == STAGE_INSIDE ? "in" : "beside");
	if (stage->fd >= 0)
		close(stage->fd);
	if (stage->parent >= 0)
		close(stage->parent);
	free(stage->final_name);
}
