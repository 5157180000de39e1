// SPDX-License-Identifier: GPL-2.0
/* REVFS_IOC_BULK: what a scan returns, alone and among other work. */
#include <linux/userfaultfd.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "lib/bulk.h"
#include "lib/mounts.h"
#include "lib/provider.h"

#define ROOMY (64 << 10)

static char *value_of(struct records records, const char *path)
{
	const struct revfs_record *record = bulk_find(records, path);

	CHECK(record->flags & REVFS_RECORD_VALUE);
	return fmt("%.*s", record->value_len, record_value(record));
}

static long long nanoseconds(struct timespec time)
{
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void check_against_file(const char *dir, const struct revfs_record *record)
{
	const char *path = fmt("%s/%s", dir, record_path(record)), *value;
	struct stat st = stat_of(path);

	context("%s", path);
	CHECK_EQ(record->mode, st.st_mode);
	CHECK_EQ(record->ino, st.st_ino);
	CHECK_EQ(record->uid, st.st_uid);
	CHECK_EQ(record->gid, st.st_gid);
	CHECK_EQ(record->atime, nanoseconds(st.st_atim));
	CHECK_EQ(record->mtime, nanoseconds(st.st_mtim));
	CHECK_EQ(record->ctime, nanoseconds(st.st_ctim));
	if (S_ISDIR(st.st_mode)) {
		CHECK(!record->flags && !record->error);
		return;
	}
	value = S_ISLNK(st.st_mode) ? get_link(path) : try_get(path);
	CHECK_EQ(record->error, value ? 0 : errno);
	CHECK_EQ(record->flags, value ? REVFS_RECORD_VALUE : 0);
	CHECK_STR(fmt("%.*s", record->value_len, record_value(record)), value ?: "");
}

static void check_against_files(const char *dir, unsigned int count)
{
	static const __u32 sizes[] = { 0, 200, ROOMY };

	FOR_EACH(size, sizes) {
		struct records records = bulk_scan(dir, REVFS_BULK_VALUES, *size);

		CHECK_EQ(records.count, count);
		FOR_EACH_RECORD(record, records)
			check_against_file(dir, bulk_find(records, record_path(record)));
		free(records.data);
	}
}

TEST(records_agree_with_stored_files_at_any_buffer_size)
{
	enter_control();
	OK(mkdir("d", 02750));
	OK(mkdir("d/empty", 0755));
	/* Names and values of every length that pads differently. */
	for (int i = 0; i < 40; i++)
		put(fmt("d/%0*d", 1 + i * 6, i), fmt("%.*s", i * i, fmt("%01600d", i)));
	OK(symlink("d/0", "link"));
	put_read_errno("broken", ENODATA);
	OK(chown("d/0", 7, 8));
	OK(utimensat(AT_FDCWD, "d/0", (struct timespec[]){ { 1, 2 }, { 3, 4 } }, 0));
	check_against_files(".", 44);
	check_against_files("../v", 44);
	check_against_files("d", 41);
	check_against_files("d/empty", 0);
}

TEST(records_agree_with_a_providers_files)
{
	puppet_start();
	k_mkdir("d");
	k_text("d/text", "hello\n");
	k_create("d/number", PUPPET_U32, "");
	k_create("symlink", PUPPET_SYMLINK, "any/where");
	k_create("link", PUPPET_LINK, "d/text");
	k_create("hidden", PUPPET_DIR | PUPPET_HIDDEN, "");
	put("a/d/number", "42");
	check_against_files("a", 5);
	k_set(FAIL, "", ENXIO);
	check_against_files("a", 5);
}

TEST(a_write_only_file_gives_the_error_that_opening_it_gives)
{
	puppet_start();
	k_create("f", PUPPET_WRITE_ONLY, "");
	check_against_files("a", 1);
}

TEST(no_value_is_read_unless_asked_for)
{
	struct records records;

	puppet_start();
	k_text("f", "1");
	k_create("l", PUPPET_SYMLINK, "f");
	k_set(FAIL, "", EIO);
	records = bulk_scan("a", 0, ROOMY);
	CHECK_EQ(records.count, 2);
	FOR_EACH_RECORD(record, records)
		CHECK(!record->flags && !record->error);
}

TEST(large_values_come_whole)
{
	static const __u32 lengths[] = { 4095, 4096, 4097, 16383, 16384, 16385, MIB - 1, MIB };
	static char bytes[MIB];
	struct records stored, shown;

	FOR_EACH(byte, bytes)
		*byte = random_below(256);
	puppet_start();
	OK(mkdir("d", 0755));
	FOR_EACH(len, lengths) {
		k_text(fmt("%u", *len), "");
		CHECK_EQ(write(OK(creat(fmt("a/%u", *len), 0644)), bytes, *len), *len);
		CHECK_EQ(write(OK(creat(fmt("d/%u", *len), 0644)), bytes, *len), *len);
	}
	stored = bulk_scan("d", REVFS_BULK_VALUES, 3 * MIB);
	shown = bulk_scan("a", REVFS_BULK_VALUES, ROOMY);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(lengths); i++) {
		const struct revfs_record *record =
			bulk_find(i % 2 ? stored : shown, fmt("%u", lengths[i / 2]));

		CHECK_EQ(record->value_len, lengths[i / 2]);
		CHECK(!memcmp(record_value(record), bytes, record->value_len));
	}
}

