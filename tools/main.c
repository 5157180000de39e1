// SPDX-License-Identifier: GPL-2.0
/* The command line. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/buffer.h"
#include "lib/report.h"
#include "lib/revfsctl.h"

#define EXIT_USAGE 2

enum {
	OPT_HELP = 'h', OPT_VERSION = 'V',
	OPT_JSON = 256, OPT_TIMEOUT, OPT_EXCLUDE, OPT_INTERVAL, OPT_COUNT, OPT_OUTPUT,
	OPT_READ, OPT_WRITE, OPT_GIVE_BACK, OPT_AT, OPT_PRIVATE
};

/* An option's bit in a set of options. --help and --version have none. */
#define FLAG(opt) (1U << ((opt) - OPT_JSON))

static const struct option long_options[] = {
	{ "help", no_argument, NULL, OPT_HELP },
	{ "version", no_argument, NULL, OPT_VERSION },
	{ "json", no_argument, NULL, OPT_JSON },
	{ "timeout", required_argument, NULL, OPT_TIMEOUT },
	{ "exclude", required_argument, NULL, OPT_EXCLUDE },
	{ "interval", required_argument, NULL, OPT_INTERVAL },
	{ "count", required_argument, NULL, OPT_COUNT },
	{ "output", required_argument, NULL, OPT_OUTPUT },
	{ "read", required_argument, NULL, OPT_READ },
	{ "write", required_argument, NULL, OPT_WRITE },
	{ "give-back", no_argument, NULL, OPT_GIVE_BACK },
	{ "at", required_argument, NULL, OPT_AT },
	{ "private", no_argument, NULL, OPT_PRIVATE },
	{ }
};

static const struct command {
	const char *name;
	int (*run)(char **operands, const struct options *options);
	int min_operands, max_operands;
	const char *expects;
	unsigned int takes;
} commands[] = {
	{ "import", cmd_import, 2, 2, "expects SRC and DST",
	  FLAG(OPT_TIMEOUT) | FLAG(OPT_EXCLUDE) },
	{ "dump", cmd_dump, 1, 1, "expects one DIR",
	  FLAG(OPT_JSON) | FLAG(OPT_TIMEOUT) | FLAG(OPT_EXCLUDE) | FLAG(OPT_PRIVATE) },
	{ "load", cmd_load, 2, 2, "expects FILE and DIR", 0 },
	{ "run", cmd_run, 2, INT_MAX, "expects FIXTURE -- COMMAND...", FLAG(OPT_AT) },
	{ "serve", cmd_serve, 1, INT_MAX, "expects a FILE, or several",
	  FLAG(OPT_READ) | FLAG(OPT_WRITE) | FLAG(OPT_GIVE_BACK) },
	{ "stats", cmd_stats, 1, 1, "expects one DIR", FLAG(OPT_JSON) },
	{ "metrics", cmd_metrics, 1, 1, "expects one DIR",
	  FLAG(OPT_INTERVAL) | FLAG(OPT_COUNT) | FLAG(OPT_OUTPUT) | FLAG(OPT_PRIVATE) },
	{ "watch", cmd_watch, 1, 1, "expects one DIR",
	  FLAG(OPT_INTERVAL) | FLAG(OPT_COUNT) | FLAG(OPT_JSON) },
	{ "trees", cmd_trees, 0, 0, "takes no operand", FLAG(OPT_JSON) },
	{ }
};

/* What to say when a command does not take an option. */
static const struct misuse {
	int opt;
	const char *word, *problem;
} misuses[] = {
	{ OPT_JSON, "--json", "only for dump, stats, watch and trees" },
	{ OPT_TIMEOUT, "--timeout", "only for import and dump" },
	{ OPT_EXCLUDE, "--exclude", "only for import and dump" },
	{ OPT_INTERVAL, "--interval", "only for metrics and watch" },
	{ OPT_COUNT, "--count", "only for metrics and watch" },
	{ OPT_OUTPUT, "--output", "only for metrics" },
	{ OPT_READ, "--read", "only for serve" },
	{ OPT_WRITE, "--write", "only for serve" },
	{ OPT_GIVE_BACK, "--give-back", "only for serve" },
	{ OPT_AT, "--at", "only for run" },
	{ OPT_PRIVATE, "--private", "only for dump and metrics" },
	{ }
};

