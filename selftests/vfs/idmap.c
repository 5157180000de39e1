// SPDX-License-Identifier: GPL-2.0
/* Idmapped mounts. In the mount m, the tree's id 0 is 5000. */
#include <grp.h>

#include "lib/bulk.h"
#include "lib/mounts.h"
#include "lib/provider.h"
#include "lib/set.h"

#define FIRST 5000

static void become(int id)
{
	OK(setgroups(0, NULL));
	OK(setgid(id));
	OK(setuid(id));
}

static void check_owner(const char *path, int id)
{
	context("%s", path);
	CHECK_EQ(stat_of(path).st_uid, id);
	CHECK_EQ(stat_of(path).st_gid, id);
}

static void create_as_7(void)
{
	become(FIRST + 7);
	put("m/f", "text");
	OK(mkdir("m/d", 0755));
	OK(symlink("f", "m/l"));
}

TEST(an_editable_tree_maps_owners_both_ways)
{
	static const char *const kinds[] = { "mode=777", "control,mode=777" };

	FOR_EACH(options, kinds) {
		mount_at("p", *options);
		mount_idmapped("p", "m", FIRST);
		IN_CHILD(create_as_7);
		check_owner("m/f", FIRST + 7);
		check_owner("p/f", 7);
		check_owner("p/d", 7);
		check_owner("p/l", 7);
		OK(chown("m/f", FIRST + 8, FIRST + 8));
		check_owner("p/f", 8);
		FAILS(chown("m/f", 1, 1), EOVERFLOW);
		OK(umount("m"));
		OK(umount("p"));
	}
}

static void write_as_the_mapped_root(void)
{
	become(FIRST);
	put("m/f", "new");
	FAILS(open("v/f", O_WRONLY), EACCES);
}

TEST(a_view_can_be_idmapped)
{
	mount_control();
	put("c/f", "old\n");
	mount_idmapped("v", "m", FIRST);
	IN_CHILD(write_as_the_mapped_root);
	CHECK_STR(get("c/f"), "new\n");
}

static void use_the_provider_as_its_mapped_root(void)
{
	struct set mapped, plain;

	become(FIRST);
	OK(mkdir("m/new", 0755));
	mapped = set_open("m/o");
	plain = set_open("a/o");
	CHECK(strstr(set_paths(&mapped), "secret"));
	CHECK(!strstr(set_paths(&plain), "secret"));
}

TEST(a_providers_tree_has_the_right_owners_in_scans)
{
	struct records records;

	puppet_start();
	k_object("o", "");
	k_text("mapped", "");
	k_text("unmapped", "");
	k_set(CHOWN, "mapped", 3);
	k_set(CHOWN, "unmapped", 2000);
	mount_idmapped("a", "m", FIRST);
	IN_CHILD(use_the_provider_as_its_mapped_root);
	check_owner("a/new", 0);
	records = bulk_scan("m", 0, 4096);
	CHECK_EQ(bulk_find(records, "o/x")->uid, FIRST);
	CHECK_EQ(bulk_find(records, "mapped")->gid, FIRST + 3);
	CHECK_EQ(bulk_find(records, "unmapped")->uid, NOBODY);
	CHECK_EQ(bulk_find(bulk_scan("a", 0, 4096), "mapped")->uid, 3);
}
