// SPDX-License-Identifier: GPL-2.0
/* io_uring and AIO, which only Debian's own kernel has. Each test runs on every engine. */
#include <glob.h>
#include <poll.h>

#include "lib/async.h"
#include "lib/mounts.h"
#include "lib/provider.h"
#include "lib/set.h"

#define LONG_VALUE (3 * 4096 + 5)

static enum engine engine;
static struct queue *queue;

/* The same three files in every test. */
static const struct file {
	const char *path;
	const char *top;	/* what the puppet removes to take it away; NULL if it is stored */
} files[] = {
	{ "a/text", "text" },
	{ "a/object/x", "object" },
	{ "stored", NULL },
};

static void on_each_engine(void (*test)(void))
{
	puppet_start();
	for (engine = 0; engine < ENGINES; engine++) {
		k_text("text", "1111\n");
		k_object("object", "");
		put("a/object/x", "1111\n");
		put("stored", "1111\n");
		queue = queue_open(engine);
		test();
		queue_close(queue);
		puppet(PUPPET_REMOVE, "text", 0, "");
		puppet(PUPPET_REMOVE, "object", 0, "");
	}
}

static int open_file(const char *path, int flags)
{
	context("engine %d, %s", engine, path);
	return OK(open(path, flags));
}

static long transfer(int op, int fd, const void *buf, size_t len, off_t pos)
{
	struct request request = { .op = op, .fd = fd, .buf = (void *)buf, .len = len, .pos = pos };

	return queue_run(queue, &request);
}

static const char *read_at(int fd, size_t len, off_t pos)
{
	char *text = fmt("%s", "");
	long got = transfer(REQUEST_READ, fd, text, len, pos);

	if (got < 0)
		FAIL("a read gave %ld", got);
	text[got] = '\0';
	return text;
}

static void read_and_write(void)
{
	FOR_EACH(file, files) {
		int fd = open_file(file->path, O_RDWR);

		CHECK_STR(read_at(fd, 100, 0), "1111\n");
		CHECK_STR(read_at(fd, 100, 5), "");
		CHECK_EQ(transfer(REQUEST_WRITE, fd, "22222\n", 6, 0), 6);
		CHECK_STR(get(file->path), "22222\n");
		CHECK_STR(read_at(fd, 100, 0), "22222\n");
		close(fd);
	}
}

TEST(reads_and_writes_agree_with_the_system_calls)
{
	on_each_engine(read_and_write);
}

static void fail_in_callbacks(void)
{
	int text = open_file("a/text", O_RDWR), field = open_file("a/object/x", O_RDWR);
	long stores = k_count(STORES);
	char buf[8];

	CHECK_EQ(transfer(REQUEST_WRITE, field, "no", 2, 0), -EINVAL);
	k_set(FAIL, "", EDOM);
	CHECK_EQ(transfer(REQUEST_READ, text, buf, sizeof(buf), 0), -EDOM);
	CHECK_EQ(transfer(REQUEST_WRITE, text, "2", 1, 0), -EDOM);
	k_set(FAIL, "", 0);
	CHECK_EQ(k_count(STORES), stores + 1);
}

TEST(a_providers_error_is_the_result_and_the_store_runs_once)
{
	on_each_engine(fail_in_callbacks);
}

static void read_in_pieces(void)
{
	FOR_EACH(file, files) {
		int fd = open_file(file->path, O_RDONLY);

		CHECK_STR(read_at(fd, 2, 0), "11");
		put(file->path, "22222\n");
		CHECK_STR(read_at(fd, 100, 2), "11\n");
		CHECK_STR(read_at(fd, 100, 0), "22222\n");
		close(fd);
	}
}

TEST(a_pass_in_pieces_reads_one_version)
{
	on_each_engine(read_in_pieces);
}

