// SPDX-License-Identifier: GPL-2.0
/* Reading a tar archive. Its members only become nodes in memory, so none can lead outside. */
#include <archive.h>
#include <archive_entry.h>
#include <search.h>

#include "layer.h"
#include "source.h"

/* What sysfs gives as the size of any text. */
#define TEXT_SIZE 4096

/* An earlier member, which a hard link may name. */
struct file {
	const char *path;
	const struct tree_entry *entry;
};

struct parser {
	struct layer *layer;
	void *files;
	struct buffer value, extents;
};

static int refuse(const struct parser *parser, struct archive_entry *member, const char *cause)
{
	return report(parser->layer->here.fixture, archive_entry_pathname(member), "%s", cause);
}

static int read_marks(struct parser *parser, struct archive_entry *member, struct marks *marks)
{
	const void *value;
	const char *name;
	size_t len;

	archive_entry_xattr_reset(member);
	while (archive_entry_xattr_next(member, &name, &value, &len) == ARCHIVE_OK) {
		if (!marks_take(marks, name, value, len))
			return refuse(parser, member, "its marks: " BAD_MARK);
	}
	return 0;
}

static void pad_to(struct buffer *value, size_t len)
{
	if (len <= value->len)
		return;
	memset(buffer_reserve(value, len - value->len), 0, len - value->len);
	value->len = len;
}

/* tar believes the size that sysfs gives, and fills the text up with zeros. */
static void drop_padding(struct buffer *value)
{
	size_t len = strlen(buffer_string(value)), end = len;

	while (end < value->len && !value->data[end])
		end++;
	if (value->len == TEXT_SIZE && end == TEXT_SIZE && len && value->data[len - 1] == '\n')
		value->len = len;
}

static int read_contents(struct parser *parser, unsigned long long size, bool sparse)
{
	struct layer *layer = parser->layer;
	unsigned long long end = 0;
	la_int64_t offset;
	const void *bytes;
	size_t len;
	int status;

	while (!(status = archive_read_data_block(layer->archive, &bytes, &len, &offset))) {
		if (offset < 0 || (unsigned long long)offset < end ||
		    (unsigned long long)offset + len > size)
			return input_failed(layer);
		end = offset + len;
		if (sparse) {
			sparse_add_chunk(&parser->value, &parser->extents, offset,
					 &(struct buffer){ .data = (char *)bytes, .len = len });
		} else if (len) {
			pad_to(&parser->value, offset);
			buffer_add(&parser->value, bytes, len);
		}
		if (input_check_size(layer, parser->value.len + parser->extents.len))
			return -1;
	}
	return status == ARCHIVE_EOF ? 0 : input_failed(layer);
}

static int read_file(struct parser *parser, struct archive_entry *member, struct tree_entry *entry)
{
	unsigned long long size = archive_entry_size(member);
	bool sparse;

	parser->value.len = parser->extents.len = 0;
	if (read_marks(parser, member, &entry->marks))
		return -1;
	sparse = is_stored_sparse(size, entry->marks.binary);
	if (!sparse && input_check_size(parser->layer, size))
		return -1;
	if (read_contents(parser, size, sparse))
		return -1;
	if (sparse) {
		entry->marks.binary = MARK_YES;
		entry->marks.size = size;
	} else {
		pad_to(&parser->value, size);
	}
	if (entry->marks.binary == MARK_UNKNOWN)
		drop_padding(&parser->value);
	entry->value = buffer_string(&parser->value);
	entry->len = parser->value.len;
	entry->extents = parser->extents;
	return 0;
}

static void remember(struct parser *parser, const char *path, const struct tree_entry *entry)
{
	struct recording *recording = parser->layer->recording;
	struct file file = { recording_copy(recording, path, strlen(path)), entry }, **found;

	found = tsearch(recording_copy(recording, &file, sizeof(file)), &parser->files,
			compare_first_strings);
	if (!found)
		out_of_memory();
	(*found)->entry = entry;
}

static int add_member(struct parser *parser, struct archive_entry *member)
{
	const char *path = archive_entry_pathname(member), *twin = archive_entry_hardlink(member);
	struct tree_entry entry = entry_with_mode(archive_entry_mode(member));
	struct node *node;

	if (!path)
		return input_failed(parser->layer);
	entry.uid = archive_entry_uid(member);
	entry.gid = archive_entry_gid(member);
	entry.times[1].tv_sec = archive_entry_mtime(member);
	entry.times[1].tv_nsec = archive_entry_mtime_nsec(member);
	if (twin) {
		struct file **found = tfind(&twin, &parser->files, compare_first_strings);

		if (!found)
			return refuse(parser, member, "a hard link to no earlier file");
		entry = *(*found)->entry;
	} else if (S_ISLNK(entry.mode)) {
		entry.value = archive_entry_symlink(member) ?: "";
		entry.len = strlen(entry.value);
	} else if (S_ISREG(entry.mode)) {
		if (read_file(parser, member, &entry))
			return -1;
	} else if (!S_ISDIR(entry.mode)) {
		refuse(parser, member, "warning: left out: " NO_SPECIAL_FILES);
		return 0;
	}
	node = layer_add(parser->layer, 0, path, strlen(path), &entry);
	if (node && !S_ISDIR(entry.mode))
		remember(parser, path, &node->entry);
	return node ? 0 : -1;
}

int parse_tar(struct layer *layer, struct archive_entry *member)
{
	struct parser parser = { .layer = layer };
	int status = ARCHIVE_OK, err = 0;

	/* revfsctl sets no locale, so a name that is not ASCII comes as it is, with a warning. */
	while (!err && (status == ARCHIVE_OK || status == ARCHIVE_WARN)) {
		err = add_member(&parser, member);
		if (!err)
			status = archive_read_next_header(layer->archive, &member);
	}
	if (!err && status != ARCHIVE_EOF)
		err = input_failed(layer);
	tdestroy(parser.files, free_nothing);
	free(parser.value.data);
	free(parser.extents.data);
	return err;
}
