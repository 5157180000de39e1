/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers, modes and errno names, as people type them. No NUL need follow @text. */
#ifndef REVFSCTL_TYPED_H
#define REVFSCTL_TYPED_H

#include <stdbool.h>
#include <sys/types.h>

#include "lib/buffer.h"

/* Each of these returns false if it cannot tell what is meant. */
bool typed_integer(const char *text, size_t len, long long *number);
/* 644, 0644, 0o644 or rw-r--r-- */
bool typed_mode(const char *text, size_t len, mode_t *mode);
/* 16, -16, EBUSY, -EBUSY or ebusy */
bool typed_errno(const char *text, size_t len, long long *number);
/* Add a number's digits, as they were typed, but without an exponent. */
bool typed_digits(struct buffer *out, const char *text, size_t len);

#endif /* REVFSCTL_TYPED_H */
