// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "lib/escape.h"
#include "lib/output.h"
#include "print.h"

#define FLUSH_SIZE (32 << 10)

/* In place of stdio, which would lock and copy once more for every piece of a line. */
static struct buffer out;
static bool has_format;

void print_flush(void)
{
	if (output_print(&out))
		exit(EXIT_FAILURE);
}

/* What stands in place of a value is in angle brackets, so no value may start with one. */
void print_text_value(struct buffer *to, const char *value, size_t len)
{
	bool bracket = len && *value == '<';

	if (bracket)
		buffer_add_string(to, "\\x3c");
	escape_text(to, value + bracket, len - bracket);
}

void print_error_note(struct buffer *to, unsigned int error)
{
	buffer_add_string(to, "<error ");
	buffer_add_unsigned(to, error);
	buffer_add_string(to, " ");
	buffer_add_string(to, strerror(error));
	buffer_add_string(to, ">");
}

static void add_text_note(const struct revfs_record *record, const char *value)
{
	if (record->error) {
		print_error_note(&out, record->error);
	} else if (record->flags & REVFS_RECORD_VALUE) {
		buffer_add_string(&out, "<link ");
		escape_text(&out, value, record->value_len);
		buffer_add_string(&out, ">");
	} else {
		buffer_add_string(&out, "<skipped>");
	}
}

static void add_text(const struct revfs_record *record, const char *path, size_t path_len,
		     const char *value)
{
	escape_path(&out, path, path_len);
	buffer_add_string(&out, ": ");
	if (S_ISREG(record->mode) && (record->flags & REVFS_RECORD_VALUE))
		print_text_value(&out, value, record->value_len);
	else
		add_text_note(record, value);
	buffer_add_string(&out, "\n");
}

static const char *type_of(mode_t mode)
{
	return S_ISREG(mode) ? "file" : S_ISDIR(mode) ? "dir" : S_ISLNK(mode) ? "link" : "other";
}

static inline void add_json_number(const char *lead, long long number)
{
	buffer_add_string(&out, lead);
	buffer_add_number(&out, number);
}

static void add_json_attributes(const struct revfs_record *record)
{
	buffer_add_string(&out, ",\"type\":\"");
	buffer_add_string(&out, type_of(record->mode));
	buffer_add_string(&out, "\",\"mode\":\"");
	for (int shift = 9; shift >= 0; shift -= 3)
		buffer_add(&out, &"01234567"[record->mode >> shift & 7], 1);
	buffer_add_string(&out, "\",\"ino\":");
	buffer_add_unsigned(&out, record->ino);
	add_json_number(",\"uid\":", record->uid);
	add_json_number(",\"gid\":", record->gid);
	add_json_number(",\"atime_ns\":", record->atime);
	add_json_number(",\"mtime_ns\":", record->mtime);
	add_json_number(",\"ctime_ns\":", record->ctime);
}

static void add_json_answer(const char *lead, enum answer answer)
{
	if (answer == ANSWER_UNKNOWN)
		return;
	buffer_add_string(&out, lead);
	buffer_add_string(&out, answer == ANSWER_YES ? "true" : "false");
}

static void add_json_marks(const struct marks *marks)
{
	if (marks->read_errno)
		add_json_number(",\"read_errno\":", marks->read_errno);
	if (marks->write_errno)
		add_json_number(",\"write_errno\":", marks->write_errno);
	add_json_answer(",\"binary\":", marks->binary);
	add_json_answer(",\"keep\":", marks->keep);
	if (marks->size)
		add_json_number(",\"size\":", marks->size);
}

static void add_json_extents(const struct buffer *extents)
{
	const struct extent *extent = NULL;
	const char *lead = ",\"extents\":[[";

	if (!extents->len)
		return;
	while ((extent = extent_next(extents, extent))) {
		add_json_number(lead, extent->offset);
		buffer_add_string(&out, ",\"");
		escape_hex(&out, extent->bytes, extent->len);
		buffer_add_string(&out, "\"]");
		lead = ",[";
	}
	buffer_add_string(&out, "]");
}

static void add_json(const struct revfs_record *record, const char *path, size_t path_len,
		     const char *value, const struct tree_entry *more)
{
	buffer_add_string(&out, "{");
	escape_json_member(&out, "path", path, path_len);
	add_json_attributes(record);
	if (record->error) {
		add_json_number(",\"errno\":", record->error);
	} else if (record->flags & REVFS_RECORD_VALUE) {
		buffer_add_string(&out, ",");
		escape_json_member(&out, S_ISLNK(record->mode) ? "target" : "value", value,
				   record->value_len);
	} else if (!S_ISDIR(record->mode)) {
		buffer_add_string(&out, ",\"skipped\":true");
	}
	if (more) {
		add_json_marks(&more->marks);
		add_json_extents(&more->extents);
	}
	if (!has_format)
		add_json_number(",\"format\":", RECORDING_FORMAT);
	has_format = true;
	buffer_add_string(&out, "}\n");
}

void print_entry(const struct revfs_record *record, const char *path, size_t path_len,
		 const char *value, const struct tree_entry *more, bool json)
{
	/* Before the entry and not after it, so that print_end_mark() finds the last line here. */
	if (out.len >= FLUSH_SIZE)
		print_flush();
	if (json)
		add_json(record, path, path_len, value, more);
	else if (!S_ISDIR(record->mode))
		add_text(record, path, path_len, value);
}

/* It goes into the last entry, if there is one, because scripts expect a path on each line. */
void print_end_mark(void)
{
	if (has_format)
		out.len -= strlen("}\n");
	else
		add_json_number("{\"format\":", RECORDING_FORMAT);
	buffer_add_string(&out, ",\"last\":true}\n");
}
