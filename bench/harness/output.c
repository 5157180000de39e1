// SPDX-License-Identifier: GPL-2.0
/* Results as a table, as JSON Lines, or as the kernfs series' per-thread lines. */
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"

void print_worker(const struct worker *worker)
{
	double ns = worker->end_ns - worker->start_ns;
	bool alone = worker->peers == 1 && !opt.workload->write;

	printf("%s: total %fms per %fus", alone ? "single" : "concur", ns / 1e6,
	       ns / 1e3 / (worker->ops ?: 1));
	if (!alone)
		printf("  CPU %d", worker->cpu);
	putchar('\n');
}

void print_round_end(int workers)
{
	if (workers > 1 || opt.workers.count == 1)
		printf("times: %ld threads: %d cpus: %d\n", opt.loops, workers, opt.cpus.count);
}

static void print_json_string(const char *text)
{
	putchar('"');
	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		if (*c < ' ' || *c == '"' || *c == '\\')
			printf("\\u%04x", *c);
		else
			putchar(*c);
	}
	putchar('"');
}

static void print_json(const char *title, const struct target *target, int workers, int role,
		       const struct sample *rounds)
{
	printf("{\"workload\": ");
	print_json_string(title);
	printf(", \"target\": ");
	print_json_string(target->label);
	printf(", \"workers\": %d, \"role\": %d, \"rounds\": [", workers, role);
	for (const struct sample *round = rounds; round < rounds + opt.rounds; round++) {
		printf("%s{\"ops\": %ld, \"ns\": %.1f, \"per_second\": %.2f",
		       round == rounds ? "" : ", ", round->ops, round->ns, round->per_second);
		if (round->p50_ns)
			printf(", \"p50_ns\": %ju, \"p99_ns\": %ju", (uintmax_t)round->p50_ns,
			       (uintmax_t)round->p99_ns);
		putchar('}');
	}
	puts("]}");
}

static int compare_samples(const void *a, const void *b)
{
	const struct sample *left = a, *right = b;

	return (left->ns > right->ns) - (left->ns < right->ns);
}

static void print_row(const char *title, const struct target *target, int workers,
		      const struct sample *rounds)
{
	struct sample *sorted = zalloc(opt.rounds, sizeof(*sorted)), *median;
	static bool headed;

	for (long i = 0; i < opt.rounds; i++)
		sorted[i] = rounds[i];
	qsort(sorted, opt.rounds, sizeof(*sorted), compare_samples);
	median = &sorted[opt.rounds / 2];
	if (!headed)
		printf("%-13s %7s %10s %10s %10s %12s  %s\n", "workload", "workers", "best us",
		       "median us", "worst us", "best ops/s", "target");
	headed = true;
	printf("%-13s %7d %10.3f %10.3f %10.3f %12.0f  %s", title, workers, sorted->ns / 1e3,
	       median->ns / 1e3, sorted[opt.rounds - 1].ns / 1e3, sorted->per_second,
	       target->label);
	if (median->p50_ns)
		printf("  (p50 %.3f us, p99 %.3f us)", median->p50_ns / 1e3, median->p99_ns / 1e3);
	putchar('\n');
	free(sorted);
}

void print_result(const struct target *target, int workers, int role,
		  const struct sample *rounds)
{
	char title[PATH_MAX];

	format_path(title, "%s%s", opt.title, role ? "-writer" : "");
	if (opt.json)
		print_json(title, target, workers, role, rounds);
	else if (!opt.per_thread)
		print_row(title, target, workers, rounds);
}
