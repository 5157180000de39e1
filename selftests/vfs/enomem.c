// SPDX-License-Identifier: GPL-2.0
/* Each allocation of each system call fails in turn. The leak scan at the end covers these. */
#include <dirent.h>
#include <sys/inotify.h>

#include "lib/mounts.h"
#include "lib/provider.h"

#define LONG_NAME "p/a-name-too-long-to-be-kept-in-the-node"

static char buf[8192];
static struct handle deep;
static int inotify;

/* Close what was opened, and give the result of the call in between. */
#define WITH(path, flags, call) ({						\
	int fd = open(path, flags, 0644), _ret = fd < 0 ? -1 : (call), _error = errno; \
	close(fd); errno = _error; _ret; })

static int bulk_read(int fd, void *to, size_t size)
{
	struct revfs_bulk bulk = { (uintptr_t)to, size, .flags = REVFS_BULK_VALUES };

	return ioctl(fd, REVFS_IOC_BULK, &bulk);
}

/* Open a set and read it. */
static int sample(int dir)
{
	int set = ioctl(dir, REVFS_IOC_OPEN_SET, &(struct revfs_open_set){ 0 });
	int ret = set < 0 ? -1 : pread(set, buf, sizeof(buf), 0), error = errno;

	close(set);
	errno = error;
	return ret;
}

static int serve_a_file(int dir)
{
	int server = ioctl(dir, REVFS_IOC_OPEN_SERVER, &(struct revfs_open_server){ 0 });
	int ret = server < 0 ? -1 : try_serve(server, "c/f", REVFS_CALL_READ, 0), error = errno;

	close(server);
	errno = error;
	return ret;
}

static int open_deep(int mount)
{
	int fd = open_by_handle_at(mount, (void *)&deep, O_PATH);

	return fd < 0 ? -1 : close(fd);
}

#define TRY(call) (context("%s", #call), (call) < 0 ? -1 : 0)

/* A scene is set hundreds of times, so each has only one tree. */
struct scene {
	const char *dir;
	void (*set)(void);
	void (*clear)(void);
	int (*operate)(int which);	/* 1 if there is no such operation */
};

struct state {
	char records[4096];
	__u64 nodes, bytes;
};

static void take_state(const char *dir, struct state *state)
{
	struct revfs_stats stats;

	memset(state, 0, sizeof(*state));
	/* This empties the caches, so that the next walk allocates too. */
	remount(dir, "");
	OK(WITH(dir, O_RDONLY, bulk_read(fd, state->records, sizeof(state->records))));
	stats = stats_of(dir);
	state->nodes = stats.nodes;
	state->bytes = stats.bytes;
}

/* Returns how many allocations there were to fail, or -1 if there is no such operation. */
static int fail_each_allocation(const struct scene *scene, int which, int control)
{
	static struct state before, after;
	int refused = 0, error = 0, ret = 0;
	bool injected = true;

	for (int nth = 1; injected; nth++) {
		if (!error)
			scene->set();
		take_state(scene->dir, &before);
		OK(dprintf(control, "%d", nth));
		error = ERRNO(ret = scene->operate(which));
		injected = !atoi(get_fd(control));
		OK(write(control, "0", 1));
		if (error) {
			CHECK(injected && error == ENOMEM);
			take_state(scene->dir, &after);
			CHECK(!memcmp(&before, &after, sizeof(before)));
			refused++;
			continue;
		}
		/* Some allocations are optional, such as an event's or a cached miss's. */
		CHECK(!umount("m") || errno == EINVAL);
		scene->clear();
	}
	return ret == 1 ? -1 : refused;
}

static void fail_each_operation(const struct scene *scene)
{
	int control = OK(open("/proc/thread-self/fail-nth", O_RDWR)), refused;

	OK(mkdir("m", 0755));
	for (int which = 0; (refused = fail_each_allocation(scene, which, control)) >= 0; which++)
		CHECK(refused > 0);
}

static int operate_on_private(int which)
{
	switch (which) {
	case 0:
		return TRY(mknod(LONG_NAME, S_IFREG | 0644, 0));
	case 1:
		return TRY(mkdir("p/d/new", 0755));
	case 2:
		return TRY(symlink("f", "p/l"));
	case 3:
		return TRY(unlink("p/f"));
	case 4:
		return TRY(rmdir("p/d"));
	case 5:
		return TRY(rename("p/f", "p/d/g"));
	case 6:
		return TRY(renameat2(AT_FDCWD, "p/f", AT_FDCWD, "p/d", RENAME_EXCHANGE));
	case 7:
		return TRY(WITH("p/f", O_WRONLY, pwrite(fd, "x", 1, 1)));
	case 8:
		return TRY(WITH("p/f", O_WRONLY | O_APPEND, write(fd, buf, 100)));
	case 9:
		return TRY(WITH("p/f", O_WRONLY | O_TRUNC, write(fd, "x", 1)));
	case 10:
		return TRY(truncate("p/f", 2));
	case 11:
		return TRY(setxattr("p/f", "user.a", "1", 1, 0));
	case 12:
		return TRY(access("p/missing", F_OK) && errno != ENOENT ? -1 : 0);
	case 13:
		return TRY(WITH("p", O_RDONLY, bulk_read(fd, buf, sizeof(buf))));
	case 14:
		return TRY(mount("none", "m", "revfs", 0, "size=1m"));
	case 15:
		return TRY(WITH("p/f", O_WRONLY, pwrite(fd, buf, sizeof(buf), 100000)));
	}
	return 1;
}

