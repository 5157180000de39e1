/* SPDX-License-Identifier: GPL-2.0 */
/* Random text for the fuzzing tests. */
#ifndef SELFTESTS_SOUP_H
#define SELFTESTS_SOUP_H

#include "harness.h"

/* Up to @most pieces, each from the list or, now and then, any byte but NUL. */
static inline char *soup(const char *const *pieces, size_t count, int most)
{
	char *text = fmt("%s", "");

	for (int left = 1 + random_below(most); left--;) {
		if (random_below(16))
			strcat(text, pieces[random_below(count)]);
		else
			sprintf(text + strlen(text), "%c", 1 + random_below(255));
	}
	return text;
}

#define SOUP(pieces, most) soup(pieces, ARRAY_SIZE(pieces), most)

static const char *const soup_numbers[] = {
	"0", "1", "7", "9", "42", "133", "4000000000", "4294967296", "18446744073709551616", "0x",
	"f", "k", "M", "-", "+", " ", "\n", "\r\n", ".", "%s",
};

#endif /* SELFTESTS_SOUP_H */
