/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Objects: one static table describes a struct, and each instance of the struct
 * is published as a directory. <linux/revfs.h> includes this file.
 *
 * Members are added over time, and zero always means the old behaviour: use the
 * macros and designated initialisers.
 */
#ifndef _LINUX_REVFS_CLASS_H
#define _LINUX_REVFS_CLASS_H

#include <linux/atomic.h>
#include <linux/build_bug.h>
#include <linux/cpumask.h>
#include <linux/kernel.h>
#include <linux/seqlock.h>
#include <linux/spinlock.h>
#include <linux/stringify.h>
#include <linux/types.h>

struct mutex;
struct percpu_counter;
struct revfs_file;
struct revfs_file_ops;
struct revfs_node;
struct rw_semaphore;

/* The limits of one class, counting its subdirectories. */
#define REVFS_CLASS_MAX_FIELDS	4096
#define REVFS_CLASS_MAX_DEPTH	4
/* The largest member that a field can show as text. A blob has no limit. */
#define REVFS_FIELD_MAX_SIZE	16384

/* The type of a member, or of each of its elements. REVFS_FIELD() and its kin set it. */
enum revfs_type {
	REVFS_TYPE_NONE,
	REVFS_TYPE_U8,
	REVFS_TYPE_U16,
	REVFS_TYPE_U32,
	REVFS_TYPE_U64,
	REVFS_TYPE_S8,
	REVFS_TYPE_S16,
	REVFS_TYPE_S32,
	REVFS_TYPE_S64,
	REVFS_TYPE_BOOL,
	REVFS_TYPE_ATOMIC,
	REVFS_TYPE_ATOMIC64,
	REVFS_TYPE_PERCPU_COUNTER,
	REVFS_TYPE_STRING,
	REVFS_TYPE_BITMAP,
	REVFS_TYPE_CPUMASK,
	REVFS_TYPE_BLOB,
};

/* Where a field's value is kept. REVFS_FIELD() and its kin set it. */
enum revfs_storage {
	REVFS_IN_OBJECT,
	REVFS_BEHIND_POINTER,
	REVFS_PER_CPU,
	REVFS_NOT_STORED,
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
	/* private: the macros set these. */
	u8 type;		/* enum revfs_type */
	u8 storage;		/* enum revfs_storage */
	bool flag_set;
	bool has_sum;
	u32 offset;		/* of the member in the object */
	u32 inner_offset;	/* of a number in its per-CPU struct, or of a histogram's sum */
	u32 count;		/* of @names, of @bounds, or of a bitmap's bits */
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
 * @lock: Optional, from REVFS_LOCK(): held while a field is read or written. A
 *	spinlock or seqlock is taken with interrupts off.
 * @seqcount: Optional, from REVFS_LOCK(): reads are repeated until it stands still,
 *	and so are their get hooks. If the class has a @lock too, that must be the
 *	lock of the seqcount's writers, and revfs's own store is one of their writes.
 *	Readers then take the lock after a few tries, or at once if any field has a
 *	get or set hook or is behind a pointer. The same holds for a seqlock.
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
};

__printf(5, 6)
struct revfs_node *__revfs_create_object(struct revfs_node *parent, const struct revfs_class *class,
					 void *object, size_t size, const char *name_format, ...);

/**
 * revfs_create_object() - publish one instance of a struct as a directory
 * @parent: the directory to put it in
 * @class: the table that describes the struct
 * @object: the instance, which must stay until the directory has been removed. If it
 *	points to a struct that is too small for @class, it is refused. A ``void *``
 *	cannot be checked.
 * @...: the directory's name, as a printf() format and its arguments
 *
 * The directory has mode 0755, and root owns it and its fields. For another mode
 * or owner, or to create it hidden, give revfs_create() a descriptor with a class.
 *
 * Context: As revfs_create().
 * Return: As revfs_create().
 */
#define revfs_create_object(parent, class, object, ...) \
	__revfs_create_object(parent, class, object, __revfs_struct_size(object), __VA_ARGS__)

int revfs_update_object(struct revfs_node *dir);
void revfs_notify_field(struct revfs_node *dir, const char *name);
const struct revfs_field *revfs_file_field(const struct revfs_file *file);

#define __revfs_member(stype, member)	(((stype *)0)->member)

#ifdef __CHECKER__
/* sparse has no __builtin_classify_type(), so the types are left to the compiler. */
#define __revfs_is_pointer(...)	false
#define __revfs_struct_size(...) 0

/* But only sparse can recognise a type such as __be32, which revfs would show unswapped. */
#define __revfs_is_of(x, type) _Generic(x, type : 1, type * : 1, const type * : 1, default : 0)
#define __revfs_has_byte_order(x)							\
	(__revfs_is_of(x, __be16) + __revfs_is_of(x, __be32) + __revfs_is_of(x, __be64) + \
	 __revfs_is_of(x, __le16) + __revfs_is_of(x, __le32) + __revfs_is_of(x, __le64))
