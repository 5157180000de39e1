// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "handler.h"
#include "report.h"

static int export_number(const char *name, unsigned long long number)
{
	char text[24];

	sprintf(text, "%llu", number);
	return setenv(name, text, 1);
}

/* The path is an argument, so that no character of it can mean anything to the shell. */
static int spawn_shell(struct handler *handler, const char *command, int input, int output)
{
	char *const argv[] = { "sh", "-c", (char *)command, "sh", (char *)handler->path, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t signals;
	int error;

	sigemptyset(&signals);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigaddset(&signals, SIGPIPE);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
				 POSIX_SPAWN_SETPGROUP);
	posix_spawn_file_actions_init(&actions);
	error = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) ?:
		posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ?:
		posix_spawn(&handler->pid, "/bin/sh", &actions, &attributes, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	errno = error;
	return error ? -1 : 0;
}

/* A pipe that holds a write's bytes and then ends. They are at most a page, which always fits. */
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

static int spawn_reader(struct handler *handler, const char *command, int input)
{
	int ends[2], err;

	if (pipe2(ends, O_CLOEXEC))
		return -1;
	handler->output = ends[0];
	err = fcntl(ends[0], F_SETFL, O_NONBLOCK) ?: spawn_shell(handler, command, input, ends[1]);
	close(ends[1]);
	return err;
}

void handler_start(struct handler *handler, const struct revfs_request *request,
		   const char *command, const char *path)
{
	int input = open_input(request), err;

	*handler = (struct handler){ .path = path, .request = *request, .output = -1 };
	buffer_add(&handler->reply, &(struct revfs_reply){ .id = request->id },
		   sizeof(struct revfs_reply));
	if (input < 0 || export_number("REVFS_OFFSET", request->offset))
		err = -1;
	else if (request->type == REVFS_CALL_READ)
		err = spawn_reader(handler, command, input);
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

/* A binary value may be huge or endless. The margin lets a command with a small one finish. */
static bool printed_enough(const struct handler *handler)
{
	return handler->printed > handler->request.offset + handler->request.len + REVFS_REPLY_MAX;
}

static bool ended_by_sigpipe(int status)
{
	return WIFEXITED(status) ? WEXITSTATUS(status) == 128 + SIGPIPE :
				   WTERMSIG(status) == SIGPIPE;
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
	from = from > start ? from : start;
	to = to < handler->printed ? to : handler->printed;
	if (from < to)
		buffer_add(&handler->reply, bytes + (from - start), to - from);
	if (printed_too_much(handler) || printed_enough(handler))
		close_output(handler);
}

static int errno_of(const struct handler *handler, int status)
{
	int error = EIO;

	if (printed_too_much(handler)) {
		report(handler->path, NULL, "the command printed more than %u bytes",
		       handler->request.len);
		error = EFBIG;
	} else if (printed_enough(handler) && ended_by_sigpipe(status)) {
		error = 0;
	} else if (WIFEXITED(status) && WEXITSTATUS(status) <= EHWPOISON) {
		error = WEXITSTATUS(status);
	} else if (WIFEXITED(status)) {
		report(handler->path, NULL, "the command's status %d is no errno",
		       WEXITSTATUS(status));
	} else {
		report(handler->path, NULL, "the command was ended by signal %d", WTERMSIG(status));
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
