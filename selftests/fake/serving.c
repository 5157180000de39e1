// SPDX-License-Identifier: GPL-2.0
/* The server's protocol. The control tree on c has the files f and plain; v is its view. */
#include <poll.h>
#include <signal.h>
#include <sys/sendfile.h>
#include <sys/uio.h>

#include "lib/bulk.h"
#include "lib/mounts.h"

#define BOTH (REVFS_CALL_READ | REVFS_CALL_WRITE)

static int server;
static char last_read[64];

static void set_up(void)
{
	mount_control();
	CHECK_EQ(sh("echo old | tee c/f >c/plain"), 0);
	server = open_server("c");
	OK(try_serve(server, "c/f", BOTH, 77));
}

static void *read_f(void *unused)
{
	char *text = try_get("/mnt/v/f");

	snprintf(last_read, sizeof(last_read), "%s", text ?: "");
	return text ? unused : (void *)(long)errno;
}

static void *write_f(void *text)
{
	return (void *)(long)ERRNO(try_put("/mnt/v/f", text));
}

static void await_request(void)
{
	EVENTUALLY(poll_now(server) & POLLIN);
}

TEST(a_write_returns_when_the_server_has_accepted_or_refused_it)
{
	struct revfs_reply keep = { .flags = REVFS_REPLY_KEEP };
	struct server_request request;
	pthread_t writer;

	set_up();
	writer = spawn(write_f, "3");
	request = next_request(server);
	CHECK(request.head.type == REVFS_CALL_WRITE && request.head.cookie == 77);
	CHECK_STR((char *)&request + request.head.data_offset, "3");
	OK(mkdir("c/virtfn0", 0755));
	CHECK(is_running(writer));
	CHECK_STR(get("c/f"), "old\n");
	OK(try_reply(server, request.head.id, 0, ""));
	CHECK_STR(get("c/f"), "3\n");
	CHECK_EQ(join(writer), 0);

	writer = spawn(write_f, "99");
	OK(try_reply(server, next_request(server).head.id, ERANGE, ""));
	CHECK_EQ(join(writer), ERANGE);
	writer = spawn(write_f, "4");
	keep.id = next_request(server).head.id;
	OK(write(server, &keep, sizeof(keep)));
	CHECK_EQ(join(writer), 0);
	CHECK_STR(get("c/f"), "3\n");
}

static void cat_f(void)
{
	CHECK_EQ(sh("dd if=v/f of=out bs=1 2>/dev/null"), 0);
}

TEST(one_request_serves_a_whole_pass_of_reads)
{
	pid_t reader;

	set_up();
	for (int i = 0; i < 2; i++) {
		reader = fork_to(cat_f);
		OK(try_reply(server, next_request(server).head.id, 0, fmt("count %d", i)));
		CHECK_EQ(wait_for(reader), 0);
		CHECK_STR(get("out"), fmt("count %d", i));
	}
	CHECK_STR(get("c/f"), "old\n");
}

static void use_a_register(void)
{
	int fd = OK(open("v/f", O_RDWR));
	char got[16] = "";

	CHECK_EQ(pread(fd, got, 10, 252), 2);
	CHECK_STR(got, "ab");
	CHECK_EQ(pread(fd, got, 10, 256), 0);
	CHECK_EQ(pwrite(fd, "xyz", 3, 254), 2);
}

TEST(a_binary_request_has_its_offset)
{
	struct revfs_request head;
	char got[3] = "";
	pid_t client;

	set_up();
	make_binary("c/f", 256);
	client = fork_to(use_a_register);
	head = next_request(server).head;
	CHECK(head.flags == REVFS_REQUEST_BINARY && head.offset == 252 && head.len == 4);
	FAILS(try_reply(server, head.id, 0, "abcde"), EFBIG);
	OK(try_reply(server, head.id, 0, "ab"));
	head = next_request(server).head;
	CHECK(head.type == REVFS_CALL_WRITE && head.offset == 254 && head.len == 2);
	OK(try_reply(server, head.id, 0, ""));
	CHECK_EQ(wait_for(client), 0);
	CHECK_EQ(pread(OK(open("c/f", O_RDONLY)), got, 3, 254), 2);
	CHECK_STR(got, "xy");
}

static int shared_fd;

static void read_shared(void)
{
	_exit(ERRNO(read(shared_fd, sink, 8)));
}

TEST(a_stuck_server_holds_up_nothing_else_and_its_callers_can_be_killed)
{
	pid_t first, second;
	__u64 id;

	set_up();
	shared_fd = OK(open("v/f", O_RDONLY));
	first = fork_to(read_shared);
	id = next_request(server).head.id;
	/* This one shares the descriptor, and so its position. */
	second = fork_to(read_shared);
	await_request();
	put("v/plain", "new");
	put("c/f", "set meanwhile");
	OK(chmod("v/f", 0444));
	OK(umount("c"));
	kill(second, SIGKILL);
	CHECK_EQ(wait_for(second), 128 + SIGKILL);
	CHECK(!(poll_now(server) & POLLIN));
	kill(first, SIGKILL);
	CHECK_EQ(wait_for(first), 128 + SIGKILL);
	FAILS(try_reply(server, id, 0, "late"), ENOENT);
	close(shared_fd);
	OK(umount("v"));
	CHECK(poll_now(server) & POLLHUP);
	CHECK_EQ(read(server, sink, REVFS_REQUEST_MAX), 0);
}