static void set_private(void)
{
	mount_at("p", "");
	OK(mkdir("p/d", 0755));
	put("p/f", "value");
}

static void clear_private(void)
{
	OK(umount("p"));
}

TEST(a_failed_allocation_changes_no_private_tree)
{
	fail_each_operation(&(struct scene){ "p", set_private, clear_private, operate_on_private });
}

static int operate_on_provider(int which)
{
	switch (which) {
	case 0:
		return TRY(mount("none", "m", "revfs", 0, "tree=puppet,max_negative=9"));
	case 1:
		return TRY(mkdir("a/full", 0755));
	case 2:
		return TRY(rename("a/d", "a/e"));
	case 3:
		return TRY(rmdir("a/d"));
	case 4:
		return TRY(chmod("a/text", 0600));
	case 5:
		return TRY(setxattr("a/text", "user.a", "1", 1, 0));
	case 6:
		return TRY(readlink("a/link", buf, sizeof(buf)));
	case 7:
		return TRY(WITH("a/text", O_RDONLY, read(fd, buf, sizeof(buf))));
	case 8:
		return TRY(WITH("a/text", O_WRONLY, write(fd, "x", 1)));
	case 9:
		return TRY(WITH("a/tracked", O_RDONLY, 0));
	case 10:
		return TRY(WITH("a/list", O_RDONLY, read(fd, buf, sizeof(buf))));
	case 11:
		return TRY(WITH("a/binary", O_RDONLY, read(fd, buf, 1)));
	case 12:
		return TRY(WITH("a/binary", O_WRONLY, write(fd, "x", 1)));
	case 13:
		return TRY(WITH("a/object/label", O_RDWR, write(fd, "", 1)));
	case 14:
		return TRY(chmod("a/object/x", 0600));
	case 15:
		return TRY(WITH("a/object", O_RDONLY, sample(fd)));
	case 16:
		return TRY(symlink("a/d", "a/user-link"));
	case 17:
		return TRY(mkdir("a/net/full", 0755));
	case 18:
		return TRY(WITH("a", O_RDONLY, open_deep(fd)));
	}
	return 1;
}

static void set_provider(void)
{
	rich_puppet_start();
	k_mkdir("d");
	k_create("net", PUPPET_TAGGED, "");
	k_text("text", fmt("%200s", ""));
	k_create("tracked", PUPPET_TRACKED, "");
	k_create("list", PUPPET_LIST, "");
	k_create("binary", PUPPET_BINARY, "");
	k_create("link", PUPPET_LINK, "d");
	k_object("object", "");
	deep = handle_of("a/object/stats/count");
	OK(inotify_add_watch(inotify, "b", IN_ALL_EVENTS));
}

static void clear_provider(void)
{
	OK(umount("a"));
	OK(umount("b"));
	puppet_stop();
}

TEST(a_failed_allocation_changes_no_providers_tree)
{
	inotify = OK(inotify_init1(0));
	fail_each_operation(&(struct scene){ "a", set_provider, clear_provider,
					     operate_on_provider });
}

static int operate_on_control(int which)
{
	switch (which) {
	case 0:
		return TRY(mount("none", "m", "revfs", 0, "control"));
	case 1:
		return TRY(mount("none", "m", "revfs", 0, "view=c,max_negative=9"));
	case 2:
		return TRY(mknod("c/new", S_IFREG | 0644, 0));
	case 3:
		return TRY(setxattr("c/f", REVFS_MARK_BINARY, "1", 1, 0));
	case 4:
		return TRY(removexattr("c/bar", REVFS_MARK_BINARY));
	case 5:
		return TRY(WITH("v/f", O_WRONLY, write(fd, "x", 1)));
	case 6:
		return TRY(WITH("v/bar", O_WRONLY, write(fd, "x", 1)));
	case 7:
		return TRY(WITH("c", O_RDONLY, serve_a_file(fd)));
	}
	return 1;
}

static void set_control(void)
{
	mount_control();
	put("c/f", "value");
	make_binary("c/bar", 100);
}

static void clear_control(void)
{
	OK(umount("v"));
	OK(umount("c"));
}

TEST(a_failed_allocation_changes_no_control_tree)
{
	fail_each_operation(&(struct scene){ "c", set_control, clear_control, operate_on_control });
}
