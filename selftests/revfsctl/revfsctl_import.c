// SPDX-License-Identifier: GPL-2.0
/* revfsctl import. */
#include <dirent.h>
#include <signal.h>
#include <sys/inotify.h>

#include "ctl.h"
#include "lib/provider.h"

static void make_source(void)
{
	mount_at("src", "mode=751,uid=3");
	OK(mkdir("src/d", 0755));
	put("src/d/f", "1\n");
	put("src/g", "2");
}

static void check_copy(const char *dir)
{
	CHECK_STR(listing(dir), "d g");
	CHECK_STR(get(fmt("%s/d/f", dir)), "1\n");
}

/* The puppet's tree, on a, with a file that blocks among some that do not. */
static void make_blocking_source(void)
{
	puppet_start();
	k_mkdir("d");
	k_text("d/before", "1");
	k_create("d/gated", PUPPET_GATED, "2");
	k_text("d/later", "3");
	k_set(GATE, "", 1);
	mount_at("m", "");
}

static pid_t start_blocked_import(const char *destination)
{
	pid_t pid = ctl_start(NULL, "import", "--timeout=100", "a", destination);

	EVENTUALLY(k_count(WAITING) == 1);
	return pid;
}

TEST(attributes_links_and_read_errors_are_kept)
{
	static const char *const paths[] = { ".", "d", "d/f", "g", "l", "broken", "empty", "big" };

	enter_control();
	CHECK_EQ(sh("mkdir -p src/d && chmod 751 src && chown 3 src && touch src/d/f src/g"), 0);
	OK(symlink("../no/where", "src/l"));
	put_read_errno("src/broken", ENOENT);
	put("src/empty", "");
	put("src/big", "start");
	OK(truncate("src/big", MIB + 1));
	OK(lchown("src/l", 5, 6));
	OK(chown("src/d", 7, 8));
	OK(chown("src/g", 9, 10));
	OK(chmod("src/d", 03550));
	OK(chmod("src/g", 0711));
	CTL_OK("import", "../v/src", "dst/");
	FOR_EACH(path, paths) {
		struct stat from = stat_of(fmt("src/%s", *path));
		struct stat to = stat_of(fmt("dst/%s", *path));

		context("%s", *path);
		CHECK_EQ(to.st_mode, from.st_mode);
		CHECK_EQ(to.st_uid, from.st_uid);
		CHECK_EQ(to.st_gid, from.st_gid);
		CHECK(!memcmp(&to.st_mtim, &from.st_mtim, sizeof(to.st_mtim)));
	}
	CHECK_STR(get_link("dst/l"), "../no/where");
	CHECK(!try_get("../v/dst/broken") && errno == ENOENT);
	CHECK_STR(get("dst/empty"), "");
	CHECK_STR(get("dst/big"), "start");
	CHECK_EQ(stat_of("dst/big").st_size, MIB + 1);
	CHECK_STR(listing("."), "dst src");
}

TEST(no_copy_is_set_id)
{
	static const mode_t modes[] = { 04755, 02755 };

	make_source();
	FOR_EACH(mode, modes) {
		OK(chmod("src/g", *mode));
		CHECK_EQ(ctl("import", "src", fmt("%o", *mode)), 0);
		CHECK_EQ(stat_of(fmt("%o/g", *mode)).st_mode, S_IFREG | 0755);
		CHECK(strstr(get(CTL_ERR), "src/g: warning: its set-user-ID"));
	}
}

TEST(a_providers_files_are_read_if_dump_would_read_them)
{
	puppet_start();
	k_text("text", "1");
	k_create("list", PUPPET_LIST, "");
	k_create("binary", PUPPET_BINARY, "");
	mount_control();
	CTL_OK("import", "a", "c/dst");
	CHECK_STR(get("v/dst/text"), "1");
	CHECK(!try_get("v/dst/list") && errno == EIO);
	CHECK(!try_get("v/dst/binary") && errno == EIO);
	/* The kernel's ENOTSUPP, which no stored value can fail with. */
	k_set(FAIL, "", 524);
	CTL_OK("import", "a", "c/failing");
	CHECK(!try_get("v/failing/text") && errno == EOPNOTSUPP);
}

