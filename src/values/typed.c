// SPDX-License-Identifier: GPL-2.0
/*
 * Typed values: a provider's variable as a line of text.
 *
 * A plain number costs nothing beyond its node, because all numbers of one type
 * share a struct revfs_format. A value with a range, a hook or a lock has its own.
 */
#include <linux/mutex.h>
#include <linux/slab.h>

#include "guard/call.h"
#include "values/values.h"

#define REVFS_STRING_MAX	4096
#define REVFS_NUMBER_MAX	24	/* a sign or 0x, 20 digits and a newline fit */

enum revfs_type {
	REVFS_U32, REVFS_X32, REVFS_U64, REVFS_X64, REVFS_S64, REVFS_ATOMIC, REVFS_BOOL,
	REVFS_PERCPU, REVFS_COUNTER, REVFS_STRING,
};

struct revfs_format {
	enum revfs_type type;
	bool allocated;			/* it is freed with its node */
	size_t size;
	u64 min, max;
	int (*change)(struct revfs_node *node, void *variable, const void *new_value);
	struct mutex *lock;		/* the provider's, if any */
	const void *lock_class;
};

/* All constant. Touch the variable only inside a call. */
struct revfs_typed {
	struct revfs_node node;
	void *variable;
	const struct revfs_format *format;
};

static struct revfs_typed *revfs_as_typed(const struct revfs_node *node)
{
	return container_of((struct revfs_node *)node, struct revfs_typed, node);
}

union revfs_number {
	u32 u32;
	u64 u64;
	int atomic;
	bool boolean;
};

static bool revfs_is_signed(enum revfs_type type)
{
	return type == REVFS_S64 || type == REVFS_ATOMIC || type == REVFS_COUNTER;
}

static bool revfs_is_hex(enum revfs_type type)
{
	return type == REVFS_X32 || type == REVFS_X64;
}

static u64 revfs_sum_percpu(u64 __percpu *counter)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(*per_cpu_ptr(counter, cpu));
	return sum;
}

/* A 32-bit processor moves 64 bits in two halves, so there the node's lock keeps them together. */
static __always_inline u64 revfs_load_u64(struct revfs_node *node, const u64 *variable)
{
	u64 number;

	if (!IS_ENABLED(CONFIG_64BIT))
		spin_lock(&node->lock);
	number = READ_ONCE(*variable);
	if (!IS_ENABLED(CONFIG_64BIT))
		spin_unlock(&node->lock);
	return number;
}

static __always_inline u64 revfs_load(struct revfs_node *node, enum revfs_type type, void *variable)
{
	switch (type) {
	case REVFS_U32:
	case REVFS_X32:
		return READ_ONCE(*(u32 *)variable);
	case REVFS_ATOMIC:
		return atomic_read(variable);
	case REVFS_BOOL:
		return READ_ONCE(*(bool *)variable);
	case REVFS_PERCPU:
		return revfs_sum_percpu((u64 __percpu __force *)variable);
	case REVFS_COUNTER:
		return percpu_counter_sum(variable);
	default:
		return revfs_load_u64(node, variable);
	}
}

#define REVFS_DECADE(t)	t "0" t "1" t "2" t "3" t "4" t "5" t "6" t "7" t "8" t "9"

static const char revfs_digit_pairs[] =
	REVFS_DECADE("0") REVFS_DECADE("1") REVFS_DECADE("2") REVFS_DECADE("3") REVFS_DECADE("4")
	REVFS_DECADE("5") REVFS_DECADE("6") REVFS_DECADE("7") REVFS_DECADE("8") REVFS_DECADE("9");

/*
 * Write a number's line so that it ends at @end, and return its start. This
 * takes a third of the instructions of num_to_str() and a copy.
 */