/* Even requests write a value of one letter, and odd ones read. */
static void race_on(const char *path)
{
	static char bufs[QUEUE_DEPTH][LONG_VALUE];
	struct request requests[QUEUE_DEPTH];
	int fd = open_file(path, O_RDWR);

	for (int i = 0; i < QUEUE_DEPTH; i++) {
		requests[i] = (struct request){
			.op = i % 2 ? REQUEST_READ : REQUEST_WRITE, .fd = fd,
			.buf = memset(bufs[i], 'a' + i, LONG_VALUE), .len = LONG_VALUE,
		};
	}
	CHECK_EQ(queue_run(queue, requests), LONG_VALUE);
	for (int round = 0; round < 20; round++) {
		queue_submit(queue, requests, QUEUE_DEPTH);
		for (int i = 0; i < QUEUE_DEPTH; i++) {
			CHECK_EQ(queue_await(queue, &requests[i]), LONG_VALUE);
			CHECK((bufs[i][0] - 'a') % 2 == 0);
			CHECK(!memcmp(bufs[i], bufs[i] + 1, LONG_VALUE - 1));
		}
	}
	close(fd);
}

static void race_reads_with_writes(void)
{
	race_on("a/text");
	race_on("stored");
}

TEST(reads_in_flight_beside_writes_are_whole)
{
	on_each_engine(race_reads_with_writes);
}

static void start_poll(struct request *poll, const char *path)
{
	*poll = (struct request){
		.op = REQUEST_POLL, .fd = open_file(path, O_RDONLY), .events = POLLPRI,
	};
	get_fd(poll->fd);
	queue_submit(queue, poll, 1);
	CHECK(queue_is_pending(queue, poll));
}

/* A wake-up carries no events, so the result is what the file's own poll then gives. */
static void await_poll(struct request *poll)
{
	CHECK(queue_await(queue, poll) > 0);
	CHECK(poll->result & POLLPRI);
}

static void poll_for_changes(void)
{
	struct request poll;

	FOR_EACH(file, files) {
		start_poll(&poll, file->path);
		put(file->path, "2\n");
		/* A store callback's write wakes nobody unless the provider says so. */
		if (file == files)
			k_do(NOTIFY, "text");
		await_poll(&poll);
		CHECK_STR(read_at(poll.fd, 100, 0), "2\n");
		CHECK(!(poll_now(poll.fd) & POLLPRI));
		close(poll.fd);
	}
	start_poll(&poll, "a/object/x");
	OK(puppet(PUPPET_NOTIFY_FIELD, "object", 0, "x"));
	await_poll(&poll);
}

TEST(a_poll_completes_at_a_change_and_not_before)
{
	on_each_engine(poll_for_changes);
}

static void remove_under_polls(void)
{
	struct request poll;
	char buf[8];

	FOR_EACH(file, files) {
		start_poll(&poll, file->path);
		if (file->top)
			k_do(REMOVE, file->top);
		else
			OK(unlink(file->path));
		await_poll(&poll);
		/* An unlinked stored file can still be read, as on tmpfs. */
		CHECK_EQ(transfer(REQUEST_READ, poll.fd, buf, sizeof(buf), 0),
			 file->top ? -ENODEV : 5);
		close(poll.fd);
	}
}

TEST(removal_completes_a_poll)
{
	on_each_engine(remove_under_polls);
}

/* For spawn(), since the submission itself may block. */
static void *thread_run_read(void *path)
{
	char buf[8];
	int fd = open_file(path, O_RDONLY);
	long result = transfer(REQUEST_READ, fd, buf, sizeof(buf), 0);

	CHECK_EQ(transfer(REQUEST_READ, fd, buf, sizeof(buf), 0), -ENODEV);
	close(fd);
	return (void *)result;
}

static void remove_under_read(const char *path, const char *top, long length)
{
	pthread_t reader = gated(thread_run_read, (void *)path);
	pthread_t remover = spawn(thread_remove, (void *)top);

	EVENTUALLY(!exists(path));
	CHECK(is_running(remover));
	k_set(GATE, "", false);
	CHECK_EQ(join(remover), 0);
	CHECK_EQ(join(reader), length);
}

static void remove_under_reads(void)
{
	k_create("tracked", PUPPET_TRACKED, "abc");
	remove_under_read("a/tracked", "tracked", 3);
	CHECK_EQ(k_count(RELEASES), k_count(OPENS));
	remove_under_read("a/object/gated", "object", strlen("-5\n"));
}

TEST(removal_waits_for_a_read_in_flight)
{
	on_each_engine(remove_under_reads);
}

/* Not with sh(): its SIGCHLD would interrupt the wait. */
static bool a_thread_waits_for_an_event(void)
{
	bool found = false;
	glob_t stacks;

	CHECK_EQ(glob("/proc/self/task/*/stack", 0, NULL, &stacks), 0);
	for (char **path = stacks.gl_pathv; *path; path++)
		found |= !!strstr(try_get(*path) ?: "", "revfs_file_sleep");
	globfree(&stacks);
	return found;
}

