// SPDX-License-Identifier: GPL-2.0
/* A provider's files, and removing them from under their callbacks. */
#include <linux/mman.h>
#include <linux/security.h>
#include <linux/version.h>

#include "fixture.h"

/* What the callbacks of one file did, and are to do. */
struct probe {
	size_t length;
	int shows, releases, done;
	bool removed;
	__poll_t mask;
	char data[16];
	struct completion entered;
	struct mutex lock;	/* show takes it */
};

static int probe_show(struct seq_file *m, struct revfs_file *file)
{
	struct probe *probe = revfs_file_priv(file);

	complete(&probe->entered);
	mutex_lock(&probe->lock);
	probe->shows++;
	mutex_unlock(&probe->lock);
	for (size_t i = 0; i < probe->length; i++)
		seq_putc(m, 'a' + i % 26);
	return 0;
}

static int probe_store(struct revfs_file *file, char *buf, size_t len)
{
	struct probe *probe = revfs_file_priv(file);

	if (*buf == '!')
		probe->removed = !revfs_remove_self(revfs_file_node(file));
	if (*buf == '-')
		probe->removed = !revfs_hide(revfs_file_node(file)) &&
				 !revfs_remove_self(revfs_file_node(file));
	strscpy(probe->data, buf, sizeof(probe->data));
	return 0;
}

static const struct revfs_file_ops text_ops = {
	.show = probe_show, .store = probe_store, .max_write = 4,
};

static struct probe *add_probe(struct kunit *test, const struct revfs_file_ops *ops, loff_t size)
{
	struct probe *probe = MUST(test, kunit_kzalloc(test, sizeof(*probe), GFP_KERNEL));
	struct revfs_desc desc = { "f", 0644, .ops = ops, .priv = probe, .size = size };

	init_completion(&probe->entered);
	mutex_init(&probe->lock);
	MUST(test, revfs_create(ROOT(test), &desc));
	return probe;
}

static void text_has_any_length(struct kunit *test)
{
	static const size_t lengths[] = { 0, 127, 128, 129, 4095, 4096, 4097, 100000 };
	char *buf = MUST(test, kunit_kzalloc(test, 100001, GFP_KERNEL));
	struct probe *probe = add_probe(test, &text_ops, 0);
	struct file *file = must_open(test, "f", O_RDONLY);

	FOR_EACH(length, lengths) {
		probe->length = *length;
		KUNIT_EXPECT_EQ(test, read_at(file, buf, 100001, 0), *length);
		if (*length)
			KUNIT_EXPECT_EQ(test, buf[*length - 1], 'a' + (*length - 1) % 26);
	}
}

static void show_size_saves_a_second_call(struct kunit *test)
{
	static const struct revfs_file_ops ops = { .show = probe_show, .show_size = 5000 };
	struct probe *probe = add_probe(test, &ops, 0);

	probe->length = 5000;
	KUNIT_EXPECT_STREQ(test, text_at(test, must_open(test, "f", O_RDONLY), 4998), "gh");
	KUNIT_EXPECT_EQ(test, probe->shows, 1);
	EXPECT_ERR(test, try_open(test, "f", O_WRONLY), -EACCES);
}

static int endless_show(struct seq_file *m, struct revfs_file *file)
{
	seq_commit(m, -1);
	return 0;
}

static void text_past_the_limit_is_an_error(struct kunit *test)
{
	static const struct revfs_file_ops ops = { .show = endless_show,
						   .show_size = REVFS_TEXT_MAX };

	add_probe(test, &ops, 0);
	KUNIT_EXPECT_STREQ(test, get(test, "f"), "error " __stringify(EFBIG));
}

static void a_provider_can_mark_a_file_as_not_for_dumps(struct kunit *test)
{
	static const struct revfs_file_ops ops = { .show = probe_show,
						   .flags = REVFS_FILE_NO_DUMP };

	add_probe(test, &ops, 0);
	add_file(test, ROOT(test), "plain");
	KUNIT_EXPECT_TRUE(test, stat_of(test, "f").attributes & STATX_ATTR_NODUMP);
	KUNIT_EXPECT_FALSE(test, stat_of(test, "plain").attributes & STATX_ATTR_NODUMP);
}

