// SPDX-License-Identifier: GPL-2.0
/* revfsctl run. */
#include <signal.h>
#include <sys/fanotify.h>
#include <sys/resource.h>

#include "ctl.h"
#include "lib/provider.h"

#define run_script(prepare, script) ctl_start(prepare, "run", "fixture", "--", "sh", "-c", script)

static void make_fixture(void)
{
	put("fixture", "{\"path\":\"d/f\",\"value\":\"1\\n\",\"mode\":\"0444\",\"uid\":7}\n");
	OK(mount("none", "/run", "tmpfs", 0, "mode=777"));
}

static bool is_alive(pid_t pid)
{
	return !kill(pid, 0);
}

static pid_t await_pid(const char *path)
{
	EVENTUALLY(strchr(try_get(path) ?: "", '\n'));
	return atoi(get(path));
}

TEST(the_command_sees_the_fixture_and_nobody_else_does)
{
	char *mounts;

	make_fixture();
	/* As systemd has it, so that a new mount would spread to this namespace. */
	OK(mount(NULL, "/", NULL, MS_REC | MS_SHARED, NULL));
	mounts = strdupa(get("/proc/self/mounts"));
	OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 100, 200 }));
	umask(027);
	CTL_GIVES(7, "", ctl_wait(run_script(NULL,
		  "ls /sys; echo 2 >$REVFS_CONTROL/d/f; cat /sys/d/f; stat -c '%s %u' /sys/d/f;"
		  "stat -f -c %t /sys; umask; ulimit -n; exit 7")));
	CHECK_STR(get(CTL_OUT), "d\n2\n4096 7\n62656572\n0027\n100\n");
	CHECK_STR(get("/proc/self/mounts"), mounts);
	CHECK_STR(listing("/run"), "");
}

TEST(a_directory_goes_on_a_named_path_and_stays_as_it_was)
{
	OK(mkdir("fixture", 0755));
	put("fixture/f", "1\n");
	put("fixture/failing", "");
	mark("fixture/failing", "read_errno", "61");
	OK(mkdir("place", 0755));
	OK(chdir("place"));
	CHECK_EQ(ctl("run", "--at=.", "../fixture", "--", "sh", "-c",
		     "echo 2 >f; cat f failing"), 1);
	CHECK_STR(get(CTL_OUT), "2\n");
	CHECK(strstr(get(CTL_ERR), "No data available"));
	CHECK_STR(get("../fixture/f"), "1\n");
	CHECK_STR(listing("."), "");
}

TEST(the_named_path_may_be_one_that_run_replaces_too)
{
	static const char *const paths[] = { "/proc", "/proc/driver", "/dev", "/run/a/b" };

	make_fixture();
	CHECK_EQ(sh("mkdir -p /run/a/b"), 0);
	FOR_EACH(path, paths) {
		context("%s", *path);
		CTL_OK("run", "--at", *path, "fixture", "--", "cat", fmt("%s/d/f", *path));
		CHECK_STR(get(CTL_OUT), "1\n");
	}
}

TEST(a_signal_reaches_the_command_and_its_end_comes_back)
{
	pid_t pid;

	make_fixture();
	pid = run_script(NULL, "trap 'exit 9' USR1; echo $$ >pid; sleep 100 & wait");
	await_pid("pid");
	OK(kill(pid, SIGUSR1));
	CTL_GIVES(9, "", ctl_wait(pid));
	CTL_GIVES(-SIGTERM, "", ctl_wait(run_script(NULL, "kill $$")));
	CHECK_STR(listing("/run"), "");
}

/* "pkill revfsctl" signals both of its processes. The second is the command's parent. */
TEST(a_signal_for_both_processes_reaches_the_command)
{
	pid_t pid, keeper;

	make_fixture();
	pid = run_script(NULL, "echo $PPID >keeper; exec sleep 100");
	keeper = await_pid("keeper");
	OK(kill(keeper, SIGSTOP));
	EVENTUALLY(strstr(get(fmt("/proc/%d/status", keeper)), "State:\tT"));
	OK(kill(keeper, SIGTERM));
	OK(kill(pid, SIGTERM));
	EVENTUALLY(strstr(get(fmt("/proc/%d/status", pid)), "ShdPnd:\t0000000000000000") &&
		   strstr(get(fmt("/proc/%d/status", pid)), "State:\tS"));
	OK(kill(keeper, SIGCONT));
	CTL_GIVES(-SIGTERM, "", ctl_wait(pid));
}

TEST(killing_the_second_process_ends_the_command_too)
{
	pid_t pid, command;

	make_fixture();
	pid = run_script(NULL, "echo $PPID >keeper; echo $$ >pid; exec sleep 100");
	command = await_pid("pid");
	OK(kill(await_pid("keeper"), SIGKILL));
	CTL_GIVES(-SIGKILL, "", ctl_wait(pid));
	CHECK_STR(listing("/run"), "");
	EVENTUALLY(!is_alive(command));
}

