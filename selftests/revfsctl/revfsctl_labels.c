// SPDX-License-Identifier: GPL-2.0
/* revfsctl metrics: labels, names and the JSON snapshot */
#include <signal.h>

#include "ctl.h"

#define MODULE	",module=\"revfs_devices\""
#define DEV0	"{path=\"dev0\",name=\"eth0\",slot=\"0x1a\"" MODULE
#define PORT1	"{path=\"dev1/port\",name=\"p\",index=\"4\",port_path=\"5\",speed=\"fast\"," \
		"device_name=\"eth1\",slot=\"0x1b\"" MODULE

TEST(a_label_is_on_its_object_and_below_and_never_takes_another_name)
{
	common_start("revfs_devices");
	CTL_OK("metrics", "c");
	CHECK_HAS("device_packets_total" DEV0 "} 7");
	CHECK_HAS("port_state" PORT1 "} 0");
	CHECK_HAS("port_lanes" PORT1 ",lanes_index=\"1\"} 7");
	CHECK_HAS("odd_events_total{path=\"twin\"" MODULE "} 9");
	CHECK_EQ(count_in_output("\ndevice_slot") + count_in_output("\nport_index"), 0);
	/* DIR's own labels count too. */
	CTL_OK("metrics", "c/dev1");
	CHECK_EQ(count_in_output("\nport_state{path=\"port\",name=\"p\",index=\"4\","
				 "port_path=\"5\",speed=\"fast\",device_name=\"eth1\""), 1);
	devices_stop();
}

TEST(strings_elements_and_raw_units_have_their_forms)
{
	common_start("revfs_devices");
	CTL_OK("metrics", "c");
	CHECK_HAS("# TYPE device_info gauge");
	CHECK_HAS("device_info" DEV0 ",firmware=\"1.2\",device_slot=\"1.2\"} 1");
	CHECK_EQ(count_in_output("port_info"), 0);
	CHECK_HAS("device_drops_total" DEV0 ",cause=\"crc\"} 1\n"
		  "device_drops_total" DEV0 ",cause=\"too \\\"long\\\"\"} 2");
	CHECK_HAS("device_heat_celsius" DEV0 "} -0.00390625");
	CHECK_HAS("device_sectors_bytes" DEV0 "} 3584");
	CHECK_EQ(count_in_output("\ndevice_busy_seconds" DEV0 "} 0.0000000233333333333333333"), 1);
	devices_stop();
}

TEST(a_label_stays_text_and_equal_labels_make_no_equal_series)
{
	static const struct { const char *name, *label; } rows[] = {
		{ "a\"} 1", "a\\\"} 1" }, { "end\\", "end\\\\" }, { "\xff\r.", "\\\\xff\\\\x0d." },
		{ "007", "007" }, { "eth1", "eth1" }, { "\n", "" },
	};

	common_start("revfs_devices");
	FOR_EACH(row, rows) {
		put("c/dev0/name", row->name);
		CTL_OK("metrics", "c");
		CHECK_HAS(fmt("device_packets_total{path=\"dev0\",name=\"%s\",slot=\"0x1a\"%s} 7",
			      row->label, MODULE));
		CHECK_EQ(count_in_output("\ndevice_packets_total{path=\"dev1\""), 1);
	}
	devices_stop();
}

/* Without dev0 no value fails, and so revfsctl would keep its labels if none had changed. */
TEST(a_label_that_changes_is_new_in_the_next_sample)
{
	static const char *const names[] = {
		"eth9", "a-name-that-is-longer-than-all-the-other-labels-together",
	};

	common_start("revfs_devices");
	FOR_EACH(name, names) {
		pid_t pid = ctl_start(NULL, "metrics", "--count=2", "--interval=2",
				      "--exclude=dev0", "c");

		ctl_pause(pid);
		put("c/dev1/name", *name);
		OK(kill(pid, SIGCONT));
		CHECK_EQ(ctl_wait(pid), 0);
		CHECK_HAS(fmt("device_packets_total{path=\"dev1\",name=\"%s\",slot=\"0x1b\"%s} 7",
			      *name, MODULE));
	}
	devices_stop();
}

TEST(a_number_of_any_length_has_its_digits)
{
	unsigned long long power = 1;

	common_start("revfs_odd");
	for (int digits = 1; digits <= 20; digits++, power *= 10) {
		put("c/odd/ticks", fmt("%llu", power - 1));
		put("c/odd/most_total", fmt("%llu", power));
		CTL_OK("metrics", "c/odd");
		CHECK_HAS(fmt("odd_ticks_total{path=\".\",module=\"revfs_odd\"} %llu", power - 1));
		CHECK_HAS(fmt("odd_most_total{path=\".\",module=\"revfs_odd\"} %llu", power));
	}
	CHECK_EQ(sh("rmmod revfs_odd"), 0);
}

