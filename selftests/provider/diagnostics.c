// SPDX-License-Identifier: GPL-2.0
/* What the kernel log tells a provider's author. */
#include "lib/provider.h"

TEST(a_failed_create_is_logged_with_its_name_and_the_reason)
{
	static const struct { const char *path, *body, *message; } rows[] = {
		{ "d/f", "x", "'f' in puppet:/d: the name is taken" },
		{ "d/l", "", "'l' in puppet:/d: its symlink is empty" },
		{ "d/f/l", "x", "'l' in puppet:/d/f: the parent is not a directory" },
		{ "d/..", "x", "'..' in puppet:/d: the name is empty, '.' or '..'" },
		/* /dev/kmsg escapes the backslash of revfs's own escape. */
		{ "a\nb", "", "'a\\x5cnb' in puppet:/: " },
	};

	puppet_start();
	k_mkdir("d");
	k_text("d/f", "");
	FOR_EACH(row, rows) {
		context("%s", row->path);
		kernel_log();
		/* Other tests may have used up the log's rate limit for a few seconds. */
		EVENTUALLY(puppet(PUPPET_CREATE, row->path, PUPPET_SYMLINK, row->body) < 0 &&
			   strstr(kernel_log(), row->message));
	}
}
