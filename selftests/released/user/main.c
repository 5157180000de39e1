// SPDX-License-Identifier: GPL-2.0
/*
 * A program written for revfs 0.1.0. Run it as root in an empty directory.
 *
 *   released options | ioctls | provider | lockdown
 *   released fail-reads FILE
 *
 * "provider" and "lockdown" need the module in ../provider, newly loaded.
 * "fail-reads" is for ../revfsctl/check.sh, since busybox has no setfattr.
 */
#include <sched.h>
#include <stdlib.h>
#include <sys/xattr.h>

#include "released.h"

static const struct {
	const char *name;
	void (*run)(void);
} parts[] = {
	{ "options", check_options },
	{ "ioctls", check_ioctls },
	{ "provider", check_provider },
	{ "lockdown", check_lockdown },
	{ }
};

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "fail-reads")) {
		EXPECT(!setxattr(argv[2], REVFS_XATTR_READ_ERRNO, "22", 2, 0));
		return EXIT_SUCCESS;
	}
	for (int i = 0; argc == 2 && parts[i].name; i++) {
		if (strcmp(argv[1], parts[i].name))
			continue;
		/* A check that fails must leave no mount behind. */
		EXPECT(!unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
		umask(022);
		parts[i].run();
		return EXIT_SUCCESS;
	}
	fprintf(stderr, "usage: released options|ioctls|provider|lockdown|fail-reads FILE\n");
	return 2;
}
