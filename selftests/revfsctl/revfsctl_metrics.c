// SPDX-License-Identifier: GPL-2.0
/* revfsctl metrics */
#include <signal.h>
#include <sys/resource.h>

#include "ctl.h"
#include "lib/provider.h"

#define TEXTFILE "out/m.prom"
#define NIC ",module=\"nic\""
#define ODD ",module=\"revfs_odd\""

TEST(each_type_of_field_has_its_form)
{
	static const char *const wanted[] = {
		"# HELP queue_packets_total Packets received\n# TYPE queue_packets_total counter",
		"queue_packets_total{path=\"nic0/queue0\"" NIC "} 10",
		"queue_bytes_total{path=\"nic0/queue3\"" NIC "} 15000",
		"nic_statistics_rx_bytes_total{path=\"nic0\"" NIC "} 60000",
		"# HELP nic_numa_node Field numa_node of class nic\n# TYPE nic_numa_node untyped\n"
		"nic_numa_node{path=\"nic0\"" NIC "} -1",
		"# TYPE nic_temperature_celsius gauge\n"
		"nic_temperature_celsius{path=\"nic0\"" NIC "} 41.5",
		"nic_speed_bytes_per_second{path=\"nic0\"" NIC "} 1250000000",
		"nic_rss_table{path=\"nic0\"" NIC ",index=\"7\"} 0",
		"nic_duplex{path=\"nic0\"" NIC ",state=\"half\"} 0\n"
		"nic_duplex{path=\"nic0\"" NIC ",state=\"full\"} 1",
		"nic_features{path=\"nic0\"" NIC ",flag=\"tx-checksum\"} 1\n"
		"nic_features{path=\"nic0\"" NIC ",flag=\"tso\"} 0",
		"queue_latency_seconds_bucket{path=\"nic0/queue1\"" NIC ",le=\"0.00001\"} 0\n"
		"queue_latency_seconds_bucket{path=\"nic0/queue1\"" NIC ",le=\"0.0001\"} 10\n"
		"queue_latency_seconds_bucket{path=\"nic0/queue1\"" NIC ",le=\"0.001\"} 10\n"
		"queue_latency_seconds_bucket{path=\"nic0/queue1\"" NIC ",le=\"+Inf\"} 10\n"
		"queue_latency_seconds_sum{path=\"nic0/queue1\"" NIC "} 0.0005\n"
		"queue_latency_seconds_count{path=\"nic0/queue1\"" NIC "} 10",
	};

	common_start("nic");
	put("c/nic0/simulate", "10");
	CTL_OK("metrics", "c");
	FOR_EACH(lines, wanted)
		CHECK_HAS(*lines);
	CHECK_EQ(count_in_output("cpu_mask"), 0);
	CHECK_EQ(sh("rmmod nic"), 0);
}

TEST(an_ordinary_user_gets_what_they_may_read_in_whole_families)
{
	common_start("nic");
	OK(chmod("c/nic0/queue2/drops", 0400));
	CTL_GIVES(0, "", ctl_as(become_nobody, "metrics", "c"));
	CHECK_EQ(count_in_output("\nqueue_drops_total{"), 3);
	CHECK_EQ(count_in_output("\nqueue_drops_total{path=\"nic0/queue2\"" NIC "}"), 0);
	/* That queue now has a class record of its own. */
	CHECK_EQ(count_in_output("\nqueue_packets_total{"), 4);
	CHECK_EQ(count_in_output("\n# TYPE queue_packets"), 1);
	CHECK_EQ(sh("rmmod nic"), 0);
}

TEST(units_are_converted_and_no_digit_is_lost)
{
	static const char *const wanted[] = {
		"odd_most_total{path=\".\"" ODD "} 18446744073709551615",
		"odd_least{path=\".\"" ODD "} -9223372036854775808",
		"odd_uptime_seconds{path=\".\"" ODD "} 18446744073.709551615",
		"odd_memory_bytes{path=\".\"" ODD "} 18889465931478580853760",
		"odd_cold_celsius{path=\".\"" ODD "} -9223372036854775.808",
		"odd_flow_bytes_per_second{path=\".\"" ODD "} 0.125",
		"odd_load_ratio{path=\".\"" ODD "} 0.02",
		"odd_sleep_jiffies{path=\".\"" ODD "} 2",
		"odd_said_total{path=\".\"" ODD "} 12",
	};

	common_start("revfs_odd");
	CTL_OK("metrics", "c/odd");
	FOR_EACH(lines, wanted)
		CHECK_HAS(*lines);
	CHECK_EQ(count_in_output("\nodd_version"), 0);
	CHECK_EQ(sh("rmmod revfs_odd"), 0);
}

