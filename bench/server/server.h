/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SERVER_H
#define SERVER_H

/* A way to answer the reads of one file. Both hooks end the program on an error. */
struct protocol {
	const char *name;
	/* Take over the file @path below @dir. Returns the descriptor that requests come from. */
	int (*start)(const char *dir, char *path);
	/* Wait for one request and answer it, with one read() and at most one write(). */
	void (*answer)(int fd);
};

extern const struct protocol fuse_protocol, revfs_protocol;

#endif
