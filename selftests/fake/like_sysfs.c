// SPDX-License-Identifier: GPL-2.0
/* Random calls give the same results in a view as on real sysfs attributes. */
#include <sys/statfs.h>
#include <sys/uio.h>

#include "lib/mounts.h"

enum call {
	OPEN, READ, PREAD, WRITE, PWRITE, WRITEV, SEEK, TRUNCATE, STAT, POLL, SYNC, MAP, NAMES,
	CALLS
};

struct operation {
	enum call call;
	int slot, file, flags, len;
	off_t pos;
	char data[8192];
};

static struct side {
	const char *dir;
	int fds[3];
	char got[8192];
} sides[] = { { .dir = "/sys/kernel/revfs_attributes" }, { .dir = "/mnt/v" } };

static const char *const files[] = {
	"plain", "plain", "plain", "binary", "binary", "read_only", "write_only", "failing", "kept",
	"missing",
};

static long change_names(const char *path, const char *other, int which)
{
	switch (which % 6) {
	case 0:
		return unlink(path);
	case 1:
		return mkdir(path, 0755);
	case 2:
		return symlink("plain", path);
	case 3:
		return link(other, path);
	case 4:
		return setxattr(path, REVFS_MARK_KEEP, "1", 1, 0);
	default:
		return rename(path, other);
	}
}

/* A view tells where such a file has its data, by lseek() and by st_blocks. sysfs does not. */
static bool is_binary(int fd)
{
	struct stat st;

	return !fstat(fd, &st) && st.st_size != 4096;
}

static long apply(struct side *side, const struct operation *op)
{
	struct iovec halves[] = {
		{ (void *)op->data, op->len / 2 },
		{ (void *)op->data + op->len / 2, op->len - op->len / 2 },
	};
	char *path = fmt("%s/%s", side->dir, files[op->file]);
	int *fd = &side->fds[op->slot];
	struct stat st;

	switch (op->call) {
	case OPEN:
		close(*fd);
		*fd = open(path, op->flags, 0644);
		return *fd < 0 ? -1 : 0;
	case READ:
		return read(*fd, side->got, op->len);
	case PREAD:
		return pread(*fd, side->got, op->len, op->pos);
	case WRITE:
		return write(*fd, op->data, op->len);
	case PWRITE:
		return pwrite(*fd, op->data, op->len, op->pos);
	case WRITEV:
		return writev(*fd, halves, ARRAY_SIZE(halves));
	case SEEK:
		return lseek(*fd, op->pos - 2, op->len % (is_binary(*fd) ? SEEK_DATA : 5));
	case TRUNCATE:
		return ftruncate(*fd, op->pos);
	case STAT:
		if (fstat(*fd, &st))
			return -1;
		return sprintf(side->got, "%o %jd %jd %ju", st.st_mode, (intmax_t)st.st_size,
			       is_binary(*fd) ? 0 : (intmax_t)st.st_blocks, (uintmax_t)st.st_nlink);
	case POLL:
		return poll_now(*fd);
	case SYNC:
		return fsync(*fd);
	case MAP:
		/* Whether a binary attribute can be mapped is up to its driver. */
		if (*fd < 0 || is_binary(*fd))
			return 0;
		return (long)mmap(NULL, 4096, PROT_READ, MAP_SHARED, *fd, 0);
	default:
		return change_names(path, fmt("%s/kept", side->dir), op->len);
	}
}

static void any_operation(struct operation *op)
{
	static const int lens[] = { 0, 1, 2, 3, 5, 8, 40, 200, 4000, 4096, 4097, 8000 };
	static const int places[] = { 0, 0, 0, 1, 2, 3, 7, 100, 4095, 4096, 5999, 6000, 7000 };
	static const int extras[] = { 0, 0, O_TRUNC, O_APPEND, O_CREAT | O_TRUNC, O_NONBLOCK };

	op->call = random_below(CALLS);
	op->slot = random_below(ARRAY_SIZE(sides->fds));
	op->file = random_below(ARRAY_SIZE(files));
	op->flags = (random_below(3) ? O_RDWR : random_below(2)) |
		    extras[random_below(ARRAY_SIZE(extras))];
	op->len = lens[random_below(ARRAY_SIZE(lens))];
	op->pos = places[random_below(ARRAY_SIZE(places))];
	memset(op->data, 'a' + random_below(26), op->len);
	/* A driver cannot show 4096 bytes, so a longer write ends in a NUL before that. */
	if (op->len > 4000)
		op->data[4000] = '\0';
	else if (op->len)
		op->data[op->len - 1] = "x\n"[random_below(3)];
}

static void compare(const struct operation *op)
{
	long results[ARRAY_SIZE(sides)];

	step("call %d on %d: %s flags=%#o len=%d pos=%jd", op->call, op->slot, files[op->file],
	     op->flags, op->len, (intmax_t)op->pos);
	FOR_EACH(side, sides) {
		long result;

		memset(side->got, 0, sizeof(side->got));
		result = apply(side, op);
		results[side - sides] = result == -1 ? -errno : result;
	}
	CHECK_EQ(results[1], results[0]);
	CHECK(!memcmp(sides[1].got, sides[0].got, sizeof(sides->got)));
}

TEST(a_view_agrees_with_sysfs)
{
	static struct operation op;
	struct statfs fs[2];

	CHECK_EQ(sh("insmod /modules/revfs_attributes.ko"), 0);
	mount_control();
	CHECK_EQ(sh("cd c && echo 0 | tee plain read_only write_only failing >kept &&"
		    "chmod 444 read_only && chmod 200 write_only"), 0);
	make_binary("c/binary", 6000);
	mark("c/failing", "read_errno", "5");
	mark("c/failing", "write_errno", "5");
	mark("c/kept", "keep", "1");
	FOR_EACH(side, sides) {
		memset(side->fds, -1, sizeof(side->fds));
		OK(statfs(side->dir, &fs[side - sides]));
	}
	CHECK(fs[0].f_type == fs[1].f_type && fs[0].f_blocks == fs[1].f_blocks &&
	      fs[0].f_files == fs[1].f_files);
	for (int i = 0; time_left() || i < 3000; i++) {
		if (i % 100 == 0)
			forget_steps();
		any_operation(&op);
		compare(&op);
	}
	CHECK_EQ(sh("rmmod revfs_attributes"), 0);
}
