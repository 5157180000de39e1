/* SPDX-License-Identifier: GPL-2.0 */
/* The two output formats of dump. A failure to write ends the program. */
#ifndef REVFSCTL_PRINT_H
#define REVFSCTL_PRINT_H

#include <stdbool.h>
#include <stddef.h>

#include <linux/revfs.h>

#include "buffer.h"
#include "marks.h"

/*
 * @record's offsets and path_len are not used: a walk has no buffer for them to point into.
 * @marks may be NULL.
 */
void print_entry(const struct revfs_record *record, const char *path, size_t path_len,
		 const char *value, const struct marks *marks, bool json);
void print_flush(void);

/* Two pieces of the text format, which watch has too. */
void print_text_value(struct buffer *to, const char *value, size_t len);
void print_error_note(struct buffer *to, unsigned int error);

#endif /* REVFSCTL_PRINT_H */
