// SPDX-License-Identifier: GPL-2.0
/* The command line. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

#define USAGE		"usage: revfs-bench [OPTION...] WORKLOAD [LABEL=]TARGET...\n"
#define MAX_LOOPS	100000000
#define MAX_ROUNDS	10000
#define MAX_MOUNTS	10000
#define MAX_SLEEPERS	100000

struct options opt = { .warmup = -1, .values = 10000, .ops = 1, .mounts = 1 };

static const struct workload *const tables[] = {
	warm_workloads, leaf_workloads, cold_workloads, churn_workloads, scrape_workloads,
	command_workloads, transfer_workloads, object_workloads, rewrite_workloads,
	device_workloads, drain_workloads, export_workloads, NULL
};

static const char option_help[] =
	"  --workers LIST  numbers of workers to run with (1, then one for each CPU)\n"
	"  --cpus LIST     the CPUs to pin them to, in turn, such as 0-3,8 (all)\n"
	"  --unpinned      leave them to the scheduler\n"
	"  --in-turn       let them run one after another, so that none waits for a lock\n"
	"  --mode MODE     threads, private (threads with a file table each) or processes\n"
	"  --loops N       operations for each worker in a round\n"
	"  --warmup N      operations before the clock starts (a tenth of the loops)\n"
	"  --rounds N      rounds; each one visits every target (5)\n"
	"  --drop-caches   drop the kernel's caches before each round\n"
	"  --expect TEXT   every read must return this line\n"
	"  --first N       the number of the first file in a worker's directory (0)\n"
	"  --values N      the files in the tree that is scraped (10000)\n"
	"  --objects N     take the fields of N objects of 20, in place of --values files\n"
	"  --mixed         for a set: the objects have an int, a u16 and a u8 among their u64s\n"
	"  --seqcount      like --mixed, and their class has a seqcount\n"
	"  --varied        for export: no two objects show the same fields\n"
	"  --replace       for export: replace an object before each scrape\n"
	"  --mounts N      the mounts that the tree has in the mounts workload (1)\n"
	"  --distinct      give each of them options of its own, and so a superblock\n"
	"  --sleepers N    the readers that sleep in callbacks in the drain workloads (0)\n"
	"  --user N        take this user and group ID once the trees are made\n"
	"  --ops N         the operations that one run of a command stands for (1)\n"
	"  --control DIR   change a target's tree through DIR/LABEL, if that exists\n"
	"  --title NAME    the workload's name in the results\n"
	"  --per-thread    print each worker's time in each round\n"
	"  --json          print JSON Lines instead of a table\n"
	"  --count         run one round, marked for the counting plugin\n";

static const struct option long_options[] = {
	{ "workers", required_argument, NULL, 'w' },
	{ "cpus", required_argument, NULL, 'c' },
	{ "unpinned", no_argument, NULL, 'u' },
	{ "in-turn", no_argument, NULL, 'T' },
	{ "mode", required_argument, NULL, 'm' },
	{ "loops", required_argument, NULL, 'l' },
	{ "warmup", required_argument, NULL, 'W' },
	{ "rounds", required_argument, NULL, 'r' },
	{ "drop-caches", no_argument, NULL, 'd' },
	{ "expect", required_argument, NULL, 'e' },
	{ "first", required_argument, NULL, 'f' },
	{ "values", required_argument, NULL, 'v' },
	{ "objects", required_argument, NULL, 'O' },
	{ "mixed", no_argument, NULL, 'X' },
	{ "seqcount", no_argument, NULL, 'Q' },
	{ "varied", no_argument, NULL, 'V' },
	{ "replace", no_argument, NULL, 'R' },
	{ "mounts", required_argument, NULL, 'M' },
	{ "distinct", no_argument, NULL, 'D' },
	{ "sleepers", required_argument, NULL, 'S' },
	{ "user", required_argument, NULL, 'U' },
	{ "ops", required_argument, NULL, 'o' },
	{ "control", required_argument, NULL, 'C' },
	{ "title", required_argument, NULL, 't' },
	{ "per-thread", no_argument, NULL, 'p' },
	{ "json", no_argument, NULL, 'j' },
	{ "count", no_argument, NULL, 'n' },
	{ "help", no_argument, NULL, 'h' },
	{}
};

static _Noreturn void help(void)
{
	puts(USAGE "\nWorkloads, and what their targets are:");
	for (const struct workload *const *table = tables; *table; table++)
		for (const struct workload *workload = *table; workload->name; workload++)
			printf("  %-12s %s\n", workload->name, workload->help);
	printf("\nOptions:\n%s\nExample:\n  revfs-bench own-file %s\n", option_help,
	       "'sysfs=/sys/devices/system/cpu/cpu*/topology/core_id'");
	exit(0);
}

