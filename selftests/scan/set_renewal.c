// SPDX-License-Identifier: GPL-2.0
/* REVFS_IOC_RENEW_SET and REVFS_IOC_SAMPLE_ITEMS */
#include <stdatomic.h>
#include <sys/fsuid.h>

#include "lib/hold.h"
#include "lib/mounts.h"
#include "lib/provider.h"
#include "lib/set.h"

/* The puppet's commands need root, and probes are made only for a user. */
#define AS_NOBODY(step) ({ setfsuid(NOBODY); step; setfsuid(0); })

static const char *random_path(void)
{
	char path[8] = "";

	for (int depth = random_below(3); depth >= 0; depth--)
		sprintf(path + strlen(path), "%c%s", 'p' + random_below(3), depth ? "/" : "");
	return fmt("%s", path);
}

/* Many of these fail, which does no harm. */
static void change_at_random(void)
{
	static const char *const below[] = { "", "", "/x", "/secret", "/stats", "/stats/count" };
	static const int modes[] = { 0755, 0755, 0700, 0750 };
	const char *path = random_path();
	const char *part = fmt("a/%s%s", path, below[random_below(ARRAY_SIZE(below))]);
	int choice = random_below(14);

	step("%d %s", choice, part);
	if (choice < 2)
		puppet(PUPPET_CREATE, path, PUPPET_DIR, "");
	else if (choice < 4)
		puppet(PUPPET_CREATE, path, PUPPET_OBJECT, choice == 2 ? "x" : "");
	else if (choice < 6)
		puppet(PUPPET_CREATE, path, PUPPET_TEXT, path);
	else if (choice == 6)
		puppet(PUPPET_REMOVE, path, 0, "");
	else if (choice == 7)
		puppet(PUPPET_MOVE, path, 0, random_path());
	else if (choice == 8)
		puppet(random_below(3) ? PUPPET_PUBLISH : PUPPET_HIDE, path, 0, "");
	else if (choice == 9 && !access(fmt("a/%s/label", path), F_OK))
		puppet(PUPPET_UPDATE, path, random_below(16), "");
	else if (choice == 10)
		(void)!chown(part, NOBODY * random_below(2), 0);
	else
		chmod(part, modes[random_below(ARRAY_SIZE(modes))]);
}

static void check_like_new(struct set *set, __u32 flags)
{
	struct set new = set_open_with("a", flags);

	CHECK_EQ(set->schema->nr_values, new.schema->nr_values);
	/* A set does not notice the removal of something that it has left out. */
	CHECK(!(new.schema->flags & ~set->schema->flags));
	CHECK_EQ(set_read(set), set_read(&new));
	for (__u32 i = 0; i < new.schema->nr_values; i++) {
		const char *path = new.values[i].path;

		CHECK_STR(set->values[i].path, path);
		CHECK_STR(set_show(set, path), set_show(&new, path));
	}
	set_close(&new);
}

TEST(a_renewed_set_is_like_a_new_one)
{
	struct set sets[2];
	int renewals = 0;

	puppet_start();
	for (__u32 flags = 0; flags < 2; flags++)
		AS_NOBODY(sets[flags] = set_open_with("a", flags));
	for (int round = 0; round < 200 || time_left(); round++) {
		forget_steps();
		for (int changes = 1 + random_below(3); changes; changes--)
			change_at_random();
		for (__u32 flags = 0; flags < 2; flags++) {
			AS_NOBODY(renewals += set_renew(&sets[flags], "a"));
			AS_NOBODY(check_like_new(&sets[flags], flags));
		}
	}
	CHECK(renewals > 20);
}

/* Renew as a user, and return how many names that has looked up. */
static long lookups_to_renew(struct set *set)
{
	long before;

	drop_caches();
	before = stats_of("a").lookups;
	AS_NOBODY(CHECK(set_renew(set, "a")));
	return stats_of("a").lookups - before;
}

TEST(only_what_has_changed_is_opened_again_and_classes_do_not_pile_up)
{
	struct set set;

	puppet_start();
	k_mkdir("d");
	k_object("d/stays", "");
	k_text("d/file", "1\n");
	k_object("d/0", "x");
	AS_NOBODY(set = set_open("a"));
	AS_NOBODY(CHECK(!set_renew(&set, "a")));
	for (int i = 0; i < 5; i++) {
		k_do(REMOVE, fmt("d/%d", i));
		k_object(fmt("d/%d", i + 1), "x");
		/* d, the new object and its field */
		CHECK(lookups_to_renew(&set) <= 3);
	}
	CHECK_EQ(set.schema->nr_classes, 3);
	OK(chmod("a/d/stays/x", 0444));
	CHECK(lookups_to_renew(&set) > 3);
}

