// SPDX-License-Identifier: GPL-2.0
/* REVFS_IOC_BULK: who may call it, and what it makes of any argument. */
#include <linux/capability.h>
#include <sched.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "lib/bulk.h"

#define BULK_OF_SIZE(size) \
	_IOC(_IOC_READ | _IOC_WRITE, REVFS_IOC_TYPE, _IOC_NR(REVFS_IOC_BULK), size)
#define PAGE 4096

static _Alignas(8) char buf[PAGE];

/* The names inside the directory start with "in", and those around it do not. */
static int open_subtree(void)
{
	static const char *const dirs[] = {
		"out0", "top", "top/in0", "top/in0/in1", "top/in2", "out1"
	};

	FOR_EACH(dir, dirs) {
		OK(mkdir(*dir, 0755));
		put(fmt("%s/%s", *dir, **dir == 't' ? "in" : "out"), *dir);
	}
	OK(symlink("..", "top/in0/in-up"));
	return OK(open("top", O_RDONLY));
}

#define SUBTREE_ENTRIES 8

static struct revfs_bulk plain_request(void)
{
	return (struct revfs_bulk){
		.buf = (uintptr_t)buf, .size = sizeof(buf), .flags = REVFS_BULK_VALUES
	};
}

static int try_scan(int fd)
{
	struct revfs_bulk bulk = plain_request();

	return ioctl(fd, REVFS_IOC_BULK, &bulk);
}

static void set_capabilities(__u32 effective)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2];

	OK(syscall(SYS_capget, &header, data));
	data[0].effective = effective;
	data[1].effective = 0;
	OK(syscall(SYS_capset, &header, data));
}

TEST(both_capabilities_are_needed_and_no_other)
{
	const __u32 admin = 1U << CAP_SYS_ADMIN, search = 1U << CAP_DAC_READ_SEARCH;
	int fd = open_subtree();

	set_capabilities(~admin);
	FAILS(try_scan(fd), EPERM);
	set_capabilities(~search);
	FAILS(try_scan(fd), EPERM);
	set_capabilities(admin | search);
	OK(try_scan(fd));
}

TEST(neither_roots_descriptor_nor_a_user_namespace_gives_the_right)
{
	int fd = open_subtree();

	become_nobody();
	FAILS(try_scan(fd), EPERM);
	OK(unshare(CLONE_NEWUSER));
	FAILS(try_scan(fd), EPERM);
	CHECK_EQ(*buf, 0);
}

TEST(unknown_flags_and_too_great_a_depth_are_refused)
{
	struct revfs_bulk bulk = plain_request();
	int fd = open_subtree();

	for (bulk.flags = REVFS_BULK_VALUES << 1; bulk.flags; bulk.flags <<= 1)
		FAILS(ioctl(fd, REVFS_IOC_BULK, &bulk), EINVAL);
	bulk.depth = REVFS_BULK_DEPTH;
	FAILS(ioctl(fd, REVFS_IOC_BULK, &bulk), EINVAL);
	FAILS(try_scan(OK(open("top/in", O_RDONLY))), ENOTTY);
}

TEST(a_larger_argument_is_taken_if_the_rest_is_zero)
{
	struct { struct revfs_bulk bulk; __u64 later; } larger = { plain_request(), 1 };
	int fd = open_subtree();

	FAILS(ioctl(fd, BULK_OF_SIZE(sizeof(larger)), &larger), E2BIG);
	FAILS(ioctl(fd, BULK_OF_SIZE(sizeof(larger.bulk) - 1), &larger), EINVAL);
	larger.later = 0;
	OK(ioctl(fd, BULK_OF_SIZE(sizeof(larger)), &larger));
	CHECK_EQ(bulk_checked(&larger.bulk).count, SUBTREE_ENTRIES);
	CHECK_EQ(larger.later, 0);
}

/* A writable page, and after it one that is not. */
static char *guarded_page(void)
{
	char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);

	OK(mprotect(pages + PAGE, PAGE, PROT_READ));
	return pages;
}

TEST(a_bad_pointer_gives_efault_and_leaves_the_cursor)
{
	char *page = guarded_page();
	const __u64 addresses[] = { 0, (uintptr_t)page + PAGE - 100, 1ULL << 63, -8ULL };
	int fd = open_subtree();

	FAILS(ioctl(fd, REVFS_IOC_BULK, NULL), EFAULT);
	FAILS(ioctl(fd, REVFS_IOC_BULK, page + PAGE), EFAULT);
	FOR_EACH(address, addresses) {
		struct revfs_bulk bulk = plain_request();

		context("%llx", *address);
		bulk.buf = *address;
		FAILS(ioctl(fd, REVFS_IOC_BULK, &bulk), EFAULT);
		bulk.buf = (uintptr_t)buf;
		OK(ioctl(fd, REVFS_IOC_BULK, &bulk));
		CHECK_EQ(bulk.count, SUBTREE_ENTRIES);
	}
}

