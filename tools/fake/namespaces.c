// SPDX-License-Identifier: GPL-2.0
/*
 * run makes its mounts in a mount namespace of its own, and then starts the command in a user
 * namespace below, even for root. That is what seals the machine. In such a namespace the kernel
 * refuses to take the inherited mounts apart, to mount sysfs or devtmpfs anew, and to make device
 * nodes. And its own uevents reach only the networks that the first user namespace owns.
 */
#include <errno.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/walk.h"
#include "keeper.h"

#define NOBODY		65534
#define NO_NAMESPACE	"cannot make a user namespace: %m (see user.max_user_namespaces and the" \
			" like in sysctl)"

/* Frees @text. */
static int write_setting(const char *process, const char *name, char *text)
{
	char *path = format(PROC_DIR "/%s/%s", process, name);
	int fd = open(path, O_WRONLY), err = 0;

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		err = report(path, NULL, "%m");
	if (fd >= 0)
		close(fd);
	free(path);
	free(text);
	return err;
}

/* The user becomes root in the namespace, so that the test can edit and mark read-only files. */
static int enter_user_namespace(const struct machine *machine)
{
	if (unshare(CLONE_NEWUSER | CLONE_NEWNS))
		return report(NULL, NULL, NO_NAMESPACE);
	if (write_setting("self", "setgroups", format("deny")) ||
	    write_setting("self", "uid_map", format("0 %u 1", machine->uid)))
		return -1;
	return write_setting("self", "gid_map", format("0 %u 1", machine->gid));
}

int namespaces_enter(struct machine *machine)
{
	machine->uid = geteuid();
	machine->gid = getegid();
	if (unshare(CLONE_NEWNS)) {
		if (errno != EPERM)
			return report(NULL, NULL, "cannot make a mount namespace: %m");
		if (enter_user_namespace(machine))
			return -1;
	}
	/* If mounts propagated, the view would cover /sys for the whole machine. */
	if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL))
		return report("/", NULL, "cannot keep new mounts to this namespace: %m");
	return 0;
}

/*
 * Give @process each id that this one has, under the same number. Container runtimes take one
 * range of all ids for the first namespace, and then do not fall back to a bind mount of /sys.
 */
static int map_all(const char *process, const char *name)
{
	char *path = format(PROC_DIR "/self/%s", name);
	FILE *ours = fopen(path, "re");
	unsigned int first, count;
	struct buffer map = { };

	while (ours && fscanf(ours, "%u %*u %u", &first, &count) == 2) {
		if (count == UINT32_MAX)
			buffer_printf(&map, "0 0 1\n1 1 %u\n", count - 1);
		else
			buffer_printf(&map, "%u %u %u\n", first, first, count);
	}
	if (!ours)
		report(path, NULL, "%m");
	free(path);
	if (!ours)
		return -1;
	fclose(ours);
	return write_setting(process, name, buffer_string(&map));
}

/* With --user, the command's id is not 0 in its namespace, so exec takes its capabilities. */
static int map_ids(const struct machine *machine, const char *process)
{
	if (!machine->options->user)
		return map_all(process, "uid_map") ? -1 : map_all(process, "gid_map");
	if (write_setting(process, "uid_map", format("%u %u 1", machine->uid ?: NOBODY, geteuid())))
		return -1;
	return write_setting(process, "gid_map",
			     format("%u %u 1", machine->gid ?: NOBODY, getegid()));
}

static int join_network(const char *process, struct events *events)
{
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	char *path = format(PROC_DIR "/%s/ns/net", process);
	int fd = open(path, O_RDONLY), err = 0;

	if (fd < 0 || close_and_return(fd, setns(fd, CLONE_NEWNET)))
		err = report(path, NULL, "cannot join the command's network: %m");
	free(path);
	/* The socket for events must be made only now, or they would go to the real udevd. */
	if (err || events_open(events))
		return -1;
	if (ioctl(events->socket, SIOCSIFFLAGS, &loopback))
		return report(NULL, NULL, "cannot bring loopback up: %m");
	return 0;
}

/* In the child. It tells its name in /proc, which may number processes in another way. */
static int ask_for_ids(const struct machine *machine, int to_parent, int from_parent)
{
	struct buffer name = { };
	char byte;

	if (unshare(CLONE_NEWUSER | CLONE_NEWNS))
		return report(NULL, NULL, NO_NAMESPACE);
	if (!machine->options->network && unshare(CLONE_NEWNET))
		return report(NULL, NULL, "cannot make a network namespace: %m (see --network)");
	errno = read_link(AT_FDCWD, PROC_DIR "/self", &name);
	if (errno || write(to_parent, name.data, name.len) < 0)
		return report(PROC_DIR "/self", NULL, "%m");
	return read(from_parent, &byte, 1) == 1 ? 0 : -1;
}

static int admit(const struct machine *machine, struct events *events, int from_child, int to_child)
{
	char process[16] = "";

	if (read(from_child, process, sizeof(process) - 1) <= 0 || map_ids(machine, process) ||
	    (!machine->options->network && join_network(process, events)))
		return -1;
	return write(to_child, "", 1) == 1 ? 0 : -1;
}

/* If either side fails, it reports why, and the other finds the end of its pipe. */
pid_t namespaces_fork(const struct machine *machine, struct events *events)
{
	int up[2], down[2];
	pid_t pid;

	if (pipe2(up, O_CLOEXEC) || pipe2(down, O_CLOEXEC))
		return report(NULL, NULL, "pipe: %m");
	pid = fork();
	if (pid < 0)
		return report(NULL, NULL, "fork: %m");
	close(pid ? up[1] : down[1]);
	if (!pid && ask_for_ids(machine, up[1], down[0]))
		_exit(EXIT_FAILURE);
	if (pid) {
		admit(machine, events, up[0], down[1]);
		close(down[1]);
		close(down[0]);
		close(up[0]);
	}
	return pid;
}
