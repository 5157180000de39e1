// SPDX-License-Identifier: GPL-2.0
/* The tree in memory. layer.c reads fixtures into it. */
#include <limits.h>
#include <search.h>
#include <unistd.h>

#include "lib/escape.h"
#include "lib/walk.h"
#include "recording.h"

/* Making a tree, and removing it after a failure, take a stack frame or a descriptor a level. */
#define MAX_DEPTH	(PATH_MAX / 2)
#define CHUNK_SIZE	(64 << 10)
/* Up to this many children, going through them all is quicker than keeping an index. */
#define FEW_CHILDREN	40

#define obstack_chunk_alloc	malloc
#define obstack_chunk_free	free

/* One walk down a path. */
struct descent {
	struct recording *recording;
	const struct node *bound;
	struct origin origin;
	int hops;
};

int report_at(struct origin origin, const char *pattern, ...)
{
	va_list args;
	char *cause;

	va_start(args, pattern);
	cause = vformat(pattern, args);
	va_end(args);
	if (origin.line)
		report(origin.fixture, NULL, "line %lu: %s", origin.line, cause);
	else
		report(origin.fixture, NULL, "%s", cause);
	free(cause);
	return -1;
}

int recording_refuse(const struct recording *recording, struct origin origin, const char *prefix,
		     const char *path)
{
	const struct node *clash = recording->clash;
	struct buffer text = { };

	escape_text(&text, path, strlen(path));
	buffer_printf(&text, "\" %s", recording->problem);
	if (clash && clash->origin.line)
		buffer_printf(&text, ", from line %lu", clash->origin.line);
	if (clash && clash->origin.fixture && clash->origin.fixture != origin.fixture) {
		buffer_add_string(&text, clash->origin.line ? " of " : ", from ");
		escape_text(&text, clash->origin.fixture, strlen(clash->origin.fixture));
	}
	report_at(origin, "%s\"%s", prefix, buffer_string(&text));
	free(text.data);
	return -1;
}

static struct node *fail(struct recording *recording, const char *problem, const struct node *clash)
{
	recording->problem = problem;
	recording->clash = clash;
	return NULL;
}

void *recording_copy(struct recording *recording, const void *bytes, size_t len)
{
	char *copy;

	/* An obstack counts in ints. */
	if (len < CHUNK_SIZE / 2) {
		copy = obstack_alloc(&recording->memory, len + 1);
	} else {
		copy = resize(NULL, len + 1);
		buffer_add(&recording->large, &copy, sizeof(copy));
	}
	recording->used += len + 1;
	*(char *)mempcpy(copy, bytes, len) = '\0';
	return copy;
}

struct node *node_new(struct recording *recording, struct origin origin, const char *path,
		      const struct tree_entry *entry)
{
	struct node *node = obstack_alloc(&recording->memory, sizeof(*node));

	recording->used += sizeof(*node);
	*node = (struct node){ .entry = *entry, .origin = origin };
	node->name = recording_copy(recording, path, strlen(path));
	node->entry.value = recording_copy(recording, entry->value, entry->len);
	if (entry->extents.len)
		node->entry.extents.data = recording_copy(recording, entry->extents.data,
							  entry->extents.len);
	return node;
}

struct node *node_child(const struct node *dir, const char *name)
{
	struct node **found;

	if (!dir || !dir->last)
		return NULL;
	/* In a walk's order, each directory on a path is the newest child of the one before. */
	if (!strcmp(dir->last->name, name))
		return dir->last;
	for (struct node *child = dir->index ? NULL : dir->first; child; child = child->next) {
		if (*child->name == *name && !strcmp(child->name, name))
			return child;
	}
	found = tfind(&name, &dir->index, compare_first_strings);
	return found ? *found : NULL;
}