#define __revfs_type_of(x) (REVFS_TYPE_U8 + 0 * sizeof(struct {			\
	_Static_assert(!__revfs_has_byte_order(x),					\
		       "revfs swaps no bytes: use REVFS_COMPUTED() for " #x);		\
	int unused; }))
#else
/* An array or a pointer has elements, and __revfs_element() is its first; otherwise it is @x. */
#define __revfs_has_elements(x)	(__builtin_classify_type(x) == __builtin_classify_type(""))
#define __revfs_element(x)	(*__builtin_choose_expr(__revfs_has_elements(x), (x), &(x)))

/* The size of the struct that @p points to, or 0 if it points to anything else. */
#define __revfs_pointee(p)	(*_Generic(p, void * : "", default : (p)))
#define __revfs_struct_size(p)							\
	(__builtin_classify_type(__revfs_pointee(p)) ==				\
	 __builtin_classify_type(*(struct revfs_lock *)0) ? sizeof(__revfs_pointee(p)) : 0)

#define __REVFS_LONG(type32)	((type32) + (BITS_PER_LONG == 64))

/* There is no default, so any other type does not compile. */
#define __revfs_type_of(x) _Generic(__revfs_element(x),				\
	u8 : REVFS_TYPE_U8, u16 : REVFS_TYPE_U16, u32 : REVFS_TYPE_U32, u64 : REVFS_TYPE_U64, \
	s8 : REVFS_TYPE_S8, s16 : REVFS_TYPE_S16, s32 : REVFS_TYPE_S32, s64 : REVFS_TYPE_S64, \
	unsigned long : __REVFS_LONG(REVFS_TYPE_U32), long : __REVFS_LONG(REVFS_TYPE_S32), \
	bool : REVFS_TYPE_BOOL, atomic_t : REVFS_TYPE_ATOMIC, atomic64_t : REVFS_TYPE_ATOMIC64, \
	struct cpumask : REVFS_TYPE_CPUMASK, struct percpu_counter : REVFS_TYPE_PERCPU_COUNTER, \
	char : __revfs_has_elements(x) ? REVFS_TYPE_STRING : __REVFS_CHAR_TYPE)

#ifdef __CHAR_UNSIGNED__
#define __REVFS_CHAR_TYPE REVFS_TYPE_U8
#else
#define __REVFS_CHAR_TYPE REVFS_TYPE_S8
#endif

/* The comma turns an array into a pointer, and leaves any other type as it is. */
#define __revfs_is_pointer(x) (__revfs_has_elements(x) && __same_type(x, ((void)0, x)))
#endif /* __CHECKER__ */

/* A pointer to a number does not compile: it could be an array, or be per CPU. */
#define __revfs_storage_of(x)							\
	((__revfs_is_pointer(x) ? REVFS_BEHIND_POINTER : REVFS_IN_OBJECT) +	\
	 BUILD_BUG_ON_ZERO(__revfs_is_pointer(x) && __revfs_type_of(x) < REVFS_TYPE_STRING))

/**
 * REVFS_FIELD() - a table entry for a member, named after it
 * @stype: the object's type, such as ``struct queue``
 * @member: any integer, an enum, bool, atomic_t, atomic64_t, atomic_long_t or
 *	struct percpu_counter, or an array of one of those; a char array or a char
 *	pointer; a cpumask or cpumask_var_t. Any other type does not compile.
 * @_mode: permission bits
 * @...: members of &struct revfs_field, such as ``.counter = true``, and
 *	REVFS_ENUM(), REVFS_FLAGS() or REVFS_HISTOGRAM()
 */
#define REVFS_FIELD(stype, member, _mode, ...) \
	REVFS_NAMED_FIELD(#member, stype, member, _mode, __VA_ARGS__)

/**
 * REVFS_NAMED_FIELD() - like REVFS_FIELD(), with a name of its own
 * @_name: the file's name
 * @stype: the object's type
 * @member: the member, which may be nested, as in ``stats.rx[0]``
 * @_mode: permission bits
 * @...: as for REVFS_FIELD()
 */
#define REVFS_NAMED_FIELD(_name, stype, member, _mode, ...) {			\
	.name = (_name), .mode = (_mode), .offset = offsetof(stype, member),	\
	.size = sizeof(typeof(__revfs_member(stype, member))),			\
	.type = __revfs_type_of(__revfs_member(stype, member)),			\
	.storage = __revfs_storage_of(__revfs_member(stype, member)),		\
	.arguments = __stringify(__VA_ARGS__), __VA_ARGS__ }

/**
 * REVFS_COMPUTED() - a field that has hooks and no member
 * @_name: the file's name
 * @ctype: the type of the hooks' value, such as ``u32`` or ``char[16]``
 * @_mode: permission bits
 * @...: as for REVFS_FIELD(), with ``.get``, ``.set`` or both
 */
