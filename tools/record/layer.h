/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One fixture, while it is being read. Its parser adds nodes to a list. They go into the tree at
 * the end, since only the whole fixture shows where it belongs. Functions that return -1 or NULL
 * have reported why.
 */
#ifndef REVFSCTL_LAYER_H
#define REVFSCTL_LAYER_H

#include "recording.h"

struct archive;
struct archive_entry;

/* The most bytes that a compressed fixture or an archive may unpack to. */
#define UNPACKED_MAX	(256 << 20)

struct layer {
	struct recording *recording;
	struct origin here;		/* the fixture, and the current line */
	struct node *first, **end;	/* the list */
	const char *at;			/* where in /sys it was recorded, or NULL */
	bool is_archive;
	size_t spare;			/* the memory that placing the list may take */

	/* The rest is input.c's. The current line has no ending, and is NULL after the last. */
	char *text;
	size_t len;
	bool unended;			/* the file stops in this line */
	struct archive *archive;
	const char *block;		/* what libarchive has given that is not yet in a line */
	size_t block_len;
	bool exhausted;
	struct buffer storage;		/* the memory of @text */
	char *more;			/* in @storage, what follows a lone CR; or NULL */
};

/* Add a copy of @entry to the list. @path is @len bytes long, and as the fixture has it. */
struct node *layer_add(struct layer *layer, unsigned long line, const char *path, size_t len,
		       const struct tree_entry *entry);
/* Add what is known of the device at @path. Its files must have been added before. */
int layer_add_device(struct layer *layer, unsigned long line, const char *path, size_t len,
		     const struct device *device);

/* input.c: read a file of any format. */
int input_parse(struct layer *layer, int fd);
/* Go to the next line that is not blank nor, with @skip_comments, starts with # or //. */
int input_next_line(struct layer *layer, bool skip_comments);
/* Report why libarchive has failed. */
int input_failed(const struct layer *layer);
/* Fail if the fixture has grown too large, or would with @more bytes. */
int input_check_size(const struct layer *layer, unsigned long long more);

/* One parser for each format. Each starts at the current line or member, and reads to the end. */
int parse_dump(struct layer *layer);
int parse_umockdev(struct layer *layer);
int parse_tar(struct layer *layer, struct archive_entry *member);
int parse_directory(struct layer *layer, int dir);

/* Replace @bytes with what the hexadecimal digits stand for. False if they are anything else. */
bool decode_hex(struct buffer *bytes, const char *digits, size_t len);

/* devices.c: make the uevent and the links of the device @dir, as far as @device describes it. */
int device_apply(struct recording *recording, struct origin origin, struct node *dir,
		 const struct device *device);
/* Make the links that lead to each device in @top and below it. */
int devices_link(struct recording *recording, struct node *top);
/* After the last layer, link the devices of device lines to their parents. */
int devices_finish(struct recording *recording);

#define report_line(layer, number, ...) \
	report_at((struct origin){ (layer)->here.fixture, number }, __VA_ARGS__)

#endif /* REVFSCTL_LAYER_H */
