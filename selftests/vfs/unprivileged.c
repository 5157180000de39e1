// SPDX-License-Identifier: GPL-2.0
/* Mounts made in a user namespace. Each test's child is an ordinary user, and root in there. */
#include <signal.h>

#include "lib/mounts.h"
#include "lib/provider.h"

#define try_mount(options) mount("none", "/mnt/m", "revfs", 0, options)

static void (*inside)(void);

static void enter_and_run(void)
{
	become_nobody();
	enter_user_ns(0);
	inside();
}

static pid_t start(bool unprivileged, void (*fn)(void))
{
	CHECK_EQ(sh("chmod 777 . && mkdir -p m"), 0);
	set_unprivileged(unprivileged);
	inside = fn;
	return fork_to(enter_and_run);
}

static void finish(pid_t child)
{
	int status = wait_for(child);

	set_unprivileged(false);
	CHECK_EQ(status, 0);
}

static void mount_nothing(void)
{
	FAILS(try_mount(""), EPERM);
	FAILS(try_mount("control"), EPERM);
}

TEST(it_is_off_by_default)
{
	CHECK_STR(get("/sys/module/revfs/parameters/unprivileged"), "N\n");
	finish(start(false, mount_nothing));
}

static void fake_a_sensor(void)
{
	mount_at("p", "");
	put("p/f", "private");
	CHECK_EQ(stat_of("p").st_uid, 0);
	remount("p", shown_options("/mnt/p"));
	FAILS(try_mount("uid=1"), EINVAL);
	mount_control();
	put("c/temp", "40000\n");
	OK(chmod("c/temp", 0444));
	CHECK_STR(get("v/temp"), "40000\n");
	mark("c/temp", "read_errno", "61");
	CHECK(!try_get("v/temp") && errno == ENODATA);
}

TEST(a_user_namespace_mounts_private_trees_control_trees_and_views)
{
	finish(start(true, fake_a_sensor));
}

static void reach_nothing(void)
{
	FAILS(try_mount("tree=puppet"), EPERM);
	FAILS(try_mount("common"), EPERM);
	FAILS(try_mount("view=c"), EPERM);
}

TEST(it_reaches_no_providers_tree_and_no_one_elses_control_tree)
{
	puppet_start();
	mount_at("c", "control,mode=777");
	finish(start(true, reach_nothing));
}

static void serve_and_stop(void)
{
	mount_control();
	put("c/f", "1\n");
	put("c/g", "1\n");
	OK(try_serve(open_server("c"), "c/f", REVFS_CALL_READ | REVFS_CALL_WRITE, 0));
	raise(SIGSTOP);
}

TEST(its_server_is_never_asked_for_a_caller_from_outside)
{
	pid_t child = start(true, serve_and_stop);
	const char *path = strdup(fmt("/proc/%d/cwd/v/f", child));

	OK(waitpid(child, NULL, WUNTRACED));
	FAILS(read(OK(open(path, O_RDONLY)), sink, 1), EACCES);
	FAILS(write(OK(open(path, O_WRONLY)), "1", 1), EACCES);
	/* Nor is a server outside, if the mount is the namespace's. */
	OK(chdir(fmt("/proc/%d/cwd", child)));
	OK(try_serve(open_server("c"), "c/g", REVFS_CALL_READ, 0));
	FAILS(read(OK(open("v/g", O_RDONLY)), sink, 1), EACCES);
	kill(child, SIGCONT);
	finish(child);
}

static void serve_under_an_overlay(void)
{
	mount_control();
	put("c/f", "1\n");
	put("c/plain", "2\n");
	OK(mkdir("empty", 0755));
	OK(mkdir("o", 0755));
	OK(mount("none", "o", "overlay", MS_RDONLY, "lowerdir=v:empty"));
	OK(try_serve(open_server("c"), "c/f", REVFS_CALL_READ, 0));
	raise(SIGSTOP);
}

