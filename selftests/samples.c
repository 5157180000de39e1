// SPDX-License-Identifier: GPL-2.0
/* The sample providers do what their comments and the manual say. */
#include <poll.h>
#include <sys/statfs.h>

#include "harness.h"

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

TEST(the_fake_device_wakes_its_poller)
{
	if (!has_sockets())
		skip("revfsctl import needs a kernel with sockets");
	CHECK_EQ(sh("fake-device.sh >out"), 0);
	CHECK_STR(get("out"), "40000\n95000\n");
}

static void make_and_remove_groups(int id)
{
	const char *path = fmt("%s/race%s", id & 1 ? "m" : "n", id & 2 ? "/child" : "");

	mkdir(path, 0755);
	try_get(fmt("%s/weight", path));
	rmdir(path);
}

TEST(groupfs_has_its_own_type_and_mkdir)
{
	struct statfs fs;

	CHECK_EQ(sh("insmod /modules/groupfs.ko && mkdir m n && mount -t groupfs none m &&"
		    "mount -t groupfs none n && mkdir -p m/a/b"), 0);
	CHECK(!statfs("m", &fs) && fs.f_type == 0x67727066);
	CHECK_STR(listing("n/a"), "b path weight");
	put("m/a/b/weight", "5");
	FAILS(rmdir("m/a"), EBUSY);
	FAILS(rename("m/a/b", "m/b"), EPERM);
	OK(rename("m/a", "m/c"));
	CHECK_STR(get("n/c/b/path"), "/c/b\n");
	CHECK_STR(get("n/c/b/weight"), "5\n");
	OK(rmdir("m/c/b"));
	crowd_start(4, make_and_remove_groups);
	while (time_left())
		usleep(100000);
	crowd_stop();
	CHECK(sh("rmmod groupfs 2>/dev/null"));
	CHECK_EQ(sh("umount m n && rmmod groupfs"), 0);
}
