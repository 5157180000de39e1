// SPDX-License-Identifier: GPL-2.0
/*
 * The keeper is the server of every uevent, and turns a write to one into an event. It also serves
 * the file REQUESTS, to which the commands in hotplug.c write one of these:
 *
 *   check		fails if events cannot be sent
 *   plugged PATH	plug has made this device
 *   unplug PATH
 *   reset
 *   ACTION PATH	send an event
 *
 * It uses only the control mount, where nothing waits for a server, and so never waits for itself.
 */
#include <ctype.h>
#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/files.h"
#include "commands.h"
#include "keeper.h"

#define UUID_PATTERN "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"

bool is_action(const char *word)
{
	static const char *const actions[] = {
		"add", "remove", "change", "move", "online", "offline", "bind", "unbind", NULL
	};

	return is_one_of(word, actions);
}

const char *request_failure(int error)
{
	switch (error) {
	case NO_EVENTS:
		return "no event can be sent under run --network, since the real udevd would"
		       " hear it";
	case NO_DEVICE:
		return "not a device: it has no file uevent";
	case NO_SUBSYSTEM:
		return "the device has no link \"subsystem\", which an event needs";
	case EMSGSIZE:
		return "its uevent is too long for an event, which holds 2 KiB";
	case IS_PINNED:
		return "something that --keep names is in the device";
	}
	return strerror(error);
}

static struct known_path *know(struct keeper *keeper, const char *path)
{
	struct known_path **found = tfind(&path, &keeper->paths, compare_first_strings), *known;

	if (found)
		return *found;
	known = allocate(1, sizeof(*known) + strlen(path) + 1);
	known->path = strcpy((char *)(known + 1), path);
	if (!tsearch(known, &keeper->paths, compare_first_strings))
		out_of_memory();
	return known;
}

/* Returns 0, or -1 and errno. */
static int serve(const struct keeper *keeper, const char *path, const struct known_path *cookie)
{
	struct revfs_serve serve = {
		.fd = open_in_tree(keeper->machine->control, path, O_PATH | O_NOFOLLOW),
		.calls = REVFS_CALL_WRITE,
		.cookie = (uintptr_t)cookie,
	};

	if (serve.fd < 0)
		return -1;
	return close_and_return(serve.fd, ioctl(keeper->server, REVFS_IOC_SERVE, &serve));
}

/* A uevent that the test has made, and serves by itself, stays the test's. */
static int serve_uevent(struct keeper *keeper, const char *path)
{
	char *uevent = format("%s/uevent", path);
	int err = serve(keeper, uevent, know(keeper, path)) && errno != EBUSY ? errno : 0;

	free(uevent);
	return err;
}

static int send_event(struct keeper *keeper, const char *action, const char *path,
		      const char *extra, bool then_serve)
{
	struct live_device device;
	int err = live_device_read(keeper->machine, path, &device);

	if (err)
		return err;
	if (then_serve)
		err = serve_uevent(keeper, path);
	if (!err)
		err = live_device_register(keeper->machine, &device);
	if (!err)
		err = events_send(&keeper->events, &device, action, extra);
	live_device_free(&device);
	return err;
}

int keeper_announce(struct keeper *keeper, const char *action, const char *path)
{
	return send_event(keeper, action, path, "", true);
}

static bool is_uuid(const char *text)
{
	for (const char *pattern = UUID_PATTERN; *pattern; pattern++, text++) {
		if (*pattern == '-' ? *text != '-' : !isxdigit((unsigned char)*text))
			return false;
	}
	return !*text;
}

static bool is_argument(const char *text)
{
	int len = 0;

	return sscanf(text, "%*[A-Za-z0-9]=%*[A-Za-z0-9]%n", &len) == 0 && len && !text[len];
}

/* sysfs takes "ACTION [UUID [KEY=VALUE]...]". Turn all after the action into properties. */
static bool parse_arguments(char *text, struct buffer *extra)
{
	const char *word = strsep(&text, " ");

	if (word && !is_uuid(word))
		return false;
	buffer_printf(extra, "SYNTH_UUID=%s\n", word ?: "0");
	while ((word = strsep(&text, " "))) {
		if (!is_argument(word))
			return false;
		buffer_printf(extra, "SYNTH_ARG_%s\n", word);
	}
	return true;
}

