// SPDX-License-Identifier: GPL-2.0
/* The command line. Parsing, --help and the usage errors all come from the two tables here. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stddef.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/output.h"
#include "lib/walk.h"
#include "record/commands.h"
#include "fake/commands.h"
#include "monitor/commands.h"

#define EXIT_USAGE	2
#define HELP_WIDTH	80
#define HELP_INDENT	24

static const struct command {
	const char *name;
	int (*run)(char **operands, const struct options *options);
	int min_operands, max_operands;
	const char *operands;	/* as --help shows them */
	const char *expects;	/* what to say if their number is wrong */
	const char *help;
} commands[] = {
	{ "import", cmd_import, 2, 2, "SRC DST", "expects SRC and DST",
	  "copy an attribute tree, such as /sys, into a control or a private mount; DST is a new"
	  " name or an empty directory" },
	{ "dump", cmd_dump, 1, 1, "DIR", "expects one DIR",
	  "print every value below DIR, as \"path: value\" lines; with --json it makes a"
	  " recording" },
	{ "load", cmd_load, 2, 2, "FIXTURE DIR", "expects FIXTURE and DIR",
	  "make DIR from a recording by \"dump --json\" or umockdev-record, an archive or a"
	  " directory" },
	{ "run", cmd_run, 2, INT_MAX, "FIXTURE... -- COMMAND...",
	  "expects FIXTURE... -- COMMAND...",
	  "run COMMAND on a sealed machine that has only the devices of these recordings, archives"
	  " or directories; it can edit them in $REVFS_CONTROL and $REVFS_DEV" },
	{ "plug", cmd_plug, 1, INT_MAX, "FIXTURE...", "expects a FIXTURE, or several",
	  "inside run: add the fixtures' devices, and announce them" },
	{ "unplug", cmd_unplug, 1, 1, "DEVPATH", "expects one DEVPATH",
	  "inside run: remove a device with its children, links and nodes, and announce that" },
	{ "event", cmd_event, 2, 2, "ACTION DEVPATH", "expects ACTION and DEVPATH",
	  "inside run: send an event, such as change, for a device" },
	{ "reset", cmd_reset, 0, 0, "", "takes no operand",
	  "inside run: bring back the machine as it was at the start" },
	{ "serve", cmd_serve, 1, INT_MAX, "FILE...", "expects a FILE, or several",
	  "answer the reads or writes that views get for files of a control mount" },
	{ "stats", cmd_stats, 1, 1, "DIR", "expects one DIR",
	  "print the counters and limits of the revfs mount that holds DIR" },
	{ "metrics", cmd_metrics, 1, INT_MAX, "DIR...", "expects a DIR, or several",
	  "print or serve the numbers below each DIR, in Prometheus's text format" },
	{ "watch", cmd_watch, 1, 1, "DIR", "expects one DIR",
	  "print the values below DIR that change, with rates for counters" },
	{ "trees", cmd_trees, 0, 0, "", "takes no operand",
	  "list the common tree, and those that \"mount -o tree=NAME\" can mount" },
	{ }
};

/* What an option takes. set_option() has the type of its member in struct options. */
enum option_type { FLAG, SECONDS, COUNT, TEXT, TEXTS, PATTERNS, ADDRESS };

#define MEMBER(name) offsetof(struct options, name)

static const struct option_info {
	const char *name, *argument;
	enum option_type type;
	size_t member;
	const char *commands;	/* those that take it; no command's name is part of these */
	const char *help;
} option_infos[] = {
	{ "--json", "", FLAG, MEMBER(json), "dump, stats, metrics, watch and trees",
	  "print JSON Lines" },
	{ "--private", "", FLAG, MEMBER(private), "dump and metrics",
	  "include the values that not everyone may read" },
	{ "--timeout", "=SECONDS", SECONDS, MEMBER(timeout_ms), "import, dump and metrics",
	  "give up on a file that blocks for this long (default 2, but no limit for files that are"
	  " stored); for metrics, on the devices that are not done by then (default 3)" },
	{ "--exclude", "=PATTERN", PATTERNS, MEMBER(excludes), "import, dump and metrics",
	  "leave out the paths, below SRC or DIR, that match" },
	{ "--device", "=PATH", TEXTS, MEMBER(devices), "dump",
	  "only this device, with its parents and the links to them; PATH is in /sys or /dev" },
	{ "--network", "", FLAG, MEMBER(network), "run",
	  "keep the real network; then no event can be sent" },
	{ "--keep", "=PATH", TEXTS, MEMBER(keeps), "run",
	  "let this real node, directory or mount in" },
	{ "--user", "", FLAG, MEMBER(user), "run",
	  "run COMMAND as an ordinary user, who in /sys and /dev has the permissions of others" },
	{ "--at", "=PATH", TEXT, MEMBER(at), "run", "put the fixture on PATH instead of /sys" },
	{ "--read", "=COMMAND", TEXT, MEMBER(read), "serve",
	  "a shell command that prints the value of the file $1" },
	{ "--write", "=COMMAND", TEXT, MEMBER(write), "serve",
	  "one that gets a write to $1 as its input; the status of either is 0, or the errno for"
	  " the caller" },
	{ "--give-back", "", FLAG, MEMBER(give_back), "serve",
	  "instead of serving files, make them plain again after their server has died" },
	{ "--interval", "=SECONDS", SECONDS, MEMBER(interval_ms), "metrics and watch",
	  "take a sample this often (default 1)" },
	{ "--count", "=N", COUNT, MEMBER(count), "metrics and watch",
	  "stop after N samples; metrics takes just one unless it has this option or --interval" },
	{ "--output", "=FILE", TEXT, MEMBER(output), "metrics",
	  "replace FILE with each sample, atomically" },
	{ "--listen", "=[ADDRESS]:PORT", ADDRESS, MEMBER(listen), "metrics",
	  "serve /metrics over HTTP, with a new sample for each request; without ADDRESS, only on"
	  " loopback; not with --json or the three options above" },
};