static __always_inline char *revfs_format_number(char *end, enum revfs_type type, u64 number)
{
	bool negative = (s64)number < 0 && revfs_is_signed(type);

	*--end = '\n';
	if (unlikely(revfs_is_hex(type))) {
		do {
			*--end = "0123456789abcdef"[number & 15];
		} while (number >>= 4);
		return memcpy(end - 2, "0x", 2);
	}
	if (negative)
		number = -number;
	do {
		end -= 2;
		memcpy(end, &revfs_digit_pairs[2 * do_div(number, 100)], 2);
	} while (number);
	end += *end == '0';
	if (negative)
		*--end = '-';
	return end;
}

static noinline int revfs_read_string(struct revfs_typed *typed, struct revfs_version *version)
{
	const struct revfs_format *format = typed->format;
	char *text = version->small;

	if (format->size >= sizeof(version->small)) {
		version->blob = revfs_blob_alloc(format->size + 1);
		if (!version->blob)
			return -ENOMEM;
		text = version->blob->data;
	}
	if (format->lock && mutex_lock_killable(format->lock)) {
		revfs_version_put(version);
		return -EINTR;
	}
	spin_lock(&typed->node.lock);
	version->len = strnlen(typed->variable, format->size);
	memcpy(text, typed->variable, version->len);
	spin_unlock(&typed->node.lock);
	if (format->lock)
		mutex_unlock(format->lock);
	text[version->len++] = '\n';
	return 0;
}

static int revfs_typed_read(struct revfs_file *file, struct revfs_version *version)
{
	struct revfs_typed *typed = revfs_as_typed(file->node);
	enum revfs_type type = typed->format->type;
	char *start, *end = version->small + 2 * REVFS_NUMBER_MAX;
	struct revfs_call call;
	u64 number;
	int err;

	version->blob = NULL;
	if (!__revfs_enter(&call, file->node, file->gen))
		return -ENODEV;
	if (unlikely(type == REVFS_STRING)) {
		err = revfs_read_string(typed, version);
		revfs_exit(&call);
		return err;
	}
	number = revfs_load(file->node, type, typed->variable);
	__revfs_exit(&call);
	start = revfs_format_number(end, type, number);
	version->len = end - start;
	/* A copy of constant length is three moves. */
	memcpy(version->small, start, REVFS_NUMBER_MAX);
	return 0;
}

/* kstrtobool() will not do: it looks at the first letter, and takes "10" for true. */
static int revfs_parse_bool(const char *text, u64 *number)
{
	static const char *const words[] = {
		"0", "1", "n", "y", "no", "yes", "off", "on", "false", "true",
	};

	for (int i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(text, words[i])) {
			*number = i & 1;
			return 0;
		}
	}
	return -EINVAL;
}

/* The base is chosen here, because base 0 would take "010" for eight. */
static int revfs_parse_number(enum revfs_type type, const char *text, u64 *number)
{
	const char *digits = text + (*text == '-' || *text == '+');
	bool hex = revfs_is_hex(type) || !strncasecmp(digits, "0x", 2);
	int err;

	if (type == REVFS_BOOL)
		return revfs_parse_bool(text, number);
	if (revfs_is_signed(type))
		err = kstrtos64(text, hex ? 16 : 10, (s64 *)number);
	else
		err = kstrtou64(text, hex ? 16 : 10, number);
	if (err)
		return err;
	if (type == REVFS_U32 || type == REVFS_X32)
		return *number == (u32)*number ? 0 : -ERANGE;
	if (type == REVFS_ATOMIC)
		return (s64)*number == (int)*number ? 0 : -ERANGE;
	return 0;
}

static bool revfs_less(enum revfs_type type, u64 a, u64 b)
{
	return revfs_is_signed(type) ? (s64)a < (s64)b : a < b;
}

static int revfs_parse(const struct revfs_format *format, char *text, union revfs_number *out)
{
	enum revfs_type type = format->type;
	u64 number;
	int err;

	err = revfs_parse_number(type, strim(text), &number);
	if (err)
		return err;
	if ((format->min || format->max) &&
	    (revfs_less(type, number, format->min) || revfs_less(type, format->max, number)))
		return -ERANGE;
	if (type == REVFS_U32 || type == REVFS_X32)
		out->u32 = number;
	else if (type == REVFS_ATOMIC)
		out->atomic = number;
	else if (type == REVFS_BOOL)
		out->boolean = number;
	else
		out->u64 = number;
	return 0;
}

