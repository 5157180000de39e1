// SPDX-License-Identifier: GPL-2.0
/* A control tree on c, and its view on v. */
#include <dirent.h>
#include <poll.h>
#include <sys/statfs.h>

#include "lib/bulk.h"
#include "lib/mounts.h"
#include "lib/set.h"

#define try_mount(options) mount("none", "/mnt/m", "revfs", 0, options)

static int type_of(const char *dir)
{
	return ioctl(OK(open(dir, O_RDONLY)), REVFS_IOC_MOUNT_TYPE);
}

TEST(each_write_is_one_whole_value)
{
	int fd;

	mount_control();
	put("c/f", "0\n");
	fd = OK(open("v/f", O_WRONLY));
	CHECK_EQ(write(fd, "100", 3), 3);
	CHECK_EQ(write(fd, "50", 2), 2);
	CHECK_STR(get("v/f"), "50\n");
	CHECK_EQ(sh("echo 8 >>v/f"), 0);
	CHECK_STR(get("c/f"), "8\n");
	CHECK_EQ(sh(": >v/f"), 0);
	CHECK_STR(get("v/f"), "8\n");
	put("v/f", "abc");
	CHECK_STR(get("v/f"), "abc\n");
}

TEST(modes_bind_root_and_names_cannot_change)
{
	mount_control();
	CHECK_EQ(sh("cd c && mkdir d && echo 1 | tee r >w && chmod 444 r && chmod 200 w"), 0);
	FAILS(open("v/r", O_WRONLY), EACCES);
	FAILS(open("v/w", O_RDONLY), EACCES);
	FAILS(open("v/misspelt", O_WRONLY | O_CREAT, 0644), EACCES);
	FAILS(rmdir("v/d"), EPERM);
	FAILS(rename("v/d", "v/e"), EPERM);
	put("v/w", "secret");
	CHECK_STR(get("c/w"), "secret\n");
	put("c/r", "2");
}

TEST(text_has_the_size_of_a_page)
{
	mount_control();
	put("c/f", "1\n");
	OK(symlink("f", "c/l"));
	CHECK_EQ(stat_of("v/f").st_size, 4096);
	CHECK_EQ(stat_of("c/f").st_size, 2);
	CHECK_EQ(stat_of("v/l").st_size, 0);
	CHECK_STR(get("v/l"), "1\n");
}

TEST(a_write_in_a_view_obeys_max_value)
{
	mount_control();
	put("c/f", "old\n");
	make_binary("c/binary", MIB);
	remount("c", "max_value=8");
	FAILS(try_put("v/f", "123456789"), EFBIG);
	/* The newline that would be added counts. */
	FAILS(try_put("v/f", "12345678"), EFBIG);
	FAILS(try_put("v/binary", "123456789"), EFBIG);
	CHECK_STR(get("v/f"), "old\n");
	put("v/f", "1234567\n");
	put("v/binary", "12345678");
	remount("c", "max_value=5000");
	FAILS(write(OK(open("v/f", O_WRONLY)), fmt("%5001s", ""), 5001), EFBIG);
	/* No server acts on a write that cannot be stored. */
	remount("c", "max_value=8");
	OK(try_serve(open_server("c"), "c/f", REVFS_CALL_WRITE, 0));
	FAILS(try_put("v/f", "12345678"), EFBIG);
	CHECK_STR(get("v/f"), "1234567\n");
}

TEST(marks_act_only_in_the_view_and_are_not_seen_there)
{
	mount_control();
	put("c/f", "1\n");
	put("c/uevent", "MAJOR=1\n");
	mark("c/f", "read_errno", "5");
	mark("c/f", "write_errno", "133\n");
	mark("c/uevent", "keep", "1");
	drop_caches();
	FAILS(read(OK(open("v/f", O_RDONLY)), sink, 1), EIO);
	FAILS(try_put("v/f", "2"), EHWPOISON);
	put("v/uevent", "change");
	CHECK_STR(get("v/uevent"), "MAJOR=1\n");
	put("c/f", "3\n");
	CHECK_STR(get("c/f"), "3\n");
	CHECK_EQ(listxattr("v/f", NULL, 0), 0);
	FAILS(try_mark("v/f", "read_errno", NULL), EOPNOTSUPP);
	mark("c/f", "read_errno", NULL);
	CHECK_STR(get("v/f"), "3\n");
}

