// SPDX-License-Identifier: GPL-2.0
/* revfsctl serve. */
#include <signal.h>
#include <sys/resource.h>

#include "ctl.h"

#define serve(...) ({ unlink(CTL_OUT); await_ready(ctl_start(NULL, "serve", __VA_ARGS__)); })

static pid_t await_ready(pid_t pid)
{
	EVENTUALLY(*(try_get(CTL_OUT) ?: ""));
	CHECK_STR(get(CTL_OUT), "ready\n");
	return pid;
}

TEST(virtual_functions_exist_when_the_write_returns)
{
	mount_control();
	put("c/sriov_numvfs", "0\n");
	serve("--write=read n; [ $n -le 8 ] || exit 34;"
	      "while [ $n -gt 0 ]; do n=$((n - 1)); ln -s ../vf$n c/virtfn$n; done",
	      "c/sriov_numvfs");
	put("v/sriov_numvfs", "3");
	CHECK_STR(listing("v"), "sriov_numvfs virtfn0 virtfn1 virtfn2");
	FAILS(try_put("v/sriov_numvfs", "99"), ERANGE);
	CHECK_STR(get("v/sriov_numvfs"), "3\n");
}

TEST(twenty_gpios_are_exported_back_to_back)
{
	int fd;

	mount_control();
	put("c/export", "");
	OK(chmod("c/export", 0200));
	serve("--write=read n; exec mkdir c/gpio$n", "c/export");
	fd = OK(open("v/export", O_WRONLY));
	for (int i = 10; i < 30; i++) {
		CHECK_EQ(write(fd, fmt("%d", i), 2), 2);
		CHECK(exists(fmt("v/gpio%d", i)));
	}
}

static void *read_slow(void *unused)
{
	return (void *)atol(get("v/slow")) + !!unused;
}

TEST(each_read_runs_the_command_and_a_slow_one_delays_no_other)
{
	pthread_t reader;

	mount_control();
	put("c/counter", "0\n");
	put("c/slow", "41\n");
	OK(mkfifo("/tmp/gate", 0600));
	serve("--read=[ $1 != c/slow ] || { : >waiting; read go </tmp/gate; };"
	      "read n <$1; echo $((n + 1)) >$1; echo $((n + 1))", "c/counter", "c/slow");
	reader = spawn(read_slow, NULL);
	EVENTUALLY(exists("waiting"));
	CHECK_STR(get("v/counter"), "1\n");
	CHECK_STR(get("v/counter"), "2\n");
	CHECK(is_running(reader));
	put("/tmp/gate", "\n");
	CHECK_EQ(join(reader), 42);
	OK(unlink("/tmp/gate"));
}

TEST(the_path_and_the_bytes_are_never_run)
{
	const char *name = "a b'\";$(>ran)`>ran`";

	mount_control();
	put(fmt("c/%s", name), "");
	serve("--read=printf %s \"$1\"", "--write=cat >input; echo noise", fmt("c/%s", name));
	CHECK_STR(get(fmt("v/%s", name)), fmt("c/%s", name));
	put(fmt("v/%s", name), name);
	CHECK_STR(get("input"), name);
	CHECK(!exists("ran"));
	CHECK_STR(get(CTL_OUT), "ready\n");
}

TEST(a_commands_failure_is_the_callers_errno)
{
	static const struct { const char *script; int error; } rows[] = {
		{ "echo 1; exit 61", ENODATA }, { "exit 200", EIO }, { "kill -9 $$", EIO },
		{ "while printf %9999s; do :; done", EFBIG },
	};

	mount_control();
	put("c/f", "");
	serve("--read=. \"$1\"", "c/f");
	FOR_EACH(row, rows) {
		context("%s", row->script);
		put("c/f", row->script);
		CHECK(!try_get("v/f"));
		CHECK_EQ(errno, row->error);
	}
}

