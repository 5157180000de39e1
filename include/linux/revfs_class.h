/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Objects: one static table describes a struct, and each instance of the struct
 * is published as a directory. <linux/revfs.h> includes this file.
 *
 * Members are added over time: use the macros and designated initialisers.
 */
#ifndef _LINUX_REVFS_CLASS_H
#define _LINUX_REVFS_CLASS_H

#include <linux/kernel.h>
#include <linux/revfs_optional.h>
#include <linux/revfs_types.h>
#include <linux/seqlock.h>
#include <linux/spinlock.h>
#include <linux/types.h>
#include <linux/u64_stats_sync.h>

struct mutex;
struct revfs_file;
struct revfs_file_ops;
struct revfs_node;
struct rw_semaphore;

/* The limits of one class, counting its subdirectories. */
#define REVFS_CLASS_MAX_FIELDS	4096
#define REVFS_CLASS_MAX_DEPTH	4
/* The largest member that a field can show as text. A blob has no limit. */
#define REVFS_FIELD_MAX_SIZE	16384

/* A second member that a field uses; see REVFS_SUM() and REVFS_SYNC(). */
struct revfs_companion {
	bool given;
	u8 type;		/* enum revfs_type */
	u32 offset;
	u32 holder_size;	/* of the struct that it is a member of */
};

/**
 * struct revfs_field - one file or subdirectory of every object of a class
 * @name: Its name. An entry without one ends the table.
 * @mode: Its permission bits. A field that has no write bit here is never writable.
 * @hex: Print numbers as 0x..., and a bitmap or cpumask as a mask, not a list.
 * @counter: The number only rises, unless it is reset.
 * @gauge: The number rises and falls.
 * @no_dump: Keep bulk reads and sets from reading it.
 * @stable: The provider does not change it once it is published. Without this, a 32-bit
 *	kernel refuses a 64-bit integer that it could read half written.
 * @label: In metrics it is no series, but a label on those of its object and of the objects
 *	below. It must be a single number, an enum or text.
 * @refreshed: It depends on the class's refresh hook. If no field says so, all do.
 * @multiplier: For metrics: the number times @multiplier, divided by @divisor, is in
 *	@unit. Left out, it is 1.
 * @divisor: See @multiplier. Left out, it is 1.
 * @unit: Its unit, in the plural: "bytes", "microseconds".
 * @help: One line that says what it is.
 * @min: The least number accepted, as in &struct revfs_value.
 * @max: The greatest number accepted, as in &struct revfs_value.
 * @get: Optional: put the value in @value, in place of the member's. @value has
 *	the member's type and size, and starts as zero.
 * @set: Optional: called with a valid new @value before it is stored. Return an
 *	error to refuse it, or change it to clamp it.
 * @arg: For the hooks' own use, such as a register's number.
 * @ops: Makes a file with callbacks. revfs_file_priv() is the object.
 * @size: The size of a file with @ops, as in &struct revfs_desc. The macros set it
 *	for the others.
 * @fields: Makes a subdirectory, with more fields of the same object.
 *
 * @get and @set run under the class's lock, and must not hide, update or remove
 * their object; revfs_remove_async() is allowed if they may sleep.
 */
struct revfs_field {
	const char *name;
	umode_t mode;
	bool hex;
	bool counter;
	bool gauge;
	bool no_dump;
	bool stable;
	bool label;
	bool refreshed;
	u32 multiplier;
	u32 divisor;
	/* private: the macros set these. */
	u8 type;		/* enum revfs_type */
	u8 storage;		/* enum revfs_storage */
	bool flag_set;
	bool read_only;		/* its type has rules of its own for writers */
	u32 offset;		/* of the member in the object, or of the pointer to its holder */
	u32 inner_offset;	/* of the member in its holder: a per-CPU struct, or a pointee */
	u32 holder_size;
	u32 count;		/* of @names, of @bounds, or of a bitmap's bits */
	struct revfs_companion sum, sync;
	const char *element_label;	/* if set, @names are those of the elements */
	const char *const *names;
	const u64 *bounds;
	const char *arguments;	/* the macro's text: only it tells .max = 0 from no .max */
	/* public: */
	const char *unit;
	const char *help;
	u64 min;
	u64 max;
	int (*get)(void *object, const struct revfs_field *field, void *value);
	int (*set)(void *object, const struct revfs_field *field, void *value);
	unsigned long arg;
	const struct revfs_file_ops *ops;
	size_t size;
	const struct revfs_field *fields;
};

enum revfs_lock_type {
	REVFS_LOCK_NONE,
	REVFS_LOCK_MUTEX,
	REVFS_LOCK_RWSEM,
	REVFS_LOCK_SPINLOCK,
	REVFS_LOCK_RAW_SPINLOCK,
	REVFS_LOCK_SEQCOUNT,
	REVFS_LOCK_SEQLOCK,
	REVFS_LOCK_RWLOCK,
	REVFS_LOCK_STATS_SYNC,
};