TEST(a_process_that_stays_gets_one_sigterm)
{
	make_fixture();
	put("daemon", "trap 'echo term >>terms' TERM; echo $$ >pid; while :; do :; done");
	CTL_GIVES(0, "", ctl_wait(run_script(NULL, "sh daemon & until [ -s pid ]; do :; done")));
	CHECK_STR(get("terms"), "term\n");
	CHECK(!is_alive(await_pid("pid")));
}

TEST(no_process_outlives_the_command)
{
	pid_t pid, daemon;

	make_fixture();
	CTL_GIVES(0, "", ctl_wait(run_script(NULL,
		  "setsid sh -c 'sleep 100 & echo $! >pid; wait' & until [ -s pid ]; do :; done")));
	CHECK(!is_alive(await_pid("pid")));

	pid = run_script(NULL, "sleep 100 & echo $! >second; wait");
	daemon = await_pid("second");
	OK(kill(pid, SIGKILL));
	CHECK_EQ(ctl_wait(pid), -SIGKILL);
	EVENTUALLY(!is_alive(daemon) && !*listing("/run"));
}

TEST(what_is_wrong_is_named_and_nothing_is_left)
{
	static const struct { const char *args[6], *message; int status; } rows[] = {
		{ { "run", "missing", "--", "ls" }, "missing: No such file or directory", 1 },
		{ { "run", "bad", "--", "ls" },
		  "bad: line 2: \"../f\" has \"..\" in it", 1 },
		{ { "run", "fixture", "--", "missing" },
		  "missing: No such file or directory", 127 },
		{ { "run", "fixture", "--", "./bad" }, "./bad: Permission denied", 126 },
		{ { "run", "--at=missing", "fixture", "--", "ls" },
		  "missing: No such file or directory", 1 },
		{ { "run", "--at=/run", "fixture", "--", "ls" },
		  "/run: the view would hide /run/revfs", 1 },
		{ { "run", "--keep=/sys", "fixture", "--", "ls" },
		  "/sys: cannot keep it: it would hide the fixture", 1 },
		{ { "run", "--keep=/dev/missing", "fixture", "--", "ls" },
		  "/dev/missing: cannot keep it: No such file or directory", 1 },
	};

	make_fixture();
	put("bad", "\n{\"path\":\"../f\",\"value\":\"\"}\n");
	FOR_EACH(row, rows) {
		CTL_GIVES(row->status, fmt("revfsctl: %s\n", row->message),
			  ctl_wait(ctl_spawn(NULL, row->args)));
		CHECK_STR(get(CTL_OUT), "");
		CHECK_STR(listing("/run"), "");
	}
}

TEST(an_ordinary_user_needs_the_modules_parameter)
{
	const char *script = "id -u; echo 2 >$REVFS_CONTROL/d/f; cat /sys/d/f";
	int status;

	make_fixture();
	set_unprivileged(false);
	CTL_GIVES(1, "revfsctl: cannot mount revfs: Operation not permitted (run as root, or have"
		  " root write 1 to /sys/module/revfs/parameters/unprivileged)\n",
		  ctl_wait(run_script(become_nobody, script)));
	set_unprivileged(true);
	status = ctl_wait(run_script(become_nobody, script));
	set_unprivileged(false);
	CTL_GIVES(0, "", status);
	CHECK_STR(get(CTL_OUT), "0\n2\n");
	CHECK_STR(listing("/run"), "");
}

/* The namespace's root could read a file that had only lost its read permission. */
TEST(an_ordinary_users_import_keeps_a_read_error)
{
	int status;

	mount_control();
	put_read_errno("c/failing", ENODATA);
	set_unprivileged(true);
	status = ctl_as(become_nobody, "run", "v", "--", "cat", "/sys/failing");
	set_unprivileged(false);
	CTL_GIVES(1, "cat: read error: No data available\n", status);
}

/* Stopping whichever process has begun to read the file stands in for a disk that stalls. */
TEST(a_stored_file_is_waited_for_however_slow_it_is)
{
	int events = OK(fanotify_init(0, O_RDONLY));
	struct fanotify_event_metadata event;
	pid_t pid;

	OK(mkdir("disk", 0755));
	OK(mount("none", "disk", "tmpfs", 0, ""));
	put("disk/f", "first");
	OK(truncate("disk/f", 16 * MIB));
	OK(fanotify_mark(events, FAN_MARK_ADD, FAN_ACCESS, AT_FDCWD, "disk/f"));
	pid = ctl_start(NULL, "run", "disk", "--", "head", "-c5", "/sys/f");
	OK(read(events, &event, sizeof(event)));
	OK(kill(event.pid, SIGSTOP));
	sleep(4);
	kill(event.pid, SIGCONT);
	CTL_GIVES(0, "", ctl_wait(pid));
	CHECK_STR(get(CTL_OUT), "first");
}

TEST(a_file_that_does_not_answer_fails_the_run_by_name)
{
	puppet_start();
	k_create("gated", PUPPET_GATED, "1");
	k_set(GATE, "", 1);
	CHECK_EQ(ctl("run", "a", "--", "true"), 1);
	CHECK(strstr(get(CTL_ERR), "revfsctl: a/gated: no answer in time"));
	EVENTUALLY(!k_count(WAITING));
}
