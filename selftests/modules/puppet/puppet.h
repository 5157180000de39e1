/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A provider that the selftests steer through /dev/puppet. Its tree, "puppet",
 * exists for as long as that device is open. Through /dev/puppet-rich the tree also
 * has handles, links and the mount options tag=N and number=N; see rich.c.
 */
#ifndef SELFTESTS_PUPPET_H
#define SELFTESTS_PUPPET_H

#include <linux/ioctl.h>

enum puppet_op {
	PUPPET_CREATE,		/* number: a puppet_kind, perhaps with the flags at its end */
	PUPPET_REMOVE,
	PUPPET_REMOVE_ASYNC,	/* of a file */
	PUPPET_MOVE,		/* to the path in arg, whose tag is number */
	PUPPET_RETAG,		/* number: the new tag; arg: the new name, if not empty */
	PUPPET_FIND_INO,	/* the number in arg; returns whether it finds this node */
	PUPPET_HIDE,
	PUPPET_PUBLISH,
	PUPPET_CHMOD,
	PUPPET_CHOWN,		/* number: both the owner and the group */
	PUPPET_NOTIFY,
	PUPPET_STORM,		/* notify number times from interrupts, counting up the value */
	PUPPET_UPDATE,		/* number: the PUPPET_OMIT_* that the mode hook leaves out */
	PUPPET_NOTIFY_FIELD,	/* the one in arg, from an interrupt */
	PUPPET_TICK,		/* number times: count up an object's a, and a while later its b */
	PUPPET_CHAIN,		/* number directories, one inside the other */
	PUPPET_CHURN,		/* number times: create, rename and remove arg, checked */
	PUPPET_GATE,		/* number: whether callbacks block */
	PUPPET_FAIL,		/* number: the errno that callbacks give, or 0 */
	PUPPET_COUNT,		/* number: a puppet_counter; returns it */
	PUPPET_ACL_UNKNOWN,	/* returns whether the VFS must ask for the ACL of a full path */
	PUPPET_IS_EXEMPT,	/* returns whether the VFS skips revalidation for a full path */
};

enum puppet_kind {
	PUPPET_DIR,
	PUPPET_TEXT,		/* holds what is written, up to 1 MiB; starts as arg */
	PUPPET_GATED,		/* the same, but its show waits at the gate */
	PUPPET_TRACKED,		/* gated, with open and release */
	PUPPET_DELETE,		/* gated; a write removes its directory */
	PUPPET_BINARY,		/* two pages that can be mapped */
	PUPPET_LIST,		/* the numbers below PUPPET_LIST_LENGTH, a line each */
	PUPPET_U32,
	PUPPET_SECRET,		/* text, refused under lockdown */
	PUPPET_NO_DUMP,		/* text, which scans must not read */
	PUPPET_WRITE_ONLY,	/* has no show */
	PUPPET_BLOCKING,	/* its show sleeps until a PUPPET_STORM */
	PUPPET_NUMBER,		/* shows its mount's number= */
	PUPPET_OBJECT,		/* of the class in arg; see objects.c */
	PUPPET_SYMLINK,		/* with arg as its body */
	PUPPET_LINK,		/* to the node at arg */
	PUPPET_HIDDEN = 0x100,
	PUPPET_TAGGED = 0x200,
};

enum puppet_counter {
	PUPPET_WAITING,		/* callbacks at the gate now */
	PUPPET_REFRESHES,
	PUPPET_SHOWS,
	PUPPET_STORES,
	PUPPET_OPENS,
	PUPPET_RELEASES,
	PUPPET_COMPLETIONS,	/* of asynchronous removals */
	PUPPET_MOUNTS,		/* accepted and not yet released */
	PUPPET_LINKS,		/* that the hooks have accepted and not yet given up */
	PUPPET_HOOK_NUMBER,	/* number= of the mount that the last hook came through */
	PUPPET_COUNTERS,
};

#define PUPPET_OMIT_X		1
#define PUPPET_OMIT_GATED	2
#define PUPPET_OMIT_STATS	4
#define PUPPET_READ_ONLY_X	8

/* A mount with this number= makes links that do not pin. No remount may give it. */
#define PUPPET_LOOSE		9

#define PUPPET_LIST_LENGTH	3000

struct puppet_command {
	int op;
	int number;
	int tag;		/* of the path, and of a new child of a tagged directory */
	char path[300];
	char arg[300];
};

#define PUPPET_IOCTL _IOW('p', 1, struct puppet_command)

#endif /* SELFTESTS_PUPPET_H */
