// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reader.h"
#include "signals.h"
#include "value.h"

#define SLICE_MS	100
#define REAP_MS		500

/* A request is a name, with its directory passed beside it. The value follows the reply. */
struct request {
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	struct {
		bool sparse;
		char name[NAME_MAX + 1];
	} file;
	struct iovec iov;
	struct msghdr header;
};

struct reply {
	size_t len;
	long error;
};

static void request_init(struct request *request)
{
	*request = (struct request){
		.iov = { &request->file, sizeof(request->file) },
		.header = {
			.msg_iov = &request->iov,
			.msg_iovlen = 1,
			.msg_control = request->control,
			.msg_controllen = sizeof(request->control),
		},
	};
}

static int send_request(int socket, int dir, const char *name, bool sparse)
{
	struct request request;
	struct cmsghdr *rights;

	request_init(&request);
	request.file.sparse = sparse;
	if (snprintf(request.file.name, sizeof(request.file.name), "%s", name) > NAME_MAX) {
		errno = ENAMETOOLONG;
		return -1;
	}
	rights = CMSG_FIRSTHDR(&request.header);
	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	rights->cmsg_len = CMSG_LEN(sizeof(dir));
	memcpy(CMSG_DATA(rights), &dir, sizeof(dir));
	return sendmsg(socket, &request.header, MSG_NOSIGNAL) < 0 ? -1 : 0;
}

/* The request's directory, or -1 if there are no more. */
static int receive_request(int socket, struct request *request)
{
	int dir = -1;

	request_init(request);
	if (recvmsg(socket, &request->header, MSG_WAITALL) == sizeof(request->file) &&
	    CMSG_FIRSTHDR(&request->header))
		memcpy(&dir, CMSG_DATA(CMSG_FIRSTHDR(&request->header)), sizeof(dir));
	return dir;
}

static int send_all(int socket, const void *bytes, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t sent = send(socket, bytes + done, len - done, MSG_NOSIGNAL);

		if (sent < 0)
			return -1;
		done += sent;
	}
	return 0;
}

static void serve(int socket, size_t limit)
{
	struct buffer value = { };
	struct request request;
	struct reply reply;
	int dir;

	while ((dir = receive_request(socket, &request)) >= 0) {
		reply.error = read_value(dir, request.file.name, request.file.sparse, limit,
					 &value);
		reply.len = reply.error ? 0 : value.len;
		close(dir);
		if (send_all(socket, &reply, sizeof(reply)) ||
		    send_all(socket, value.data, reply.len))
			return;
	}
}

/* A child that cannot be killed must keep no pipe open and no mount busy. */
static _Noreturn void run_child(int socket, size_t limit, pid_t parent)
{
	sigset_t all;

	sigfillset(&all);
	sigdelset(&all, SIGTSTP);
	sigprocmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent || chdir("/") || dup2(socket, STDIN_FILENO) < 0)
		_exit(EXIT_FAILURE);
	if (syscall(SYS_close_range, STDOUT_FILENO, ~0U, 0)) {
		for (int fd = STDOUT_FILENO; fd <= socket; fd++)
			close(fd);
	}
	serve(STDIN_FILENO, limit);
	_exit(EXIT_SUCCESS);
}

static int reader_start(struct reader *reader)
{
	pid_t parent = getpid(), child;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		return -1;
	/* Were it ignored, a child that died could give up its pid before kill() is called. */
	signal(SIGCHLD, SIG_DFL);
	child = fork();
	if (!child)
		run_child(ends[1], reader->limit, parent);
	close(ends[1]);
	if (child < 0) {
		close(ends[0]);
		return -1;
	}
	reader->pid = child;
	reader->socket = ends[0];
	return 0;
}

/* A child that does not die soon is left to init. */
void reader_stop(struct reader *reader)
{
	if (!reader->pid)
		return;
	kill(reader->pid, SIGKILL);
	close(reader->socket);
	for (int ms = 0; ms < REAP_MS && !waitpid(reader->pid, NULL, WNOHANG); ms++)
		usleep(1000);
	reader->pid = 0;
}

/* In slices: a signal just before poll() is soon noticed, and time spent stopped counts as one. */
static enum reader_result await_reply(const struct reader *reader)
{
	struct pollfd request = { .fd = reader->socket, .events = POLLIN };

	for (int left = reader->timeout_ms; left > 0; left -= SLICE_MS) {
		int ready = poll(&request, 1, left < SLICE_MS ? left : SLICE_MS);

		if (signals_pending()) {
			errno = EINTR;
			return READER_FAILED;
		}
		if (ready)
			return ready > 0 ? READER_DONE : READER_FAILED;
	}
	return READER_LATE;
}

static int receive_all(int socket, void *bytes, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t got = recv(socket, bytes + done, len - done, 0);

		if (!got)
			errno = ECONNRESET;
		if (got <= 0)
			return -1;
		done += got;
	}
	return 0;
}

enum reader_result reader_read(struct reader *reader, int dir, const char *name, bool sparse,
			       struct buffer *value, int *error)
{
	enum reader_result result;
	struct reply reply;

	if (!reader->timeout_ms) {
		*error = read_value(dir, name, sparse, reader->limit, value);
		return READER_DONE;
	}
	value->len = 0;
	if ((!reader->pid && reader_start(reader)) ||
	    send_request(reader->socket, dir, name, sparse))
		return READER_FAILED;
	result = await_reply(reader);
	if (result == READER_LATE)
		reader_stop(reader);
	if (result != READER_DONE)
		return result;
	if (receive_all(reader->socket, &reply, sizeof(reply)) ||
	    receive_all(reader->socket, buffer_reserve(value, reply.len), reply.len))
		return READER_FAILED;
	value->len = reply.len;
	*error = reply.error;
	return READER_DONE;
}