TEST(marked_files_have_no_value_and_statx_shows_the_mark)
{
	static const struct { const char *name; int kind; bool marked; } rows[] = {
		{ "text", PUPPET_TEXT, false }, { "tracked", PUPPET_TRACKED, true },
		{ "binary", PUPPET_BINARY, true }, { "list", PUPPET_LIST, true },
		{ "flagged", PUPPET_NO_DUMP, true },
	};
	struct records records;
	struct statx stx;

	puppet_start();
	FOR_EACH(row, rows)
		k_create(row->name, row->kind, "1");
	records = bulk_scan("a", REVFS_BULK_VALUES, ROOMY);
	FOR_EACH(row, rows) {
		context("%s", row->name);
		CHECK_EQ(bulk_find(records, row->name)->flags,
			 row->marked ? REVFS_RECORD_NO_DUMP : REVFS_RECORD_VALUE);
		OK(statx(AT_FDCWD, fmt("a/%s", row->name), 0, 0, &stx));
		CHECK_EQ(!!(stx.stx_attributes & stx.stx_attributes_mask & STATX_ATTR_NODUMP),
			 row->marked);
	}
	CHECK_EQ(k_count(OPENS), 0);
}

TEST(a_scan_makes_no_dentry_or_inode)
{
	long inodes;
	__u64 lookups;

	puppet_start();
	for (int i = 0; i < 50; i++) {
		k_mkdir(fmt("%d", i));
		k_text(fmt("%d/f", i), "1");
	}
	inodes = slab_objects("revfs_inode");
	lookups = stats_of("a").lookups;
	CHECK_EQ(bulk_scan("a", REVFS_BULK_VALUES, ROOMY).count, 100);
	CHECK(!is_alone() || slab_objects("revfs_inode") <= inodes);
	CHECK_EQ(stats_of("a").lookups, lookups);
	CHECK(!is_cached("a/0", 0));
}

TEST(a_scan_sees_under_mounts)
{
	OK(mkdir("d", 0755));
	put("d/under", "1");
	mount_at("d", "");
	put("d/over", "2");
	CHECK_EQ(bulk_scan(".", 0, ROOMY).count, 2);
	CHECK_STR(value_of(bulk_scan(".", REVFS_BULK_VALUES, ROOMY), "d/under"), "1");
}

