// SPDX-License-Identifier: GPL-2.0
/* What dump and import show of a real sysfs or a provider's tree, to readers other than root. */
#include "ctl.h"
#include "lib/provider.h"

#define TOP		"/sys/kernel/revfs_sysfs"
#define INNER		TOP "/zram-control"
#define HOST_BRIDGE	"/sys/devices/pci0000:00/0000:00:00.0"
#define HEADER_SIZE	64
#define CONFIG_SIZE	256

#define LEFT_OUT(dir, count) \
	"revfsctl: " dir ": left out " count " that not everyone may read (see --private)\n"

/* A test that failed has left the module loaded, with the modes that it gave. */
static void load_attributes(void)
{
	CHECK_EQ(sh("rmmod revfs_sysfs 2>/dev/null; insmod /modules/revfs_sysfs.ko"), 0);
}

static void unload_attributes(void)
{
	CHECK_EQ(sh("rmmod revfs_sysfs"), 0);
}

static bool others_can_read(const char *path)
{
	pid_t pid = OK(fork());

	if (!pid) {
		become_nobody();
		_exit(read(open(path, O_RDONLY), sink, 1) == 1);
	}
	return ctl_wait(pid);
}

TEST(a_dump_has_only_the_values_that_everyone_may_read)
{
	static const char *const formats[] = { "--", "--json" };

	load_attributes();
	OK(chmod(INNER "/resource", 0400));
	OK(chmod(INNER "/ac_alarm", 0440));
	OK(chmod(INNER "/wakealarm", 0200));
	FOR_EACH(format, formats) {
		context("%s", *format);
		CTL_GIVES(0, LEFT_OUT(TOP, "3 values"), ctl("dump", *format, TOP));
		CHECK_EQ(sh("[ $(grep -c harmless " CTL_OUT ") = 1 ]"), 0);
		CHECK(!strstr(ctl_output(), "secret") && strstr(ctl_output(), "hidden"));
		CTL_OK("dump", "--private", *format, TOP);
		CHECK_EQ(sh("[ $(grep -c -e harmless -e secret " CTL_OUT ") = 5 ]"), 0);
	}
	unload_attributes();
}

TEST(a_dump_has_nothing_from_a_directory_that_others_cannot_enter)
{
	static const mode_t modes[] = { 0700, 0750, 0744, 0711 };

	load_attributes();
	FOR_EACH(mode, modes) {
		context("%o", *mode);
		OK(chmod(INNER, *mode));
		CTL_GIVES(0, LEFT_OUT(TOP, "5 values"), ctl("dump", "--json", TOP));
		CHECK(!strstr(ctl_output(), "zram-control/") && strstr(ctl_output(), "hidden"));
		CTL_GIVES(0, LEFT_OUT(INNER, "4 values"), ctl("dump", INNER));
		CHECK_STR(get(CTL_OUT), "");
	}
	/* It may be above the one that is dumped. */
	OK(chmod(INNER, 0755));
	OK(chmod(TOP, 0700));
	CTL_GIVES(0, LEFT_OUT(INNER, "4 values"), ctl("dump", INNER));
	CHECK_STR(get(CTL_OUT), "");
	CTL_OK("dump", "--private", INNER);
	CHECK(strstr(get(CTL_OUT), "resource: harmless"));
	unload_attributes();
}

TEST(a_dump_of_proc_is_public_too_but_one_of_revfs_is_whole)
{
	CHECK_EQ(ctl("dump", "--exclude=[!a]*", "--exclude=a?[!x]*", "/proc/self"), 0);
	CHECK_STR(get(CTL_OUT), "auxv: <error 13 Permission denied>\n");
	mount_control();
	OK(mkdir("c/d", 0700));
	put("c/d/f", "secret");
	OK(chmod("c/d/f", 0400));
	CTL_OK("dump", "v");
	CHECK_STR(get(CTL_OUT), "d/f: secret\n");
}

/* Its mode is 0555, but it takes a capability that the process has. */
TEST(a_directory_that_takes_a_capability_is_dumped_empty)
{
	CTL_GIVES(0, LEFT_OUT("/proc/1", "1 value"),
		  ctl("dump", "--json", "--exclude=[!f]*", "--exclude=fd", "/proc/1"));
	CHECK(strstr(get(CTL_OUT), "\"last\":true") && !strstr(get(CTL_OUT), "fdinfo/"));
}

