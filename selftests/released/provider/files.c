// SPDX-License-Identifier: GPL-2.0
/* Files with callbacks, in "files": one for each part of struct revfs_file_ops. */
#include <linux/cred.h>
#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/poll.h>

#include "released.h"

#define BINARY_SIZE	16
#define LIST_LENGTH	3

static_assert(REVFS_TEXT_MAX >= 64 << 20);

static char text[9] = "first\n";
static u8 binary[BINARY_SIZE] = "0123456789abcde";
static u32 show_calls;
static atomic_t open_files;
static bool urgent;

static int text_show(struct seq_file *m, struct revfs_file *file)
{
	seq_puts(m, revfs_file_priv(file));
	return 0;
}

static int text_store(struct revfs_file *file, char *buf, size_t len)
{
	if (buf[len] || *buf == '!')
		return -EDOM;
	memcpy(text, buf, len + 1);
	revfs_notify(revfs_file_node(file));
	return 0;
}

static const struct revfs_file_ops text_ops = {
	.show = text_show, .store = text_store, .max_write = sizeof(text) - 1,
};

static const struct revfs_file_ops lockdown_ops = {
	.show = text_show, .flags = REVFS_FILE_LOCKDOWN,
};

/* Longer than the default room, so that only .show_size gets it printed in one call. */
static int once_show(struct seq_file *m, struct revfs_file *file)
{
	seq_printf(m, "%0999u\n", ++show_calls);
	return 0;
}

static const struct revfs_file_ops once_ops = {
	.show = once_show, .show_size = 1024, .flags = REVFS_FILE_NO_DUMP,
};

static void *list_start(struct seq_file *m, loff_t *pos)
{
	return *pos < LIST_LENGTH ? pos : NULL;
}

static void *list_next(struct seq_file *m, void *record, loff_t *pos)
{
	++*pos;
	return list_start(m, pos);
}

static void list_stop(struct seq_file *m, void *record)
{
}

static int list_show(struct seq_file *m, void *record)
{
	seq_printf(m, "%s %lld\n", (char *)revfs_file_priv(m->private), *(loff_t *)record);
	return 0;
}

static const struct seq_operations list_seq_ops = {
	.start = list_start, .next = list_next, .stop = list_stop, .show = list_show,
};

static const struct revfs_file_ops list_ops = { .seq_ops = &list_seq_ops };

/* revfs keeps @pos and @len within the descriptor's size. */
static ssize_t binary_read(struct revfs_file *file, void *buf, size_t len, loff_t pos)
{
	memcpy(buf, binary + pos, len);
	return len;
}

static ssize_t binary_write(struct revfs_file *file, const void *buf, size_t len, loff_t pos)
{
	memcpy(binary + pos, buf, len);
	return len;
}

static const struct revfs_file_ops binary_ops = {
	.read = binary_read, .write = binary_write, .max_write = 4,
};

/* Each open has a page of its own, which starts with the file's text. */
static int page_open(struct revfs_file *file)
{
	char *page = (char *)get_zeroed_page(GFP_KERNEL);

	if (!page)
		return -ENOMEM;
	strscpy(page, revfs_file_priv(file), PAGE_SIZE);
	revfs_file_set_data(file, page);
	atomic_inc(&open_files);
	return 0;
}

static void page_release(struct revfs_file *file)
{
	free_page((unsigned long)revfs_file_data(file));
	atomic_dec(&open_files);
}

static int page_show(struct seq_file *m, struct revfs_file *file)
{
	seq_puts(m, revfs_file_data(file));
	return 0;
}

static int page_map(struct revfs_file *file, pgoff_t index, unsigned long *pfn)
{
	*pfn = page_to_pfn(virt_to_page(revfs_file_data(file)));
	return 0;
}

static ssize_t page_read(struct revfs_file *file, void *buf, size_t len, loff_t pos)
{
	memcpy(buf, revfs_file_data(file) + pos, len);
	return len;
}

