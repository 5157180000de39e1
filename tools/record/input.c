// SPDX-License-Identifier: GPL-2.0
/* A fixture that is a file. libarchive unpacks it, and says whether it is text or an archive. */
#include <archive.h>
#include <ctype.h>
#include <sys/param.h>

#include "layer.h"

#define BLOCK_SIZE	(64 << 10)
#define UTF8_BOM	"\xef\xbb\xbf"

int input_failed(const struct layer *layer)
{
	return report(layer->here.fixture, NULL, "cannot read or unpack it: %s",
		      archive_error_string(layer->archive) ?: "it is damaged or cut short");
}

static bool is_packed(const struct layer *layer)
{
	return layer->is_archive || (layer->archive && archive_filter_count(layer->archive) > 1);
}

int input_check_size(const struct layer *layer, unsigned long long more)
{
	const struct recording *recording = layer->recording;
	bool fits = more <= recording->room && recording->used <= recording->room - more;

	if (is_packed(layer) && (!fits || archive_filter_bytes(layer->archive, 0) > UNPACKED_MAX))
		return report(layer->here.fixture, NULL,
			      "too large: it unpacks to more than %d MiB, or fills half the memory",
			      UNPACKED_MAX >> 20);
	return fits ? 0 : report(layer->here.fixture, NULL, "too large: it fills half the memory");
}

static int fetch_block(struct layer *layer)
{
	la_int64_t offset;
	const void *block;
	int status = archive_read_data_block(layer->archive, &block, &layer->block_len, &offset);

	if (status == ARCHIVE_EOF) {
		layer->exhausted = true;
		layer->block_len = 0;
		return 0;
	}
	if (status != ARCHIVE_OK)
		return input_failed(layer);
	layer->block = block;
	return input_check_size(layer, layer->storage.len);
}

/* Put the bytes up to the next LF in ->storage. Returns how many there were with it, or -1. */
static ssize_t read_to_newline(struct layer *layer)
{
	const char *newline = NULL;

	layer->storage.len = 0;
	while (!newline && !layer->exhausted) {
		size_t len = layer->block_len;

		if (!len) {
			if (fetch_block(layer))
				return -1;
			continue;
		}
		newline = memchr(layer->block, '\n', len);
		len = newline ? (size_t)(newline - layer->block) : len;
		if (memchr(layer->block, '\0', len))
			return report_line(layer, layer->here.line + 1, "a NUL byte: expected tar,"
					   " or text in UTF-8, not UTF-16");
		buffer_add(&layer->storage, layer->block, len);
		layer->block += len + !!newline;
		layer->block_len -= len + !!newline;
	}
	layer->unended = !newline;
	return layer->storage.len + !!newline;
}

/* A line ends in LF, CRLF or CR. Were CR no ending, a comment would hide the lines after it. */
static int take_line(struct layer *layer)
{
	char *end;

	if (!layer->more) {
		ssize_t len = read_to_newline(layer);

		layer->text = NULL;
		if (len <= 0)
			return len;
		layer->more = buffer_string(&layer->storage);
	}
	/* Skip a byte order mark on any line: files joined by cat have one each. */
	layer->text = (char *)skip_prefix(layer->more, UTF8_BOM) ?: layer->more;
	end = strchrnul(layer->text, '\r');
	layer->len = end - layer->text;
	layer->more = *end && end[1] ? end + 1 : NULL;
	*end = '\0';
	layer->here.line++;
	return 0;
}

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t");
}

int input_next_line(struct layer *layer, bool skip_comments)
{
	const char *start;

	do {
		if (take_line(layer))
			return -1;
		start = layer->text ? skip_blanks(layer->text) : NULL;
	} while (start &&
		 (!*start || (skip_comments && (*start == '#' || skip_prefix(start, "//")))));
	return 0;
}

static int hex_value(unsigned char digit)
{
	return isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10;
}

bool decode_hex(struct buffer *bytes, const char *digits, size_t len)
{
	const unsigned char *pair = (const unsigned char *)digits;

	bytes->len = 0;
	buffer_reserve(bytes, len / 2);
	for (; len >= 2 && isxdigit(pair[0]) && isxdigit(pair[1]); pair += 2, len -= 2)
		bytes->data[bytes->len++] = hex_value(pair[0]) << 4 | hex_value(pair[1]);
	return !len;
}

static int parse_text(struct layer *layer)
{
	const char *text;

	if (input_next_line(layer, true))
		return -1;
	if (!layer->text)
		return report_line(layer, layer->here.line + 1,
				   "the recording is empty, as a failed dump leaves it; for a tree"
				   " with nothing in it, write {\"format\":2,\"last\":true}");
	text = skip_blanks(layer->text);
	if (*text == '{' || *text == '[' || skip_prefix(text, "/*"))
		return parse_dump(layer);
	if (skip_prefix(text, "P:"))
		return parse_umockdev(layer);
	return report_at(layer->here,
			 "not a recording: expected a JSON object from \"revfsctl dump --json\","
			 " \"P: /devices/...\" from umockdev-record, or a comment after #");
}

static int parse_opened(struct layer *layer)
{
	struct recording *recording = layer->recording;
	struct archive_entry *first;
	int status = archive_read_next_header(layer->archive, &first);

	if (status == ARCHIVE_EOF) {
		layer->exhausted = true;
		return parse_text(layer);
	}
	if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
		return input_failed(layer);
	layer->is_archive = archive_format(layer->archive) != ARCHIVE_FORMAT_RAW;
	if (is_packed(layer))
		recording->room = MIN(recording->room, recording->used + UNPACKED_MAX);
	return layer->is_archive ? parse_tar(layer, first) : parse_text(layer);
}

int input_parse(struct layer *layer, int fd)
{
	struct archive *archive = archive_read_new();
	int err;

	if (!archive)
		out_of_memory();
	/* Not all of libarchive's filters: for some of the others it would run a program. */
	archive_read_support_filter_gzip(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_bzip2(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_format_tar(archive);
	archive_read_support_format_raw(archive);
	archive_read_support_format_empty(archive);
	layer->archive = archive;
	if (archive_read_open_fd(archive, fd, BLOCK_SIZE))
		err = input_failed(layer);
	else
		err = parse_opened(layer);
	archive_read_free(archive);
	layer->archive = NULL;
	free(layer->storage.data);
	return err;
}
