// SPDX-License-Identifier: GPL-2.0
/* The floor of a scrape: a descriptor whose read copies 64-bit words and does nothing else. */
#include <linux/debugfs.h>
#include <linux/fs.h>
#include <linux/sched.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "yardstick.h"

static u64 words[512] __read_mostly;

static ssize_t copy_read(struct file *file, char __user *buf, size_t len, loff_t *pos)
{
	size_t done;

	for (done = 0; done < len; done += sizeof(words)) {
		if (copy_to_user(buf + done, words, min(len - done, sizeof(words))))
			return -EFAULT;
		cond_resched();
	}
	return len;
}

static const struct file_operations copy_fops = { .owner = THIS_MODULE, .read = copy_read };

/* The file goes with @dir. It needs no guard against removal, since it pins the module. */
void yardstick_copy_init(struct dentry *dir)
{
	memset64(words, YARDSTICK_VALUE, ARRAY_SIZE(words));
	debugfs_create_file_unsafe("copy", 0400, dir, NULL, &copy_fops);
}