TEST(a_read_error_that_comes_or_goes_wakes_a_poller)
{
	pthread_t poller;
	long fd;

	mount_control();
	put("c/f", "1");
	fd = OK(open("v/f", O_RDONLY));
	OK(pread(fd, sink, 1, 0));
	poller = spawn(await_change, (void *)fd);
	CHECK(is_running(poller));
	mark("c/f", "read_errno", "5");
	CHECK(poll_now(fd) & POLLPRI);
	join(poller);
	FAILS(pread(fd, sink, 1, 0), EIO);
	CHECK(!(poll_now(fd) & POLLPRI));
	mark("c/f", "read_errno", NULL);
	CHECK(poll_now(fd) & POLLPRI);
}

TEST(a_bad_mark_is_refused)
{
	static const char *const bad[][2] = {
		{ "read_erno", "5" }, { "", "1" }, { "read_errno", "0" }, { "read_errno", "EIO" },
		{ "write_errno", "512" }, { "keep", "2" }, { "binary", "" }, { "binary", "yes" },
		{ "read_errno", "" }, { "read_errno", "134" }, { "read_errno", "-5" },
		{ "read_errno", "5x" }, { "read_errno", "1 2" },
		{ "read_errno", "00000000000000000005" },
	};

	mount_control();
	put("c/f", "1");
	FOR_EACH(row, bad) {
		context("%s=%s", (*row)[0], (*row)[1]);
		FAILS(try_mark("c/f", (*row)[0], (*row)[1]), EINVAL);
	}
	FAILS(try_mark("c", "keep", "1"), EINVAL);
	FAILS(setxattr("c/f", "trusted.revfs.read_errno", "5", 1, 0), EINVAL);
	CHECK_EQ(listxattr("c/f", NULL, 0), 0);
	/* In a private tree these names mean nothing. */
	put("f", "1");
	mark("f", "read_erno", "5");
}

TEST(a_removed_file_gives_enodev)
{
	int text, replaced, control;
	char *map, *own_map;

	mount_control();
	CHECK_EQ(sh("cd c && mkdir dev && echo 1 | tee dev/f old >new"), 0);
	make_binary("c/dev/bar", 4096);
	text = OK(open("v/dev/f", O_RDWR));
	control = OK(open("c/dev/f", O_RDWR));
	replaced = OK(open("v/old", O_RDWR));
	map = map_shared("v/dev/bar", 4096);
	own_map = map_shared("c/dev/bar", 4096);
	*map = 'x';
	CHECK_EQ(sh("rm -r c/dev && mv c/new c/old"), 0);
	FAILS(read(text, sink, 1), ENODEV);
	FAILS(write(text, "1", 1), ENODEV);
	FAILS(open(fmt("/proc/self/fd/%d", text), O_RDONLY), ENODEV);
	FAILS(read(replaced, sink, 1), ENODEV);
	CHECK(poll_now(text) & POLLERR);
	CHECK(faults(map));
	CHECK_EQ(*own_map, 'x');
	CHECK_STR(get_fd(control), "1\n");
	CHECK_STR(listing("v"), "old");
}

TEST(each_side_hears_of_the_others_changes)
{
	int fd, in_view, in_control;
	pthread_t poller;

	mount_control();
	put("c/f", "1\n");
	put("c/g", "1\n");
	fd = OK(open("v/f", O_RDONLY));
	get_fd(fd);
	in_view = watch(watch(-1, "v"), "v/g");
	in_control = watch(-1, "c");
	poller = spawn(await_change, (void *)(long)fd);
	CHECK(is_running(poller));
	put("c/f", "2\n");
	CHECK(join(poller) & POLLPRI);
	CHECK_STR(watched(in_view), "modify:f");
	watched(in_control);
	CHECK_EQ(write(OK(open("v/f", O_WRONLY)), "3", 1), 1);
	CHECK_STR(watched(in_control), "modify:f");
	watched(in_view);
	OK(rename("c/f", "c/g"));
	CHECK_STR(watched(in_view), "delete:g from:f to:g attrib: delete_self: ignored:");
	close(fd);
	OK(unlink("c/g"));
	CHECK_STR(watched(in_view), "delete:g");
}

