// SPDX-License-Identifier: GPL-2.0
/*
 * Typed values: a provider's variable as a line of text.
 *
 * A plain number costs nothing beyond its node: ->priv is the variable, and
 * ->ops says which type it is. Anything more lives in a struct revfs_typed.
 */
#include <linux/mutex.h>
#include <linux/slab.h>

#include "guard/call.h"
#include "values/typed.h"

#define REVFS_STRING_MAX	4096
#define REVFS_NUMBER_MAX	24	/* a sign or 0x, 20 digits and a newline fit */

enum revfs_type {
	REVFS_U32, REVFS_X32, REVFS_U64, REVFS_X64, REVFS_S64, REVFS_ATOMIC, REVFS_BOOL,
	REVFS_PERCPU, REVFS_COUNTER, REVFS_STRING, REVFS_TYPES
};

struct revfs_typed {
	struct revfs_owned owned;	/* its priv is the variable */
	enum revfs_type type;
	size_t size;
	u64 min, max;
	int (*change)(struct revfs_node *node, void *variable, const void *new_value);
	struct mutex *lock;		/* the provider's, if any */
};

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

static void revfs_print_number(struct seq_file *m, enum revfs_type type, u64 number)
{
	char line[REVFS_NUMBER_MAX], *end = line + sizeof(line);
	char *start = revfs_format_number(end, type, number);

	seq_write(m, start, end - start);
}

static int revfs_typed_show(struct seq_file *m, struct revfs_file *file)
{
	struct revfs_typed *typed = file->node->priv;

	if (typed->type == REVFS_STRING) {
		if (typed->lock && mutex_lock_killable(typed->lock))
			return -EINTR;
		spin_lock(&file->node->lock);
		seq_write(m, typed->owned.priv, strnlen(typed->owned.priv, typed->size));
		spin_unlock(&file->node->lock);
		if (typed->lock)
			mutex_unlock(typed->lock);
		seq_putc(m, '\n');
	} else {
		revfs_print_number(m, typed->type,
				   revfs_load(file->node, typed->type, typed->owned.priv));
	}
	return 0;
}

/* Not kstrtobool(), which looks at the first letter and takes "10" for true. */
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

/* Not base 0, which takes "010" for eight. */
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

static int revfs_parse(const struct revfs_typed *typed, char *text, union revfs_number *out)
{
	enum revfs_type type = typed->type;
	u64 number;
	int err;

	err = revfs_parse_number(type, strim(text), &number);
	if (err)
		return err;
	if ((typed->min || typed->max) &&
	    (revfs_less(type, number, typed->min) || revfs_less(type, typed->max, number)))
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
static int revfs_parse_string(const struct revfs_typed *typed, char *text)
{
	size_t len = strlen(text);

	if (len && text[len - 1] == '\n')
		len -= 1 + (len > 1 && text[len - 2] == '\r');
	text[len] = '\0';
	if (strchr(text, '\n'))
		return -EINVAL;
	return len < typed->size ? 0 : -ERANGE;
}

static void revfs_assign(struct revfs_node *node, const struct revfs_typed *typed,
			 const void *new_value)
{
	const union revfs_number *number = new_value;

	spin_lock(&node->lock);
	switch (typed->type) {
	case REVFS_U32:
	case REVFS_X32:
		WRITE_ONCE(*(u32 *)typed->owned.priv, number->u32);
		break;
	case REVFS_ATOMIC:
		atomic_set(typed->owned.priv, number->atomic);
		break;
	case REVFS_BOOL:
		WRITE_ONCE(*(bool *)typed->owned.priv, number->boolean);
		break;
	case REVFS_STRING:
		strscpy(typed->owned.priv, new_value, typed->size);
		break;
	default:
		WRITE_ONCE(*(u64 *)typed->owned.priv, number->u64);
	}
	spin_unlock(&node->lock);
}

static int revfs_set(struct revfs_node *node, const struct revfs_typed *typed, char *text,
		     size_t len)
{
	bool string = typed->type == REVFS_STRING;
	union revfs_number number;
	const void *new_value = string ? (void *)text : &number;
	size_t text_len = strlen(text);
	int err;

	/* Programs write a C string's NUL too; text after it would be lost. */
	if (memchr_inv(text + text_len, 0, len - text_len))
		return -EINVAL;
	err = string ? revfs_parse_string(typed, text) : revfs_parse(typed, text, &number);
	if (err)
		return err;
	if (typed->lock && mutex_lock_killable(typed->lock))
		return -EINTR;
	if (typed->change)
		err = min(typed->change(node, typed->owned.priv, new_value), 0);
	if (!err)
		revfs_assign(node, typed, new_value);
	if (typed->lock)
		mutex_unlock(typed->lock);
	if (!err)
		revfs_notify(node);
	return err;
}

static int revfs_typed_store(struct revfs_file *file, char *buf, size_t len)
{
	return revfs_set(file->node, file->node->priv, buf, len);
}

static int revfs_plain_store(struct revfs_file *file, char *buf, size_t len);

/* Indexed by whether the value was created writable; no chmod makes it so later. */
static const struct revfs_file_ops revfs_typed_ops[2] = {
	{ .show = revfs_typed_show },
	{ .show = revfs_typed_show, .store = revfs_typed_store, .max_write = REVFS_STRING_MAX + 1 },
};

/* The read-only types, and then the writable ones. revfs_plain_read() stands in for ->show(). */
static const struct revfs_file_ops revfs_plain_ops[2 * REVFS_TYPES] = {
	[REVFS_TYPES ... 2 * REVFS_TYPES - 1] = { .store = revfs_plain_store },
};

static enum revfs_type revfs_plain_type(const struct revfs_node *node)
{
	size_t index = node->ops - revfs_plain_ops;

	return index < REVFS_TYPES ? index : index - REVFS_TYPES;
}

static noinline int revfs_plain_read(struct revfs_file *file, struct revfs_version *version)
{
	enum revfs_type type = revfs_plain_type(file->node);
	char *start, *end = version->small + 2 * REVFS_NUMBER_MAX;
	struct revfs_call call;
	u64 number;

	version->blob = NULL;
	if (!__revfs_enter(&call, file->node, file->gen))
		return -ENODEV;
	number = revfs_load(file->node, type, file->node->priv);
	__revfs_exit(&call);
	start = revfs_format_number(end, type, number);
	version->len = end - start;
	/* A copy of constant length is three moves. */
	memcpy(version->small, start, REVFS_NUMBER_MAX);
	return 0;
}

/* As revfs_file_show(), with a short cut for a plain number, which needs no seq_file. */
int revfs_value_show(struct revfs_file *file, struct revfs_version *version)
{
	if ((uintptr_t)file->node->ops - (uintptr_t)revfs_plain_ops < sizeof(revfs_plain_ops))
		return revfs_plain_read(file, version);
	return revfs_file_show(file, version);
}

static int revfs_plain_store(struct revfs_file *file, char *buf, size_t len)
{
	struct revfs_node *node = file->node;
	struct revfs_typed typed = { .owned.priv = node->priv, .type = revfs_plain_type(node) };

	return revfs_set(node, &typed, buf, len);
}

/* Set the variable and the type, if the descriptor names exactly one variable. */
static bool revfs_pick_type(const struct revfs_value *value, struct revfs_typed *typed)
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
	int found = 0;

	for (int i = 0; i < ARRAY_SIZE(variables); i++) {
		if (variables[i]) {
			typed->owned.priv = variables[i];
			typed->type = i;
			found++;
		}
	}
	if (found != 1 || (value->hex && !value->u32 && !value->u64))
		return false;
	if (value->hex)
		typed->type = value->u32 ? REVFS_X32 : REVFS_X64;
	return true;
}

