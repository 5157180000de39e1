// SPDX-License-Identifier: GPL-2.0
/* Two CPUs pass a cache line back and forth. The scaling model needs the time that takes. */
#include <stdatomic.h>
#include <sys/mman.h>

#include "harness.h"

/* The index of the worker that may move next. Worker processes share it too. */
static _Atomic int *ball;

static void make_ball(struct target *target, int workers)
{
	(void)target;
	(void)workers;
	if (ball)
		return;
	ball = mmap(NULL, CACHE_LINE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (ball == MAP_FAILED)
		err(1, "mmap");
}

/*
 * Wait with the atomic itself. Waiting with loads would cost two transfers a
 * move: one to share the line, and one to own it.
 */
static long return_ball(struct worker *worker)
{
	int mine;

	do {
		mine = worker->index;
	} while (!atomic_compare_exchange_strong(ball, &mine, !worker->index));
	return 1;
}

const struct workload transfer_workloads[] = {
	{
		.name = "transfer",
		.help = "LABEL: a cache line goes from one of two --cpus to the other, and back",
		.flags = PAIR,
		.loops = 2000,
		.prepare = make_ball,
		.op = return_ball,
	},
	{}
};
