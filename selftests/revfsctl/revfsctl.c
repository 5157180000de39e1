// SPDX-License-Identifier: GPL-2.0
/* revfsctl: its command line, stats and dump. */
#include <fnmatch.h>

#include "ctl.h"
#include "lib/provider.h"

#define FORMAT_MARK	",\"format\":2"
#define LAST_MARK	",\"last\":true"

/* The output is these lines, in any order. */
static void check_lines(const char *const *lines, size_t count)
{
	char *text = ctl_output();
	size_t len = 1;

	for (size_t i = 0; i < count; i++) {
		if (!strstr(text, fmt("\n%s\n", lines[i])))
			FAIL("no line '%s' in '%s'", lines[i], text);
		len += strlen(lines[i]) + 1;
	}
	if (strlen(text) != len)
		FAIL("more lines than expected in '%s'", text);
	free(text);
}

#define CHECK_LINES(...) check_lines((const char *[]){ __VA_ARGS__ }, \
				     ARRAY_SIZE(((const char *[]){ __VA_ARGS__ })))

/* Dump as root, which scans, and as nobody, who walks. The two must agree to the byte. */
static void dump_both_ways(const char *option, const char *dir)
{
	char *scanned, *walked;

	CTL_OK("dump", option, dir);
	scanned = ctl_output();
	CTL_GIVES(0, "", ctl_as(become_nobody, "dump", option, dir));
	walked = ctl_output();
	CHECK_STR(walked, scanned);
	free(scanned);
	free(walked);
}

/* The output's first and last lines must have them. */
static void remove_end_marks(void)
{
	CHECK_EQ(sh("head -n 1 %s | grep -q '%s' && tail -n 1 %s | grep -q '%s}$'",
		    CTL_OUT, FORMAT_MARK, CTL_OUT, LAST_MARK), 0);
	CHECK_EQ(sh("sed -i '1s/%s//; $s/%s//' %s", FORMAT_MARK, LAST_MARK, CTL_OUT), 0);
}

TEST(help_and_version_go_to_standard_output)
{
	for (int brief = 0; brief < 2; brief++) {
		CTL_OK(brief ? "-V" : "--version");
		CHECK(!fnmatch("revfsctl [0-9]*.[0-9]*.[0-9]*\n", get(CTL_OUT), 0));
		CTL_OK(brief ? "-h" : "--help");
		CHECK(strstr(get(CTL_OUT), "Usage: revfsctl "));
	}
	CTL_OK("import", "--help");
	CHECK(strstr(get(CTL_OUT), "Usage: revfsctl import "));
}

TEST(wrong_usage_is_named_and_gives_status_2)
{
	static const struct { const char *args[5], *message; } rows[] = {
		{ { }, "expected a command: import, dump, load, run, plug, unplug, event,"
		  " reset, serve, stats, metrics,"
		       " watch or trees" },
		{ { "du\nmp" }, "du\\nmp: unknown command" },
		{ { "dump", "--yaml", "." }, "--yaml: unknown option" },
		{ { "dump", "--json=1", "." }, "--json=1: takes no value" },
		{ { "dump", ".", "." }, "dump: expects one DIR" },
		{ { "stats", "--timeout=1", "." },
		  "--timeout: only for import, dump and metrics" },
		{ { "import", "--private", "a", "b" }, "--private: only for dump and metrics" },
		{ { "load", "f" }, "load: expects FIXTURE and DIR" },
		{ { "run", "f", "--" }, "run: expects FIXTURE... -- COMMAND..." },
		{ { "run", "f", "ls" }, "run: expects FIXTURE... -- COMMAND..." },
		{ { "run", "--", "f", "ls" }, "run: expects FIXTURE... -- COMMAND..." },
		{ { "serve", "f" }, "serve: expects --read, --write or both" },
		{ { "serve", "--read=", "f" }, "--read: needs a value" },
		{ { "import", "--json", "a", "b" },
		  "--json: only for dump, stats, metrics, watch and trees" },
		{ { "dump", "--interval=1", "." }, "--interval: only for metrics and watch" },
		{ { "watch", "--output=f", "." }, "--output: only for metrics" },
		{ { "metrics", "--output=", "." }, "--output: needs a value" },
		{ { "watch", "--interval=0" }, "0: --interval takes seconds, from 0.001 to 86400" },
		{ { "watch", "--count=0" }, "0: --count takes a whole number, from 1 up" },
		{ { "watch", "--count=-1" }, "-1: --count takes a whole number, from 1 up" },
		{ { "trees", "." }, "trees: takes no operand" },
		{ { "import", "a", "b", "--exclude" }, "--exclude: needs a value" },
		{ { "import", "--timeout=nan" },
		  "nan: --timeout takes seconds, from 0.001 to 86400" },
	};

	FOR_EACH(row, rows) {
		CTL_GIVES(2, fmt("revfsctl: %s\nTry 'revfsctl --help'.\n", row->message),
			  ctl_wait(ctl_spawn(NULL, row->args)));
		CHECK_STR(get(CTL_OUT), "");
	}
}

