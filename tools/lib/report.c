// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "clock.h"
#include "escape.h"
#include "report.h"

#define PROGRESS_INTERVAL_MS 100

static int progress_width;

static void add_place(struct buffer *line, const char *top, const char *path)
{
	if (*top)
		escape_path(line, top, strlen(top));
	else
		buffer_add_string(line, "''");
	if (path && *path) {
		if (line->data[line->len - 1] != '/')
			buffer_add_string(line, "/");
		escape_path(line, path, strlen(path));
	}
	buffer_add_string(line, ": ");
}

int report(const char *top, const char *path, const char *format, ...)
{
	struct buffer place = { };
	va_list args;
	char *cause;

	va_start(args, format);
	if (vasprintf(&cause, format, args) < 0)
		out_of_memory();
	va_end(args);
	if (top)
		add_place(&place, top, path);
	progress_clear();
	fprintf(stderr, "revfsctl: %s%s\n", buffer_string(&place), cause);
	free(place.data);
	free(cause);
	return -1;
}

void progress_show(unsigned long long entries, unsigned long long bytes)
{
	static long long next_ms;
	long long now_ms = clock_ns(CLOCK_MONOTONIC_COARSE) / NS_PER_MS;

	if (now_ms < next_ms)
		return;
	next_ms = now_ms + PROGRESS_INTERVAL_MS;
	if (isatty(STDERR_FILENO))
		progress_width = fprintf(stderr, "\rimporting: %llu entries, %llu KiB", entries,
					 bytes >> 10) - 1;
}

void progress_clear(void)
{
	if (progress_width > 0)
		fprintf(stderr, "\r%*s\r", progress_width, "");
	progress_width = 0;
}
