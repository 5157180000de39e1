/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The machine that run gives its command. One control tree is an image of the machine's root, with
 * sys, dev, run/udev and proc, and parts of its views are mounted over the real ones. The command's
 * parent, the keeper, stands in for the kernel and udevd: see keeper.c.
 *
 * Functions return 0, or -1 after reporting why, unless they say otherwise.
 */
#ifndef REVFSCTL_MACHINE_H
#define REVFSCTL_MACHINE_H

#include <fcntl.h>

#include "lib/options.h"
#include "record/recording.h"
#include "mounts.h"

struct events;

/* What the command finds in its own /run. */
#define HOME_DIR	"/run/revfs"
#define CONTROL_DIR	HOME_DIR "/control"
#define VIEW_DIR	HOME_DIR "/view"
#define SYSFS_DIR	HOME_DIR "/sysfs"	/* a second view, which passes for sysfs */
#define TOP_LINK	HOME_DIR "/top"		/* a link to /sys, or to the path of --at */
/* The keeper serves this file of the tree. A write to it is a request: see keeper.c. */
#define REQUESTS	".requests"

/* A real file or directory that the command is to have. */
struct kept {
	char *path;
	int mount;			/* a detached copy of it */
	bool is_dir;
};

struct machine {
	const struct options *options;
	char *top;			/* /sys, or the path of --at without symlinks */
	uid_t uid;			/* the caller's */
	gid_t gid;
	struct recording recording;	/* the starting state */
	struct buffer harmless, keeps;	/* of struct kept: the usual nodes, and those of --keep */
	int control;			/* the control mount's root */
};

/* The directory that stands for /sys, and so is where a DEVPATH starts. */
static inline const char *sys_of(const char *top)
{
	return is_within(top, SYS_DIR) ? SYS_DIR : top;
}

/* namespaces.c */
int namespaces_enter(struct machine *machine);
/* As fork(). The child is in the command's namespaces, and the parent in its network. */
pid_t namespaces_fork(const struct machine *machine, struct events *events);

/* keep.c: take hold of what stays real, and give it places in the recording. */
int keep_collect(struct machine *machine);
/* Put @entry in the recording, over whatever a fixture has there, and pin it. */
int keep_pin(struct recording *recording, const char *path, const struct tree_entry *entry);
int keep_attach(const struct buffer *list);

/* seal.c: make the control tree, and mount it over the real machine. */
int seal_machine(struct machine *machine);
/* Cover @path with its namesake in the mount @from. */
int seal_cover(const char *from, const char *path);
/* proc.c: in the command's own mount namespace, do the same for /proc. */
int proc_cover(const struct machine *machine);

/* nodes.c: add the node, the links and the files in /run/udev of each device not yet present. */
int nodes_add(struct recording *recording);

/*
 * links.c: follow each link of the fixture, and refuse one that leads to real files other than
 * those of /sys, which is read-only.
 */
int links_confine(const struct recording *recording);

/* What supervise() runs. Each function gets @argument. */
struct job {
	void *argument;
	pid_t (*fork)(void *argument);
	int (*run)(void *argument);	/* in the child; returns an exit status */
	/* In the parent: do what is due, and return in how many ms to call again, or -1. */
	int (*attend)(void *argument);
	int fd;				/* ->attend() is also called when this is readable */
};

/*
 * Run @job in a new process, and pass signals on to it. When it ends, end every process that
 * it has left. Then end as the job did. If this process is killed, the job is killed.
 */
int supervise(const struct job *job);

#endif /* REVFSCTL_MACHINE_H */
