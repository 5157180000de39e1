/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What everyone may read of the kernel's own filesystems. Modes do not settle that alone: a
 * driver may show more to a reader who has a capability, as PCI does in "config". So a public
 * value is one that the modes allow, as read by a process that has no capabilities.
 */
#ifndef REVFSCTL_PRIVACY_H
#define REVFSCTL_PRIVACY_H

#include <stdbool.h>
#include <sys/types.h>

/* Whether everyone may read a file, or list and enter a directory, that has this mode. */
bool mode_is_public(mode_t mode);
/* Whether everyone may list and enter @dir, and reach it from its filesystem's root. */
bool directory_is_public(int dir);

bool has_capabilities(void);
/* They cannot be regained. Returns 0, or -1 and errno. */
int drop_capabilities(void);

#endif /* REVFSCTL_PRIVACY_H */
