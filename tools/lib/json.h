/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writing JSON Lines with YAJL, one line at a time. Each function adds a member to the object
 * that is open or, if @key is NULL, an element to the array that is open.
 */
#ifndef REVFSCTL_JSON_H
#define REVFSCTL_JSON_H

#include <stdbool.h>

#include "buffer.h"

/* A line is one object. What is written between these two goes to the end of @out. */
void json_begin_line(struct buffer *out);
void json_end_line(void);

void json_begin_object(const char *key);
void json_end_object(void);
void json_begin_array(const char *key);
void json_end_array(void);

void json_null(const char *key);
void json_bool(const char *key, bool truth);
void json_signed(const char *key, long long number);
void json_unsigned(const char *key, unsigned long long number);
void json_real(const char *key, double number);
/* Text that is not UTF-8 is first escaped as by escape_text(). */
void json_text(const char *key, const char *text);
void json_counted_text(const char *key, const char *text, size_t len);
/* Bytes that are not UTF-8 go under "KEY_hex" instead, as by json_hex(). */
void json_bytes(const char *key, const char *bytes, size_t len);
void json_hex(const char *key, const char *bytes, size_t len);

#endif /* REVFSCTL_JSON_H */
