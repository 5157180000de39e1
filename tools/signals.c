// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

#include "signals.h"

static const int numbers[] = {
	SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ, 0
};

static atomic_int caught;

static void note_signal(int number)
{
	caught = number;
}

void signals_defer(void)
{
	struct sigaction action = { .sa_handler = note_signal }, old;

	for (const int *number = numbers; *number; number++) {
		/* What nohup ignores stays ignored. */
		if (!sigaction(*number, NULL, &old) && old.sa_handler != SIG_IGN)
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
