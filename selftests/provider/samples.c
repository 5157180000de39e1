// SPDX-License-Identifier: GPL-2.0
/* The sample providers do what their comments and the manual say. */
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/statfs.h>

#include "lib/mounts.h"
#include "lib/set.h"

TEST(minimal_shows_its_answer)
{
	CHECK_EQ(sh("insmod /modules/minimal.ko"), 0);
	mount_at("m", "tree=minimal");
	CHECK(strstr(get("/proc/self/mounts"), "tree=minimal,max_negative=65536 "));
	put("m/hello/answer", "7\n");
	CHECK_STR(get("m/hello/greeting"), "the answer is 7\n");
	CHECK_EQ(sh("rmmod minimal"), 0);
}

TEST(device_notifies_its_speed)
{
	int speed;

	CHECK_EQ(sh("insmod /modules/device.ko"), 0);
	mount_at("m", "tree=fans");
	CHECK_STR(listing("m/fan0"), "eeprom enabled label speed target");
	speed = OK(open("m/fan0/speed", O_RDONLY));
	FAILS(try_put("m/fan0/target", "5001"), ERANGE);
	CHECK(!(poll_now(speed) & POLLPRI));
	put("m/fan0/target", "1200");
	CHECK(poll_now(speed) & POLLPRI);
	CHECK_STR(get_fd(speed), "1200\n");
	put("m/fan0/enabled", "off");
	FAILS(try_put("m/fan0/target", "1"), EBUSY);
	CHECK_EQ(sh("rmmod device"), 0);
}

TEST(nic_has_its_forty_attributes)
{
	mount_at("m", "common");
	CHECK_EQ(sh("insmod /modules/nic.ko"), 0);
	CHECK_EQ(sh("test $(find m -type f ! -path '*/queue[123]/*' | wc -l) = 40"), 0);
	put("m/nic0/simulate", "10");
	CHECK_STR(get("m/nic0/statistics/rx_packets"), "40\n");
	CHECK_STR(get("m/nic0/queue2/latency"), "10 0\n100 10\n1000 0\ninf 0\nsum 500\n");
	CHECK_STR(get("m/nic0/address"), "02:00:00:00:00:01\n");
	put("m/nic0/queue0/ring_size", "100");
	CHECK_STR(get("m/nic0/queue0/ring_size"), "128\n");
	CHECK_EQ(sh("rmmod nic"), 0);
	CHECK_STR(listing("m"), "");
}

static void check_same_file(const char *original, const char *port, const char *name)
{
	CHECK_STR(get(fmt("%s/%s", port, name)), get(fmt("%s/%s", original, name)));
}

TEST(a_port_from_debugfs_reads_as_its_original)
{
	static const char *const names[] = { "head", "tail", "limit", "overruns", "state" };

	if (sh("mkdir d && mount -t debugfs none d"))
		skip("this kernel has no debugfs");
	mount_at("m", "common");
	CHECK_EQ(sh("insmod /modules/from_debugfs.ko"), 0);
	CHECK_STR(listing("m/ring0"), listing("d/ring0"));
	put("m/ring0/limit", "32");
	CHECK_STR(get("m/ring0/state"), "4 of 32 in use\n");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		check_same_file("d/ring0", "m/ring0", names[i]);
	put("m/ring0/paused", "Y");
	CHECK_STR(get("d/ring0/paused"), "Y\n");
	CHECK_EQ(sh("rmmod from_debugfs && umount d"), 0);
}

static void read_ring_as_user(void)
{
	become_nobody();
	FAILS(open("m/ring0/head", O_RDONLY), EACCES);
	FAILS(open("m/ring0/state", O_RDONLY), EACCES);
}

TEST(a_port_from_debugfs_stays_closed_to_users_and_scans)
{
	mount_at("m", "common");
	CHECK_EQ(sh("insmod /modules/from_debugfs.ko"), 0);
	IN_CHILD(read_ring_as_user);
	CHECK_EQ(set_open("m/ring0").schema->nr_values, 0);
	CHECK_EQ(sh("rmmod from_debugfs"), 0);
}

