// SPDX-License-Identifier: GPL-2.0
/* An object's fields are files like any other, though most of them have no node. */
#include <poll.h>
#include <signal.h>
#include <sys/xattr.h>

#include "lib/bulk.h"
#include "lib/provider.h"

#define MIXED "gated label name quiet secret stats x"

static void start(void)
{
	puppet_start();
	k_object("o", "");
}

TEST(fields_have_nodes_only_while_they_are_cached)
{
	ino_t ino;

	start();
	CHECK_STR(listing("a/o"), MIXED);
	bulk_scan("a", REVFS_BULK_VALUES, 4096);
	/* The root, the object and its subdirectory. */
	CHECK_EQ(stats_of("a").nodes, 3);
	ino = stat_of("a/o/x").st_ino;
	CHECK(ino != stat_of("a/o/label").st_ino && ino != stat_of("a/o").st_ino);
	CHECK_EQ(stat_of("b/o/x").st_ino, ino);
	CHECK_EQ(stats_of("a").nodes, 5);
	CHECK(is_cached("a/o/x", 0));
	drop_caches();
	EVENTUALLY(stats_of("a").nodes == 3);
	CHECK_EQ(stat_of("a/o/x").st_ino, ino);
}

TEST(attributes_of_a_field_outlive_the_caches_and_a_hide)
{
	char value;

	start();
	OK(chmod("a/o/x", 0600));
	OK(chown("a/o/label", 7, 8));
	OK(setxattr("a/o/stats/count", "user.a", "1", 1, 0));
	k_set(CHMOD, "o/name", 0400);
	k_do(HIDE, "o");
	drop_caches();
	k_do(PUBLISH, "o");
	CHECK_EQ(stat_of("b/o/x").st_mode, S_IFREG | 0600);
	CHECK_EQ(stat_of("b/o/name").st_mode, S_IFREG | 0400);
	CHECK_EQ(stat_of("b/o/label").st_gid, 8);
	CHECK_EQ(getxattr("b/o/stats/count", "user.a", &value, 1), 1);
	CHECK_EQ(bulk_find(bulk_scan("a", 0, 4096), "o/label")->uid, 7);
	k_do(REMOVE, "o");
	EVENTUALLY(stats_of("a").nodes == 1);
}

TEST(ordinary_children_stand_beside_fields_but_cannot_take_their_names)
{
	start();
	k_text("o/extra", "1");
	OK(mkdir("a/o/made", 0755));
	CHECK_STR(listing("b/o"), "extra gated label made name quiet secret stats x");
	k_set(UPDATE, "o", PUPPET_OMIT_X);
	FAILS(puppet(PUPPET_CREATE, "o/x", PUPPET_TEXT, ""), EEXIST);
	FAILS(puppet(PUPPET_MOVE, "o/extra", 0, "o/label"), EEXIST);
	FAILS(mkdir("a/o/x", 0755), EEXIST);
}

TEST(the_parts_of_an_object_move_and_go_only_with_it)
{
	static const char *const parts[] = { "o/x", "o/stats", "o/stats/count" };
	int fd;

	start();
	FOR_EACH(part, parts) {
		context("%s", *part);
		FAILS(puppet(PUPPET_REMOVE, *part, 0, ""), EINVAL);
		FAILS(puppet(PUPPET_HIDE, *part, 0, ""), EINVAL);
		FAILS(puppet(PUPPET_MOVE, *part, 0, "elsewhere"), EINVAL);
		FAILS(rename(fmt("a/%s", *part), "a/elsewhere"), EPERM);
	}
	FAILS(rmdir("a/o/stats"), EPERM);
	fd = OK(open("a/o/stats/count", O_RDONLY));
	k_mkdir("d");
	k_move("o", "d/o");
	put("b/d/o/stats/count", "3");
	CHECK_STR(get_fd(fd), "3\n");
	OK(rmdir("b/d/o"));
	FAILS(read(fd, &fd, 1), ENODEV);
}

TEST(an_update_adds_drops_and_changes_fields_and_tells_watchers)
{
	int inotify, fd;

	start();
	inotify = watch(-1, "a/o");
	fd = OK(open("b/o/stats/count", O_RDONLY));
	k_set(UPDATE, "o", PUPPET_OMIT_X | PUPPET_OMIT_STATS);
	CHECK_STR(listing("a/o"), "gated label name quiet secret");
	CHECK(!exists("a/o/x") && !exists("b/o/stats/count"));
	CHECK_EQ(stat_of("a/o").st_nlink, 2);
	FAILS(read(fd, &fd, 1), ENODEV);
	k_set(UPDATE, "o", 0);
	CHECK_STR(get("b/o/stats/count"), "0\n");
	k_set(UPDATE, "o", PUPPET_READ_ONLY_X);
	CHECK_EQ(stat_of("a/o/x").st_mode, S_IFREG | 0444);
	CHECK_STR(watched(inotify), "delete:x delete:stats create:x create:stats attrib:x");
	FAILS(puppet(PUPPET_UPDATE, "o/stats", 0, ""), EINVAL);
}

