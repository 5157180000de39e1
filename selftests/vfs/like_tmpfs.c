// SPDX-License-Identifier: GPL-2.0
/* Random file operations give the same results in an editable tree as on tmpfs. */
#include <sys/fsuid.h>

#include "lib/mounts.h"

struct operation {
	int kind, number, uid;
	char path[16], other[16];
};

static const char *const kinds[] = {
	"create", "create", "append", "pwrite", "replace", "truncate", "mkdir", "mkdir", "rmdir",
	"unlink", "symlink", "rename", "rename", "chmod", "chown", "setxattr", "removexattr",
};

static int write_at(const char *path, int flags, int number)
{
	int fd = open(path, O_WRONLY | flags, 0666), ret;

	if (fd < 0)
		return -1;
	ret = pwrite(fd, fmt("%0*d", number % 200, number), 1 + number % 200, number % 7 * 20);
	close(fd);
	return ret;
}

static int apply(const struct operation *op)
{
	static const mode_t modes[] = { 0777, 0777, 0755, 0700, 01777, 02777, 04777, 0666 };
	const char *kind = kinds[op->kind], *path = op->path;
	int n = op->number;

	if (!strcmp(kind, "create"))
		return write_at(path, O_CREAT | (n & 1 ? O_EXCL : 0), n);
	if (!strcmp(kind, "append"))
		return write_at(path, O_APPEND, n);
	if (!strcmp(kind, "pwrite"))
		return write_at(path, 0, n);
	if (!strcmp(kind, "replace"))
		return write_at(path, O_TRUNC, n);
	if (!strcmp(kind, "truncate"))
		return truncate(path, n % 300);
	if (!strcmp(kind, "mkdir"))
		return mkdir(path, modes[n % 8]);
	if (!strcmp(kind, "rmdir"))
		return rmdir(path);
	if (!strcmp(kind, "unlink"))
		return unlink(path);
	if (!strcmp(kind, "symlink"))
		return symlink(op->other, path);
	if (!strcmp(kind, "rename"))
		return renameat2(AT_FDCWD, path, AT_FDCWD, op->other, n % 3);
	if (!strcmp(kind, "chmod"))
		return chmod(path, modes[n % 8]);
	if (!strcmp(kind, "chown"))
		return lchown(path, n & 1, n & 2);
	if (!strcmp(kind, "setxattr"))
		return lsetxattr(path, "trusted.a", &n, sizeof(n), n % 3);
	return lremovexattr(path, "trusted.a");
}

static char *describe(const char *path)
{
	struct stat st;
	unsigned long sum = 0;
	char bytes[4096];
	int xattr = -1;

	if (lstat(path, &st))
		return fmt("errno %d", errno);
	lgetxattr(path, "trusted.a", &xattr, sizeof(xattr));
	if (S_ISREG(st.st_mode)) {
		int fd = OK(open(path, O_RDONLY));

		for (long i = OK(read(fd, bytes, sizeof(bytes))); i--;)
			sum = sum * 31 + bytes[i];
		close(fd);
	}
	return fmt("%o %d:%d links %ju xattr %d sum %lx %s", st.st_mode, st.st_uid, st.st_gid,
		   (uintmax_t)st.st_nlink, xattr, sum,
		   S_ISDIR(st.st_mode) ? listing(path) :
		   S_ISLNK(st.st_mode) ? get_link(path) : fmt("size %jd", (intmax_t)st.st_size));
}

/* Do it in @dir, and say what came of it. The caller frees that. */
static char *outcome(const char *dir, const struct operation *op, int *error)
{
	char *first, *text;

	OK(chdir(dir));
	setfsuid(op->uid);
	*error = ERRNO(apply(op));
	setfsuid(0);
	first = strdup(describe(op->path));
	OK(asprintf(&text, "errno %d; %s; %s", *error, first, describe(op->other)));
	free(first);
	return text;
}

static void any_path(char *path)
{
	for (int depth = 1 + random_below(2) + !random_below(5); depth--;)
		path += sprintf(path, "%c%s", 'a' + random_below(3), depth ? "/" : "");
}

/* A view has the same names and owners. Its sizes are its own, and its modes bind root. */
static void check_view(const char *path)
{
	char *in_control = strdup(fmt("/mnt/revfs/%s", path));
	struct stat got, want;
	int error = ERRNO(lstat(in_control, &want));

	path = fmt("/mnt/view/%s", path);
	FAILS(lstat(path, &got), error);
	if (!error) {
		CHECK(got.st_ino == want.st_ino && got.st_mode == want.st_mode &&
		      got.st_uid == want.st_uid && got.st_nlink == want.st_nlink);
		if (S_ISDIR(want.st_mode))
			CHECK_STR(listing(path), listing(in_control));
		if (S_ISREG(want.st_mode))
			CHECK_STR(get(path), get(in_control));
		/* A binary file is as plain as any on the control mount. */
		if (S_ISREG(want.st_mode) && !random_below(3))
			try_mark(in_control, "binary", random_below(3) ? "1" : NULL);
	}
	free(in_control);
}

static long run_episode(bool control)
{
	long changes = 0;

	forget_steps();
	mount_at("/mnt/revfs", control ? "control,mode=777" : "mode=777");
	if (control)
		mount_at("/mnt/view", "view=/mnt/revfs");
	OK(mount("none", "/mnt/tmpfs", "tmpfs", 0, "mode=777"));
	for (int i = 0; i < 200; i++) {
		struct operation op = {
			.kind = random_below(ARRAY_SIZE(kinds)),
			.number = random_below(100000),
			.uid = !random_below(4),
		};
		char *got, *want;
		int error;

		any_path(op.path);
		any_path(op.other);
		step("%s %s %s %d as %d", kinds[op.kind], op.path, op.other, op.number, op.uid);
		if (!random_below(30))
			remount("/mnt/revfs", "");
		want = outcome("/mnt/tmpfs", &op, &error);
		got = outcome("/mnt/revfs", &op, &error);
		CHECK_STR(got, want);
		if (control) {
			check_view(op.path);
			check_view(op.other);
		}
		changes += !error;
		free(got);
		free(want);
	}
	OK(chdir("/"));
	OK(umount("/mnt/revfs"));
	if (control)
		OK(umount("/mnt/view"));
	OK(umount("/mnt/tmpfs"));
	return changes;
}

static void run_episodes(bool control)
{
	long changes = 0;

	umask(0);
	OK(mkdir("tmpfs", 0755));
	do
		changes += run_episode(control);
	while (time_left() || changes < 200);
	count_changes(changes);
}

TEST(file_operations_agree_with_tmpfs)
{
	run_episodes(false);
}

TEST(a_control_mount_agrees_with_tmpfs_and_its_view_follows)
{
	run_episodes(true);
}
