/* SPDX-License-Identifier: GPL-2.0 */
/* Any bytes as printable UTF-8 on one line, in ways that can be undone. */
#ifndef REVFSCTL_ESCAPE_H
#define REVFSCTL_ESCAPE_H

#include "buffer.h"

/* With \\, \n, \r, \t and \xHH. */
void escape_text(struct buffer *out, const char *bytes, size_t len);
/* The same, and the result never holds ": ". */
void escape_path(struct buffer *out, const char *bytes, size_t len);
/* "key":"string" or, for bytes that are not UTF-8, "key_hex":"digits". */
void escape_json_member(struct buffer *out, const char *key, const char *bytes, size_t len);

#endif /* REVFSCTL_ESCAPE_H */
