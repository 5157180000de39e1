// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "signals.h"

static const int numbers[] = {
	SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ, 0
};

static atomic_int caught;

static void note_signal(int number)
{
	caught = number;
}

/* A signal that was ignored when revfsctl started, as under nohup, must stay ignored. */
static bool is_ignored(int number)
{
	struct sigaction old;

	return sigaction(number, NULL, &old) || old.sa_handler == SIG_IGN;
}

void signals_defer(void)
{
	struct sigaction action = { .sa_handler = note_signal };

	for (const int *number = numbers; *number; number++) {
		if (!is_ignored(*number))
			sigaction(*number, &action, NULL);
	}
}

bool signals_pending(void)
{
	return caught;
}

void signals_deliver(void)
{
	struct sigaction old;

	for (const int *number = numbers; *number; number++) {
		if (!sigaction(*number, NULL, &old) && old.sa_handler == note_signal)
			signal(*number, SIG_DFL);
	}
	if (caught)
		raise(caught);
}

void signals_block(sigset_t *set, sigset_t *old_mask)
{
	sigemptyset(set);
	for (const int *number = numbers; *number; number++) {
		if (!is_ignored(*number))
			sigaddset(set, *number);
	}
	/* While SIGCHLD is ignored, children leave no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	sigaddset(set, SIGCHLD);
	sigprocmask(SIG_BLOCK, set, old_mask);
}

_Noreturn void signals_die_of(int number)
{
	sigset_t set;

	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	raise(number);
	sigemptyset(&set);
	sigaddset(&set, number);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	/* The first process of a container cannot kill itself. */
	_exit(128 + number);
}
