// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"
#include "report.h"
#include "signals.h"

/* node_exporter reads every file whose name ends in ".prom", and this name never does. */
#define TEMPORARY_NAME ".revfsctl-XXXXXX"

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
	/* Whatever the umask is: the collector runs as another user. */
	err = fchmod(fd, mode) ? report(path, NULL, "%m") : write_all(fd, path, text);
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
	struct buffer temporary = { };
	struct stat old;
	int err;

	/* The rename would replace /dev/null or /dev/stdout itself. */
	if (!lstat(path, &old) && !S_ISREG(old.st_mode))
		return report(path, NULL, "not a regular file");
	buffer_add(&temporary, path, slash ? slash + 1 - path : 0);
	buffer_add_string(&temporary, TEMPORARY_NAME);
	/* Only for this long: a signal must still end a read that a provider is holding up. */
	signals_defer();
	err = write_and_rename(buffer_string(&temporary), path, mode, text);
	signals_deliver();
	free(temporary.data);
	return err;
}