static void fill_output(void)
{
	redirect(STDOUT_FILENO, "/dev/full");
}

TEST(errors_name_the_path_and_the_cause)
{
	const char *full = "revfsctl: standard output: No space left on device\n";

	put("f", "1");
	CTL_GIVES(1, "revfsctl: a\\x1b[2J: No such file or directory\n", ctl("dump", "a\033[2J"));
	CTL_GIVES(1, "revfsctl: f: Not a directory\n", ctl("stats", "f"));
	CTL_GIVES(1, "revfsctl: /sys: not in a revfs mount\n", ctl("stats", "/sys"));
	CTL_GIVES(1, full, ctl_as(fill_output, "dump", "."));
	CTL_GIVES(1, full, ctl_as(fill_output, "stats", "."));
}

TEST(stats_prints_counters_and_limits_for_anyone)
{
	struct revfs_stats stats;

	mount_at("m", "size=1k,nr_inodes=20,max_value=30,max_negative=40");
	put("m/f", "12345");
	CHECK(!exists("m/missing"));
	stats = stats_of("m");
	CTL_GIVES(0, "", ctl_as(become_nobody, "stats", "m"));
	CHECK_STR(get(CTL_OUT),
		  fmt("nodes: 2\nbytes: 5\nlookups: %llu\nnegatives: %llu\nrestamps: %llu\n%s",
		      stats.lookups, stats.negatives, stats.restamps,
		      "max_nodes: 20\nmax_bytes: 1024\nmax_value: 30\nmax_negatives: 40\n"));
	CTL_OK("stats", "--json", "m");
	CHECK(strstr(get(CTL_OUT), "{\"nodes\":2,\"bytes\":5,\"lookups\":"));
	CHECK(strstr(get(CTL_OUT), ",\"max_value\":30,\"max_negatives\":40}\n"));
}

TEST(dump_prints_values_links_and_errors)
{
	enter_control();
	OK(mkdir("d", 0755));
	OK(mkdir("d/empty", 0755));
	put("d/speed", "1000\n");
	put("nothing", "");
	put("imitation", "<skipped>");
	OK(symlink("d/sp\teed", "link"));
	put_read_errno("broken", ENOENT);
	dump_both_ways("--", "../v");
	CHECK_LINES("d/speed: 1000\\n", "nothing: ", "imitation: \\x3cskipped>",
		    "link: <link d/sp\\teed>", "broken: <error 2 No such file or directory>");
}

static const struct {
	const char *raw, *text, *json;
} spellings[] = {
	{ "a\n\r\t\\\"", "a\\n\\r\\t\\\\\"", "\":\"a\\n\\r\\t\\\\\\\"\"" },
	{ "\033[0m\177", "\\x1b[0m\\x7f", "\":\"\\u001b[0m\\u007f\"" },
	{ "é€😀", "é€😀", "\":\"é€😀\"" },
	{ "\xc2\x9b\xe2\x80\xa8", "\\xc2\\x9b\\xe2\\x80\\xa8", "\":\"\\u009b\\u2028\"" },
	{ "a\xff", "a\\xff", "_hex\":\"61ff\"" },
	{ "\xe2\x82", "\\xe2\\x82", "_hex\":\"e282\"" },			/* cut short */
	{ "\xc0\xaf", "\\xc0\\xaf", "_hex\":\"c0af\"" },			/* overlong */
	{ "\xed\xa0\x80", "\\xed\\xa0\\x80", "_hex\":\"eda080\"" },		/* a surrogate */
	{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80", "_hex\":\"f4908080\"" },	/* too high */
};

TEST(dump_escapes_names_and_values)
{
	FOR_EACH(row, spellings)
		put(row->raw, row->raw);
	put("00:1f: x:", "a: b");
	CTL_OK("dump", ".");
	FOR_EACH(row, spellings) {
		context("%s", row->text);
		CHECK(strstr(get(CTL_OUT), fmt("%s: %s\n", row->text, row->text)));
	}
	CHECK(strstr(get(CTL_OUT), "00:1f\\x3a x:: a: b\n"));
	CTL_OK("dump", "--json", ".");
	remove_end_marks();
	FOR_EACH(row, spellings) {
		context("%s", row->json);
		CHECK(strstr(get(CTL_OUT), fmt("{\"path%s,\"type\"", row->json)));
		CHECK(strstr(get(CTL_OUT), fmt(",\"value%s}\n", row->json)));
	}
}

