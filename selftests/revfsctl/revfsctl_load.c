// SPDX-License-Identifier: GPL-2.0
/*
 * Marks and order, through dump, load and import. What load makes of a recording's text is
 * tested without the module, in tools/tests/test_load.py.
 */
#include <dirent.h>
#include <sys/mman.h>

#include "ctl.h"
#include "lib/provider.h"

#define HOST_BRIDGE	"/sys/devices/pci0000:00/0000:00:00.0"
#define LARGE		(32 * MIB)
#define HUGE		(1LL << 40)

static char *unsorted_listing(const char *path)
{
	char text[4096] = "";
	struct dirent *entry;
	DIR *dir = opendir(path);

	CHECK(dir);
	while ((entry = readdir(dir))) {
		if (*entry->d_name != '.')
			sprintf(text + strlen(text), "%s ", entry->d_name);
	}
	closedir(dir);
	return fmt("%s", text);
}

static void record(const char *dir, const char *file)
{
	CTL_OK("dump", "--json", "--private", dir);
	CHECK_EQ(sh("cp " CTL_OUT " %s", file), 0);
}

static void check_bridge(const char *copy)
{
	static const struct { const char *name, *marks; } rows[] = {
		{ "config", "binary=1" }, { "uevent", "keep=1" },
		{ "vendor", "" }, { "rescan", "" },
	};

	FOR_EACH(row, rows) {
		char *path = strdupa(fmt("c/%s/%s", copy, row->name));
		struct stat real = stat_of(fmt(HOST_BRIDGE "/%s", row->name));
		struct stat seen = stat_of(fmt("v/%s/%s", copy, row->name));

		context("%s", path);
		CHECK_STR(marks_of(path), row->marks);
		/* An import keeps root's view of config from others. */
		if (strcmp(row->name, "config") || !strcmp(copy, "loaded"))
			CHECK_EQ(seen.st_mode, real.st_mode);
		CHECK_EQ(seen.st_size, real.st_size);
	}
	FAILS(open(fmt("v/%s/rescan", copy), O_RDONLY), EACCES);
	CHECK_STR(unsorted_listing(fmt("v/%s", copy)), unsorted_listing(HOST_BRIDGE));
}

TEST(a_recording_and_an_import_of_sysfs_get_the_same_marks)
{
	mount_control();
	record(HOST_BRIDGE, "recording");
	CTL_OK("load", "recording", "c/loaded");
	check_bridge("loaded");
	CTL_OK("import", "--timeout=30", HOST_BRIDGE, "c/imported");
	check_bridge("imported");
	CTL_OK("import", "--timeout=30", "v/loaded", "c/from_view");
	check_bridge("from_view");
}

static void make_fixture(void)
{
	mount_at("fixture", "control");
	put("fixture/z_failing", "40\n");
	mark("fixture/z_failing", "read_errno", "61");
	mark("fixture/z_failing", "write_errno", "16");
	OK(chmod("fixture/z_failing", 0444));
	put("fixture/resource0", "word");
	mark("fixture/resource0", "binary", "1");
	put("fixture/uevent", "not kept\n");
	put("fixture/reset", "");
	mark("fixture/reset", "keep", "1");
	put("fixture/export", "");
	OK(chmod("fixture/export", 0200));
}

static void check_fixture(const char *dir)
{
	context("%s", dir);
	CHECK_STR(marks_of(fmt("%s/z_failing", dir)), "read_errno=61 write_errno=16");
	CHECK_STR(get(fmt("%s/z_failing", dir)), "40\n");
	CHECK_EQ(stat_of(fmt("%s/z_failing", dir)).st_mode, S_IFREG | 0444);
	CHECK_STR(marks_of(fmt("%s/resource0", dir)), "binary=1");
	CHECK_STR(marks_of(fmt("%s/uevent", dir)), "");
	CHECK_STR(marks_of(fmt("%s/reset", dir)), "keep=1");
}

TEST(load_is_the_inverse_of_dump_on_a_control_mount)
{
	static const char *const copies[] = { "loaded", "imported" };

	make_fixture();
	mount_control();
	/* More than max_value, and nearly all zeros, as a device's memory is. */
	OK(truncate("fixture/resource0", LARGE));
	record("fixture", "recording");
	CHECK(stat_of("recording").st_size < 4096);
	CTL_OK("load", "recording", "c/loaded");
	CTL_OK("import", "--timeout=30", "fixture", "c/imported");
	FOR_EACH(copy, copies) {
		int fd = OK(open(fmt("v/%s/resource0", *copy), O_RDWR));
		char *map = mmap(NULL, LARGE, PROT_READ, MAP_SHARED, fd, 0);

		check_fixture(strdupa(fmt("c/%s", *copy)));
		CHECK_EQ(lseek(fd, 0, SEEK_END), LARGE);
		CHECK(map != MAP_FAILED && !strcmp(map, "word") && !map[LARGE - 1]);
		CHECK_STR(unsorted_listing(fmt("v/%s", *copy)), unsorted_listing("fixture"));
	}
}

