// SPDX-License-Identifier: GPL-2.0
/* Where in the tree a fixture's paths lead. */
#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/escape.h"
#include "layer.h"

/* The names that show a directory to be a machine's root, or its /sys. */
static const char *const top_names[] = {
	"sys", "proc", "block", "bus", "class", "dev", "devices", "firmware", "fs", "hypervisor",
	"kernel", "module", "power", NULL
};

struct layout {
	struct node *dir;	/* where relative paths start */
	/* An archive's directory that holds all the rest, with its slash. It may be empty. */
	const char *wrapper;
	size_t wrapper_len;
	bool may_have_proc, has_sys;
	unsigned long left_out;
	const char *first_left_out;
};

static const char *check_link(const struct tree_entry *entry)
{
	if (!entry->len || memchr(entry->value, '\0', entry->len))
		return "is a link whose target is empty or has a NUL in it";
	return entry->len >= PATH_MAX ? "is a link whose target is too long" : NULL;
}

/* Drop "./" from the start of @path, and "/" and "/." from its end. */
static char *trim_path(char *path, size_t len)
{
	while (len > 1 && (path[len - 1] == '/' || (path[len - 1] == '.' && path[len - 2] == '/')))
		path[--len] = '\0';
	while (path[0] == '.' && (path[1] == '/' || !path[1]))
		path += 1 + strspn(path + 1, "/");
	return path;
}

struct node *layer_add(struct layer *layer, unsigned long line, const char *path, size_t len,
		       const struct tree_entry *entry)
{
	const char *problem = S_ISLNK(entry->mode) ? check_link(entry) : NULL;
	struct origin origin = { layer->here.fixture, line };
	struct buffer shown = { };
	struct node *node;

	if (memchr(path, '\0', len))
		problem = "has a NUL in it";
	if (problem) {
		escape_text(&shown, path, len);
		report_at(origin, "\"%s\" %s", buffer_string(&shown), problem);
		free(shown.data);
		return NULL;
	}
	if (input_check_size(layer, entry->len + entry->extents.len))
		return NULL;
	node = node_new(layer->recording, origin, path, entry);
	node->name = trim_path((char *)node->name, len);
	*layer->end = node;
	layer->end = &node->next;
	return node;
}

static const char *copy_string(struct recording *recording, const char *text)
{
	return text ? recording_copy(recording, text, strlen(text)) : NULL;
}

int layer_add_device(struct layer *layer, unsigned long line, const char *path, size_t len,
		     const struct device *device)
{
	const struct tree_entry dir = entry_with_mode(S_IFDIR | 0755);
	struct node *node = layer_add(layer, line, path, len, &dir);
	struct recording *recording = layer->recording;

	if (!node)
		return -1;
	node->lacks_mode = true;
	node->device = recording_copy(recording, device, sizeof(*device));
	node->device->subsystem = copy_string(recording, device->subsystem);
	node->device->properties = copy_string(recording, device->properties);
	node->device->udev = copy_string(recording, device->udev);
	return 0;
}

/* How much of @path comes before the first of the top names; or -1 if it has none of them. */
static ssize_t find_top_name(const char *path)
{
	for (const char *name = path; *name; name += strspn(name, "/")) {
		for (const char *const *top = top_names; *top; top++) {
			if (is_within(name, *top))
				return name - path;
		}
		name = strchrnul(name, '/');
	}
	return -1;
}

/* "tar cf box.tar tests/box" puts tests/box in front of each path. */
static void find_wrapper(const struct layer *layer, struct layout *layout)
{
	bool found = false;

	for (const struct node *node = layer->first; node; node = node->next) {
		ssize_t len = find_top_name(node->name);

		if (len >= 0 && (!found || (size_t)len < layout->wrapper_len)) {
			layout->wrapper = node->name;
			layout->wrapper_len = len;
			found = true;
		}
	}
}

/* The path of @node below the wrapper, or NULL if it is elsewhere. */
static const char *unwrap(const struct layout *layout, const struct node *node)
{
	if (layout->wrapper_len && strncmp(node->name, layout->wrapper, layout->wrapper_len))
		return NULL;
	return node->name + layout->wrapper_len;
}

static int find_layout(const struct layer *layer, struct layout *layout)
{
	struct recording *recording = layer->recording;

	*layout = (struct layout){ .dir = recording->top, .wrapper = "" };
	if (recording->placed)
		return 0;
	if (layer->at) {
		const struct origin origin = { .fixture = layer->here.fixture };

		layout->dir = recording_dir(recording, origin, recording->sys,
					    path_below(layer->at, SYS_DIR));
		return layout->dir ? 0 : recording_refuse(recording, origin, "\"at\": ", layer->at);
	}
	if (layer->is_archive)
		find_wrapper(layer, layout);
	layout->may_have_proc = true;
	for (const struct node *node = layer->first; node && !layout->has_sys; node = node->next) {
		const char *path = unwrap(layout, node), *rest = path_below(path ?: "", "sys");

		layout->has_sys = rest && (*rest || S_ISDIR(node->entry.mode));
	}
	return 0;
}

