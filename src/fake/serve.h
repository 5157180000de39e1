/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Served files: a process answers the reads or writes that a view's programs make.
 *
 * Such a program, the "client", queues a request and sleeps with no lock. The server's read()
 * takes the request, and its write() answers it. Either side may vanish at any time, so a
 * request is counted, and whoever takes it off the server's lists completes it.
 *
 * A server holds its tree's memory, but no mount and no node. A node is sure to
 * outlive its services, because its removal ends them.
 *
 * A server that ends without giving a file back leaves REVFS_ABANDONED there. Were the file
 * plain again, a test would go on past a crash, and the writes to be refused would succeed.
 *
 * All that is not constant here is under tree->serve_lock.
 */
#ifndef _REVFS_SERVE_H
#define _REVFS_SERVE_H

#include "fake/fake.h"

struct revfs_server {
	struct revfs_tree *tree;	/* constant; its root is held */
	struct user_namespace *user_ns;	/* constant: only clients inside it are served */
	struct list_head services;
	struct list_head queued;	/* the requests that it has not read, oldest first */
	struct rb_root taken;		/* the requests that it has read, by id */
	u64 last_id;
	wait_queue_head_t wait;
};

/* One server's claim to the reads, or to the writes, of one file. */
struct revfs_service {
	struct list_head entry;
	struct revfs_server *server;	/* constant, as are the next two */
	struct revfs_node *node;
	int direction;
	u64 cookie;
};

/* A request, from when its client makes it until it has been answered. */
struct revfs_pending {
	refcount_t ref;
	struct revfs_server *server;	/* NULL once it is on neither list */
	struct list_head queued;	/* empty once it has been taken */
	struct rb_node taken;
	struct hlist_node taken_write;	/* of a write that has been taken: on its file's list */
	unsigned long *overwritten;	/* of a write: see revfs_overwrite_taken() */
	struct revfs_node *node;	/* constant, and counted */
	struct revfs_observer *origin;	/* constant: the client's view. It may be gone. */
	struct completion answered;
	/* Written before @answered is completed: */
	int result;			/* 0 or an error */
	struct revfs_blob *value;	/* of a read; counted, and NULL if it is empty */
	/* What the server reads. Constant from when it is queued until it is answered. */
	struct revfs_request request;
	char data[];
};

/* The result of a request for a file that turns out to have no server. */
#define REVFS_NOT_SERVED	1

/* request.c */
int revfs_request_read(struct kiocb *iocb, struct iov_iter *to, struct revfs_node *node,
		       bool binary, size_t len, struct revfs_version *version);
int revfs_request_write(struct kiocb *iocb, struct iov_iter *from, struct revfs_node *node,
			bool binary, const char *buf, size_t len);
void revfs_pending_put(struct revfs_pending *pending);
void revfs_withdraw(struct revfs_pending *pending);
void revfs_fail_request(struct revfs_pending *pending, int err);
void revfs_overwrite_taken(struct revfs_node *node, loff_t start, loff_t end);

/* server.c */
void revfs_end_services(struct revfs_node *node);
long revfs_open_server(struct file *dir, void __user *arg, size_t size);

#endif /* _REVFS_SERVE_H */