TEST(a_directory_at_the_depth_limit_is_marked_and_not_entered)
{
	struct records records;
	unsigned int level = 0;

	for (int i = 0; i <= REVFS_BULK_DEPTH; i++) {
		OK(mkdir(fmt("%0255d", 0), 0755));
		OK(chdir(fmt("%0255d", 0)));
	}
	records = bulk_scan("/mnt", 0, 0);
	CHECK_EQ(records.count, REVFS_BULK_DEPTH);
	FOR_EACH_RECORD(record, records) {
		CHECK_EQ(record->path_len, ++level * 256 - 1);
		CHECK_EQ(record->flags, level == REVFS_BULK_DEPTH ? REVFS_RECORD_DEEP : 0);
	}
	CHECK_EQ(bulk_scan("..", 0, 0).count, 1);
}

TEST(a_scan_goes_on_when_the_cursors_directory_is_removed)
{
	char *buf = malloc(ROOMY);
	struct revfs_bulk bulk = { .buf = (uintptr_t)buf, .size = 80 };
	int fd = OK(open(".", O_RDONLY));
	struct records rest;

	for (int i = 0; i < 3; i++) {
		OK(mkdir(fmt("%d", i), 0755));
		put(fmt("%d/f", i), "");
	}
	OK(ioctl(fd, REVFS_IOC_BULK, &bulk));
	CHECK_EQ(bulk.count, 1);
	OK(unlink(fmt("%s/f", record_path((void *)buf))));
	OK(rmdir(record_path((void *)buf)));
	bulk.size = ROOMY;
	OK(ioctl(fd, REVFS_IOC_BULK, &bulk));
	rest = bulk_checked(&bulk);
	CHECK_EQ(rest.count, 4);
}

#define SUBTREES	2
#define STEADY		12

static long changes;

/* A value is one letter, repeated as often as that letter calls for. */
static char *letter_value(char letter)
{
	char *text = fmt("%*s", (letter - 'a') * 150 + 1, "");

	return memset(text, letter, strlen(text));
}

static void churn(int id)
{
	int from = random_below(SUBTREES), to = random_below(SUBTREES), n = random_below(STEADY);

	put(fmt("%d/flips", from), letter_value('a' + random_below(26)));
	OK(mkdir(fmt("%d/%d/new%d", from, n, id), 0755));
	put(fmt("%d/%d/new%d/f", from, n, id), "");
	OK(rename(fmt("%d/%d/new%d", from, n, id), fmt("%d/moved%d", to, id)));
	OK(unlink(fmt("%d/moved%d/f", to, id)));
	OK(rmdir(fmt("%d/moved%d", to, id)));
	__atomic_add_fetch(&changes, 6, __ATOMIC_RELAXED);
}

static void scan_subtree(int id)
{
	struct records records = bulk_scan(fmt("%d", id), REVFS_BULK_VALUES,
					   random_below(2) * random_below(4000));
	const char *flips = value_of(records, "flips");

	CHECK_STR(flips, letter_value(*flips));
	for (int i = 0; i < STEADY; i++) {
		CHECK(S_ISDIR(bulk_find(records, fmt("%d", i))->mode));
		CHECK_STR(value_of(records, fmt("%d/f", i)), fmt("%d.%d", id, i));
	}
	free(records.data);
}

TEST(under_churn_values_are_whole_and_untouched_entries_come_once)
{
	for (int id = 0; id < SUBTREES; id++) {
		OK(mkdir(fmt("%d", id), 0755));
		put(fmt("%d/flips", id), "a");
		for (int i = 0; i < STEADY; i++) {
			OK(mkdir(fmt("%d/%d", id, i), 0755));
			put(fmt("%d/%d/f", id, i), fmt("%d.%d", id, i));
		}
	}
	crowd_start(2, churn);
	crowd_start(SUBTREES, scan_subtree);
	while (time_left())
		usleep(50000);
	crowd_stop();
	count_changes(changes);
}

static void *thread_scan(void *dir)
{
	return (void *)(long)bulk_scan(dir, REVFS_BULK_VALUES, ROOMY).count;
}

