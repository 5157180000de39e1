// SPDX-License-Identifier: GPL-2.0
/* Each allocation of each system call fails in turn. The leak scan at the end covers these. */
#include <dirent.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>

#include "provider.h"

#define LONG_NAME "p/a-name-too-long-to-be-kept-in-the-node"

static char buf[8192];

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

#define TRY(call) (context("%s", #call), (call) < 0 ? -1 : 0)

/* Operation number @which, or 1 if there is none. */
static int operate(int which)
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
		return TRY(mount("none", "p/d", "revfs", 0, "size=1m"));
	case 15:
		return TRY(mount("none", "p/d", "revfs", 0, "tree=puppet"));
	case 16:
		return TRY(mkdir("a/full", 0755));
	case 17:
		return TRY(rename("a/d", "a/e"));
	case 18:
		return TRY(rmdir("a/d"));
	case 19:
		return TRY(chmod("a/text", 0600));
	case 20:
		return TRY(setxattr("a/text", "user.a", "1", 1, 0));
	case 21:
		return TRY(readlink("a/link", buf, sizeof(buf)));
	case 22:
		return TRY(WITH("a/text", O_RDONLY, read(fd, buf, sizeof(buf))));
	case 23:
		return TRY(WITH("a/text", O_WRONLY, write(fd, "x", 1)));
	case 24:
		return TRY(WITH("a/tracked", O_RDONLY, 0));
	case 25:
		return TRY(WITH("a/list", O_RDONLY, read(fd, buf, sizeof(buf))));
	case 26:
		return TRY(WITH("a/binary", O_RDONLY, read(fd, buf, 1)));
	case 27:
		return TRY(WITH("a/binary", O_WRONLY, write(fd, "x", 1)));
	case 28:
		return TRY(WITH("p/f", O_WRONLY, pwrite(fd, buf, sizeof(buf), 100000)));
	case 29:
		return TRY(WITH("a/object/label", O_RDWR, write(fd, "", 1)));
	case 30:
		return TRY(chmod("a/object/x", 0600));
	case 31:
		return TRY(WITH("a/object", O_RDONLY, sample(fd)));
	}
	return 1;
}

static void set_scene(void)
{
	puppet_start();
	k_mkdir("d");
	k_text("text", fmt("%200s", ""));
	k_create("tracked", PUPPET_TRACKED, "");
	k_create("list", PUPPET_LIST, "");
	k_create("binary", PUPPET_BINARY, "");
	k_create("link", PUPPET_LINK, "d");
	k_object("object", "");
	mount_at("p", "");
	OK(mkdir("p/d", 0755));
	put("p/f", "value");
}

static void clear_scene(void)
{
	OK(umount2("p", MNT_DETACH));
	OK(umount("a"));
	OK(umount("b"));
	puppet_stop();
}

struct state {
	char records[2][4096];
	__u64 nodes[2], bytes[2];
};

static void take_state(struct state *state)
{
	memset(state, 0, sizeof(*state));
	for (int i = 0; i < 2; i++) {
		const char *dir = i ? "a" : "p";

		/* This empties the caches, so that the next walk allocates too. */
		remount(dir, "");
		OK(WITH(dir, O_RDONLY,
			bulk_read(fd, state->records[i], sizeof(state->records[i]))));
		state->nodes[i] = stats_of(dir).nodes;
		state->bytes[i] = stats_of(dir).bytes;
	}
}

/* Returns how many allocations there were to fail. */
static int fail_each_allocation(int which, int control, int inotify)
{
	static struct state before, after;
	int refused = 0;

	for (int nth = 1; ; nth++) {
		bool injected;
		int error;

		OK(inotify_add_watch(inotify, "b", IN_ALL_EVENTS));
		take_state(&before);
		OK(dprintf(control, "%d", nth));
		error = ERRNO(operate(which));
		injected = !atoi(get_fd(control));
		OK(write(control, "0", 1));
		if (error) {
			CHECK(injected && error == ENOMEM);
			take_state(&after);
			CHECK(!memcmp(&before, &after, sizeof(before)));
			refused++;
			continue;
		}
		/* Some allocations are optional, such as an event's or a cached miss's. */
		clear_scene();
		set_scene();
		if (!injected)
			return refused;
	}
}

TEST(a_failed_allocation_is_enomem_and_changes_nothing)
{
	int control = OK(open("/proc/thread-self/fail-nth", O_RDWR));
	int inotify = OK(inotify_init1(0));

	set_scene();
	for (int which = 0; operate(which) != 1; which++) {
		clear_scene();
		set_scene();
		CHECK(fail_each_allocation(which, control, inotify) > 0);
	}
}