static const char help[] =
	"Usage: revfsctl import [--timeout=SECONDS] [--exclude=PATTERN]... SRC DST\n"
	"       revfsctl dump [--json] [--private] [--timeout=SECONDS]\n"
	"                     [--exclude=PATTERN]... DIR\n"
	"       revfsctl load FILE DIR\n"
	"       revfsctl run [--at=PATH] FIXTURE -- COMMAND...\n"
	"       revfsctl serve [--read=COMMAND] [--write=COMMAND] FILE...\n"
	"       revfsctl serve --give-back FILE...\n"
	"       revfsctl stats [--json] DIR\n"
	"       revfsctl metrics [--private] [--interval=SECONDS] [--count=N]\n"
	"                        [--output=FILE] DIR\n"
	"       revfsctl watch [--interval=SECONDS] [--count=N] [--json] DIR\n"
	"       revfsctl trees [--json]\n"
	"\n"
	"Commands:\n"
	"  import   copy an attribute tree, such as /sys, into a private revfs mount;\n"
	"           DST is a new name or an empty directory\n"
	"  dump     print every value below DIR, as \"path: value\" lines; with --json\n"
	"           it makes a recording\n"
	"  load     make DIR from a recording by \"dump --json\" or umockdev-record\n"
	"  run      run COMMAND with a recording or a directory as its /sys, which it can\n"
	"           edit in $REVFS_CONTROL\n"
	"  serve    answer the reads or writes that views get for files of a control mount\n"
	"  stats    print the counters and limits of the revfs mount that holds DIR\n"
	"  metrics  print the numbers below DIR in Prometheus's text format\n"
	"  watch    print the values below DIR that change, with rates for counters\n"
	"  trees    list the common tree, and those that \"mount -o tree=NAME\" can mount\n"
	"\n"
	"Options:\n"
	"      --timeout=SECONDS  give up on a file that blocks for this long (default\n"
	"                         2, but no limit for files that are stored)\n"
	"      --exclude=PATTERN  leave out the paths, below SRC or DIR, that match\n"
	"      --at=PATH          put the fixture on PATH instead of /sys\n"
	"      --read=COMMAND     a shell command that prints the value of the file $1\n"
	"      --write=COMMAND    one that gets a write to $1 as its input; the status of\n"
	"                         either is 0, or the errno for the caller\n"
	"      --give-back        make files plain again after their server has died\n"
	"      --interval=SECONDS take a sample this often (default 1)\n"
	"      --count=N          stop after N samples; metrics takes just one unless it\n"
	"                         has this option or --interval\n"
	"      --output=FILE      replace FILE with each sample, atomically\n"
	"      --private          include the values that not everyone may read\n"
	"      --json             print JSON Lines\n"
	"  -h, --help             print this text\n"
	"  -V, --version          print the version\n"
	"\n"
	"The exit status is 0 for success, 1 for failure and 2 for wrong usage; run gives\n"
	"its command's. revfsctl(8) says where the manual is.\n";

static _Noreturn void usage_error(const char *word, const char *problem)
{
	report(word, NULL, "%s", problem);
	fputs("Try 'revfsctl --help'.\n", stderr);
	exit(EXIT_USAGE);
}

static int close_stdout(int status)
{
	if (!ferror(stdout) && !fclose(stdout))
		return status;
	report("standard output", NULL, "%m");
	return EXIT_FAILURE;
}

static _Noreturn void print_and_exit(const char *text)
{
	fputs(text, stdout);
	exit(close_stdout(EXIT_SUCCESS));
}

#define TAKES_SECONDS " takes seconds, from 0.001 to 86400"

/* Returns milliseconds. */
static int parse_seconds(const char *text, const char *problem)
{
	char *end;
	double seconds = strtod(text, &end);

	if (*end || !(seconds >= 0.001 && seconds <= 86400))
		usage_error(text, problem);
	return seconds * 1000 + 0.5;
}

static unsigned long long parse_count(const char *text)
{
	unsigned long long count;
	char *end;

	errno = 0;
	count = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno || !count)
		usage_error(text, "--count takes a whole number, from 1 up");
	return count;
}

static const char *require_value(const char *option)
{
	if (!*optarg)
		usage_error(option, "needs a value");
	return optarg;
}