TEST(a_large_binary_file_is_dumped_without_its_zeros)
{
	mount_control();
	put("c/bar", "word");
	mark("c/bar", "binary", "1 ");
	OK(truncate("c/bar", MIB));
	CTL_OK("dump", "--json", "v");
	CHECK(stat_of(CTL_OUT).st_size < 4096 && strstr(get(CTL_OUT), "\"size\":1048576"));
	OK(truncate("c/bar", 1LL << 40));
	CTL_OK("dump", "c");
	CHECK_STR(get(CTL_OUT), "bar: <skipped>\n");
	CTL_OK("dump", "--json", "--timeout=30", "c");
	CHECK(strstr(get(CTL_OUT), "\"value\":\"word\""));
}

static void check_far_end(const char *path)
{
	char bytes[8] = "";
	int fd = OK(open(path, O_RDONLY));

	context("%s", path);
	CHECK_EQ(stat_of(path).st_size, HUGE);
	CHECK_EQ(pread(fd, bytes, sizeof(bytes), HUGE - 4), 4);
	CHECK(!memcmp(bytes, "\0end", 4));
}

TEST(a_huge_binary_file_costs_only_its_data_on_every_path)
{
	static const char *const sources[] = { "c/from", "v/from" };

	mount_control();
	OK(mkdir("c/from", 0755));
	make_binary("c/from/empty", HUGE);
	make_binary("c/from/bar", HUGE);
	CHECK_EQ(pwrite(OK(open("c/from/bar", O_WRONLY)), "end", 3, HUGE - 3), 3);
	alarm(100);
	FOR_EACH(source, sources) {
		record(*source, "recording");
		CHECK(stat_of("recording").st_size < 4096);
		CTL_OK("load", "recording", "c/loaded");
		check_far_end("v/loaded/bar");
		CTL_OK("import", *source, "c/imported");
		check_far_end("v/imported/bar");
		CHECK_EQ(stat_of("v/imported/empty").st_size, HUGE);
		CTL_OK("run", *source, "--", "dd", "if=/sys/bar", "bs=1", "status=none",
		       fmt("skip=%lld", HUGE - 3));
		CHECK_STR(get(CTL_OUT), "end");
		CHECK_EQ(sh("rm -r c/loaded c/imported"), 0);
	}
	/* The error of a file that is all one hole is not overlooked. */
	mark("c/from/empty", "read_errno", "61");
	CTL_OK("dump", "--json", "v/from");
	CHECK(strstr(get(CTL_OUT), "\"errno\":61"));
}

TEST(a_copy_keeps_its_write_errors)
{
	static const char *const copies[] = { "../v/loaded/f", "../v/imported/f" };

	enter_control();
	OK(mkdir("tree", 0755));
	put("tree/f", "1\n");
	mark("tree/f", "write_errno", "16");
	record("tree", "recording");
	CTL_OK("load", "recording", "loaded");
	CTL_OK("import", "tree", "imported");
	FOR_EACH(copy, copies) {
		context("%s", *copy);
		CHECK_STR(get(*copy), "1\n");
		FAILS(write(OK(open(*copy, O_WRONLY)), "2", 1), EBUSY);
	}
}

TEST(a_private_tree_keeps_a_binary_size_or_names_the_file)
{
	put("recording", "{\"path\":\"bar\",\"value\":\"1\",\"binary\":true,\"size\":100000}\n");
	CTL_OK("load", "recording", "loaded");
	CHECK_EQ(stat_of("loaded/bar").st_size, 100000);
	CHECK_STR(marks_of("loaded/bar"), "binary=1");
	mount_at("small", "max_value=1k");
	CTL_GIVES(1, "revfsctl: small/bar: File too large (see the mount's max_value=)\n",
		  ctl("load", "recording", "small"));
}

TEST(a_private_tree_keeps_a_recorded_fault_and_says_that_it_has_no_effect)
{
	put("recording", "{\"path\":\"f\",\"value\":\"1\",\"write_errno\":16}\n");
	CTL_GIVES(0, "revfsctl: loaded: warning: files that should fail (1) will not on a private "
		  "mount; use a control mount and a view\n", ctl("load", "recording", "loaded"));
	CHECK_STR(marks_of("loaded/f"), "write_errno=16");
}

TEST(text_with_a_zero_in_it_stays_text_through_a_view)
{
	mount_control();
	put_bytes("c/f", "1\0", 2);
	record("v", "recording");
	CTL_OK("load", "recording", "c/loaded");
	CHECK_STR(marks_of("c/loaded/f"), "");
}

