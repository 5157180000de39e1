/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The ioctls of a revfs directory, of a set and of a server. Every struct has one
 * layout for 32-bit and 64-bit callers. An argument may grow at its end: its size is
 * part of the ioctl number, and the kernel takes any size from the first one up.
 */
#ifndef _UAPI_LINUX_REVFS_H
#define _UAPI_LINUX_REVFS_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define REVFS_SUPER_MAGIC	0x72657666	/* "revf" */

/* Marks: extended attributes of a control tree's files, which take effect in its views. */
#define REVFS_MARK_PREFIX	"user.revfs."
#define REVFS_MARK_READ_ERRNO	"user.revfs.read_errno"		/* a decimal errno */
#define REVFS_MARK_WRITE_ERRNO	"user.revfs.write_errno"	/* a decimal errno */
#define REVFS_MARK_BINARY	"user.revfs.binary"		/* "1" */
#define REVFS_MARK_KEEP		"user.revfs.keep"		/* "1" */
#define REVFS_MARK_DEVICE	"user.revfs.device"		/* "b 8:0" or "c 188:0" */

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
 * @atime: the time of last access, in nanoseconds since the epoch
 * @mtime: the time of last modification, in the same unit
 * @ctime: the time of last status change, in the same unit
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

/*
 * Sets. REVFS_IOC_OPEN_SET gives a descriptor for the values below a directory.
 * REVFS_IOC_SET_SCHEMA on that descriptor says what they are, and each pread() of
 * it at offset 0 gives a sample of them all. Structs in a schema or a sample may
 * grow, so go by their sizes and offsets, and pass over unknown types and flags.
 */

/* The most values, and the most directories, that one set can have. */
#define REVFS_SET_MAX_VALUES	(1U << 24)

/* revfs_open_set.flags */
#define REVFS_SET_PUBLIC	0x1

/**
 * struct revfs_open_set - the argument of REVFS_IOC_OPEN_SET
 * @flags: REVFS_SET_PUBLIC: give only what the modes let everyone read, at each sample
 * @reserved: must be 0
 */
struct revfs_open_set {
	__u32 flags;
	__u32 reserved;
};

/**
 * struct revfs_renew_set - the argument of REVFS_IOC_RENEW_SET
 * @fd: a set, which stays as it is. The new set has its flags.
 * @flags: must be 0
 *
 * Like REVFS_IOC_OPEN_SET, this is an ioctl of a directory, and gives a set. If @fd is a set of
 * that directory, the new one takes over from it what has not changed, without checking rights
 * again. If nothing has changed, the call fails with EALREADY.
 */
struct revfs_renew_set {
	__s32 fd;
	__u32 flags;
};

/**
 * struct revfs_get_schema - the argument of REVFS_IOC_SET_SCHEMA
 * @buf: in: the address of a buffer for the schema, aligned to 8 bytes
 * @size: in: its size. out: the schema's size, also with ENOBUFS.
 * @flags: in: must be 0
 * @reserved: in: must be 0
 */
struct revfs_get_schema {
	__aligned_u64 buf;
	__aligned_u64 size;
	__u32 flags;
	__u32 reserved;
};

/* revfs_schema.flags */
#define REVFS_SCHEMA_DEEP	0x1	/* directories below REVFS_BULK_DEPTH were left out */
#define REVFS_SCHEMA_PRIVATE	0x2	/* REVFS_SET_PUBLIC has left something out */
#define REVFS_SCHEMA_BUSY	0x4	/* a lease, a move or a hook has kept something out */
#define REVFS_SCHEMA_GONE	0x8	/* the directory itself has been removed or hidden */

/**
 * struct revfs_schema - the start of a schema; records follow it, to its end
 * @size: bytes from here to the first record
 * @flags: REVFS_SCHEMA_DEEP, REVFS_SCHEMA_PRIVATE, REVFS_SCHEMA_BUSY and REVFS_SCHEMA_GONE
 * @sample_size: the size of a sample without its text
 * @nr_classes: the number of class records
 * @nr_items: the number of item records
 * @nr_values: the number of values: of the fields of all items
 * @nr_words: the number of 64-bit words that they take in a sample
 */
