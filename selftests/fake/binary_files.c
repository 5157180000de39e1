// SPDX-License-Identifier: GPL-2.0
/* Fake files with the binary mark: their size, holes and mappings, on both mounts. */
#include "lib/mounts.h"

TEST(a_binary_file_keeps_its_size_and_is_written_in_place)
{
	char want[256], got[300];
	int fd;

	mount_control();
	memset(want, 'x', sizeof(want));
	CHECK_EQ(write(OK(creat("c/config", 0644)), want, sizeof(want)), sizeof(want));
	mark("c/config", "binary", "1");
	fd = OK(open("v/config", O_RDWR | O_TRUNC));
	CHECK_EQ(pwrite(fd, memcpy(want, "ab", 2), 2, 0), 2);
	CHECK_EQ(stat_of("v/config").st_size, 256);
	CHECK_EQ(pread(fd, got, sizeof(got), 0), 256);
	CHECK(!memcmp(got, want, sizeof(want)));
	mark("c/config", "binary", NULL);
	CHECK_EQ(stat_of("v/config").st_size, 4096);
	CHECK(!memcmp(get("c/config"), want, sizeof(want)));
	CHECK_EQ(stats_of("c").bytes, 256);
}

TEST(a_mapping_stays_in_step_with_reads_and_writes_on_both_mounts)
{
	char *in_view, *in_control, word[5] = "";
	int view, control;

	mount_control();
	make_binary("c/resource0", 32LL << 30);
	CHECK(stats_of("c").bytes < 4096);
	view = OK(open("v/resource0", O_RDWR));
	control = OK(open("c/resource0", O_RDWR));
	in_view = map_shared("v/resource0", 3 * 4096);
	in_control = map_shared("c/resource0", 3 * 4096);
	memcpy(in_view + 4094, "word", 4);
	CHECK_EQ(pread(control, word, 4, 4094), 4);
	CHECK_STR(word, "word");
	CHECK_STR(in_control + 4094, "word");
	CHECK_EQ(pwrite(control, "far", 3, 20LL << 30), 3);
	CHECK_EQ(pread(view, word, 4, 20LL << 30), 4);
	CHECK_STR(word, "far");
	CHECK_EQ(pwrite(view, in_view + 4094, 4, 8192), 4);
	CHECK_EQ(pread(view, in_view, 4, 8192), 4);
	CHECK_STR(in_control, "word");

	OK(ftruncate(control, 4095));
	CHECK(faults(in_view + 4096) && faults(in_control + 8192));
	in_view[4095] = '!';
	OK(ftruncate(control, 8192));
	CHECK_STR(in_view + 4094, "w");
	mark("c/resource0", "binary", NULL);
	CHECK(faults(in_view) && faults(in_control));
	FAILS(mmap(NULL, 4096, PROT_READ, MAP_SHARED, view, 0), ENODEV);
}

TEST(a_read_only_mapping_takes_no_room_and_follows_writes)
{
	char *map;

	mount_control();
	make_binary("c/f", MIB);
	map = mmap(NULL, MIB, PROT_READ, MAP_SHARED, OK(open("v/f", O_RDONLY)), 0);
	check_zeros(map, map + MIB);
	CHECK(stats_of("c").bytes < 4096);
	CHECK_EQ(pwrite(OK(open("v/f", O_WRONLY)), "x", 1, 8192), 1);
	CHECK_STR(map + 8192, "x");
	*(char *)map_shared("c/f", 4096) = 'y';
	CHECK_STR(map, "y");
	CHECK(!faults(map + 5 * 4096));
	OK(truncate("c/f", 3 * 4096));
	CHECK(faults(map + 5 * 4096));
}

static void write_or_read_a_register(int id)
{
	int fd = OK(open("/mnt/v/f", O_RDWR));
	char bytes[4000];

	memset(bytes, 1 + random_below(200), sizeof(bytes));
	OK(id ? pread(fd, bytes, sizeof(bytes), 2000) : pwrite(fd, bytes, sizeof(bytes), 2000));
	CHECK(!memcmp(bytes, bytes + 1, sizeof(bytes) - 1));
	close(fd);
}

TEST(a_read_of_a_binary_file_is_whole_and_can_be_spliced)
{
	int ends[2];

	mount_control();
	make_binary("c/f", 8192);
	crowd_start(2, write_or_read_a_register);
	while (time_left())
		usleep(100000);
	crowd_stop();
	OK(pipe(ends));
	CHECK_EQ(splice(OK(open("v/f", O_RDONLY)), &(off_t){ 2000 }, ends[1], NULL, 100, 0), 100);
	CHECK(read(ends[0], sink, 100) == 100 && *sink);
}

