// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/buffer.h"
#include "privacy.h"

bool mode_is_public(mode_t mode)
{
	mode_t needed = S_ISDIR(mode) ? 0555 : 0444;

	return (mode & needed) == needed;
}

/* Where a filesystem is mounted says nothing of its values, so the search ends at its root. */
bool directory_is_public(int dir)
{
	struct buffer path = { };
	struct stat here, above;
	bool public = !fstat(dir, &here) && mode_is_public(here.st_mode);

	while (public) {
		buffer_add_string(&path, "../");
		public = !fstatat(dir, buffer_string(&path), &above, 0);
		if (!public || above.st_dev != here.st_dev || above.st_ino == here.st_ino)
			break;
		public = (above.st_mode & 0111) == 0111;
		here = above;
	}
	free(path.data);
	return public;
}

bool has_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	return syscall(SYS_capget, &header, sets) || sets[0].effective || sets[1].effective;
}

int drop_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { };

	return has_capabilities() ? syscall(SYS_capset, &header, none) : 0;
}
