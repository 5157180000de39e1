// SPDX-License-Identifier: GPL-2.0
/* Exempt dentries, and overlayfs, which must never meet one. */
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "lib/mounts.h"
#include "lib/provider.h"

#define is_exempt(path) k_do(IS_EXEMPT, "/mnt/" path)

static void make_names(void)
{
	k_mkdir("d");
	k_mkdir("d/dir");
	k_text("d/file", "old");
	k_create("d/link", PUPPET_SYMLINK, ".");
}

TEST(a_name_that_is_right_is_exempt_however_it_came_to_be)
{
	struct statfs fs;

	puppet_start();
	make_names();
	CHECK(is_exempt("a/d") && is_exempt("a/d/file") && is_exempt("a/d/link"));
	k_do(HIDE, "d");
	k_do(PUBLISH, "d");
	CHECK(is_exempt("a/d") && is_exempt("a/d/file"));
	k_move("d", "moved");
	CHECK(is_exempt("a/moved"));
	OK(statfs("a", &fs));
	CHECK(is_exempt("a/moved"));

	put("made", "1");
	OK(mkdir("dir", 0755));
	CHECK(is_exempt("made") && is_exempt("dir"));
	OK(rename("made", "dir/renamed"));
	CHECK(is_exempt("dir/renamed"));
	put("other", "2");
	OK(renameat2(AT_FDCWD, "other", AT_FDCWD, "dir", RENAME_EXCHANGE));
	CHECK(is_exempt("other") && is_exempt("dir"));
}

TEST(a_file_with_old_names_is_checked_under_each)
{
	puppet_start();
	k_text("one", "");
	CHECK(is_exempt("a/one"));
	k_move("one", "two");
	CHECK(!is_exempt("a/two"));
	k_move("two", "three");
	CHECK(!exists("a/one") && !exists("a/two"));
	CHECK(is_exempt("a/three"));
}

static void overlay_by_mount(const char *dir)
{
	OK(mount("none", dir, "overlay", MS_RDONLY, "lowerdir=/mnt/a:/tmp/empty"));
}

static void overlay_by_fsconfig(const char *dir)
{
	int context = OK(fsopen("overlay", 0));

	OK(fsconfig(context, FSCONFIG_SET_STRING, "lowerdir", "/mnt/a:/tmp/empty", 0));
	OK(fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0));
	OK(move_mount(OK(fsmount(context, 0, 0)), "", AT_FDCWD, dir, MOVE_MOUNT_F_EMPTY_PATH));
}

static void check_an_overlay_follows(void (*mount_overlay)(const char *dir))
{
	static const char *const paths[] = { "o/d/dir", "o/d/file", "o/d/link", "o/late" };

	skip_without_overlayfs();
	puppet_start();
	make_names();
	CHECK(is_exempt("a/d/dir") && is_exempt("a/d/file") && is_exempt("a/d/link"));
	mkdir("/tmp/empty", 0755);
	OK(mkdir("o", 0755));
	mount_overlay("o");
	k_text("late", "");
	CHECK(exists("a/late"));
	FOR_EACH(path, paths)
		CHECK(exists(*path));

	k_move("d/dir", "d/renamed");
	k_do(REMOVE, "d/link");
	k_do(HIDE, "late");
	k_do(REMOVE, "d/file");
	k_text("d/file", "new");
	/* ESTALE is overlayfs's answer for a name that has changed in a layer. */
	FOR_EACH(path, paths) {
		context("%s", *path);
		FAILS(open(*path, O_PATH | O_NOFOLLOW), ESTALE);
	}
	CHECK(is_exempt("b/d/file"));
}

TEST(an_overlay_from_mount_gives_no_name_that_has_gone)
{
	check_an_overlay_follows(overlay_by_mount);
}

TEST(an_overlay_from_fsconfig_gives_no_name_that_has_gone)
{
	check_an_overlay_follows(overlay_by_fsconfig);
}
