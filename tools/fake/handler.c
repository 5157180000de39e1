// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/output.h"
#include "lib/walk.h"
#include "commands.h"
#include "serve.h"

/* Runs in the child. First undo revfsctl's own signal settings and limit on open files. */
static _Noreturn void exec_shell(const char *command, const char *path, int input, int output)
{
	sigset_t none;

	sigemptyset(&none);
	signal(SIGPIPE, SIG_DFL);
	sigprocmask(SIG_SETMASK, &none, NULL);
	restore_file_limit();
	/* The path is an argument, so that no character of it can mean anything to the shell. */
	if (!setpgid(0, 0) && dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0)
		execl("/bin/sh", "sh", "-c", command, "sh", path, NULL);
	report("/bin/sh", NULL, "%m");
	_exit(EXIT_CANNOT_RUN);
}

static int spawn_shell(struct handler *handler, const char *command, int input, int output)
{
	handler->pid = fork();
	if (handler->pid < 0)
		return -1;
	if (!handler->pid)
		exec_shell(command, handler->path, input, output);
	/* The parent sets the group too, or handler_cancel() could come before the child has. */
	setpgid(handler->pid, handler->pid);
	return 0;
}

/* Returns a pipe that holds the bytes of a write. They are at most a page, which always fits. */
static int open_input(const struct revfs_request *request)
{
	size_t len = request->type == REVFS_CALL_WRITE ? request->len : 0;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return -1;
	if (len && write(ends[1], (const char *)request + request->data_offset, len) < 0) {
		close(ends[0]);
		ends[0] = -1;
	}
	close(ends[1]);
	return ends[0];
}

static int spawn_for_read(struct handler *handler, const char *command, int input)
{
	int ends[2], err;

	if (pipe2(ends, O_CLOEXEC))
		return -1;
	handler->output = ends[0];
	err = fcntl(ends[0], F_SETFL, O_NONBLOCK);
	if (!err)
		err = spawn_shell(handler, command, input, ends[1]);
	close(ends[1]);
	return err;
}

void handler_start(struct handler *handler, const struct revfs_request *request,
		   const char *command, const char *path)
{
	int input = open_input(request), err;
	char offset[24];

	sprintf(offset, "%llu", (unsigned long long)request->offset);
	*handler = (struct handler){ .path = path, .request = *request, .output = -1 };
	buffer_add(&handler->reply, &(struct revfs_reply){ .id = request->id },
		   sizeof(struct revfs_reply));
	if (input < 0 || setenv("REVFS_OFFSET", offset, 1))
		err = -1;
	else if (request->type == REVFS_CALL_READ)
		err = spawn_for_read(handler, command, input);
	else	/* Whoever waited for "ready" may have closed standard output since. */
		err = spawn_shell(handler, command, input, STDERR_FILENO);
	if (err) {
		report(path, NULL, "cannot run the command: %m");
		handler->pid = 0;
	}
	if (input >= 0)
		close(input);
}

static void close_output(struct handler *handler)
{
	if (handler->output >= 0)
		close(handler->output);
	handler->output = -1;
}

static bool printed_too_much(const struct handler *handler)
{
	return !(handler->request.flags & REVFS_REQUEST_BINARY) &&
	       handler->printed > handler->request.len;
}

/* Stop reading a binary value, which may be endless, some way past the part that was asked for. */
static bool printed_enough(const struct handler *handler)
{
	return handler->printed > handler->request.offset + handler->request.len + REVFS_REPLY_MAX;
}

/* The signal that ended the shell or its last command, or 0. */
static int ending_signal(int status)
{
	int number = WIFEXITED(status) ? WEXITSTATUS(status) - EXIT_SIGNALLED : WTERMSIG(status);

	return number > 0 && number < NSIG ? number : 0;
}

/* The command prints the whole value. Keep the part that the request is for. */
static void take_output(struct handler *handler)
{
	unsigned long long from = handler->request.offset, to = from + handler->request.len;
	unsigned long long start = handler->printed;
	char bytes[16384];
	ssize_t len = read(handler->output, bytes, sizeof(bytes));

	if (len <= 0) {
		if (!len || errno != EAGAIN)
			close_output(handler);
		return;
	}
	handler->printed += len;
	from = MAX(from, start);
	to = MIN(to, handler->printed);
	if (from < to)
		buffer_add(&handler->reply, bytes + (from - start), to - from);
	if (printed_too_much(handler) || printed_enough(handler))
		close_output(handler);
}

/* The error, or 0, to answer the call with, given the shell's @status from waitpid(). */
static int errno_of(const struct handler *handler, int status)
{
	const char *path = handler->path;
	int error = EIO;

	if (printed_too_much(handler)) {
		report(path, NULL, "the command printed more than %u bytes", handler->request.len);
		error = EFBIG;
	} else if (printed_enough(handler) && ending_signal(status) == SIGPIPE) {
		error = 0;
	} else if (WIFEXITED(status) && WEXITSTATUS(status) < EXIT_CANNOT_RUN) {
		error = WEXITSTATUS(status);
	} else if (ending_signal(status)) {
		report(path, NULL, "the command was ended by signal %d", ending_signal(status));
	} else if (WEXITSTATUS(status) == EXIT_NOT_FOUND) {
		report(path, NULL, "the command was not found");
	} else if (WEXITSTATUS(status) == EXIT_CANNOT_RUN) {
		report(path, NULL, "the command could not be run");
	} else {
		report(path, NULL, "the command's status %d is no errno", WEXITSTATUS(status));
	}
	return error;
}

/* ENOENT means that the caller has been killed. After any other error it is still waiting. */
static void send_reply(struct handler *handler, int server, int error)
{
	struct revfs_reply *reply = (struct revfs_reply *)handler->reply.data;
	size_t len = error ? sizeof(*reply) : handler->reply.len;

	reply->error = error;
	if (write(server, reply, len) >= 0 || errno == ENOENT)
		return;
	report(handler->path, NULL, "cannot reply: %m");
	if (!error)
		send_reply(handler, server, EIO);
}

bool handler_advance(struct handler *handler, int server)
{
	int status;

	if (handler->output >= 0 && handler->pid)
		take_output(handler);
	if (handler->pid && (handler->output >= 0 || waitpid(handler->pid, &status, WNOHANG) <= 0))
		return false;
	send_reply(handler, server, handler->pid ? errno_of(handler, status) : EIO);
	close_output(handler);
	free(handler->reply.data);
	return true;
}

void handler_cancel(struct handler *handler)
{
	if (handler->pid)
		kill(-handler->pid, SIGTERM);
	close_output(handler);
	free(handler->reply.data);
}
