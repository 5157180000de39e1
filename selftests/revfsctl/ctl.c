// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/syscall.h>

#include "ctl.h"

void redirect(int fd, const char *path)
{
	int file = OK(creat(path, 0644));

	OK(dup2(file, fd));
	close(file);
}

pid_t ctl_spawn(void (*prepare)(void), const char *const *args)
{
	const char *argv[16] = { "revfsctl" };
	pid_t pid = OK(fork());

	if (pid)
		return pid;
	for (int i = 0; args[i]; i++)
		argv[i + 1] = args[i];
	redirect(STDOUT_FILENO, CTL_OUT);
	redirect(STDERR_FILENO, CTL_ERR);
	if (prepare)
		prepare();
	execv("/usr/bin/revfsctl", (char **)argv);
	_exit(127);
}

int ctl_wait(pid_t pid)
{
	int status;

	OK(waitpid(pid, &status, 0));
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

char *marks_of(const char *path)
{
	static const char *const marks[] = { "read_errno", "write_errno", "binary", "keep" };
	char text[128] = "";

	FOR_EACH(mark, marks) {
		char name[64], value[16] = "";

		sprintf(name, REVFS_MARK_PREFIX "%s", *mark);
		if (getxattr(path, name, value, sizeof(value) - 1) >= 0)
			sprintf(text + strlen(text), "%s%s=%s", *text ? " " : "", *mark, value);
		else
			CHECK_EQ(errno, ENODATA);
	}
	return fmt("%s", text);
}

void common_start_with(const char *module, const char *parameters)
{
	/* A test that failed may have left it loaded. */
	try_put(DEVICES "hang_below", "0");
	CHECK_EQ(sh("for m in nic revfs_odd revfs_devices; do rmmod $m; done 2>/dev/null;"
		    "insmod /modules/%s.ko %s", module, parameters), 0);
	mount_at("c", "common");
}

static bool stops_in_its_sleep(pid_t pid)
{
	int status;

	OK(kill(pid, SIGSTOP));
	OK(waitpid(pid, &status, WUNTRACED));
	CHECK(WIFSTOPPED(status));
	if (atoi(get(fmt("/proc/%d/syscall", pid))) == SYS_clock_nanosleep)
		return true;
	OK(kill(pid, SIGCONT));
	return false;
}

void ctl_pause(pid_t pid)
{
	EVENTUALLY(stops_in_its_sleep(pid));
}

void put_bytes(const char *path, const void *bytes, size_t len)
{
	int fd = OK(creat(path, 0644));

	CHECK_EQ(write(fd, bytes, len), len);
	close(fd);
}

char *ctl_output(void)
{
	size_t size = stat_of(CTL_OUT).st_size;
	int fd = OK(open(CTL_OUT, O_RDONLY));
	char *text = calloc(1, size + 2);

	*text = '\n';
	CHECK_EQ(read(fd, text + 1, size), size);
	close(fd);
	return text;
}

int count_in_output(const char *piece)
{
	char *text = ctl_output();
	int count = 0;

	for (const char *s = text; (s = strstr(s, piece)); s++)
		count++;
	free(text);
	return count;
}

void devices_stop(void)
{
	put(DEVICES "hang_below", "0");
	CHECK_EQ(sh("rmmod revfs_devices"), 0);
}