TEST(a_renewal_that_lacks_memory_fails_and_leaves_the_old_set_whole)
{
	int control = OK(open("/proc/thread-self/fail-nth", O_RDWR)), refused = 0, fd, dir;
	struct set set;

	puppet_start();
	k_object("object", "");
	k_text("file", "1\n");
	set = set_open("a");
	k_text("new", "2\n");
	dir = OK(open("a", O_RDONLY));
	for (int nth = 1; nth < 100; nth++) {
		dprintf(control, "%d", nth);
		fd = ioctl(dir, REVFS_IOC_RENEW_SET, &(struct revfs_renew_set){ .fd = set.fd });
		CHECK(fd >= 0 || errno == ENOMEM);
		dprintf(control, "0");
		refused += fd < 0;
		close(fd);
	}
	CHECK(refused > 5 && fd >= 0);
	set_read(&set);
	CHECK_STR(set_show(&set, "file"), "1\n");
}

TEST(a_set_of_another_directory_or_tag_gives_nothing_to_the_new_one)
{
	struct set set;

	rich_puppet_start();
	k_create("net", PUPPET_DIR | PUPPET_TAGGED, "");
	WITH_TAG(1, k_text("net/one", "1"));
	WITH_TAG(2, k_text("net/two", "2"));
	set = set_open("a");
	CHECK(set_renew(&set, "b"));
	CHECK_STR(set_paths(&set), "net/two");
	CHECK(set_renew(&set, "b/net"));
	CHECK_STR(set_paths(&set), "two");
	WITH_TAG(1, k_text("net/unseen", "1"));
	CHECK(!set_renew(&set, "b/net"));
	FAILS(try_renew_set("a", -1), EBADF);
	FAILS(try_renew_set("a", OK(open("a", O_RDONLY))), EBADF);
	FAILS(ioctl(OK(open("a", O_RDONLY)), REVFS_IOC_RENEW_SET,
		    &(struct revfs_renew_set){ set.fd, 1 }), EINVAL);
}

TEST(a_public_set_is_empty_once_a_directory_above_it_is_closed)
{
	struct set set;

	CHECK_EQ(sh("mkdir -p up/top/d && echo 1 >up/top/d/f"), 0);
	set = set_open_with("up/top", REVFS_SET_PUBLIC);
	OK(chmod("up", 0700));
	CHECK(set_renew(&set, "up/top"));
	CHECK_STR(set_paths(&set), "");
}

#define BEARERS 200

/* A control tree lists a name last when it is new, so a walk can meet "name" again and again. */
static void pass_the_name_on(int id)
{
	static int bearer;

	(void)id;
	OK(rename("c/name", fmt("c/%d", bearer)));
	bearer = (bearer + 1) % BEARERS;
	OK(rename(fmt("c/%d", bearer), "c/name"));
}

TEST(no_two_live_values_have_one_path_though_names_move_during_the_walk)
{
	mount_control();
	put("c/name", "1");
	for (int i = 1; i < BEARERS; i++) {
		if (i % 2)
			OK(mkdir(fmt("c/%d", i), 0755));
		put(fmt(i % 2 ? "c/%d/f" : "c/%d", i), "1");
	}
	crowd_start(1, pass_the_name_on);
	for (int round = 0; round < 30 || time_left(); round++) {
		struct set set = set_open("c");
		const __u16 *statuses;
		int bearers = 0;

		set_read(&set);
		statuses = (void *)set.sample + set.sample->status_offset;
		for (__u32 i = 0; i < set.schema->nr_values; i++)
			bearers += !statuses[i] && !strncmp(set.values[i].path, "name", 4);
		CHECK(bearers <= 1);
		set_close(&set);
	}
	crowd_stop();
}

static void *open_set_of(void *dir)
{
	return (void *)(long)OK(try_open_set(OK(open(dir, O_RDONLY))));
}

/* The thread is held when it has found all three, and before the set is handed out. */
TEST(what_moves_during_the_walk_counts_as_gone)
{
	pthread_t thread;
	struct set set;

	CHECK_EQ(sh("mkdir -p c/d; echo 1 | tee c/d/f c/moves c/stays >/dev/null"), 0);
	thread = held_in("revfs_retire_moved", OUTSIDE_RCU, open_set_of, "c");
	OK(rename("c/d", "c/e"));
	OK(rename("c/moves", "c/moved"));
	set = set_from(resume(thread));
	set_read(&set);
	CHECK_STR(set_show(&set, "d/f"), "gone");
	CHECK_STR(set_show(&set, "moves"), "gone");
	CHECK_STR(set_show(&set, "stays"), "1\n");
}

