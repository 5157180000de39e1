/* SPDX-License-Identifier: GPL-2.0 */
/* The two output formats of dump. A failure to write ends the program. */
#ifndef REVFSCTL_PRINT_H
#define REVFSCTL_PRINT_H

#include <stdbool.h>
#include <stddef.h>

#include <linux/revfs.h>

#include "lib/buffer.h"
#include "entry.h"

/* A recording's "format". Raise it for any new key, since load refuses those it does not know. */
#define RECORDING_FORMAT 2

/*
 * @record's offsets and path_len are not used: a walk has no buffer for them to point into.
 * Of @more, which may be NULL, only the marks and the extents are used.
 */
void print_entry(const struct revfs_record *record, const char *path, size_t path_len,
		 const char *value, const struct tree_entry *more, bool json);
/* After the last entry of a recording that has lost nothing. */
void print_end_mark(void);
void print_flush(void);

/* Two pieces of the text format, which watch has too. */
void print_text_value(struct buffer *to, const char *value, size_t len);
void print_error_note(struct buffer *to, unsigned int error);

#endif /* REVFSCTL_PRINT_H */