TEST(mounts_special_files_and_excluded_paths_are_left_out)
{
	OK(mkdir("src", 0755));
	OK(mount("none", "src", "tmpfs", 0, ""));
	mount_at("src/mount", "");
	put("src/mount/f", "1");
	OK(mkfifo("src/fifo", 0644));
	OK(mkdir("src/zram-control", 0755));
	put("src/zram-control/hot_add", "");
	put("src/zram-control/hot_remove", "");
	OK(mkdir("src/zram-control/power", 0755));
	put("src/bound", "");
	OK(mount("src/mount/f", "src/bound", NULL, MS_BIND, NULL));
	CHECK_EQ(ctl("import", "--exclude=none", "--exclude", "*/power", "src", "dst"), 0);
	CHECK(strstr(get(CTL_ERR), "revfsctl: src/fifo: warning: left out"));
	CHECK(strstr(get(CTL_ERR), "revfsctl: src/bound: warning: left out"));
	CHECK_STR(listing("dst"), "mount zram-control");
	CHECK_STR(listing("dst/mount"), "");
	CHECK_STR(listing("dst/zram-control"), "hot_add hot_remove");
}

TEST(an_empty_directory_is_replaced_in_one_step_and_keeps_its_mode)
{
	int events = OK(inotify_init());

	make_source();
	OK(mkdir("dst", 0710));
	OK(chown("dst", 4, 5));
	OK(symlink("dst", "link"));
	OK(inotify_add_watch(events, ".", IN_MOVED_TO));
	CTL_OK("import", "src", "link");
	CHECK_STR(watched(events), "to:dst");
	check_copy("dst");
	CHECK_EQ(stat_of("dst").st_mode, S_IFDIR | 0710);
	CHECK_EQ(stat_of("dst").st_uid, 4);
	CHECK_STR(listing("."), "dst link src");
}

TEST(a_mounts_root_and_the_working_directory_are_filled_in_place)
{
	make_source();
	mount_at("m", "mode=1777");
	CTL_OK("import", "src", "m");
	check_copy("m");
	CHECK_EQ(stat_of("m").st_mode, S_IFDIR | 01777);
	OK(mkdir("cwd", 0755));
	OK(chdir("cwd"));
	CTL_OK("import", "../src", ".");
	check_copy(".");
}

TEST(a_destination_inside_the_source_is_not_copied_into_itself)
{
	make_source();
	OK(mkdir("src/copy", 0755));
	CTL_OK("import", "src", "src/copy");
	check_copy("src/copy");
}

TEST(an_unfit_destination_is_refused_and_left_alone)
{
	static const struct { const char *path, *message; } rows[] = {
		{ "full", "full/.f: exists, but the destination must be new or empty" },
		{ "full/.f", "full/.f: Not a directory" },
		{ "dangling", "dangling: a symbolic link that leads nowhere" },
		{ "no/parent", "no/parent: No such file or directory" },
		{ "", "'': No such file or directory" },
		{ "a/new", "a/new: in a module's tree, not in a private one" },
		{ "/tmp/new",
		  "/tmp/new: not in a revfs mount (make one with: mount -t revfs none DIR)" },
	};

	puppet_start();
	make_source();
	OK(mkdir("full", 0755));
	put("full/.f", "mine");
	OK(symlink("nowhere", "dangling"));
	FOR_EACH(row, rows)
		CTL_GIVES(1, fmt("revfsctl: %s\n", row->message), ctl("import", "src", row->path));
	CHECK_STR(listing("."), "a b dangling full src");
	CHECK_STR(get("full/.f"), "mine");
}

TEST(what_appears_meanwhile_is_not_overwritten)
{
	pid_t pid;

	make_blocking_source();
	pid = start_blocked_import("m/new");
	CHECK(!exists("m/new"));
	OK(mkdir("m/new", 0755));
	k_set(GATE, "", 0);
	CTL_GIVES(1, "revfsctl: m/new: File exists\n", ctl_wait(pid));
	OK(rmdir("m/new"));

	k_set(GATE, "", 1);
	pid = start_blocked_import("m");
	put("m/d", "mine");
	k_set(GATE, "", 0);
	CHECK_EQ(ctl_wait(pid), 1);
	CHECK_STR(listing("m"), "d");
	CHECK_STR(get("m/d"), "mine");
}