static bool revfs_value_valid(const struct revfs_value *value, enum revfs_type type)
{
	bool bounded = value->min || value->max;

	if (type == REVFS_STRING)
		return !bounded && value->size && value->size <= REVFS_STRING_MAX;
	if (type == REVFS_PERCPU || type == REVFS_COUNTER)
		return !bounded && !value->change && !value->lock;
	return !revfs_less(type, value->max, value->min);
}

static struct revfs_typed *revfs_typed_dup(const struct revfs_typed *picked,
					   const struct revfs_value *value)
{
	static struct lock_class_key hooked_class, unhooked_class;
	struct revfs_typed *typed = kmemdup(picked, sizeof(*typed), GFP_KERNEL_ACCOUNT);

	if (!typed)
		return NULL;
	typed->size = value->size;
	typed->min = value->min;
	typed->max = value->max;
	typed->change = value->change;
	typed->lock = value->lock;
	if (value->change || value->lock)
		typed->owned.lock_class = value->lock_class ?: &hooked_class;
	else
		typed->owned.lock_class = &unhooked_class;
	return typed;
}

/* As revfs_node_alloc(), for a descriptor with a ->value. */
struct revfs_node *revfs_typed_alloc(struct revfs_dir *dir, const struct revfs_desc *desc)
{
	const struct revfs_value *value = desc->value;
	bool writable = (desc->mode & 0222) && !value->percpu && !value->counter;
	struct revfs_typed picked = { };
	struct revfs_desc file = *desc;
	struct revfs_node *node;

	if (!revfs_pick_type(value, &picked) || !revfs_value_valid(value, picked.type))
		return ERR_PTR(-EINVAL);
	if (!value->change && !value->lock && !value->string && !value->min && !value->max) {
		file.ops = &revfs_plain_ops[writable * REVFS_TYPES + picked.type];
		file.priv = picked.owned.priv;
		node = revfs_node_alloc(dir, REVFS_FILE, &file);
		if (!IS_ERR(node))
			node->readable = true;
		return node;
	}
	file.ops = &revfs_typed_ops[writable];
	file.priv = revfs_typed_dup(&picked, value);
	if (!file.priv)
		return ERR_PTR(-ENOMEM);
	node = revfs_node_alloc(dir, REVFS_FILE, &file);
	if (IS_ERR(node))
		kfree(file.priv);
	else
		node->owns_priv = true;
	return node;
}
