// SPDX-License-Identifier: GPL-2.0
/* Real programs on a copy of the guest's own /sys. */
#include "ctl.h"

#define UDEVADM "udevadm info /sys/class/tty/ttyS0"

static const struct {
	const char *command;
	const char *sign;	/* that it has found something in /sys */
} programs[] = {
	{ "lscpu", "On-line CPU(s) list:" },
	{ "lstopo-no-graphics --whole-io", "PCI 00:" },
	{ UDEVADM, "E: SUBSYSTEM=tty" },
	{ "udevadm info --attribute-walk /sys/bus/pci/devices/0000:00:00.0", "ATTR{vendor}==" },
};

static char *output_of(const char *command)
{
	CHECK_EQ(sh("exec %s >/tmp/program.out 2>&1", command), 0);
	return get("/tmp/program.out");
}

/* With runtime power management, a device has files that count milliseconds. */
static char *without_clocks(const char *text)
{
	char *copy = strdup(text);

	for (char *at = copy; (at = strstr(at, "_time}==\""));) {
		char *end = strchrnul(at, '\n');

		memmove(at, end, strlen(end) + 1);
	}
	return copy;
}

static void check_same_text(const char *got, const char *want)
{
	size_t same = 0;

	got = without_clocks(got);
	want = without_clocks(want);
	while (want[same] && got[same] == want[same])
		same++;
	CHECK_STR(got + same, want + same);
}

/* All of it takes an emulated guest minutes, so a quick run leaves out the largest parts. */
static void import_sys(void)
{
	if (scaled(false, true))
		CTL_OK("import", "--timeout=30", "/sys", "c");
	else
		CTL_OK("import", "--timeout=30", "--exclude=kernel/[!dm]*", "--exclude=module/*",
		       "--exclude=*/tty/tty[0-9]*", "--exclude=devices/LNXSYSTM:00/*",
		       "--exclude=devices/virtual/*", "--exclude=*/drivers/*/*", "/sys", "c");
}

TEST(programs_print_the_same_on_an_imported_sys)
{
	char *real[ARRAY_SIZE(programs)];

	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		context("%s", programs[i].command);
		real[i] = strdup(output_of(programs[i].command));
		CHECK(strstr(real[i], programs[i].sign));
	}
	mount_control();
	import_sys();
	CHECK_STR(listing("v"), listing("/sys"));
	CHECK_STR(listing("v/kernel/debug"), "");
	CHECK(!try_get("v/bus/pci/rescan") && errno == EACCES);
	OK(mount("v", "/sys", NULL, MS_BIND, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		context("%s", programs[i].command);
		check_same_text(output_of(programs[i].command), real[i]);
	}
	put("c/class/tty/ttyS0/uevent", "DEVNAME=made-up\n");
	CHECK(strstr(output_of(UDEVADM), "N: made-up\n"));
}

TEST(udevadm_refuses_a_copy_without_emulate_sysfs)
{
	const char *command = "udevadm info /sys/devices/null";

	mount_control();
	mount_at("plain", "view=c");
	CTL_OK("import", "/sys/devices/virtual/mem", "c/devices");
	OK(mount("plain", "/sys", NULL, MS_BIND, NULL));
	CHECK_EQ(sh("exec %s >/dev/null 2>&1", command), 1);
	OK(mount("v", "/sys", NULL, MS_BIND, NULL));
	CHECK(strstr(output_of(command), "N: null\n"));
}

/* What only reads comes first. setpci changes the interrupt line, which no driver uses here. */
#define READERS									\
	"set -e; /usr/bin/lspci -nvx; setpci -s 0:0.0 0.l 8.b; lscpu;"		\
	"lstopo-no-graphics --whole-io;" UDEVADM ";"				\
	"udevadm info --attribute-walk /sys/bus/pci/devices/0000:00:00.0\n"
#define WRITERS									\
	"set -e; cd /sys/bus/pci/devices/0000:00:00.0; old=$(setpci -s 0:0.0 3c.b);" \
	"setpci -s 0:0.0 3c.b=0b; setpci -s 0:0.0 0.l 3c.b; stat -c %s config;"	\
	"setpci -s 0:0.0 3c.b=$old; udevadm trigger --verbose --subsystem-match=pci;" \
	"cat /sys/bus/pci/devices/*/uevent\n"

/* Run a script as root or as nobody, and give what it printed. */
static char *printed_by(bool root, const char *command)
{
	pid_t pid = OK(fork());
	size_t size;
	char *text;
	int fd;

	if (!pid) {
		if (!root)
			become_nobody();
		_exit(sh("%s >printed 2>&1", command));
	}
	if (ctl_wait(pid))
		FAIL("%s failed: %s", command, get("printed"));
	size = stat_of("printed").st_size;
	text = calloc(1, size + 1);
	fd = OK(open("printed", O_RDONLY));
	CHECK_EQ(read(fd, text, size), size);
	close(fd);
	OK(unlink("printed"));
	return text;
}