TEST(both_mounts_find_a_binary_files_holes)
{
	static const char *const paths[] = { "c/f", "v/f" };
	const off_t size = 1LL << 39, word = (1LL << 38) + 8;

	mount_control();
	FOR_EACH(path, paths) {
		int fd;

		context("%s", *path);
		make_binary("c/f", size);
		fd = OK(open(*path, O_RDWR));
		FAILS(lseek(fd, 0, SEEK_DATA), ENXIO);
		OK(pwrite(fd, "1", 1, word));
		CHECK_EQ(lseek(fd, 5, SEEK_HOLE), 5);
		CHECK_EQ(lseek(fd, 5, SEEK_DATA), word - 8);
		CHECK_EQ(lseek(fd, 0, SEEK_CUR), word - 8);
		CHECK_EQ(lseek(fd, word, SEEK_DATA), word);
		CHECK_EQ(lseek(fd, word, SEEK_HOLE), word - 8 + 4096);
		FAILS(lseek(fd, word + 4096, SEEK_DATA), ENXIO);
		FAILS(lseek(fd, -1, SEEK_DATA), ENXIO);
		OK(truncate("c/f", word + 1));
		CHECK_EQ(lseek(fd, word, SEEK_HOLE), word + 1);
		FAILS(lseek(fd, word + 1, SEEK_HOLE), ENXIO);
	}
}

TEST(a_view_shows_holes_only_while_they_read_as_zeros)
{
	int fd, server;

	mount_control();
	make_binary("c/f", MIB);
	fd = OK(open("v/f", O_RDONLY));
	mark("c/f", "read_errno", "5");
	CHECK_EQ(lseek(fd, 7, SEEK_DATA), 7);
	mark("c/f", "read_errno", NULL);
	server = open_server("c");
	OK(try_serve(server, "c/f", REVFS_CALL_READ, 0));
	CHECK_EQ(lseek(fd, 7, SEEK_HOLE), MIB);
	OK(try_serve(server, "c/f", REVFS_CALL_WRITE, 0));
	FAILS(lseek(fd, 7, SEEK_DATA), ENXIO);
	OK(unlink("c/f"));
	CHECK_EQ(lseek(fd, 7, SEEK_DATA), 7);
}

static void check_pages(const char *step, long pages)
{
	context("%s", step);
	CHECK_EQ(stat_of("c/f").st_blocks, pages * 8);
	CHECK_EQ(stat_of("v/f").st_blocks, pages * 8);
}

TEST(a_binary_files_blocks_leave_its_holes_out)
{
	mount_control();
	put("c/f", "1");
	mark("c/f", "binary", "1");
	check_pages("marked", 1);
	OK(truncate("c/f", 1LL << 40));
	check_pages("grown", 1);
	OK(pwrite(OK(open("c/f", O_WRONLY)), "xx", 2, MIB - 1));
	check_pages("written on the control mount", 3);
	OK(pwrite(OK(open("v/f", O_WRONLY)), "x", 1, 1LL << 39));
	check_pages("written in the view", 4);
	((char *)map_shared("v/f", MIB))[8192] = 'x';
	check_pages("written through a mapping", 5);
	OK(truncate("c/f", 10000));
	check_pages("cut", 2);
	mark("c/f", "binary", NULL);
	CHECK_EQ(stat_of("c/f").st_blocks, 20);
	CHECK_EQ(stat_of("v/f").st_blocks, 0);
}

TEST(a_refused_write_to_a_binary_file_takes_no_room)
{
	static char data[4 * 4096];
	__u64 before;
	int fd;

	mount_at("c", "control,size=14k");
	make_binary("c/f", MIB);
	fd = OK(open("c/f", O_RDWR));
	OK(pwrite(fd, "kept", 4, 4096));
	before = stats_of("c").bytes;
	FAILS(pwrite(fd, memset(data, 1, sizeof(data)), sizeof(data), 0), ENOSPC);
	CHECK_EQ(stats_of("c").bytes, before);
	CHECK_EQ(stat_of("c/f").st_blocks, 8);
	CHECK_EQ(pread(fd, data, 5, 4096), 5);
	CHECK_STR(data, "kept");
}

TEST(a_binary_file_obeys_the_trees_limits)
{
	static char data[3 * 4096];
	char *map;
	int fd;

	mount_at("c", "control,size=10k,max_value=16k");
	make_binary("c/f", MIB);
	fd = OK(open("c/f", O_RDWR));
	CHECK_EQ(write(fd, data, sizeof(data)), sizeof(data));
	FAILS(pwrite(fd, memset(data, 1, sizeof(data)), sizeof(data), 0), ENOSPC);
	CHECK_STR(get("c/f"), "");
	map = map_shared("c/f", MIB);
	CHECK(!faults(map) && !faults(map + 4096) && faults(map + 8192));
	FAILS(ftruncate(fd, 2LL << 40), EFBIG);
	FAILS(try_mark("c/f", "binary", NULL), EFBIG);
	OK(getxattr("c/f", REVFS_MARK_BINARY, NULL, 0));
	OK(ftruncate(fd, 0));
	put("c/text", fmt("%8000s", ""));
	FAILS(try_mark("c/text", "binary", "1"), ENOSPC);
	FAILS(getxattr("c/text", REVFS_MARK_BINARY, NULL, 0), ENODATA);
	CHECK_EQ(strlen(get("c/text")), 8000);
}