TEST(a_write_in_the_view_completes_a_deferred_truncation)
{
	int truncator;

	mount_control();
	put("c/f", "old\n");
	truncator = OK(open("c/f", O_WRONLY | O_TRUNC));
	put("v/f", "new");
	CHECK_EQ(sh("echo more >>c/f"), 0);
	close(truncator);
	CHECK_STR(get("v/f"), "new\nmore\n");
	truncator = OK(open("c/f", O_WRONLY | O_TRUNC));
	mark("c/f", "binary", "1");
	close(truncator);
	CHECK_EQ(stat_of("v/f").st_size, 0);
}

static char *unsorted_listing(const char *path)
{
	DIR *dir = opendir(path);
	char *text = fmt("%s", "");
	struct dirent *entry;

	while ((entry = readdir(dir)))
		strcat(text, entry->d_name);
	closedir(dir);
	return text;
}

TEST(a_directory_lists_in_the_order_of_creation)
{
	mount_control();
	CHECK_EQ(sh("cd c && touch q w e r t y && mkdir d && touch d/u && rm e && touch e"), 0);
	CHECK_STR(unsorted_listing("v"), "...qwrtyde");
	CHECK_EQ(sh("cd c && mv w W && mv d/u u && mv y q"), 0);
	CHECK_STR(unsorted_listing("v"), "...qWrtdeu");
}

TEST(scans_of_a_view_obey_its_marks_and_modes)
{
	struct set view, control;

	mount_control();
	CHECK_EQ(sh("cd c && echo 1 | tee failing hidden served >binary && chmod 200 hidden"), 0);
	mark("c/failing", "read_errno", "5");
	mark("c/binary", "binary", "1");
	OK(try_serve(open_server("c"), "c/served", REVFS_CALL_READ, 0));
	view = set_open("v");
	control = set_open("c");
	set_read(&view);
	CHECK_STR(set_show(&view, "failing"), fmt("errno %d", EIO));
	CHECK_STR(set_show(&view, "hidden"), fmt("errno %d", EACCES));
	CHECK_STR(set_show(&view, "served"), fmt("errno %d", EAGAIN));
	CHECK_STR(set_show(&view, "binary"), "1\n");
	set_read(&control);
	CHECK_EQ(control.sample->nr_failed, 0);
	CHECK_EQ(bulk_find(bulk_scan("v", REVFS_BULK_VALUES, 4096), "failing")->error, EIO);
}

TEST(the_size_of_a_scan_follows_the_data_of_binary_files)
{
	static const char *const mounts[] = { "c", "v" };

	mount_control();
	make_binary("c/sparse", 16 * MIB);
	OK(pwrite(OK(open("c/sparse", O_WRONLY)), "x", 1, MIB));
	make_binary("c/empty", 64 << 10);
	make_binary("c/config", 4096);
	make_binary("c/dense", 3 * 4096);
	OK(pwrite(OK(open("c/dense", O_WRONLY)), "xx", 2, 4095));
	FOR_EACH(dir, mounts) {
		struct records records = bulk_scan(*dir, REVFS_BULK_VALUES, 4096);
		struct set set = set_open(*dir);
		struct statx stat;

		context("%s", *dir);
		CHECK_EQ(bulk_find(records, "sparse")->error, EFBIG);
		CHECK_EQ(bulk_find(records, "empty")->error, EFBIG);
		CHECK_EQ(bulk_find(records, "config")->value_len, 4096);
		CHECK_EQ(bulk_find(records, "dense")->value_len, 3 * 4096);
		set_read(&set);
		CHECK(set.sample->size < 5 * 4096);
		CHECK_STR(set_show(&set, "sparse"), fmt("errno %d", EFBIG));
		/* A walker must not take this for a file to leave out of its copy. */
		OK(statx(AT_FDCWD, fmt("%s/sparse", *dir), 0, STATX_BASIC_STATS, &stat));
		CHECK(!(stat.stx_attributes & STATX_ATTR_NODUMP));
	}
}