/* A string is one line, kept as it is but for its line ending. */
static int revfs_parse_string(const struct revfs_format *format, char *text)
{
	size_t len = strlen(text);

	if (len && text[len - 1] == '\n')
		len -= 1 + (len > 1 && text[len - 2] == '\r');
	text[len] = '\0';
	if (strchr(text, '\n'))
		return -EINVAL;
	return len < format->size ? 0 : -ERANGE;
}

static void revfs_assign(struct revfs_node *node, const void *new_value)
{
	const struct revfs_format *format = revfs_as_typed(node)->format;
	void *variable = revfs_as_typed(node)->variable;
	const union revfs_number *number = new_value;

	spin_lock(&node->lock);
	switch (format->type) {
	case REVFS_U32:
	case REVFS_X32:
		WRITE_ONCE(*(u32 *)variable, number->u32);
		break;
	case REVFS_ATOMIC:
		atomic_set(variable, number->atomic);
		break;
	case REVFS_BOOL:
		WRITE_ONCE(*(bool *)variable, number->boolean);
		break;
	case REVFS_STRING:
		strscpy(variable, new_value, format->size);
		break;
	default:
		WRITE_ONCE(*(u64 *)variable, number->u64);
	}
	spin_unlock(&node->lock);
}

static int revfs_typed_store(struct revfs_file *file, char *text, size_t len)
{
	struct revfs_node *node = file->node;
	const struct revfs_format *format = revfs_as_typed(node)->format;
	void *variable = revfs_as_typed(node)->variable;
	bool string = format->type == REVFS_STRING;
	union revfs_number number;
	const void *new_value = string ? (void *)text : &number;
	size_t text_len = strlen(text);
	int err;

	/* Programs write a C string's NUL too; text after it would be lost. */
	if (memchr_inv(text + text_len, 0, len - text_len))
		return -EINVAL;
	err = string ? revfs_parse_string(format, text) : revfs_parse(format, text, &number);
	if (err)
		return err;
	if (format->lock && mutex_lock_killable(format->lock))
		return -EINTR;
	if (format->change)
		err = min(format->change(node, variable, new_value), 0);
	if (!err)
		revfs_assign(node, new_value);
	if (format->lock)
		mutex_unlock(format->lock);
	if (!err)
		revfs_notify(node);
	return err;
}

static ssize_t revfs_typed_max_write(struct revfs_file *file)
{
	return REVFS_STRING_MAX + revfs_as_typed(file->node)->format->allocated;
}

/* The one variable that @value names, and its type; NULL if it names none or several. */
static void *revfs_pick_variable(const struct revfs_value *value, enum revfs_type *type)
{
	void *variables[] = {
		[REVFS_U32] = value->u32,
		[REVFS_U64] = value->u64,
		[REVFS_S64] = value->s64,
		[REVFS_ATOMIC] = value->atomic,
		[REVFS_BOOL] = value->boolean,
		[REVFS_PERCPU] = (void __force *)value->percpu,
		[REVFS_COUNTER] = value->counter,
		[REVFS_STRING] = value->string,
	};
	void *variable = NULL;

	for (int i = 0; i < ARRAY_SIZE(variables); i++) {
		if (!variables[i])
			continue;
		if (variable)
			return NULL;
		variable = variables[i];
		*type = i;
	}
	if (value->hex)
		*type = value->u32 ? REVFS_X32 : REVFS_X64;
	return variable;
}

/* What is wrong with @value, or NULL. */
const char *revfs_value_objection(const struct revfs_value *value)
{
	bool bounded = value->min || value->max;
	enum revfs_type type;

	if (!revfs_pick_variable(value, &type))
		return "its value must name exactly one variable";
	if (value->hex && !value->u32 && !value->u64)
		return "only u32 and u64 can be hex";
	if (type == REVFS_STRING && bounded)
		return "a string has no min or max";
	if (type == REVFS_STRING && (!value->size || value->size > REVFS_STRING_MAX))
		return "a string needs a size from 1 to 4096";
	if ((value->percpu || value->counter) && (bounded || value->change || value->lock))
		return "a per-CPU sum has no min, max, change or lock";
	if (value->min && value->max && revfs_less(type, value->max, value->min))
		return "its min is above its max";
	return NULL;
}

