// SPDX-License-Identifier: GPL-2.0
/* revfsctl watch */
#include <fnmatch.h>
#include <signal.h>

#include "ctl.h"

#define TEXT	"--"
#define JSON	"--json"

/* Run @command between the two samples of a watch of @dir. */
static void watch_across(void (*prepare)(void), const char *format, const char *dir,
			 const char *command)
{
	pid_t pid = ctl_start(prepare, "watch", "--count=2", "--interval=1.5", format, dir);

	ctl_pause(pid);
	CHECK_EQ(sh("%s", command), 0);
	OK(kill(pid, SIGCONT));
	CTL_GIVES(0, "", ctl_wait(pid));
}

/* The number of lines that match a shell pattern after their time. */
static int count_lines(const char *pattern)
{
	char *text = ctl_output();
	int count = 0;

	for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n")) {
		const char *time = *line == '{' ? "{\"time_ns\":+([0-9])," : "??:??:??.??? ";

		count += !fnmatch(fmt("%s%s", time, pattern), line, FNM_EXTMATCH);
	}
	free(text);
	return count;
}

/* The output is one line for each pattern, in any order. */
static void check_changes(const char *const *patterns)
{
	int count;

	for (count = 0; patterns[count]; count++) {
		if (count_lines(patterns[count]) != 1)
			FAIL("not once: '%s' in '%s'", patterns[count], ctl_output());
	}
	CHECK_EQ(count_lines("*"), count);
}

#define CHECK_CHANGES(...) check_changes((const char *[]){ __VA_ARGS__, NULL })
#define CHANGED(path) "\"event\":\"changed\",\"path\":\"" path "\","

static const char change_odd[] =
	"cd c/odd && echo 1100 >events && echo 5 9 >lanes && echo off >mode && echo 1 >broken &&"
	"echo 3 >version";

TEST(text_has_only_what_changed)
{
	common_start("revfs_odd");
	watch_across(become_nobody, TEXT, "c", change_odd);
	CHECK_CHANGES("changed odd/events: 1100 (+1000, *.[0-9][0-9]/s)",
		      "changed odd/lanes: 5 9 (+0 +3, 0.00/s *.[0-9][0-9]/s)",
		      "changed odd/mode: off",
		      "changed odd/broken: 1", "changed odd/fragile: <error 5 Input/output error>",
		      "changed odd/version: 3\\\\n", "changed odd/said: 3\\\\n (reset)");
	CHECK_EQ(sh("rmmod revfs_odd"), 0);
}

TEST(json_has_only_what_changed)
{
	common_start("revfs_odd");
	watch_across(NULL, JSON, "c/odd", change_odd);
	CHECK_CHANGES(CHANGED("events") "\"value\":1100,\"delta\":1000,\"rate\":+([0-9.])}",
		      CHANGED("lanes") "\"value\":\\[5,9],\"delta\":\\[0,3],"
				       "\"rate\":\\[0,+([0-9.])]}",
		      CHANGED("mode") "\"value\":2,\"names\":\\[\"off\"]}",
		      CHANGED("broken") "\"value\":1}", CHANGED("fragile") "\"errno\":5}",
		      CHANGED("version") "\"value\":\"3\\\\n\"}",
		      CHANGED("said") "\"value\":\"3\\\\n\",\"reset\":true}");
	CHECK_EQ(sh("rmmod revfs_odd"), 0);
}

TEST(a_counter_that_wraps_has_its_true_rise)
{
	common_start("revfs_odd");
	CHECK_EQ(sh("cd c/odd && echo 250 >laps && echo 65535 >steps && echo 4294967290 >events &&"
		    "echo 2147483647 >turns && echo 18446744073709551615 >ticks &&"
		    "echo 1 4294967295 >lanes"), 0);
	watch_across(NULL, TEXT, "c/odd",
		     "cd c/odd && echo 4 >laps && echo 1 >steps && echo 5 >events &&"
		     "echo -2147483646 >turns && echo 3 >ticks && echo 2 6 >lanes");
	CHECK_CHANGES("changed laps: 4 (+10, *)", "changed steps: 1 (+2, *)",
		      "changed events: 5 (+11, *)", "changed turns: -2147483646 (+3, *)",
		      "changed ticks: 3 (+4, *)", "changed lanes: 2 6 (+1 +7, *)");
	/* Far from the end of its range, a counter that falls has been reset. */
	watch_across(NULL, TEXT, "c/odd",
		     "cd c/odd && echo 0 | tee laps events >ticks && echo 3 0 >lanes");
	CHECK_CHANGES("changed laps: 0 (reset)", "changed events: 0 (reset)",
		      "changed ticks: 0 (reset)", "changed lanes: 3 0 (reset)");
	CHECK_EQ(sh("rmmod revfs_odd"), 0);
}

TEST(flags_without_a_name_are_shown_as_a_number)
{
	common_start("revfs_odd");
	watch_across(NULL, TEXT, "c/odd", "echo -32765 >c/odd/raw_options");
	CHECK_CHANGES("changed options: idle 32770", "changed raw_options: -32765");
	CHECK_EQ(sh("rmmod revfs_odd"), 0);
}

TEST(a_rate_goes_by_the_time_that_really_passed)
{
	time_t start = time(NULL);
	double rate;

	common_start("revfs_odd");
	watch_across(NULL, JSON, "c", "echo 1100 >c/odd/events && sleep 4");
	rate = atof(strrchr(get(CTL_OUT), ':') + 1);
	CHECK(rate <= 1000 / 4 && rate >= 1000.0 / (time(NULL) + 1 - start));
	CHECK_EQ(sh("rmmod revfs_odd"), 0);
}

TEST(files_are_followed_across_a_new_set)
{
	CHECK_EQ(sh("mkdir d && for f in same goes moves changes; do printf 1 >d/$f; done"), 0);
	watch_across(NULL, TEXT, "d",
		     "cd d && rm goes && mv moves moved &&"
		     "printf 2 >changes && printf '<' >'a: b'");
	CHECK_CHANGES("removed goes", "removed moves", "added moved: 1", "changed changes: 2",
		      "added a\\\\x3a b: \\\\x3c");
}

TEST(a_reloaded_driver_is_removed_and_added)
{
	common_start("nic");
	watch_across(NULL, TEXT, "c/nic0",
		     "rmmod nic && insmod /modules/nic.ko && echo 2 >c/nic0/simulate");
	CHECK_EQ(count_lines("removed queue?/packets"), 4);
	CHECK_EQ(count_lines("added queue?/packets: 2"), 4);
	CHECK_EQ(count_lines("added queue0/latency: 10:0 100:2 1000:0 inf:0 sum:100"), 1);
	CHECK_EQ(count_lines("added features: rx-checksum tx-checksum"), 1);
	CHECK_EQ(count_lines("changed *"), 0);
	CHECK_EQ(sh("rmmod nic"), 0);
}
