// SPDX-License-Identifier: GPL-2.0
/* Reaching an object's members: its class's hooks, lock and seqcount. All inside a call. */
#include <linux/mutex.h>
#include <linux/sched/signal.h>

#include "values/class.h"

/* After this many tries that a writer has disturbed, a reader takes the writers' lock. */
#define REVFS_SEQCOUNT_TRIES	4

/* The file for which this CPU holds a class's lock with interrupts disabled, or NULL. */
static DEFINE_PER_CPU(const struct revfs_file *, revfs_spinlocked_file);

/* The file whose hook the caller is in, if the hook runs under its class's spinlock; or NULL. */
const struct revfs_file *revfs_file_under_spinlock(void)
{
	return this_cpu_read(revfs_spinlocked_file);
}

/* Take the class's lock, if it has one, for @file. *@flags is for revfs_unlock_members(). */
static int revfs_lock_members(struct revfs_object *object, const struct revfs_file *file,
			      bool write, unsigned long *flags)
{
	const struct revfs_lock *which = &revfs_layout_of(object)->lock;
	void *lock = object->dir.priv + which->offset;

	*flags = 0;
	switch (which->type) {
	case REVFS_LOCK_MUTEX:
		return mutex_lock_killable(lock);
	case REVFS_LOCK_RWSEM:
		return write ? down_write_killable(lock) : down_read_killable(lock);
	case REVFS_LOCK_SPINLOCK:
		spin_lock_irqsave((spinlock_t *)lock, *flags);
		__release(lock);
		/* With PREEMPT_RT this lock sleeps, and other tasks run on the CPU meanwhile. */
		if (!IS_ENABLED(CONFIG_PREEMPT_RT))
			__this_cpu_write(revfs_spinlocked_file, file);
		break;
	case REVFS_LOCK_RAW_SPINLOCK:
		raw_spin_lock_irqsave((raw_spinlock_t *)lock, *flags);
		__release(lock);
		__this_cpu_write(revfs_spinlocked_file, file);
	}
	return 0;
}

static void revfs_unlock_members(struct revfs_object *object, bool write, unsigned long flags)
{
	const struct revfs_lock *which = &revfs_layout_of(object)->lock;
	void *lock = object->dir.priv + which->offset;

	switch (which->type) {
	case REVFS_LOCK_MUTEX:
		mutex_unlock(lock);
		break;
	case REVFS_LOCK_RWSEM:
		if (write)
			up_write(lock);
		else
			up_read(lock);
		break;
	case REVFS_LOCK_SPINLOCK:
		this_cpu_write(revfs_spinlocked_file, NULL);
		__acquire(lock);
		spin_unlock_irqrestore(lock, flags);
		break;
	case REVFS_LOCK_RAW_SPINLOCK:
		this_cpu_write(revfs_spinlocked_file, NULL);
		__acquire(lock);
		raw_spin_unlock_irqrestore((raw_spinlock_t *)lock, flags);
	}
}

static seqcount_t *revfs_seqcount_of(struct revfs_object *object)
{
	const struct revfs_lock *which = &revfs_layout_of(object)->seqcount;

	return which->type ? object->dir.priv + which->offset : NULL;
}

/* Under the class's lock, a store is one of the seqcount's writes, if there is a seqcount. */
static void revfs_begin_store(struct revfs_object *object, unsigned long *flags)
{
	if (!revfs_layout_of(object)->lock.type || !revfs_seqcount_of(object))
		return;
	/* The provider may have readers in interrupts, which would spin for ever on this CPU. */
	local_irq_save(*flags);
	write_seqcount_begin(revfs_seqcount_of(object));
}

static void revfs_end_store(struct revfs_object *object, unsigned long flags)
{
	if (!revfs_layout_of(object)->lock.type || !revfs_seqcount_of(object))
		return;
	write_seqcount_end(revfs_seqcount_of(object));
	local_irq_restore(flags);
}

int revfs_members_refresh(struct revfs_object *object)
{
	const struct revfs_layout *layout = revfs_layout_of(object);

	return layout->has_refresh ? min(layout->class->refresh(object->dir.priv), 0) : 0;
}

/*
 * Run @read so that it sees the object at one moment, if the class allows that. It
 * may be run more than once. @file is the one whose call this is.
 */