/* Undo the escapes of one byte, and step past them. */
static unsigned char unescape(const char **text)
{
	const char *s = *text;

	*text += *s != '\\' ? 1 : s[1] != 'x' ? 2 : 4;
	if (*s != '\\')
		return *s;
	if (s[1] == 'x')
		return strtol((char[]){ s[2], s[3], '\0' }, NULL, 16);
	return s[1] == 'n' ? '\n' : s[1] == 'r' ? '\r' : s[1] == 't' ? '\t' : s[1];
}

TEST(dump_loses_no_byte_of_a_value_larger_than_its_buffer)
{
	static unsigned char bytes[150000];
	const char *text;

	FOR_EACH(byte, bytes)
		*byte = random_below(256);
	put_bytes("f", bytes, sizeof(bytes));
	dump_both_ways("--", ".");
	text = ctl_output() + strlen("\nf: ");
	FOR_EACH(byte, bytes) {
		CHECK((unsigned char)*text >= ' ');
		CHECK_EQ(unescape(&text), *byte);
	}
	CHECK_STR(text, "\n");
}

static char *json_line(const char *path, const char *type, const char *rest)
{
	const char *times = "\"atime_ns\":-1999999999,\"mtime_ns\":3000000004";
	struct stat st;

	OK(utimensat(AT_FDCWD, path, (struct timespec[]){ { -2, 1 }, { 3, 4 } },
		     AT_SYMLINK_NOFOLLOW));
	st = stat_of(path);
	return strdup(fmt("{\"path\":\"%s\",\"type\":\"%s\",\"mode\":\"%04o\",\"ino\":%llu,%s%s%s}",
			  path, type, st.st_mode & 07777, (unsigned long long)st.st_ino,
			  fmt("\"uid\":%u,\"gid\":%u,", st.st_uid, st.st_gid),
			  fmt("%s,\"ctime_ns\":%ld%09ld", times, st.st_ctim.tv_sec,
			      st.st_ctim.tv_nsec), rest));
}

TEST(json_has_every_entry_with_its_attributes)
{
	const char *lines[3];

	OK(mkdir("d", 01755));
	put_bytes("d/f", "1\0", 2);
	OK(chown("d/f", 7, 4000000000));
	OK(symlink("d/f", "l"));
	lines[0] = json_line("d", "dir", "");
	lines[1] = json_line("d/f", "file", ",\"value\":\"1\\u0000\"");
	lines[2] = json_line("l", "link", ",\"target\":\"d/f\"");
	dump_both_ways("--json", ".");
	remove_end_marks();
	check_lines(lines, ARRAY_SIZE(lines));
	enter_control();
	put_read_errno("e", ENODATA);
	lines[0] = json_line("e", "file", ",\"errno\":61");
	dump_both_ways("--json", "../v");
	remove_end_marks();
	check_lines(lines, 1);
}

TEST(dump_opens_no_marked_file_either_way)
{
	puppet_start();
	k_text("text", "1");
	k_create("tracked", PUPPET_TRACKED, "2");
	k_create("binary", PUPPET_BINARY, "");
	k_create("link", PUPPET_LINK, "text");
	dump_both_ways("--", "a");
	CHECK_LINES("text: 1", "tracked: <skipped>", "binary: <skipped>", "link: <link text>");
	CTL_OK("dump", "--json", "a");
	remove_end_marks();
	CHECK(strstr(get(CTL_OUT), ",\"skipped\":true}\n"));
	CHECK_EQ(k_count(OPENS), 0);
}

/* Root scans and nobody walks. There are enough files for several scans on either side. */
TEST(dump_gives_up_on_a_file_that_blocks_with_no_option)
{
	const char *late = "revfsctl: a/d/gated: warning: no answer in time;"
			   " it counts as ETIMEDOUT (see --timeout)\n";
	char *before, *expected, *value;

	puppet_start();
	k_mkdir("d");
	for (int i = 0; i < 400; i++) {
		if (i == 200)
			k_create("d/gated", PUPPET_GATED, "held");
		k_text(fmt("d/%0200d", i), fmt("%d", i));
	}
	k_create("d/link", PUPPET_SYMLINK, "gated");
	k_create("d/binary", PUPPET_BINARY, "");
	CTL_OK("dump", "a");
	before = ctl_output();
	value = strstr(before, "held");
	OK(asprintf(&expected, "%.*s<error 110 Connection timed out>%s", (int)(value - before),
		    before, value + strlen("held")));
	k_set(GATE, "", 1);
	alarm(100);
	CTL_GIVES(0, late, ctl("dump", "a"));
	CHECK(!strcmp(ctl_output(), expected));
	CTL_GIVES(0, late, ctl_as(become_nobody, "dump", "a"));
	CHECK(!strcmp(ctl_output(), expected));
	EVENTUALLY(!k_count(WAITING));
}

