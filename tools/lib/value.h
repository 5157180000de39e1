/* SPDX-License-Identifier: GPL-2.0 */
/* Reading files whose size cannot be trusted. Each function gives 0 or an errno. */
#ifndef REVFSCTL_VALUE_H
#define REVFSCTL_VALUE_H

#include <stdbool.h>

#include "buffer.h"

/*
 * Stops as soon as @value is longer than @limit, which the caller has to check. With @sparse
 * it reads up to the last byte that is not zero, and gives EFBIG if that is past @limit.
 */
int read_value(int dir, const char *name, bool sparse, size_t limit, struct buffer *value);
int read_link(int dir, const char *name, struct buffer *body);

#endif /* REVFSCTL_VALUE_H */
