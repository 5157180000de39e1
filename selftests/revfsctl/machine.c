// SPDX-License-Identifier: GPL-2.0
#include "machine.h"

#define FUNCTIONS								\
	"await() { for _ in $(seq 600); do grep -q \"$1\" events && return; sleep .1; done;" \
	"	cat events; return 1; }\n"					\
	"listen() { : >events; udevadm monitor \"$@\" >events & await '^KERNEL - '; }\n" \
	"heard() { sed -n \"s|^$1 *\\[.*\\] *\\([a-z]*\\) .*/\\(.*\\) (.*|\\1 \\2|p\" events; }\n" \
	"fails() { ! \"$@\"; }\n"

void make_fixtures(void)
{
	put("disk", "P: /devices/pci0000:00/0000:00:05.0/nvme/nvme7/nvme7n1\nN: nvme7n1\n"
	    "E: SUBSYSTEM=block\nE: DEVNAME=/dev/nvme7n1\nE: DEVTYPE=disk\n"
	    "A: dev=259:7\\n\nA: size=2097152\\n\n");
	put("battery", "{\"path\":\"" BAT0 "\",\"subsystem\":\"power_supply\","
	    "\"attributes\":{\"type\":\"Battery\",\"energy_now\":40000000},"
	    "\"properties\":{\"POWER_SUPPLY_NAME\":\"BAT0\"}}\n");
	put("hub", "{\"path\":\"" USB1 "\",\"subsystem\":\"usb\"}\n");
	put("adapter", "{\"path\":\"" USB1 "/1-1\",\"subsystem\":\"usb\","
	    "\"node\":\"bus/usb/001/002\",\"properties\":{\"DEVTYPE\":\"usb_device\"},"
	    "\"attributes\":{\"dev\":\"189:1\",\"busnum\":1,\"devnum\":2,\"speed\":12}}\n"
	    "{\"path\":\"" USB1 "/1-1/descriptors\","
	    "\"value_hex\":\"120100020000000803040160000601020300\"}\n"
	    "{\"path\":\"" USB1 "/1-1/tty/ttyUSB0\",\"subsystem\":\"tty\","
	    "\"attributes\":{\"dev\":\"188:0\"},\"properties\":{\"ID_SERIAL\":\"toy\"},"
	    "\"tags\":[\"uaccess\"],\"links\":[\"serial/by-id/toy\"]}\n");
}

pid_t inside_start(bool as_user, const char *arguments, const char *script)
{
	FILE *file = fopen("/tmp/script", "w");
	pid_t pid;

	fprintf(file, FUNCTIONS "%s\n", script);
	fclose(file);
	unlink("events");
	OK(chmod(".", 0777));
	set_unprivileged(as_user);
	pid = OK(fork());
	if (pid)
		return pid;
	OK(dup2(OK(open("/dev/null", O_RDONLY | O_CLOEXEC)), STDIN_FILENO));
	redirect(STDOUT_FILENO, CTL_OUT);
	OK(dup2(STDOUT_FILENO, STDERR_FILENO));
	if (as_user)
		become_nobody();
	_exit(sh("exec revfsctl run %s -- sh -e /tmp/script", arguments));
}

char *inside_wait(pid_t pid)
{
	int status = ctl_wait(pid);

	set_unprivileged(false);
	if (status)
		FAIL("the status is %d after '%s'", status, ctl_output() + 1);
	return ctl_output() + 1;
}

char *inside_as(bool as_user, const char *arguments, const char *script)
{
	return inside_wait(inside_start(as_user, arguments, script));
}