struct revfs_schema {
	__u32 size;
	__u32 flags;
	__aligned_u64 sample_size;
	__u32 nr_classes;
	__u32 nr_items;
	__u32 nr_values;
	__u32 nr_words;
};

/* revfs_schema_record.type */
#define REVFS_SCHEMA_CLASS	1
#define REVFS_SCHEMA_FIELD	2
#define REVFS_SCHEMA_ITEM	3

/**
 * struct revfs_schema_record - the start of every record
 * @size: bytes from here to the next record, a multiple of 8
 * @type: which struct this is the start of
 *
 * An offset in a record is from the record's start. Every string ends in a NUL.
 */
struct revfs_schema_record {
	__u32 size;
	__u32 type;
};

/* revfs_schema_class.flags */
#define REVFS_CLASS_MAY_WAIT	0x1	/* sampling an item may wait for a provider or a server */

/**
 * struct revfs_schema_class - what some items have in common; their fields follow
 * @record: of type REVFS_SCHEMA_CLASS. Classes are numbered from 0 as they come.
 * @nr_fields: the number of field records that follow
 * @name_offset: its name, which is empty for files that are in no object. Objects
 *	of one class that show different fields have a class record each.
 * @module_offset: the name of the module that created the objects, or an empty string.
 *	An older kernel's record ends before this member, at @name_offset.
 * @flags: REVFS_CLASS_MAY_WAIT
 */
struct revfs_schema_class {
	struct revfs_schema_record record;
	__u32 nr_fields;
	__u32 name_offset;
	__u32 module_offset;
	__u32 flags;
};

/* revfs_schema_field.type */
#define REVFS_VALUE_NUMBERS	1	/* a number in each word */
#define REVFS_VALUE_ENUM	2	/* one word, which indexes the names */
#define REVFS_VALUE_FLAGS	3	/* one word, whose bit numbers index the names */
#define REVFS_VALUE_HISTOGRAM	4	/* a count for each bucket, and then perhaps a sum */
#define REVFS_VALUE_TEXT	5	/* two words: an offset from the sample's start, a length */

/* revfs_schema_field.flags */
#define REVFS_VALUE_SIGNED	0x1
#define REVFS_VALUE_COUNTER	0x2
#define REVFS_VALUE_GAUGE	0x4
#define REVFS_VALUE_HAS_SUM	0x8
#define REVFS_VALUE_LABEL	0x10	/* it names its object, and measures nothing */
#define REVFS_VALUE_HEX		0x20	/* its file shows it in hexadecimal */
#define REVFS_VALUE_STRING	0x40	/* its text is a string and a newline */
#define REVFS_VALUE_NULLABLE	0x80	/* ENODATA says that it has no value just now */

/**
 * struct revfs_schema_field - one value of each item of a class
 * @record: of type REVFS_SCHEMA_FIELD
 * @type: what its words hold
 * @flags: what else is known of it
 * @word: its first word, counted from the item's first
 * @nr_words: how many it has
 * @name_offset: its path from the item; empty if the item is the file itself
 * @unit_offset: its unit, or an empty string
 * @help_offset: a line of help, or an empty string
 * @nr_labels: the number of names or bounds
 * @labels_offset: the names, one after the other and empty for a gap; or the
 *	bounds, as __u64. The names of REVFS_VALUE_NUMBERS are those of its words.
 * @width: the size in bytes of each number before it was widened to a word, which
 *	says where a counter wraps; 0 for text and for a file that is in no object.
 *	An older kernel's record ends before this member, at @labels_offset.
 * @element_label_offset: what the names of its words are names of, or an empty string
 * @multiplier: a number times this, and divided by @divisor, is in the unit
 * @divisor: like @multiplier, at least 1
 */
struct revfs_schema_field {
	struct revfs_schema_record record;
	__u16 type;
	__u16 flags;
	__u32 word;
	__u32 nr_words;
	__u32 name_offset;
	__u32 unit_offset;
	__u32 help_offset;
	__u32 nr_labels;
	__u32 labels_offset;
	__u32 width;
	__u32 element_label_offset;
	__u32 multiplier;
	__u32 divisor;
};

