/* SPDX-License-Identifier: GPL-2.0 */
/* The interface of /dev/churner. Its tree, "churner", exists while the module is loaded. */
#ifndef SELFTESTS_CHURNER_H
#define SELFTESTS_CHURNER_H

#include <linux/ioctl.h>

#define CHURNER_WRITERS 3

/*
 * The names that a writer's node goes by. Writer 0 has "0/x", "s/y0" and "s/z0", so it
 * has one directory to itself and shares the other. An object has one field, "f".
 */
#define CHURNER_X	"%d/x"
#define CHURNER_Y	"s/y%d"
#define CHURNER_Z	"s/z%d"

enum churner_shape {
	CHURNER_FILE,
	CHURNER_DIR,
	CHURNER_OBJECT,
	CHURNER_SHAPES,
};

struct churner_burst {
	unsigned int writer;	/* one task at a time for each */
	unsigned int shape;
	unsigned int laps;	/* how many nodes to take from creation to removal */
	char mount[8];		/* from the caller's working directory */
	char failure[128];	/* what was wrong, if the ioctl fails with EBADE */
};

/* Returns the number of changes, each of which was checked through the mount. */
#define CHURNER_IOCTL _IOWR('c', 1, struct churner_burst)

#endif /* SELFTESTS_CHURNER_H */