/* Copy the first name of *@path, and step past it. False if it is too long. */
static bool take_name(const char **path, char name[NAME_MAX + 1])
{
	size_t len = strchrnul(*path, '/') - *path;

	if (len > NAME_MAX)
		return false;
	*(char *)mempcpy(name, *path, len) = '\0';
	*path += len + !!(*path)[len];
	return true;
}

struct node *node_find(const struct node *dir, const char *path)
{
	char name[NAME_MAX + 1];

	while (dir && *path) {
		if (!take_name(&path, name))
			return NULL;
		dir = *name ? node_child(dir, name) : dir;
	}
	return (struct node *)dir;
}

const char *node_text(const struct node *dir, const char *name)
{
	const struct node *file = node_child(dir, name);

	return file && S_ISREG(file->entry.mode) ? file->entry.value : NULL;
}

struct node *node_next(const struct node *top, const struct node *node)
{
	if (!node || node->first)
		return node ? node->first : NULL;
	while (node != top && !node->next)
		node = node->parent;
	return node == top ? NULL : node->next;
}

void recording_remove(struct recording *recording, struct node *node)
{
	struct node *dir = node->parent, *before = NULL;

	recording->last.dir = NULL;
	for (struct node *child = dir->first; child != node; child = child->next)
		before = child;
	*(before ? &before->next : &dir->first) = node->next;
	if (dir->last == node)
		dir->last = before;
	tdelete(node, &dir->index, compare_first_strings);
}

bool node_is_within(const struct node *node, const struct node *top)
{
	while (node && node != top)
		node = node->parent;
	return node;
}

static void add_path(struct buffer *path, const struct node *top, const struct node *node)
{
	if (node == top || !node->parent)
		return;
	add_path(path, top, node->parent);
	buffer_add_string(path, "/");
	buffer_add_string(path, node->name);
}

char *node_path(const struct node *top, const struct node *node)
{
	struct buffer path = { };

	add_path(&path, top, node);
	return buffer_string(&path);
}

static struct node *attach(struct recording *recording, struct node *dir, struct node *node)
{
	/* The first level is sys, which is no part of a fixture's paths. */
	if (dir->depth > MAX_DEPTH)
		return fail(recording, "is more than 2048 levels deep", NULL);
	if (recording->used > recording->room)
		return fail(recording, "makes the fixture too large to hold in memory", NULL);
	node->parent = dir;
	node->depth = dir->depth + 1;
	node->next = NULL;
	*(dir->last ? &dir->last->next : &dir->first) = node;
	dir->last = node;
	if (!dir->index && ++dir->nr_attached <= FEW_CHILDREN)
		return node;
	for (struct node *child = dir->index ? node : dir->first; child; child = child->next) {
		if (!tsearch(child, &dir->index, compare_first_strings))
			out_of_memory();
	}
	return node;
}

/* As node_child(), but for plug a path may also lead through a link that the machine has. */
static struct node *find_child(const struct descent *descent, struct node *dir, const char *name)
{
	struct recording *recording = descent->recording;
	struct node *node = node_child(dir, name);
	struct buffer path = { }, target = { };

	if (node || recording->base < 0)
		return node;
	buffer_add_string(&path, ".");
	add_path(&path, NULL, dir);
	buffer_printf(&path, "/%s", name);
	if (!read_link(recording->base, buffer_string(&path), &target)) {
		struct tree_entry link = entry_with_mode(S_IFLNK | 0777);

		link.value = target.data;
		link.len = target.len;
		node = attach(recording, dir, node_new(recording, descent->origin, name, &link));
	}
	free(target.data);
	free(path.data);
	return node;
}

static struct node *descend(struct descent *descent, struct node *dir, const char *path,
			    const char *end, bool in_link);

static struct node *follow(struct descent *descent, const struct node *link)
{
	struct recording *recording = descent->recording;
	const char *target = link->entry.value;
	struct node *dir = *target == '/' ? &recording->root : link->parent;

