// SPDX-License-Identifier: GPL-2.0
/* Unmounting under those who can hold an inode past it, and under walkers. */
#include <linux/landlock.h>
#include <sys/fanotify.h>
#include <sys/inotify.h>
#include <sys/syscall.h>

#include "lib/provider.h"

#define FILES 6

struct holders {
	int inotify, fanotify, landlock;
};

static void hold(const struct holders *holders, const char *path)
{
	struct landlock_path_beneath_attr rule = {
		.allowed_access = LANDLOCK_ACCESS_FS_READ_FILE,
		.parent_fd = OK(open(path, O_PATH)),
	};

	OK(inotify_add_watch(holders->inotify, path, IN_MODIFY));
	OK(fanotify_mark(holders->fanotify, FAN_MARK_ADD, FAN_MODIFY, AT_FDCWD, path));
	OK(syscall(SYS_landlock_add_rule, holders->landlock, LANDLOCK_RULE_PATH_BENEATH, &rule, 0));
	close(rule.parent_fd);
}

/* Mount on m, and have all three hold its root and files, half of them removed. */
static struct holders mount_and_hold(bool private)
{
	struct landlock_ruleset_attr ruleset = { .handled_access_fs =
		LANDLOCK_ACCESS_FS_READ_FILE };
	struct holders holders = {
		OK(inotify_init1(0)),
		OK(fanotify_init(0, O_RDONLY)),
		OK(syscall(SYS_landlock_create_ruleset, &ruleset, sizeof(ruleset), 0)),
	};

	mount_at("m", private ? "" : "tree=puppet,max_negative=60000");
	hold(&holders, "m");
	for (int i = 0; i < FILES; i++) {
		char name[] = { 'm', '/', '0' + i, '\0' };

		if (private)
			put(name, "");
		else if (!exists(name))
			k_text(name + 2, "");
		hold(&holders, name);
		if (i & 1)
			OK(private ? unlink(name) : puppet(PUPPET_REMOVE, name + 2, 0, ""));
	}
	return holders;
}

static void *let_go(void *arg)
{
	const struct holders *holders = arg;

	usleep(random_below(3000));
	close(holders->landlock);
	close(holders->inotify);
	close(holders->fanotify);
	return NULL;
}

TEST(unmount_takes_inodes_back_from_their_holders)
{
	puppet_start();
	for (int round = 0; round < 4; round++) {
		struct holders holders = mount_and_hold(round & 1);
		int fd = round & 2 ? OK(open("m/0", O_RDONLY)) : -1;

		drop_caches();
		OK(umount2("m", round & 2 ? MNT_DETACH : 0));
		close(fd);
		CHECK(strstr(watched(holders.inotify), "unmount:"));
		CHECK_EQ(stats_of("a").nodes, 1 + FILES / 2);
		let_go(&holders);
	}
}

TEST(unmount_races_with_holders_letting_go)
{
	int round = 0;

	puppet_start();
	do {
		struct holders holders = mount_and_hold(round & 1);
		pthread_t thread = spawn(let_go, &holders);

		usleep(random_below(3000));
		OK(umount2("m", round & 2 ? MNT_DETACH : 0));
		join(thread);
		CHECK_EQ(stats_of("a").nodes, 1 + FILES / 2);
	} while (++round < 8 || time_left());
}

TEST(the_modules_unload_while_holders_are_still_open)
{
	struct holders holders[2];

	puppet_start();
	for (int private = 0; private < 2; private++) {
		holders[private] = mount_and_hold(private);
		OK(umount("m"));
	}
	puppet_stop();
	OK(chdir("/"));
	OK(umount2("/mnt", MNT_DETACH));
	if (!is_alone())
		skip("revfs has other users, or counts coverage");
	/* One holder lets go during the unload, and the other after it. */
	spawn(let_go, &holders[0]);
	CHECK_EQ(sh("rmmod revfs_puppet revfs"), 0);
	let_go(&holders[1]);
	CHECK_EQ(sh("insmod /modules/revfs.ko && insmod /modules/revfs_puppet.ko"), 0);
}

static void walk_or_change(int id)
{
	struct stat st;

	if (id) {
		stat(fmt("m/d/%d", random_below(8)), &st);
	} else {
		k_text("d/1", "");
		k_do(NOTIFY, "d/1");
		k_do(REMOVE, "d/1");
	}
}

TEST(forced_and_lazy_unmounts_race_with_lookups)
{
	int round = 0;

	puppet_start();
	k_mkdir("d");
	crowd_start(3, walk_or_change);
	do {
		mount_at("m", round & 1 ? "max_negative=2" : "tree=puppet,max_negative=2");
		if (round & 1)
			OK(mkdir("m/d", 0755));
		usleep(random_below(5000));
		if (umount2("m", MNT_FORCE)) {
			CHECK_EQ(errno, EBUSY);
			OK(umount2("m", MNT_DETACH));
		}
	} while (++round < 8 || time_left());
	crowd_stop();
	EVENTUALLY(stats_of("a").nodes == 2);
}