#define REVFS_COMPUTED(_name, ctype, _mode, ...) {				\
	.name = (_name), .mode = (_mode), .size = sizeof(ctype),		\
	.type = __revfs_type_of(*(typeof(ctype) *)0),				\
	.storage = REVFS_NOT_STORED + BUILD_BUG_ON_ZERO(__revfs_is_pointer(*(typeof(ctype) *)0)), \
	.arguments = __stringify(__VA_ARGS__), __VA_ARGS__ }

#define __revfs_local(stype, pointer) \
	((typeof(*__revfs_member(stype, pointer)) __kernel __force *)0)
#define __REVFS_PERCPU(_name, stype, pointer, x, inner, _mode, ...) {		\
	.name = (_name), .mode = (_mode), .offset = offsetof(stype, pointer),	\
	.size = sizeof(x), .type = __revfs_type_of(x), .inner_offset = (inner),	\
	.storage = REVFS_PER_CPU + BUILD_BUG_ON_ZERO(__revfs_is_pointer(x) ||	\
						     __revfs_type_of(x) > REVFS_TYPE_ATOMIC64), \
	__VA_ARGS__ }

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
#define REVFS_PERCPU(stype, pointer, _mode, ...) \
	__REVFS_PERCPU(#pointer, stype, pointer, *__revfs_local(stype, pointer), 0, _mode,	\
		       __VA_ARGS__)

/**
 * REVFS_PERCPU_MEMBER() - like REVFS_PERCPU(), for one member of a per-CPU struct
 * @stype: the object's type
 * @pointer: its member that points to the per-CPU struct
 * @member: the integer, or array of integers, in that struct; it names the file
 * @_mode: permission bits
 * @...: as for REVFS_FIELD()
 */
#define REVFS_PERCPU_MEMBER(stype, pointer, member, _mode, ...)			\
	__REVFS_PERCPU(#member, stype, pointer, __revfs_local(stype, pointer)->member, \
		       offsetof(typeof(*__revfs_local(stype, pointer)), member), _mode, __VA_ARGS__)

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
	.type = _Generic(__revfs_member(stype, member), unsigned long * : REVFS_TYPE_BITMAP), \
	.storage = __revfs_storage_of(__revfs_member(stype, member)), __VA_ARGS__ }

/**
 * REVFS_BLOB() - a binary file with the bytes of a member
 * @stype: the object's type
 * @member: the member, which is not a pointer
 * @_mode: permission bits
 */
#define REVFS_BLOB(stype, member, _mode) {					\
	.name = #member, .mode = (_mode), .offset = offsetof(stype, member),	\
	.size = sizeof(typeof(__revfs_member(stype, member))),			\
	.type = REVFS_TYPE_BLOB +						\
		BUILD_BUG_ON_ZERO(__revfs_is_pointer(__revfs_member(stype, member))) }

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
 * REVFS_HISTOGRAM() - show an array of counts as a read-only histogram
 * @table: a rising array of u64: the greatest sample that each bucket counts.
 *	The member has one more element, for all greater samples.
 */
#define REVFS_HISTOGRAM(table)	.bounds = (table), .count = ARRAY_SIZE(table)

/**
 * REVFS_SUM() - give a histogram the sum of its samples
 * @stype: the object's type
 * @member: the sum, a u64
 */
#define REVFS_SUM(stype, member) .has_sum = true, \
	.inner_offset = _Generic(__revfs_member(stype, member), u64 : offsetof(stype, member))

/**
 * REVFS_LOCK() - name a class's lock or seqcount
 * @stype: the object's type
 * @member: a mutex, rw_semaphore, spinlock_t, raw_spinlock_t or seqlock_t for
 *	``.lock``; a seqcount_t, with or without an associated lock, for ``.seqcount``
 */
#define REVFS_LOCK(stype, member) {						\
	.offset = offsetof(stype, member),					\
	.type = _Generic(&__revfs_member(stype, member),			\
		struct mutex * : REVFS_LOCK_MUTEX,				\
		struct rw_semaphore * : REVFS_LOCK_RWSEM,			\
		spinlock_t * : REVFS_LOCK_SPINLOCK,				\
		raw_spinlock_t * : REVFS_LOCK_RAW_SPINLOCK,			\
		seqlock_t * : REVFS_LOCK_SEQLOCK,				\
		seqcount_t * : REVFS_LOCK_SEQCOUNT,				\
		seqcount_spinlock_t * : REVFS_LOCK_SEQCOUNT,			\
		seqcount_raw_spinlock_t * : REVFS_LOCK_SEQCOUNT,		\
		seqcount_mutex_t * : REVFS_LOCK_SEQCOUNT) }

#endif /* _LINUX_REVFS_CLASS_H */
