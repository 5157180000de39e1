// SPDX-License-Identifier: GPL-2.0
/* revfs-bench: run one workload on several filesystems, in interleaved rounds. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness.h"

/* The samples of one target and role, one for each round. */
static struct sample *series(struct sample *all, int target, int role)
{
	return all + (target * ROLES + role) * opt.rounds;
}

static void run_rounds(struct sample *all, int workers)
{
	for (long round = 0; round < opt.rounds; round++) {
		for (int turn = 0; turn < opt.target_count; turn++) {
			/* Rotate, so that no target always runs first. */
			int target = (turn + round) % opt.target_count;
			struct sample samples[ROLES] = {};

			if (opt.drop_caches)
				drop_caches();
			run_round(&opt.targets[target], workers, samples);
			if (opt.count)
				mark(MARK_REPORT);
			for (int role = 0; role < ROLES; role++)
				series(all, target, role)[round] = samples[role];
		}
	}
}

static void measure(int workers)
{
	struct sample *all = zalloc(opt.target_count * ROLES * opt.rounds, sizeof(*all));
	int roles = opt.workload->write ? ROLES : 1;

	run_rounds(all, workers);
	for (int target = 0; target < opt.target_count; target++)
		for (int role = 0; role < roles; role++)
			print_result(&opt.targets[target], workers, role,
				     series(all, target, role));
	free(all);
}

static void prepare(void)
{
	int most = 0;

	for (int i = 0; i < opt.workers.count; i++)
		if (opt.workers.item[i] > most)
			most = opt.workers.item[i];
	for (int i = 0; i < opt.target_count; i++) {
		open_control(&opt.targets[i]);
		if (opt.workload->prepare)
			opt.workload->prepare(&opt.targets[i], most);
	}
}

int main(int argc, char **argv)
{
	parse_options(argc, argv);
	prepare();
	if (!(opt.workload->flags & EXPORTER))
		become_user();
	if (opt.count)
		mark(MARK_ARM);
	for (int i = 0; i < opt.workers.count; i++)
		measure(opt.workers.item[i]);
	if (fflush(stdout) || ferror(stdout))
		err(1, "standard output");
	return 0;
}
