// SPDX-License-Identifier: GPL-2.0
/* Nothing that the command of run does to its machine reaches the real one, or the reverse. */
#include <linux/netlink.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>

#include "machine.h"

#define REAL_UEVENT	"/sys/devices/virtual/mem/full/uevent"
#define NO_EVENTS	"no event can be sent under run --network, since the real udevd would" \
			" hear it\n"

/* A /dev and a /run that the test may change. 1:11 is kmsg, which anyone may write here. */
static void make_real_machine(void)
{
	OK(mount("none", "/dev", "tmpfs", 0, "mode=755"));
	OK(mount("none", "/run", "tmpfs", 0, "mode=777"));
	CHECK_EQ(sh("set -e; umask 0; cd /dev; mknod null c 1 3; mknod zero c 1 5;"
		    "mknod kmsg c 1 11; mknod nvme7n1 c 1 11; ln -s kmsg alias; mkdir shm;"
		    "mkdir -p /run/udev/data /run/dbus /run/user;"
		    "touch /run/dbus/socket /run/user/f;"
		    "echo E:REAL=1 >/run/udev/data/c188:0"), 0);
	make_fixtures();
}

static int listen_outside(void)
{
	struct sockaddr_nl both_groups = { .nl_family = AF_NETLINK, .nl_groups = 3 };
	int fd = OK(socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK, NETLINK_KOBJECT_UEVENT));

	OK(bind(fd, (void *)&both_groups, sizeof(both_groups)));
	return fd;
}

/* Which of the tests' devices were in the events so far. Real ones may come and go meanwhile. */
static char *heard(int listener)
{
	static const char *const devices[] = { USB1, BAT0, "/full" };
	char event[4096], *names = "";
	ssize_t len;

	while ((len = recv(listener, event, sizeof(event), 0)) >= 0) {
		FOR_EACH(device, devices) {
			if (memmem(event, len, *device, strlen(*device)))
				names = fmt("%s%s", names, *device);
		}
	}
	CHECK_EQ(errno, EAGAIN);
	return names;
}

TEST(a_write_to_a_node_changes_only_the_fake)
{
	make_real_machine();
	put("log", "{\"path\":\"/devices/virtual/mem/kmsg\",\"subsystem\":\"mem\","
	    "\"attributes\":{\"dev\":\"1:11\"}}");
	FOR_ROOT_AND_USER(as_user) {
		kernel_log();
		CHECK_STR(inside_as(as_user, "disk log",
				    "echo '<0>leak' | tee /dev/nvme7n1 /dev/kmsg >/dev/null;"
				    "head -n1 $REVFS_DEV/nvme7n1; cat $REVFS_DEV/kmsg;"
				    "stat -c '%F %t:%T' /dev/nvme7n1 /dev/kmsg"),
			  "<0>leak\n<0>leak\nblock special file 103:7\n"
			  "character special file 1:b\n");
		CHECK(!strstr(kernel_log(), "leak"));
		inside_as(as_user, "--keep=/dev/alias disk", "echo '<7>kept' >/dev/alias");
		CHECK(strstr(kernel_log(), "kept"));
	}
}

TEST(no_other_way_leads_to_a_real_device)
{
	static const char *const attempts[] = {
		"cat /dev/kmsg", "echo >/dev/kmsg", "mknod /tmp/n c 1 11", "chmod 600 /dev/null",
		"mount -t devtmpfs none m", "mount -t sysfs none m", "umount -l /sys",
		"umount -l /dev", "unshare -nm mount -t sysfs none m", "ls /proc/1/root/dev",
		"ls chroot/sys/devices", "ls /proc/bus/pci", "echo 77 >/proc/sys/vm/swappiness",
		"echo h >/proc/sysrq-trigger", "cat /run/udev/data/c188:0", "ls /run/dbus/socket",
	};
	char *script = "";

	make_real_machine();
	CHECK_EQ(sh("mkdir -p m chroot/sys && mount -t sysfs none chroot/sys"), 0);
	FOR_EACH(attempt, attempts)
		OK(asprintf(&script, "%s\nif (%s) >/dev/null 2>&1; then echo '%s'; fi", script,
			    *attempt, *attempt));
	FOR_ROOT_AND_USER(as_user)
		CHECK_STR(inside_as(as_user, "disk", script), "");
}