/* A lock in the object; see REVFS_LOCK(). */
struct revfs_lock {
	u32 type;		/* enum revfs_lock_type */
	u32 offset;
};

/**
 * struct revfs_class - how to publish a struct
 * @name: What its objects are. Metrics take their names from it.
 * @fields: The table.
 * @mode: Optional: the permission bits that @field has in this @object, or 0 to
 *	leave it out. Called at creation and by revfs_update_object(), with no lock.
 * @refresh: Optional: bring @object up to date before it is read, for instance from
 *	the hardware. It is called outside the class's lock, may sleep, and runs
 *	once for each read of a file, but only once for the whole object in a scan.
 *	Like a field's hooks, it must not hide, update or remove its object.
 *	If it fails, so do the reads of the fields that depend on it.
 * @refresh_ms: Optional: after @refresh has returned for an object, it does not run for
 *	that object for so many milliseconds, and its result stands. Nor does it run
 *	twice at once: a second reader waits for the first.
 * @lock: Optional, from REVFS_LOCK(): held while a field is read or written. A
 *	spinlock, rwlock or seqlock is taken with interrupts off.
 * @seqcount: Optional, from REVFS_LOCK(): reads are repeated until it stands still,
 *	and so are their get hooks. If the class has a @lock too, that must be the
 *	lock of the seqcount's writers, and revfs's own store is one of their writes.
 *	Readers then take the lock after a few tries, or at once if any field has a
 *	get or set hook or is behind a pointer. The same holds for a seqlock.
 *	A struct u64_stats_sync here only stands for a REVFS_SYNC() in each field that
 *	is in the object itself, and has nothing to do with @lock.
 * @debug: Protect the fields as debugfs would: only their owner may use them, scans leave
 *	them alone, and kernel lockdown refuses all but those that are read-only.
 *
 * Fields with ops take no part in @refresh, @lock and @seqcount. The class and all
 * that it points to must be static.
 */
struct revfs_class {
	const char *name;
	const struct revfs_field *fields;
	umode_t (*mode)(void *object, const struct revfs_field *field);
	int (*refresh)(void *object);
	struct revfs_lock lock;
	struct revfs_lock seqcount;
	bool debug;
	unsigned int refresh_ms;
};

__printf(6, 0)
struct revfs_node *__revfs_vcreate_object(struct revfs_node *parent, const char *module,
					  const struct revfs_class *class, void *object,
					  size_t size, const char *name_format, va_list args);

static inline __printf(5, 6)
struct revfs_node *__revfs_create_object(struct revfs_node *parent, const struct revfs_class *class,
					 void *object, size_t size, const char *name_format, ...)
{
	struct revfs_node *node;
	va_list args;

	va_start(args, name_format);
	node = __revfs_vcreate_object(parent, KBUILD_MODNAME, class, object, size, name_format,
				      args);
	va_end(args);
	return node;
}

/**
 * revfs_create_object() - publish one instance of a struct as a directory
 * @parent: the directory to put it in
 * @class: the table that describes the struct
 * @object: the instance, which must stay until the directory has been removed. If it
 *	points to a struct that is too small for @class, it is refused. A ``void *``
 *	cannot be checked.
 * @...: the directory's name, as a printf() format and its arguments
 *
 * The directory has mode 0755, or 0700 if the class has ``.debug``, and root owns it
 * and its fields. For another mode or owner, or to create it hidden, give
 * revfs_create() a descriptor with a class.
 *
 * Context: As revfs_create().
 * Return: As revfs_create().
 */
#define revfs_create_object(parent, class, object, ...) \
	__revfs_create_object(parent, class, object, __revfs_struct_size(object), __VA_ARGS__)

int revfs_update_object(struct revfs_node *dir);
void revfs_notify_field(struct revfs_node *dir, const char *name);
const struct revfs_field *revfs_file_field(const struct revfs_file *file);

/**
 * REVFS_FIELD() - a table entry for a member, named after it
 * @stype: the object's type, such as ``struct queue``
 * @member: any integer, an enum, bool, atomic_t, atomic64_t, atomic_long_t, local_t,
 *	local64_t, u64_stats_t, refcount_t or struct percpu_counter, or an array of one of
 *	those; a char array or a char pointer; a cpumask or cpumask_var_t. Any other type
 *	does not compile.
 * @_mode: permission bits
 * @...: members of &struct revfs_field, such as ``.counter = true``, and
 *	REVFS_ENUM(), REVFS_FLAGS(), REVFS_ELEMENTS(), REVFS_HISTOGRAM() or REVFS_SYNC()
 */