/* The marks are spelled out, because dashboards depend on them. */
TEST(names_are_cleaned_and_kept_apart)
{
	static const char *const wanted[] = {
		"odd_rx_queue_len{path=\"odd\"" ODD "} 1",
		"odd_rx_drops{path=\"odd\"" ODD "} 1",
		"odd_rx_drops_f1f06774{path=\"odd\"" ODD "} 2",
		"odd_x_y_546a3f90{path=\"odd\"" ODD "} 1",
		"odd_x_y_9ebbbc2d{path=\"odd\"" ODD "} 2",
		"odd_wait_seconds_bucket{path=\"odd\"" ODD ",le=\"+Inf\"} 7\n"
		"odd_wait_seconds_count{path=\"odd\"" ODD "} 7",
		"odd_wait_seconds_count_value{path=\"odd\"" ODD "} 2",
		"odd_mode{path=\"odd\"" ODD ",state=\"o\\\"n\"} 1\n"
		"odd_mode{path=\"odd\"" ODD ",state=\"off\"} 0",
		"# HELP odd_most_total a \"b\"\\\\\\n\\\\xff",
	};

	common_start("revfs_odd");
	CTL_OK("metrics", "c");
	FOR_EACH(lines, wanted)
		CHECK_HAS(*lines);
	CHECK_EQ(count_in_output("\nodd_mode{"), 2);
	CHECK_EQ(sh("rmmod revfs_odd"), 0);
}

TEST(a_state_or_flag_without_a_name_is_named_by_its_number)
{
	static const struct { const char *raw, *number, *line; int lines; } rows[] = {
		{ "phase", "1", "odd_phase{path=\".\"" ODD ",state=\"1\"} 1", 3 },
		{ "phase", "100", "odd_phase{path=\".\"" ODD ",state=\"100\"} 1", 3 },
		{ "phase", "-3", "odd_phase{path=\".\"" ODD ",state=\"-3\"} 1", 3 },
		{ "options", "3", "odd_options{path=\".\"" ODD ",flag=\"1\"} 1", 3 },
		{ "options", "-32768", "odd_options{path=\".\"" ODD ",flag=\"15\"} 1", 3 },
		/* Another number has this name, and a series must not come twice. */
		{ "phase", "7", "odd_phase{path=\".\"" ODD ",state=\"7\"} 1", 2 },
		{ "options", "128", "odd_options{path=\".\"" ODD ",flag=\"7\"} 1", 2 },
	};

	common_start("revfs_odd");
	FOR_EACH(row, rows) {
		context("%s %s", row->raw, row->number);
		put(fmt("c/odd/raw_%s", row->raw), row->number);
		CTL_OK("metrics", "c/odd");
		CHECK_HAS(row->line);
		CHECK_EQ(count_in_output(fmt("\nodd_%s{", row->raw)), row->lines);
	}
	CHECK_EQ(sh("rmmod revfs_odd"), 0);
}

/* Shared libraries take up 40 MiB of this. */
static void limit_memory(void)
{
	OK(setrlimit(RLIMIT_AS, &(struct rlimit){ 72 * MIB, 72 * MIB }));
}

TEST(empty_binary_files_cost_a_sample_no_memory)
{
	mount_control();
	for (int i = 0; i < 40; i++)
		make_binary(fmt("c/resource%d", i), 16 * MIB);
	put("c/number", "5\n");
	CTL_GIVES(0, "", ctl_as(limit_memory, "metrics", "c"));
	CHECK_HAS("revfs_file_value{path=\"number\"} 5");
	CTL_GIVES(0, "", ctl_as(limit_memory, "watch", "--count=2", "--interval=0.01", "v"));
}

