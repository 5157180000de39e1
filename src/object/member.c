// SPDX-License-Identifier: GPL-2.0
/* Reaching the members of a provider's struct, with their hooks and locks. All inside a call. */
#include <linux/sched/signal.h>

#include "object/class.h"

/* After this many tries that a writer has disturbed, a reader takes the writers' lock. */
#define REVFS_SEQCOUNT_TRIES	4

void revfs_object_members(struct revfs_object *object, struct revfs_members *members)
{
	const struct revfs_layout *layout = object->level->layout;
	void *data = object->dir.priv;

	*members = (struct revfs_members){
		.data = data,
		.node = revfs_top_of(object),
		.lock_type = layout->lock.type,
		.lock = data + layout->lock.offset,
		.seqcount = layout->seqcount.type ? data + layout->seqcount.offset : NULL,
		.reads_lock = layout->reads_lock,
		.refresh = layout->class->refresh,
	};
}

/* Take the class's lock, if it has one, for @file. *@flags is for revfs_unlock_members(). */
static int revfs_lock_members(const struct revfs_members *members, const struct revfs_file *file,
			      bool write, unsigned long *flags)
{
	void *lock = members->lock;

	*flags = 0;
	switch (members->lock_type) {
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

static void revfs_unlock_members(const struct revfs_members *members, bool write,
				 unsigned long flags)
{
	void *lock = members->lock;

	switch (members->lock_type) {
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

/* If the class has both a lock and a seqcount, a store is a write section of the seqcount. */
static void revfs_begin_store(const struct revfs_members *members, unsigned long *flags)
{
	if (!members->lock_type || !members->seqcount)
		return;
	/* The provider may have readers in interrupts, which would spin for ever on this CPU. */
	local_irq_save(*flags);
	write_seqcount_begin(members->seqcount);
}

static void revfs_end_store(const struct revfs_members *members, unsigned long flags)
{
	if (!members->lock_type || !members->seqcount)
		return;
	write_seqcount_end(members->seqcount);
	local_irq_restore(flags);
}

int revfs_members_refresh(const struct revfs_members *members)
{
	return members->refresh ? min(members->refresh(members->data), 0) : 0;
}

/*
 * Run @read so that it sees the object at one moment, if the class allows that. It
 * may be run more than once. The caller is inside a call of @file.
 */
int revfs_members_read(const struct revfs_members *members, const struct revfs_file *file,
		       int (*read)(const struct revfs_members *members, void *arg), void *arg)
{
	seqcount_t *seqcount = members->reads_lock ? NULL : members->seqcount;
	bool has_lock = members->lock_type;
	unsigned long flags;
	int err = 0;

	/* read_seqcount_begin() would spin unkillably until a write ended, however long. */
	for (unsigned int tries = 0; seqcount && !(has_lock && tries == REVFS_SEQCOUNT_TRIES);
	     tries++) {
		unsigned int start = raw_read_seqcount(seqcount);

		if (!(start & 1))
			err = read(members, arg);
		if (!read_seqcount_retry(seqcount, start & ~1))
			return err;
		if (revfs_is_gone(file))
			return -ENODEV;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	if (!has_lock)
		return read(members, arg);
	err = revfs_lock_members(members, file, false, &flags);
	if (err)
		return err;
	err = read(members, arg);
	revfs_unlock_members(members, false, flags);
	return err;
}

/* The address of a field's variable; NULL if it is behind a pointer that is NULL. */
static void *revfs_locate(const struct revfs_members *members, const struct revfs_format *format)
{
	void *variable = members->data + format->offset;

	if (format->storage == REVFS_IN_OBJECT)
		return variable;
	variable = READ_ONCE(*(void **)variable);
	return variable ? variable + format->inner_offset : NULL;
}

/* Get a field's value, inside revfs_members_read(). @value has entry->value_size bytes. */
int revfs_member_fetch(const struct revfs_members *members, const struct revfs_class_entry *entry,
		       void *value)
{
	const struct revfs_format *format = &entry->format;
	const struct revfs_field *field = entry->field;
	const void *variable;

	memset(value, 0, entry->value_size);
	if (format->has_sum)
		*revfs_value_sum(format, value) =
			revfs_load(REVFS_TYPE_U64, members->data + format->inner_offset);
	if (field->get)
		return min(field->get(members->data, field, value), 0);
	variable = revfs_locate(members, format);
	if (!variable)
		return 0;
	if (entry->needs_lock) {
		spin_lock(&members->node->lock);
		revfs_fetch(format, variable, value);
		spin_unlock(&members->node->lock);
	} else {
		revfs_fetch(format, variable, value);
	}
	return 0;
}

static int revfs_store_locked(const struct revfs_members *members,
			      const struct revfs_class_entry *entry, void *value)
{
	const struct revfs_format *format = &entry->format;
	const struct revfs_field *field = entry->field;
	bool stored = format->storage != REVFS_NOT_STORED;
	void *variable = stored ? revfs_locate(members, format) : NULL;
	unsigned long flags = 0;
	int err;

	if (stored && !variable)
		return -ENODATA;
	if (stored && format->flag_set)
		revfs_value_set(format, value, 0, revfs_value_get(format, value, 0) |
				(revfs_load(format->type, variable) & ~revfs_named_bits(format)));
	err = field->set ? min(field->set(members->data, field, value), 0) : 0;
	if (err || !stored)
		return err;
	if (entry->needs_lock) {
		spin_lock(&members->node->lock);
		revfs_assign(format, variable, value);
		spin_unlock(&members->node->lock);
	} else {
		revfs_begin_store(members, &flags);
		revfs_assign(format, variable, value);
		revfs_end_store(members, flags);
	}
	return 0;
}

/* Offer a valid @value to the field's hook, and store it. */
int revfs_member_store(const struct revfs_members *members, const struct revfs_file *file,
		       const struct revfs_class_entry *entry, void *value)
{
	unsigned long flags;
	int err = revfs_lock_members(members, file, true, &flags);

	if (err)
		return err;
	err = revfs_store_locked(members, entry, value);
	revfs_unlock_members(members, true, flags);
	return err;
}

/* A blob field is an ordinary binary file, whose callbacks are the functions below. */
struct revfs_blob_copy {
	void *to;
	const void *from;
	size_t len;
};

static int revfs_copy_blob(const struct revfs_members *members, void *arg)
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
	struct revfs_members members;
	int err;

	revfs_object_members(revfs_object_of_field(file->node), &members);
	err = revfs_members_refresh(&members);
	if (!err)
		err = revfs_members_read(&members, file, revfs_copy_blob, &copy);
	return err ? err : (ssize_t)len;
}

static ssize_t revfs_blob_field_write(struct revfs_file *file, const void *buf, size_t len,
				      loff_t pos)
{
	struct revfs_blob_copy copy = { revfs_blob_member(file, pos), buf, len };
	unsigned long lock_flags, flags = 0;
	struct revfs_members members;
	int err;

	revfs_object_members(revfs_object_of_field(file->node), &members);
	err = revfs_lock_members(&members, file, true, &lock_flags);
	if (err)
		return err;
	revfs_begin_store(&members, &flags);
	revfs_copy_blob(&members, &copy);
	revfs_end_store(&members, flags);
	revfs_unlock_members(&members, true, lock_flags);
	revfs_notify(file->node);
	return len;
}

const struct revfs_file_ops revfs_blob_field_ops = {
	.read	= revfs_blob_field_read,
	.write	= revfs_blob_field_write,
};