TEST(dump_uses_the_ioctl_when_it_may)
{
	__u64 lookups;

	put("f", "1");
	drop_caches();
	lookups = stats_of(".").lookups;
	CTL_OK("dump", ".");
	CHECK_LINES("f: 1");
	CHECK_EQ(stats_of(".").lookups, lookups);
}

/* The names are so long that one scan's path passes PATH_MAX. */
TEST(dump_goes_below_the_depth_limit)
{
	const int depth = 2 * REVFS_BULK_DEPTH + 3, name_len = 200;
	char *text;

	put("top", "1");
	for (int i = 0; i < depth; i++) {
		OK(mkdir(fmt("%0*d", name_len, i), 0755));
		OK(chdir(fmt("%0*d", name_len, i)));
	}
	put("bottom", "2");
	dump_both_ways("--", "/mnt");
	text = ctl_output();
	CHECK(strstr(text, "\ntop: 1\n") && strstr(text, "066/bottom: 2\n"));
	CHECK_EQ(strlen(text), strlen("\ntop: 1\nbottom: 2\n") + depth * (name_len + 1));
}

TEST(dump_says_so_when_a_mount_hides_a_deep_directory)
{
	char path[2 * REVFS_BULK_DEPTH + 1] = "m";

	for (int i = 1; i < REVFS_BULK_DEPTH; i++) {
		OK(mkdir(path, 0755));
		strcat(path, "/m");
	}
	mount_at(path, "");
	put(fmt("%s/other", path), "1");
	CTL_GIVES(1, fmt("revfsctl: ./%s: covered by another mount\n", path), ctl("dump", "."));
	CHECK_STR(get(CTL_OUT), "");
}

TEST(an_unprivileged_dump_prints_what_it_may_read)
{
	put("open", "1");
	put("secret", "2");
	OK(chmod("secret", 0600));
	OK(mkdir("shut", 0700));
	put("shut/f", "3");
	CTL_GIVES(1, "revfsctl: /mnt/shut: Permission denied\n",
		  ctl_as(become_nobody, "dump", "/mnt/"));
	CHECK_LINES("open: 1", "secret: <error 13 Permission denied>");
}

TEST(dump_walks_another_filesystem_and_stays_on_it)
{
	OK(mount("none", "/mnt", "tmpfs", 0, ""));
	OK(chdir("/mnt"));
	OK(mkdir("d", 0755));
	put("d/f", "1\n");
	OK(mkfifo("fifo", 0644));
	OK(symlink("d", "l"));
	mount_at("m", "");
	put("m/f", "2");
	CTL_OK("dump", ".");
	CHECK_LINES("d/f: 1\\n", "fifo: <skipped>", "l: <link d>");
	CTL_OK("dump", "--json", ".");
	CHECK(strstr(get(CTL_OUT), "{\"path\":\"fifo\",\"type\":\"other\","));
}

static void churn(int id)
{
	const char *dir = id ? "x" : "y";

	put("flips", random_below(2) ? "short" : "a good deal longer");
	OK(mkdir(dir, 0755));
	put(fmt("%s/f", dir), "passing");
	OK(unlink(fmt("%s/f", dir)));
	OK(rmdir(dir));
}

TEST(dump_agrees_with_the_files_under_churn)
{
	const int count = scaled(100, 20000);

	put("flips", "short");
	for (int i = 0; i < count; i++)
		put(fmt("f%d", i), fmt("%0900d", i));
	crowd_start(1, churn);
	for (int round = 0; round < scaled(2, 20); round++) {
		char *text, *line;

		CTL_GIVES(0, "", ctl_as(round % 2 ? become_nobody : NULL, "dump", "."));
		text = ctl_output();
		CHECK(strstr(text, "\nflips: short\n") ||
		      strstr(text, "\nflips: a good deal longer\n"));
		for (int i = 0; i < count; i++) {
			line = strstr(text, fmt("\nf%d: ", i));
			CHECK(line && !strstr(line + 1, fmt("\nf%d: ", i)));
			CHECK(line == strstr(line, fmt("\nf%d: %0900d\n", i, i)));
		}
		free(text);
	}
	crowd_stop();
}
