/* SPDX-License-Identifier: GPL-2.0 */
/* A client of io_uring and of AIO behind one interface, made of raw system calls. */
#ifndef SELFTESTS_ASYNC_H
#define SELFTESTS_ASYNC_H

#include "harness.h"

#define QUEUE_DEPTH 16

enum engine {
	ENGINE_URING,		/* the kernel chooses who runs a request */
	ENGINE_URING_WORKER,	/* IOSQE_ASYNC: always a worker thread */
	ENGINE_AIO,		/* reads and writes run inside io_submit() */
	ENGINES,
};

struct request {
	enum { REQUEST_READ, REQUEST_WRITE, REQUEST_POLL } op;
	int fd;
	void *buf;
	size_t len;
	off_t pos;
	short events;		/* for a poll */
	bool done;
	long result;		/* a count, the events of a poll, or a negative errno */
};

struct queue;

/* It also names the engine as the context of any failure. */
struct queue *queue_open(enum engine engine);
void queue_close(struct queue *queue);		/* cancels what is in flight */
/* In one system call, which may block for as long as the requests do. */
void queue_submit(struct queue *queue, struct request *requests, int count);
bool queue_is_pending(struct queue *queue, struct request *request);	/* still, a little later */
long queue_await(struct queue *queue, struct request *request);		/* gives the result */
long queue_run(struct queue *queue, struct request *request);		/* submit and await */

#endif /* SELFTESTS_ASYNC_H */
