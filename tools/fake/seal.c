// SPDX-License-Identifier: GPL-2.0
/* The mounts that put the fixture in the place of the real /sys, /dev and /run/udev. */
#include <errno.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/mount.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/signals.h"
#include "record/builder.h"
#include "record/udev.h"
#include "machine.h"

/* The other limits default to a share of the RAM. */
#define CONTROL_OPTIONS	"control,max_value=1g"
#define MOUNT_FLAGS	(MS_NOSUID | MS_NODEV | MS_NOEXEC)
#define PINS_DIR	HOME_DIR "/pins"

static int mount_new(const char *type, const char *path, unsigned long flags, const char *options)
{
	if (mount(type, path, type, flags, options))
		return report(path, NULL, "cannot mount %s: %m", type);
	return 0;
}

int seal_cover(const char *from, const char *path)
{
	char *source = format("%s%s", from, path);
	int err = 0;

	if (mount(source, path, NULL, MS_BIND, NULL))
		err = report(path, NULL, "cannot cover it: %m");
	free(source);
	return err;
}

/* A daemon's directory is made empty, so that the daemon can be started inside. */
static int carry_over(const struct walk *walk, int run)
{
	static const char *const users_files[] = { "user", "media", NULL };
	struct buffer target = { };
	int err;

	if (S_ISLNK(walk->stat.stx_mode)) {
		errno = read_link(walk->dir, walk->name, &target);
		err = errno ? -1 : symlinkat(buffer_string(&target), run, walk->name);
		free(target.data);
		return err;
	}
	if (!S_ISDIR(walk->stat.stx_mode))
		return 0;
	if (mkdirat(run, walk->name, 0) ||
	    fchmodat(run, walk->name, (walk->stat.stx_mode & ALLPERMS) | 0700, 0))
		return errno == EEXIST ? 0 : -1;
	if (!is_one_of(walk->name, users_files))
		return 0;
	return mount_attach(mount_copy(walk->dir, walk->name, false), run, walk->name);
}

static int make_home(const struct machine *machine)
{
	static const char *const dirs[] = {
		UDEV_DIR, HOME_DIR, CONTROL_DIR, VIEW_DIR, SYSFS_DIR, PINS_DIR, NULL
	};

	for (const char *const *dir = dirs; *dir; dir++) {
		if (mkdir(*dir, 0755) || chmod(*dir, 0755))
			return report(*dir, NULL, "%m");
	}
	return symlink(machine->top, TOP_LINK) ? report(TOP_LINK, NULL, "%m") : 0;
}

/*
 * The real /run has the sockets of daemons such as udisksd, which would act on the real device
 * that has a fake one's name or numbers. So the command gets a new one.
 */
static int replace_run(const struct machine *machine)
{
	int real = open("/run", O_RDONLY | O_DIRECTORY), run;
	enum walk_step step;
	struct walk walk;

	if (real < 0 && errno == ENOENT && !mkdir("/run", 0755))
		real = open("/run", O_RDONLY | O_DIRECTORY);
	if (real < 0 || close_and_return(real, walk_start(&walk, real)))
		return report("/run", NULL, "run needs this directory: %m");
	if (mount_new("tmpfs", "/run", MS_NOSUID | MS_NODEV, "mode=755") || make_home(machine))
		return -1;
	run = open("/run", O_PATH | O_DIRECTORY);
	while ((step = walk_next(&walk)) != WALK_END) {
		if (step == WALK_ENTRY && carry_over(&walk, run) && errno != ENOENT)
			report("/run", walk.path.data, "warning: left out: %m");
	}
	walk_end(&walk);
	close(run);
	return 0;
}

