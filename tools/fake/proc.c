// SPDX-License-Identifier: GPL-2.0
/*
 * The command's /proc: the real one, with the fixture's files mounted over it. These mounts are
 * made in the command's own namespace. Were they inherited, the kernel would not let a container
 * there mount a proc of its own.
 */
#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "lib/walk.h"
#include "machine.h"

/* Root could change the real machine through these, with no capability. */
static const char *const protected[] = {
	"/proc/sys/kernel", "/proc/sys/vm", "/proc/sys/fs", "/proc/sys/dev", "/proc/sys/debug",
	"/proc/sys/abi", "/proc/sysrq-trigger", "/proc/irq", "/proc/acpi", "/proc/scsi",
	"/proc/asound", "/proc/driver", "/proc/fs", NULL
};

struct covering {
	const struct recording *recording;
	unsigned long left_out;
	const struct node *first_left_out;
};

static void leave_out(struct covering *covering, const struct node *top)
{
	for (const struct node *node = top; node; node = node_next(top, node)) {
		if (!S_ISDIR(node->entry.mode) && !covering->left_out++)
			covering->first_left_out = node;
	}
}

static int cover_node(struct covering *covering, const struct node *node)
{
	bool in_proc = node->parent->depth == 1;
	/* /proc/bus has the real PCI and input devices, so it is covered as a whole. */
	bool whole = !S_ISDIR(node->entry.mode) || (in_proc && !strcmp(node->name, "bus"));
	char *path = node_path(NULL, node);
	struct stat real;
	int err = 0;

	if ((in_proc && isdigit((unsigned char)*node->name)) || lstat(path, &real) ||
	    (real.st_mode ^ node->entry.mode) & S_IFMT) {
		leave_out(covering, node);
	} else if (!whole) {
		for (const struct node *child = node->first; !err && child; child = child->next)
			err = child == covering->recording->top ? 0 : cover_node(covering, child);
	} else {
		err = seal_cover(VIEW_DIR, path);
	}
	free(path);
	return err;
}

static int protect(const char *path)
{
	if (mount_attach(mount_copy(AT_FDCWD, path, true), AT_FDCWD, path) && errno != ENOENT)
		return report(path, NULL, "cannot make it read-only: %m");
	return 0;
}

int proc_cover(const struct machine *machine)
{
	const struct node *proc = node_find(&machine->recording.root, PROC_DIR);
	struct covering covering = { .recording = &machine->recording };
	char *path;

	for (const char *const *each = protected; !machine->uid && *each; each++) {
		if (protect(*each))
			return -1;
	}
	for (const struct node *node = proc->first; node; node = node->next) {
		if (!node_is_within(node, machine->recording.top) && cover_node(&covering, node))
			return -1;
	}
	if (is_within(machine->top, PROC_DIR) && seal_cover(SYSFS_DIR, machine->top))
		return -1;
	if (!covering.left_out)
		return 0;
	path = node_path(NULL, covering.first_left_out);
	report(path, NULL, "warning: left out (%lu in all): a fixture can only cover a file that"
	       " the real /proc has, and that belongs to no process", covering.left_out);
	free(path);
	return 0;
}
