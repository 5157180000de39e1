// SPDX-License-Identifier: GPL-2.0
/* Sets: what a sample holds, alone and among other work. */
#include <signal.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include "lib/mounts.h"
#include "lib/provider.h"
#include "lib/set.h"

static void check_against_files(struct set *set, const char *dir)
{
	for (const struct set_value *value = set->values; value->path; value++) {
		context("%s", value->path);
		CHECK_STR(set_show(set, value->path), get(fmt("%s/%s", dir, value->path)));
	}
}

TEST(a_set_has_every_kind_of_value_that_the_bulk_read_has)
{
	struct set set;

	puppet_start();
	k_mkdir("d");
	k_object("d/o", "");
	k_text("d/o/stats/extra", "beside");
	k_object("d/o/nested", "x");
	k_text("d/text", fmt("%0299d", 5));
	k_create("number", PUPPET_U32, "");
	k_create("tracked", PUPPET_TRACKED, "");
	k_create("binary", PUPPET_BINARY, "");
	k_create("list", PUPPET_LIST, "");
	k_create("write-only", PUPPET_WRITE_ONLY, "");
	k_create("link", PUPPET_LINK, "number");
	k_create("hidden", PUPPET_TEXT | PUPPET_HIDDEN, "");
	set = set_open("a");
	CHECK_STR(set_paths(&set), "d/o/gated d/o/label d/o/name d/o/nested/x d/o/secret "
		  "d/o/stats/count d/o/stats/extra d/o/stats/inner d/o/x d/text number");
	put("a/number", "4000000000");
	put("a/d/o/label", "hello");
	put("a/d/o/stats/count", "7");
	CHECK_EQ(set_read(&set), 0);
	check_against_files(&set, "b");

	set = set_open("a/d/o/stats");
	CHECK_STR(set_paths(&set), "count extra inner");
	set_read(&set);
	check_against_files(&set, "a/d/o/stats");
}

/* Only its sign tells the first of each pair from the second. */
TEST(a_set_widens_integers_of_every_type)
{
	static const struct { const char *name, *value; } rows[] = {
		{ "u8", "255" }, { "s8", "-1" }, { "u16", "65534" }, { "s16", "-2" },
		{ "u32", "4294967293" }, { "s32", "-3" }, { "u64[0]", "18446744073709551612" },
		{ "s64", "-4" }, { "atomic", "-5" }, { "atomic64", "-6000000000" },
		{ "u64[1]", "1" }, { "u64[2]", "2" }, { "u64[3]", "3" }, { "u64[4]", "4" },
	};
	struct set set;

	puppet_start();
	for (int i = 0; i < 6; i++)
		k_object(fmt("%d", i), i == 5 ? "x" : "widths");
	FOR_EACH(row, rows)
		put(fmt("a/%zu/%s", (row - rows) % 5, row->name), row->value);
	set = set_open("a");
	CHECK_EQ(set_read(&set), 0);
	check_against_files(&set, "b");
}

TEST(a_histogram_with_one_bucket_has_its_sum)
{
	struct set set;

	puppet_start();
	k_object("o", "bucket");
	put("a/o/a", "7");
	set = set_open("a");
	set_read(&set);
	CHECK_STR(set_show(&set, "o/bucket"), "0 7\n");
}

TEST(a_set_has_stored_values_of_any_size_and_their_errors)
{
	struct set set;

	enter_control();
	put("empty", "");
	put_read_errno("failing", ENODATA);
	put("short", "12\n");
	put("long", fmt("%07000d", 1));
	set = set_open("../v");
	set_read(&set);
	CHECK_STR(set_show(&set, "failing"), "errno 61");
	mark("failing", "read_errno", NULL);
	set_read(&set);
	check_against_files(&set, ".");
	OK(unlink("short"));
	CHECK_EQ(set_read(&set), REVFS_SAMPLE_LOST);
	CHECK_STR(set_show(&set, "short"), "gone");
}