static void a_long_write_is_refused_whole(struct kunit *test)
{
	struct probe *probe = add_probe(test, &text_ops, 0);

	KUNIT_EXPECT_EQ(test, put(test, "f", "1234"), 0);
	KUNIT_EXPECT_EQ(test, put(test, "f", "56789"), -EFBIG);
	KUNIT_EXPECT_STREQ(test, &probe->data[0], "1234");
}

static void *count_start(struct seq_file *m, loff_t *pos)
{
	return *pos < ((struct probe *)revfs_file_priv(m->private))->length ? pos : NULL;
}

static void *count_next(struct seq_file *m, void *item, loff_t *pos)
{
	++*pos;
	return count_start(m, pos);
}

static void count_stop(struct seq_file *m, void *item)
{
	((struct probe *)revfs_file_priv(m->private))->done++;
}

static int count_show(struct seq_file *m, void *item)
{
	seq_printf(m, "%04lld ", *(loff_t *)item);
	return 0;
}

static void a_list_streams_until_it_is_removed(struct kunit *test)
{
	static const struct seq_operations seq = {
		.start = count_start, .next = count_next, .stop = count_stop, .show = count_show,
	};
	static const struct revfs_file_ops ops = { .seq_ops = &seq };
	struct probe *probe = add_probe(test, &ops, 0);
	struct file *file = must_open(test, "f", O_RDONLY);

	probe->length = 2000;
	KUNIT_EXPECT_STREQ(test, text_at(test, file, 5 * 1998), "1998 1999 ");
	KUNIT_EXPECT_GT(test, probe->done, 0);
	revfs_remove_by_name(ROOT(test), "f");
	KUNIT_EXPECT_STREQ(test, text_at(test, file, 0), "error " __stringify(ENODEV));
	probe->done = 0;
	KUNIT_EXPECT_EQ(test, vfs_llseek(file, 5, SEEK_SET), -ENODEV);
	KUNIT_EXPECT_EQ(test, probe->done, 0);
}

static ssize_t probe_read(struct revfs_file *file, void *buf, size_t len, loff_t pos)
{
	memcpy(buf, ((struct probe *)revfs_file_priv(file))->data + pos, len);
	return len;
}

static ssize_t probe_write(struct revfs_file *file, const void *buf, size_t len, loff_t pos)
{
	memcpy(((struct probe *)revfs_file_priv(file))->data + pos, buf, len);
	return len;
}

static void a_binary_file_keeps_to_its_size(struct kunit *test)
{
	static const struct revfs_file_ops ops = {
		.read = probe_read, .write = probe_write, .max_write = 6,
	};
	struct file *file;

	add_probe(test, &ops, 8);
	file = must_open(test, "f", O_RDWR);
	KUNIT_EXPECT_EQ(test, write_at(file, "abcdefgh", 0), 6);
	KUNIT_EXPECT_EQ(test, write_at(file, "XYZ", 6), 2);
	KUNIT_EXPECT_EQ(test, write_at(file, "!", 8), -EFBIG);
	KUNIT_EXPECT_STREQ(test, text_at(test, file, 4), "efXY");
	KUNIT_EXPECT_STREQ(test, text_at(test, file, 9), "");
	KUNIT_EXPECT_EQ(test, vfs_llseek(file, -1, SEEK_END), 7);
}

static int probe_open(struct revfs_file *file)
{
	if (revfs_file_mode(file) == FMODE_WRITE ||
	    !uid_eq(revfs_file_cred(file)->uid, current_uid()))
		return -EBUSY;
	revfs_file_set_data(file, &((struct probe *)revfs_file_priv(file))->releases);
	return 0;
}

static void probe_release(struct revfs_file *file)
{
	++*(int *)revfs_file_data(file);
}

static const struct revfs_file_ops tracked_ops = {
	.show = probe_show, .store = probe_store, .open = probe_open, .release = probe_release,
};

static void each_accepted_open_is_released_once(struct kunit *test)
{
	struct probe *probe = add_probe(test, &tracked_ops, 0);
	struct file *file = must_open(test, "f", O_RDONLY);

	EXPECT_ERR(test, try_open(test, "f", O_WRONLY), -EBUSY);
	get(test, "f");
	KUNIT_EXPECT_EQ(test, probe->releases, 1);
	revfs_remove_by_name(ROOT(test), "f");
	KUNIT_EXPECT_EQ(test, probe->releases, 2);
	close_file(test, file);
	KUNIT_EXPECT_EQ(test, probe->releases, 2);
}

