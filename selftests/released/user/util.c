// SPDX-License-Identifier: GPL-2.0
/* What the parts of the program share. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>

#include "released.h"

void expect(bool holds, const char *file, int line, const char *text)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: Expected %s (errno: %m)\n", file, line, text);
	exit(EXIT_FAILURE);
}

void enter(const char *type, const char *options)
{
	EXPECT(!mkdir("m", 0755) && !mount("none", "m", type, 0, options) && !chdir("m"));
}

void leave(void)
{
	EXPECT(!chdir("..") && !umount("m") && !rmdir("m"));
}

int put(const char *path, const char *text)
{
	int fd = creat(path, 0644);
	ssize_t len;

	if (fd < 0)
		return -1;
	len = write(fd, text, strlen(text));
	close(fd);
	EXPECT(len < 0 || len == (ssize_t)strlen(text));
	return len < 0 ? -1 : 0;
}

int get(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY);
	ssize_t len;

	if (fd < 0)
		return -1;
	while ((len = read(fd, text, size - 1)) > 0) {
		text += len;
		size -= len;
	}
	*text = '\0';
	close(fd);
	return len;
}

bool reads(const char *path, const char *expected)
{
	char text[4096];

	return !get(path, text, sizeof(text)) && !strcmp(text, expected);
}

bool has_attributes(const char *path, mode_t mode, uid_t uid, gid_t gid)
{
	struct stat st;

	return !lstat(path, &st) && st.st_mode == mode && st.st_uid == uid && st.st_gid == gid;
}

long magic_of(const char *path)
{
	struct statfs fs;

	EXPECT(!statfs(path, &fs));
	return fs.f_type;
}

struct revfs_stats stats_of(const char *path)
{
	int dir = open(path, O_RDONLY | O_DIRECTORY);
	struct revfs_stats stats;

	memset(&stats, 0xff, sizeof(stats));
	EXPECT(!ioctl(dir, REVFS_IOC_STATS, &stats));
	close(dir);
	return stats;
}
