/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recording, read into memory as a tree. The whole file is checked before anything is made
 * from it, and its lines may come in any order. Functions that return -1 have reported why.
 */
#ifndef REVFSCTL_RECORDING_H
#define REVFSCTL_RECORDING_H

#include <stdio.h>

#include "lib/buffer.h"
#include "lib/output.h"
#include "entry.h"

struct node {
	const char *name;
	struct tree_entry entry;
	unsigned long line;		/* where it was first named */
	bool implied;			/* a directory that only its contents have named */
	struct node *next;		/* in its directory, in the recorded order */
	struct node *first, *last;	/* its children */
	void *index;			/* the same, by name, for tsearch() */
};

struct recording {
	const char *name;		/* as the user gave it */
	FILE *file;
	/* The current line, without its ending. It is NULL at the end of the file. */
	char *text;
	size_t len;
	unsigned long line;
	struct node root;
	struct buffer storage;		/* the memory of @text */
};

/* Read a file of either format; "-" is standard input. Call recording_free() in any case. */
int recording_read(struct recording *recording, const char *name);
void recording_free(struct recording *recording);

/* One parser for each format. Each starts at the current line, and reads to the end. */
int parse_dump(struct recording *recording);
int parse_umockdev(struct recording *recording);

/* The rest is for those parsers. Go to the next line that is not blank. */
int recording_next_line(struct recording *recording);
/* Copy @entry to @path, which is @len bytes long. Missing directories are implied. */
int recording_add(struct recording *recording, unsigned long line, const char *path, size_t len,
		  const struct tree_entry *entry);
/* Replace @bytes with what the hexadecimal digits stand for. False if they are anything else. */
bool decode_hex(struct buffer *bytes, const char *digits, size_t len);

/* Print "revfsctl: FILE: line N: cause". Returns -1. */
#define report_line(recording, line, format, ...) \
	report((recording)->name, NULL, "line %lu: " format, line, ##__VA_ARGS__)

#endif /* REVFSCTL_RECORDING_H */
