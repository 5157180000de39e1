// SPDX-License-Identifier: GPL-2.0
/* revfsctl does not read the kernel's files that act when they are read. */
#include <sys/klog.h>

#include "ctl.h"
#include "lib/provider.h"

#define TOP	"/sys/kernel/revfs_sysfs"
#define DEVICE	TOP "/zram-control"
#define EFFECTS	"/sys/module/revfs_sysfs/parameters/effects"

#define SYSLOG_ACTION_READ		2
#define SYSLOG_ACTION_SIZE_UNREAD	9

/* A test that failed has left the module loaded, with its count. */
static void load_attributes(void)
{
	CHECK_EQ(sh("rmmod revfs_sysfs 2>/dev/null; insmod /modules/revfs_sysfs.ko"), 0);
}

static void unload_attributes(void)
{
	CHECK_STR(get(EFFECTS), "0\n");
	CHECK_STR(get(DEVICE "/hot_add"), "1\n");
	CHECK_EQ(sh("rmmod revfs_sysfs"), 0);
}

static void bind_dir(const char *from, const char *to)
{
	OK(mkdir(to, 0755));
	OK(mount(from, to, NULL, MS_BIND, NULL));
}

/* Run @check on each way to the attributes. @prefix leads from @source to their directory. */
static void by_every_route(void (*check)(const char *source, const char *prefix))
{
	static const struct { const char *source, *prefix; } routes[] = {
		{ TOP, "zram-control/" },
		{ DEVICE, "" },
		{ DEVICE "/../zram-control/.", "" },
		{ ".", "" },
		{ "/mnt/symlink", "" },
		{ "/mnt/bound", "" },
		{ "/mnt/sysfs/kernel/revfs_sysfs", "zram-control/" },
	};

	load_attributes();
	mount_control();
	OK(symlink(DEVICE, "symlink"));
	bind_dir(DEVICE, "bound");
	OK(mkdir("sysfs", 0755));
	OK(mount("none", "sysfs", "sysfs", 0, NULL));
	OK(chdir(DEVICE));
	FOR_EACH(route, routes) {
		context("%s", route->source);
		check(route->source, route->prefix);
		CHECK_STR(get(EFFECTS), "0\n");
	}
	unload_attributes();
}

static void check_import(const char *source, const char *prefix)
{
	CTL_OK("import", source, "/mnt/c/copy");
	CHECK_STR(get(EFFECTS), "0\n");
	CHECK(!try_get(fmt("/mnt/v/copy/%shot_add", prefix)) && errno == EIO);
	CHECK(!try_get(fmt("/mnt/v/copy/%sselftest", prefix)) && errno == EIO);
	CHECK_EQ(stat_of(fmt("/mnt/v/copy/%sselftest", prefix)).st_mode, S_IFREG | 0444);
	CHECK_STR(get(fmt("/mnt/v/copy/%sresource", prefix)), "harmless\n");
	CHECK_EQ(sh("rm -r /mnt/c/copy"), 0);
}

TEST(import_reads_no_acting_attribute_by_any_route)
{
	by_every_route(check_import);
}

static void check_dump(const char *source, const char *prefix)
{
	static const char *const harmless[] = { "hot_remove", "resource", "ac_alarm", "wakealarm" };

	CTL_OK("dump", "--private", source);
	CHECK_STR(get(EFFECTS), "0\n");
	CHECK(strstr(get(CTL_OUT), fmt("%shot_add: <skipped>\n", prefix)));
	FOR_EACH(name, harmless)
		CHECK(strstr(get(CTL_OUT), fmt("%s%s: harmless\\n\n", prefix, *name)));
}

TEST(dump_reads_no_acting_attribute_by_any_route)
{
	by_every_route(check_dump);
}

TEST(an_attribute_bound_under_another_name_is_not_read)
{
	load_attributes();
	OK(mount(DEVICE "/hot_add", DEVICE "/wakealarm", NULL, MS_BIND, NULL));
	CTL_OK("dump", DEVICE);
	CHECK(strstr(get(CTL_OUT), "wakealarm: <skipped>\n"));
	mount_control();
	CTL_OK("import", DEVICE, "c/copy");
	OK(umount(DEVICE "/wakealarm"));
	unload_attributes();
}

TEST(the_same_names_are_read_in_a_fake_sysfs)
{
	mount_control();
	put("c/in0_alarm", "1");
	CTL_OK("import", "v", "copy");
	CHECK_STR(get("copy/in0_alarm"), "1");
	/* Without privilege dump walks, as it does on sysfs. */
	CTL_GIVES(0, "", ctl_as(become_nobody, "dump", "v"));
	CHECK_STR(get(CTL_OUT), "in0_alarm: 1\n");
}

TEST(a_trace_buffer_is_neither_drained_nor_freed)
{
	char *size;

	mount_control();
	OK(mkdir("tracefs", 0755));
	if (mount("none", "tracefs", "tracefs", 0, NULL))
		skip("the kernel has no tracefs");
	OK(mkdir("tracefs/instances/revfsctl", 0755));
	OK(chdir("tracefs/instances/revfsctl"));
	put("buffer_size_kb", "64");
	size = strdupa(get("buffer_size_kb"));
	put("trace_marker", "still here");
	CTL_OK("import", "--timeout=30", "--exclude=events", ".", "/mnt/c/copy");
	CHECK(strstr(get("trace"), "still here"));
	CHECK_STR(get("buffer_size_kb"), size);
	OK(chdir("/mnt"));
	OK(rmdir("tracefs/instances/revfsctl"));
}

TEST(the_kernel_log_is_left_for_its_daemon)
{
	char old[4096];
	int unread;

	mount_control();
	/* In a full log, any new line would push out unread ones. */
	while (OK(klogctl(SYSLOG_ACTION_SIZE_UNREAD, NULL, 0)))
		OK(klogctl(SYSLOG_ACTION_READ, old, sizeof(old)));
	put("/dev/kmsg", "revfsctl_effects: a line for the log's daemon\n");
	unread = OK(klogctl(SYSLOG_ACTION_SIZE_UNREAD, NULL, 0));
	CHECK(unread > 0);
	CTL_OK("import", "--exclude=[!k]*", "--exclude=k[!m]*", "/proc", "c/copy");
	CHECK(exists("c/copy/kmsg"));
	CHECK(klogctl(SYSLOG_ACTION_SIZE_UNREAD, NULL, 0) >= unread);
}

TEST(import_leaves_a_providers_no_dump_file_unread)
{
	puppet_start();
	k_create("f", PUPPET_NO_DUMP, "1");
	mount_control();
	CTL_OK("import", "a", "c");
	CHECK_EQ(k_count(SHOWS), 0);
	CHECK(!try_get("v/f") && errno == EIO);
}
