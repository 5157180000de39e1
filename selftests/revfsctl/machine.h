/* SPDX-License-Identifier: GPL-2.0 */
/* Running a script under revfsctl run, on fixtures that several suites share. */
#ifndef SELFTESTS_MACHINE_H
#define SELFTESTS_MACHINE_H

#include "ctl.h"

#define BAT0	"/devices/platform/bat/power_supply/BAT0"
#define USB1	"/devices/platform/xhci/usb1"

/*
 * Write the fixtures "disk", an NVMe disk as umockdev has it; "battery", which is BAT0; "hub",
 * which is USB1; and "adapter", which is its child 1-1 with the port ttyUSB0.
 */
void make_fixtures(void);

/*
 * Run @script under "revfsctl run ARGUMENTS", as nobody if @as_user. It must succeed, and its
 * output with its messages is returned. It has these functions:
 *
 *   listen OPTION...	start "udevadm monitor", which writes to the file "events"
 *   await PATTERN	wait until that has such a line
 *   heard SOURCE	print the action and the device's name of each event from KERNEL or UDEV
 *   fails COMMAND...	run a command that must fail
 */
char *inside_as(bool as_user, const char *arguments, const char *script);
#define inside(arguments, script) inside_as(false, arguments, script)
/* The same, without waiting. The output goes to CTL_OUT. */
pid_t inside_start(bool as_user, const char *arguments, const char *script);
char *inside_wait(pid_t pid);

#define FOR_ROOT_AND_USER(as_user) \
	for (int as_user = 0; context(as_user ? "as a user" : "as root"), as_user < 2; as_user++)

#endif /* SELFTESTS_MACHINE_H */