TEST(a_file_with_no_end_fails_the_dump_by_name)
{
	if (!exists("/proc/self/pagemap"))
		skip("the kernel has no pagemap");
	CTL_GIVES(1, "revfsctl: /proc/self/pagemap: too large; leave it out with --exclude\n",
		  ctl("dump", "--json", "--private", "--timeout=100", "--exclude=[!p]*",
		      "--exclude=p[!a]*", "--exclude=pat*", "/proc/self"));
}

TEST(cp_tar_and_rsync_copy_a_fixture_with_its_faults)
{
	make_fixture();
	mount_control();
	CHECK_EQ(sh("set -e; /usr/bin/cp -a fixture c/cp; rsync -aX fixture/ c/rsync;"
		    "mkdir c/tar; /usr/bin/tar --xattrs -C fixture -cf archive .;"
		    "/usr/bin/tar --xattrs -C c/tar -xf archive"), 0);
	check_fixture("c/cp");
	check_fixture("c/rsync");
	check_fixture("c/tar");
	CHECK(!try_get("v/tar/z_failing") && errno == ENODATA);
	put("v/cp/export", "17");
	CHECK_STR(get("c/cp/export"), "17\n");
}

/* Each mount hashes names with a key of its own, as each boot does. */
TEST(a_fixture_lists_in_one_order_every_time)
{
	char names[512] = "";
	FILE *file = fopen("recording", "w");

	for (int i = 0; i < 40; i++) {
		sprintf(names + strlen(names), "n%02d ", i * 17 % 40);
		fprintf(file, "{\"path\":\"n%02d\",\"type\":\"dir\"}\n", i * 17 % 40);
	}
	fclose(file);
	mount_control();
	CTL_OK("load", "recording", "c");
	CHECK_STR(unsorted_listing("v"), names);
	/* A plain directory has no order worth keeping, so its names are sorted. */
	CTL_OK("load", "recording", "plain");
	CTL_OK("import", "plain", "c/sorted");
	CHECK_STR(unsorted_listing("v/sorted"), fmt("%s ", listing("plain")));
}

TEST(a_dump_of_the_first_release_loads)
{
	mount_control();
	CTL_GIVES(0, "revfsctl: /dumps/odd_bytes.json: line 11: warning: left out:"
		     " revfs has no devices, FIFOs or sockets\n",
		  ctl("load", "/dumps/odd_bytes.json", "c"));
	CHECK_STR(marks_of("c/binary"), "binary=1");
	CHECK(!try_get("v/failing") && errno == EINVAL);
	CHECK_EQ(stat_of("v/dir").st_mode, S_IFDIR | 02750);
	CHECK_EQ(stat_of("v/dir/mtu").st_gid, 6);
	CHECK_EQ(sh("revfsctl dump v | sort >got && grep -v ^fifo /dumps/odd_bytes.txt | sort |"
		    "diff - got"), 0);
	CTL_OK("dump", "--json", "v");
	CHECK(strstr(get(CTL_OUT), ",\"target_hex\":\"746172676574ff\""));
}

TEST(a_load_that_fails_leaves_nothing)
{
	put("recording", "{\"path\":\"d/a\",\"value\":\"1\"}\n"
			 "{\"path\":\"d/b\",\"value\":\"123\"}\n");
	mount_at("c", "control,max_value=2");
	mount_at("v", "view=c");
	CTL_GIVES(1, "revfsctl: c/d/b: File too large (see the mount's max_value=)\n",
		  ctl("load", "recording", "c"));
	CTL_GIVES(1, "revfsctl: v: in a view; use its control mount\n",
		  ctl("load", "recording", "v"));
	CHECK_STR(listing("c"), "");
}

TEST(a_misspelt_mark_in_a_directory_stops_its_import)
{
	mount_at("c", "control");
	OK(mkdir("plain", 0755));
	put("plain/f", "1");
	mark("plain/f", "read_erno", "5");
	CTL_GIVES(1, "revfsctl: plain/f: its marks:"
		  " a user.revfs.* attribute has a bad name or value\n",
		  ctl("import", "plain", "c"));
	CHECK_STR(listing("c"), "");
}

TEST(dump_excludes_paths_and_gives_up_on_a_file_that_blocks)
{
	puppet_start();
	k_mkdir("d");
	k_text("d/left_out", "1");
	k_create("gated", PUPPET_GATED, "2");
	k_set(GATE, "", 1);
	CHECK_EQ(ctl("dump", "--timeout=0.2", "--exclude=d", "a"), 0);
	CHECK_STR(get(CTL_OUT), "gated: <error 110 Connection timed out>\n");
	CHECK(strstr(get(CTL_ERR), "revfsctl: a/gated: warning: no answer in time"));
	EVENTUALLY(!k_count(WAITING));
}