TEST(an_object_whose_label_cannot_be_read_gives_no_series)
{
	common_start("revfs_devices");
	put(DEVICES "name_error", "5");
	CTL_OK("metrics", "c");
	CHECK_HAS("revfs_up{path=\"dev0\"} 0");
	CHECK_HAS("revfs_up{path=\"dev1\"} 1");
	CHECK_EQ(count_in_output("{path=\"dev0"), 1);
	/* A label that is not for everyone, or is excluded, is just not there. */
	OK(chmod("c/dev0/name", 0400));
	CTL_OK("metrics", "--exclude=dev0/slot", "c");
	CHECK_HAS("device_packets_total{path=\"dev0\"" MODULE "} 7");
	CHECK_HAS("revfs_up{path=\"dev0\"} 1");
	devices_stop();
}

TEST(a_member_behind_a_null_pointer_has_no_series_and_is_no_failure)
{
	common_start("revfs_devices");
	CTL_OK("metrics", "c");
	CHECK_HAS("# TYPE port_flaps_total counter\nport_flaps_total" PORT1 "} 9");
	CHECK_EQ(count_in_output("\nport_flaps_total"), 1);
	CHECK_HAS("revfs_up{path=\"dev0\"} 1");
	devices_stop();
}

TEST(a_second_module_with_a_class_of_the_same_name_changes_no_series)
{
	common_start("revfs_odd");
	CHECK_EQ(sh("revfsctl metrics c | grep ^odd_ >alone && insmod /modules/revfs_devices.ko &&"
		    "revfsctl metrics c | grep '^odd_.*module=\"revfs_odd\"' | cmp - alone"), 0);
	CTL_OK("metrics", "c");
	CHECK_HAS("odd_least{path=\"twin\"" MODULE "} 9");
	CHECK_HAS("odd_uptime_seconds{path=\"twin\"" MODULE "} 0.009");
	CHECK_HAS("odd_rx_drops{path=\"twin\"" MODULE "} 9");
	CHECK_HAS("# TYPE odd_least untyped");
	CHECK_HAS("# TYPE odd_events_total counter");
	CHECK_EQ(sh("rmmod revfs_odd"), 0);
	devices_stop();
}

TEST(one_process_exports_several_trees)
{
	CHECK_EQ(sh("mkdir a b && echo 1 >a/f && echo 2 >b/f"), 0);
	CTL_OK("metrics", "a", "b");
	CHECK_HAS("# TYPE revfs_file_value untyped\nrevfs_file_value{path=\"f\",tree=\"a\"} 1\n"
		  "revfs_file_value{path=\"f\",tree=\"b\"} 2");
	CHECK_HAS("revfs_up{path=\"f\",tree=\"a\"} 1\nrevfs_up{path=\"f\",tree=\"b\"} 1");
	CTL_GIVES(1, "revfsctl: a: given twice\n", ctl("metrics", "a", "b", "a"));
}

TEST(what_is_excluded_has_no_series_and_is_not_asked)
{
	common_start("revfs_devices");
	CTL_OK("metrics", "--exclude=dev0", "--exclude=*/lanes", "--exclude=*/firmware", "c");
	CHECK_STR(get(DEVICES "refreshes"), "0\n");
	CHECK_EQ(count_in_output("dev0") + count_in_output("lanes"), 0);
	CHECK_EQ(count_in_output("firmware"), 0);
	CHECK_HAS("port_state" PORT1 "} 0");
	CHECK_HAS("revfs_up{path=\"dev1\"} 1");
	CTL_OK("metrics", "--exclude=*/port", "c");
	CHECK_HAS("device_packets_total" DEV0 "} 7");
	CHECK_EQ(count_in_output("\nport_"), 0);
	devices_stop();
}

TEST(the_snapshot_has_types_raw_values_and_errors)
{
	static const char *const wanted[] = {
		"\"entries\":[{\"tree\":\"c/dev0\",\"path\":\"port\",\"up\":true},"
		"{\"tree\":\"c/dev0\",\"path\":\".\",\"up\":false}],\"objects\":[{",
		"\"path\":\".\",\"class\":\"device\",\"module\":\"revfs_devices\","
		"\"labels\":{\"name\":\"eth0\",\"slot\":\"0x1a\"},\"fields\":[",
		"{\"name\":\"firmware\",\"type\":\"string\",\"value\":\"1.2\"}",
		"{\"name\":\"packets\",\"type\":\"number\",\"counter\":true,\"value\":7}",
		"{\"name\":\"errors\",\"type\":\"number\",\"counter\":true,\"errno\":5}",
		"\"elements\":[\"crc\",\"too \\\"long\\\"\"],\"value\":[1,2]}",
		"\"unit\":\"celsius\",\"multiplier\":1,\"divisor\":256,\"value\":-1}",
		"{\"name\":\"speed\",\"type\":\"enum\",\"value\":1,\"names\":[\"fast\"]}",
	};

	common_start("revfs_devices");
	put(DEVICES "error", "5");
	CTL_OK("metrics", "--json", "c/dev0");
	CHECK_EQ(count_in_output("\n"), 2);
	FOR_EACH(piece, wanted) {
		if (count_in_output(*piece) != 1)
			FAIL("no '%s' in '%s'", *piece, ctl_output());
	}
	devices_stop();
}