TEST(a_value_that_fails_is_left_out)
{
	common_start("revfs_odd");
	CTL_OK("metrics", "c");
	CHECK_HAS("odd_fragile{path=\"odd\"" ODD "} 7");
	put("c/odd/broken", "1");
	CTL_OK("metrics", "c");
	CHECK_HAS("odd_broken{path=\"odd\"" ODD "} 1");
	CHECK_EQ(count_in_output("fragile"), 0);
	CHECK_HAS("revfs_up{path=\"odd\"} 0");
	CHECK_EQ(sh("rmmod revfs_odd"), 0);
}

TEST(a_file_comes_if_it_holds_one_number)
{
	static const struct { const char *text, *number; } rows[] = {
		{ "42\n", "42" }, { " -0.50 ", "-0.5" }, { "0x1F", "31" }, { "+007", "7" },
		{ "-0", "0" },
		{ "123456789012345678901234567890", "123456789012345678901234567890" },
		{ "", NULL }, { "-", NULL }, { "1 2", NULL }, { "1.2.3", NULL }, { "0x", NULL },
		{ "nan", NULL }, { "5 kB", NULL }, { "0x10000000000000000", NULL },
		{ "12345678901234567890123456789012345678901", NULL },
	};
	int numbers = 0;

	FOR_EACH(row, rows)
		put(fmt("f%td", row - rows), row->text);
	/* This is more text than the first buffer has room for. */
	put("long", fmt("%8000d", 5));
	CTL_OK("metrics", ".");
	CHECK_HAS("revfs_file_value{path=\"long\"} 5");
	FOR_EACH(row, rows) {
		if (row->number)
			CHECK_HAS(fmt("revfs_file_value{path=\"f%td\"} %s", row - rows,
				      row->number));
		numbers += !!row->number;
	}
	CHECK_EQ(count_in_output("\nrevfs_file_value{"), numbers + 1);
}

TEST(different_paths_get_different_valid_labels)
{
	static const struct { const char *name, *label; } rows[] = {
		{ "a\"b\\c\nd", "a\\\"b\\\\c\\nd" }, { "caf\xc3\xa9", "caf\xc3\xa9" },
		{ "\xff", "\\\\xff" }, { "\\xff", "\\\\x5cxff" }, { "\033", "\\\\x1b" },
	};

	FOR_EACH(row, rows)
		put(row->name, "1");
	CTL_OK("metrics", ".");
	FOR_EACH(row, rows)
		CHECK_HAS(fmt("revfs_file_value{path=\"%s\"} 1", row->label));
}

static void be_secretive(void)
{
	umask(077);
}

static bool textfile_has(const char *piece)
{
	return strstr(try_get(TEXTFILE) ?: "", piece);
}

TEST(the_output_file_is_replaced_as_values_come_and_go)
{
	pid_t pid;
	int first;

	CHECK_EQ(sh("mkdir d out && echo 1 >d/a"), 0);
	pid = ctl_start(be_secretive, "metrics", "--interval=0.05", "--output=" TEXTFILE, "d");
	EVENTUALLY(textfile_has("value{path=\"a\"} 1\n"));
	first = OK(open(TEXTFILE, O_RDONLY));
	CHECK_EQ(stat_of(TEXTFILE).st_mode, S_IFREG | 0644);
	put("d/b", "2");
	EVENTUALLY(textfile_has("\"b\"} 2\n"));
	OK(unlink("d/a"));
	EVENTUALLY(!textfile_has("\"a\""));
	CHECK(strstr(get_fd(first), "\"a\"} 1\n"));
	CHECK_EQ(sh("rm -r d"), 0);
	EVENTUALLY(!textfile_has("revfs_file_value") && textfile_has("up{path=\".\"} 0\n"));
	CHECK_EQ(sh("mkdir d && echo 3 >d/c"), 0);
	EVENTUALLY(textfile_has("\"c\"} 3\n"));
	OK(kill(pid, SIGTERM));
	CTL_GIVES(-SIGTERM, "", ctl_wait(pid));
	CHECK_STR(listing("out"), "m.prom");
}

/* The write that passes this limit raises SIGXFSZ, while the temporary file exists. */
static void limit_file_size(void)
{
	OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 64, 64 }));
}