TEST(a_command_that_cannot_run_or_crashes_gives_eio_and_a_message)
{
	static const struct { const char *script, *message; } rows[] = {
		{ "no-such-command", "c/f: the command was not found\n" },
		{ "/dev/null", "c/f: the command could not be run\n" },
		{ "/bin/sh -c 'kill -ILL $$'", "c/f: the command was ended by signal 4\n" },
	};

	mount_control();
	put("c/f", "");
	serve("--read=. \"$1\"; exit", "--write=. \"$1\"; exit", "c/f");
	FOR_EACH(row, rows) {
		context("%s", row->script);
		put("c/f", row->script);
		FAILS(read(OK(open("v/f", O_RDONLY)), sink, 1), EIO);
		FAILS(try_put("v/f", "1"), EIO);
		CHECK(strstr(get(CTL_ERR), row->message));
	}
}

TEST(a_command_has_the_callers_limit_on_open_files)
{
	mount_control();
	put("c/f", "");
	OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 100, 2000 }));
	serve("--read=ulimit -Sn; ulimit -Hn", "c/f");
	CHECK_STR(get("v/f"), "100\n2000\n");
}

TEST(a_write_command_can_rewrite_its_own_file)
{
	mount_control();
	put("c/scheduler", "[none] kyber\n");
	serve("--write=read -r name; echo none kyber | sed \"s/$name/[&]/\" >\"$1\"",
	      "c/scheduler");
	for (int i = 0; i < 2; i++) {
		put("v/scheduler", "kyber");
		CHECK_STR(get("v/scheduler"), "none [kyber]\n");
	}
}

static void kill_server(pid_t pid, int signal)
{
	OK(kill(pid, signal));
	CHECK_EQ(ctl_wait(pid), -signal);
}

TEST(a_killed_servers_calls_fail_until_the_file_is_served_again_or_given_back)
{
	pid_t pid;

	mount_control();
	put("c/f", "1\n");
	kill_server(serve("--write=exit 22", "c/f"), SIGKILL);
	FAILS(try_put("v/f", "2"), EIO);
	CHECK_STR(get("v/f"), "1\n");
	pid = serve("--write=exit 22", "c/f");
	/* A server that is alive keeps its file. */
	CTL_OK("serve", "--give-back", "c/f");
	FAILS(try_put("v/f", "2"), EINVAL);
	kill_server(pid, SIGKILL);
	CTL_OK("serve", "--give-back", "c/f");
	put("v/f", "2");
	CHECK_STR(get("v/f"), "2\n");
	CHECK_EQ(ctl("serve", "--give-back", "--read=:", "c/f"), 2);
}

TEST(only_a_signal_that_asks_the_server_to_stop_gives_its_files_back)
{
	static const struct { int signal, error; } rows[] = {
		{ SIGHUP, 0 }, { SIGINT, 0 }, { SIGTERM, 0 }, { SIGXCPU, EIO }, { SIGSEGV, EIO },
	};

	mount_control();
	put("c/f", "1\n");
	FOR_EACH(row, rows) {
		context("signal %d", row->signal);
		signal(row->signal, SIG_DFL);
		kill_server(serve("--write=exit 22", "c/f"), row->signal);
		FAILS(try_put("v/f", "2"), row->error);
	}
}

static void lose_standard_error(void)
{
	int ends[2];

	OK(pipe(ends));
	OK(dup2(ends[1], STDERR_FILENO));
	close(ends[0]);
}

TEST(a_message_that_nobody_reads_does_not_end_the_server)
{
	mount_control();
	put("c/f", "1\n");
	unlink(CTL_OUT);
	await_ready(ctl_start(lose_standard_error, "serve", "--write=read n; exit $n", "c/f"));
	FAILS(try_put("v/f", "200"), EIO);
	FAILS(try_put("v/f", "22"), EINVAL);
}

TEST(a_lost_file_is_reported_at_once)
{
	static const char replaced[] = "revfsctl: c/d/f: replaced by a file that is not served\n";
	static const char missing[] = "revfsctl: c/d/f: removed or renamed\n";
	static const struct { const char *command, *message; } rows[] = {
		{ "sed -i s/1/2/ c/d/f", replaced },
		{ "sed -i.bak s/1/2/ c/d/f", replaced },
		{ "exec 5<c/d/f; echo 2 >c/new; mv c/new c/d/f", replaced },
		{ "rm c/d/f", missing },
		{ "mv c/d/f c/d/g", missing },
		{ "mv c/d c/e", missing },
	};

	mount_control();
	FOR_EACH(row, rows) {
		pid_t pid;

		context("%s", row->command);
		CHECK_EQ(sh("mkdir c/d && echo 1 | tee c/d/f >c/remove"), 0);
		pid = serve("--write=rm -r c/*", "c/d/f", "c/remove");
		CHECK_EQ(sh("%s", row->command), 0);
		EVENTUALLY(strstr(get(CTL_ERR), row->message));
		put("v/remove", "1");
		CHECK_EQ(ctl_wait(pid), row->message == replaced);
		CHECK(!strstr(get(CTL_ERR), "c/remove"));
	}
}