int revfs_members_read(struct revfs_object *object, const struct revfs_file *file,
		       int (*read)(struct revfs_object *object, void *arg), void *arg)
{
	const struct revfs_layout *layout = revfs_layout_of(object);
	seqcount_t *seqcount = layout->reads_lock ? NULL : revfs_seqcount_of(object);
	bool has_lock = layout->lock.type;
	unsigned long flags;
	int err = 0;

	/* Not read_seqcount_begin(): it would spin through a write, however long, unkillably. */
	for (unsigned int tries = 0; seqcount && !(has_lock && tries == REVFS_SEQCOUNT_TRIES);
	     tries++) {
		unsigned int start = raw_read_seqcount(seqcount);

		if (!(start & 1))
			err = read(object, arg);
		if (!read_seqcount_retry(seqcount, start & ~1))
			return err;
		if (revfs_is_gone(file))
			return -ENODEV;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	if (!has_lock)
		return read(object, arg);
	err = revfs_lock_members(object, file, false, &flags);
	if (err)
		return err;
	err = read(object, arg);
	revfs_unlock_members(object, false, flags);
	return err;
}

/* The address of a field's variable; NULL if it is behind a pointer that is NULL. */
static void *revfs_locate(struct revfs_object *object, const struct revfs_format *format)
{
	void *variable = object->dir.priv + format->offset;

	if (format->storage == REVFS_IN_OBJECT)
		return variable;
	variable = READ_ONCE(*(void **)variable);
	return variable ? variable + format->inner_offset : NULL;
}

/* In a class without a lock, the lock of the object's own node stands in for one. */
static spinlock_t *revfs_stand_in_lock(struct revfs_object *object)
{
	return &revfs_top_of(object)->lock;
}

/* Get a field's value, inside revfs_members_read(). @value has entry->value_size bytes. */
int revfs_member_fetch(struct revfs_object *object, const struct revfs_class_entry *entry,
		       void *value)
{
	const struct revfs_format *format = &entry->format;
	const struct revfs_field *field = entry->field;
	const void *variable;

	memset(value, 0, entry->value_size);
	if (format->has_sum)
		*revfs_value_sum(format, value) =
			revfs_load(REVFS_TYPE_U64, object->dir.priv + format->inner_offset);
	if (field->get)
		return min(field->get(object->dir.priv, field, value), 0);
	variable = revfs_locate(object, format);
	if (!variable)
		return 0;
	if (entry->needs_lock) {
		spin_lock(revfs_stand_in_lock(object));
		revfs_fetch(format, variable, value);
		spin_unlock(revfs_stand_in_lock(object));
	} else {
		revfs_fetch(format, variable, value);
	}
	return 0;
}

static int revfs_store_locked(struct revfs_object *object, const struct revfs_class_entry *entry,
			      void *value)
{
	const struct revfs_format *format = &entry->format;
	const struct revfs_field *field = entry->field;
	bool stored = format->storage != REVFS_NOT_STORED;
	void *variable = stored ? revfs_locate(object, format) : NULL;
	unsigned long flags = 0;
	int err;

	if (stored && !variable)
		return -ENODATA;
	if (stored && format->flag_set)
		revfs_value_set(format, value, 0, revfs_value_get(format, value, 0) |
				(revfs_load(format->type, variable) & ~revfs_named_bits(format)));
	err = field->set ? min(field->set(object->dir.priv, field, value), 0) : 0;
	if (err || !stored)
		return err;
	if (entry->needs_lock) {
		spin_lock(revfs_stand_in_lock(object));
		revfs_assign(format, variable, value);
		spin_unlock(revfs_stand_in_lock(object));
	} else {
		revfs_begin_store(object, &flags);
		revfs_assign(format, variable, value);
		revfs_end_store(object, flags);
	}
	return 0;
}

/* Offer a valid @value to the field's hook, and store it. */
int revfs_member_store(struct revfs_object *object, const struct revfs_file *file,
		       const struct revfs_class_entry *entry, void *value)
{
	unsigned long flags;
	int err = revfs_lock_members(object, file, true, &flags);

	if (err)
		return err;
	err = revfs_store_locked(object, entry, value);
	revfs_unlock_members(object, true, flags);
	return err;
}

/* A blob is a binary file like any other, whose callbacks are revfs's own. */

struct revfs_blob_copy {
	void *to;
	const void *from;
	size_t len;
};

static int revfs_copy_blob(struct revfs_object *object, void *arg)
{
	const struct revfs_blob_copy *copy = arg;

	/* If the class has no lock, the provider may be changing the bytes. */
	data_race(memcpy(copy->to, copy->from, copy->len));
	return 0;
}

static void *revfs_blob_member(struct revfs_file *file, loff_t pos)
{
	return revfs_file_priv(file) + revfs_file_field(file)->offset + pos;
}

static ssize_t revfs_blob_field_read(struct revfs_file *file, void *buf, size_t len, loff_t pos)
{
	struct revfs_blob_copy copy = { buf, revfs_blob_member(file, pos), len };
	struct revfs_object *object = revfs_object_of_field(file->node);

	return revfs_members_refresh(object) ?:
	       revfs_members_read(object, file, revfs_copy_blob, &copy) ?: (ssize_t)len;
}

static ssize_t revfs_blob_field_write(struct revfs_file *file, const void *buf, size_t len,
				      loff_t pos)
{
	struct revfs_blob_copy copy = { revfs_blob_member(file, pos), buf, len };
	struct revfs_object *object = revfs_object_of_field(file->node);
	unsigned long lock_flags, flags = 0;
	int err = revfs_lock_members(object, file, true, &lock_flags);

	if (err)
		return err;
	revfs_begin_store(object, &flags);
	revfs_copy_blob(object, &copy);
	revfs_end_store(object, flags);
	revfs_unlock_members(object, true, lock_flags);
	revfs_notify(file->node);
	return len;
}

const struct revfs_file_ops revfs_blob_field_ops = {
	.read	= revfs_blob_field_read,
	.write	= revfs_blob_field_write,
};
