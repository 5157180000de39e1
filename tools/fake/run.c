// SPDX-License-Identifier: GPL-2.0
/* revfsctl run. Functions that return -1 have reported why. */
#include <errno.h>
#include <unistd.h>

#include "lib/walk.h"
#include "commands.h"
#include "keeper.h"

struct run {
	struct machine machine;
	struct keeper keeper;
	char **command;
};

/* A working directory that has been covered would still lead to the real files. */
static int follow_working_directory(const struct machine *machine)
{
	char *path = getcwd(NULL, 0);
	int err = 0;

	if (path && (is_within(path, machine->top) || is_within(path, SYS_DIR) ||
		     is_within(path, DEV_DIR) || is_within(path, PROC_DIR) ||
		     is_within(path, "/run")) && chdir(path))
		err = report(path, NULL, "the working directory is not in the fixture: %m");
	free(path);
	return err;
}

static void export(const char *name, const char *below_control)
{
	char *path = format(CONTROL_DIR "%s", below_control);

	if (setenv(name, path, 1))
		out_of_memory();
	free(path);
}

static int execute(void *argument)
{
	const struct run *run = argument;
	int status;

	if (proc_cover(&run->machine) || keep_attach(&run->machine.keeps) ||
	    follow_working_directory(&run->machine))
		return EXIT_FAILURE;
	export("REVFS_CONTROL", run->machine.top);
	export("REVFS_DEV", DEV_DIR);
	restore_file_limit();
	execvp(run->command[0], run->command);
	status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	report(run->command[0], NULL, "%m");
	return status;
}

static pid_t start(void *argument)
{
	struct run *run = argument;

	return namespaces_fork(&run->machine, &run->keeper.events);
}

static int attend(void *argument)
{
	return keeper_attend(&((struct run *)argument)->keeper);
}

static int find_top(struct machine *machine)
{
	const char *given = machine->options->at ?: SYS_DIR;
	struct stat stat;

	machine->top = realpath(given, NULL);
	if (!machine->top || lstat(machine->top, &stat))
		return report(given, NULL, "%m");
	if (!S_ISDIR(stat.st_mode))
		return report(given, NULL, "%s", strerror(ENOTDIR));
	if (is_within(HOME_DIR, machine->top) || is_within(machine->top, HOME_DIR))
		return report(machine->top, NULL, "the view would hide " HOME_DIR);
	return 0;
}

static int set_up(struct run *run, char **fixtures)
{
	struct machine *machine = &run->machine;
	struct recording *recording = &machine->recording;

	if (namespaces_enter(machine) ||
	    recording_read(recording, fixtures, machine->options->nr_before_dashes) ||
	    links_confine(recording) || nodes_add(recording) || keep_collect(machine) ||
	    seal_machine(machine))
		return -1;
	return keeper_start(&run->keeper, machine);
}

/* Nothing is left to clear up, since all that run makes is in a mount namespace of its own. */
int cmd_run(char **operands, const struct options *options)
{
	struct run run = {
		.machine.options = options, .command = operands + options->nr_before_dashes,
	};
	struct job job = { .argument = &run, .fork = start, .run = execute, .attend = attend };
	struct machine *machine = &run.machine;

	if (find_top(machine))
		return -1;
	recording_init(&machine->recording, options->at ? machine->top : NULL);
	if (set_up(&run, operands))
		return -1;
	job.fd = run.keeper.server;
	return supervise(&job);
}
