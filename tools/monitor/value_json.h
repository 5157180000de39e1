/* SPDX-License-Identifier: GPL-2.0 */
/* A value of a set in JSON, as watch and metrics both print it. */
#ifndef REVFSCTL_VALUE_JSON_H
#define REVFSCTL_VALUE_JSON_H

#include "set.h"

/* Add the value, or its errno, to the JSON object that is open. */
void json_value(const struct reading *is);
/* What word @i of a histogram is called: a bucket's bound, "inf" or "sum". Until the next call. */
const char *bucket_name(const struct field *field, uint32_t i);
/* In JSON a single number is not an array. Returns the key to give each of @count numbers. */
const char *begin_numbers(const char *key, uint32_t count);
void end_numbers(uint32_t count);

#endif /* REVFSCTL_VALUE_JSON_H */
