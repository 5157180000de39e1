// SPDX-License-Identifier: GPL-2.0
/*
 * There are three processes: the one that the user started, its child the keeper, and the
 * keeper's child the job. The keeper adopts the job's orphans, so its children are exactly
 * what must be ended. The first process could not do that itself: it may have been started
 * with children, such as the tee of "> >(tee log)", and it cannot clean up after SIGKILL.
 */
#include <errno.h>
#include <glob.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/output.h"
#include "lib/signals.h"
#include "run.h"

/* The signal that the keeper gets when the first process dies. */
#define ORPHANED	SIGRTMIN
/*
 * How the first process hands the keeper a signal for the job. It is queued, so it cannot merge
 * with one that "pkill revfsctl" sends the keeper. The value is negative for the terminal's.
 */
#define FORWARDED	(SIGRTMIN + 1)
/* Processes that outlive the job get this long to end after SIGTERM, and again after SIGKILL. */
#define GRACE_MS	2000
#define ROUND_MS	100

/* Die of the signal that ended a child, or else return the child's exit status. */
static int pass_status(int status)
{
	if (WIFSIGNALED(status))
		signals_die_of(WTERMSIG(status));
	return WEXITSTATUS(status);
}

/*
 * Runs in the first process. A terminal sends SIGINT and SIGQUIT to its whole foreground group,
 * so the job may have had them already. Its SIGHUP may reach the session's leader alone.
 */
static void forward(pid_t keeper, const siginfo_t *info)
{
	int number = info->si_signo;
	bool typed = info->si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);

	sigqueue(keeper, FORWARDED, (union sigval){ .sival_int = typed ? -number : number });
}

/* Runs in the keeper. A terminal's signal is passed on only if the job has left our group. */
static void deliver(pid_t job, const siginfo_t *info)
{
	int number = info->si_value.sival_int;

	if (info->si_signo == ORPHANED)
		kill(job, SIGKILL);
	else if (info->si_signo == FORWARDED && (number > 0 || getpgid(job) != getpgrp()))
		kill(job, abs(number));
}

/* Returns the child's status, as from waitpid(). */
static int await_child(pid_t child, const sigset_t *signals,
		       void (*pass_on)(pid_t child, const siginfo_t *info))
{
	siginfo_t info;
	int status;
	pid_t pid;

	for (;;) {
		while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
			if (pid == child)
				return status;
		}
		if (sigwaitinfo(signals, &info) > 0 && info.si_signo != SIGCHLD)
			pass_on(child, &info);
	}
}

/* The line is "PID (NAME) STATE PARENT ...", and NAME may hold anything. */
static pid_t parent_in(const char *stat_path)
{
	FILE *file = fopen(stat_path, "re");
	char text[256] = "", *name_end;

	if (!file)
		return 0;
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);
	name_end = strrchr(text, ')');
	return name_end && strlen(name_end) > strlen(") S ") ? atoi(name_end + strlen(") S ")) : 0;
}

static int compare_pids(const void *a, const void *b)
{
	return (long)a - (long)b;
}

/* Add @pid to a tsearch() tree. False if it was there. */
static bool is_new(void **seen, long pid)
{
	return !tfind((void *)pid, seen, compare_pids) && tsearch((void *)pid, seen, compare_pids);
}

/*
 * Each gets the signal once, since many daemons take a second SIGTERM to mean "at once".
 * A child's number cannot go to another process until this one has waited for it.
 */
static void signal_children(int number, void **signalled)
{
	glob_t found;

	if (glob("/proc/[0-9]*/stat", GLOB_NOSORT, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		pid_t pid = atoi(found.gl_pathv[i] + strlen("/proc/"));
		siginfo_t info;

		/* /proc may number processes as another namespace does, so ask the kernel too. */
		if (parent_in(found.gl_pathv[i]) == getpid() &&
		    !waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) &&
		    is_new(signalled, pid))
			kill(pid, number);
	}
	globfree(&found);
}

static bool has_children(void)
{
	pid_t pid;

	while ((pid = waitpid(-1, NULL, WNOHANG)) > 0)
		;
	return !pid;
}

/* Signal the children in rounds, because one that dies hands its own children to the keeper. */
static bool end_children(int number)
{
	long long deadline = clock_ns(CLOCK_MONOTONIC) + GRACE_MS * NS_PER_MS;
	const struct timespec round = { .tv_nsec = ROUND_MS * NS_PER_MS };
	void *signalled = NULL;		/* the keeper is about to exit, so it is not freed */
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	while (has_children()) {
		if (clock_ns(CLOCK_MONOTONIC) > deadline)
			return false;
		signal_children(number, &signalled);
		sigtimedwait(&child, NULL, &round);
	}
	return true;
}

/* Returns the job's status, as from waitpid(). */
static int run_keeper(int (*job)(void *), void *argument, const sigset_t *signals,
		      const sigset_t *old_mask, pid_t first)
{
	pid_t pid, keeper = getpid();
	int status;

	prctl(PR_SET_PDEATHSIG, ORPHANED);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (getppid() != first)
		return W_EXITCODE(EXIT_FAILURE, 0);
	pid = fork();
	if (pid < 0) {
		report(NULL, NULL, "fork: %m");
		return W_EXITCODE(EXIT_FAILURE, 0);
	}
	if (!pid) {
		sigprocmask(SIG_SETMASK, old_mask, NULL);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		_exit(getppid() == keeper ? job(argument) : EXIT_FAILURE);
	}
	status = await_child(pid, signals, deliver);
	if (!end_children(SIGTERM) && !end_children(SIGKILL))
		report(NULL, NULL, "warning: the command has left a process that does not end");
	return status;
}

int supervise(int (*job)(void *argument), void (*clean_up)(void *argument), void *argument)
{
	pid_t first = getpid(), keeper;
	sigset_t signals, old_mask;
	int status;

	signals_block(&signals, &old_mask);
	sigaddset(&signals, ORPHANED);
	sigaddset(&signals, FORWARDED);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	keeper = fork();
	if (keeper < 0) {
		report(NULL, NULL, "fork: %m");
		clean_up(argument);
		return EXIT_FAILURE;
	}
	status = keeper ? await_child(keeper, &signals, forward) :
			  run_keeper(job, argument, &signals, &old_mask, first);
	/* The first process and the keeper both clean up, since either may have been killed. */
	clean_up(argument);
	if (!keeper)
		_exit(pass_status(status));
	return pass_status(status);
}
