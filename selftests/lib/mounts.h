/* SPDX-License-Identifier: GPL-2.0 */
/* Steps that the tests of handles, idmaps, views and user namespaces share. */
#ifndef SELFTESTS_MOUNTS_H
#define SELFTESTS_MOUNTS_H

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include "harness.h"

extern char sink[REVFS_REQUEST_MAX];	/* for reads whose bytes do not matter */

struct handle {
	unsigned int bytes;
	int type;
	unsigned char data[32];
};

struct handle handle_of(const char *path);
/* As open_by_handle_at(), through the mount on @dir. */
int open_handle(const char *dir, const struct handle *handle, int flags);

/* The options of the mount on @dir, an absolute path, from max_negative= on. */
char *shown_options(const char *dir);
/* Mount @dir again on @to, where the ids from 0 on appear as those from @first on. */
void mount_idmapped(const char *dir, const char *to, int first);

/* Run @fn in a child. wait_for() gives its exit status, or 128 and its signal. */
pid_t fork_to(void (*fn)(void));
int wait_for(pid_t child);
#define IN_CHILD(fn) CHECK_EQ(wait_for(fork_to(fn)), 0)
/* Become root of a new user namespace and mount namespace, with @more CLONE_* flags. */
void enter_user_ns(int more);
void set_unprivileged(bool on);

/* Mount a control tree on c, and a view of it on v. */
void mount_control(void);
/* Likewise on /mnt/c and /mnt/v, and go into the control mount. */
void enter_control(void);
#define mark(path, name, value) OK(try_mark(path, name, value))
int try_mark(const char *path, const char *name, const char *value);
void put_read_errno(const char *path, int error);	/* a file that fails in a view */
/* A binary file of @size zeros. */
void make_binary(const char *path, off_t size);
void *map_shared(const char *path, size_t size);
bool faults(const char *address);	/* reading it gives SIGBUS */

struct server_request {
	struct revfs_request head;
	char data[REVFS_REQUEST_MAX];
};

int open_server(const char *dir);
int try_serve(int server, const char *path, int calls, __u64 cookie);
struct server_request next_request(int server);
int try_reply(int server, __u64 id, int error, const char *value);

#endif /* SELFTESTS_MOUNTS_H */