/* A provider of an earlier release imports no namespace, or one with a lower number. */
TEST(a_provider_that_was_built_for_another_layout_is_refused)
{
	CHECK_EQ(sh("sed 's/import_ns=REVFS_ABI_./import_ns=REVFS_ABI_0/' /modules/minimal.ko "
		    ">minimal.ko"), 0);
	kernel_log();
	if (!sh("insmod minimal.ko 2>/dev/null && rmmod minimal"))
		FAIL("it was loaded");
	CHECK(strstr(kernel_log(), "from namespace REVFS_ABI_"));
}

TEST(a_port_from_sysfs_reads_as_its_original)
{
	mount_at("m", "common");
	CHECK_EQ(sh("insmod /modules/from_sysfs.ko"), 0);
	put("m/pump0/rate", "500");
	FAILS(try_put("m/pump0/rate", "501"), ERANGE);
	CHECK_STR(get("/sys/devices/pump0/rate"), "500\n");
	check_same_file("/sys/devices/pump0", "m/pump0", "rate");
	check_same_file("/sys/devices/pump0", "m/pump0", "litres");
	CHECK_EQ(sh("rmmod from_sysfs"), 0);
	CHECK_STR(listing("m"), "");
}

TEST(the_poller_prints_each_change)
{
	put("f", "1\n");
	CHECK_EQ(sh("poll-value f 2 >out & until [ -s out ]; do sleep 0.1; done;"
		    "echo 2 >f; wait"), 0);
	CHECK_STR(get("out"), "1\n2\n");
}

TEST(the_server_counts_reads_and_takes_numbers)
{
	mount_control();
	put("c/count", "");
	CHECK_EQ(sh("((server c count; echo $? >status) &) | grep -m1 -q ready"), 0);
	CHECK_STR(get("v/count"), "0\n");
	CHECK_STR(get("v/count"), "1\n");
	put("v/count", "41\n");
	FAILS(try_put("v/count", "many"), EINVAL);
	CHECK_STR(get("v/count"), "41\n");
	OK(unlink("c/count"));
	EVENTUALLY(!strcmp(try_get("status") ?: "", "0\n"));
}

TEST(the_server_gives_its_file_back_when_it_is_told_to_stop)
{
	mount_control();
	put("c/count", "plain\n");
	CHECK_EQ(sh("((server c count & echo $! >pid; wait $!; echo $? >status) &) |"
		    "grep -m1 -q ready"), 0);
	EVENTUALLY(*(try_get("pid") ?: ""));
	CHECK_EQ(sh("kill $(cat pid)"), 0);
	EVENTUALLY(*(try_get("status") ?: ""));
	CHECK_STR(get("status"), "0\n");
	CHECK_STR(get("v/count"), "plain\n");
}

static void set_up_and_tear_down(int id)
{
	const char *mount = id & 1 ? "m" : "n";

	mkdir(fmt("%s/subsystems/race", mount), 0755);
	mkdir(fmt("%s/ports/race", mount), 0755);
	if (symlink(fmt("%s/subsystems/race", mount), fmt("%s/ports/race/subsystems/l", mount)))
		try_get(fmt("%s/subsystems/race/nqn", mount));
	unlink(fmt("%s/ports/race/subsystems/l", mount));
	rmdir(fmt("%s/%s/race", mount, id & 2 ? "ports" : "subsystems"));
}

static void make_a_subsystem_as_nobody(void)
{
	become_nobody();
	OK(mkdir("m/subsystems/mine", 0755));
	put("m/subsystems/mine/serial", "42");
	FAILS(chmod("m/subsystems/mine/nqn", 0), EPERM);
	FAILS(try_put("m/subsystems/ssd/serial", "1"), EACCES);
}