/* The format for @value, or NULL if memory is short. */
static const struct revfs_format *revfs_get_format(const struct revfs_value *value,
						   enum revfs_type type)
{
	static const struct revfs_format plain[] = {
		{ REVFS_U32 }, { REVFS_X32 }, { REVFS_U64 }, { REVFS_X64 }, { REVFS_S64 },
		{ REVFS_ATOMIC }, { REVFS_BOOL }, { REVFS_PERCPU }, { REVFS_COUNTER },
	};
	struct revfs_format *format;

	if (!value->change && !value->lock && !value->string && !value->min && !value->max)
		return &plain[type];
	format = kzalloc(sizeof(*format), GFP_KERNEL_ACCOUNT);
	if (!format)
		return NULL;
	format->type = type;
	format->allocated = true;
	format->size = value->size;
	format->min = value->min;
	format->max = value->max;
	/* A 0 that would make the range empty is a bound that was left out. */
	if (revfs_less(type, value->max, value->min)) {
		format->min = value->min ?: S64_MIN;
		format->max = value->max ?: revfs_is_signed(type) ? S64_MAX : U64_MAX;
	}
	format->change = value->change;
	format->lock = value->lock;
	if (value->change || value->lock)
		format->lock_class = value->lock_class;
	return format;
}

struct revfs_node *revfs_typed_alloc(struct revfs_dir *dir, const struct revfs_desc *desc)
{
	const struct revfs_value *value = desc->value;
	enum revfs_type type = REVFS_U32;
	struct revfs_typed *typed;
	struct revfs_node *node;

	node = revfs_node_alloc(dir, REVFS_KIND_TYPED, sizeof(*typed), desc);
	if (IS_ERR(node))
		return node;
	typed = revfs_as_typed(node);
	typed->variable = revfs_pick_variable(value, &type);
	typed->format = revfs_get_format(value, type);
	if (!typed->format) {
		revfs_put(node);
		return ERR_PTR(-ENOMEM);
	}
	node->readable = true;
	/* The variable may be const, so no later chmod makes it writable. */
	node->writable = (desc->mode & 0222) && !value->percpu && !value->counter;
	return node;
}

static loff_t revfs_typed_size(const struct revfs_node *node)
{
	return REVFS_TEXT_SIZE;
}

static void *revfs_typed_priv(const struct revfs_node *node)
{
	return revfs_as_typed(node)->variable;
}

static void revfs_typed_release(struct revfs_node *node)
{
	const struct revfs_format *format = revfs_as_typed(node)->format;

	if (format && format->allocated)
		kfree(format);
}

/*
 * Values that share a lock wait for each other, so to lockdep they are alike, and
 * so are values with the same hook. The rest call no code of the provider's.
 */
static const void *revfs_typed_lock_class(const struct revfs_node *node)
{
	const struct revfs_format *format = revfs_as_typed(node)->format;
	static struct lock_class_key unhooked_class;

	if (format->lock_class)
		return format->lock_class;
#ifdef CONFIG_DEBUG_LOCK_ALLOC
	/* A static mutex has no key until its first use, and then its map's address is the key. */
	if (format->lock)
		return data_race(format->lock->dep_map.key) ?: (void *)&format->lock->dep_map;
#endif
	return format->change ? (void *)format->change : &unhooked_class;
}

const struct revfs_kind revfs_typed_kind = {
	.type		= S_IFREG,
	.access		= REVFS_AS_TEXT,
	.size		= revfs_typed_size,
	.priv		= revfs_typed_priv,
	.release	= revfs_typed_release,
	.lock_class	= revfs_typed_lock_class,
	.read		= revfs_typed_read,
	.max_write	= revfs_typed_max_write,
	.store		= revfs_typed_store,
};