	if (++descent->hops > MAX_HOPS)
		return fail(recording, "leads through a loop of links", link);
	dir = descend(descent, dir, target, target + link->entry.len, true);
	if (dir && !node_is_within(dir, descent->bound))
		return fail(recording, "leads out of the fixture through a link", link);
	return dir;
}

static struct node *enter(struct descent *descent, struct node *dir, const char *name)
{
	struct node *node = find_child(descent, dir, name);

	if (!node) {
		const struct tree_entry plain = entry_with_mode(S_IFDIR | 0755);

		node = node_new(descent->recording, descent->origin, name, &plain);
		node->implied = true;
		return attach(descent->recording, dir, node);
	}
	if (S_ISDIR(node->entry.mode))
		return node;
	if (S_ISLNK(node->entry.mode))
		return follow(descent, node);
	return fail(descent->recording, "leads through a file", node);
}

/* Returns the directory that the part of @path before @end names. Only a link may go up. */
static struct node *descend(struct descent *descent, struct node *dir, const char *path,
			    const char *end, bool in_link)
{
	char name[NAME_MAX + 1];

	while (dir && path < end) {
		if (!take_name(&path, name))
			return fail(descent->recording, "has a name of more than 255 bytes", NULL);
		if (*name != '.' || (name[1] && strcmp(name, "..")))
			dir = *name ? enter(descent, dir, name) : dir;
		else if (name[1] && !in_link)
			return fail(descent->recording, "has \"..\" in it", NULL);
		else if (name[1] && dir->parent)
			dir = dir->parent;
	}
	return dir;
}

static void forget_children(struct node *dir)
{
	for (struct node *child = dir->first; child; child = child->next)
		forget_children(child);
	tdestroy(dir->index, free_nothing);
	dir->index = dir->first = dir->last = NULL;
}

static void keep_contents(struct tree_entry *entry, const struct tree_entry *old)
{
	entry->value = old->value;
	entry->len = old->len;
	entry->extents = old->extents;
	entry->error = old->error;
	entry->marks.read_errno = entry->marks.read_errno ?: old->marks.read_errno;
	entry->marks.size = old->marks.size;
}

/* The marks that do not say what a read gives. */
static void keep_marks(struct marks *marks, const struct marks *old)
{
	marks->write_errno = marks->write_errno ?: old->write_errno;
	marks->binary = marks->binary ?: old->binary;
	marks->keep = marks->keep ?: old->keep;
	if (!marks->device.type)
		marks->device = old->device;
}

/* The later line wins, in all that it says. The node keeps its place in the listing. */
static struct node *overwrite(struct node *old, const struct node *node)
{
	struct tree_entry entry = node->entry;

	if (!(entry.mode & S_IFMT))
		entry.mode |= old->entry.mode & S_IFMT;
	if ((entry.mode ^ old->entry.mode) & S_IFMT) {
		forget_children(old);
		old->device = NULL;
		old->lacks_mode = node->lacks_mode;
	} else {
		entry.mode = node->lacks_mode ? old->entry.mode : entry.mode;
		entry.uid = entry.uid == NO_OWNER ? old->entry.uid : entry.uid;
		entry.gid = entry.gid == NO_OWNER ? old->entry.gid : entry.gid;
		if (node->lacks_contents)
			keep_contents(&entry, &old->entry);
		keep_marks(&entry.marks, &old->entry.marks);
		old->lacks_mode &= node->lacks_mode;
	}
	old->entry = entry;
	old->origin = node->origin;
	old->implied = false;
	return old;
}

/* Find the directory of @path, whose last name is @name. Most paths have that of the one before. */
static struct node *find_parent(struct descent *descent, struct node *start, const char *path,
				const char *name)
{
	typeof(descent->recording->last) *last = &descent->recording->last;
	size_t len = name - path;

	if (last->dir && last->start == start && last->bound == descent->bound &&
	    last->dir_len == len && !memcmp(last->path, path, len))
		return last->dir;
	*last = (typeof(*last)){ start, descent->bound, path, len, NULL };
	last->dir = descend(descent, start, path, name, false);
	return last->dir;
}