static _Noreturn void usage(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (format)
		vwarnx(format, args);
	va_end(args);
	fputs(USAGE "Try 'revfs-bench --help'.\n", stderr);
	exit(2);
}

/* Take a decimal number from the front of *text. */
static bool take_number(const char **text, long min, long max, long *number)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	errno = 0;
	*number = strtol(*text, &end, 10);
	*text = end;
	return !errno && *number >= min && *number <= max;
}

static long parse_number(const char *name, long min, long max)
{
	const char *text = optarg;
	long number;

	if (!take_number(&text, min, max, &number) || *text)
		usage("--%s takes a number from %ld to %ld, not '%s'", name, min, max, optarg);
	return number;
}

static bool take_range(const char **text, long min, long max, struct list *list)
{
	long from, to;

	if (!take_number(text, min, max, &from))
		return false;
	to = from;
	if (**text == '-') {
		++*text;
		if (!take_number(text, from, max, &to))
			return false;
	}
	while (from <= to && list->count < MAX_WORKERS)
		list->item[list->count++] = from++;
	return from > to;
}

static void parse_list(const char *name, long min, long max, struct list *list)
{
	const char *text = optarg;

	list->count = 0;
	while (take_range(&text, min, max, list)) {
		if (!*text)
			return;
		if (*text++ != ',')
			break;
	}
	usage("--%s takes a list such as 1,4-6 of numbers from %ld to %ld, not '%s'",
	      name, min, max, optarg);
}

static enum mode parse_mode(void)
{
	if (!strcmp(optarg, "threads"))
		return THREADS;
	if (!strcmp(optarg, "private"))
		return PRIVATE_FILES;
	if (!strcmp(optarg, "processes"))
		return PROCESSES;
	usage("--mode takes threads, private or processes, not '%s'", optarg);
}

static void parse_option(int key, const char *name)
{
	switch (key) {
	case 'w':
		parse_list(name, 1, MAX_WORKERS, &opt.workers);
		break;
	case 'c':
		parse_list(name, 0, CPU_SETSIZE - 1, &opt.cpus);
		break;
	case 'u':
		opt.unpinned = true;
		break;
	case 'T':
		opt.in_turn = true;
		break;
	case 'm':
		opt.mode = parse_mode();
		break;
	case 'l':
		opt.loops = parse_number(name, 1, MAX_LOOPS);
		break;
	case 'W':
		opt.warmup = parse_number(name, 0, MAX_LOOPS);
		break;
	case 'r':
		opt.rounds = parse_number(name, 1, MAX_ROUNDS);
		break;
	case 'd':
		opt.drop_caches = true;
		break;
	case 'e':
		opt.expect = optarg;
		break;
	case 'f':
		opt.first = parse_number(name, 0, MAX_LOOPS);
		break;
	case 'v':
		opt.values = parse_number(name, 1, MAX_LOOPS);
		break;
	case 'O':
		opt.objects = parse_number(name, 1, MAX_LOOPS / OBJECT_FIELDS);
		break;
	case 'Q':
		opt.seqcount = true;
		opt.mixed = true;
		break;
	case 'X':
		opt.mixed = true;
		break;
	case 'V':
		opt.varied = true;
		break;
	case 'R':
		opt.replace = true;
		break;
	case 'M':
		opt.mounts = parse_number(name, 1, MAX_MOUNTS);
		break;
	case 'D':
		opt.distinct = true;
		break;
	case 'S':
		opt.sleepers = parse_number(name, 0, MAX_SLEEPERS);
		break;
	case 'U':
		opt.user = parse_number(name, 1, INT_MAX);
		break;
	case 'o':
		opt.ops = parse_number(name, 1, MAX_LOOPS);
		break;
	case 'C':
		opt.control = optarg;
		break;
	case 't':
		opt.title = optarg;
		break;
	case 'p':
		opt.per_thread = true;
		break;
	case 'j':
		opt.json = true;
		break;
	case 'n':
		opt.count = true;
		break;
	case 'h':
		help();
	default:
		usage(NULL);
	}
}