static void check_config(const char *path, const char *expected)
{
	char bytes[2 * CONFIG_SIZE];

	context("%s", path);
	CHECK_EQ(read(OK(open(path, O_RDONLY)), bytes, sizeof(bytes)), CONFIG_SIZE);
	CHECK(!memcmp(bytes, expected, CONFIG_SIZE));
}

TEST(a_recorded_config_has_its_size_and_only_its_public_header)
{
	char whole[CONFIG_SIZE], header[CONFIG_SIZE] = "";

	CHECK_EQ(read(OK(open(HOST_BRIDGE "/config", O_RDONLY)), whole, CONFIG_SIZE), CONFIG_SIZE);
	memcpy(header, whole, HEADER_SIZE);
	CHECK(memcmp(header, whole, CONFIG_SIZE));
	mount_control();
	CTL_GIVES(0, "", ctl_as(become_nobody, "dump", "--json", HOST_BRIDGE));
	CHECK_EQ(sh("revfsctl load " CTL_OUT " c/users"), 0);
	check_config("v/users/config", header);
	CHECK_EQ(ctl("dump", "--json", HOST_BRIDGE), 0);
	CHECK(strstr(get(CTL_ERR), "left out"));
	CHECK_EQ(sh("revfsctl load " CTL_OUT " c/roots"), 0);
	check_config("v/roots/config", header);
	CTL_OK("dump", "--json", "--private", HOST_BRIDGE);
	CHECK_EQ(sh("revfsctl load " CTL_OUT " c/private"), 0);
	check_config("v/private/config", whole);
}

TEST(an_imported_config_is_whole_and_only_roots)
{
	static const char *const copies[] = { "copy", "c/copy" };
	char whole[CONFIG_SIZE];

	CHECK_EQ(read(OK(open(HOST_BRIDGE "/config", O_RDONLY)), whole, CONFIG_SIZE), CONFIG_SIZE);
	mount_control();
	FOR_EACH(copy, copies) {
		/* The private mount also gets a warning about the files that cannot be read. */
		CHECK_EQ(ctl("import", "--timeout=30", HOST_BRIDGE, *copy), 0);
		check_config(fmt("%s/config", *copy), whole);
		CHECK(!others_can_read(fmt("%s/config", *copy)));
		CHECK(others_can_read(fmt("%s/vendor", *copy)));
		CHECK(others_can_read(fmt("%s/local_cpulist", *copy)));
	}
}

TEST(an_import_shows_others_nothing_that_took_a_capability)
{
	enter_control();
	load_attributes();
	CTL_OK("import", "--timeout=30", TOP, "copy");
	CHECK_STR(get("copy/address"), "hidden\n");
	CHECK_STR(get("copy/guarded"), "secret\n");
	CHECK(!others_can_read("copy/guarded"));
	unload_attributes();
}

TEST(an_import_from_inside_a_closed_directory_stays_closed)
{
	enter_control();
	load_attributes();
	OK(chmod(TOP, 0700));
	CTL_OK("import", "--timeout=30", INNER, "copy");
	CHECK_STR(get("copy/resource"), "harmless\n");
	CHECK(!others_can_read("copy/resource"));
	mount_at("m", "control,mode=755");
	CTL_OK("import", "--timeout=30", TOP, "m");
	CHECK(!others_can_read("m/address") && !others_can_read("m/zram-control/resource"));
	unload_attributes();
}

TEST(an_import_from_a_providers_closed_directory_stays_closed)
{
	puppet_start();
	k_mkdir("closed");
	k_mkdir("closed/open");
	k_text("closed/open/f", "1");
	CTL_OK("import", "--timeout=30", "a/closed/open", "public");
	CHECK(others_can_read("public/f"));
	OK(chmod("a/closed", 0700));
	CTL_OK("import", "--timeout=30", "a/closed/open", "private");
	CHECK_STR(get("private/f"), "1");
	CHECK(!others_can_read("private/f"));
}