static void remove_under_sleeper(void)
{
	pthread_t reader;

	k_create("blocking", PUPPET_BLOCKING, "");
	reader = spawn(thread_run_read, "a/blocking");
	EVENTUALLY(a_thread_waits_for_an_event());
	k_do(REMOVE, "blocking");
	CHECK_EQ(join(reader), -ENODEV);
}

TEST(removal_ends_a_read_that_waits_for_an_event)
{
	on_each_engine(remove_under_sleeper);
}

static void cancel_poll(void)
{
	struct request poll;

	k_create("tracked", PUPPET_TRACKED, "");
	start_poll(&poll, "a/tracked");
	close(poll.fd);
	CHECK_EQ(k_count(RELEASES), k_count(OPENS) - 1);
	queue_close(queue);
	queue = queue_open(engine);
	EVENTUALLY(k_count(RELEASES) == k_count(OPENS));
	k_do(REMOVE, "tracked");
}

TEST(a_request_keeps_its_file_open_until_it_is_cancelled)
{
	on_each_engine(cancel_poll);
}

static long read_sample(struct set *set, size_t size)
{
	set->sample = memset(realloc(set->sample, size), 0, size);
	return transfer(REQUEST_READ, set->fd, set->sample, size, 0);
}

static void read_a_set(void)
{
	struct set set = set_open("a");
	long got;

	put("a/object/x", "7");
	got = read_sample(&set, 4096);
	/* AIO takes only files that have ->read_iter(), and a set has ->read(). */
	if (engine == ENGINE_AIO) {
		CHECK_EQ(got, -EINVAL);
	} else {
		CHECK_EQ(got, set.sample->size);
		CHECK_STR(set_show(&set, "object/x"), "7\n");
		CHECK_STR(set_show(&set, "text"), "1111\n");
		CHECK_EQ(read_sample(&set, sizeof(*set.sample)), -ENOBUFS);
		k_do(REMOVE, "object");
		CHECK(read_sample(&set, 4096) > 0);
		CHECK_STR(set_show(&set, "object/x"), "gone");
	}
	set_close(&set);
}

TEST(io_uring_reads_a_set_and_aio_refuses_one)
{
	on_each_engine(read_a_set);
}

/* IMA appraises root's files, and could not read a served one. */
static void make_fake_file(void)
{
	mount_control();
	put("c/f", "");
	OK(chown("c/f", NOBODY, NOBODY));
}

static void *thread_answer_twice(void *server)
{
	for (int i = 0; i < 2; i++) {
		struct revfs_request head = next_request((long)server).head;

		OK(try_reply((long)server, head.id, 0,
			     head.type == REVFS_CALL_READ ? "served" : ""));
	}
	CHECK(!(poll_now((long)server) & POLLIN));
	return NULL;
}

static void use_a_served_file(void)
{
	long server = open_server("c");
	pthread_t answerer;
	int fd = OK(open("v/f", O_RDWR));

	OK(try_serve(server, "c/f", REVFS_CALL_READ | REVFS_CALL_WRITE, 0));
	answerer = spawn(thread_answer_twice, (void *)server);
	CHECK_STR(read_at(fd, 100, 0), "served");
	CHECK_EQ(transfer(REQUEST_WRITE, fd, fmt("%d", engine), 1, 0), 1);
	join(answerer);
	CHECK_STR(get("c/f"), fmt("%d\n", engine));
	close(server);
}

TEST(closing_a_ring_withdraws_its_request)
{
	struct request request = { .op = REQUEST_READ, .buf = sink, .len = 1 };
	int server;

	make_fake_file();
	server = open_server("c");
	OK(try_serve(server, "c/f", REVFS_CALL_READ, 0));
	request.fd = OK(open("v/f", O_RDONLY));
	queue = queue_open(ENGINE_URING_WORKER);
	queue_submit(queue, &request, 1);
	EVENTUALLY(poll_now(server) & POLLIN);
	queue_close(queue);
	EVENTUALLY(!(poll_now(server) & POLLIN));
}

TEST(a_server_is_asked_once_for_each_request)
{
	make_fake_file();
	on_each_engine(use_a_served_file);
}
