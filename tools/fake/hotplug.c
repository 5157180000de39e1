// SPDX-License-Identifier: GPL-2.0
/* The commands for use inside run. Each makes requests of the keeper: see keeper.c. */
#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/walk.h"
#include "record/real.h"
#include "commands.h"
#include "keeper.h"

/* A view takes this much of a write. */
#define REQUEST_MAX 4096

/* The file that takes requests, which stays open; or -1 after a report about @subject. */
static int requests_file(const char *subject)
{
	static int fd = -1;

	if (fd < 0)
		fd = open(VIEW_DIR "/" REQUESTS, O_WRONLY);
	if (fd < 0)
		report(subject, NULL, "%s",
		       errno == ENOENT ? "this command is for use inside \"revfsctl run\"" :
		       errno == EACCES ? "only the user whom run started may do this" :
		       strerror(errno));
	return fd;
}

/* Otherwise an unplug could prune a directory that a plug has found, or two plugs both make it. */
int take_turn(void)
{
	int fd = requests_file(NULL);

	return fd < 0 ? -1 : flock(fd, LOCK_EX) ? report(NULL, NULL, "%m") : 0;
}

int request(const char *verb, const char *path, const char *subject)
{
	char *text = format("%s%s%s\n", verb, path ? " " : "", path ?: "");
	int fd = requests_file(subject), err = 0;

	if (fd < 0)
		err = -1;
	else if (strlen(text) > REQUEST_MAX)
		err = report(subject, NULL, "%s", strerror(ENAMETOOLONG));
	else if (pwrite(fd, text, strlen(text), 0) < 0)
		err = report(subject, NULL, "%s", request_failure(errno));
	free(text);
	return err;
}

char *machine_top(void)
{
	struct buffer top = { };

	if (request("check", NULL, NULL))
		return NULL;
	errno = read_link(AT_FDCWD, TOP_LINK, &top);
	if (!errno)
		return buffer_string(&top);
	report(TOP_LINK, NULL, "%m");
	free(top.data);
	return NULL;
}

static int request_for_device(const char *verb, const char *given)
{
	char *top = take_turn() ? NULL : machine_top(), *path;
	int err;

	path = top ? device_locate(sys_of(top), skip_prefix(given, CONTROL_DIR) ?: given) : NULL;
	err = path ? request(verb, path, given) : -1;
	free(path);
	free(top);
	return err;
}

int cmd_unplug(char **operands, const struct options *options __unused)
{
	return request_for_device("unplug", operands[0]);
}

int cmd_event(char **operands, const struct options *options __unused)
{
	return request_for_device(operands[0], operands[1]);
}

int cmd_reset(char **operands __unused, const struct options *options __unused)
{
	return take_turn() ?: request("reset", NULL, NULL);
}
