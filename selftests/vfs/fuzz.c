// SPDX-License-Identifier: GPL-2.0
/* Seeded nonsense for what revfs parses. The bulk ioctl's is with its other tests. */
#include <ctype.h>

#include "lib/mounts.h"
#include "lib/provider.h"
#include "lib/soup.h"

TEST(mount_options_are_refused_or_round_trip)
{
	static const char *const keys[] = {
		"size=", "nr_inodes=", "max_value=", "max_negative=", "mode=", "uid=", "gid=",
		"tree=", "control,size=", "emulate=", "size", ",", "=",
	};
	int accepted = 0, refused = 0;

	OK(mkdir("m", 0755));
	while (time_left() || accepted < 5 || refused < 50) {
		char *options = fmt("%s%s", SOUP(keys, 1), SOUP(soup_numbers, 3)), *first, *second;
		int error = ERRNO(mount("none", "m", "revfs", 0, options));

		context("%s", options);
		if (error) {
			CHECK(error == EINVAL || error == ERANGE);
			refused++;
			continue;
		}
		first = strdup(shown_options("/mnt/m"));
		OK(umount("m"));
		mount_at("m", first);
		second = strdup(shown_options("/mnt/m"));
		CHECK_STR(second, first);
		OK(umount("m"));
		free(first);
		free(second);
		accepted++;
	}
}

/* The kernel's isspace() takes Latin-1's no-break space too. */
static bool is_space(char c)
{
	return isspace(c) || c == '\xa0';
}

/* What the manual says that a u32 with the puppet's bounds takes, or -1. */
static long long reference_parse(const char *text)
{
	unsigned long long number;
	size_t digits;
	bool hex;

	while (is_space(*text))
		text++;
	text += *text == '+';
	hex = !strncasecmp(text, "0x", 2);
	text += hex ? 2 : 0;
	digits = strspn(text, hex ? "0123456789abcdefABCDEF" : "0123456789");
	number = strtoull(fmt("%.*s", (int)digits, text), NULL, hex ? 16 : 10);
	for (text += digits; is_space(*text);)
		text++;
	return digits && !*text && number <= 4000000000 ? (long long)number : -1;
}

TEST(a_typed_value_agrees_with_a_reference_parser)
{
	long long value = 0;

	puppet_start();
	k_create("n", PUPPET_U32, "");
	for (int i = 0; i < 300 || time_left(); i++) {
		const char *text = SOUP(soup_numbers, 4);
		long long want = reference_parse(text);
		int error = ERRNO(try_put("a/n", text));

		context("%s", text);
		CHECK(want < 0 ? error == EINVAL || error == ERANGE : !error);
		value = want < 0 ? value : want;
		CHECK_EQ(atoll(get("b/n")), value);
	}
}

TEST(xattrs_read_back_or_are_refused)
{
	static const char *const names[] = {
		"user.", "trusted.", "security.", "system.", "a", ".", REVFS_MARK_READ_ERRNO,
	};
	char got[256];

	enter_control();
	put("f", "1");
	for (int i = 0; i < 300 || time_left(); i++) {
		const char *name = SOUP(names, 2), *value = SOUP(soup_numbers, 2);
		int error = ERRNO(setxattr("f", name, value, strlen(value), 0));

		context("%s = %s", name, value);
		if (error) {
			CHECK(error == EINVAL || error == EOPNOTSUPP);
			CHECK(getxattr("f", name, NULL, 0) < 0);
			continue;
		}
		CHECK_EQ(getxattr("f", name, got, sizeof(got)), strlen(value));
		CHECK(!memcmp(got, value, strlen(value)));
		if (!strcmp(name, REVFS_MARK_READ_ERRNO)) {
			CHECK(!try_get("../v/f") && errno <= EHWPOISON);
			CHECK_EQ(errno, atoi(value + strcspn(value, "0123456789")));
		}
		OK(removexattr("f", name));
		CHECK_EQ(stats_of(".").bytes, 1);
	}
	CHECK_STR(get("f"), "1");
}