static int mount_control(struct machine *machine)
{
	const char *hint = "";

	if (!mount("none", CONTROL_DIR, "revfs", MOUNT_FLAGS, CONTROL_OPTIONS)) {
		machine->control = open(CONTROL_DIR, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		return machine->control < 0 ? report(CONTROL_DIR, NULL, "%m") : 0;
	}
	if (errno == ENODEV)
		hint = " (the module is not loaded: modprobe revfs)";
	else if (errno == EPERM)
		hint = " (run as root, or have root write 1 to"
		       " /sys/module/revfs/parameters/unprivileged)";
	return report(NULL, NULL, "cannot mount revfs: %m%s", hint);
}

static int add_fitting(struct recording *recording, const char *path, mode_t mode)
{
	const struct tree_entry entry = entry_with_mode(mode);

	return keep_pin(recording, path, &entry);
}

static int fill_control(struct machine *machine)
{
	const struct options *options = machine->options;
	struct recording *recording = &machine->recording;
	struct builder builder;
	int err;

	if (add_fitting(recording, REQUESTS, S_IFREG | (options->user ? 0222 : 0200)) ||
	    add_fitting(recording, PROC_DIR "/bus", S_IFDIR | 0755) ||
	    add_fitting(recording, UDEV_DIR "/data", S_IFDIR | 0755))
		return -1;
	/* libudev listens only if this exists. With --network it would hear the real udevd. */
	if (!options->network && add_fitting(recording, UDEV_DIR "/control", S_IFREG | 0600))
		return -1;
	node_pin(recording->top);
	for_each_node_below(node, node_find(&recording->root, PROC_DIR)) {
		if (!node_is_within(node, recording->top) &&
		    !node_is_within(node, node_find(&recording->root, PROC_DIR "/bus")))
			node_pin(node);
	}
	err = builder_begin(&builder, CONTROL_DIR, STAGE_ON_REVFS);
	if (!err)
		err = builder_add_children(&builder, &recording->root);
	err = builder_end(&builder, &recording->root.entry, err);
	signals_deliver();
	return err;
}

static int mount_views(const struct machine *machine)
{
	const char *others = machine->options->user ? ",others" : "";
	char plain[64], like_sysfs[80];

	sprintf(plain, "view=" CONTROL_DIR "%s", others);
	sprintf(like_sysfs, "%s,emulate=sysfs", plain);
	if (mount_new("revfs", VIEW_DIR, MOUNT_FLAGS, plain))
		return -1;
	return mount_new("revfs", SYSFS_DIR, MOUNT_FLAGS, like_sysfs);
}

/*
 * A chroot may have another sysfs or devtmpfs. The kernel lets a user namespace mount sysfs if
 * any mount of it is in full view. One that cannot be reached from here stays as it is.
 */
static void hide_other_mounts(void)
{
	FILE *table = setmntent(PROC_DIR "/self/mounts", "re");
	struct buffer paths = { };
	struct mntent *entry;

	while (table && (entry = getmntent(table))) {
		if ((!strcmp(entry->mnt_type, "sysfs") || !strcmp(entry->mnt_type, "devtmpfs")) &&
		    !is_within(entry->mnt_dir, SYS_DIR) && !is_within(entry->mnt_dir, DEV_DIR))
			buffer_add(&paths, entry->mnt_dir, strlen(entry->mnt_dir) + 1);
	}
	buffer_for_each_string(path, &paths)
		mount("tmpfs", path, "tmpfs", MS_RDONLY | MOUNT_FLAGS, "mode=755");
	if (table)
		endmntent(table);
	free(paths.data);
}

/*
 * If the test removed a file that a mount shows, or that one sits on in a view, the mount would be
 * lost, and reset could not bring it back. The kernel refuses to remove a mount point, through any
 * mount. So each such file is mounted on itself in a second mount of the control tree.
 */
static int pin_below(const struct node *dir)
{
	int err = 0;

	for (const struct node *node = dir->first; !err && node; node = node->next) {
		char *path, *pin;

		if (!node->pinned || S_ISLNK(node->entry.mode))
			continue;
		path = node_path(NULL, node);
		pin = format(PINS_DIR "%s", path);
		if (mount(pin, pin, NULL, MS_BIND, NULL))
			err = report(pin, NULL, "%m");
		else
			err = pin_below(node);
		free(pin);
		free(path);
	}
	return err;
}

static int cover_all(const struct machine *machine)
{
	if (mount(CONTROL_DIR, PINS_DIR, NULL, MS_BIND, NULL))
		return report(PINS_DIR, NULL, "%m");
	if (pin_below(&machine->recording.root))
		return -1;
	hide_other_mounts();
	/* The fixture's links may lead into what still shows of the real /sys. */
	if (strcmp(machine->top, SYS_DIR) && mount_make_read_only(SYS_DIR))
		return report(SYS_DIR, NULL, "cannot make it read-only: %m");
	if (seal_cover(VIEW_DIR, DEV_DIR) || seal_cover(CONTROL_DIR, UDEV_DIR) ||
	    keep_attach(&machine->harmless) ||
	    mount_new("tmpfs", "/dev/shm", MS_NOSUID | MS_NODEV, "mode=1777") ||
	    mount_new("devpts", "/dev/pts", MS_NOSUID | MS_NOEXEC, "ptmxmode=666,mode=620"))
		return -1;
	/* /dev shows the tree already. The keeper needs the real /proc: see proc_cover(). */
	if (!strcmp(machine->top, DEV_DIR) || is_within(machine->top, PROC_DIR))
		return 0;
	mount_point_make(machine->top, true);
	return seal_cover(SYSFS_DIR, machine->top);
}

int seal_machine(struct machine *machine)
{
	if (replace_run(machine) || mount_control(machine) || fill_control(machine) ||
	    mount_views(machine))
		return -1;
	return cover_all(machine);
}
