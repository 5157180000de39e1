// SPDX-License-Identifier: GPL-2.0
/* File handles, and fanotify's file ids. */
#include <sys/fanotify.h>

#include "lib/mounts.h"
#include "lib/provider.h"

static ino_t ino_by_handle(const char *mount, const struct handle *handle)
{
	int fd = OK(open_handle(mount, handle, O_PATH));
	struct stat st;

	OK(fstat(fd, &st));
	close(fd);
	return st.st_ino;
}

TEST(a_handle_outlives_cache_drops_and_renames)
{
	static const char *const paths[] = { ".", "d", "d/e", "d/e/f", "d/link" };
	struct handle handles[ARRAY_SIZE(paths)];
	ino_t inos[ARRAY_SIZE(paths)];
	int fd;

	CHECK_EQ(sh("mkdir -p d/e && echo text >d/e/f && ln -s e d/link"), 0);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		handles[i] = handle_of(paths[i]);
		inos[i] = stat_of(paths[i]).st_ino;
	}
	OK(rename("d/e", "moved"));
	drop_caches();
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		CHECK_EQ(ino_by_handle(".", &handles[i]), inos[i]);
	fd = OK(open_handle(".", &handles[3], O_RDONLY));
	CHECK_STR(get_fd(fd), "text\n");
	CHECK_STR(get_link(fmt("/proc/self/fd/%d", fd)), "/mnt/moved/f");
	OK(unlink("moved/f"));
	put("moved/f", "another");
	FAILS(open_handle(".", &handles[3], O_RDONLY), ESTALE);
}

TEST(a_handle_names_nothing_in_another_tree)
{
	struct handle handle;

	mount_at("m", "");
	put("m/f", "1");
	put("f", "2");
	handle = handle_of("m/f");
	FAILS(open_handle(".", &handle, O_RDONLY), ESTALE);
	/* As after a reload: a number that is in use again, with the id of the old tree. */
	memcpy(handle.data + 8, handle_of("f").data + 8, 8);
	FAILS(open_handle(".", &handle, O_RDONLY), ESTALE);
}

TEST(only_a_tree_that_asks_has_handles)
{
	struct handle handle = { .bytes = sizeof(handle.data) };
	int id;

	puppet_start();
	mount_control();
	FAILS(name_to_handle_at(AT_FDCWD, "a", (void *)&handle, &id, 0), EOPNOTSUPP);
	FAILS(name_to_handle_at(AT_FDCWD, "v", (void *)&handle, &id, 0), EOPNOTSUPP);
	FAILS(puppet(PUPPET_FIND_INO, "", 0, "1"), EOPNOTSUPP);
	handle.bytes = 8;
	FAILS(name_to_handle_at(AT_FDCWD, "c", (void *)&handle, &id, 0), EOVERFLOW);
	CHECK_EQ(handle.bytes, 16);
}

TEST(a_providers_handle_is_stale_while_its_node_is_hidden)
{
	struct handle field, inner;

	rich_puppet_start();
	k_mkdir("d");
	k_object("d/o", "");
	field = handle_of("a/d/o/x");
	inner = handle_of("a/d/o/stats/count");
	drop_caches();
	CHECK_STR(get_fd(OK(open_handle("b", &inner, O_RDONLY))), "0\n");
	k_set(UPDATE, "d/o", PUPPET_OMIT_X);
	FAILS(open_handle("b", &field, O_RDONLY), ESTALE);
	k_set(UPDATE, "d/o", 0);
	k_do(HIDE, "d");
	FAILS(open_handle("b", &field, O_RDONLY), ESTALE);
	k_do(PUBLISH, "d");
	CHECK_EQ(ino_by_handle("b", &field), stat_of("a/d/o/x").st_ino);
	k_do(REMOVE, "d");
	FAILS(open_handle("b", &field, O_RDONLY), ESTALE);
}

TEST(a_provider_finds_a_node_by_its_number)
{
	static const char *const paths[] = { "", "text", "o", "o/x", "o/name", "o/stats/count" };
	const char *number;

	rich_puppet_start();
	k_text("text", "");
	k_object("o", "");
	FOR_EACH(path, paths) {
		context("%s", *path);
		number = fmt("%ju", (uintmax_t)stat_of(fmt("a/%s", *path)).st_ino);
		CHECK_EQ(puppet(PUPPET_FIND_INO, *path, 0, number), 1);
	}
	k_do(REMOVE, "o");
	FAILS(puppet(PUPPET_FIND_INO, "", 0, number), ENOENT);
	FAILS(puppet(PUPPET_FIND_INO, "", 0, "0"), ENOENT);
	FAILS(puppet(PUPPET_FIND_INO, "", 0, "18446744073709551615"), ENOENT);
}

/* Read one event, check its mask, and return the handle in its first record. */
static struct handle next_id(int fanotify, __u64 mask)
{
	struct { struct fanotify_event_metadata meta; char more[4 + 8 + 8 + 16]; } event;
	struct fanotify_event_info_fid *info = (void *)event.more;
	struct handle handle = { };