static void a_callback_can_remove_its_own_file(struct kunit *test)
{
	struct probe *probe = add_probe(test, &tracked_ops, 0);
	struct file *file = must_open(test, "f", O_RDWR);

	KUNIT_EXPECT_EQ(test, write_at(file, "!", 0), 1);
	KUNIT_EXPECT_TRUE(test, probe->removed);
	KUNIT_EXPECT_EQ(test, probe->releases, 1);
	KUNIT_EXPECT_EQ(test, write_at(file, "!", 0), -ENODEV);
}

static void a_callback_can_hide_and_then_remove(struct kunit *test)
{
	struct probe *probe = add_probe(test, &tracked_ops, 0);

	KUNIT_EXPECT_EQ(test, write_at(must_open(test, "f", O_RDWR), "-", 0), 1);
	KUNIT_EXPECT_TRUE(test, probe->removed);
	KUNIT_EXPECT_EQ(test, probe->releases, 1);
}

static int read_once(void *file)
{
	char byte;

	return read_at(file, &byte, 1, 0);
}

static int hide_again(void *file)
{
	return write_at(file, "-", 0);
}

/* The first hide is still waiting when the file is published, opened, and hidden again. */
static void two_callbacks_that_hide_do_not_deadlock(struct kunit *test)
{
	struct probe *probe = add_probe(test, &tracked_ops, 0);
	struct revfs_node *node = revfs_find(ROOT(test), "f");
	struct task_struct *first, *second;

	mutex_lock(&probe->lock);
	spawn(test, read_once, must_open(test, "f", O_RDONLY));
	wait_for_completion(&probe->entered);
	first = spawn(test, hide_again, must_open(test, "f", O_RDWR));
	EVENTUALLY(test, !revfs_is_visible(node));
	revfs_publish(node);
	second = spawn(test, hide_again, must_open(test, "f", O_RDWR));
	EVENTUALLY(test, !revfs_is_visible(node));
	mutex_unlock(&probe->lock);
	KUNIT_EXPECT_EQ(test, join(test, second), 1);
	KUNIT_EXPECT_EQ(test, join(test, first), 1);
	KUNIT_EXPECT_FALSE(test, tree_has(test, "f"));
	revfs_put(node);
	use_tree_ops(test, NULL);
	KUNIT_EXPECT_EQ(test, probe->releases, 3);
}

static void count_done(void *probe)
{
	WRITE_ONCE(((struct probe *)probe)->done, ((struct probe *)probe)->shows);
}

static void async_removal_works_under_the_callbacks_lock(struct kunit *test)
{
	struct probe *probe = add_probe(test, &text_ops, 0);
	struct revfs_node *node = revfs_find(ROOT(test), "f");
	struct file *file = must_open(test, "f", O_RDONLY);

	mutex_lock(&probe->lock);
	spawn(test, read_once, file);
	wait_for_completion(&probe->entered);
	KUNIT_EXPECT_EQ(test, revfs_remove_async(node, count_done, probe), 0);
	revfs_put(node);
	KUNIT_EXPECT_EQ(test, lookup(test, "f"), -ENOENT);
	msleep(50);
	mutex_unlock(&probe->lock);
	/* Destroying the tree waits for the hook, which must come after the show. */
	use_tree_ops(test, NULL);
	KUNIT_EXPECT_EQ(test, probe->done, 1);
}

static __poll_t probe_poll(struct revfs_file *file)
{
	return ((struct probe *)revfs_file_priv(file))->mask;
}

static void a_poll_hook_gives_the_mask(struct kunit *test)
{
	static const struct revfs_file_ops ops = { .show = probe_show, .poll = probe_poll };
	struct probe *probe = add_probe(test, &ops, 0);
	struct file *file = must_open(test, "f", O_RDONLY);

	KUNIT_EXPECT_FALSE(test, vfs_poll(file, NULL));
	probe->mask = EPOLLIN;
	KUNIT_EXPECT_TRUE(test, vfs_poll(file, NULL) == EPOLLIN);
	revfs_remove_by_name(ROOT(test), "f");
	KUNIT_EXPECT_TRUE(test, vfs_poll(file, NULL) & EPOLLERR);
}

