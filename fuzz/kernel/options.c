// SPDX-License-Identifier: GPL-2.0
/*
 * The values that revfs parses by itself: the amounts among the mount options, and marks. The VFS
 * parses the rest. The input's first byte chooses the option or the mark.
 */
#include "vfs/context.c"
#include "fake/marks.c"
#include "fuzz.h"

#define MAX_DIGITS 23

static const struct amount {
	int option;
	size_t offset;
	u64 min, max;
} amounts[] = {
	{ Opt_max_negative, offsetof(struct revfs_options, max_negative), 0, SZ_1G },
	{ Opt_size, offsetof(struct revfs_options, max_bytes), 1, BIT_ULL(50) },
	{ Opt_nr_inodes, offsetof(struct revfs_options, max_nodes), 1, BIT_ULL(40) },
	{ Opt_max_value, offsetof(struct revfs_options, max_value), 1, SZ_1G },
};

static char message[256];

void logfc(struct fc_log *log, const char *prefix, char level, const char *pattern, ...)
{
	va_list args;

	va_start(args, pattern);
	vsnprintf(message, sizeof(message), pattern, args);
	va_end(args);
}

/* What the text means, by other means than revfs's. U64_MAX if it is no amount, or a huge one. */
static u64 amount_of(const char *text)
{
	unsigned __int128 number = 0;
	const char *at;

	for (at = text; isdigit(*at) && number < U64_MAX; at++)
		number = 10 * number + *at - '0';
	if (at == text || at - text > MAX_DIGITS)
		return U64_MAX;
	for (const char *unit = "kKmMgGtT"; *at && *unit; unit += 2) {
		number *= 1024;
		if ((*at == unit[0] || *at == unit[1]) && !at[1])
			return number < U64_MAX ? number : U64_MAX;
	}
	return *at || number >= U64_MAX ? U64_MAX : number;
}

static void check_amount(const struct amount *amount, char *text)
{
	struct fs_parameter param = { .key = "key", .string = text };
	struct revfs_options options = { };
	struct fs_context fc = { .fs_private = &options };
	u64 expected = amount_of(text);
	int err;

	*message = '\0';
	err = revfs_parse_value(&fc, amount->option, &param, 0);
	if (expected >= amount->min && expected <= amount->max) {
		REQUIRE(!err && *(u64 *)((void *)&options + amount->offset) == expected);
		return;
	}
	REQUIRE(err == -EINVAL && str_has_prefix(message, "key="));
	for (const char *at = message; *at; at++)
		REQUIRE(!iscntrl(*at));
}

/* Whether the next digits in *@text say @number. This steps past them. */
static bool says(const char **text, unsigned int number)
{
	u64 typed = 0;

	for (*text += strcspn(*text, "0123456789"); isdigit(**text); ++*text)
		typed = 10 * typed + **text - '0';
	return typed == number;
}

static void check_mark(int mark, const char *data, size_t size, const char *text)
{
	struct revfs_mark_value value = { };
	dev_t number;

	if (revfs_parse_mark(mark, data, size, &value))
		return;
	number = value.device.number;
	if (mark == REVFS_DEVICE_MARK)
		REQUIRE(MAJOR(number) && says(&text, MAJOR(number)) && says(&text, MINOR(number)));
	else
		REQUIRE(value.number && value.number <= REVFS_ERRNO_MAX &&
			says(&text, value.number));
	REQUIRE(!*skip_spaces(text));
}

FUZZER(data, size)
{
	unsigned int choice;
	char *text;

	if (!size--)
		return 0;
	choice = (u8)*data++ % (ARRAY_SIZE(amounts) + ARRAY_SIZE(revfs_marks));
	text = memcpy(__builtin_calloc(1, size + 1), data, size);
	if (choice < ARRAY_SIZE(amounts))
		check_amount(&amounts[choice], text);
	else
		check_mark(choice - ARRAY_SIZE(amounts), data, size, text);
	__builtin_free(text);
	return 0;
}