/* A mount point cannot be renamed, so one on the last entry stops the move after the others. */
TEST(a_move_that_fails_midway_is_taken_back)
{
	char *stage, *last = NULL;
	struct dirent *entry;
	DIR *dir;
	pid_t pid;

	make_blocking_source();
	pid = start_blocked_import("m");
	stage = strdupa(fmt(".revfsctl-%d", pid));
	OK(mkdir(fmt("m/%s/e", stage), 0755));
	dir = opendir(fmt("m/%s", stage));
	CHECK(dir);
	while ((entry = readdir(dir)))
		last = strdupa(entry->d_name);
	closedir(dir);
	OK(mount("none", fmt("m/%s/%s", stage, last), "tmpfs", 0, ""));
	put(fmt("m/%s/%s/mine", stage, last), "1");
	k_set(GATE, "", 0);
	CHECK_EQ(ctl_wait(pid), 1);
	CHECK(strstr(get(CTL_ERR), fmt("revfsctl: m/%s: Device or resource busy\n", last)));
	CHECK_STR(listing("m"), stage);
	CHECK_STR(get(fmt("m/%s/%s/mine", stage, last)), "1");
}

TEST(past_a_limit_nothing_is_left)
{
	make_source();
	mount_at("m", "size=2");
	CHECK_EQ(ctl("import", "src", "m"), 1);
	CHECK(strstr(get(CTL_ERR), ": No space left on device (see the mount's size="));
	CHECK_STR(listing("m"), "");
	remount("m", "size=1k,max_value=1");
	CTL_GIVES(1, "revfsctl: src/d/f: larger than the destination's max_value=1\n",
		  ctl("import", "src", "m/new"));
	CHECK_STR(listing("m"), "");
}

TEST(a_file_that_blocks_is_given_up)
{
	make_blocking_source();
	mount_control();
	CHECK_EQ(ctl("import", "a", "c"), 0);
	CHECK(strstr(get(CTL_ERR), "revfsctl: a/d/gated: warning: no answer in time"));
	CHECK(!try_get("v/d/gated") && errno == ETIMEDOUT);
	CHECK_STR(get("v/d/before"), "1");
	CHECK_STR(get("v/d/later"), "3");
	EVENTUALLY(!k_count(WAITING));
}

TEST(a_signal_leaves_no_result_and_no_process)
{
	static const struct { int signal; const char *destination; } rows[] = {
		{ SIGTERM, "m" }, { SIGHUP, "m/new" }, { SIGKILL, "m/new" },
	};

	make_blocking_source();
	FOR_EACH(row, rows) {
		pid_t pid = start_blocked_import(row->destination);

		context("%s", strsignal(row->signal));
		OK(kill(pid, row->signal));
		CTL_GIVES(-row->signal, "", ctl_wait(pid));
		CHECK_STR(listing("m"), row->signal == SIGKILL ? fmt(".revfsctl-%d", pid) : "");
		EVENTUALLY(!k_count(WAITING));
	}
}

TEST(a_user_imports_into_a_mount_of_their_own)
{
	make_source();
	OK(chmod("src", 0755));
	OK(chmod("src/d", 0555));
	OK(chmod("src/g", 04755));
	put_read_errno("src/d/broken", EIO);
	mount_at("m", fmt("control,uid=%d,nr_inodes=5", NOBODY));
	CHECK_EQ(ctl_as(become_nobody, "import", "src", "m"), 1);
	CHECK_STR(listing("m"), "");
	remount("m", "nr_inodes=100");
	CHECK_EQ(ctl_as(become_nobody, "import", "src", "m"), 0);
	check_copy("m");
	CHECK_EQ(stat_of("m/d").st_mode, S_IFDIR | 0555);
	CHECK_EQ(stat_of("m/g").st_mode, S_IFREG | 0755);
	CHECK_STR(marks_of("m/d/broken"), "read_errno=5");
}

static void close_output(void)
{
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
}

TEST(closed_output_does_not_fail_an_import)
{
	make_source();
	CHECK_EQ(ctl_as(close_output, "import", "src", "dst"), 0);
	check_copy("dst");
}

static int terminal;

static void talk_to_terminal(void)
{
	OK(dup2(terminal, STDERR_FILENO));
}

TEST(progress_shows_on_a_terminal_and_is_wiped)
{
	char text[4096] = "";
	int master;

	make_source();
	OK(mkdir("pts", 0755));
	OK(mount("none", "pts", "devpts", 0, ""));
	master = OK(open("pts/ptmx", O_RDWR | O_NOCTTY));
	OK(unlockpt(master));
	terminal = OK(open("pts/0", O_RDWR | O_NOCTTY));
	CHECK_EQ(ctl_as(talk_to_terminal, "import", "src", "dst"), 0);
	close(terminal);
	while (read(master, text + strlen(text), sizeof(text) - 1 - strlen(text)) > 0)
		;
	CHECK(strstr(text, "\rimporting: 1 entries, 0 KiB") == text);
	CHECK_STR(text + strlen(text) - 4, "   \r");
}