/* This runs again in a guest that is locked down. */
static void the_lockdown_flag_follows_the_kernel(struct kunit *test)
{
	static const struct revfs_file_ops ops = { .show = probe_show,
						   .flags = REVFS_FILE_LOCKDOWN };

	add_probe(test, &ops, 0);
	EXPECT_ERR(test, try_open(test, "f", O_RDONLY), security_locked_down(LOCKDOWN_DEBUGFS));
}

static int probe_map(struct revfs_file *file, pgoff_t index, unsigned long *pfn)
{
	*pfn = page_to_pfn(virt_to_page(revfs_file_priv(file)));
	return 0;
}

static void a_mapping_is_revoked_by_removal(struct kunit *test)
{
#if KERNEL_VERSION(6, 10, 0) <= LINUX_VERSION_CODE
	static const struct revfs_file_ops ops = { .map = probe_map };
	char *page = MUST(test, kunit_kzalloc(test, PAGE_SIZE, GFP_KERNEL)), byte = 0;
	struct revfs_node *node = revfs_create_file(ROOT(test), "f", 0644, &ops, page);
	char __user *user = (char __user *)kunit_vm_mmap(test, must_open(test, "f", O_RDONLY), 0,
							 PAGE_SIZE, PROT_READ, MAP_SHARED, 0);

	*page = 'x';
	KUNIT_EXPECT_EQ(test, get_user(byte, user), 0);
	KUNIT_EXPECT_EQ(test, byte, 'x');
	revfs_remove(node);
	KUNIT_EXPECT_EQ(test, get_user(byte, user), -EFAULT);
	vm_munmap((unsigned long)user, PAGE_SIZE);
	flush_delayed_fput();
#else
	kunit_skip(test, "no kunit_vm_mmap(); the selftests cover %ps", probe_map);
#endif
}

static void a_mapping_can_be_uncached(struct kunit *test)
{
#if KERNEL_VERSION(6, 10, 0) <= LINUX_VERSION_CODE
	static const struct revfs_file_ops ops = { .map = probe_map,
						   .flags = REVFS_FILE_MAP_UNCACHED };
	unsigned long address;
	pgprot_t prot;

	revfs_create_file(ROOT(test), "f", 0644, &ops, NULL);
	address = kunit_vm_mmap(test, must_open(test, "f", O_RDONLY), 0, PAGE_SIZE, PROT_READ,
				MAP_SHARED, 0);
	KUNIT_ASSERT_FALSE(test, !address || IS_ERR_VALUE(address));
	mmap_read_lock(current->mm);
	prot = vma_lookup(current->mm, address)->vm_page_prot;
	mmap_read_unlock(current->mm);
	KUNIT_EXPECT_EQ(test, pgprot_val(prot), pgprot_val(pgprot_noncached(prot)));
	vm_munmap(address, PAGE_SIZE);
	flush_delayed_fput();
#else
	kunit_skip(test, "no kunit_vm_mmap()");
#endif
}

static struct kunit_case file_cases[] = {
	KUNIT_CASE(text_has_any_length),
	KUNIT_CASE(show_size_saves_a_second_call),
	KUNIT_CASE(text_past_the_limit_is_an_error),
	KUNIT_CASE(a_provider_can_mark_a_file_as_not_for_dumps),
	KUNIT_CASE(a_long_write_is_refused_whole),
	KUNIT_CASE(a_list_streams_until_it_is_removed),
	KUNIT_CASE(a_binary_file_keeps_to_its_size),
	KUNIT_CASE(each_accepted_open_is_released_once),
	KUNIT_CASE(a_callback_can_remove_its_own_file),
	KUNIT_CASE(a_callback_can_hide_and_then_remove),
	KUNIT_CASE(two_callbacks_that_hide_do_not_deadlock),
	KUNIT_CASE(async_removal_works_under_the_callbacks_lock),
	KUNIT_CASE(a_poll_hook_gives_the_mask),
	KUNIT_CASE(the_lockdown_flag_follows_the_kernel),
	KUNIT_CASE(a_mapping_is_revoked_by_removal),
	KUNIT_CASE(a_mapping_can_be_uncached),
	{ }
};

REVFS_SUITE(file, file_cases);
