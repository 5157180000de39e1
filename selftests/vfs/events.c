// SPDX-License-Identifier: GPL-2.0
/* poll, inotify and fanotify. */
#include <poll.h>
#include <sys/fanotify.h>
#include <sys/inotify.h>
#include <sys/xattr.h>

#include "lib/provider.h"

static bool await(int fd, short events)
{
	struct pollfd request = { .fd = fd, .events = events };

	return OK(poll(&request, 1, 20000));
}

static int acknowledged;

static void write_when_read(__attribute__((unused)) int id)
{
	static int written;

	if (__atomic_load_n(&acknowledged, __ATOMIC_SEQ_CST) == written) {
		written++;
		put("f", fmt("%d", written));
		put("b/f", fmt("%d", written));
	}
}

/* The writer waits for the reader, so one lost wake-up stops both. */
TEST(no_wake_up_is_lost_between_read_and_poll)
{
	int fds[2];

	puppet_start();
	k_create("f", PUPPET_U32, "");
	put("f", "0");
	fds[0] = OK(open("f", O_RDONLY));
	fds[1] = OK(open("a/f", O_RDONLY));
	FOR_EACH(fd, fds)
		CHECK_EQ(poll_now(*fd), POLLIN);
	crowd_start(1, write_when_read);
	do {
		FOR_EACH(fd, fds) {
			while (atoi(get_fd(*fd)) == acknowledged)
				CHECK(await(*fd, POLLPRI));
		}
		__atomic_add_fetch(&acknowledged, 1, __ATOMIC_SEQ_CST);
	} while (time_left());
	crowd_stop();
}

static void *storm(void *count)
{
	return (void *)k_set(STORM, "f", (long)count);
}

TEST(a_storm_from_interrupts_ends_with_an_event)
{
	long count = scaled(2000, 200000);
	pthread_t thread;
	int fd, inotify;

	puppet_start();
	k_create("f", PUPPET_U32, "");
	fd = OK(open("a/f", O_RDONLY));
	inotify = watch(-1, "a/f");
	CHECK(!exists("a/missing"));
	thread = spawn(storm, (void *)count);
	/* Walks that stay in RCU mode cannot have waited for anything. */
	while (atol(get_fd(fd)) < count) {
		CHECK(is_cached("a/f", 0) && is_cached("a/missing", ENOENT));
		CHECK(await(inotify, POLLIN));
		watched(inotify);
	}
	join(thread);
}

TEST(kernel_changes_reach_inotify_with_caches_dropped)
{
	int dir, file, fd;
	struct stat st;

	puppet_start();
	k_mkdir("d");
	dir = watch(-1, "a/d");
	drop_caches();
	k_text("d/f", "");
	k_do(NOTIFY, "d/f");
	EVENTUALLY(strstr(watched(dir), "modify:f"));
	k_text("d/g", "");
	file = watch(-1, "b/d/f");
	drop_caches();
	k_set(CHMOD, "d/f", 0600);
	k_move("d/f", "d/h");
	k_do(HIDE, "d/g");
	k_do(PUBLISH, "d/g");
	CHECK_STR(watched(dir), "create:g attrib:f from:f to:h delete:g create:g");
	CHECK_STR(watched(file), "attrib: move_self:");
	/* A worker tells the mounts one after the other, so wait for each. */
	k_do(NOTIFY, "d/h");
	EVENTUALLY(!strcmp(watched(dir), "modify:h"));
	EVENTUALLY(!strcmp(watched(file), "modify:"));

	fd = OK(open("a/d/g", O_PATH));
	watch(dir, "a/d/g");
	k_do(REMOVE, "d/g");
	CHECK(!fstat(fd, &st) && st.st_nlink == 0);
	close(fd);
	CHECK_STR(watched(dir), "delete:g attrib: delete_self: ignored:");
	k_do(REMOVE, "d");
	CHECK_STR(watched(dir), "delete:h delete_self: ignored:");
	CHECK_STR(watched(file), "attrib: delete_self: ignored:");
	EVENTUALLY(stats_of("a").nodes == 1);
}

TEST(the_watch_of_an_open_file_hears_of_its_removal_at_once)
{
	int inotify, fd;

	puppet_start();
	k_text("f", "");
	fd = OK(open("a/f", O_RDONLY));
	inotify = watch(-1, "a/f");
	k_do(REMOVE, "f");
	CHECK_STR(watched(inotify), "attrib:");
	close(fd);
	CHECK_STR(watched(inotify), "delete_self: ignored:");
}

TEST(a_users_change_is_told_once_in_every_mount)
{
	int fds[2];

	puppet_start();
	fds[0] = watch(-1, "a");
	fds[1] = watch(-1, "b");
	OK(mkdir("a/d", 0755));
	OK(chmod("a/d", 0700));
	OK(rename("a/d", "a/e"));
	OK(setxattr("a/e", "user.x", "", 0, 0));
	OK(rmdir("a/e"));
	FOR_EACH(fd, fds)
		CHECK_STR(watched(*fd), "create:d attrib:d from:d to:e attrib:e delete:e");
}

TEST(stored_values_reach_inotify)
{
	int dir = watch(-1, "."), fd;

	put("f", "1");
	CHECK_STR(watched(dir), "create:f modify:f");
	fd = OK(open("f", O_WRONLY | O_TRUNC));
	watched(dir);
	OK(inotify_add_watch(dir, ".", IN_MODIFY | IN_CLOSE_WRITE));
	close(fd);
	CHECK_STR(watched(dir), "modify:f close_write:f");
}

static uint64_t fanotify_events(int fd)
{
	char buf[4096] __attribute__((aligned(8)));
	struct fanotify_event_metadata *event = (void *)buf;
	uint64_t mask = 0;

	for (ssize_t len = OK(read(fd, buf, sizeof(buf))); FAN_EVENT_OK(event, len);
	     event = FAN_EVENT_NEXT(event, len))
		mask |= event->mask;
	return mask;
}

TEST(kernel_changes_reach_fanotify)
{
	uint64_t mask = FAN_CREATE | FAN_DELETE | FAN_MOVE | FAN_MODIFY | FAN_EVENT_ON_CHILD;
	int fd = OK(fanotify_init(FAN_REPORT_DFID_NAME, O_RDONLY));

	puppet_start();
	if (fanotify_mark(fd, FAN_MARK_ADD, mask, AT_FDCWD, "a") && errno == EOPNOTSUPP)
		skip("this kernel reports names only on filesystems with file handles");
	k_text("f", "");
	CHECK_EQ(fanotify_events(fd), FAN_CREATE);
	k_do(NOTIFY, "f");
	CHECK_EQ(fanotify_events(fd), FAN_MODIFY);
	k_move("f", "g");
	k_do(REMOVE, "g");
	CHECK_EQ(fanotify_events(fd), FAN_MOVE | FAN_DELETE);
}