TEST(what_the_command_adds_to_run_and_shm_stays_inside)
{
	make_real_machine();
	FOR_ROOT_AND_USER(as_user) {
		CHECK_STR(inside_as(as_user, "hub", "touch /run/new /run/dbus/new /dev/shm/new;"
				    "revfsctl plug adapter; ls /run/user"), "f\n");
		CHECK_STR(inside_as(as_user, "--keep=/run/dbus hub", "ls /run/dbus"), "socket\n");
		CHECK_STR(listing("/run"), "dbus udev user");
		CHECK_STR(listing("/run/udev/data"), "c188:0");
		CHECK_STR(get("/run/udev/data/c188:0"), "E:REAL=1\n");
		CHECK_STR(listing("/dev/shm"), "");
	}
}

TEST(no_event_goes_out_and_none_comes_in)
{
	make_fixtures();
	FOR_ROOT_AND_USER(as_user) {
		int outside = listen_outside();
		pid_t pid = inside_start(as_user, "hub battery",
					 "listen; revfsctl plug adapter; udevadm trigger;"
					 "revfsctl unplug " USB1 "; revfsctl reset; touch sent;"
					 "until [ -e go ]; do sleep .1; done; rm sent go;"
					 "revfsctl event offline " BAT0 "; await '^UDEV.*offline';"
					 "grep -c 'full\\|offline' events");

		EVENTUALLY(exists("sent"));
		put(REAL_UEVENT, "change");
		CHECK_STR(heard(outside), "/full");
		put("go", "");
		CHECK_STR(inside_wait(pid), "2\n");
		close(outside);
	}
}

TEST(the_network_is_its_own_with_loopback_up)
{
	char *before = strdupa(get("/proc/net/fib_trie"));

	make_fixtures();
	FOR_ROOT_AND_USER(as_user) {
		CHECK_STR(inside_as(as_user, "disk",
				    "ping -c1 127.0.0.1 >/dev/null; ip addr add 10.9.8.7/32 dev lo;"
				    "ip link set lo mtu 1400;"
				    "echo 9 >/proc/sys/net/ipv4/ip_default_ttl;"
				    "grep -q 10.9.8.7 /proc/net/fib_trie"), "");
		CHECK_STR(get("/proc/net/fib_trie"), before);
		CHECK_STR(get("/sys/class/net/lo/mtu"), "65536\n");
		CHECK_STR(get("/proc/sys/net/ipv4/ip_default_ttl"), "64\n");
	}
}

TEST(with_the_real_network_a_request_for_an_event_fails_and_says_why)
{
	char *real = strdupa(get_link("/proc/self/ns/net"));
	int outside = listen_outside();

	make_fixtures();
	FOR_ROOT_AND_USER(as_user) {
		CHECK_STR(inside_as(as_user, "--network hub",
				    "readlink /proc/self/ns/net; fails revfsctl plug adapter;"
				    "fails revfsctl unplug " USB1 ";"
				    "fails revfsctl event add " USB1 ";"
				    "fails echo add 2>/dev/null >/sys" USB1 "/uevent;"
				    "ls /sys/bus/usb/devices; rm -r $REVFS_CONTROL/bus;"
				    "revfsctl reset;"
				    "ls /sys/bus/usb/devices"),
			  fmt("%s\nrevfsctl: " NO_EVENTS "revfsctl: " NO_EVENTS
			      "revfsctl: " NO_EVENTS
			      "revfsctl: /sys" USB1 "/uevent: " NO_EVENTS "usb1\nusb1\n", real));
		CHECK_STR(heard(outside), "");
	}
}

