// SPDX-License-Identifier: GPL-2.0
#include <sys/ioctl.h>

#include "provider.h"

static int puppet_fd;
__thread int k_tag;

void puppet_start(void)
{
	puppet_fd = OK(open("/dev/puppet", O_RDWR | O_CLOEXEC));
	mount_at("/mnt/a", "tree=puppet");
	mount_at("/mnt/b", "tree=puppet," UNSHARED);
}

void rich_puppet_start(void)
{
	puppet_fd = OK(open("/dev/puppet-rich", O_RDWR | O_CLOEXEC));
	mount_at("/mnt/a", "tree=puppet,tag=1");
	mount_at("/mnt/b", "tree=puppet,tag=2");
}

void puppet_stop(void)
{
	OK(close(puppet_fd));
}

int puppet(enum puppet_op op, const char *path, int number, const char *arg)
{
	struct puppet_command command = { .op = op, .number = number, .tag = k_tag };

	snprintf(command.path, sizeof(command.path), "%s", path);
	snprintf(command.arg, sizeof(command.arg), "%s", arg);
	return ioctl(puppet_fd, PUPPET_IOCTL, &command);
}

void *thread_read(void *path)
{
	return (void *)(long)(try_get(path) ? 0 : errno);
}

void *thread_mkdir(void *path)
{
	return (void *)(long)ERRNO(mkdir(path, 0755));
}

void *thread_remove(void *puppet_path)
{
	return (void *)(long)ERRNO(puppet(PUPPET_REMOVE, puppet_path, 0, ""));
}

pthread_t gated(void *(*fn)(void *), void *arg)
{
	long waiting = k_count(WAITING);
	pthread_t thread;

	k_set(GATE, "", true);
	thread = spawn(fn, arg);
	EVENTUALLY(k_count(WAITING) > waiting);
	return thread;
}