#define REVFS_FIELD(stype, member, _mode, ...)					\
	__REVFS_TYPED(__UNIQUE_ID(revfs), __revfs_member(stype, member), #member, \
		      REVFS_IN_OBJECT, .name = #member, .mode = (_mode),	\
		      .offset = offsetof(stype, member), __REVFS_ARGUMENTS(__VA_ARGS__))

/**
 * REVFS_NAMED_FIELD() - like REVFS_FIELD(), with a name of its own
 * @_name: the file's name
 * @stype: the object's type
 * @member: the member, which may be nested, as in ``stats.rx[0]``
 * @_mode: permission bits
 * @...: as for REVFS_FIELD()
 */
#define REVFS_NAMED_FIELD(_name, stype, member, _mode, ...)			\
	__REVFS_TYPED(__UNIQUE_ID(revfs), __revfs_member(stype, member), #member, \
		      REVFS_IN_OBJECT, .name = (_name), .mode = (_mode),	\
		      .offset = offsetof(stype, member), __REVFS_ARGUMENTS(__VA_ARGS__))

/**
 * REVFS_COMPUTED() - a field that has hooks and no member
 * @_name: the file's name
 * @ctype: the type of the hooks' value, such as ``u32`` or ``char[16]``
 * @_mode: permission bits
 * @...: as for REVFS_FIELD(), with ``.get``, ``.set`` or both
 */
#define REVFS_COMPUTED(_name, ctype, _mode, ...)				\
	__REVFS_TYPED(__UNIQUE_ID(revfs), ctype, #_name, REVFS_NOT_STORED,	\
		      .name = (_name), .mode = (_mode), __REVFS_ARGUMENTS(__VA_ARGS__))

/**
 * REVFS_POINTER_MEMBER() - a field for a member of a struct that the object points to
 * @stype: the object's type
 * @pointer: its member that points to that struct. It may be ``__rcu``.
 * @member: as for REVFS_FIELD(), but no pointer; it names the file
 * @_mode: permission bits
 * @...: as for REVFS_FIELD(), but without ``.get``
 *
 * revfs follows the pointer anew for each field, under RCU and under the class's lock if
 * there is one. While the pointer is NULL, a read or a write gets ENODATA.
 */
#define REVFS_POINTER_MEMBER(stype, pointer, member, _mode, ...)		\
	__REVFS_TYPED(__UNIQUE_ID(revfs), __revfs_holder(stype, pointer)->member, #member, \
		      REVFS_IN_POINTEE, .name = #member, .mode = (_mode),	\
		      __REVFS_HELD(stype, pointer, member, false), __REVFS_ARGUMENTS(__VA_ARGS__))

/**
 * REVFS_PERCPU() - a read-only field: the sum of a per-CPU integer
 * @stype: the object's type
 * @pointer: its member that alloc_percpu() has set; it names the file
 * @_mode: permission bits
 * @...: as for REVFS_FIELD()
 *
 * A ``.counter`` or a histogram is summed in 64 bits. Any other sum wraps as the integer
 * does, which is right for a number that one CPU raises and another lowers.
 */
#define REVFS_PERCPU(stype, pointer, _mode, ...)				\
	__REVFS_TYPED(__UNIQUE_ID(revfs), *__revfs_holder(stype, pointer), #pointer, \
		      REVFS_PER_CPU, .name = #pointer, .mode = (_mode),		\
		      __REVFS_POINTER(stype, pointer, true), __VA_ARGS__)

/**
 * REVFS_PERCPU_MEMBER() - like REVFS_PERCPU(), for one member of a per-CPU struct
 * @stype: the object's type
 * @pointer: its member that points to the per-CPU struct
 * @member: the integer, or array of integers, in that struct; it names the file
 * @_mode: permission bits
 * @...: as for REVFS_FIELD()
 */
#define REVFS_PERCPU_MEMBER(stype, pointer, member, _mode, ...)			\
	__REVFS_TYPED(__UNIQUE_ID(revfs), __revfs_holder(stype, pointer)->member, #member, \
		      REVFS_PER_CPU, .name = #member, .mode = (_mode),		\
		      __REVFS_HELD(stype, pointer, member, true), __VA_ARGS__)

/**
 * REVFS_BITMAP() - a field for a DECLARE_BITMAP() member, shown as "0-3,8"
 * @stype: the object's type
 * @member: the bitmap
 * @bits: how many bits it has
 * @_mode: permission bits
 * @...: as for REVFS_FIELD()
 */
