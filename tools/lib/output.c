// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clock.h"
#include "escape.h"
#include "output.h"
#include "signals.h"

#define PROGRESS_INTERVAL_MS 100
/* node_exporter reads every file whose name ends in ".prom", and this name never does. */
#define TEMPORARY_NAME ".revfsctl-XXXXXX"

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

int report(const char *top, const char *path, const char *pattern, ...)
{
	struct buffer place = { };
	va_list args;
	char *cause;

	va_start(args, pattern);
	cause = vformat(pattern, args);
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

static int write_all(int fd, const char *name, struct buffer *text)
{
	for (size_t done = 0; done < text->len;) {
		ssize_t len = write(fd, text->data + done, text->len - done);

		if (len < 0)
			return report(name, NULL, "%m");
		done += len;
	}
	text->len = 0;
	return 0;
}

int output_print(struct buffer *text)
{
	return write_all(STDOUT_FILENO, "standard output", text);
}

static int write_and_rename(char *temporary, const char *path, mode_t mode, struct buffer *text)
{
	int fd = mkstemp(temporary), err;

	if (fd < 0)
		return report(path, NULL, "%m");
	/* Set the mode whatever the umask is, because the collector runs as another user. */
	if (fchmod(fd, mode))
		err = report(path, NULL, "%m");
	else
		err = write_all(fd, path, text);
	if (close(fd) && !err)
		err = report(path, NULL, "%m");
	if (!err && rename(temporary, path))
		err = report(path, NULL, "%m");
	if (err)
		unlink(temporary);
	return err;
}

int output_replace(const char *path, mode_t mode, struct buffer *text)
{
	const char *slash = strrchr(path, '/');
	char *temporary;
	struct stat old;
	int err;

	/* The rename would replace /dev/null or /dev/stdout itself. */
	if (!lstat(path, &old) && !S_ISREG(old.st_mode))
		return report(path, NULL, "not a regular file");
	temporary = format("%.*s" TEMPORARY_NAME, slash ? (int)(slash + 1 - path) : 0, path);
	/* Defer signals only here: elsewhere they must end a read that a provider holds up. */
	signals_defer();
	err = write_and_rename(temporary, path, mode, text);
	signals_deliver();
	free(temporary);
	return err;
}
