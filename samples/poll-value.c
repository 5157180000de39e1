// SPDX-License-Identifier: GPL-2.0
/* Print a value, and again each time it changes, COUNT times in all. It works on sysfs too. */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct pollfd file = { .events = POLLPRI };
	int count = argc == 3 ? atoi(argv[2]) : 0;
	char text[4096];

	if (count < 1)
		errx(2, "usage: poll-value FILE COUNT");
	file.fd = open(argv[1], O_RDONLY);
	if (file.fd < 0)
		err(1, "%s", argv[1]);
	do {
		/* A read from offset 0 takes the new value, and arms the next poll. */
		ssize_t len = pread(file.fd, text, sizeof(text), 0);

		if (len < 0 || write(STDOUT_FILENO, text, len) != len)
			err(1, "%s", argv[1]);
	} while (--count && poll(&file, 1, -1) > 0);
	return count != 0;
}