/* overlayfs reads its layer with the credentials of its mounter, who is inside. */
TEST(its_overlay_lends_a_caller_from_outside_no_credentials)
{
	pid_t child;

	skip_without_overlayfs();
	child = start(true, serve_under_an_overlay);
	OK(waitpid(child, NULL, WUNTRACED));
	OK(chdir(fmt("/proc/%d/cwd", child)));
	CHECK_STR(get("o/plain"), "2\n");
	alarm(60);
	FAILS(read(OK(open("o/f", O_RDONLY)), sink, 1), EACCES);
	kill(child, SIGCONT);
	finish(child);
}

static void serve_roots_mount(void)
{
	OK(try_serve(open_server("c"), "c/f", REVFS_CALL_READ, 0));
	raise(SIGSTOP);
}

TEST(its_server_cannot_stall_root_through_roots_own_mount)
{
	pid_t child;

	mount_control();
	put("c/f", "1\n");
	OK(chown("c/f", NOBODY, NOBODY));
	child = start(false, serve_roots_mount);
	OK(waitpid(child, NULL, WUNTRACED));
	FAILS(read(OK(open("v/f", O_RDONLY)), sink, 1), EACCES);
	kill(child, SIGCONT);
	finish(child);
}

/* An idmap makes the real root's id invalid, and then the VFS would allow the chown. */
static void take_over_a_providers_file(void)
{
	struct mount_attr attr = { .attr_set = MOUNT_ATTR_IDMAP };
	pid_t child = OK(fork());
	int tree;

	if (!child) {
		enter_user_ns(0);
		raise(SIGSTOP);
		_exit(0);
	}
	OK(waitpid(child, NULL, WUNTRACED));
	attr.userns_fd = OK(open(fmt("/proc/%d/ns/user", child), O_RDONLY));
	kill(child, SIGKILL);
	mount_at("m", "tree=puppet,number=3");
	tree = OK(open_tree(AT_FDCWD, "m", OPEN_TREE_CLONE));
	OK(mount_setattr(tree, "", AT_EMPTY_PATH, &attr, sizeof(attr)));
	FAILS(fchownat(tree, "f", 0, 0, 0), EPERM);
	FAILS(setxattr("m/f", "security.label", "1", 1, 0), EPERM);
	OK(setxattr("m/own", "security.label", "1", 1, 0));
	remount("m", "number=4");
	FAILS(mount(NULL, "m", NULL, MS_REMOUNT, "max_negative=1m"), EINVAL);
}

TEST(a_tree_that_allows_it_gives_the_mounter_no_power_over_roots_nodes)
{
	rich_puppet_start();
	k_text("f", "");
	k_text("own", "");
	k_set(CHOWN, "own", NOBODY);
	finish(start(false, take_over_a_providers_file));
	CHECK_EQ(stat_of("a/f").st_uid, 0);
}

static void fill_a_tree(void)
{
	static char value[4000];
	int server, bar;

	mount_control();
	server = open_server("c");
	make_binary("c/bar", 1LL << 39);
	bar = OK(open("c/bar", O_WRONLY));
	for (long i = 0; i < 500; i++) {
		const char *name = fmt("c/%ld", i);

		OK(pwrite(bar, "1", 1, i << 24));
		put(name, memset(value, 'x', sizeof(value) - 1));
		OK(setxattr(name, "user.a", value, sizeof(value), 0));
		OK(try_serve(server, name, REVFS_CALL_READ, 0));
	}
	raise(SIGSTOP);
}

TEST(its_memory_is_charged_to_it)
{
	pid_t child;
	long before;

	enter_cgroup("64M");
	before = cgroup_number("memory.current");
	child = start(true, fill_a_tree);
	OK(waitpid(child, NULL, WUNTRACED));
	/* A page of the binary file, a value and an attribute, 500 times. */
	CHECK(cgroup_number("memory.current") - before > 500 * 3 * 4096);
	kill(child, SIGCONT);
	finish(child);
}
