// SPDX-License-Identifier: GPL-2.0
/*
 * Serve one file through /dev/fuse, with as few requests as FUSE allows when every read must reach
 * the server. Names and attributes are cached for a day, the kernel checks no permissions, and
 * close() sends no FLUSH. OPEN and RELEASE remain: a server can turn them off, but only the reply
 * to OPEN can ask for direct I/O, and without that a read would come from the page cache.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/fuse.h>

#include "../harness/value.h"
#include "server.h"

/* Headers before Linux 5.16 lack it. */
#ifndef FOPEN_NOFLUSH
#define FOPEN_NOFLUSH	(1 << 5)
#endif

#define MAX_DEPTH	16
#define DAY		86400

/* The tree is one chain: node FUSE_ROOT_ID + i has the single child names[i]. */
static const char *names[MAX_DEPTH];
static unsigned int depth;

static union {
	struct {
		struct fuse_in_header header;
		union {
			struct fuse_read_in read;
			char name[256];
		};
	};
	char bytes[FUSE_MIN_READ_BUFFER];
} in;

static struct {
	struct fuse_out_header header;
	union {
		struct fuse_init_out init;
		struct fuse_entry_out entry;
		struct fuse_attr_out attr;
		struct fuse_open_out open;
		char value[VALUE_LEN];
	};
} out;

static int mount_chain(const char *dir, char *path)
{
	char options[128];
	int fd;

	for (char *name = strtok(path, "/"); name; name = strtok(NULL, "/")) {
		if (depth == MAX_DEPTH)
			errx(1, "the path has more than %d names", MAX_DEPTH);
		names[depth++] = name;
	}
	if (!depth)
		errx(1, "the path is empty");
	fd = open("/dev/fuse", O_RDWR);
	if (fd < 0)
		err(1, "/dev/fuse");
	snprintf(options, sizeof(options), "fd=%d,rootmode=%o,user_id=%u,group_id=%u", fd, S_IFDIR,
		 getuid(), getgid());
	if (mount("none", dir, "fuse", 0, options))
		err(1, "cannot mount FUSE on %s", dir);
	return fd;
}

static struct fuse_attr attributes(uint64_t node)
{
	if (node == FUSE_ROOT_ID + depth)
		return (struct fuse_attr){
			.ino = node, .mode = S_IFREG | 0644, .nlink = 1, .size = VALUE_LEN
		};
	return (struct fuse_attr){ .ino = node, .mode = S_IFDIR | 0755, .nlink = 2 };
}

static int look_up(void)
{
	uint64_t level = in.header.nodeid - FUSE_ROOT_ID, child = in.header.nodeid + 1;

	if (level >= depth || strcmp(in.name, names[level]))
		return -ENOENT;
	out.entry = (struct fuse_entry_out){
		.nodeid = child, .entry_valid = DAY, .attr_valid = DAY, .attr = attributes(child)
	};
	return sizeof(out.entry);
}

static int copy_value(void)
{
	size_t offset = in.read.offset < VALUE_LEN ? in.read.offset : VALUE_LEN;
	size_t len = in.read.size < VALUE_LEN - offset ? in.read.size : VALUE_LEN - offset;

	memcpy(out.value, &VALUE[offset], len);
	return len;
}

/* Fill in what follows the reply's header. Returns its length, or a negative errno. */
static int fill_reply(void)
{
	switch (in.header.opcode) {
	case FUSE_INIT:
		out.init = (struct fuse_init_out){
			.major = FUSE_KERNEL_VERSION, .minor = FUSE_KERNEL_MINOR_VERSION
		};
		return sizeof(out.init);
	case FUSE_LOOKUP:
		return look_up();
	case FUSE_GETATTR:
		out.attr = (struct fuse_attr_out){
			.attr_valid = DAY, .attr = attributes(in.header.nodeid)
		};
		return sizeof(out.attr);
	case FUSE_OPEN:
		/* FOPEN_KEEP_CACHE spares each open an attempt to empty the page cache. */
		out.open = (struct fuse_open_out){
			.open_flags = FOPEN_DIRECT_IO | FOPEN_KEEP_CACHE | FOPEN_NOFLUSH
		};
		return sizeof(out.open);
	case FUSE_READ:
		return copy_value();
	case FUSE_ACCESS:
	case FUSE_RELEASE:
		return 0;
	default:
		return -EOPNOTSUPP;
	}
}

static void answer(int fd)
{
	int len;

	if (read(fd, &in, sizeof(in)) < 0) {
		/* The filesystem has been unmounted. */
		if (errno == ENODEV || errno == ECONNABORTED)
			exit(0);
		err(1, "cannot read a request");
	}
	if (in.header.opcode == FUSE_FORGET || in.header.opcode == FUSE_BATCH_FORGET)
		return;
	len = fill_reply();
	out.header = (struct fuse_out_header){
		.len = sizeof(out.header) + (len < 0 ? 0 : len),
		.error = len < 0 ? len : 0,
		.unique = in.header.unique,
	};
	/* ENOENT: an unmount has ended the request, which can happen to the last RELEASE. */
	if (write(fd, &out, out.header.len) < 0 && errno != ENOENT)
		err(1, "cannot reply");
}

const struct protocol fuse_protocol = { .name = "fuse", .start = mount_chain, .answer = answer };