	OK(read(fanotify, &event, sizeof(event)));
	CHECK_EQ(event.meta.mask, mask);
	memcpy(&handle, info->handle, 8 + 16);
	return handle;
}

TEST(fanotify_names_files_by_handle_across_a_whole_mount)
{
	int fanotify = OK(fanotify_init(FAN_REPORT_FID | FAN_NONBLOCK, O_RDONLY));
	struct handle id, changed;

	rich_puppet_start();
	k_mkdir("d");
	k_create("net", PUPPET_TAGGED, "");
	OK(fanotify_mark(fanotify, FAN_MARK_ADD | FAN_MARK_FILESYSTEM,
			 FAN_CREATE | FAN_MODIFY | FAN_DELETE_SELF, AT_FDCWD, "a"));
	WITH_TAG(2, k_text("net/other", ""));
	WITH_TAG(2, k_do(REMOVE, "net/other"));
	k_text("d/f", "text");
	id = next_id(fanotify, FAN_CREATE);
	CHECK_EQ(ino_by_handle("a", &id), stat_of("b/d").st_ino);
	k_do(NOTIFY, "d/f");
	EVENTUALLY(poll_now(fanotify));
	changed = next_id(fanotify, FAN_MODIFY);
	CHECK_EQ(ino_by_handle("b", &changed), stat_of("b/d/f").st_ino);
	k_do(REMOVE, "d/f");
	id = next_id(fanotify, FAN_DELETE_SELF);
	CHECK(!memcmp(&id, &changed, sizeof(id)));
}

TEST(walks_from_a_directory_opened_by_handle_are_never_stale)
{
	struct handle handle;
	int dir;

	rich_puppet_start();
	k_mkdir("d");
	k_mkdir("d/e");
	k_mkdir("other");
	handle = handle_of("a/d/e");
	dir = OK(open_handle("b", &handle, O_RDONLY));
	FAILS(openat(dir, "f", O_RDONLY), ENOENT);
	k_text("d/e/f", "text");
	CHECK_STR(get_fd(OK(openat(dir, "f", O_RDONLY))), "text");
	k_move("d/e", "other/e");
	dir = OK(open_handle("b", &handle, O_RDONLY));
	CHECK_STR(listing(fmt("/proc/self/fd/%d/..", dir)), "e");
	CHECK_STR(get_link(fmt("/proc/self/fd/%d", dir)), "/mnt/b/other/e");
	k_do(REMOVE, "other/e/f");
	FAILS(openat(dir, "f", O_RDONLY), ENOENT);
}

static struct handle raced;
static pthread_mutex_t raced_lock = PTHREAD_MUTEX_INITIALIZER;

static void decode(int id)
{
	struct handle handle;
	int fd;

	pthread_mutex_lock(&raced_lock);
	handle = raced;
	pthread_mutex_unlock(&raced_lock);
	fd = open_handle(id & 1 ? "/mnt/a" : "/mnt/b", &handle, O_PATH);
	CHECK(fd >= 0 || errno == ESTALE);
	close(fd);
}

TEST(decoding_against_removal_loses_no_event_and_finds_nothing_after)
{
	long changes = 0;

	rich_puppet_start();
	raced = handle_of("a");
	crowd_start(2, decode);
	for (; time_left() || changes < 100; changes += 3) {
		char seen[256] = "";
		int events;

		k_mkdir("d");
		k_text("d/f", "");
		pthread_mutex_lock(&raced_lock);
		raced = handle_of("a/d/f");
		pthread_mutex_unlock(&raced_lock);
		events = watch(-1, "b/d/f");
		remount("b", "");
		k_do(REMOVE, random_below(2) ? "d" : "d/f");
		FAILS(open_handle("b", &raced, O_PATH), ESTALE);
		EVENTUALLY(strstr(strcat(seen, watched(events)), "delete_self"));
		close(events);
		puppet(PUPPET_REMOVE, "d", 0, "");
	}
	crowd_stop();
	count_changes(changes);
}

static void move_about(int id)
{
	(void)id;
	k_move("p/d", "q/e");
	k_move("q/e/f", "q/e/g");
	k_move("q/e", "p/d");
	k_move("p/d/g", "p/d/f");
}

TEST(a_handle_is_good_while_its_node_is_being_moved)
{
	struct handle handle;
	ino_t ino;

	rich_puppet_start();
	k_mkdir("p");
	k_mkdir("q");
	k_mkdir("p/d");
	k_text("p/d/f", "");
	handle = handle_of("a/p/d/f");
	ino = stat_of("a/p/d/f").st_ino;
	crowd_start(1, move_about);
	for (int i = 0; time_left() || i < 20; i++)
		CHECK_EQ(ino_by_handle("a", &handle), ino);
	crowd_stop();
}

TEST(a_handle_reaches_the_end_of_a_long_chain)
{
	struct handle handle;
	ino_t ino;

	for (long depth = scaled(300, 10000); depth; depth--) {
		OK(mkdir("d", 0755));
		OK(chdir("d"));
	}
	handle = handle_of(".");
	ino = stat_of(".").st_ino;
	OK(chdir("/mnt"));
	remount(".", "");
	CHECK_EQ(ino_by_handle(".", &handle), ino);
}