/**
 * struct revfs_schema_item - an object, or a file that is in no object
 * @record: of type REVFS_SCHEMA_ITEM
 * @ino: its inode number
 * @class_index: its class, whose record has come before
 * @first_value: the index in a sample's statuses of its first field
 * @first_word: the index in a sample's words of its first field
 * @path_offset: its path from the set's directory; empty for that directory itself
 */
struct revfs_schema_item {
	struct revfs_schema_record record;
	__aligned_u64 ino;
	__u32 class_index;
	__u32 first_value;
	__u32 first_word;
	__u32 path_offset;
};

/* revfs_sample.flags */
#define REVFS_SAMPLE_GAINED	0x1	/* a name has appeared since the set was opened */
#define REVFS_SAMPLE_LOST	0x2	/* something in the set has gone, or has been moved */

/* A status is 0, REVFS_STATUS_GONE or the read's errno. Unless it is 0, the value's words are 0. */
#define REVFS_STATUS_GONE	0xffff

/**
 * struct revfs_sample - the start of what a read of a set gives
 * @size: the size of the whole sample. With ENOBUFS this member alone is valid,
 *	and says what the buffer's size would have had to be.
 * @flags: REVFS_SAMPLE_GAINED and REVFS_SAMPLE_LOST: a new set would differ
 * @nr_failed: the number of statuses that are not 0
 * @words_offset: from here to the words, as __u64
 * @status_offset: from here to a status for each value, as __u16
 */
struct revfs_sample {
	__aligned_u64 size;
	__u32 flags;
	__u32 nr_failed;
	__aligned_u64 words_offset;
	__aligned_u64 status_offset;
};

/**
 * struct revfs_sample_items - the argument of REVFS_IOC_SAMPLE_ITEMS
 * @buf: the address of a buffer for the sample, aligned to 8 bytes
 * @size: its size
 * @first: the index of an item. Items are numbered from 0 as their records come.
 * @count: the number of items to sample, from that one on
 * @flags: must be 0
 * @reserved: must be 0
 *
 * This ioctl of a set is like its pread(), for only some items, and returns the sample's size.
 * The words and the statuses start with those of item @first. The sample's flags are 0.
 */
struct revfs_sample_items {
	__aligned_u64 buf;
	__aligned_u64 size;
	__u32 first;
	__u32 count;
	__u32 flags;
	__u32 reserved;
};

/*
 * Servers. A server is a descriptor through which a process answers the reads or
 * writes that programs make, in any view, of chosen files of a control tree.
 *
 * REVFS_IOC_OPEN_SERVER, on a directory of the control mount, gives the descriptor.
 * REVFS_IOC_SERVE on it chooses a file. Each read() of it gives one request, and
 * each write() is one reply. Requests may be answered in any order, by any thread.
 *
 * read() sleeps until there is a request, unless the descriptor has O_NONBLOCK. It
 * gives 0, and poll() gives POLLHUP, while the server has no file. A buffer of less
 * than REVFS_REQUEST_MAX bytes gets EINVAL.
 *
 * write() gets ENOENT if the request's caller has been killed. After any other
 * error the request still waits for a reply.
 *
 * REVFS_IOC_GIVE_BACK, which takes no argument, makes all the server's files plain again.
 * Use it before closing the descriptor. A close fails the server's requests with EIO, and
 * the reads or writes that it still serves go on failing so, until a REVFS_IOC_SERVE of any
 * server takes them over or gives their file back.
 */

/**
 * struct revfs_open_server - the argument of REVFS_IOC_OPEN_SERVER
 * @flags: must be 0
 * @reserved: must be 0
 */
struct revfs_open_server {
	__u32 flags;
	__u32 reserved;
};

/* revfs_serve.calls and revfs_request.type */
#define REVFS_CALL_READ		0x1
#define REVFS_CALL_WRITE	0x2