static void ignore(int signal)
{
	(void)signal;
}

TEST(a_signal_that_is_handled_does_not_repeat_a_write)
{
	pthread_t writer;
	__u64 id;

	set_up();
	signal(SIGURG, ignore);
	writer = spawn(write_f, "1");
	id = next_request(server).head.id;
	pthread_kill(writer, SIGURG);
	CHECK(is_running(writer) && !(poll_now(server) & POLLIN));
	OK(try_reply(server, id, 0, ""));
	CHECK_EQ(join(writer), 0);
}

TEST(a_dead_servers_calls_fail_until_its_files_are_served_again_or_given_back)
{
	pthread_t taken, queued;

	set_up();
	taken = spawn(write_f, "1");
	next_request(server);
	queued = spawn(read_f, NULL);
	await_request();
	close(server);
	CHECK_EQ(join(taken), EIO);
	CHECK_EQ(join(queued), EIO);
	CHECK_EQ((long)read_f(NULL), EIO);
	CHECK_EQ((long)write_f("2"), EIO);
	CHECK_STR(get("c/f"), "old\n");
	CHECK_EQ(bulk_find(bulk_scan("v", REVFS_BULK_VALUES, 4096), "f")->error, EIO);

	/* A new server of the reads does not let the writes through. */
	server = open_server("c");
	OK(try_serve(server, "c/f", REVFS_CALL_READ, 0));
	queued = spawn(read_f, NULL);
	OK(try_reply(server, next_request(server).head.id, 0, "again"));
	CHECK_EQ(join(queued), 0);
	CHECK_EQ((long)write_f("2"), EIO);
	OK(try_serve(server, "c/f", 0, 0));
	put("v/f", "3");
	CHECK_STR(get("v/f"), "3\n");
}

TEST(a_server_can_give_all_its_files_back_at_once)
{
	pthread_t queued;

	set_up();
	OK(try_serve(server, "c/plain", REVFS_CALL_WRITE, 0));
	queued = spawn(write_f, "1");
	await_request();
	OK(ioctl(server, REVFS_IOC_GIVE_BACK));
	OK(try_reply(server, next_request(server).head.id, ERANGE, ""));
	CHECK_EQ(join(queued), ERANGE);
	CHECK_EQ(read(server, sink, REVFS_REQUEST_MAX), 0);
	close(server);
	put("v/plain", "2");
	CHECK_STR(get("v/f"), "old\n");
}

TEST(a_value_that_the_server_has_set_stays_when_it_accepts_the_write)
{
	static const struct { const char *command, *value; } rows[] = {
		{ "echo new >c/f", "new\n" },
		{ "echo old >c/f", "old\n" },
		{ "echo more >>c/f", "old\nmore\n" },
		{ "printf O 1<>c/f", "Old\n" },
		{ ": >c/f", "" },
		{ "chmod 600 c/f; setfattr -n user.revfs.read_errno -v 5 c/f", "raw\n" },
	};

	set_up();
	FOR_EACH(row, rows) {
		pthread_t writer;
		__u64 id;

		context("%s", row->command);
		put("c/f", "old\n");
		writer = spawn(write_f, "raw");
		id = next_request(server).head.id;
		CHECK_EQ(sh("%s", row->command), 0);
		OK(try_reply(server, id, 0, ""));
		CHECK_EQ(join(writer), 0);
		CHECK_STR(get("c/f"), row->value);
	}
}

TEST(a_servers_value_overrides_only_the_writes_that_it_has_read)
{
	pthread_t first, second;
	__u64 ids[2];

	set_up();
	first = spawn(write_f, "1");
	ids[0] = next_request(server).head.id;
	second = spawn(write_f, "2");
	await_request();
	put("c/f", "one\n");
	ids[1] = next_request(server).head.id;
	OK(try_reply(server, ids[0], 0, ""));
	CHECK_STR(get("c/f"), "one\n");
	OK(try_reply(server, ids[1], 0, ""));
	CHECK_STR(get("c/f"), "2\n");
	CHECK(!join(first) && !join(second));
}

static void write_a_register(void)
{
	CHECK_EQ(pwrite(OK(open("v/f", O_WRONLY)), "abcde", 5, 2), 5);
}

