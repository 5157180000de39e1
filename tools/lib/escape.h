/* SPDX-License-Identifier: GPL-2.0 */
/* Any bytes as printable UTF-8 on one line, in ways that can be undone. */
#ifndef REVFSCTL_ESCAPE_H
#define REVFSCTL_ESCAPE_H

#include <stdbool.h>

#include "buffer.h"

/* With \\, \n, \r, \t and \xHH. */
void escape_text(struct buffer *out, const char *bytes, size_t len);
/* The same, and the result never holds ": ". */
void escape_path(struct buffer *out, const char *bytes, size_t len);
/* "key":"string" or, for bytes that are not UTF-8, "key_hex":"digits". */
void escape_json_member(struct buffer *out, const char *key, const char *bytes, size_t len);
/* A quoted JSON string, where there is no key to change. Text that is not UTF-8 gets \xHH. */
void escape_json_string(struct buffer *out, const char *text);
/* Add the hexadecimal digits of each byte. */
void escape_hex(struct buffer *out, const char *bytes, size_t len);
/* The first \uXXXX in a line of JSON that is half of a surrogate pair by itself, or NULL. */
const char *find_lone_surrogate(const char *json);
/* For Prometheus: a label's value if @is_label, or else a line of help. */
void escape_metric_text(struct buffer *out, const char *text, bool is_label);

#endif /* REVFSCTL_ESCAPE_H */