TEST(a_signal_in_a_write_leaves_only_the_old_file)
{
	CHECK_EQ(sh("mkdir d && echo 1 >d/a && mkdir out && mount -t tmpfs none out"), 0);
	put(TEXTFILE, "old");
	CHECK_EQ(ctl_as(limit_file_size, "metrics", "--output=" TEXTFILE, "d"), -SIGXFSZ);
	CHECK_STR(listing("out"), "m.prom");
	CHECK_STR(get(TEXTFILE), "old");
}

TEST(count_limits_the_samples)
{
	put("a", "1");
	CTL_OK("metrics", "--count=3", "--interval=0.01", ".");
	CHECK_EQ(count_in_output("\n# HELP revfs_file_value "), 3);
	CHECK_EQ(count_in_output("\n\n# HELP "), 2);
}

TEST(problems_are_named)
{
	CTL_GIVES(1, "revfsctl: /sys: not in a revfs mount\n", ctl("metrics", "/sys"));
	CTL_GIVES(1, "revfsctl: no: No such file or directory\n",
		  ctl("metrics", "--interval=1", "no"));
	CTL_GIVES(1, "revfsctl: no/f: No such file or directory\n",
		  ctl("metrics", "--output=no/f", "."));
	OK(symlink("f", "link"));
	CTL_GIVES(1, "revfsctl: link: not a regular file\n", ctl("metrics", "--output=link", "."));
	CHECK_EQ(sh("mkdir -p $(seq -s / 31) && echo 1 >$(seq -s / 31)/f"), 0);
	CTL_OK("metrics", ".");
	CHECK_EQ(count_in_output("/31/f\"} 1\n"), 1);
	CHECK_EQ(sh("mkdir $(seq -s / 32)"), 0);
	CTL_GIVES(0, "revfsctl: .: directories more than 31 deep are left out\n",
		  ctl("metrics", "."));
}

TEST(only_what_everyone_may_read_is_exported_unless_all_is_asked_for)
{
	puppet_start();
	k_object("o", "");
	k_mkdir("closed");
	k_mkdir("closed/open");
	k_text("closed/open/f", "41\n");
	k_text("group", "42\n");
	k_set(CHMOD, "closed", 0750);
	k_set(CHMOD, "group", 0640);
	OK(mkdir("out", 0755));
	CTL_OK("metrics", "--output", TEXTFILE, "a");
	CHECK(strstr(get(TEXTFILE), "mixed_x{") && !strstr(get(TEXTFILE), "secret"));
	CHECK(!strstr(get(TEXTFILE), "revfs_file_value"));
	CHECK_EQ(stat_of(TEXTFILE).st_mode & 0777, 0644);
	CTL_GIVES(0, "revfsctl: a/closed/open: no value here may be read by everyone; "
		  "--private gives the others\n", ctl("metrics", "a/closed/open"));
	CHECK_EQ(count_in_output("} 41"), 0);
	CTL_OK("metrics", "--private", "--output", TEXTFILE, "a");
	CHECK(strstr(get(TEXTFILE), "secret") && strstr(get(TEXTFILE), "} 41\n"));
	CHECK_EQ(stat_of(TEXTFILE).st_mode & 0777, 0600);
}

TEST(a_value_leaves_the_export_with_the_first_sample_after_it_is_closed)
{
	pid_t pid;

	puppet_start();
	k_mkdir("closed");
	k_set(CHMOD, "closed", 0700);
	k_object("chmod", "x");
	k_object("update", "");
	k_object("dir", "x");
	k_object("moved", "x");
	k_object("stays", "x");
	k_text("file", "1\n");
	pid = ctl_start(NULL, "metrics", "--count=2", "--interval=3", "a");
	ctl_pause(pid);
	CHECK_EQ(sh("chmod 400 a/chmod/x a/file && chmod 700 a/dir a/update/stats"), 0);
	k_move("moved", "closed/moved");
	kill(pid, SIGCONT);
	CHECK_EQ(ctl_wait(pid), 0);
	CHECK_EQ(count_in_output("x_x{"), 4 + 1);
	CHECK_EQ(count_in_output("x_x{path=\"stays\",module=\"revfs_puppet\"}"), 2);
	CHECK_EQ(count_in_output("revfs_file_value{path=\"file\"}"), 1);
	CHECK_EQ(count_in_output("mixed_stats_count_things_total{"), 1);
}