TEST(targetfs_is_set_up_with_mkdir_and_ln)
{
	struct statfs fs;

	CHECK_EQ(sh("insmod /modules/targetfs.ko && mkdir m n && mount -t targetfs none n &&"
		    "mount -t targetfs -o prefix=nqn.test none m && cd m &&"
		    "mkdir subsystems/disk ports/1 &&"
		    "ln -s subsystems/disk ports/1/subsystems/"), 0);
	CHECK(!statfs("m", &fs) && fs.f_type == 0x74677466);
	FAILS(symlink("m/ports", "m/ports/1/subsystems/l"), EINVAL);
	FAILS(rmdir("n/subsystems/disk"), EBUSY);
	FAILS(rmdir("n/ports/1"), ENOTEMPTY);
	FAILS(rename("m/subsystems/disk", "m/ports/disk"), EPERM);
	OK(rename("n/subsystems/disk", "n/subsystems/ssd"));
	CHECK_STR(get("m/ports/1/subsystems/disk/nqn"), "nqn.test:ssd\n");
	remount("n", "prefix=other,locked");
	CHECK_STR(shown_options("/mnt/n"), "max_negative=65536,prefix=other,locked");
	CHECK_STR(get("n/subsystems/ssd/nqn"), "other:ssd\n");
	FAILS(unlink("n/ports/1/subsystems/disk"), EPERM);
	remount("n", "nolocked");
	OK(chown("m/subsystems", NOBODY, NOBODY));
	IN_CHILD(make_a_subsystem_as_nobody);
	CHECK_STR(get("n/subsystems/mine/serial"), "42\n");
	CHECK_EQ(sh("rm n/ports/1/subsystems/disk && rmdir m/ports/1 m/subsystems/ssd"), 0);
	crowd_start(4, set_up_and_tear_down);
	while (time_left())
		usleep(100000);
	crowd_stop();
	CHECK(sh("rmmod targetfs 2>/dev/null"));
	CHECK_EQ(sh("umount m n && rmmod targetfs"), 0);
}

/* It stops for its parent to give it a device, and again for the parent to look. */
static void be_a_container(void)
{
	int context, events;

	become_nobody();
	enter_user_ns(0);
	FAILS(mount("none", "inner", "revfs", 0, "tree=netdevs"), EPERM);
	context = OK(fsopen("revfs", 0));
	OK(fsconfig(context, FSCONFIG_SET_STRING, "tree", "netdevs", 0));
	OK(unshare(CLONE_NEWNET));
	FAILS(fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0), EINVAL);
	mount_at("inner", "tree=netdevs");
	CHECK_STR(listing("inner"), "");
	OK(mkdir("inner/lo", 0755));
	put("inner/lo/mtu", "65536");
	FAILS(try_put("inner/lo/netns", fmt("%d", getppid())), EPERM);
	CHECK(!exists("inner/eth0"));
	events = watch(-1, "inner");
	raise(SIGSTOP);
	CHECK_STR(watched(events), "create:eth0");
	CHECK_STR(get("inner/eth0/mtu"), "9000\n");
	CHECK_STR(get("inner/lo/mtu"), "65536\n");
}

TEST(a_device_moves_between_network_namespaces)
{
	pid_t container;
	int mtu, status;

	if (!exists("/proc/self/ns/net"))
		skip("this kernel has no network namespaces");
	CHECK_EQ(sh("insmod /modules/netdevs.ko && mkdir inner"), 0);
	mount_at("m", "tree=netdevs");
	CHECK_EQ(sh("mkdir m/lo m/eth0 && echo 9000 >m/eth0/mtu"), 0);
	container = fork_to(be_a_container);
	OK(waitpid(container, &status, WUNTRACED));
	CHECK(WIFSTOPPED(status));
	CHECK_STR(get("m/lo/mtu"), "1500\n");
	mtu = OK(open("m/eth0/mtu", O_RDWR));
	FAILS(try_put("m/lo/netns", fmt("%d", container)), EEXIST);
	put("m/eth0/netns", fmt("%d", container));
	CHECK_STR(listing("m"), "lo");
	FAILS(write(mtu, "1", 1), ENODEV);
	kill(container, SIGCONT);
	CHECK_EQ(wait_for(container), 0);
	close(mtu);
	/* Its devices end with the namespace. The root and our lo, with two files, are left. */
	EVENTUALLY(stats_of("m").nodes == 4);
	OK(rmdir("m/lo"));
	CHECK_EQ(sh("mkdir m/left && rmmod netdevs"), 0);
}
