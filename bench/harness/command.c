// SPDX-License-Identifier: GPL-2.0
/* Other programs as workloads. They start without a shell, whose cost would be counted. */
#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

/* Split the command as a shell would. */
static void split_command(struct target *target, int workers)
{
	(void)workers;
	if (wordexp(target->path, &target->words, WRDE_NOCMD) || !target->words.we_wordc)
		errx(1, "'%s' is not a simple command", target->path);
}

/* Copy the arguments, with the worker's number in place of a last "%w". */
static void build_arguments(struct worker *worker)
{
	const wordexp_t *words = &worker->target->words;
	char **argv = zalloc(words->we_wordc + 1, sizeof(*argv));
	const char *last = words->we_wordv[words->we_wordc - 1], *slot = strstr(last, "%w");

	memcpy(argv, words->we_wordv, words->we_wordc * sizeof(*argv));
	if (slot) {
		format_path(worker->path, "%.*s%d%s", (int)(slot - last), last, worker->index,
			    slot + 2);
		argv[words->we_wordc - 1] = worker->path;
	}
	worker->data = argv;
}

/* Not /dev/null: grep notices that, and does less. */
static int capture(posix_spawn_file_actions_t *actions, int stream)
{
	int fd = memfd_create("output", MFD_CLOEXEC);

	if (fd < 0 || posix_spawn_file_actions_adddup2(actions, fd, stream))
		err(1, "cannot keep a command's output");
	return fd;
}

static long run_command(struct worker *worker)
{
	posix_spawn_file_actions_t actions;
	char **argv = worker->data;
	int output, errors, status;
	char complaint[512];
	ssize_t len;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	output = capture(&actions, STDOUT_FILENO);
	errors = capture(&actions, STDERR_FILENO);
	errno = posix_spawnp(&child, argv[0], &actions, NULL, argv, environ);
	if (errno || waitpid(child, &status, 0) < 0)
		err(1, "%s", argv[0]);
	/* postmark exits with 0 whatever went wrong. */
	len = pread(errors, complaint, sizeof(complaint), 0);
	if (status || len)
		errx(1, "'%s' failed: %.*s", worker->target->path, len > 0 ? (int)len : 0,
		     complaint);
	close(output);
	close(errors);
	posix_spawn_file_actions_destroy(&actions);
	return opt.ops;
}

const struct workload command_workloads[] = {
	{
		.name = "command",
		.help = "COMMAND: run it; %w in its last word is the worker's number",
		.flags = BATCH,
		.loops = 1,
		.prepare = split_command,
		.enter = build_arguments,
		.op = run_command,
	},
	{}
};
