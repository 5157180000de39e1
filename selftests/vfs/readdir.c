// SPDX-License-Identifier: GPL-2.0
/* Listing a directory while it changes. */
#include <dirent.h>
#include <limits.h>

#include "lib/provider.h"

static bool private;

static void add(const char *name)
{
	if (private)
		OK(symlink("x", name));
	else
		k_create(name, PUPPET_SYMLINK, "x");
}

static void del(const char *name)
{
	OK(private ? unlink(name) : puppet(PUPPET_REMOVE, name, 0, ""));
}

/* One entry a call, for the short names used here. NULL at the end. */
static struct dirent64 *next_entry(int fd)
{
	static struct dirent64 entry;

	return OK(getdents64(fd, &entry, 32)) ? &entry : NULL;
}

static void list_under_churn(void)
{
	int fd = OK(open(".", O_RDONLY)), seen[100] = { 0 }, extra = 0;
	struct dirent64 *entry;

	for (int i = 0; i < 100; i++) {
		add(fmt("keep%d", i));
		add(fmt("lose%d", i));
	}
	while ((entry = next_entry(fd))) {
		struct stat st = stat_of(entry->d_name);

		if (strcmp(entry->d_name, ".."))
			CHECK_EQ(entry->d_ino, st.st_ino);
		CHECK_EQ(entry->d_type, IFTODT(st.st_mode));
		CHECK(entry->d_off > 0 && entry->d_off < INT_MAX);
		if (*entry->d_name == 'k')
			seen[atoi(entry->d_name + 4)]++;
		if (*entry->d_name == 'l') {
			off_t pos = entry->d_off;

			/* Delete this entry and, if it may go, the one under the cursor. */
			del(entry->d_name);
			entry = next_entry(fd);
			if (entry && *entry->d_name == 'l')
				del(entry->d_name);
			OK(lseek(fd, pos, SEEK_SET));
			add(fmt("new%d", extra++));
		}
	}
	FOR_EACH(count, seen)
		CHECK_EQ(*count, 1);
}

TEST(a_buffer_too_small_for_an_entry_loses_none)
{
	static const char *const names[] = { ".", "..", "f" };
	int fd = OK(open(".", O_RDONLY));
	char small[8];

	put("f", "");
	FOR_EACH(name, names) {
		FAILS(getdents64(fd, small, sizeof(small)), EINVAL);
		CHECK_STR(next_entry(fd)->d_name, *name);
	}
	CHECK(!next_entry(fd));
}

TEST(each_untouched_entry_comes_once_in_a_private_tree)
{
	private = true;
	list_under_churn();
}

TEST(each_untouched_entry_comes_once_in_a_providers_tree)
{
	puppet_start();
	OK(chdir("a"));
	list_under_churn();
}

TEST(any_position_can_be_sought)
{
	static const off_t ends[] = { INT_MAX, 1LL << 32, 1LL << 62 };
	char name[NAME_MAX + 1];
	struct dirent *entry;
	long pos;
	DIR *dir;

	for (int i = 0; i < 40; i++)
		OK(mkdir(fmt("%0*d", 6 * i + 21, i), 0755));
	dir = opendir(".");
	for (int i = 0; i < 42; i++) {
		pos = telldir(dir);
		CHECK(entry = readdir(dir));
		strcpy(name, entry->d_name);
		rewinddir(dir);
		CHECK_STR(readdir(dir)->d_name, ".");
		seekdir(dir, pos);
		CHECK_STR(readdir(dir)->d_name, name);
	}
	CHECK(!readdir(dir));
	FOR_EACH(end, ends) {
		OK(lseek(dirfd(dir), *end, SEEK_SET));
		CHECK(!next_entry(dirfd(dir)));
	}
}

/* Names whose hashes collide have cookies that differ only in the low byte. */
static bool find_collision(char first[16], char second[16])
{
	DIR *dir = opendir(".");
	struct dirent *entry;
	long pos = 0, last = 0;

	while ((entry = readdir(dir))) {
		snprintf(second, 16, "%.15s", entry->d_name);
		if (pos > 2 && pos >> 8 == last >> 8)
			break;
		strcpy(first, second);
		last = pos;
		pos = entry->d_off;
	}
	closedir(dir);
	return entry;
}

TEST(names_with_one_hash_are_told_apart)
{
	char first[16], second[16];
	int count = 0;

	puppet_start();
	OK(chdir("a"));
	/* The hash is keyed, so collide by numbers: about 3,600 names are enough. */
	do {
		for (int end = count + 1000; count < end; count++)
			add(fmt("%d", count));
	} while (!find_collision(first, second));
	CHECK(stat_of(first).st_ino != stat_of(second).st_ino);
	FAILS(puppet(PUPPET_CREATE, second, PUPPET_DIR, ""), EEXIST);
	del(first);
	CHECK(!exists(fmt("../b/%s", first)) && exists(fmt("../b/%s", second)));
	FAILS(puppet(PUPPET_CREATE, second, PUPPET_DIR, ""), EEXIST);
	add(first);
	CHECK_EQ(sh("test $(ls | sort -u | wc -l) = %d", count), 0);
}

static int stalled_fd;

static void *list_into(void *page)
{
	return (void *)getdents64(stalled_fd, page, 4096);
}

TEST(a_stalled_listing_blocks_no_provider)
{
	struct stall stall = stall_begin();
	pthread_t lister;

	puppet_start();
	k_mkdir("first");
	/* Past "." and "..", so that the fault comes with entries in hand. */
	stalled_fd = OK(open("a", O_RDONLY));
	next_entry(stalled_fd);
	next_entry(stalled_fd);
	lister = spawn(list_into, stall.page);
	stall_await_fault(&stall);
	k_mkdir("second");
	k_do(REMOVE, "first");
	CHECK_STR(listing("b"), "second");
	stall_end(&stall);
	CHECK(join(lister) > 0);
}
