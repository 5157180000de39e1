// SPDX-License-Identifier: GPL-2.0
/* Real programs on a copy of the guest's own /sys. */
#include "revfsctl.h"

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

static void check_same_text(const char *got, const char *want)
{
	size_t same = 0;

	while (want[same] && got[same] == want[same])
		same++;
	CHECK_STR(got + same, want + same);
}

/* All of it takes an emulated guest minutes, so a quick run leaves out the largest parts. */
static void import_sys(void)
{
	if (scaled(false, true))
		CTL_OK("import", "--timeout=30", "/sys", "sys");
	else
		CTL_OK("import", "--timeout=30", "--exclude=kernel/slab/*", "--exclude=module/*",
		       "--exclude=*/tty/tty[0-9]*", "--exclude=devices/LNXSYSTM:00/*",
		       "--exclude=devices/virtual/*", "--exclude=*/drivers/*/*", "/sys", "sys");
}

TEST(programs_print_the_same_on_an_imported_sys)
{
	char *real[ARRAY_SIZE(programs)];

	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		context("%s", programs[i].command);
		real[i] = strdup(output_of(programs[i].command));
		CHECK(strstr(real[i], programs[i].sign));
	}
	mount_at("sys", "emulate=sysfs");
	import_sys();
	CHECK_STR(listing("sys"), listing("/sys"));
	CHECK_STR(listing("sys/kernel/debug"), "");
	CHECK(!try_get("sys/bus/pci/rescan") && errno == EACCES);
	OK(mount("sys", "/sys", NULL, MS_BIND, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		context("%s", programs[i].command);
		check_same_text(output_of(programs[i].command), real[i]);
	}
	put("/sys/class/tty/ttyS0/uevent", "DEVNAME=made-up\n");
	CHECK(strstr(output_of(UDEVADM), "N: made-up\n"));
}

TEST(udevadm_refuses_a_copy_without_emulate_sysfs)
{
	const char *command = "udevadm info /sys/devices/null";

	mount_at("plain", "");
	mount_at("emulating", "emulate=sysfs");
	CTL_OK("import", "/sys/devices/virtual/mem", "plain/devices");
	CTL_OK("import", "plain", "emulating");
	OK(mount("plain", "/sys", NULL, MS_BIND, NULL));
	CHECK_EQ(sh("exec %s >/dev/null 2>&1", command), 1);
	OK(mount("emulating", "/sys", NULL, MS_BIND, NULL));
	CHECK(strstr(output_of(command), "N: null\n"));
}
