// SPDX-License-Identifier: GPL-2.0
/*
 * Where run puts its fixtures, and what dump records for it. What needs no module is tested in
 * tools/tests/test_fixtures.py.
 */
#include <fnmatch.h>
#include <sys/resource.h>

#include "machine.h"

#define HOST_BRIDGE	"/sys/devices/pci0000:00/0000:00:00.0"
#define ISA_BRIDGE	"/sys/devices/pci0000:00/0000:00:01.0"

TEST(several_fixtures_are_layers)
{
	make_fixtures();
	put("low", "{\"path\":\"class/power_supply/BAT0/energy_now\",\"value\":5}");
	CHECK_EQ(sh("d=dir/class/power_supply/BAT0; mkdir -p $d && echo UPS >$d/type"), 0);
	CHECK_STR(inside("battery disk low dir",
			 "cd /sys" BAT0 "; cat energy_now type; ls /sys/block"),
		  "5\nUPS\nnvme7n1\n");
}

/* This machine has one CPU. */
static void make_recorded_machine(void)
{
	CHECK_EQ(sh("set -e; mkdir -p box/proc/1 box/sys/devices/system/cpu; cd box;"
		    "for n in 0 1 2; do printf 'processor\\t: %%d\\nvendor_id\\t: Toy\\n"
		    "model name\\t: Toy 3000\\n\\n' $n; mkdir sys/devices/system/cpu/cpu$n;"
		    "done >proc/cpuinfo; cd sys/devices/system/cpu; echo 63 >kernel_max;"
		    "echo 0-2 | tee possible present >online"), 0);
}

TEST(sys_is_the_fixture_and_proc_covers_the_real_files)
{
	static const char *const fixtures[] = { "box", "plain.tar", "wrapped.tar.gz", "box.json" };

	make_recorded_machine();
	CHECK_EQ(sh("set -e; /usr/bin/tar -C box -cf plain.tar .; /usr/bin/tar -cf - box |"
		    "gzip >wrapped.tar.gz; revfsctl dump --json box >box.json"), 0);
	FOR_EACH(fixture, fixtures) {
		context("%s", *fixture);
		CHECK_STR(inside_as(fixture == fixtures + 2, *fixture,
				    "ls /sys; lscpu | tr -s ' ' | grep -e ^CPU.s -e 'Model name'"),
			  "devices\nCPU(s): 3\nModel name: Toy 3000\n");
	}
	CHECK(!strstr(get("/proc/cpuinfo"), "Toy"));
}

TEST(what_proc_cannot_show_is_named)
{
	make_recorded_machine();
	CHECK_EQ(sh("cd box/proc; mkdir self; echo fake | tee 1/comm self/comm >missing"), 0);
	CHECK(!fnmatch("revfsctl: /proc/1/comm: warning: left out (3 in all): *\ninit\ncat\n",
		       inside("box", "cat /proc/1/comm /proc/self/comm"), 0));
}

TEST(a_dump_of_one_device_remembers_where_it_was_taken)
{
	static const char *const fixtures[] = { "part", "sorted", "chosen", ISA_BRIDGE };

	CHECK_EQ(sh("set -e; dump='revfsctl dump --json --private --timeout=30';"
		    "$dump /sys/bus/pci/devices/0000:00:01.0 >part; sort -r part >sorted;"
		    "$dump --device=/sys/bus/pci/devices/0000:00:01.0 /sys >chosen"), 0);
	FOR_EACH(fixture, fixtures) {
		context("%s", *fixture);
		CHECK_STR(inside(*fixture, "/usr/bin/lspci -n; ls -d /sys/devices/*/0*"),
			  "00:01.0 0601: 8086:7000\n" ISA_BRIDGE "\n");
	}
	CHECK(stat_of("chosen").st_size < 12000);
	CHECK_STR(inside("--at=" HOST_BRIDGE " part", "cat " HOST_BRIDGE "/device"), "0x7000\n");
}

TEST(a_dump_has_what_udev_knows_of_a_device)
{
	const char *ask = "udevadm info /dev/kmsg; stat -c '%a %g %t:%T' /dev/kmsg";

	OK(mount("none", "/run", "tmpfs", 0, ""));
	CHECK_EQ(sh("set -e; mkdir -p /run/udev/data; chmod 640 /dev/kmsg; chgrp 15 /dev/kmsg;"
		    "printf 'S:toy/kmsg\\nL:5\\nI:123\\nE:ID_A=b c\\nG:seat\\nQ:seat\\nV:1\\n'"
		    " >/run/udev/data/c1:11; { %s; } >real;"
		    "revfsctl dump --json --timeout=30 --device=/dev/kmsg /sys >kmsg", ask), 0);
	CHECK(strstr(get("real"), "S: toy/kmsg\n") && strstr(get("real"), "USEC_INITIALIZED=123"));
	CHECK_STR(inside("kmsg", ask), get("real"));
	make_fixtures();
	CHECK_STR(inside("hub", "revfsctl plug kmsg; readlink /dev/toy/kmsg; ls /sys/class/mem"),
		  "../kmsg\nkmsg\n");
	OK(chmod("/run/udev/data/c1:11", 0600));
	CTL_OK("dump", "--json", "--timeout=30", "--device=/devices/virtual/mem/kmsg", "/sys");
	CHECK_EQ(count_in_output("\"udev\""), 0);
	CHECK_EQ(count_in_output("\"node_mode\":\"0640\""), 1);
	CTL_GIVES(1, "revfsctl: /sys/class/mem: not a device: expected a node, or a directory below"
		  " DIR that has a file uevent\n", ctl("dump", "--device=/sys/class/mem", "/sys"));
}

/* Asking another process to read each file would take two switches for each. */
TEST(a_directory_is_read_without_a_round_trip_for_each_file)
{
	struct rusage usage;
	int status;
	pid_t pid;

	OK(mkdir("dir", 0755));
	for (int i = 0; i < 458; i++)
		put(fmt("dir/%d", i), "1\n");
	pid = ctl_start(NULL, "run", "dir", "--", "test", "-e", "/sys/457");
	OK(wait4(pid, &status, 0, &usage));
	CHECK_EQ(status, 0);
	CHECK(usage.ru_nvcsw < 229);
}

/* Little of /sys is recorded, since all of it takes an emulated guest minutes. */
TEST(the_walk_through_finds_its_sensor_fails_and_reacts)
{
	CHECK_EQ(sh("fake-device.sh --exclude='[!c]*' --exclude='class/[!m]*' >out 2>err"), 0);
	CHECK(!fnmatch("40000\ntemp1: *+95.0*C*\nready\n1200\n120\n", get("out"), 0));
	CHECK(!fnmatch("cat: *No data available\necho: *Invalid argument\n", get("err"), 0));
	CHECK(strstr(get("machine.json"), "{\"path\":\"class/mem\","));
}
