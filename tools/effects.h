/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's files that change something when they are read. */
#ifndef REVFSCTL_EFFECTS_H
#define REVFSCTL_EFFECTS_H

#include "walk.h"

/* Whether the regular file that the walk is at must not be opened. */
bool read_has_effect(const struct walk *walk);

#endif /* REVFSCTL_EFFECTS_H */