TEST(the_schema_describes_each_class_once)
{
	const struct revfs_schema_field *field;
	struct set set;

	mount_at("m", "common");
	CHECK_EQ(sh("insmod /modules/nic.ko && echo 3 >m/nic0/simulate"), 0);
	set = set_open("m");
	CHECK(set.schema->nr_classes == 2 && set.schema->nr_items == 5);
	CHECK_STR(SET_STRING(set_find(&set, "nic0/queue1/packets")->class, name), "queue");
	field = set_find(&set, "nic0/queue1/packets")->field;
	CHECK(field->type == REVFS_VALUE_NUMBERS && field->flags == REVFS_VALUE_COUNTER);
	CHECK_STR(SET_STRING(field, help), "Packets received");
	field = set_find(&set, "nic0/queue1/latency")->field;
	CHECK(field->type == REVFS_VALUE_HISTOGRAM && field->flags == REVFS_VALUE_HAS_SUM);
	CHECK(field->nr_labels == 3 && ((__u64 *)SET_STRING(field, labels))[2] == 1000);
	CHECK_STR(SET_STRING(field, unit), "microseconds");
	field = set_find(&set, "nic0/duplex")->field;
	CHECK(field->type == REVFS_VALUE_ENUM &&
	      !memcmp(SET_STRING(field, labels), "half\0full", 10));
	CHECK_EQ(set_find(&set, "nic0/features")->field->type, REVFS_VALUE_FLAGS);
	set_read(&set);
	CHECK_STR(set_show(&set, "nic0/queue1/latency"), "0 3 0 0 150\n");
	CHECK_STR(set_show(&set, "nic0/numa_node"), "-1\n");
	CHECK_STR(set_show(&set, "nic0/statistics/rx_packets"), "12\n");
	CHECK_EQ(sh("set-client m >out && grep -qx 'nic0/queue3/packets = 3' out && "
		    "grep -qx 'nic0/firmware = 1.2.3' out"), 0);
	CHECK_EQ(sh("rmmod nic"), 0);
}

TEST(an_object_is_refreshed_once_and_one_failure_spares_its_other_fields)
{
	struct set set;

	puppet_start();
	k_object("o", "");
	set = set_open("a");
	k_set(FAIL, "", EDOM);
	set.sample = malloc(4096);
	OK(pread(set.fd, set.sample, 4096, 0));
	CHECK_EQ(k_count(REFRESHES), 1);
	CHECK_STR(set_show(&set, "o/gated"), fmt("errno %d", EDOM));
	CHECK_STR(set_show(&set, "o/x"), "0\n");
}

TEST(a_sample_says_what_has_gone_and_that_something_has_come)
{
	static const struct {
		enum puppet_op op;
		const char *path;
		int number;
		const char *arg;
		__u32 flags;
		const char *gone;
	} rows[] = {
		{ PUPPET_CREATE, "d/o/stats/new", PUPPET_U32, "", REVFS_SAMPLE_GAINED, NULL },
		{ PUPPET_CREATE, "d/new", PUPPET_DIR | PUPPET_HIDDEN, "", 0, NULL },
		{ PUPPET_CREATE, "outside", PUPPET_U32, "", 0, NULL },
		{ PUPPET_REMOVE, "d/n", 0, "", REVFS_SAMPLE_LOST, "n" },
		{ PUPPET_REMOVE, "d/o", 0, "", REVFS_SAMPLE_LOST, "o/stats/inner" },
		{ PUPPET_HIDE, "d", 0, "", REVFS_SAMPLE_LOST, "o/x" },
		{ PUPPET_MOVE, "d/n", 0, "moved", REVFS_SAMPLE_LOST, NULL },
		{ PUPPET_MOVE, "d/o", 0, "moved-too", REVFS_SAMPLE_LOST, NULL },
		{ PUPPET_UPDATE, "d/o", PUPPET_OMIT_GATED | PUPPET_OMIT_X, "", REVFS_SAMPLE_LOST,
		  "o/x" },
		{ PUPPET_UPDATE, "d/o", PUPPET_OMIT_GATED | PUPPET_OMIT_STATS, "",
		  REVFS_SAMPLE_LOST, "o/stats/inner" },
		{ PUPPET_UPDATE, "d/o", 0, "", REVFS_SAMPLE_GAINED, NULL },
	};

	puppet_start();
	FOR_EACH(row, rows) {
		struct set set;

		context("row %td", row - rows);
		k_mkdir("d");
		k_object("d/o", "");
		k_set(UPDATE, "d/o", PUPPET_OMIT_GATED);
		k_create("d/n", PUPPET_U32, "");
		set = set_open("a/d");
		OK(puppet(row->op, row->path, row->number, row->arg));
		CHECK_EQ(set_read(&set), row->flags);
		if (row->gone)
			CHECK_STR(set_show(&set, row->gone), "gone");
		else
			CHECK_EQ(set.sample->nr_failed, 0);
		k_do(REMOVE, "d");
		set_close(&set);
	}
}