#define NR_OPTIONS	((int)(sizeof(option_infos) / sizeof(*option_infos)))
/* getopt_long() returns this plus an option's index, which no letter can be taken for. */
#define FIRST_OPTION	256

static bool takes(const struct command *command, const struct option_info *option)
{
	return strstr(option->commands, command->name);
}

/* Finish a line that has reached @column with @text. Further lines are indented as far. */
static void print_wrapped(int column, const char *text)
{
	int indent = column;

	for (int len; *text; text += len + !!text[len]) {
		len = strcspn(text, " ");
		if (column + 1 + len > HELP_WIDTH)
			column = printf("\n%*s", indent, "") - 1;
		column += printf(" %.*s", len, text);
	}
	putchar('\n');
}

static void print_synopsis(const struct command *command)
{
	struct buffer words = { };

	for (const struct option_info *info = option_infos; info < option_infos + NR_OPTIONS;
	     info++) {
		if (takes(command, info))
			buffer_printf(&words, "[%s%s]%s ", info->name, info->argument,
				      info->type == TEXTS || info->type == PATTERNS ? "..." : "");
	}
	buffer_add_string(&words, command->operands);
	print_wrapped(printf("%-6s revfsctl %s", command == commands ? "Usage:" : "",
			     command->name), buffer_string(&words));
	free(words.data);
}

static void print_help(void)
{
	for (const struct command *command = commands; command->name; command++)
		print_synopsis(command);
	puts("\nCommands:");
	for (const struct command *command = commands; command->name; command++)
		print_wrapped(printf("  %-8s", command->name), command->help);
	puts("\nOptions:");
	for (int i = 0; i < NR_OPTIONS; i++) {
		const struct option_info *info = &option_infos[i];
		int column = printf("      %s%s", info->name, info->argument);

		if (column > HELP_INDENT)
			column = printf("\n") - 1;
		print_wrapped(column + printf("%*s", HELP_INDENT - column, ""), info->help);
	}
	puts("  -h, --help             print this text\n"
	     "  -V, --version          print the version\n\n"
	     "The exit status is 0 for success, 1 for failure and 2 for wrong usage; run gives\n"
	     "its command's. revfsctl(8) says where the manual is.");
}

/* Report a mistake on the command line, with the arguments of report(), and exit. */
#define usage_error(word, ...) do {				\
	report(word, NULL, __VA_ARGS__);			\
	fputs("Try 'revfsctl --help'.\n", stderr);		\
	exit(EXIT_USAGE);					\
} while (0)

static int close_stdout(int status)
{
	if (!ferror(stdout) && !fclose(stdout))
		return status;
	report("standard output", NULL, "%m");
	return EXIT_FAILURE;
}

/* Take "HOST:PORT", "[IPV6]:PORT", ":PORT" or "PORT". Returns false for anything else. */
static bool parse_address(const char *text, struct listen_address *address)
{
	const char *colon = strrchr(text, ':'), *host = text;
	size_t len = colon ? colon - text : 0;
	unsigned long port;
	char *end;

	if (len > 2 && host[0] == '[' && host[len - 1] == ']') {
		host++;
		len -= 2;
	} else if (strcspn(host, ":[]") < len) {
		return false;
	}
	free(address->host);
	*address = (struct listen_address){
		.text = text,
		.host = len ? format("%.*s", (int)len, host) : NULL,
		.port = colon ? colon + 1 : text,
	};
	port = strtoul(address->port, &end, 10);
	return isdigit((unsigned char)*address->port) && !*end && port >= 1 && port <= 65535;
}

