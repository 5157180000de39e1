// SPDX-License-Identifier: GPL-2.0
/* The C library has these system calls only from glibc 2.36 on. */
#include <fcntl.h>
#include <linux/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/files.h"
#include "mounts.h"

static int set_read_only(int dir, const char *path)
{
	struct mount_attr attr = { .attr_set = MOUNT_ATTR_RDONLY };

	return syscall(SYS_mount_setattr, dir, path, AT_RECURSIVE | AT_EMPTY_PATH, &attr,
		       sizeof(attr));
}

int mount_copy(int dir, const char *path, bool read_only)
{
	int copy = syscall(SYS_open_tree, dir, path,
			   OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_NO_AUTOMOUNT);

	if (copy >= 0 && read_only && set_read_only(copy, ""))
		return close_and_return(copy, -1);
	return copy;
}

int mount_attach(int copy, int dir, const char *path)
{
	if (copy < 0)
		return -1;
	return close_and_return(copy, syscall(SYS_move_mount, copy, "", dir, path,
					      MOVE_MOUNT_F_EMPTY_PATH));
}

int mount_make_read_only(const char *path)
{
	return set_read_only(AT_FDCWD, path);
}

void mount_point_make(const char *given, bool is_dir)
{
	char *path = strdupa(given);

	if (!access(path, F_OK))
		return;
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
	if (is_dir)
		mkdir(path, 0755);
	else
		mknod(path, S_IFREG | 0644, 0);
}