static _Noreturn void bad_option(const char *word)
{
	char letter[] = { '-', optopt, '\0' };

	if (optopt >= OPT_JSON || optopt == OPT_HELP || optopt == OPT_VERSION)
		usage_error(word, "takes no value");
	usage_error(optopt ? letter : word, "unknown option");
}

/* Returns the FLAG() of each option that was given. */
static unsigned int parse_options(int argc, char **argv, struct options *options)
{
	unsigned int given = 0;
	int opt;

	options->excludes = resize(NULL, (argc + 1) * sizeof(*options->excludes));
	while ((opt = getopt_long(argc, argv, ":hV", long_options, NULL)) != -1) {
		switch (opt) {
		case OPT_HELP:
			print_and_exit(help);
		case OPT_VERSION:
			print_and_exit("revfsctl " REVFS_VERSION "\n");
		case OPT_JSON:
			options->json = true;
			break;
		case OPT_TIMEOUT:
			options->timeout_ms = parse_seconds(optarg, "--timeout" TAKES_SECONDS);
			break;
		case OPT_EXCLUDE:
			options->excludes[options->nr_excludes++] = optarg;
			if (*optarg == '/' || (*optarg && optarg[strlen(optarg) - 1] == '/'))
				report(optarg, NULL, "warning: --exclude matches relative paths,"
				       " which have no slash at either end");
			break;
		case OPT_INTERVAL:
			options->interval_ms = parse_seconds(optarg, "--interval" TAKES_SECONDS);
			break;
		case OPT_COUNT:
			options->count = parse_count(optarg);
			break;
		case OPT_OUTPUT:
			options->output = require_value("--output");
			break;
		case OPT_READ:
			options->read = require_value("--read");
			break;
		case OPT_WRITE:
			options->write = require_value("--write");
			break;
		case OPT_GIVE_BACK:
			options->give_back = true;
			break;
		case OPT_AT:
			options->at = require_value("--at");
			break;
		case OPT_PRIVATE:
			options->private = true;
			break;
		case ':':
			usage_error(argv[optind - 1], "needs a value");
		default:
			bad_option(argv[optind - 1]);
		}
		given |= FLAG(opt);
	}
	return given;
}

static const struct command *find_command(const char *name)
{
	if (!name)
		usage_error(NULL, "expected a command: import, dump, load, run, serve, stats,"
			    " metrics, watch or trees");
	for (const struct command *command = commands; command->name; command++) {
		if (!strcmp(command->name, name))
			return command;
	}
	usage_error(name, "unknown command");
}

static void check_usage(const struct command *command, int nr_operands, unsigned int given)
{
	for (const struct misuse *misuse = misuses; misuse->word; misuse++) {
		if (given & ~command->takes & FLAG(misuse->opt))
			usage_error(misuse->word, misuse->problem);
	}
	if (nr_operands < command->min_operands || nr_operands > command->max_operands)
		usage_error(command->name, command->expects);
	if (command->run == cmd_serve && !given)
		usage_error(command->name, "expects --read, --write or both");
	if ((given & FLAG(OPT_GIVE_BACK)) && given != FLAG(OPT_GIVE_BACK))
		usage_error("--give-back", "takes no other option");
}

static struct rlimit file_limit;

/* A walk keeps a directory open for each level. */
static void raise_file_limit(void)
{
	if (!getrlimit(RLIMIT_NOFILE, &file_limit))
		setrlimit(RLIMIT_NOFILE,
			  &(struct rlimit){ file_limit.rlim_max, file_limit.rlim_max });
}

void restore_file_limit(void)
{
	if (file_limit.rlim_max)
		setrlimit(RLIMIT_NOFILE, &file_limit);
}

/* Or a file that is opened later would take a closed one's number, and get its messages. */
static void occupy_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/", O_PATH | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close(fd);
}

int main(int argc, char **argv)
{
	const struct command *command;
	struct options options = { };
	unsigned int given;
	int status;

	given = parse_options(argc, argv, &options);
	command = find_command(argv[optind]);
	check_usage(command, argc - optind - 1, given);
	occupy_standard_descriptors();
	raise_file_limit();
	status = command->run(argv + optind + 1, &options);
	free(options.excludes);
	return close_stdout(status);
}