#define REVFS_BITMAP(stype, member, bits, _mode, ...) {				\
	.name = #member, .mode = (_mode), .offset = offsetof(stype, member),	\
	.size = sizeof(__revfs_member(stype, member)), .count = (bits),		\
	.type = REVFS_TYPE_BITMAP +						\
		__revfs_require(__revfs_is_bitmap(__revfs_member(stype, member)), \
				#member " is no array of unsigned long"), __VA_ARGS__ }

/**
 * REVFS_BLOB() - a binary file with the bytes of a member
 * @stype: the object's type
 * @member: the member, which is not a pointer
 * @_mode: permission bits
 * @...: perhaps ``.refreshed = true``
 */
#define REVFS_BLOB(stype, member, _mode, ...) {					\
	.name = #member, .mode = (_mode), .offset = offsetof(stype, member),	\
	.size = sizeof(typeof(__revfs_member(stype, member))),			\
	.type = REVFS_TYPE_BLOB +						\
		__revfs_require(!__revfs_is_pointer(__revfs_member(stype, member)), \
				"the blob " #member " is a pointer"), __VA_ARGS__ }

/**
 * REVFS_ENUM() - show an integer by name
 * @table: an array of names, indexed by the number; NULL entries are gaps
 */
#define REVFS_ENUM(table)	.names = (table), .count = ARRAY_SIZE(table)

/**
 * REVFS_FLAGS() - show an integer as the names of the bits that are set
 * @table: an array of names, indexed by bit number. A bit without a name is not
 *	shown, and a write leaves it as it is.
 */
#define REVFS_FLAGS(table)	REVFS_ENUM(table), .flag_set = true

/**
 * REVFS_ELEMENTS() - name the elements of an array, for metrics
 * @_label: the label that tells them apart, in place of "index"
 * @table: an array with a different name for each element
 */
#define REVFS_ELEMENTS(_label, table)	REVFS_ENUM(table), .element_label = (_label)

/**
 * REVFS_HISTOGRAM() - show an array of counts as a read-only histogram
 * @table: a rising array of u64: the greatest sample that each bucket counts.
 *	The member has one more element, for all greater samples.
 */
#define REVFS_HISTOGRAM(table)	.bounds = (table), .count = ARRAY_SIZE(table)

/**
 * REVFS_SUM() - give a histogram the sum of its samples
 * @stype: the struct that has the counts: the object, or its per-CPU struct or pointee
 * @member: the sum, an integer in that struct
 */
#define REVFS_SUM(stype, member) .sum = {					\
	.given = true, .offset = offsetof(stype, member), .holder_size = sizeof(stype), \
	.type = __revfs_type_of(__revfs_member(stype, member)) +		\
		__revfs_require(__revfs_is_integer(__revfs_member(stype, member)), \
				"the sum " #member " is not one integer") }

/**
 * REVFS_SYNC() - name the struct u64_stats_sync that a field's writers use
 * @stype: the struct that has the field: the object, or its per-CPU struct or pointee
 * @member: the struct u64_stats_sync in that struct
 *
 * A 32-bit kernel needs this to read each 64-bit number whole. A 64-bit kernel ignores it.
 */
#define REVFS_SYNC(stype, member) .sync = {					\
	.given = true, .holder_size = sizeof(stype), .offset = offsetof(stype, member) + \
		__revfs_require(__same_type(__revfs_member(stype, member), struct u64_stats_sync), \
				#member " is no struct u64_stats_sync") }

#define __revfs_lock_type_of(x) _Generic(&(x),					\
	struct mutex * : REVFS_LOCK_MUTEX, struct rw_semaphore * : REVFS_LOCK_RWSEM, \
	spinlock_t * : REVFS_LOCK_SPINLOCK, raw_spinlock_t * : REVFS_LOCK_RAW_SPINLOCK, \
	rwlock_t * : REVFS_LOCK_RWLOCK, seqlock_t * : REVFS_LOCK_SEQLOCK,	\
	seqcount_t * : REVFS_LOCK_SEQCOUNT, seqcount_spinlock_t * : REVFS_LOCK_SEQCOUNT, \
	seqcount_raw_spinlock_t * : REVFS_LOCK_SEQCOUNT, seqcount_mutex_t * : REVFS_LOCK_SEQCOUNT, \
	seqcount_rwlock_t * : REVFS_LOCK_SEQCOUNT,				\
	struct u64_stats_sync * : REVFS_LOCK_STATS_SYNC, default : REVFS_LOCK_NONE)

/**
 * REVFS_LOCK() - name a class's lock or seqcount
 * @stype: the object's type
 * @member: for ``.lock``, a mutex, rw_semaphore, spinlock_t, raw_spinlock_t, rwlock_t or
 *	seqlock_t. For ``.seqcount``, a seqcount_t, with or without an associated lock, or a
 *	struct u64_stats_sync.
 */
#define REVFS_LOCK(stype, member) {						\
	.offset = offsetof(stype, member),					\
	.type = __revfs_lock_type_of(__revfs_member(stype, member)) +		\
		__revfs_require(__revfs_lock_type_of(__revfs_member(stype, member)), \
				#member " is no lock that revfs knows") }

#endif /* _LINUX_REVFS_CLASS_H */