TEST(a_removed_directory_ends_with_the_last_user_of_an_old_name_in_it)
{
	int fd, events;

	mount_control();
	OK(mkdir("c/d", 0755));
	put("c/d/f", "1\n");
	fd = OK(open("v/d/f", O_RDONLY));
	OK(rename("c/d/f", "c/f"));
	events = watch(-1, "v/d");
	OK(rmdir("c/d"));
	OK(close(fd));
	CHECK_STR(watched(events), "delete_self: ignored:");
	CHECK_EQ(stats_of("c").nodes, 2);
}

static void look_for_a_miss(int id)
{
	exists(fmt("%s/d/missing%u", id ? "v" : "c", random_below(1000)));
}

TEST(a_miss_that_races_with_rmdir_does_not_keep_the_directorys_room)
{
	mount_control();
	crowd_start(3, look_for_a_miss);
	for (int round = 0; time_left() || round < 300; round++) {
		OK(mkdir("c/d", 0755));
		usleep(500);
		OK(rmdir("c/d"));
	}
	crowd_stop();
	CHECK_EQ(stats_of("c").nodes, 1);
}

TEST(the_tree_lasts_until_its_last_mount_goes)
{
	struct statfs fs;

	mount_control();
	put("c/f", "1\n");
	mount_at("m", "view=/mnt/c");
	CHECK(!statfs("m", &fs) && fs.f_type == REVFS_SUPER_MAGIC);
	CHECK(type_of(".") == REVFS_MOUNT_PRIVATE && type_of("m") == REVFS_MOUNT_VIEW);
	CHECK(strstr(get("/proc/self/mounts"), ",view=c,max_negative=65536,emulate=sysfs "));
	CHECK(strstr(get("/proc/self/mounts"), ",control,max_negative=65536,size="));
	remount("v", "view=c,max_negative=5,emulate=sysfs");
	remount("c", "control,size=1m");
	OK(umount("c"));
	put("v/f", "2");
	OK(umount("v"));
	CHECK_STR(get("m/f"), "2\n");
}

TEST(a_view_needs_the_root_of_a_control_mount)
{
	static const char *const bad[] = {
		"view=.", "view=v", "view=c/d", "view=/proc", "view=c,control", "view=c,size=1m",
		"view=c,common", "control,common", "control,emulate=sysfs",
	};

	mount_control();
	OK(mkdir("c/d", 0755));
	OK(mkdir("m", 0755));
	FOR_EACH(options, bad) {
		context("%s", *options);
		FAILS(try_mount(*options), EINVAL);
	}
	FAILS(try_mount("view=missing"), ENOENT);
	FAILS(mount(NULL, "c", NULL, MS_REMOUNT, "view=c"), EINVAL);
	FAILS(mount(NULL, "v", NULL, MS_REMOUNT, "control"), EINVAL);
}

/* Every value is 100 of one letter and a newline, whatever its form and whoever wrote it. */
static void write_convert_or_read(int id)
{
	const char *path = id & 1 ? "/mnt/v/f" : "/mnt/c/f";
	char text[102] = "";
	int fd;

	if (id < 2) {
		memset(text, 'a' + random_below(26), 100);
		text[100] = '\n';
		fd = OK(open(path, O_WRONLY));
		CHECK_EQ(write(fd, text, 101), 101);
		close(fd);
	} else if (id == 2) {
		mark(path, "binary", "1");
		mark(path, "binary", NULL);
	}
	CHECK_EQ(strlen(get(path)), 101);
}

TEST(writers_on_both_mounts_and_conversions_never_empty_a_value)
{
	mount_control();
	put("c/f", fmt("%100s\n", ""));
	crowd_start(4, write_convert_or_read);
	while (time_left())
		usleep(100000);
	crowd_stop();
	CHECK_EQ(stats_of("c").bytes, 101);
}
