/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The ioctls of a revfs directory. Every struct has one layout for 32-bit and
 * 64-bit callers. An argument may grow at its end: its size is part of the
 * ioctl number, and the kernel takes any size from the first one up.
 */
#ifndef _UAPI_LINUX_REVFS_H
#define _UAPI_LINUX_REVFS_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define REVFS_SUPER_MAGIC	0x72657666	/* "revf" */

/* A decimal errno in one of these makes a stored value fail with it. */
#define REVFS_XATTR_READ_ERRNO	"trusted.revfs.read_errno"
#define REVFS_XATTR_WRITE_ERRNO	"trusted.revfs.write_errno"

/**
 * struct revfs_stats - a mount's counters and limits
 * @size: how much of this struct the kernel knows; the rest is zero
 * @nodes: nodes in the tree, with its root and removed ones still in use
 * @bytes: bytes of stored values, symlinks and extended attributes
 * @lookups: lookups that the dentry cache could not answer
 * @negatives: negative dentries cached now
 * @restamps: dentries that were checked again and kept
 * @max_nodes: the nr_inodes option; 0 in a provider's tree
 * @max_bytes: the size option; 0 in a provider's tree
 * @max_value: the max_value option; 0 in a provider's tree
 * @max_negatives: the max_negative option
 */
struct revfs_stats {
	__u64 size;
	__u64 nodes;
	__u64 bytes;
	__u64 lookups;
	__u64 negatives;
	__u64 restamps;
	__u64 max_nodes;
	__u64 max_bytes;
	__u64 max_value;
	__u64 max_negatives;
};

/* How many levels below its directory one scan goes. */
#define REVFS_BULK_DEPTH	32

/* revfs_bulk.flags */
#define REVFS_BULK_VALUES	0x1

/**
 * struct revfs_bulk - the argument of REVFS_IOC_BULK
 * @buf: in: the address of the buffer for records
 * @size: in: its size
 * @flags: in: REVFS_BULK_VALUES to read values and symlink bodies too
 * @count: out: the number of records; 0 at the end of the scan
 * @used: out: their length in bytes
 * @needed: out: with ENOBUFS, the size of the record that did not fit
 * @depth: in and out: part of the cursor
 * @cursor: in and out: where the scan stands. Start with this and @depth zero,
 *	and pass both back as they are: what they hold may change between releases.
 */
struct revfs_bulk {
	__aligned_u64 buf;
	__u32 size;
	__u32 flags;
	__u32 count;
	__u32 used;
	__u32 needed;
	__u32 depth;
	__u32 cursor[REVFS_BULK_DEPTH];
};

/* revfs_record.flags */
#define REVFS_RECORD_VALUE	0x1
#define REVFS_RECORD_NO_DUMP	0x2
#define REVFS_RECORD_DEEP	0x4

/**
 * struct revfs_record - one node of a bulk read
 * @size: bytes from here to the next record, a multiple of 8
 * @mode: type and permissions, as in st_mode
 * @flags: REVFS_RECORD_VALUE: the value is here.
 *	REVFS_RECORD_NO_DUMP: this file is never read in bulk.
 *	REVFS_RECORD_DEEP: a directory at the depth limit; scan it by itself.
 * @ino: the inode number
 * @uid: the owner
 * @gid: the group
 * @atime: nanoseconds since the epoch
 * @mtime: likewise
 * @ctime: likewise
 * @path_offset: from here to the relative path, which ends in a NUL
 * @path_len: its length, without the NUL
 * @error: the errno that reading the value gave, or 0
 * @value_offset: from here to the value
 * @value_len: its length
 */
struct revfs_record {
	__u32 size;
	__u16 mode;
	__u16 flags;
	__u64 ino;
	__u32 uid;
	__u32 gid;
	__s64 atime;
	__s64 mtime;
	__s64 ctime;
	__u16 path_offset;
	__u16 path_len;
	__u32 error;
	__u32 value_offset;
	__u32 value_len;
};

#define REVFS_IOC_TYPE		0xBF
#define REVFS_IOC_STATS		_IOR(REVFS_IOC_TYPE, 0x70, struct revfs_stats)
#define REVFS_IOC_BULK		_IOWR(REVFS_IOC_TYPE, 0x71, struct revfs_bulk)

#endif /* _UAPI_LINUX_REVFS_H */
