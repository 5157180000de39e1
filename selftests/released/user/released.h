/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RELEASED_H
#define RELEASED_H

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <linux/revfs.h>

/* The first check that fails ends the program. */
void expect(bool holds, const char *file, int line, const char *text);

#define EXPECT(cond)			expect(cond, __FILE__, __LINE__, #cond)
#define EXPECT_ERRNO(call, error)	EXPECT((call) == -1 && errno == (error))

/* Mount on a new directory and go there; leave() undoes that. */
void enter(const char *type, const char *options);
void leave(void);
/* These two give 0, or -1 and errno. put() is "printf text >path". */
int put(const char *path, const char *text);
int get(const char *path, char *text, size_t size);
bool reads(const char *path, const char *expected);
bool has_attributes(const char *path, mode_t mode, uid_t uid, gid_t gid);
long magic_of(const char *path);
struct revfs_stats stats_of(const char *path);
/* Scan the working directory, which must hold @path, and return the number of records. */
int scan_for(const char *path, __u32 flags, const struct revfs_record **found);

void check_options(void);
void check_ioctls(void);
void check_provider(void);
void check_lockdown(void);

#endif /* RELEASED_H */