TEST(a_field_is_notified_from_an_interrupt_with_or_without_a_node)
{
	pthread_t poller;
	int inotify;
	long fd;

	start();
	inotify = watch(-1, "b/o");
	OK(puppet(PUPPET_NOTIFY_FIELD, "o", 0, "label"));
	EVENTUALLY(!strcmp(watched(inotify), "modify:label"));
	fd = OK(open("a/o/x", O_RDONLY));
	poller = spawn(await_change, (void *)fd);
	OK(puppet(PUPPET_NOTIFY_FIELD, "o", 0, "no such field"));
	CHECK(is_running(poller));
	OK(puppet(PUPPET_NOTIFY_FIELD, "o", 0, "x"));
	CHECK(poll_now(fd) & POLLPRI);
	join(poller);
	CHECK_STR(get_fd(fd), "3\n");
	CHECK(!(poll_now(fd) & POLLPRI));
}

TEST(a_watcher_hears_of_the_removal_of_fields_that_have_no_node)
{
	int inotify;

	puppet_start();
	k_object("o", "x");
	inotify = watch(-1, "a/o");
	k_do(REMOVE, "o");
	CHECK_STR(watched(inotify), "delete:x delete_self: ignored:");
}

TEST(the_bulk_read_has_the_fields_and_refreshes_an_object_once)
{
	struct records records;

	start();
	put("a/o/label", "hello");
	records = bulk_scan("a", REVFS_BULK_VALUES, 4096);
	CHECK_EQ(k_count(REFRESHES), 1);
	CHECK_EQ(records.count, 10);
	CHECK_EQ(bulk_find(records, "o/quiet")->flags, REVFS_RECORD_NO_DUMP);
	FOR_EACH_RECORD(record, records) {
		const char *path = fmt("a/%s", record_path(record));

		context("%s", path);
		CHECK_EQ(record->ino, stat_of(path).st_ino);
		CHECK_EQ(record->mode, stat_of(path).st_mode);
		if (S_ISREG(record->mode) && !strstr(path, "quiet"))
			CHECK_STR(fmt("%.*s", record->value_len, record_value(record)), get(path));
	}
	/* Every record by itself, so that the scan resumes at each field. */
	CHECK_EQ(bulk_scan("a", REVFS_BULK_VALUES, 1).count, 10);
}

static void *thread_scan(void *dir)
{
	bulk_scan(dir, REVFS_BULK_VALUES, 4096);
	return NULL;
}

static void *thread_leave_out(void *path)
{
	return (void *)(long)ERRNO(puppet(PUPPET_UPDATE, path, PUPPET_OMIT_GATED, ""));
}

TEST(an_update_and_a_removal_wait_for_hooks_however_they_were_reached)
{
	puppet_start();
	for (int round = 0; round < 4; round++) {
		pthread_t reader, changer;

		context("round %d", round);
		k_object("o", "");
		reader = round & 1 ? gated(thread_scan, "a") : gated(thread_read, "a/o/gated");
		changer = spawn(round & 2 ? thread_remove : thread_leave_out, "o");
		EVENTUALLY(!exists("b/o/gated"));
		CHECK(is_running(changer));
		k_set(GATE, "", false);
		CHECK_EQ(join(reader), 0);
		CHECK_EQ(join(changer), 0);
		puppet(PUPPET_REMOVE, "o", 0, "");
	}
}

static pthread_barrier_t together;
static int first_fds[2];

static void *open_at_once(void *id)
{
	pthread_barrier_wait(&together);
	first_fds[(long)id] = OK(open(id ? "a/o/x" : "b/o/x", O_RDONLY));
	return NULL;
}

/* If they got a node each, a change of mode would show in only one of them. */
TEST(racing_first_lookups_get_one_node)
{
	pthread_barrier_init(&together, NULL, 2);
	puppet_start();
	do {
		pthread_t other;
		struct stat st;

		k_object("o", "x");
		CHECK(exists("a/o") && exists("b/o"));
		other = spawn(open_at_once, (void *)1);
		open_at_once(NULL);
		join(other);
		OK(fchmod(first_fds[0], 0600));
		CHECK(!fstat(first_fds[1], &st) && st.st_mode == (S_IFREG | 0600));
		close(first_fds[0]);
		close(first_fds[1]);
		k_do(REMOVE, "o");
	} while (time_left());
}