static int take_uevent(struct keeper *keeper, const char *path, char *text)
{
	const char *action = strsep(&text, " ");
	struct buffer extra = { };
	int err = EINVAL;

	if (is_action(action) && parse_arguments(text, &extra))
		err = send_event(keeper, action, path, buffer_string(&extra), false);
	free(extra.data);
	/* The writer gets only an errno. */
	if (err == NO_EVENTS || err == EMSGSIZE)
		report(path, "uevent", "%s", request_failure(err));
	return err == NO_SUBSYSTEM ? 0 : err;
}

static int take_plugged(struct keeper *keeper, const char *path)
{
	int err = keeper_announce(keeper, "add", path);

	if (!err || err == NO_SUBSYSTEM || err == EMSGSIZE)
		know(keeper, path)->plugged = true;
	return err;
}

static int take_request(struct keeper *keeper, char *path)
{
	const struct node *root = &keeper->machine->recording.root;
	const char *verb = strsep(&path, " ");
	int err;

	if (!strcmp(verb, "reset"))
		return reset_machine(keeper);
	if (keeper->events.socket < 0)
		return NO_EVENTS;
	if (!path)
		return strcmp(verb, "check") ? EINVAL : 0;
	/* A test may also make a device by hand, and announce it. */
	if (!strcmp(verb, "add") && !node_text(node_find(root, path), "uevent"))
		return take_plugged(keeper, path);
	if (!strcmp(verb, "plugged")) {
		err = take_plugged(keeper, path);
		return err == NO_SUBSYSTEM ? 0 : err;
	}
	if (!strcmp(verb, "unplug"))
		return unplug_device(keeper, path);
	return is_action(verb) ? keeper_announce(keeper, verb, path) : EINVAL;
}

/* One request at a time, so that a flood of them does not keep signals from the command. */
int keeper_attend(struct keeper *keeper)
{
	union {
		struct revfs_request request;
		char bytes[REVFS_REQUEST_MAX + 1];
	} buffer;
	const struct revfs_request *request = &buffer.request;
	struct revfs_reply reply = { .flags = REVFS_REPLY_KEEP };
	ssize_t len = read(keeper->server, &buffer, REVFS_REQUEST_MAX);
	const struct known_path *known;
	int timeout;
	char *text;

	if (len <= 0)
		return listeners_flush(&keeper->events);
	known = (void *)(uintptr_t)request->cookie;
	text = buffer.bytes + request->data_offset;
	text[request->len - (text[request->len - 1] == '\n')] = '\0';
	reply.id = request->id;
	reply.error = known ? take_uevent(keeper, known->path, text) : take_request(keeper, text);
	/* Unless a listener is full, it has the event by the time the caller goes on. */
	timeout = listeners_flush(&keeper->events);
	if (write(keeper->server, &reply, sizeof(reply)) < 0 && errno != ENOENT)
		report(NULL, NULL, "cannot reply: %m");
	return timeout;
}

int keeper_start(struct keeper *keeper, struct machine *machine)
{
	*keeper = (struct keeper){ .machine = machine, .events.socket = -1 };
	keeper->server = ioctl(machine->control, REVFS_IOC_OPEN_SERVER,
			       &(struct revfs_open_server){ });
	if (keeper->server < 0 || fcntl(keeper->server, F_SETFL, O_NONBLOCK) ||
	    serve(keeper, REQUESTS, NULL))
		return report(CONTROL_DIR, REQUESTS, "cannot serve it: %m");
	for_each_node_below(dir, machine->recording.top) {
		char *path = node_text(dir, "uevent") ? node_path(NULL, dir) : NULL;
		int error = path ? serve_uevent(keeper, path) : 0;

		if (error)
			report(path, "uevent", "warning: a write to it will send no event: %s",
			       strerror(error));
		free(path);
	}
	return 0;
}
