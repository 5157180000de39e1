/* SPDX-License-Identifier: GPL-2.0 */
/* How a provider's variable is loaded, shown, parsed and stored. Locks are the caller's. */
#ifndef _REVFS_FORMAT_H
#define _REVFS_FORMAT_H

#include <linux/math64.h>

#include "provider/provider.h"

#define REVFS_STRING_MAX	4096
#define REVFS_NUMBER_MAX	24	/* a sign or 0x, 20 digits and a newline fit */

/*
 * The type of a field, in revfs's own memory. @names and
 * @bounds are the provider's: follow them only inside a call.
 *
 * A "value" below is a private copy of the variable, of revfs_value_size() bytes.
 * Atomics and per-CPU sums are plain integers in it, and a histogram's sum follows
 * its counts, in the next whole u64. A "holder" is the struct that the variable is in: the
 * object, or what a pointer in the object leads to.
 */
struct revfs_format {
	u8 type;			/* enum revfs_type */
	u8 storage : 3;			/* enum revfs_storage */
	u8 hex : 1;
	u8 flag_set : 1;
	u8 histogram : 1;
	u8 has_sum : 1;
	u8 scalar : 1;			/* one number, shown as a number */
	u16 elements;			/* how many numbers it has; for other types, bytes */
	u16 count;			/* of @names, of @bounds, or of a bitmap's bits */
	bool wide_sum;			/* its per-CPU numbers are summed in 64 bits */
	bool has_sync;
	bool bounded;			/* @min and @max count */
	u8 sum_type;			/* enum revfs_type */
	u32 offset, inner_offset;	/* as in struct revfs_field */
	u32 sum_offset, sync_offset;	/* in the variable's holder */
	union {
		const char *const *names;
		const u64 *bounds;
	};
	u64 min, max;
};

static inline bool revfs_is_number(enum revfs_type type)
{
	return type != REVFS_TYPE_NONE && type <= REVFS_TYPE_PERCPU_COUNTER;
}

static inline bool revfs_is_signed(enum revfs_type type)
{
	return type >= REVFS_TYPE_S8 && type != REVFS_TYPE_BOOL;
}

/* A 32-bit processor moves these in two halves, so only a lock keeps them whole. */
static inline bool revfs_is_wide(enum revfs_type type)
{
	return !IS_ENABLED(CONFIG_64BIT) && (type == REVFS_TYPE_U64 || type == REVFS_TYPE_S64);
}

/* Where in its holder the variable is. */
static inline u32 revfs_variable_offset(const struct revfs_format *format)
{
	return format->storage == REVFS_IN_OBJECT ? format->offset : format->inner_offset;
}

/* format.c */
size_t revfs_type_size(enum revfs_type type);
enum revfs_type revfs_value_type(const struct revfs_format *format);
size_t revfs_value_size(const struct revfs_format *format);
u64 revfs_load_any(enum revfs_type type, const void *variable);
u64 revfs_value_get(const struct revfs_format *format, const void *value, unsigned int index);
void revfs_value_set(const struct revfs_format *format, void *value, unsigned int index,
		     u64 number);
u64 *revfs_value_sum(const struct revfs_format *format, const void *value);
void revfs_fetch(const struct revfs_format *format, const void *holder, void *value);
void revfs_fetch_sum(const struct revfs_format *format, const void *holder, void *value);
void revfs_assign(const struct revfs_format *format, void *holder, const void *value);

/* print.c */
extern const char revfs_digit_pairs[];
int revfs_print(const struct revfs_format *format, const void *value,
		struct revfs_version *version);

/* parse.c */
bool revfs_arguments_set(const char *arguments, const char *member);
const char *revfs_set_range(struct revfs_format *format, const struct revfs_field *field);
int revfs_parse(const struct revfs_format *format, char *text, size_t len, void *value);
u64 revfs_named_bits(const struct revfs_format *format);

/* Load one number, and sign-extend it if its type is signed. */
static __always_inline u64 revfs_load(enum revfs_type type, const void *variable)
{
	if (type == REVFS_TYPE_U32)
		return READ_ONCE(*(const u32 *)variable);
	if (type == REVFS_TYPE_U64)
		return READ_ONCE(*(const u64 *)variable);
	return revfs_load_any(type, variable);
}

/*
 * Write a number so that it ends at @end, and return its start. This takes a
 * third of the instructions of num_to_str() and a copy.
 */
static __always_inline char *revfs_format_number(char *end, const struct revfs_format *format,
						 u64 number)
{
	bool negative = (s64)number < 0 && revfs_is_signed(format->type);

	if (negative)
		number = -number;
	if (unlikely(format->hex)) {
		do {
			*--end = "0123456789abcdef"[number & 15];
		} while (number >>= 4);
		end = memcpy(end - 2, "0x", 2);
	} else {
		do {
			end -= 2;
			__builtin_memcpy(end, &revfs_digit_pairs[2 * do_div(number, 100)], 2);
		} while (number);
		end += *end == '0';
	}
	if (negative)
		*--end = '-';
	return end;
}

/* Like revfs_print(), for a scalar. */
static __always_inline void revfs_print_scalar(const struct revfs_format *format, u64 number,
					       struct revfs_version *version)
{
	char *end = version->small + 2 * REVFS_NUMBER_MAX;
	char *start = revfs_format_number(end, format, number);

	*end = '\n';
	version->blob = NULL;
	version->len = end + 1 - start;
	/* A copy of constant length compiles to three moves, with no call of memcpy(). */
	__builtin_memcpy(version->small, start, REVFS_NUMBER_MAX);
}

#endif /* _REVFS_FORMAT_H */
