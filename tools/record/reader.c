// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/signals.h"
#include "privacy.h"
#include "reader.h"

#define SLICE_MS	100
#define REAP_MS		500

/* What the child is sent: a job, and a descriptor of its directory. */
struct message {
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	struct iovec iov;
	struct msghdr header;
};

/* What the child sends back. The @len bytes that it read follow. */
struct reply {
	struct read_job job;
	size_t len;
};

static void message_init(struct message *message, struct read_job *job)
{
	*message = (struct message){
		.iov = { job, sizeof(*job) },
		.header = {
			.msg_iov = &message->iov,
			.msg_iovlen = 1,
			.msg_control = message->control,
			.msg_controllen = sizeof(message->control),
		},
	};
}

static int send_job(int socket, int dir, struct read_job *job)
{
	struct message message;
	struct cmsghdr *rights;

	message_init(&message, job);
	rights = CMSG_FIRSTHDR(&message.header);
	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	rights->cmsg_len = CMSG_LEN(sizeof(dir));
	memcpy(CMSG_DATA(rights), &dir, sizeof(dir));
	return sendmsg(socket, &message.header, MSG_NOSIGNAL) < 0 ? -1 : 0;
}

/* Returns the job's directory, or -1 if there are no more jobs. */
static int receive_job(int socket, struct read_job *job)
{
	struct message message;
	int dir = -1;

	message_init(&message, job);
	if (recvmsg(socket, &message.header, MSG_WAITALL) == sizeof(*job) &&
	    CMSG_FIRSTHDR(&message.header))
		memcpy(&dir, CMSG_DATA(CMSG_FIRSTHDR(&message.header)), sizeof(dir));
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

static void do_jobs(int socket)
{
	struct buffer bytes = { };
	struct reply reply;
	int dir;

	while ((dir = receive_job(socket, &reply.job)) >= 0) {
		reply.job.error = reply.job.read(dir, &reply.job, &bytes);
		reply.len = reply.job.error ? 0 : bytes.len;
		close(dir);
		if (send_all(socket, &reply, sizeof(reply)) ||
		    send_all(socket, bytes.data, reply.len))
			return;
	}
}

/* The child may get stuck for ever, so it must hold no pipe open and keep no mount busy. */
static _Noreturn void run_child(const struct reader *reader, int socket, pid_t parent)
{
	sigset_t all;

	sigfillset(&all);
	sigdelset(&all, SIGTSTP);
	sigprocmask(SIG_BLOCK, &all, NULL);
	if (reader->unprivileged && drop_capabilities())
		_exit(EXIT_FAILURE);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent || chdir("/") || dup2(socket, STDIN_FILENO) < 0)
		_exit(EXIT_FAILURE);
	if (syscall(SYS_close_range, STDOUT_FILENO, ~0U, 0)) {
		for (int fd = STDOUT_FILENO; fd <= socket; fd++)
			close(fd);
	}
	do_jobs(STDIN_FILENO);
	_exit(EXIT_SUCCESS);
}

static int reader_start(struct reader *reader)
{
	pid_t parent = getpid(), child;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		return -1;
	/* While SIGCHLD is ignored, a dead child's pid could be reused before it is killed. */
	signal(SIGCHLD, SIG_DFL);
	child = fork();
	if (!child)
		run_child(reader, ends[1], parent);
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

/*
 * Wait in short slices. A signal that comes just before poll() is then noticed soon, and any
 * time that revfsctl spends stopped uses up only one slice.
 */
static enum reader_result await_reply(const struct reader *reader)
{
	struct pollfd message = { .fd = reader->socket, .events = POLLIN };

	for (int left = reader->timeout_ms; left > 0; left -= SLICE_MS) {
		int ready = poll(&message, 1, left < SLICE_MS ? left : SLICE_MS);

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

enum reader_result reader_read(struct reader *reader, int dir, struct read_job *job,
			       struct buffer *bytes)
{
	enum reader_result result;
	struct reply reply;

	if (!reader->timeout_ms) {
		job->error = job->read(dir, job, bytes);
		return READER_DONE;
	}
	bytes->len = 0;
	if ((!reader->pid && reader_start(reader)) || send_job(reader->socket, dir, job))
		return READER_FAILED;
	result = await_reply(reader);
	if (result == READER_LATE)
		reader_stop(reader);
	if (result != READER_DONE)
		return result;
	if (receive_all(reader->socket, &reply, sizeof(reply)) ||
	    receive_all(reader->socket, buffer_reserve(bytes, reply.len), reply.len))
		return READER_FAILED;
	bytes->len = reply.len;
	*job = reply.job;
	return READER_DONE;
}