/* Where a path leads: the directory that it is relative to, and the part of the tree for it. */
struct place {
	struct node *dir, *bound;
	const char *rest;
};

static struct place place_in(struct recording *recording, const char *part, const char *rest)
{
	struct node *dir = recording_dir(recording, (struct origin){ }, &recording->root, part);

	return (struct place){ dir, dir, rest };
}

/* The place has no @dir if the path is in no part of the machine that can be faked. */
static struct place place_absolute(struct recording *recording, const char *path)
{
	const char *rest = path_below(path, SYS_DIR);

	if (rest || is_within(path, "/devices"))
		return (struct place){ recording->sys, recording->top, rest ?: path };
	if (is_within(path, DEV_DIR))
		return place_in(recording, DEV_DIR, path_below(path, DEV_DIR));
	if (is_within(path, PROC_DIR))
		return place_in(recording, PROC_DIR, path_below(path, PROC_DIR));
	return (struct place){ };
}

static struct place place_relative(struct recording *recording, const struct layout *layout,
				   const struct node *node)
{
	const char *path = unwrap(layout, node), *rest;

	if (!path)
		return (struct place){ };
	rest = layout->may_have_proc ? path_below(path, "proc") : NULL;
	if (rest && (*rest || S_ISDIR(node->entry.mode)))
		return place_in(recording, PROC_DIR, rest);
	rest = layout->has_sys ? path_below(path, "sys") : path;
	return (struct place){ rest ? layout->dir : NULL, recording->top, rest };
}

static void leave_out(struct layout *layout, const struct node *node)
{
	if (!S_ISDIR(node->entry.mode) && !layout->left_out++)
		layout->first_left_out = node->name;
}

static int place_node(struct recording *recording, struct layout *layout, struct node *node)
{
	const struct device *device = node->device;
	const char *path = node->name;
	bool absolute = *path == '/' && !layout->wrapper_len;
	struct place place = absolute ? place_absolute(recording, path) :
					place_relative(recording, layout, node);
	struct node *placed;

	if (!place.dir && absolute) {
		recording->problem = "is not in /sys, /devices, /dev or /proc";
		recording->clash = NULL;
		return recording_refuse(recording, node->origin, "", path);
	}
	/* Nothing can stand in for a link of /proc, and on the control mount it could lead out. */
	if (!place.dir || (S_ISLNK(node->entry.mode) && place.bound != recording->top &&
			   place.bound == node_find(&recording->root, PROC_DIR))) {
		leave_out(layout, node);
		return 0;
	}
	node->name = place.rest;
	node->device = NULL;
	/* The top keeps its own mode: that of an archive's "." is an accident. */
	if (!*place.rest && S_ISDIR(node->entry.mode))
		placed = place.dir;
	else
		placed = recording_put(recording, place.bound, place.dir, node);
	if (!placed)
		return recording_refuse(recording, node->origin, "", path);
	return device ? device_apply(recording, node->origin, placed, device) : 0;
}

static int place_nodes(struct layer *layer)
{
	struct recording *recording = layer->recording;
	struct node *node, *next;
	struct layout layout;

	if (find_layout(layer, &layout))
		return -1;
	for (node = layer->first; node; node = next) {
		next = node->next;
		if (place_node(recording, &layout, node))
			return -1;
	}
	if (layout.left_out)
		report(layer->here.fixture, layout.first_left_out,
		       "warning: left out (%lu in all): only sys, and the files of proc, are used",
		       layout.left_out);
	/* A dump of a device's directory lacks the links by which programs find the device. */
	if (layout.dir != recording->top && is_within(layer->at, SYS_DIR "/devices"))
		return devices_link(recording, layout.dir);
	return 0;
}

static int read_layer(struct recording *recording, struct layer *layer, const char *name)
{
	bool piped = !strcmp(name, "-");
	int fd = piped ? STDIN_FILENO : open(name, O_RDONLY | O_CLOEXEC), err;
	struct stat stat;

	*layer = (struct layer){
		.recording = recording, .here.fixture = piped ? "standard input" : name,
		.end = &layer->first,
	};
	if (fd < 0 || fstat(fd, &stat))
		return report(name, NULL, "%m");
	err = S_ISDIR(stat.st_mode) ? parse_directory(layer, fd) : input_parse(layer, fd);
	if (!piped)
		close(fd);
	return err;
}

int recording_read(struct recording *recording, char *const *fixtures, int count)
{
	struct layer *layers = allocate(count, sizeof(*layers));
	size_t room = recording->room;
	int err = 0;

	for (int i = 0; i < count && !err; i++) {
		err = read_layer(recording, &layers[i], fixtures[i]);
		/* input_parse() allows a compressed fixture less. */
		layers[i].spare = recording->room - MIN(recording->used, recording->room);
		recording->room = room;
	}
	/* Not sooner: the writer of a piped fixture may itself need the lock. */
	if (!err && recording->lock_base)
		err = recording->lock_base();
	for (int i = 0; i < count && !err; i++) {
		recording->room = MIN(room, recording->used + layers[i].spare);
		err = place_nodes(&layers[i]);
	}
	recording->room = room;
	free(layers);
	return err ? -1 : devices_finish(recording);
}