static const struct workload *find_workload(const char *name)
{
	for (const struct workload *const *table = tables; *table; table++)
		for (const struct workload *workload = *table; workload->name; workload++)
			if (!strcmp(workload->name, name))
				return workload;
	usage("unknown workload '%s'", name);
}

static void parse_target(char *text, struct target *target)
{
	size_t label = strcspn(text, "=/ ");

	target->label = text;
	target->path = text;
	if (text[label] == '=') {
		text[label] = '\0';
		target->path = text + label + 1;
	}
	if (!*target->label || !*target->path)
		usage("a target and its label cannot be empty");
}

static void choose_cpus(void)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		err(1, "sched_getaffinity");
	for (int i = 0; i < opt.cpus.count; i++)
		if (!CPU_ISSET(opt.cpus.item[i], &allowed))
			usage("CPU %d is not available", opt.cpus.item[i]);
	if (opt.cpus.count)
		return;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &allowed))
			opt.cpus.item[opt.cpus.count++] = cpu;
}

static void fill_defaults(void)
{
	bool once = opt.workload->flags & ONCE;

	if (!opt.workers.count && opt.workload->flags & PAIR) {
		opt.workers.item[opt.workers.count++] = 2;
	} else if (!opt.workers.count && opt.workload->flags & SOLO) {
		opt.workers.item[opt.workers.count++] = 1;
	} else if (!opt.workers.count) {
		if (opt.cpus.count > 1 && !once)
			opt.workers.item[opt.workers.count++] = 1;
		opt.workers.item[opt.workers.count++] = opt.cpus.count;
	}
	if (opt.objects)
		opt.values = opt.objects * OBJECT_FIELDS;
	opt.loops = opt.loops ?: opt.workload->loops;
	opt.rounds = opt.rounds ?: (once || opt.count ? 1 : 5);
	opt.title = opt.title ?: opt.workload->name;
	if (opt.warmup < 0)
		opt.warmup = opt.workload->flags & COLD ? 0 : (opt.loops + 9) / 10;
}

static bool is_pinned_pair(void)
{
	return opt.workers.count == 1 && opt.workers.item[0] == 2 && !opt.unpinned &&
	       opt.cpus.count > 1 && opt.cpus.item[0] != opt.cpus.item[1];
}

static void check_conflicts(void)
{
	if (opt.workload->flags & PAIR && !is_pinned_pair())
		usage("%s takes two workers, pinned to two CPUs", opt.workload->name);
	if (opt.workload->flags & SOLO && (opt.workers.count > 1 || opt.workers.item[0] > 1))
		usage("%s takes one worker", opt.workload->name);
	if (opt.in_turn && (opt.workload->flags & PAIR || opt.workload->write))
		usage("the workers of %s cannot take turns", opt.workload->name);
	if (opt.workload->flags & ONCE && (opt.rounds > 1 || opt.workers.count > 1))
		usage("%s takes one round and one number of workers", opt.workload->name);
	if (opt.workload->flags & COLD && opt.warmup)
		usage("%s takes no warm-up", opt.workload->name);
	if (opt.count && (opt.rounds > 1 || opt.unpinned))
		usage("--count takes one round of pinned workers");
	for (int i = 0; opt.count && i < opt.workers.count; i++)
		if (opt.workers.item[i] + !!opt.workload->write > opt.cpus.count)
			usage("--count needs a CPU for each worker");
	if (opt.json && opt.per_thread)
		usage("--json and --per-thread exclude each other");
}

void parse_options(int argc, char **argv)
{
	int key, index = 0;

	while ((key = getopt_long(argc, argv, "h", long_options, &index)) != -1)
		parse_option(key, long_options[index].name);
	if (argc - optind < 2)
		usage("a workload and at least one target are needed");
	opt.workload = find_workload(argv[optind++]);
	opt.target_count = argc - optind;
	opt.targets = zalloc(opt.target_count, sizeof(*opt.targets));
	for (int i = 0; i < opt.target_count; i++)
		parse_target(argv[optind + i], &opt.targets[i]);
	choose_cpus();
	fill_defaults();
	check_conflicts();
}