static ssize_t page_write(struct revfs_file *file, const void *buf, size_t len, loff_t pos)
{
	memcpy(revfs_file_data(file) + pos, buf, len);
	return len;
}

static const struct revfs_file_ops page_ops = {
	.open = page_open, .release = page_release, .read = page_read, .write = page_write,
	.map = page_map,
};

static const struct revfs_file_ops uncached_ops = {
	.open = page_open, .release = page_release, .read = page_read, .map = page_map,
	.flags = REVFS_FILE_MAP_UNCACHED,
};

/* Refuses writers, and shows a reader who opened the file. */
static int opener_open(struct revfs_file *file)
{
	int err = revfs_file_mode(file) == FMODE_READ ? page_open(file) : -EROFS;

	if (!err)
		snprintf(revfs_file_data(file), PAGE_SIZE, "uid %u\n",
			 __kuid_val(revfs_file_cred(file)->euid));
	return err;
}

static const struct revfs_file_ops opener_ops = {
	.open = opener_open, .release = page_release, .show = page_show, .store = text_store,
};

static __poll_t urgent_poll(struct revfs_file *file)
{
	return urgent ? EPOLLPRI : EPOLLOUT;
}

static int urgent_store(struct revfs_file *file, char *buf, size_t len)
{
	urgent = true;
	revfs_notify(revfs_file_node(file));
	return 0;
}

static const struct revfs_file_ops urgent_ops = { .poll = urgent_poll, .store = urgent_store };

static int delete_store(struct revfs_file *file, char *buf, size_t len)
{
	return revfs_remove_self(revfs_file_node(file));
}

static const struct revfs_file_ops delete_ops = { .store = delete_store };

static int inode_show(struct seq_file *m, struct revfs_file *file)
{
	seq_printf(m, "%llu\n", revfs_ino(revfs_file_node(file)));
	return 0;
}

static const struct revfs_file_ops inode_ops = { .show = inode_show };

/* For "revfsctl import --timeout". */
static int slow_show(struct seq_file *m, struct revfs_file *file)
{
	msleep_interruptible(1500);
	seq_puts(m, "late\n");
	return 0;
}

static const struct revfs_file_ops slow_ops = { .show = slow_show };

static const struct revfs_value open_files_value = { .atomic = &open_files };

static const struct revfs_desc files[] = {
	{ .name = "lockdown", .mode = 0444, .ops = &lockdown_ops, .priv = "secret\n" },
	{ .name = "once", .mode = 0444, .ops = &once_ops },
	{ .name = "list", .mode = 0444, .ops = &list_ops, .priv = "row" },
	{ .name = "binary", .mode = 0644, .ops = &binary_ops, .size = BINARY_SIZE },
	{ .name = "page", .mode = 0644, .ops = &page_ops, .size = PAGE_SIZE, .priv = "cached" },
	{ .name = "uncached", .mode = 0444, .ops = &uncached_ops, .size = PAGE_SIZE,
	  .priv = "uncached" },
	{ .name = "opener", .mode = 0644, .ops = &opener_ops, .priv = "" },
	{ .name = "open_files", .mode = 0444, .value = &open_files_value },
	{ .name = "urgent", .mode = 0200, .ops = &urgent_ops },
	{ .name = "delete", .mode = 0200, .ops = &delete_ops },
	{ .name = "inode", .mode = 0444, .ops = &inode_ops },
};

void released_add_files(struct revfs_node *root)
{
	struct revfs_node *dir = revfs_create_dir(root, "files", 0755);

	EXPECT_NODE(revfs_create_file(dir, "text", 0644, &text_ops, text));
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		EXPECT_NODE(revfs_create(dir, &files[i]));
	dir = revfs_create_dir(root, "slow", 0755);
	EXPECT_NODE(revfs_create_file(dir, "file", 0444, &slow_ops, NULL));
}