TEST(ip_netns_brings_no_real_device_back)
{
	make_fixtures();
	CHECK_STR(inside("battery", "/usr/bin/ip netns add n;"
			 "fails /usr/bin/ip netns exec n ls /sys/class;"
			 "nsenter --net=/run/netns/n ls /sys/class"),
		  "mount of /sys failed: Operation not permitted\npower_supply\n");
	CHECK(!exists("/run/netns"));
}

TEST(a_container_runtime_gets_the_kept_cgroups_and_the_fake_sys)
{
	make_fixtures();
	OK(mount("none", "/sys/fs/cgroup", "cgroup2", 0, NULL));
	CHECK_EQ(sh("mkdir box && mount -t tmpfs none box && mkdir box/root &&"
		    "cp -a /busybox box/root"), 0);
	put("box/config.json", "{\"ociVersion\":\"1.0.0\",\"root\":{\"path\":\"root\"},"
	    "\"process\":{\"cwd\":\"/\",\"args\":[\"/busybox/ls\",\"/sys/class\"]},"
	    "\"mounts\":[{\"destination\":\"/proc\",\"type\":\"proc\",\"source\":\"proc\"},"
	    "{\"destination\":\"/dev\",\"type\":\"tmpfs\",\"source\":\"tmpfs\"},"
	    "{\"destination\":\"/sys\",\"type\":\"sysfs\",\"source\":\"sysfs\","
	    "\"options\":[\"ro\"]}],"
	    "\"linux\":{\"namespaces\":[{\"type\":\"pid\"},{\"type\":\"mount\"},"
	    "{\"type\":\"network\"}]}}");
	CHECK_STR(inside("--keep=/sys/fs/cgroup battery", "stat -f -c %t /sys/fs/cgroup;"
			 "revfsctl reset; cd box; crun --root /run/crun run --no-pivot box"),
		  "63677270\npower_supply\n");
}

TEST(terminals_work_and_the_harmless_nodes_outlast_their_devices)
{
	put("null", "{\"path\":\"/devices/virtual/mem/zero\",\"subsystem\":\"mem\","
	    "\"attributes\":{\"dev\":\"1:5\"}}");
	FOR_ROOT_AND_USER(as_user)
		CHECK_STR(inside_as(as_user, "null", "revfsctl unplug /devices/virtual/mem/zero;"
				    "head -c3 /dev/zero | wc -c;"
				    "fails rm -rf $REVFS_DEV $REVFS_CONTROL 2>/run/errors;"
				    "revfsctl reset;"
				    "test -e /sys/class/mem/zero; head -c2 /dev/zero | wc -c;"
				    "exec 5<>/dev/ptmx; ls /dev/pts"), "3\n2\n0\nptmx\n");
	CHECK_STR(inside("null </dev/ttyS0", "tty"), "/dev/console\n");
}

TEST(file_modes_apply_to_an_ordinary_user)
{
	make_fixtures();
	put("modes", "{\"path\":\"secret\",\"value\":1,\"mode\":400}"
	    "{\"path\":\"roots\",\"value\":2}"
	    "{\"path\":\"open\",\"value\":3,\"mode\":666}");
	put("user", "id -u; exec 2>/dev/null; cat /sys/secret; echo 5 >/sys/roots;"
	    "echo 6 >/sys/open; cat /sys/roots /sys/open; head -c1 /dev/nvme7n1 || echo closed");
	FOR_ROOT_AND_USER(as_user)
		CHECK_STR(inside_as(as_user, "--user modes disk hub", "sh user; listen;"
				    "revfsctl plug adapter; await '^UDEV.*ttyUSB0';"
				    "echo 7 >$REVFS_CONTROL/roots; cat /sys/roots"),
			  "65534\n2\n6\nclosed\n7\n");
	CHECK_STR(inside("modes disk", "as='/usr/bin/setpriv --reuid=5 --regid=5 --clear-groups';"
			 "$as sh user; fails $as revfsctl reset"),
		  "5\n2\n6\nclosed\nrevfsctl: only the user whom run started may do this\n");
}
