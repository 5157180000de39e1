/* SPDX-License-Identifier: GPL-2.0 */
/* A tree for each case, mounts of it on demand, and the clean-up of both. */
#ifndef _REVFS_FIXTURE_H
#define _REVFS_FIXTURE_H

#include <kunit/test.h>
#include <linux/delay.h>
#include <linux/mount.h>
#include <linux/poll.h>

#include "vfs/vfs.h"

struct fixture {
	struct revfs_tree *tree;
	struct revfs_node *root;
	struct vfsmount *mounts[3];
	struct file *files[8];
	struct task_struct *threads[8];
};

int fixture_init(struct kunit *test);
void fixture_exit(struct kunit *test);

#define REVFS_SUITE(area, cases)					\
	static struct kunit_suite revfs_##area##_suite = {		\
		.name = "revfs_" #area,					\
		.init = fixture_init,					\
		.exit = fixture_exit,					\
		.test_cases = cases,					\
	};								\
	kunit_test_suite(revfs_##area##_suite)

#define FIXTURE(test)	((struct fixture *)(test)->priv)
#define ROOT(test)	(FIXTURE(test)->root)
#define FOR_EACH(row, table) \
	for (typeof(&(table)[0]) row = table; row < (table) + ARRAY_SIZE(table); row++)

/* A pointer that must be good; gives it back. */
#define MUST(test, pointer) ({						\
	typeof(pointer) __must = (pointer);				\
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, __must);			\
	__must; })
#define EXPECT_ERR(test, pointer, error) KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(pointer), error)
#define EVENTUALLY(test, cond) do {					\
	for (int __tries = 0; !(cond); msleep(2))			\
		KUNIT_ASSERT_LT_MSG(test, __tries++, 5000, #cond);	\
} while (0)

#ifdef HAVE_MNT_IDMAP
#define IDMAP(mnt) mnt_idmap(mnt)
#else
#define IDMAP(mnt) mnt_user_ns(mnt)
#endif

void use_tree_ops(struct kunit *test, const struct revfs_tree_ops *ops);
struct revfs_node *add_dir(struct kunit *test, struct revfs_node *parent, const char *name);
/* A file that reads "0\n". */
extern const struct revfs_file_ops zero_ops;
struct revfs_node *add_file(struct kunit *test, struct revfs_node *parent, const char *name);
struct revfs_node *add_hidden_dir(struct kunit *test, struct revfs_node *parent, const char *name);
struct device *add_device(struct kunit *test);	/* for root_device_unregister() */
bool tree_has(struct kunit *test, const char *path);
const char *path_of(struct kunit *test, struct revfs_node *node);

struct vfsmount *try_mount(struct kunit *test, const char *type, const char *options);
/* The first mount, made if there is none. The paths below are in it. */
struct vfsmount *mnt(struct kunit *test);
struct vfsmount *second_mnt(struct kunit *test);	/* with a superblock of its own */
int lookup_in(struct vfsmount *mount, const char *path);
int lookup(struct kunit *test, const char *path);
struct file *try_open(struct kunit *test, const char *path, int flags);
struct file *must_open(struct kunit *test, const char *path, int flags);
void close_file(struct kunit *test, struct file *file);
ssize_t read_at(struct file *file, void *buf, size_t len, loff_t pos);
ssize_t write_at(struct file *file, const char *text, loff_t pos);
/* The text from @pos on, or "error N". */
const char *text_at(struct kunit *test, struct file *file, loff_t pos);
const char *get(struct kunit *test, const char *path);
int put(struct kunit *test, const char *path, const char *text);
struct kstat stat_of(struct kunit *test, const char *path);
long user_mkdir(struct kunit *test, const char *name);
int user_rename(struct kunit *test, const char *path, const char *new_dir, const char *new_name);

/* A write, and what comes of it. */
struct spelling {
	const char *text;
	const char *shown;	/* NULL if it is refused */
	int error;
};

void try_spellings_on(struct kunit *test, const char *path, const struct spelling *rows,
		      size_t count);

/* The thread runs @fn once; join() gives its result. */
struct task_struct *spawn(struct kunit *test, int (*fn)(void *arg), void *arg);
int join(struct kunit *test, struct task_struct *thread);

#endif /* _REVFS_FIXTURE_H */
