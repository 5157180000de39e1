// SPDX-License-Identifier: GPL-2.0
/* revfsctl serve: one loop takes requests and watches the handlers that are answering them. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/mount.h"
#include "lib/output.h"
#include "lib/signals.h"
#include "commands.h"
#include "serve.h"

struct server {
	const struct options *options;
	char **files;		/* a request's cookie is an index into these */
	int fd;
	dev_t device;		/* the control mount's */
	bool has_files;
	struct losses losses;	/* its paths are in the order of @files */
	int signals, signal;	/* a signalfd, and the signal that is to end the server */
	struct handler *handlers;
	size_t nr_handlers;
};

/* Ask the directory that really holds the file: @path may end in a symlink. */
static int open_server(struct server *server, const char *path)
{
	char *real = realpath(path, NULL);
	int dir = real ? open(dirname(real), O_RDONLY | O_DIRECTORY) : -1, type, err = 0;

	if (dir < 0) {
		report(path, NULL, "%m");
		free(real);
		return -1;
	}
	type = mount_type(dir);
	if (type != REVFS_MOUNT_CONTROL) {
		err = report(path, NULL, "%s", type != REVFS_MOUNT_VIEW ? "not on a control mount" :
			     "in a view; name the file on its control mount");
	} else if (server->fd >= 0) {
		err = report(path, NULL, "not on the same control mount as the first file");
	} else {
		server->fd = ioctl(dir, REVFS_IOC_OPEN_SERVER, &(struct revfs_open_server){ });
		if (server->fd < 0 || fcntl(server->fd, F_SETFD, FD_CLOEXEC) ||
		    fcntl(server->fd, F_SETFL, O_NONBLOCK))
			err = report(path, NULL, "%m");
	}
	close(dir);
	free(real);
	return err;
}

static int take_over(struct server *server, const char *path, struct revfs_serve *serve)
{
	struct stat stat;

	if (fstat(serve->fd, &stat))
		return report(path, NULL, "%m");
	if (!S_ISREG(stat.st_mode))
		return report(path, NULL, "not a regular file");
	if ((server->fd < 0 || stat.st_dev != server->device) && open_server(server, path))
		return -1;
	server->device = stat.st_dev;
	losses_add(&server->losses, path, &stat);
	if (!ioctl(server->fd, REVFS_IOC_SERVE, serve))
		return 0;
	if (errno == EPERM)
		return report(path, NULL, "only its owner may serve it");
	return report(path, NULL, "%s", errno == EBUSY ? "another server has it" : strerror(errno));
}

/* With --give-back, .calls is 0, which asks the kernel to make the files plain again. */
static int take_over_files(struct server *server)
{
	struct revfs_serve serve = {
		.calls = (server->options->read ? REVFS_CALL_READ : 0) |
			 (server->options->write ? REVFS_CALL_WRITE : 0),
	};
	int err = 0;

	for (; !err && server->files[serve.cookie]; serve.cookie++) {
		const char *path = server->files[serve.cookie];

		serve.fd = open(path, O_PATH);
		if (serve.fd < 0)
			return report(path, NULL, "%m");
		err = take_over(server, path, &serve);
		close(serve.fd);
	}
	return err;
}

static int open_signalfd(struct server *server)
{
	sigset_t set;

	signals_block(&set, NULL);
	server->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return server->signals < 0 ? report(NULL, NULL, "signalfd: %m") : 0;
}

static int take_request(struct server *server)
{
	union {
		struct revfs_request request;
		char bytes[REVFS_REQUEST_MAX];
	} buffer;
	const struct revfs_request *request = &buffer.request;
	const struct options *options = server->options;
	ssize_t len = read(server->fd, &buffer, sizeof(buffer));

	if (len < 0)
		return errno == EAGAIN ? 0 : report(NULL, NULL, "reading a request: %m");
	server->has_files = len;
	if (!len)
		return 0;
	server->losses.paths[request->cookie].nr_calls++;
	server->handlers = resize(server->handlers,
				  (server->nr_handlers + 1) * sizeof(*server->handlers));
	handler_start(&server->handlers[server->nr_handlers++], request,
		      request->type == REVFS_CALL_READ ? options->read : options->write,
		      server->files[request->cookie]);
	return 0;
}

static void take_signals(struct server *server)
{
	struct signalfd_siginfo info;

	while (read(server->signals, &info, sizeof(info)) > 0) {
		/* SIGPIPE only means that whoever waited for "ready" has stopped reading. */
		if (info.ssi_signo != SIGCHLD && info.ssi_signo != SIGPIPE)
			server->signal = info.ssi_signo;
	}
}

static void advance_handlers(struct server *server)
{
	for (size_t i = server->nr_handlers; i--;) {
		struct handler *handler = &server->handlers[i];
		struct served_path *served = &server->losses.paths[handler->request.cookie];

		if (!handler_advance(handler, server->fd))
			continue;
		/* Check before nr_calls drops, since a command may remove its own file. */
		losses_check(&server->losses, served);
		served->nr_calls--;
		*handler = server->handlers[--server->nr_handlers];
	}
}

/* Sleep until there is a request, a signal, a change of names, or output from a handler. */
static int await_work(const struct server *server)
{
	struct pollfd *fds = allocate(server->nr_handlers + 3, sizeof(*fds));
	size_t count = 0;
	int err = 0;

	fds[count++] = (struct pollfd){ .fd = server->signals, .events = POLLIN };
	fds[count++] = (struct pollfd){ .fd = server->losses.inotify, .events = POLLIN };
	if (server->has_files)
		fds[count++] = (struct pollfd){ .fd = server->fd, .events = POLLIN };
	for (size_t i = 0; i < server->nr_handlers; i++) {
		if (server->handlers[i].output >= 0)
			fds[count++] = (struct pollfd){ server->handlers[i].output, POLLIN, 0 };
	}
	if (poll(fds, count, -1) < 0 && errno != EINTR)
		err = report(NULL, NULL, "poll: %m");
	free(fds);
	return err;
}

/* Run until a signal comes, or the last file has been removed and its calls are answered. */
static int answer_calls(struct server *server)
{
	while (!server->signal && (server->has_files || server->nr_handlers)) {
		if (await_work(server) || (server->has_files && take_request(server)))
			return -1;
		take_signals(server);
		advance_handlers(server);
		if (losses_take_events(&server->losses))
			losses_check_all(&server->losses);
	}
	losses_check_all(&server->losses);
	return 0;
}

static int start(struct server *server)
{
	if (open_signalfd(server) || take_over_files(server))
		return -1;
	losses_watch(&server->losses);
	return puts("ready") < 0 || fflush(stdout) ? -1 : 0;
}

/* Without this, the calls of a server that has ended go on failing with EIO. */
static void give_back(const struct server *server)
{
	if (server->fd >= 0)
		ioctl(server->fd, REVFS_IOC_GIVE_BACK);
}

int cmd_serve(char **operands, const struct options *options)
{
	struct server server = {
		.options = options, .files = operands, .fd = -1, .has_files = true
	};
	int err;

	if (options->give_back)
		return take_over_files(&server);
	if (start(&server)) {
		give_back(&server);
		return -1;
	}
	err = answer_calls(&server);
	if (server.signal == SIGHUP || server.signal == SIGINT || server.signal == SIGTERM)
		give_back(&server);
	for (size_t i = 0; i < server.nr_handlers; i++)
		handler_cancel(&server.handlers[i]);
	free(server.handlers);
	free(server.losses.paths);
	if (server.signal)
		signals_die_of(server.signal);
	return err || server.losses.any_replaced ? -1 : 0;
}
