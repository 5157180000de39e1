// SPDX-License-Identifier: GPL-2.0
/*
 * There are three processes: the one that the user started, its child the keeper, and the
 * keeper's child the job. The keeper adopts the job's orphans, so its children are exactly
 * what must be ended. The first process could not do that itself: it may have been started
 * with children, such as the tee of "> >(tee log)", and it can end nothing after SIGKILL.
 */
#include <errno.h>
#include <glob.h>
#include <poll.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/output.h"
#include "lib/signals.h"
#include "machine.h"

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

/* What a process waits for: its signals, and in the keeper the job's other needs. */
struct waiter {
	int signals;		/* a signalfd */
	const struct job *job;	/* or NULL */
};

/* Sleep until something happens, or for at most @ms unless that is -1. True for a signal. */
static bool await_signal(const struct waiter *waiter, int ms, struct signalfd_siginfo *info)
{
	const struct job *job = waiter->job;
	struct pollfd fds[] = { { waiter->signals, POLLIN, 0 }, { job ? job->fd : -1, POLLIN, 0 } };
	int due = job ? job->attend(job->argument) : -1;

	poll(fds, 2, ms < 0 || (due >= 0 && due < ms) ? due : ms);
	/* A server with no file left polls as hung up, for ever. */
	if ((fds[1].revents & POLLHUP) && !fds[0].revents)
		poll(fds, 1, ROUND_MS);
	return read(waiter->signals, info, sizeof(*info)) > 0;
}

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
static void forward(pid_t keeper, const struct signalfd_siginfo *info)
{
	int number = info->ssi_signo;
	bool typed = info->ssi_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);

	sigqueue(keeper, FORWARDED, (union sigval){ .sival_int = typed ? -number : number });
}

/* Runs in the keeper. A terminal's signal is passed on only if the job has left our group. */
static void deliver(pid_t job, const struct signalfd_siginfo *info)
{
	int number = info->ssi_int;

	if ((int)info->ssi_signo == ORPHANED)
		kill(job, SIGKILL);
	else if ((int)info->ssi_signo == FORWARDED && (number > 0 || getpgid(job) != getpgrp()))
		kill(job, abs(number));
}

/* Returns the child's status, as from waitpid(). */
static int await_child(pid_t child, const struct waiter *waiter,
		       void (*pass_on)(pid_t child, const struct signalfd_siginfo *info))
{
	struct signalfd_siginfo info;
	int status;
	pid_t pid;

	for (;;) {
		while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
			if (pid == child)
				return status;
		}
		if (await_signal(waiter, -1, &info) && info.ssi_signo != SIGCHLD)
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
static bool end_children(int number, const struct waiter *waiter)
{
	long long now = clock_ns(CLOCK_MONOTONIC), next_round = now;
	long long deadline = now + GRACE_MS * NS_PER_MS;
	void *signalled = NULL;		/* the keeper is about to exit, so it is not freed */
	struct signalfd_siginfo info;

	for (; has_children(); now = clock_ns(CLOCK_MONOTONIC)) {
		if (now > deadline)
			return false;
		if (now >= next_round) {
			signal_children(number, &signalled);
			next_round = now + ROUND_MS * NS_PER_MS;
		}
		if (await_signal(waiter, ROUND_MS, &info))
			next_round = now;
	}
	return true;
}

/* Returns the job's status, as from waitpid(). */
static int run_keeper(const struct waiter *waiter, const sigset_t *old_mask, pid_t first)
{
	const struct job *job = waiter->job;
	pid_t pid, keeper = getpid();
	int status;

	prctl(PR_SET_PDEATHSIG, ORPHANED);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	pid = getppid() == first ? job->fork(job->argument) : -1;
	if (pid < 0)
		return W_EXITCODE(EXIT_FAILURE, 0);
	if (!pid) {
		sigprocmask(SIG_SETMASK, old_mask, NULL);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		_exit(getppid() == keeper ? job->run(job->argument) : EXIT_FAILURE);
	}
	status = await_child(pid, waiter, deliver);
	if (!end_children(SIGTERM, waiter) && !end_children(SIGKILL, waiter))
		report(NULL, NULL, "warning: the command has left a process that does not end");
	return status;
}

int supervise(const struct job *job)
{
	pid_t first = getpid(), keeper;
	sigset_t signals, old_mask;
	struct waiter waiter = { };

	signals_block(&signals, &old_mask);
	sigaddset(&signals, ORPHANED);
	sigaddset(&signals, FORWARDED);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	/* After the fork, each process reads its own signals from this. */
	waiter.signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	keeper = waiter.signals < 0 ? -1 : fork();
	if (keeper < 0)
		return report(NULL, NULL, "cannot start the command: %m");
	if (keeper) {
		close(job->fd);
		return pass_status(await_child(keeper, &waiter, forward));
	}
	waiter.job = job;
	_exit(pass_status(run_keeper(&waiter, &old_mask, first)));
}
