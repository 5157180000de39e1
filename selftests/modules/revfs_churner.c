// SPDX-License-Identifier: GPL-2.0
/*
 * A provider that changes its tree and checks each change through a mount.
 *
 * The check is kern_path(), the path walk of any system call, made after the change
 * has returned and before the next. It also caches the dentry that a later change
 * has to outdate. A loop in the kernel saves the system calls, which are costly in
 * an emulated guest.
 */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/namei.h>
#include <linux/revfs.h>
#include <linux/uaccess.h>

#include "churner.h"

enum churner_where { AT_X, AT_Y, AT_Z, PLACES };

struct churner_place {
	struct revfs_node *dir;
	const char *name;	/* the last component of @path */
	char path[24];
	char field_path[32];
};

struct churner_writer {
	struct churner_burst burst;
	struct churner_place places[PLACES];
	struct churner_place *place;	/* where the node is */
	struct revfs_node *node;
	u64 ino;			/* the node's, which outlasts it */
	bool visible;
	bool left_out;			/* the field, by the mode hook */
	u32 value;
	int changes;
};

static struct revfs_tree *churner_tree;
static struct revfs_node *churner_shared, *churner_own[CHURNER_WRITERS];

static umode_t churner_mode(void *object, const struct revfs_field *field)
{
	return ((struct churner_writer *)object)->left_out ? 0 : field->mode;
}

static const struct revfs_field churner_fields[] = {
	REVFS_NAMED_FIELD("f", struct churner_writer, value, 0444),
	{ }
};

static const struct revfs_class churner_class = { "churned", churner_fields, .mode = churner_mode };

/* Walk to @name, which must have the inode number @ino; or with 0, be absent. */
static int churner_expect(struct churner_writer *w, const char *name, u64 ino, const char *change)
{
	struct path path;
	int err, tries = 0;
	u64 found = 0;

	/* ESTALE is no answer: two lookups have raced to move directories' dentries. */
	while ((err = kern_path(name, 0, &path)) == -ESTALE && ++tries < 100)
		schedule_timeout_uninterruptible(1);
	if (!err) {
		found = d_inode(path.dentry)->i_ino;
		path_put(&path);
	}
	if (found == ino && (!err || err == -ENOENT))
		return 0;
	snprintf(w->burst.failure, sizeof(w->burst.failure),
		 "after %s, %s is inode %llu and not %llu (error %d)", change, name, found, ino,
		 err);
	return -EBADE;
}

/* Check the node's present place, and count the change. A field's number follows its object's. */
static int churner_check(struct churner_writer *w, const char *change)
{
	int err = churner_expect(w, w->place->path, w->visible ? w->ino : 0, change);

	if (!err && w->visible && w->burst.shape == CHURNER_OBJECT)
		err = churner_expect(w, w->place->field_path, w->left_out ? 0 : w->ino + 1, change);
	w->changes += !err;
	return err;
}

static int churner_create(struct churner_writer *w)
{
	const struct revfs_value value = { .u32 = &w->value };
	struct revfs_desc desc = { .name = w->places[AT_X].name, .mode = 0555 };

	if (w->burst.shape == CHURNER_FILE) {
		desc.value = &value;
		desc.mode = 0444;
	} else if (w->burst.shape == CHURNER_OBJECT) {
		desc.class = &churner_class;
		desc.priv = w;
	}
	w->place = &w->places[AT_X];
	w->node = revfs_create(w->place->dir, &desc);
	if (IS_ERR(w->node))
		return PTR_ERR(w->node);
	w->ino = revfs_ino(w->node);
	w->visible = true;
	return churner_check(w, "create");
}

static int churner_show(struct churner_writer *w, bool visible)
{
	int err = visible ? revfs_publish(w->node) : revfs_hide(w->node);

	w->visible = visible;
	return err ?: churner_check(w, visible ? "publish" : "hide");
}

