/* SPDX-License-Identifier: GPL-2.0 */
/* Running revfsctl, with its output in CTL_OUT and its messages in CTL_ERR. */
#ifndef SELFTESTS_CTL_H
#define SELFTESTS_CTL_H

#include "lib/mounts.h"

#define CTL_OUT "/tmp/revfsctl.out"
#define CTL_ERR "/tmp/revfsctl.err"

/* @prepare, if any, runs in the child. @args ends with a NULL. */
pid_t ctl_spawn(void (*prepare)(void), const char *const *args);
int ctl_wait(pid_t pid);	/* the exit status, or minus the signal */

#define ctl_start(prepare, ...)	ctl_spawn(prepare, (const char *[]){ __VA_ARGS__, NULL })
#define ctl_as(prepare, ...)	ctl_wait(ctl_start(prepare, __VA_ARGS__))
#define ctl(...)		ctl_as(NULL, __VA_ARGS__)
/* It must end with this status, having said just this. */
#define CTL_GIVES(status, messages, run) ({		\
	int _status = (run);				\
	CHECK_STR(get(CTL_ERR), messages);		\
	CHECK_EQ(_status, status); })
#define CTL_OK(...) CTL_GIVES(0, "", ctl(__VA_ARGS__))

void redirect(int fd, const char *path);
void put_bytes(const char *path, const void *bytes, size_t len);
char *marks_of(const char *path);	/* as "read_errno=5 binary=1" */
char *ctl_output(void);		/* all of it, with a newline in front; free() it */
int count_in_output(const char *piece);
/* The output has these whole lines just once. */
#define CHECK_HAS(lines) ({							\
	if (count_in_output(fmt("\n%s\n", lines)) != 1)				\
		FAIL("not once: '%s' in '%s'", lines, ctl_output()); })
/* Load a module that publishes into the common tree, and mount that on c. */
void common_start_with(const char *module, const char *parameters);
#define common_start(module) common_start_with(module, "")
/* The parameters of revfs_devices. devices_stop() lets its hooks return, and unloads it. */
#define DEVICES "/sys/module/revfs_devices/parameters/"
void devices_stop(void);
/* Wait until metrics or watch sleeps between two samples, and stop it there. */
void ctl_pause(pid_t pid);

#endif /* SELFTESTS_CTL_H */
