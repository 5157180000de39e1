// SPDX-License-Identifier: GPL-2.0
/* revfsctl run. Functions that return -1 have reported why. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/buffer.h"
#include "lib/output.h"
#include "lib/signals.h"
#include "lib/walk.h"
#include "record/commands.h"
#include "commands.h"
#include "run.h"

/* The other limits default to a share of the RAM. COMMAND can raise them with a remount. */
#define CONTROL_OPTIONS		"control,max_value=1g"
#define MOUNT_FLAGS		(MS_NOSUID | MS_NODEV | MS_NOEXEC)

struct run {
	char *fixture;
	char **command;
	/* Absolute paths, without symlinks. */
	char *view;
	char *temporary;	/* the directory that run makes, and removes */
	char *control;		/* the same, or below it: see make_surroundings() */
};

static int write_setting(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY), err = 0;

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		err = report(path, NULL, "%m");
	if (fd >= 0)
		close(fd);
	return err;
}

/* The user becomes root in the namespace, so that the test can edit and mark read-only files. */
static int enter_user_namespace(void)
{
	char uid_map[32], gid_map[32];

	sprintf(uid_map, "0 %u 1", geteuid());
	sprintf(gid_map, "0 %u 1", getegid());
	if (unshare(CLONE_NEWUSER | CLONE_NEWNS))
		return report(NULL, NULL, "cannot make a user namespace: %m (run as root, or see"
			      " user.max_user_namespaces and the like in sysctl)");
	if (write_setting("/proc/self/setgroups", "deny") ||
	    write_setting("/proc/self/uid_map", uid_map))
		return -1;
	return write_setting("/proc/self/gid_map", gid_map);
}

static int enter_namespaces(void)
{
	if (unshare(CLONE_NEWNS)) {
		if (errno != EPERM)
			return report(NULL, NULL, "cannot make a mount namespace: %m");
		if (enter_user_namespace())
			return -1;
	}
	/* If mounts propagated, the view would cover /sys for the whole machine. */
	if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL))
		return report("/", NULL, "cannot keep new mounts to this namespace: %m");
	return 0;
}

/*
 * With a view on /sys/class/net, a link may climb two levels out of the fixture. From a control
 * mount in /tmp, the same link would climb to the real root. So the control mount is put as deep
 * in an empty, read-only filesystem as the view is in /sys.
 */
static int make_surroundings(const struct run *run)
{
	char *path = strdupa(run->control), *slash = path + strlen(run->temporary);

	if (!*slash)
		return 0;
	if (mount("none", run->temporary, "tmpfs", MOUNT_FLAGS, "mode=755"))
		return report(run->temporary, NULL, "cannot mount a tmpfs: %m");
	while (slash) {
		slash = strchr(slash + 1, '/');
		if (slash)
			*slash = '\0';
		if (mkdir(path, 0755) || chmod(path, 0755))
			return report(path, NULL, "%m");
		if (slash)
			*slash = '/';
	}
	if (mount(NULL, run->temporary, NULL, MS_REMOUNT | MS_RDONLY | MOUNT_FLAGS, NULL))
		return report(run->temporary, NULL, "cannot make it read-only: %m");
	return 0;
}

static int mount_control(const struct run *run)
{
	const char *hint = "";

	if (!mount("none", run->control, "revfs", MOUNT_FLAGS, CONTROL_OPTIONS))
		return 0;
	if (errno == ENODEV)
		hint = " (the module is not loaded: modprobe revfs)";
	else if (errno == EPERM)
		hint = " (run as root, or have root write 1 to"
		       " /sys/module/revfs/parameters/unprivileged)";
	return report(NULL, NULL, "cannot mount revfs: %m%s", hint);
}

static int fill_control(const struct run *run)
{
	const struct options options = { .fail_if_late = true };
	char *operands[2] = { run->fixture, run->control };
	struct stat fixture;
	int err;

	if (!stat(run->fixture, &fixture) && S_ISDIR(fixture.st_mode))
		err = cmd_import(operands, &options);
	else
		err = cmd_load(operands, &options);
	signals_deliver();
	return err;
}

/* Name the control mount by a descriptor, because a comma in its path would end the option. */
static int mount_view(const struct run *run)
{
	int control = open(run->control, O_PATH | O_DIRECTORY), err = 0;
	char options[64];

	if (control < 0)
		return report(run->control, NULL, "%m");
	sprintf(options, "view=/proc/self/fd/%d,emulate=sysfs", control);
	if (mount("none", run->view, "revfs", MOUNT_FLAGS, options))
		err = report(run->view, NULL, "cannot mount the view: %m");
	close(control);
	return err;
}

/* A working directory that the view has covered would still lead to the real files. */
static int follow_working_directory(const struct run *run)
{
	char *path = getcwd(NULL, 0);
	int err = 0;

	if (path && is_within(path, run->view) && chdir(path))
		err = report(path, NULL, "the working directory is not in the fixture: %m");
	free(path);
	return err;
}

static int set_up_and_execute(void *argument)
{
	const struct run *run = argument;
	int status;

	if (enter_namespaces() || make_surroundings(run) || mount_control(run) ||
	    fill_control(run) || mount_view(run) ||
	    links_confine(run->fixture, run->control, run->view) || follow_working_directory(run))
		return EXIT_FAILURE;
	if (setenv("REVFS_CONTROL", run->control, 1))
		out_of_memory();
	restore_file_limit();
	execvp(run->command[0], run->command);
	status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	report(run->command[0], NULL, "%m");
	return status;
}

/* The mounts exist only in the command's namespace, so here the directory is empty. */
static void remove_mount_point(void *argument)
{
	const struct run *run = argument;

	if (rmdir(run->temporary) && errno != ENOENT)
		report(run->temporary, NULL, "warning: cannot remove it: %m");
}

static int make_mount_point(struct run *run)
{
	const char *tmpdir = getenv("TMPDIR"), *parent = tmpdir && *tmpdir ? tmpdir : "/tmp";
	const char *below_sys = is_within(run->view, SYS_DIR) ? run->view + strlen(SYS_DIR) : "";
	char *real = realpath(parent, NULL);
	int err = 0;

	if (real)
		run->temporary = format("%s/revfsctl-XXXXXX", real);
	if (real && is_within(real, run->view))
		err = report(run->view, NULL, "the view would hide the control mount; set TMPDIR"
			     " to a directory outside it");
	else if (!real || !mkdtemp(run->temporary))
		err = report(parent, NULL, "cannot make the control mount's directory: %m");
	else
		run->control = format("%s%s", run->temporary, below_sys);
	free(real);
	return err;
}

int cmd_run(char **operands, const struct options *options)
{
	struct run run = { .fixture = operands[0], .command = operands + 1 };
	const char *view = options->at ?: SYS_DIR;
	int status = -1;

	run.view = realpath(view, NULL);
	if (!run.view)
		report(view, NULL, "%m");
	else if (!make_mount_point(&run))
		status = supervise(set_up_and_execute, remove_mount_point, &run);
	free(run.view);
	free(run.temporary);
	free(run.control);
	return status;
}