TEST(a_field_that_comes_back_is_only_in_new_sets)
{
	struct set old, new;

	puppet_start();
	k_object("o", "");
	for (int round = 0; round < 2; round++) {
		old = set_open("a");
		k_set(UPDATE, "o", PUPPET_OMIT_X | PUPPET_OMIT_STATS);
		k_set(UPDATE, "o", 0);
		new = set_open("a");
		k_set(UPDATE, "o", PUPPET_READ_ONLY_X);
		CHECK_EQ(set_read(&old), REVFS_SAMPLE_GAINED | REVFS_SAMPLE_LOST);
		CHECK_STR(set_show(&old, "o/x"), "gone");
		CHECK_STR(set_show(&old, "o/stats/inner"), "gone");
		CHECK_STR(set_show(&old, "o/gated"), "-5\n");
		CHECK_EQ(set_read(&new), 0);
		CHECK_STR(set_show(&new, "o/x"), "0\n");
	}
}

static void *read_set(void *set)
{
	set_read(set);
	return NULL;
}

TEST(an_update_does_not_wait_for_readers_of_the_objects_inside)
{
	pthread_t reader;
	struct set set;

	puppet_start();
	k_object("o", "x");
	k_object("o/inside", "");
	set = set_open("a");
	reader = gated(read_set, &set);
	k_set(UPDATE, "o", PUPPET_OMIT_X);
	k_set(GATE, "", false);
	join(reader);
	CHECK_STR(set_show(&set, "o/inside/gated"), "-5\n");
}

/* Each value is written once, with the number in its name, before it is moved into place. */
static void churn(int id)
{
	int number = 1 + 10 * id + random_below(10);
	bool object = number & 1;

	if (!puppet(PUPPET_REMOVE, fmt("d/%d", number), 0, ""))
		return;
	k_create(fmt("new%d", id), object ? PUPPET_OBJECT : PUPPET_U32, "x");
	put(fmt("b/new%d%s", id, object ? "/x" : ""), fmt("%d", number));
	k_move(fmt("new%d", id), fmt("d/%d", number));
}

TEST(a_set_agrees_with_the_files_under_churn)
{
	long checked = 0;

	puppet_start();
	k_mkdir("d");
	while (time_left() || checked < 200) {
		struct set set;
		__u32 flags;

		crowd_start(2, churn);
		set = set_open("a/d");
		set_read(&set);
		for (const struct set_value *value = set.values; value->path; value++, checked++) {
			const char *shown = set_show(&set, value->path);

			CHECK(!strcmp(shown, "gone") || atoi(shown) == atoi(value->path));
		}
		crowd_stop();
		/* Once all is quiet, a set that reports no difference is the tree. */
		flags = set_read(&set);
		if (flags) {
			set_close(&set);
			set = set_open("a/d");
			CHECK_EQ(set_read(&set), 0);
		}
		CHECK_EQ(sh("test $(find a/d -type f | wc -l) = %u", set.schema->nr_values), 0);
		check_against_files(&set, "a/d");
		set_close(&set);
	}
}

static struct set shared;
static long torn;

static void tick(__attribute__((unused)) int id)
{
	k_set(TICK, "o", 20);
}

static void look_for_a_tear(__attribute__((unused)) int id)
{
	struct set own = shared;

	own.sample = NULL;
	set_read(&own);
	__atomic_add_fetch(&torn, !!strcmp(set_show(&own, "o/a"), set_show(&own, "o/below/b")),
			   __ATOMIC_RELAXED);
	free(own.sample);
}

TEST(no_writer_tears_an_object_that_has_a_lock)
{
	static const char *const classes[] = {
		"mutex", "rwsem", "spinlock", "seqlock", "seqcount", "both", "unlocked",
	};

	puppet_start();
	FOR_EACH(class, classes) {
		context("%s", *class);
		k_object("o", *class);
		put("a/o/a", "5");
		put("a/o/below/b", "5");
		shared = set_open("a");
		crowd_start(1, tick);
		crowd_start(2, look_for_a_tear);
		/* The last class shows that this test can see a tear. */
		if (!strcmp(*class, "unlocked"))
			EVENTUALLY(__atomic_load_n(&torn, __ATOMIC_RELAXED));
		else
			EVENTUALLY(atoi(get("a/o/a")) > 1000);
		crowd_stop();
		CHECK_EQ(!!torn, !strcmp(*class, "unlocked"));
		set_close(&shared);
		k_do(REMOVE, "o");
	}
}

static void read_shared(__attribute__((unused)) int id)
{
	struct set own = shared;

	own.sample = NULL;
	set_read(&own);
	free(own.sample);
}