/**
 * struct revfs_serve - the argument of REVFS_IOC_SERVE
 * @fd: a regular file of the control mount, which the caller owns. O_PATH will do,
 *	and the descriptor may be closed afterwards.
 * @calls: whether to serve reads, writes or both; 0 gives the file back. Reads and writes
 *	may have different servers. Asking for what another server has gets EBUSY.
 * @cookie: any number, by which requests will name the file
 */
struct revfs_serve {
	__s32 fd;
	__u32 calls;
	__aligned_u64 cookie;
};

/* revfs_request.flags */
#define REVFS_REQUEST_BINARY	0x1	/* the file has the binary mark */

/* A buffer of this size holds any request, with its bytes. */
#define REVFS_REQUEST_MAX	8192

/**
 * struct revfs_request - one read or write that a program is waiting in
 * @id: for the reply
 * @cookie: the file's, from REVFS_IOC_SERVE
 * @offset: where in a binary file; 0 for text
 * @type: REVFS_CALL_READ or REVFS_CALL_WRITE
 * @flags: REVFS_REQUEST_BINARY
 * @len: for a write, the number of bytes written: at most 4096. For a read, the most
 *	bytes that the reply may have: what the program asked of a binary file, or
 *	REVFS_REPLY_MAX for the whole value of a text file.
 * @data_offset: for a write, from here to the bytes
 */
struct revfs_request {
	__aligned_u64 id;
	__aligned_u64 cookie;
	__aligned_u64 offset;
	__u32 type;
	__u32 flags;
	__u32 len;
	__u32 data_offset;
};

/* revfs_reply.flags */
#define REVFS_REPLY_KEEP	0x1	/* accept a write, but do not store it */

/* The most bytes that can follow a reply. */
#define REVFS_REPLY_MAX		65536

/**
 * struct revfs_reply - the answer to a request. The bytes of a successful read follow it.
 * @id: the request's
 * @error: 0, or the positive errno for the program. With 0, a write's bytes are
 *	stored before write() returns to either the server or the program. But what has
 *	been written on the control mount since the request was read stays: all of a text
 *	value, or those bytes of a binary file. A mapping's stores do not count.
 * @flags: REVFS_REPLY_KEEP
 */
struct revfs_reply {
	__aligned_u64 id;
	__u32 error;
	__u32 flags;
};

#define REVFS_IOC_TYPE		0xBF
#define REVFS_IOC_STATS		_IOR(REVFS_IOC_TYPE, 0x70, struct revfs_stats)
#define REVFS_IOC_BULK		_IOWR(REVFS_IOC_TYPE, 0x71, struct revfs_bulk)
#define REVFS_IOC_OPEN_SET	_IOW(REVFS_IOC_TYPE, 0x72, struct revfs_open_set)
#define REVFS_IOC_SET_SCHEMA	_IOWR(REVFS_IOC_TYPE, 0x73, struct revfs_get_schema)
#define REVFS_IOC_OPEN_SERVER	_IOW(REVFS_IOC_TYPE, 0x74, struct revfs_open_server)
#define REVFS_IOC_SERVE		_IOW(REVFS_IOC_TYPE, 0x75, struct revfs_serve)
#define REVFS_IOC_MOUNT_TYPE	_IO(REVFS_IOC_TYPE, 0x76)
#define REVFS_IOC_GIVE_BACK	_IO(REVFS_IOC_TYPE, 0x77)
#define REVFS_IOC_RENEW_SET	_IOW(REVFS_IOC_TYPE, 0x78, struct revfs_renew_set)
#define REVFS_IOC_SAMPLE_ITEMS	_IOW(REVFS_IOC_TYPE, 0x79, struct revfs_sample_items)

/* What REVFS_IOC_MOUNT_TYPE returns for a directory. */
#define REVFS_MOUNT_PROVIDER	0
#define REVFS_MOUNT_PRIVATE	1
#define REVFS_MOUNT_CONTROL	2
#define REVFS_MOUNT_VIEW	3

#endif /* _UAPI_LINUX_REVFS_H */