#define FILES 20

static atomic_bool rename_wanted;

static void rename_when_asked(int id)
{
	const char *names[2];
	int file = random_below(FILES);

	(void)id;
	if (!rename_wanted)
		return;
	names[0] = fmt("c/a%d", file);
	names[1] = fmt("c/b%d", file);
	if (rename(names[0], names[1]))
		OK(rename(names[1], names[0]));
	rename_wanted = false;
}

/* The rename overlaps a walk, and one renewal must make up for whatever that walk saw. */
TEST(a_rename_that_races_with_the_walk_leaves_no_stale_name)
{
	int dir;

	mount_control();
	for (int i = 0; i < FILES; i++)
		put(fmt("c/a%d", i), "1");
	dir = OK(open("c", O_RDONLY));
	crowd_start(1, rename_when_asked);
	for (int round = 0; round < 100 || time_left(); round++) {
		struct set set;
		int fd = -1;

		for (rename_wanted = true; rename_wanted || fd < 0; fd = OK(try_open_set(dir)))
			close(fd);
		set = set_from(fd);
		set_renew(&set, "c");
		CHECK_STR(set_paths(&set), listing("c"));
		set_close(&set);
	}
	crowd_stop();
}

TEST(a_hook_that_keeps_its_directory_locked_does_not_hold_up_a_renewal)
{
	pthread_t maker;
	struct set set;

	puppet_start();
	k_object("old", "x");
	AS_NOBODY(set = set_open("a"));
	maker = gated(thread_mkdir, "a/slow");
	k_object("new", "x");
	AS_NOBODY(set_renew(&set, "a"));
	CHECK_STR(set_paths(&set), "old/x");
	CHECK_EQ(set.schema->flags, REVFS_SCHEMA_BUSY);
	k_set(GATE, "", 0);
	CHECK_EQ(join(maker), 0);
	AS_NOBODY(set_renew(&set, "a"));
	CHECK_STR(set_paths(&set), "new/x old/x");
}

static long sample_items(const struct set *set, __u32 first, __u32 count, void *buf, size_t size)
{
	return ioctl(set->fd, REVFS_IOC_SAMPLE_ITEMS, &(struct revfs_sample_items){
		.buf = (uintptr_t)buf, .size = size, .first = first, .count = count });
}

TEST(some_items_can_be_sampled_without_the_others)
{
	union { struct revfs_sample head; __u64 words[64]; char bytes[512]; } buf;
	const __u64 *words;
	struct set set;

	/* An object's item comes after the items in it. */
	puppet_start();
	k_object("hooked", "");
	k_object("hooked/plain", "x");
	k_text("hooked/plain/text", "hello\n");
	put("a/hooked/plain/x", "5");
	set = set_open("a/hooked");
	CHECK_STR(SET_STRING(set_find(&set, "plain/x")->class, module), "revfs_puppet");
	CHECK_EQ(set_find(&set, "plain/x")->class->flags, 0);
	CHECK_EQ(set_find(&set, "x")->class->flags, REVFS_CLASS_MAY_WAIT);
	CHECK_EQ(set_find(&set, "plain/text")->class->flags, REVFS_CLASS_MAY_WAIT);
	CHECK_EQ(sample_items(&set, 0, 2, &buf, sizeof(buf)), 32 + 3 * 8 + 8 + 6);
	CHECK_EQ(k_count(REFRESHES), 0);
	words = buf.words + buf.head.words_offset / 8;
	CHECK(words[1] == 6 && !memcmp(buf.bytes + words[0], "hello\n", 6) && words[2] == 5);
	CHECK_EQ(sample_items(&set, 1, 1, &buf, sizeof(buf)), 32 + 8 + 8);
	CHECK_EQ(words[0], 5);
	FAILS(sample_items(&set, 0, 2, &buf, 64), ENOBUFS);
	CHECK_EQ(buf.head.size, 70);
	CHECK_EQ(sample_items(&set, 3, 0, &buf, sizeof(buf)), 32);
	FAILS(sample_items(&set, 3, 1, &buf, sizeof(buf)), EINVAL);
	FAILS(sample_items(&set, 2, -1, &buf, sizeof(buf)), EINVAL);
	FAILS(sample_items(&set, 0, 1, NULL, sizeof(buf)), EFAULT);
}
