// SPDX-License-Identifier: GPL-2.0
/* Reading and writing values. What holds for both kinds is tried on "f" and on "a/f". */
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#include "lib/provider.h"

static const char *const both[] = { "f", "a/f" };
static char bytes[MIB + 1], got[MIB + 2];

static void start_both(const char *text)
{
	puppet_start();
	k_text("f", text);
	put("f", text);
}

static void *forbidden(void)
{
	return mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void put_bytes(const char *path, const char *data, size_t len)
{
	int fd = OK(open(path, O_WRONLY | O_TRUNC));

	CHECK_EQ(OK(write(fd, data, len)), len);
	close(fd);
}

static size_t read_all(int fd, char *buf, size_t step)
{
	size_t len = 0, n;

	while ((n = OK(read(fd, buf + len, step))))
		len += n;
	return len;
}

static void flip(int id)
{
	static __thread bool longer;

	longer = !longer;
	put(both[id], longer ? fmt("%0300d", 0) : "1111111111");
}

TEST(each_pass_reads_one_whole_version)
{
	static const size_t steps[] = { 1, 7, 4096 };
	int fds[2];

	start_both("1111111111");
	for (int i = 0; i < 2; i++)
		fds[i] = OK(open(both[i], O_RDONLY));
	crowd_start(2, flip);
	do {
		for (int i = 0; i < 6; i++) {
			OK(lseek(fds[i % 2], 0, SEEK_SET));
			got[read_all(fds[i % 2], got, steps[i / 2])] = '\0';
			CHECK_STR(got, *got == '0' ? fmt("%0300d", 0) : "1111111111");
		}
	} while (time_left());
	crowd_stop();
	for (int i = 0; i < 2; i++) {
		put(both[i], "fresh");
		CHECK_STR(get_fd(fds[i]), "fresh");
	}
}

static int shared_fd;

static void pread_shared(int id)
{
	char text[400];
	ssize_t len = OK(pread(shared_fd, text, sizeof(text), id));

	CHECK(len + id == 300 || len + id == 10);
	CHECK(!memchr(text, len + id == 300 ? '1' : '0', len));
}

TEST(threads_can_share_an_open_file)
{
	start_both("1111111111");
	crowd_start(2, flip);
	FOR_EACH(path, both) {
		shared_fd = OK(open(*path, O_RDONLY));
		crowd_start(3, pread_shared);
		usleep(500000);
		crowd_stop();
		crowd_start(2, flip);
	}
	crowd_stop();
}

TEST(values_of_any_size_are_whole)
{
	static const size_t sizes[] = { 0, 1, 128, 129, 4095, 4096, 4097, MIB };

	start_both("");
	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = i % 251;
	FOR_EACH(path, both) {
		FOR_EACH(size, sizes) {
			int fd = OK(open(*path, O_RDONLY));

			context("%s, %zu bytes", *path, *size);
			put_bytes(*path, bytes, *size);
			CHECK_EQ(read_all(fd, got, 65536), *size);
			CHECK(!memcmp(got, bytes, *size));
			CHECK_EQ(stat_of(*path).st_size, path == both ? *size : 4096);
			close(fd);
		}
	}
}

TEST(one_write_is_one_store)
{
	struct iovec parts[] = { { "0", 1 }, { "\n", 1 } };
	int fd;

	start_both("old");
	fd = OK(open("a/f", O_RDWR));
	get_fd(fd);
	CHECK_EQ(writev(fd, parts, 2), 2);
	CHECK_EQ(k_count(STORES), 1);
	CHECK_EQ(pread(fd, got, 9, 1), 1);
	FAILS(write(fd, bytes, MIB + 1), EFBIG);
	FAILS(write(fd, forbidden(), 1), EFAULT);
	CHECK_EQ(write(fd, "", 0), 0);
	CHECK_EQ(k_count(STORES), 1);
	k_set(FAIL, "", EDOM);
	FAILS(write(fd, "1", 1), EDOM);
	FAILS(pread(fd, got, 1, 0), EDOM);
	k_set(FAIL, "", 0);
	k_set(CHMOD, "f", 0444);
	FAILS(open("a/f", O_WRONLY), EACCES);
	CHECK_STR(get_fd(fd), "0\n");
}

TEST(a_typed_value_takes_a_final_nul_but_no_text_after_it)
{
	int fd;

	puppet_start();
	k_create("n", PUPPET_U32, "");
	fd = OK(open("a/n", O_WRONLY));
	CHECK_EQ(write(fd, "5", 2), 2);
	FAILS(write(fd, "6\0007", 3), EINVAL);
	CHECK_EQ(sh("test $(cat b/n) = 5 && echo 8 >b/n"), 0);
	CHECK_STR(get("a/n"), "8\n");
}

TEST(copying_gives_the_bytes_or_an_error)
{
	const char *text = strdup(fmt("%05000d", 5));
	int pipes[2];

	start_both(fmt("%.200s", text));
	k_text("out", "");
	OK(pipe(pipes));
	FOR_EACH(path, both) {
		int in, out = OK(creat("out", 0644));
		ssize_t copied;

		put(*path, text);
		in = OK(open(*path, O_RDONLY));
		CHECK_EQ(sendfile(out, in, &(off_t){ 0 }, MIB), 5000);
		CHECK_STR(get("out"), text);
		CHECK_EQ(splice(in, &(loff_t){ 0 }, pipes[1], NULL, 8192, 0), 5000);
		CHECK_EQ(splice(pipes[0], NULL, OK(open("a/out", O_WRONLY)), NULL, 8192, 0), 5000);
		CHECK_STR(get("a/out"), text);
		copied = copy_file_range(in, NULL, OK(creat("out", 0644)), NULL, MIB, 0);
		CHECK_EQ(copied, path == both ? 5000 : -1);
		CHECK_EQ(sh("/usr/bin/cp %s /tmp/copy", *path), 0);
		CHECK_STR(get("/tmp/copy"), text);
	}
	FAILS(copy_file_range(OK(open("a/f", O_RDONLY)), NULL, OK(open("a/out", O_WRONLY)), NULL, 9,
			      0),
	      EOPNOTSUPP);
}

static void *read_into(void *page)
{
	return (void *)read(shared_fd, page, 4096);
}

TEST(a_stalled_reader_blocks_no_write_or_removal)
{
	start_both("");
	FOR_EACH(path, both) {
		struct stall stall = stall_begin();
		pthread_t reader;

		put(*path, fmt("%0300d", 1));
		shared_fd = OK(open(*path, O_RDWR));
		reader = spawn(read_into, stall.page);
		stall_await_fault(&stall);
		put(*path, "2");
		CHECK_STR(get_fd(shared_fd), "2");
		OK(path == both ? unlink("f") : puppet(PUPPET_REMOVE, "f", 0, ""));
		stall_end(&stall);
		CHECK_EQ(join(reader), 300);
		CHECK_STR(stall.page, fmt("%0300d", 1));
	}
}

TEST(a_bad_read_buffer_is_efault)
{
	start_both("1");
	FOR_EACH(path, both) {
		int fd = OK(open(*path, O_RDONLY));

		FAILS(read(fd, forbidden(), 1), EFAULT);
		CHECK_EQ(read(fd, got, 0), 0);
	}
}

static void read_a_number(int id)
{
	const char *text = get("f");

	CHECK(!strcmp(text, "5\n") || !strcmp(text, "12345\n"));
	/* A cold lookup is what races with the rename. */
	if (!id && !random_below(50))
		drop_caches();
}

TEST(readers_never_see_a_shells_empty_file)
{
	put("f", "5\n");
	crowd_start(2, read_a_number);
	CHECK_EQ(sh("for i in $(seq %ld); do echo 12345 >f; echo 5 >f; done", scaled(200, 5000)),
		 0);
	crowd_stop();
}

TEST(rename_over_never_shows_the_old_file_or_none)
{
	long changes = 0;

	put("f", "5\n");
	crowd_start(3, read_a_number);
	do {
		const char *text = changes++ & 1 ? "5\n" : "12345\n";

		put("tmp", text);
		OK(rename("tmp", "f"));
		CHECK_STR(get("f"), text);
	} while (time_left());
	crowd_stop();
	count_changes(changes);
}

TEST(an_unlinked_value_stays_readable)
{
	int fd;

	put("f", "kept");
	fd = OK(open("f", O_RDWR));
	OK(unlink("f"));
	CHECK_STR(get_fd(fd), "kept");
	OK(pwrite(fd, "!", 1, 4));
	CHECK_STR(get_fd(fd), "kept!");
	CHECK(poll_now(fd) & POLLERR);
}

TEST(ftruncate_ends_a_pending_o_trunc)
{
	int fd;

	put("f", "old");
	fd = OK(open("f", O_RDWR | O_TRUNC | O_APPEND));
	OK(ftruncate(fd, 2));
	OK(write(fd, "x", 1));
	close(fd);
	CHECK_EQ(read(OK(open("f", O_RDONLY)), got, 9), 3);
	CHECK(!memcmp(got, "\0\0x", 3));
	OK(open("f", O_RDONLY | O_TRUNC));
	CHECK_EQ(stat_of("f").st_size, 0);
}

TEST(a_refused_write_leaves_the_value)
{
	struct rlimit limit = { 10, 10 };
	int fd;

	put("f", "old");
	fd = OK(open("f", O_WRONLY | O_TRUNC));
	FAILS(pwrite(fd, "x", 1, 1LL << 40), EFBIG);
	FAILS(write(fd, forbidden(), 1), EFAULT);
	signal(SIGXFSZ, SIG_IGN);
	OK(setrlimit(RLIMIT_FSIZE, &limit));
	FAILS(write(fd, bytes, 11), EFBIG);
	close(fd);
	CHECK_STR(get("f"), "old");
}

/* The suite lockdown tries such a file in a kernel that is locked down. */
TEST(a_providers_text_has_a_pages_size_and_is_not_limited_or_locked_down)
{
	puppet_start();
	k_create("f", PUPPET_SECRET, "key");
	CHECK_STR(get("a/f"), "key");
	CHECK_EQ(stat_of("a/f").st_size, 4096);
	CHECK(!stats_of("a").max_nodes && !stats_of("a").max_bytes && !stats_of("a").max_value);
}

TEST(a_list_is_read_whole_in_any_steps)
{
	puppet_start();
	k_create("list", PUPPET_LIST, "");
	CHECK_EQ(sh("seq 0 %d >want && dd if=a/list bs=77 status=none | cmp - want",
		    PUPPET_LIST_LENGTH - 1), 0);
	put("a/list", "x");
	CHECK_EQ(k_count(STORES), 1);
}

TEST(a_read_that_does_not_continue_the_last_takes_the_present_version)
{
	static const char *const paths[] = { "f", "a/f" };

	puppet_start();
	k_text("f", "");
	FOR_EACH(path, paths) {
		char bytes[4] = "";
		int fd;

		context("%s", *path);
		put(*path, "..old..");
		fd = OK(open(*path, O_RDONLY));
		OK(pread(fd, bytes, 3, 2));
		put(*path, "..new.!");
		OK(pread(fd, bytes, 3, 2));
		CHECK_STR(bytes, "new");
		put(*path, "..3rd??");
		CHECK(pread(fd, bytes, 3, 5) == 2 && !memcmp(bytes, ".!", 2));
		CHECK_EQ(pread(fd, bytes, 3, 9), 0);
		put(*path, ".........end");
		CHECK_EQ(pread(fd, bytes, 3, 9), 3);
	}
}