struct node *recording_put(struct recording *recording, const struct node *bound, struct node *dir,
			   struct node *node)
{
	struct descent descent = { .recording = recording, .bound = bound, .origin = node->origin };
	const char *path = node->name, *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path;
	mode_t type = node->entry.mode & S_IFMT;
	struct node *old;

	if (strlen(name) > NAME_MAX)
		return fail(recording, "has a name of more than 255 bytes", NULL);
	if (!*name || !strcmp(name, ".") || !strcmp(name, ".."))
		return fail(recording, name[*name != 0] ? "has \"..\" in it" : "has no name", NULL);
	dir = find_parent(&descent, dir, path, name);
	if (!dir)
		return NULL;
	old = S_ISDIR(type) ? find_child(&descent, dir, name) : node_child(dir, name);
	if (!node_is_within(old ?: dir, bound) || (old == bound && !S_ISDIR(type)))
		return fail(recording, "is outside the path of --at", NULL);
	/* A layer that is a directory has to make class/x/y a directory, to put a file in it. */
	if (old && S_ISLNK(old->entry.mode) && S_ISDIR(type))
		return follow(&descent, old);
	if (!type && (!old || S_ISLNK(old->entry.mode)))
		return fail(recording, "needs a \"type\", a \"value\" or a \"target\"", NULL);
	if (!old) {
		node->name = name;
		return attach(recording, dir, node);
	}
	/* The same path may lead elsewhere after this. */
	recording->last.dir = NULL;
	return overwrite(old, node);
}

struct node *recording_add(struct recording *recording, struct origin origin, struct node *dir,
			   const char *path, const struct tree_entry *entry)
{
	return recording_put(recording, dir, dir, node_new(recording, origin, path, entry));
}

struct node *recording_dir(struct recording *recording, struct origin origin, struct node *dir,
			   const char *path)
{
	struct descent descent = { .recording = recording, .bound = dir, .origin = origin };

	return descend(&descent, dir, path, path + strlen(path), false);
}

struct node *recording_link(struct recording *recording, struct origin origin, struct node *dir,
			    const char *path, const struct node *target)
{
	const struct tree_entry entry = entry_with_mode(S_IFLNK | 0777);
	struct node *link = recording_add(recording, origin, dir, path, &entry);
	struct buffer body = { };
	const struct node *above;

	if (!link)
		return NULL;
	/* The body ends in the target's name, which is all that many programs read of it. */
	for (above = link->parent; !node_is_within(target->parent, above); above = above->parent)
		buffer_add_string(&body, "/..");
	add_path(&body, above, target);
	link->entry.len = body.len - 1;
	link->entry.value = recording_copy(recording, body.data + 1, link->entry.len);
	free(body.data);
	return link;
}

void recording_init(struct recording *recording, const char *top)
{
	unsigned long long ram = (unsigned long long)sysconf(_SC_PHYS_PAGES) * getpagesize();
	const struct origin none = { };

	*recording = (struct recording){
		.root = { .name = "", .entry = entry_with_mode(S_IFDIR | 0755) },
		.placed = top,
		.base = -1,
		.room = ram / 2 < SIZE_MAX ? ram / 2 : SIZE_MAX,
	};
	obstack_alloc_failed_handler = out_of_memory;
	obstack_begin(&recording->memory, CHUNK_SIZE);
	recording->top = recording_dir(recording, none, &recording->root, top ?: SYS_DIR);
	recording->sys = node_find(&recording->root, SYS_DIR) ?: recording->top;
}

void recording_free(struct recording *recording)
{
	forget_children(&recording->root);
	buffer_for_each(char *, copy, &recording->large)
		free(*copy);
	free(recording->large.data);
	obstack_free(&recording->memory, NULL);
}