TEST(an_open_set_holds_up_neither_unmount_nor_rmmod)
{
	mount_at("m", "common");
	CHECK_EQ(sh("insmod /modules/nic.ko"), 0);
	shared = set_open("m");
	OK(umount("m"));
	crowd_start(2, read_shared);
	CHECK_EQ(sh("rmmod nic && insmod /modules/nic.ko && rmmod nic"), 0);
	crowd_stop();
	CHECK_EQ(set_read(&shared), REVFS_SAMPLE_GAINED | REVFS_SAMPLE_LOST);
	CHECK_EQ(shared.sample->nr_failed, shared.schema->nr_values);
	CHECK_STR(set_show(&shared, "nic0/driver"), "gone");

	mount_at("p", "");
	put("p/f", "1");
	shared = set_open("p");
	OK(umount("p"));
	set_read(&shared);
	CHECK_STR(set_show(&shared, "f"), "gone");
}

TEST(a_fatal_signal_ends_a_read_before_the_next_value)
{
	struct set set;
	pid_t child;

	puppet_start();
	for (int i = 0; i < 5; i++)
		k_object(fmt("%d", i), "");
	set = set_open("a");
	k_set(GATE, "", true);
	child = OK(fork());
	if (!child)
		_exit(set_read(&set));
	EVENTUALLY(k_count(WAITING));
	OK(kill(child, SIGKILL));
	OK(waitpid(child, NULL, 0));
	CHECK_EQ(k_count(REFRESHES), 1);
}

TEST(a_set_is_whole_across_many_stages)
{
	long count = scaled(1500, 100000);
	struct set set;

	puppet_start();
	for (long i = 0; i < count; i++)
		k_object(fmt("%ld", i), "x");
	set = set_open("a");
	CHECK(set.schema->nr_values == count && set.schema->nr_classes == 1);
	for (long i = 0; i < count; i += count / 10) {
		put(fmt("a/%ld/x", i), fmt("%ld", i));
		k_do(REMOVE, fmt("%ld", i + 1));
	}
	set_read(&set);
	CHECK_EQ(set.sample->nr_failed, 10);
	for (long i = 0; i < count; i += count / 10)
		CHECK_STR(set_show(&set, fmt("%ld/x", i)), fmt("%ld\n", i));
}

/* In one read. set_read() would find its buffer too small for the text, and sample again. */
static void *thread_sample(void *argument)
{
	struct set *set = argument;

	set->sample = malloc(4096);
	OK(pread(set->fd, set->sample, 4096, 0));
	return NULL;
}

TEST(a_sample_does_not_follow_an_object_to_another_tag)
{
	pthread_t reader;
	struct set set;

	rich_puppet_start();
	k_create("net", PUPPET_TAGGED, "");
	WITH_TAG(1, k_object("net/o", "callbacks"));
	set = set_open("a");
	reader = gated(thread_sample, &set);
	WITH_TAG(1, k_set(RETAG, "net/o", 2));
	k_set(GATE, "", false);
	join(reader);
	CHECK_STR(set_show(&set, "net/o/name"), "gone");
	CHECK_STR(set_show(&set, "net/o/stats/inner"), "gone");
}

static void *toggle_then_remove(void *unused)
{
	(void)unused;
	usleep(random_below(3000));
	for (int i = 0; i < 4; i++)
		k_set(UPDATE, "top/o0", i & 1 ? 0 : PUPPET_OMIT_STATS);
	k_do(REMOVE, "top");
	return NULL;
}

TEST(a_callback_field_that_vanishes_under_a_sample_is_gone_for_good)
{
	puppet_start();
	for (int round = 0; round < 10 || time_left(); round++) {
		bool gone[200] = { }, over = false;
		pthread_t changer;
		struct set set;

		k_mkdir("top");
		for (int i = 0; i < 20; i++)
			k_object(fmt("top/o%d", i), "");
		set = set_open("a");
		changer = spawn(toggle_then_remove, NULL);
		while (!over) {
			set_read(&set);
			over = set.sample->nr_failed == set.schema->nr_values;
			for (__u32 i = 0; i < set.schema->nr_values; i++) {
				const char *shown = set_show(&set, set.values[i].path);

				if (strstr(shown, "errno") || (gone[i] && strcmp(shown, "gone")))
					FAIL("%s is '%s'", set.values[i].path, shown);
				gone[i] = !strcmp(shown, "gone");
			}
		}
		join(changer);
		set_close(&set);
	}
}
