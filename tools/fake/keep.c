// SPDX-License-Identifier: GPL-2.0
/* What the command has of the real machine: the harmless nodes, and the paths of --keep. */
#include <errno.h>
#include <libgen.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "lib/walk.h"
#include "record/udev.h"
#include "machine.h"

static const char *const harmless_nodes[] = {
	"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", NULL
};

static const struct { const char *path, *target; } usual_links[] = {
	{ "/dev/fd", "/proc/self/fd" }, { "/dev/stdin", "/proc/self/fd/0" },
	{ "/dev/stdout", "/proc/self/fd/1" }, { "/dev/stderr", "/proc/self/fd/2" },
	{ "/dev/ptmx", "pts/ptmx" }, { }
};

int keep_pin(struct recording *recording, const char *path, const struct tree_entry *entry)
{
	const struct origin none = { };
	struct node *node = recording_add(recording, none, &recording->root, path, entry);

	if (!node)
		return recording_refuse(recording, none, "cannot keep it: ", path);
	node_pin(node);
	return 0;
}

/* What lies under a mount shows only to readdir, which must give the right type. */
static struct tree_entry mount_point_for(const struct stat *real)
{
	mode_t mode = S_ISDIR(real->st_mode) ? S_IFDIR | 0755 : S_IFREG | 0644;
	struct tree_entry entry = entry_with_mode(mode);
	struct device_mark device = {
		real->st_mode & S_IFMT, major(real->st_rdev), minor(real->st_rdev)
	};

	if ((S_ISBLK(real->st_mode) || S_ISCHR(real->st_mode)) && marks_device_is_valid(&device))
		entry.marks.device = device;
	return entry;
}

static bool is_in_tree(const struct machine *machine, const char *path)
{
	return is_within(path, machine->top) || is_within(path, DEV_DIR) ||
	       is_within(path, UDEV_DIR) || is_within(path, PROC_DIR "/bus");
}

/* Take the detached @copy, which is to be at @path. */
static int add(struct machine *machine, struct buffer *list, const char *path, int copy)
{
	struct tree_entry entry;
	struct stat real;

	if (copy < 0 || fstat(copy, &real))
		return report(path, NULL, "cannot keep it: %m");
	buffer_add(list, &(struct kept){ format("%s", path), copy, S_ISDIR(real.st_mode) },
		   sizeof(struct kept));
	entry = mount_point_for(&real);
	return is_in_tree(machine, path) ? keep_pin(&machine->recording, path, &entry) : 0;
}

/* The command has terminals of its own, so ttyname() needs another name for the caller's. */
static int add_console(struct machine *machine)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		const char *name = ttyname(fd);

		if (name)
			return add(machine, &machine->harmless, "/dev/console",
				   mount_copy(AT_FDCWD, name, true));
	}
	return 0;
}

/* A node on a read-only mount can still be written, but its mode and owner cannot be changed. */
static int add_harmless(struct machine *machine)
{
	const struct tree_entry dir = entry_with_mode(S_IFDIR | 0755);
	struct recording *recording = &machine->recording;

	for (const char *const *path = harmless_nodes; *path; path++) {
		int copy = mount_copy(AT_FDCWD, *path, true);

		if ((copy >= 0 || errno != ENOENT) && add(machine, &machine->harmless, *path, copy))
			return -1;
	}
	for (int i = 0; usual_links[i].path; i++) {
		struct tree_entry link = entry_with_mode(S_IFLNK | 0777);

		link.value = usual_links[i].target;
		link.len = strlen(link.value);
		if (keep_pin(recording, usual_links[i].path, &link))
			return -1;
	}
	if (keep_pin(recording, "/dev/pts", &dir) || keep_pin(recording, "/dev/shm", &dir))
		return -1;
	return add_console(machine);
}

/* A last name that is a link stays as it is, so that /dev/disk/by-id/NAME can be kept by name. */
static char *absolute_path(const char *given)
{
	char *dir, *path;
	struct stat stat;

	if (lstat(given, &stat) || !S_ISLNK(stat.st_mode))
		return realpath(given, NULL);
	dir = realpath(dirname(strdupa(given)), NULL);
	path = dir ? format("%s/%s", strcmp(dir, "/") ? dir : "", last_name(given)) : NULL;
	free(dir);
	return path;
}

static int add_given(struct machine *machine, const char *given)
{
	char *path = absolute_path(given);
	int err = 0;

	if (!path)
		return report(given, NULL, "cannot keep it: %m");
	if (is_within(HOME_DIR, path) || is_within(path, HOME_DIR) || is_within(machine->top, path))
		err = report(given, NULL, "cannot keep it: it would hide the fixture");
	else if (is_in_tree(machine, path) || is_within(path, SYS_DIR) ||
		 is_within(path, PROC_DIR) || is_within(path, "/run"))
		err = add(machine, &machine->keeps, path, mount_copy(AT_FDCWD, path, false));
	free(path);
	return err;
}

/* The real network is of little use without its name servers, which are often listed in /run. */
static int add_resolver(struct machine *machine)
{
	char *path = machine->options->network ? realpath("/etc/resolv.conf", NULL) : NULL;
	int err = 0;

	if (path && is_within(path, "/run"))
		err = add(machine, &machine->harmless, path, mount_copy(AT_FDCWD, path, true));
	free(path);
	return err;
}

int keep_collect(struct machine *machine)
{
	if (add_harmless(machine) || add_resolver(machine))
		return -1;
	buffer_for_each_string(path, &machine->options->keeps) {
		if (add_given(machine, path))
			return -1;
	}
	return 0;
}

int keep_attach(const struct buffer *list)
{
	buffer_for_each(struct kept, kept, list) {
		mount_point_make(kept->path, kept->is_dir);
		if (mount_attach(kept->mount, AT_FDCWD, kept->path))
			return report(kept->path, NULL, "cannot keep it: %m");
	}
	return 0;
}
