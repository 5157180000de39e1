// SPDX-License-Identifier: GPL-2.0
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "async.h"

struct queue {
	const struct queue_ops *ops;
	aio_context_t aio;
	int ring_fd;
	struct io_uring_params params;
	char *rings;		/* both, in one mapping */
	size_t rings_size;
	struct io_uring_sqe *sqes;
};

struct queue_ops {
	const char *name;
	void (*open)(struct queue *queue);
	void (*close)(struct queue *queue);
	void (*submit)(struct queue *queue, struct request *requests, int count);
	void (*reap)(struct queue *queue);	/* whatever has completed, without waiting */
	__u8 sqe_flags;
};

static void complete(struct request *request, long result)
{
	CHECK(!request->done);
	request->done = true;
	request->result = result;
}

#define RING(queue, member) ((__u32 *)((queue)->rings + (queue)->params.member))
#define SQES_SIZE (QUEUE_DEPTH * sizeof(struct io_uring_sqe))

static void *uring_map(struct queue *queue, size_t size, off_t offset)
{
	void *map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, queue->ring_fd, offset);

	CHECK(map != MAP_FAILED);
	return map;
}

static void uring_open(struct queue *queue)
{
	struct io_uring_params *params = &queue->params;

	queue->ring_fd = OK(syscall(SYS_io_uring_setup, QUEUE_DEPTH, params));
	CHECK(params->features & IORING_FEAT_SINGLE_MMAP);
	/* The array of the submission ring follows the completions. */
	CHECK(params->sq_off.array > params->cq_off.cqes);
	queue->rings_size = params->sq_off.array + QUEUE_DEPTH * sizeof(__u32);
	queue->rings = uring_map(queue, queue->rings_size, IORING_OFF_SQ_RING);
	queue->sqes = uring_map(queue, SQES_SIZE, IORING_OFF_SQES);
}

static void uring_close(struct queue *queue)
{
	OK(munmap(queue->rings, queue->rings_size));
	OK(munmap(queue->sqes, SQES_SIZE));
	OK(close(queue->ring_fd));
}

static void uring_submit(struct queue *queue, struct request *requests, int count)
{
	static const __u8 opcodes[] = { IORING_OP_READ, IORING_OP_WRITE, IORING_OP_POLL_ADD };
	__u32 tail = *RING(queue, sq_off.tail);

	for (struct request *request = requests; request < requests + count; request++) {
		__u32 slot = tail++ % QUEUE_DEPTH;

		queue->sqes[slot] = (struct io_uring_sqe){
			.opcode = opcodes[request->op],
			.flags = queue->ops->sqe_flags,
			.fd = request->fd,
			.off = request->pos,
			.addr = (uintptr_t)request->buf,
			.len = request->len,
			.poll32_events = request->events,
			.user_data = (uintptr_t)request,
		};
		RING(queue, sq_off.array)[slot] = slot;
	}
	__atomic_store_n(RING(queue, sq_off.tail), tail, __ATOMIC_RELEASE);
	CHECK_EQ(syscall(SYS_io_uring_enter, queue->ring_fd, count, 0, 0, NULL, 0), count);
}

static void uring_reap(struct queue *queue)
{
	const struct io_uring_cqe *cqes = (void *)RING(queue, cq_off.cqes);
	__u32 head = *RING(queue, cq_off.head);

	while (head != __atomic_load_n(RING(queue, cq_off.tail), __ATOMIC_ACQUIRE)) {
		const struct io_uring_cqe *cqe = &cqes[head++ % queue->params.cq_entries];

		complete((void *)(uintptr_t)cqe->user_data, cqe->res);
	}
	__atomic_store_n(RING(queue, cq_off.head), head, __ATOMIC_RELEASE);
}

static void aio_open(struct queue *queue)
{
	OK(syscall(SYS_io_setup, QUEUE_DEPTH, &queue->aio));
}

static void aio_close(struct queue *queue)
{
	OK(syscall(SYS_io_destroy, queue->aio));
}

static void aio_submit(struct queue *queue, struct request *requests, int count)
{
	static const __u16 opcodes[] = { IOCB_CMD_PREAD, IOCB_CMD_PWRITE, IOCB_CMD_POLL };
	struct iocb iocbs[QUEUE_DEPTH], *list[QUEUE_DEPTH];
	long taken;

	for (int i = 0; i < count; i++) {
		struct request *request = &requests[i];

		iocbs[i] = (struct iocb){
			.aio_data = (uintptr_t)request,
			.aio_lio_opcode = opcodes[request->op],
			.aio_fildes = request->fd,
			.aio_buf = request->buf ? (uintptr_t)request->buf : (__u16)request->events,
			.aio_nbytes = request->len,
			.aio_offset = request->pos,
		};
		list[i] = &iocbs[i];
	}
	taken = syscall(SYS_io_submit, queue->aio, count, list);
	/* A request that is refused has no completion. */
	if (taken < 0 && count == 1)
		complete(requests, -errno);
	else
		CHECK_EQ(taken, count);
}

static void aio_reap(struct queue *queue)
{
	struct io_event events[QUEUE_DEPTH];
	struct timespec no_wait = { };
	int count = OK(TEMP_FAILURE_RETRY(syscall(SYS_io_getevents, queue->aio, 0, QUEUE_DEPTH,
						  events, &no_wait)));

	for (int i = 0; i < count; i++)
		complete((void *)(uintptr_t)events[i].data, events[i].res);
}

static const struct queue_ops engines[ENGINES] = {
	[ENGINE_URING] = { "io_uring", uring_open, uring_close, uring_submit, uring_reap, 0 },
	[ENGINE_URING_WORKER] = { "io_uring's workers", uring_open, uring_close, uring_submit,
				  uring_reap, IOSQE_ASYNC },
	[ENGINE_AIO] = { "AIO", aio_open, aio_close, aio_submit, aio_reap, 0 },
};

struct queue *queue_open(enum engine engine)
{
	struct queue *queue = calloc(1, sizeof(*queue));

	queue->ops = &engines[engine];
	context("%s", queue->ops->name);
	queue->ops->open(queue);
	return queue;
}

void queue_close(struct queue *queue)
{
	queue->ops->close(queue);
	free(queue);
}

void queue_submit(struct queue *queue, struct request *requests, int count)
{
	CHECK(count <= QUEUE_DEPTH);
	for (int i = 0; i < count; i++)
		requests[i].done = false;
	queue->ops->submit(queue, requests, count);
}

static bool is_done(struct queue *queue, struct request *request)
{
	queue->ops->reap(queue);
	return request->done;
}

bool queue_is_pending(struct queue *queue, struct request *request)
{
	usleep(50000);
	return !is_done(queue, request);
}

long queue_await(struct queue *queue, struct request *request)
{
	EVENTUALLY(is_done(queue, request));
	return request->result;
}

long queue_run(struct queue *queue, struct request *request)
{
	queue_submit(queue, request, 1);
	return queue_await(queue, request);
}
