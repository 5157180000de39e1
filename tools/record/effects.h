/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's files that change something when they are read. */
#ifndef REVFSCTL_EFFECTS_H
#define REVFSCTL_EFFECTS_H

#include <errno.h>

#include "lib/walk.h"

/*
 * Programs may look for such a file's name, so a copy has it, and fails with this. It is what
 * sysfs itself gives for the commonest of these files, the memory resources of a PCI device.
 */
#define ERRNO_OF_UNREAD EIO

/* Whether the regular file that the walk is at must not be opened. */
bool read_has_effect(const struct walk *walk);

#endif /* REVFSCTL_EFFECTS_H */
