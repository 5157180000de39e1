// SPDX-License-Identifier: GPL-2.0
/* The two output formats of dump. */
#include "lib/escape.h"
#include "lib/json.h"
#include "lib/output.h"
#include "dump.h"

#define FLUSH_SIZE (32 << 10)

/* Lines are gathered here, because stdio would lock and copy for every piece of a line. */
static struct buffer out;
static bool has_format;		/* "format" has been printed, on the first line */
/* An entry's JSON is left open until the next entry comes, so that "last" can still be added. */
static bool line_is_open;
static const char *recorded_at;
static bool is_brief;

void print_begin(const char *place, bool brief)
{
	recorded_at = place && strcmp(place, SYS_DIR) ? place : NULL;
	is_brief = brief;
}

static void add_json_format(void)
{
	json_unsigned("format", RECORDING_FORMAT);
	if (recorded_at)
		json_text("at", recorded_at);
}

static void end_line(void)
{
	if (line_is_open)
		json_end_line();
	line_is_open = false;
}

void print_flush(void)
{
	end_line();
	if (output_print(&out))
		exit(EXIT_FAILURE);
}

static void add_text_note(const struct revfs_record *record, const char *value)
{
	if (record->error) {
		add_error_note(&out, record->error);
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
		escape_value(&out, value, record->value_len);
	else
		add_text_note(record, value);
	buffer_add_string(&out, "\n");
}

static const char *type_of(mode_t mode)
{
	return S_ISREG(mode) ? "file" : S_ISDIR(mode) ? "dir" : S_ISLNK(mode) ? "link" : "other";
}

static void add_json_mode(const char *key, mode_t mode)
{
	char digits[] = "0000";

	for (int i = 0; i < 4; i++)
		digits[i] += mode >> (9 - 3 * i) & 7;
	json_text(key, digits);
}

static void add_json_attributes(const struct revfs_record *record)
{
	json_text("type", type_of(record->mode));
	add_json_mode("mode", record->mode);
	if (!is_brief)
		json_unsigned("ino", record->ino);
	if (!is_brief || record->uid || record->gid) {
		json_unsigned("uid", record->uid);
		json_unsigned("gid", record->gid);
	}
	if (is_brief)
		return;
	json_signed("atime_ns", record->atime);
	json_signed("mtime_ns", record->mtime);
	json_signed("ctime_ns", record->ctime);
}

static void add_json_marks(const struct marks *marks)
{
	if (marks->read_errno)
		json_signed("read_errno", marks->read_errno);
	if (marks->write_errno)
		json_signed("write_errno", marks->write_errno);
	if (marks->binary != MARK_UNKNOWN)
		json_bool("binary", marks->binary == MARK_YES);
	if (marks->keep != MARK_UNKNOWN)
		json_bool("keep", marks->keep == MARK_YES);
	if (marks->device.type)
		json_text("device", marks_device_text(&marks->device));
	if (marks->size)
		json_unsigned("size", marks->size);
}

static void add_json_extents(const struct buffer *extents)
{
	const struct extent *extent = NULL;

	json_begin_array("extents");
	while ((extent = extent_next(extents, extent))) {
		json_begin_array(NULL);
		json_unsigned(NULL, extent->offset);
		json_hex(NULL, extent->bytes, extent->len);
		json_end_array();
	}
	json_end_array();
}

static void add_json(const struct revfs_record *record, const char *path, size_t path_len,
		     const char *value, const struct tree_entry *more)
{
	json_begin_line(&out);
	json_bytes("path", path, path_len);
	add_json_attributes(record);
	if (record->error)
		json_signed("errno", record->error);
	else if (record->flags & REVFS_RECORD_VALUE)
		json_bytes(S_ISLNK(record->mode) ? "target" : "value", value, record->value_len);
	else if (!S_ISDIR(record->mode))
		json_bool("skipped", true);
	if (more)
		add_json_marks(&more->marks);
	if (more && more->extents.len)
		add_json_extents(&more->extents);
	if (!has_format)
		add_json_format();
	has_format = line_is_open = true;
}

void print_entry(const struct revfs_record *record, const char *path, size_t path_len,
		 const char *value, const struct tree_entry *more, bool json)
{
	end_line();
	if (out.len >= FLUSH_SIZE)
		print_flush();
	if (json)
		add_json(record, path, path_len, value, more);
	else if (!S_ISDIR(record->mode))
		add_text(record, path, path_len, value);
}

void print_device(const struct device *device)
{
	if (device->udev)
		json_bytes("udev", device->udev, strlen(device->udev));
	if (!device->has_node_mode)
		return;
	add_json_mode("node_mode", device->node_mode);
	json_unsigned("node_uid", device->node_uid);
	json_unsigned("node_gid", device->node_gid);
}

/* It goes into the last entry, if there is one, because scripts expect a path on each line. */
void print_last(void)
{
	if (!has_format) {
		json_begin_line(&out);
		add_json_format();
	}
	json_bool("last", true);
	json_end_line();
	line_is_open = false;
}