static void use_the_card(int id)
{
	static const char *const files[] = { "mtu", "vlans", "eeprom", "statistics/rx_bytes",
					     "queue0/state", "queue3/latency", "missing" };

	if (id == 0)
		sh("ls -lR m >/dev/null 2>&1");
	else if (id == 1)
		remount("m", "");
	else
		CHECK(try_get(fmt("m/nic0/%s", files[random_below(ARRAY_SIZE(files))])) ||
		      errno == ENOENT || errno == ENODEV);
}

/* The fields' names and tables are in the module, which KASAN sees go. */
TEST(a_class_is_unloaded_under_lookups_listings_and_eviction)
{
	mount_at("m", "common");
	crowd_start(4, use_the_card);
	for (int round = 0; round < 4 || time_left(); round++) {
		int dir;

		CHECK_EQ(sh("insmod /modules/nic.ko"), 0);
		CHECK_STR(get("m/nic0/mtu"), "1500\n");
		dir = OK(open("m/nic0/queue1", O_RDONLY));
		OK(fchmodat(dir, "drops", 0400, 0));
		CHECK_EQ(sh("rmmod nic"), 0);
		FAILS(openat(dir, "packets", O_RDONLY), ENOENT);
		CHECK_STR(listing(fmt("/proc/self/fd/%d", dir)), "");
		close(dir);
	}
	crowd_stop();
	EVENTUALLY(stats_of("m").nodes == 1);
}

TEST(the_common_tree_has_a_mount_point_and_no_other_name)
{
	mount_at("/sys/fs/revfs", "common");
	CHECK(strstr(get("/proc/self/mounts"), "/sys/fs/revfs revfs rw,relatime,common,"));
	remount("/sys/fs/revfs", "common,max_negative=5");
	FAILS(mount(NULL, "/mnt", NULL, MS_REMOUNT, "common"), EINVAL);
	FAILS(mount("none", "/mnt", "revfs", 0, "common,size=1m"), EINVAL);
	start();
	FAILS(mount("none", "/mnt", "revfs", 0, "common,tree=puppet"), EINVAL);
	CHECK(strstr(get("/proc/fs/revfs/trees"), "puppet 3\n"));
}

static void ignore(__attribute__((unused)) int signal)
{
}

TEST(a_blocked_reader_is_woken_by_data_a_signal_or_removal)
{
	pthread_t reader;
	char byte;

	puppet_start();
	k_create("f", PUPPET_BLOCKING, "data");
	k_create("g", PUPPET_BLOCKING, "data");
	FAILS(read(OK(open("a/f", O_RDONLY | O_NONBLOCK)), &byte, 1), EAGAIN);
	CHECK_EQ(bulk_find(bulk_scan("a", REVFS_BULK_VALUES, 4096), "f")->error, EAGAIN);

	OK(sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = ignore }, NULL));
	reader = spawn(thread_read, "a/f");
	EVENTUALLY(pthread_kill(reader, SIGUSR1) || !is_running(reader));
	reader = spawn(thread_read, "a/f");
	k_do(NOTIFY, "f");
	CHECK(is_running(reader));
	k_set(STORM, "f", 1);
	CHECK_EQ(join(reader), 0);

	reader = spawn(thread_read, "a/g");
	CHECK(is_running(reader));
	k_do(REMOVE, "g");
	/* A reader that was slow to start has not found the file at all. */
	byte = join(reader);
	CHECK(byte == ENODEV || byte == ENOENT);
}

static void check_owner(const char *path, uid_t uid, gid_t gid)
{
	context("%s", path);
	CHECK_EQ(stat_of(path).st_uid, uid);
	CHECK_EQ(stat_of(path).st_gid, gid);
}

TEST(fields_follow_their_objects_owner_unless_they_have_been_given_one)
{
	puppet_start();
	k_object("o", "");
	check_owner("a/o/x", 0, 0);
	OK(chown("a/o/label", 7, -1));
	k_set(CHOWN, "o/secret", 8);
	OK(chmod("a/o/quiet", 0400));
	k_set(CHOWN, "o", 5);
	check_owner("a/o/x", 5, 5);
	check_owner("a/o/name", 5, 5);
	check_owner("a/o/quiet", 5, 5);
	check_owner("a/o/stats", 5, 5);
	check_owner("b/o/stats/count", 5, 5);
	check_owner("a/o/label", 7, 5);
	check_owner("a/o/secret", 8, 8);

	/* A chown is for one directory, but revfs_set_owner() gives it its fields too. */
	OK(chown("a/o/stats", 6, 6));
	k_set(CHOWN, "o", 4);
	check_owner("a/o/stats", 6, 6);
	check_owner("a/o/stats/count", 4, 4);
	k_set(CHOWN, "o/stats", 9);
	k_set(CHOWN, "o", 3);
	check_owner("a/o/stats", 9, 9);
	check_owner("a/o/stats/count", 9, 9);
}