static int churner_move(struct churner_writer *w, enum churner_where to)
{
	const struct churner_place *old = w->place;

	w->place = &w->places[to];
	return revfs_move(w->node, w->place->dir, w->place->name) ?:
	       churner_expect(w, old->path, 0, "move") ?: churner_check(w, "move");
}

static int churner_leave_out(struct churner_writer *w, bool left_out)
{
	w->left_out = left_out;
	return revfs_update_object(w->node) ?: churner_check(w, "update");
}

static int churner_lap(struct churner_writer *w)
{
	int err = churner_create(w) ?: churner_show(w, false) ?: churner_show(w, true) ?:
		  churner_move(w, AT_Y) ?: churner_move(w, AT_Z);

	if (!err && w->burst.shape == CHURNER_OBJECT)
		err = churner_leave_out(w, true) ?: churner_leave_out(w, false);
	err = err ?: churner_move(w, AT_X);
	revfs_remove(w->node);
	w->visible = false;
	return err ?: churner_check(w, "remove");
}

static void churner_name_places(struct churner_writer *w)
{
	const char *mount = w->burst.mount;
	int id = w->burst.writer;

	snprintf(w->places[AT_X].path, sizeof(w->places->path), "%s/" CHURNER_X, mount, id);
	snprintf(w->places[AT_Y].path, sizeof(w->places->path), "%s/" CHURNER_Y, mount, id);
	snprintf(w->places[AT_Z].path, sizeof(w->places->path), "%s/" CHURNER_Z, mount, id);
	for (int i = 0; i < PLACES; i++) {
		struct churner_place *place = &w->places[i];

		place->dir = i == AT_X ? churner_own[id] : churner_shared;
		place->name = kbasename(place->path);
		scnprintf(place->field_path, sizeof(place->field_path), "%s/f", place->path);
	}
}

static long churner_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	struct churner_burst __user *user = (void __user *)arg;
	struct churner_writer w = { };
	int err = 0;

	if (cmd != CHURNER_IOCTL || copy_from_user(&w.burst, user, sizeof(w.burst)) ||
	    w.burst.writer >= CHURNER_WRITERS || w.burst.shape >= CHURNER_SHAPES ||
	    !memchr(w.burst.mount, 0, sizeof(w.burst.mount)))
		return -EINVAL;
	churner_name_places(&w);
	for (unsigned int lap = 0; lap < w.burst.laps && !err; lap++) {
		err = churner_lap(&w);
		cond_resched();
	}
	if (err && copy_to_user(user, &w.burst, sizeof(w.burst)))
		return -EFAULT;
	return err ?: w.changes;
}

static const struct file_operations churner_fops = {
	.owner		= THIS_MODULE,
	.unlocked_ioctl	= churner_ioctl,
};

static struct miscdevice churner_device = {
	.minor	= MISC_DYNAMIC_MINOR,
	.name	= "churner",
	.fops	= &churner_fops,
};

static int __init churner_init(void)
{
	struct revfs_node *root;
	int err;

	churner_tree = revfs_tree_create("churner", NULL, NULL);
	root = revfs_tree_root(churner_tree);
	churner_shared = revfs_create_dir(root, "s", 0755);
	err = PTR_ERR_OR_ZERO(churner_shared);
	for (int id = 0; id < CHURNER_WRITERS && !err; id++) {
		const char name[] = { '0' + id, '\0' };

		churner_own[id] = revfs_create_dir(root, name, 0755);
		err = PTR_ERR_OR_ZERO(churner_own[id]);
	}
	err = err ?: misc_register(&churner_device);
	if (err)
		revfs_tree_destroy(churner_tree);
	return err;
}
module_init(churner_init);

static void __exit churner_exit(void)
{
	misc_deregister(&churner_device);
	revfs_tree_destroy(churner_tree);
}
module_exit(churner_exit);

MODULE_DESCRIPTION("A revfs provider that checks its own changes through a mount");
MODULE_LICENSE("GPL");