static void record_sys(bool root)
{
	const char *excludes = scaled(false, true) ? "" :
		"--exclude='[mp]*' --exclude=fs --exclude='firmware/[!d]*'"
		" --exclude='kernel/[!m]*' --exclude='*/tty/tty[0-9]*'"
		" --exclude='devices/LNXSYSTM:00/*' --exclude='devices/virtual/*'"
		" --exclude='*/drivers/*/*' --exclude='bus/[!cp]*' --exclude='dev/*'"
		" --exclude='devices/platform/*' --exclude='devices/system/clock*'";
	const char *command = fmt("{ revfsctl dump --json --timeout=30 %s %s /sys >sys.json; }",
				  root ? "--private" : "", excludes);

	CHECK_STR(printed_by(root, command), "");
}

/* An ordinary user cannot write the real /sys, so the writers are compared with root's. */
static void compare_with_recording(bool root)
{
	char *real, *written;

	OK(chmod(".", 0777));
	put("readers", READERS);
	put("writers", WRITERS);
	real = printed_by(root, "sh readers");
	written = printed_by(true, "sh writers");
	CHECK(strstr(real, "\n00: 86 80 ") && strstr(real, "PCI 00:"));
	CHECK(strstr(written, "\n0b\n") && strstr(written, "\nPCI_SLOT_NAME=0000:00:01.0\n"));
	record_sys(root);
	set_unprivileged(!root);
	put("both", "sh readers; sh writers");
	CHECK(asprintf(&real, "%s%s", real, written) > 0);
	written = printed_by(root, "revfsctl run sys.json -- sh -e both");
	set_unprivileged(false);
	check_same_text(written, real);
}

TEST(programs_do_the_same_on_a_recording)
{
	compare_with_recording(true);
}

TEST(programs_do_the_same_on_an_ordinary_users_recording)
{
	compare_with_recording(false);
}

TEST(udevadm_trigger_leaves_an_imported_uevent_as_it_was)
{
	const char *uevent = "/sys/devices/virtual/mem/null/uevent";
	char *real = strdupa(get(uevent));
	int events;

	mount_at("c", "control");
	CHECK_EQ(sh("mkdir -p c/devices/virtual c/class c/bus"), 0);
	CTL_OK("import", "--timeout=30", "/sys/devices/virtual/mem", "c/devices/virtual/mem");
	CTL_OK("import", "/sys/class/mem", "c/class/mem");
	mount_at("/sys", "view=c,emulate=sysfs");
	events = watch(-1, uevent);
	CHECK(strstr(output_of("udevadm trigger --verbose"), "/sys/devices/virtual/mem/null\n"));
	CHECK(strstr(watched(events), "modify:"));
	CHECK_STR(get(uevent), real);
}

/* umockdev-run keeps no database that libudev reads, so there udev knows no link to a node. */
#define WITHOUT_UMOCKDEVS_FAULTS "grep -v '^S: '"

TEST(umockdevs_recordings_give_the_devices_that_umockdev_run_does)
{
	static const struct { const char *devices, *sign; } rows[] = {
		{ "/sys/bus/pci/devices/0000:00:01.0 /dev/null", "\n00:01.0 0601: 8086:7000" },
		{ "/dev/ttyS0 /dev/rtc0 /sys/class/net/lo", "\nE: INTERFACE=lo\n" },
		{ "", "\nE: TAGS=:seat:\n" },
	};

	if (!exists("/dev/port") || !exists("/dev/rtc0"))
		skip("this kernel has no /dev/port or no /dev/rtc0");
	put("list", "set -e; udevadm info --export-db | " WITHOUT_UMOCKDEVS_FAULTS ";"
		    "! grep -q SUBSYSTEM=pci recorded || /usr/bin/lspci -nx;"
		    "udevadm info --attribute-walk /sys/dev/char/1:4\n");
	/* umockdev-run makes a pty to stand for a character device. */
	CHECK_EQ(sh("set -e; mkdir -p /dev/pts; mount -t devpts none /dev/pts;"
		    "mount -t tmpfs none /run; mkdir -p /run/udev/data;"
		    "printf 'S:toy\\nE:ID_A=b\\nG:seat\\nQ:seat\\nV:1\\n'"
		    " >/run/udev/data/c1:4"), 0);
	FOR_EACH(row, rows) {
		char *theirs;

		context("%s", row->devices);
		CHECK_EQ(sh("umockdev-record /dev/port %s >recorded", row->devices), 0);
		theirs = printed_by(true, "umockdev-run -d recorded -- sh list");
		CHECK(strstr(theirs, row->sign));
		CTL_OK("run", "recorded", "--", "sh", "list");
		check_same_text(ctl_output() + 1, theirs);
	}
}