TEST(the_layout_is_frozen)
{
	CHECK_EQ(REVFS_IOC_BULK, 0xc0a0bf71);
	CHECK_EQ(offsetof(struct revfs_bulk, cursor), 32);
	CHECK_EQ(offsetof(struct revfs_record, ino), 8);
	CHECK_EQ(offsetof(struct revfs_record, atime), 24);
	CHECK_EQ(offsetof(struct revfs_record, value_len), 60);
	CHECK_EQ(sizeof(struct revfs_record), 64);
}

#ifdef __x86_64__
TEST(a_32_bit_call_gets_the_same_records)
{
	struct revfs_bulk *bulk = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
	int fd = open_subtree(), result = 54;	/* ioctl's number on i386 */

	*bulk = plain_request();
	bulk->buf = (uintptr_t)bulk + PAGE;
	asm volatile("int $0x80" : "+a"(result) : "b"(fd), "c"(REVFS_IOC_BULK), "d"(bulk)
		     : "r8", "r9", "r10", "r11", "memory");
	CHECK_EQ(result, 0);
	CHECK_EQ(bulk_checked(bulk).count, SUBTREE_ENTRIES);
	OK(try_scan(fd));
	CHECK(!memcmp(buf, (char *)bulk + PAGE, bulk->used));
}
#endif

/* Every cookie that a scan of /mnt puts in a cursor, so those of the outside too. */
static __u32 cookies[256];
static unsigned int nr_cookies;

static void collect_cookies(void)
{
	struct revfs_bulk bulk = { .buf = (uintptr_t)buf, .size = 100 };
	int fd = OK(open("/mnt", O_RDONLY));

	do {
		OK(ioctl(fd, REVFS_IOC_BULK, &bulk));
		for (__u32 depth = 0; depth <= bulk.depth; depth++)
			cookies[nr_cookies++] = bulk.cursor[depth];
	} while (bulk.count);
}

static __u32 random_word(void)
{
	static const __u32 edges[] = { 0, 1, 2, INT32_MAX, 1U << 31, UINT32_MAX };

	return random_below(2) ? edges[random_below(ARRAY_SIZE(edges))] :
	       random_below(1 << 16) << 16 | random_below(1 << 16);
}

static void make_up_cursor(struct revfs_bulk *bulk)
{
	bulk->depth = random_below(random_below(4) ? 4 : REVFS_BULK_DEPTH);
	FOR_EACH(word, bulk->cursor)
		*word = random_below(8) ? cookies[random_below(nr_cookies)] : random_word();
}

static unsigned int check_inside(const struct revfs_bulk *bulk)
{
	struct records records = bulk_checked(bulk);

	FOR_EACH_RECORD(record, records) {
		CHECK(!strncmp(record_path(record), "in", 2));
		CHECK(!strstr(record_path(record), "out"));
		CHECK_EQ(stat_of(fmt("top/%s", record_path(record))).st_ino, record->ino);
	}
	return records.count;
}

TEST(a_made_up_cursor_stays_inside_and_comes_to_an_end)
{
	unsigned int seen = 0;
	int fd = open_subtree();

	collect_cookies();
	for (int i = 0; i < scaled(150, 100000); i++) {
		struct revfs_bulk bulk = plain_request();

		make_up_cursor(&bulk);
		OK(ioctl(fd, REVFS_IOC_BULK, &bulk));
		CHECK(bulk.count <= SUBTREE_ENTRIES);
		seen += check_inside(&bulk);
		OK(ioctl(fd, REVFS_IOC_BULK, &bulk));
		CHECK_EQ(bulk.count, 0);
	}
	CHECK(seen);
}

static __u32 mostly(__u32 usual)
{
	return random_below(10) ? usual : random_word();
}

TEST(random_arguments_give_an_error_or_valid_records)
{
	char *page = guarded_page();
	unsigned int seen = 0;
	int fd = open_subtree();

	collect_cookies();
	while (time_left() || !seen) {
		struct { struct revfs_bulk bulk; __u32 later[4]; } arg = { .later[1] = mostly(0) };
		size_t size = random_below(4) ? sizeof(arg.bulk) : random_below(sizeof(arg) + 1);
		struct revfs_bulk *bulk = &arg.bulk;
		int error;

		make_up_cursor(bulk);
		bulk->depth = mostly(bulk->depth);
		bulk->buf = (uintptr_t)page + PAGE - 8 * random_below(128);
		bulk->size = mostly(random_below(1024));
		bulk->flags = mostly(random_below(2));
		bulk->count = random_word();
		bulk->used = random_word();
		bulk->needed = random_word();
		error = ERRNO(ioctl(fd, BULK_OF_SIZE(size), &arg));
		if (!error)
			seen += check_inside(bulk);
		else if (error == ENOBUFS)
			CHECK(bulk->needed > bulk->size && !bulk->count);
		else
			CHECK(error == EINVAL || error == EFAULT || error == E2BIG);
	}
}
