/* SPDX-License-Identifier: GPL-2.0 */
/* Any bytes as printable UTF-8 on one line, in ways that can be undone. */
#ifndef REVFSCTL_ESCAPE_H
#define REVFSCTL_ESCAPE_H

#include <stdbool.h>

#include "buffer.h"

/* Add @bytes to @out, with the escapes \\, \n, \r, \t and \xHH. */
void escape_text(struct buffer *out, const char *bytes, size_t len);
/* As escape_text(), but the result never holds ": ", which ends a path in dump and watch. */
void escape_path(struct buffer *out, const char *bytes, size_t len);
/* As escape_text(), but the result never starts with "<", which starts a note there. */
void escape_value(struct buffer *out, const char *value, size_t len);
/* The note that stands in place of a value that could not be read. */
void add_error_note(struct buffer *out, unsigned int error);
/* Add a JSON string with its quotes. If @bytes are not UTF-8, add nothing and return false. */
bool escape_json(struct buffer *out, const char *bytes, size_t len);
/* Add the hexadecimal digits of each byte. */
void escape_hex(struct buffer *out, const char *bytes, size_t len);
/* Escape @text for Prometheus: as a label's value if @is_label, or else as a line of help. */
void escape_metric_text(struct buffer *out, const char *text, size_t size, bool is_label);

#endif /* REVFSCTL_ESCAPE_H */