TEST(a_server_whose_only_file_is_replaced_fails)
{
	pid_t pid;

	mount_control();
	put("c/f", "1\n");
	pid = serve("--write=exit 22", "c/f");
	CHECK_EQ(sh("sed -i s/1/2/ c/f"), 0);
	CTL_GIVES(1, "revfsctl: c/f: replaced by a file that is not served\n", ctl_wait(pid));
}

TEST(a_binary_file_is_served_at_an_offset)
{
	char bytes[4] = "";
	int fd;

	mount_control();
	put("c/config", "........");
	mark("c/config", "binary", "1");
	serve("--read=printf abcdefgh", "--write=echo $REVFS_OFFSET >offset", "c/config");
	fd = OK(open("v/config", O_RDWR));
	CHECK_EQ(pread(fd, bytes, 3, 2), 3);
	CHECK_STR(bytes, "cde");
	CHECK_EQ(pwrite(fd, "XY", 2, 5), 2);
	CHECK_STR(get("offset"), "5\n");
	CHECK_STR(get("c/config"), ".....XY.");
}

TEST(a_binary_file_may_be_served_from_an_endless_stream)
{
	char bytes[5] = "";

	mount_control();
	make_binary("c/stream", MIB);
	serve("--read=yes abcdefg", "c/stream");
	CHECK_EQ(pread(OK(open("v/stream", O_RDONLY)), bytes, 4, 8001), 4);
	CHECK_STR(bytes, "bcde");
}

static void *write_value(void *unused)
{
	return unused + ERRNO(try_put("v/f", "2"));
}

TEST(a_signal_ends_the_server_and_its_commands)
{
	pthread_t writer;
	pid_t pid;

	mount_control();
	put("c/f", "1\n");
	/* The child makes "waiting" itself: until its exec, the trap would swallow its signal. */
	pid = serve("--write=trap ': >ended' TERM; /bin/sh -c ': >waiting; exec sleep 100'; :",
		    "c/f");
	writer = spawn(write_value, NULL);
	EVENTUALLY(exists("waiting"));
	OK(kill(pid, SIGTERM));
	CHECK_EQ(ctl_wait(pid), -SIGTERM);
	CHECK_EQ(join(writer), EIO);
	EVENTUALLY(exists("ended"));
	CHECK_STR(get("v/f"), "1\n");
}

TEST(a_command_can_remove_the_last_file_and_that_ends_the_server)
{
	pid_t pid;

	mount_control();
	put("c/remove", "");
	pid = serve("--write=rm \"$1\"", "c/remove");
	put("v/remove", "1");
	CHECK_STR(listing("v"), "");
	CTL_GIVES(0, "", ctl_wait(pid));
}

TEST(a_file_that_cannot_be_served_is_named)
{
	static const struct { const char *path, *cause; } rows[] = {
		{ "c/missing", "No such file or directory" },
		{ "c", "not a regular file" },
		{ "plain", "not on a control mount" },
		{ "v/f", "in a view; name the file on its control mount" },
		{ "other/f", "not on the same control mount as the first file" },
		{ "c/taken", "another server has it" },
	};

	mount_control();
	mount_at("other", "control");
	CHECK_EQ(sh("touch plain c/f c/taken other/f"), 0);
	serve("--read=:", "c/taken");
	FOR_EACH(row, rows) {
		CTL_GIVES(1, fmt("revfsctl: %s: %s\n", row->path, row->cause),
			  ctl("serve", "--read=:", "c/f", row->path));
		CHECK_STR(get(CTL_OUT), "");
		CHECK_STR(get("v/f"), "");
	}
}