TEST(in_a_binary_file_the_servers_bytes_stay_and_the_rest_are_stored)
{
	pid_t client;
	__u64 id;
	int fd;

	set_up();
	put("c/f", "..........");
	mark("c/f", "binary", "1");
	fd = OK(open("c/f", O_WRONLY));
	client = fork_to(write_a_register);
	id = next_request(server).head.id;
	OK(pwrite(fd, "XY", 2, 1));
	OK(pwrite(fd, ".", 1, 4));
	OK(pwrite(fd, "Z", 1, 9));
	OK(try_reply(server, id, 0, ""));
	CHECK_EQ(wait_for(client), 0);
	CHECK_STR(get("c/f"), ".XYb.de..Z");
}

TEST(a_server_may_remove_the_file_that_it_is_asked_about)
{
	pthread_t taken, queued;
	int removed;
	__u64 id;

	set_up();
	removed = OK(open("c/f", O_PATH));
	taken = spawn(write_f, "1");
	id = next_request(server).head.id;
	queued = spawn(read_f, NULL);
	await_request();
	OK(unlink("c/f"));
	CHECK_EQ(join(queued), ENODEV);
	OK(try_reply(server, id, 0, ""));
	CHECK_EQ(join(taken), 0);
	FAILS(ioctl(server, REVFS_IOC_SERVE, &((struct revfs_serve){ removed, BOTH, 0 })), ENOENT);
}

TEST(reads_and_writes_can_have_different_servers)
{
	pthread_t reader;
	int other;

	set_up();
	other = open_server("c");
	FAILS(try_serve(other, "c/f", REVFS_CALL_READ, 1), EBUSY);
	OK(try_serve(server, "c/f", REVFS_CALL_WRITE, 77));
	CHECK_STR(get("v/f"), "old\n");
	OK(try_serve(other, "c/f", REVFS_CALL_READ, 1));
	OK(try_serve(server, "c/f", 0, 0));
	put("v/f", "unserved");
	reader = spawn(read_f, NULL);
	OK(try_reply(other, next_request(other).head.id, 0, ""));
	CHECK_EQ(join(reader), 0);
	CHECK_STR(last_read, "");
}

TEST(a_bad_read_or_reply_loses_no_request)
{
	struct revfs_reply reply = { .flags = 2 };
	pthread_t reader;

	set_up();
	OK(fcntl(server, F_SETFL, O_NONBLOCK));
	FAILS(read(server, sink, REVFS_REQUEST_MAX), EAGAIN);
	reader = spawn(read_f, NULL);
	await_request();
	FAILS(read(server, sink, 64), EINVAL);
	FAILS(read(server, mmap(NULL, 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 8192),
	      EFAULT);
	reply.id = next_request(server).head.id;
	FAILS(write(server, &reply, sizeof(reply) - 1), EINVAL);
	FAILS(write(server, &reply, sizeof(reply)), EINVAL);
	FAILS(try_reply(server, reply.id, 512, ""), EINVAL);
	FAILS(try_reply(server, reply.id, EIO, "and a value"), EINVAL);
	FAILS(try_reply(server, reply.id + 1, 0, ""), ENOENT);
	FAILS(write(server, calloc(1, MIB), MIB), EFBIG);
	OK(try_reply(server, reply.id, 0, "at last"));
	CHECK_EQ(join(reader), 0);
	CHECK_STR(last_read, "at last");
}

TEST(no_call_waits_for_a_server_under_a_pipes_lock)
{
	int ends[2];

	set_up();
	OK(pipe(ends));
	FAILS(sendfile(ends[1], OK(open("v/f", O_RDONLY)), NULL, 10), EINVAL);
	CHECK_EQ(sendfile(ends[1], OK(open("v/plain", O_RDONLY)), NULL, 10), 4);
	FAILS(splice(ends[0], NULL, OK(open("v/f", O_WRONLY)), NULL, 4, 0), EINVAL);
}

static void serve_as_nobody(void)
{
	become_nobody();
	FAILS(try_serve(open_server("c"), "c/plain", BOTH, 0), EPERM);
}

TEST(only_the_owner_serves_a_file_and_only_through_the_control_mount)
{
	set_up();
	IN_CHILD(serve_as_nobody);
	mount_at("other", "control");
	put("other/f", "");
	put("private", "");
	FAILS(try_serve(server, "other/f", BOTH, 0), EXDEV);
	FAILS(try_serve(server, "private", BOTH, 0), EINVAL);
	FAILS(try_serve(server, "v/plain", BOTH, 0), EINVAL);
	FAILS(try_serve(server, "c", BOTH, 0), EINVAL);
	FAILS(try_serve(server, "c/plain", 4, 0), EINVAL);
	OK(mount(NULL, "c", NULL, MS_REMOUNT | MS_BIND | MS_RDONLY, NULL));
	FAILS(try_serve(server, "c/plain", BOTH, 0), EROFS);
	FAILS(ioctl(server, REVFS_IOC_SERVE, &((struct revfs_serve){ -1, BOTH, 0 })), EBADF);
	FAILS(ioctl(server, REVFS_IOC_STATS, NULL), ENOTTY);
	FAILS(ioctl(OK(open("v", O_RDONLY)), REVFS_IOC_OPEN_SERVER,
		    &(struct revfs_open_server){ 0 }), EINVAL);
}