static void set_option(const struct option_info *info, const char *text, struct options *options)
{
	void *member = (char *)options + info->member;
	unsigned long long count;
	double seconds;
	char *end;

	switch (info->type) {
	case FLAG:
		*(bool *)member = true;
		break;
	case SECONDS:
		seconds = strtod(text, &end);
		if (*end || !(seconds >= 0.001 && seconds <= 86400))
			usage_error(text, "%s takes seconds, from 0.001 to 86400", info->name);
		*(int *)member = seconds * 1000 + 0.5;
		break;
	case COUNT:
		errno = 0;
		count = strtoull(text, &end, 10);
		if (!isdigit((unsigned char)*text) || *end || errno || !count)
			usage_error(text, "%s takes a whole number, from 1 up", info->name);
		*(unsigned long long *)member = count;
		break;
	case TEXT:
	case TEXTS:
		if (!*text)
			usage_error(info->name, "needs a value");
		if (info->type == TEXTS)
			buffer_add(member, text, strlen(text) + 1);
		else
			*(const char **)member = text;
		break;
	case PATTERNS:
		if (!strncmp(text, "./", 2))
			report(text, NULL, "warning: %s matches paths that do not start with ./",
			       info->name);
		if (*text == '/' || (*text && text[strlen(text) - 1] == '/'))
			report(text, NULL, "warning: %s matches relative paths, which have no slash"
			       " at either end", info->name);
		buffer_add(member, text, strlen(text) + 1);
		break;
	case ADDRESS:
		if (!parse_address(text, member))
			usage_error(text, "%s takes :PORT, ADDRESS:PORT or [IPV6]:PORT, with a port"
				    " from 1 to 65535", info->name);
		break;
	}
}

static _Noreturn void bad_option(const char *word)
{
	char letter[] = { '-', optopt, '\0' };

	if (optopt >= FIRST_OPTION || optopt == 'h' || optopt == 'V')
		usage_error(word, "takes no value");
	usage_error(optopt ? letter : word, "unknown option");
}

/* Returns one bit for each option that the user gave, by its index in option_infos[]. */
static unsigned int parse_options(int argc, char **argv, struct options *options)
{
	struct option long_options[NR_OPTIONS + 3] = {
		[NR_OPTIONS] = { "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
	};
	unsigned int given = 0;
	int opt;

	for (int i = 0; i < NR_OPTIONS; i++)
		long_options[i] = (struct option){
			.name = option_infos[i].name + strlen("--"),
			.has_arg = option_infos[i].type == FLAG ? no_argument : required_argument,
			.val = FIRST_OPTION + i,
		};
	while ((opt = getopt_long(argc, argv, ":hV", long_options, NULL)) != -1) {
		switch (opt) {
		case 'h':
			print_help();
			exit(close_stdout(EXIT_SUCCESS));
		case 'V':
			puts("revfsctl " REVFS_VERSION);
			exit(close_stdout(EXIT_SUCCESS));
		case ':':
			usage_error(argv[optind - 1], "needs a value");
		case '?':
			bad_option(argv[optind - 1]);
		}
		set_option(&option_infos[opt - FIRST_OPTION], optarg, options);
		given |= 1U << (opt - FIRST_OPTION);
	}
	return given;
}

static const struct command *find_command(const char *name)
{
	if (!name)
		usage_error(NULL, "expected a command: import, dump, load, run, plug, unplug,"
			    " event, reset, serve, stats, metrics, watch or trees");
	for (const struct command *command = commands; command->name; command++) {
		if (!strcmp(command->name, name))
			return command;
	}
	usage_error(name, "unknown command");
}

static void check_usage(const struct command *command, char **operands, int nr_operands,
			unsigned int given, const struct options *options)
{
	for (int i = 0; i < NR_OPTIONS; i++) {
		if ((given & 1U << i) && !takes(command, &option_infos[i]))
			usage_error(option_infos[i].name, "only for %s", option_infos[i].commands);
	}
	if (nr_operands < command->min_operands || nr_operands > command->max_operands ||
	    (command->run == cmd_run &&
	     (options->nr_before_dashes < 1 || options->nr_before_dashes == nr_operands)))
		usage_error(command->name, "%s", command->expects);
	if (command->run == cmd_event && !is_action(operands[0]))
		usage_error(operands[0], "an ACTION is " ACTIONS);
	if (command->run == cmd_serve && !given)
		usage_error(command->name, "expects --read, --write or both");
	if (options->give_back && (options->read || options->write))
		usage_error("--give-back", "takes no other option");
	if (options->listen.text &&
	    (options->output || options->json || options->interval_ms || options->count))
		usage_error("--listen", "does not go with --output, --json, --interval or --count");
}

/* If standard error were closed, the next file opened would take its number and get messages. */
static void occupy_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/", O_PATH | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close(fd);
}

/* Call this before getopt_long(), which moves the "--". */
static int count_after_dashes(int argc, char **argv)
{
	int i = 1;

	while (i < argc && strcmp(argv[i++], "--"))
		;
	return argc - i;
}

int main(int argc, char **argv)
{
	int nr_after_dashes = count_after_dashes(argc, argv);
	struct options options = { };
	unsigned int given = parse_options(argc, argv, &options);
	const struct command *command = find_command(argv[optind]);
	int status;

	options.nr_before_dashes = argc - optind - 1 - nr_after_dashes;
	check_usage(command, argv + optind + 1, argc - optind - 1, given, &options);
	occupy_standard_descriptors();
	raise_file_limit();
	status = command->run(argv + optind + 1, &options);
	free(options.excludes.data);
	free(options.devices.data);
	free(options.keeps.data);
	free(options.listen.host);
	return close_stdout(status < 0 ? EXIT_FAILURE : status);
}
