// SPDX-License-Identifier: GPL-2.0
/*
 * Objects, sets, tags, handles, links, views and servers at once, with providers that
 * end, shared and separate superblocks that come and go, and caches that are dropped. Most
 * calls here may fail, since each races with the others. What must hold is that no tag ever
 * reads another's value, that values are whole, that nothing is left over, and that the
 * kernel's checkers stay silent.
 */
#include "lib/mounts.h"
#include "lib/provider.h"
#include "lib/set.h"

static pthread_rwlock_t provider_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static void sample(const char *path)
{
	static __thread char buf[8192];
	int dir = open(path, O_RDONLY), set = dir < 0 ? -1 : try_open_set(dir);

	if (set >= 0 && pread(set, buf, sizeof(buf), 0) < 0)
		CHECK_EQ(errno, ENOBUFS);
	close(set);
	close(dir);
}

static void through_a_handle(const char *mount, const char *path)
{
	struct handle handle = { .bytes = sizeof(handle.data) };
	int dir = open(mount, O_RDONLY), id;

	if (!name_to_handle_at(AT_FDCWD, path, (void *)&handle, &id, 0))
		close(open_by_handle_at(dir, (void *)&handle, O_PATH));
	close(dir);
}

/* "dev" goes from tag to tag, while each tag has a "lo" of its own. */
static void be_the_provider(int id)
{
	int tag = 1 + random_below(2);

	(void)id;
	pthread_rwlock_rdlock(&provider_lock);
	k_tag = tag;
	switch (random_below(8)) {
	case 0:
		puppet(PUPPET_CREATE, "net/dev", PUPPET_OBJECT, "");
		puppet(PUPPET_CREATE, "net/dev/open", PUPPET_TRACKED, "");
		break;
	case 1:
		puppet(PUPPET_CREATE, "net/lo", PUPPET_TEXT, fmt("%d", tag));
		break;
	case 2:
		puppet(PUPPET_REMOVE, random_below(2) ? "net/dev" : "net/lo", 0, "");
		break;
	case 3:
		puppet(PUPPET_UPDATE, "net/dev", random_below(8), "");
		break;
	case 4:
		puppet(random_below(3) ? PUPPET_PUBLISH : PUPPET_HIDE, "net", 0, "");
		break;
	default:
		puppet(PUPPET_RETAG, "net/dev", 3 - tag, "");
	}
	pthread_rwlock_unlock(&provider_lock);
}

static void use_the_provider(int id)
{
	const char *mount = id ? "/mnt/b" : "/mnt/a";
	const char *text = try_get(fmt("%s/net/lo", mount));

	CHECK(!text || atoi(text) == id + 1);
	try_get(fmt("%s/net/dev/open", mount));
	sample(mount);
	through_a_handle(mount, fmt("%s/net/dev/stats/count", mount));
	if (symlink(fmt("%s/net/dev", mount), fmt("%s/link", mount)))
		unlink(fmt("%s/link", mount));
}

/* One more mount for tag 1, which shares the superblock of "a" or has a new one. */
static void mount_briefly(int id)
{
	const char *mount = id ? "/mnt/e" : "/mnt/f", *text;
	bool equal = random_below(2);

	pthread_rwlock_rdlock(&provider_lock);
	mount_at(mount, equal ? "tree=puppet,tag=1" : "tree=puppet,tag=1," UNSHARED);
	CHECK_EQ(stat_of(mount).st_dev == stat_of("/mnt/a").st_dev, equal);
	pthread_rwlock_unlock(&provider_lock);
	text = try_get(fmt("%s/net/lo", mount));
	CHECK(!text || atoi(text) == 1);
	sample(mount);
	OK(umount2(mount, MNT_DETACH));
}

static void edit_the_fake(int id)
{
	(void)id;
	switch (random_below(6)) {
	case 0:
		unlink("/mnt/c/d/f");
		rmdir("/mnt/c/d");
		break;
	case 1:
		try_mark("/mnt/c/d/f", "binary", random_below(2) ? "1" : NULL);
		break;
	case 2:
		through_a_handle("/mnt/c", "/mnt/c/d/f");
		break;
	default:
		mkdir("/mnt/c/d", 0755);
		put("/mnt/c/new", "whole\n");
		OK(rename("/mnt/c/new", "/mnt/c/d/f"));
	}
}

static void use_the_fake(int id)
{
	int fd = open("/mnt/v/d/f", O_RDWR);
	char *map = mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0), text[16] = "";

	(void)id;
	if (pread(fd, text, sizeof(text) - 1, 0) >= 0)
		CHECK_STR(text, "whole\n");
	if (pwrite(fd, "whole\n", 6, 0) < 0)
		CHECK(errno == EBADF || errno == ENODEV || errno == EIO);
	if (map != MAP_FAILED) {
		faults(map);
		munmap(map, 4096);
	}
	close(fd);
	sample("/mnt/v");
}

/* A server that answers for a moment, and dies with whatever is pending. */
static void serve_briefly(int id)
{
	int server = open_server("/mnt/c");
	struct server_request request;

	(void)id;
	try_serve(server, "/mnt/c/d/f", 1 + random_below(3), 0);
	OK(fcntl(server, F_SETFL, O_NONBLOCK));
	for (int i = 0; i < 5; i++, usleep(2000)) {
		if (read(server, &request, REVFS_REQUEST_MAX) > 0)
			OK(try_reply(server, request.head.id, 0,
				     request.head.type == REVFS_CALL_READ ? "whole\n" : ""));
	}
	close(server);
}

static void start_provider(void)
{
	rich_puppet_start();
	k_create("net", PUPPET_TAGGED, "");
}

static void replace_the_provider_and_the_view(void)
{
	pthread_rwlock_wrlock(&provider_lock);
	puppet_stop();
	OK(umount2("a", MNT_DETACH));
	OK(umount2("b", MNT_DETACH));
	start_provider();
	pthread_rwlock_unlock(&provider_lock);
	OK(umount2("v", MNT_DETACH));
	mount_at("v", "view=c");
}

TEST(everything_at_once_keeps_tags_apart_and_values_whole)
{
	start_provider();
	mount_control();
	crowd_start(1, be_the_provider);
	crowd_start(2, use_the_provider);
	crowd_start(2, mount_briefly);
	crowd_start(1, edit_the_fake);
	crowd_start(2, use_the_fake);
	crowd_start(1, serve_briefly);
	for (int round = 0; time_left() || round < 4; round++) {
		usleep(300000);
		if (round & 1)
			replace_the_provider_and_the_view();
		else
			drop_caches();
	}
	crowd_stop();
	CHECK_EQ(sh("rm -rf c/d"), 0);
	EVENTUALLY(stats_of("c").nodes == 1 && !stats_of("c").bytes);
}