TEST(a_scan_in_a_callback_delays_no_change_and_no_other_scan)
{
	pthread_t scanner;

	puppet_start();
	k_mkdir("slow");
	k_mkdir("quick");
	k_create("slow/gated", PUPPET_GATED, "1");
	k_text("quick/f", "2");
	k_set(GATE, "", 1);
	scanner = spawn(thread_scan, "a/slow");
	EVENTUALLY(k_count(WAITING) == 1);
	CHECK_STR(value_of(bulk_scan("a/quick", REVFS_BULK_VALUES, ROOMY), "f"), "2");
	k_move("quick/f", "slow/f");
	k_do(REMOVE, "slow/f");
	k_do(REMOVE, "quick");
	k_set(GATE, "", 0);
	CHECK_EQ(join(scanner), 1);
}

static void *scan_into(void *page)
{
	struct revfs_bulk bulk = {
		.buf = (uintptr_t)page, .size = ROOMY, .flags = REVFS_BULK_VALUES
	};

	return (void *)(long)ERRNO(ioctl(OK(open("a", O_RDONLY)), REVFS_IOC_BULK, &bulk));
}

/* A stall whose page is the first of a roomy buffer. */
static struct stall stall_on_buffer(void)
{
	struct stall stall = {
		.fd = OK(syscall(SYS_userfaultfd, 0)),
		.page = mmap(NULL, ROOMY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0),
	};
	struct uffdio_register range = {
		.range = { (uintptr_t)stall.page, 4096 },
		.mode = UFFDIO_REGISTER_MODE_MISSING,
	};

	OK(ioctl(stall.fd, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }));
	OK(ioctl(stall.fd, UFFDIO_REGISTER, &range));
	return stall;
}

/* The value is too long to be gathered first, so the copy stalls in the middle of the scan. */
TEST(a_stalled_buffer_delays_no_change)
{
	struct stall stall = stall_on_buffer();
	static char value[20000];
	pthread_t scanner;

	puppet_start();
	k_mkdir("d");
	k_text("d/f", "");
	OK(write(OK(open("a/d/f", O_WRONLY)), value, sizeof(value)));
	scanner = spawn(scan_into, stall.page);
	stall_await_fault(&stall);
	put("a/d/f", "new");
	k_text("d/g", "");
	k_move("d/g", "g");
	k_do(REMOVE, "d");
	CHECK(is_running(scanner));
	stall_end(&stall);
	CHECK_EQ(join(scanner), 0);
	CHECK_EQ(((struct revfs_record *)stall.page)->size, sizeof(struct revfs_record) + 8);
}

/* The buffer is shared, to show that the scan did not run to its end. */
TEST(a_fatal_signal_ends_a_scan)
{
	char *buf = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t pid;

	puppet_start();
	for (int i = 0; i < 3; i++)
		k_create(fmt("%d", i), PUPPET_GATED, "1");
	k_set(GATE, "", 1);
	pid = OK(fork());
	if (!pid)
		_exit((long)scan_into(buf));
	EVENTUALLY(k_count(WAITING) == 1);
	OK(kill(pid, SIGKILL));
	CHECK_EQ(wait_for(pid), 128 + SIGKILL);
	CHECK_EQ(((struct revfs_record *)buf)->size, 0);
	k_do(REMOVE, "0");
}

TEST(the_example_client_prints_each_value)
{
	enter_control();
	OK(mkdir("d", 0755));
	put("d/f", "first\nsecond\n");
	put("large", "x\n");
	OK(truncate("large", 100000));
	put_read_errno("broken", EIO);
	CHECK_EQ(sh("bulk-client ../v >/tmp/unsorted && sort /tmp/unsorted >/tmp/client.out"), 0);
	CHECK_STR(get("/tmp/client.out"),
		  "broken failed: Input/output error\nd/f = first\nlarge = x\n");
}
