// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/output.h"
#include "lib/signals.h"
#include "builder.h"

/* The kernel's internal code for EOPNOTSUPP, which many drivers leak to user space. */
#define KERNEL_ENOTSUPP 524

int builder_failed(const struct builder *builder, const char *path)
{
	const char *hint = "";

	if (errno == ENOSPC && builder->stage.type != NOT_REVFS)
		hint = " (see the mount's size= and nr_inodes=)";
	else if (errno == EFBIG && builder->stage.type != NOT_REVFS)
		hint = " (see the mount's max_value=)";
	else if (errno == EOPNOTSUPP)
		hint = " (marks need a filesystem with user.* extended attributes)";
	return report(builder->stage.destination, path, "%m%s", hint);
}

/* A new entry gets the same owner and group as the stage directory got. */
static bool needs_chown(const struct builder *builder, const struct tree_entry *entry)
{
	const struct statx *stage = &builder->stage.stat;

	return (entry->uid != NO_OWNER && entry->uid != stage->stx_uid) ||
	       (entry->gid != NO_OWNER && entry->gid != stage->stx_gid);
}

/*
 * Whether an entry can be created with its final mode, which saves a system call. Elsewhere
 * than on revfs a default ACL may change the mode, and so does a set-group-ID parent.
 */
static bool can_create_as_is(const struct builder *builder, const struct tree_entry *entry)
{
	return builder->stage.type != NOT_REVFS && !needs_chown(builder, entry) &&
	       !((entry->mode | builder->stage.stat.stx_mode) & SET_ID_BITS) &&
	       (!S_ISDIR(entry->mode) || (entry->mode & 0700) == 0700);
}

/* As with cp -a, a user who may not give files away keeps them. */
static int set_owner(const struct builder *builder, int dir, const char *name,
		     const struct tree_entry *entry, mode_t *mode)
{
	if (!needs_chown(builder, entry) ||
	    !fchownat(dir, name, entry->uid, entry->gid, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
		return 0;
	*mode &= ~SET_ID_BITS;
	return errno == EPERM || errno == EINVAL ? 0 : -1;
}

static bool has_times(const struct tree_entry *entry)
{
	return entry->times[0].tv_nsec != UTIME_OMIT || entry->times[1].tv_nsec != UTIME_OMIT;
}

static int set_attributes(const struct builder *builder, int fd, const struct tree_entry *entry,
			  bool as_is)
{
	mode_t mode = entry->mode & ALLPERMS;

	if (!as_is && (set_owner(builder, fd, "", entry, &mode) || fchmod(fd, mode)))
		return -1;
	return has_times(entry) ? futimens(fd, entry->times) : 0;
}

struct marks builder_marks(const struct builder *builder, const char *name,
			   const struct tree_entry *entry)
{
	struct marks marks = entry->marks;
	int error = entry->error;

	/* No view shows a private tree, so guessed marks would only take up its space. */
	if (builder->stage.type != REVFS_MOUNT_PRIVATE)
		marks_guess(&marks, name, entry->value, entry->len);
	/* A view refuses to open a write-only file by its mode, so that needs no mark. */
	if (error == EACCES && !(entry->mode & 0444))
		error = 0;
	if (error > EHWPOISON)
		error = error == KERNEL_ENOTSUPP ? EOPNOTSUPP : EIO;
	marks.read_errno = marks.read_errno ?: error;
	return marks;
}

static int write_at(int fd, const char *bytes, size_t len, off_t offset)
{
	for (size_t done = 0; done < len;) {
		ssize_t written = pwrite(fd, bytes + done, len - done, offset + done);

		if (written < 0)
			return -1;
		done += written;
	}
	return 0;
}

static int write_contents(int fd, const struct tree_entry *entry)
{
	const struct extent *extent = NULL;

	if (write_at(fd, entry->value, entry->len, 0))
		return -1;
	if (entry->marks.size > entry->len && ftruncate(fd, entry->marks.size))
		return -1;
	while ((extent = extent_next(&entry->extents, extent))) {
		if (write_at(fd, extent->bytes, extent->len, extent->offset))
			return -1;
	}
	return 0;
}

int builder_add_file(struct builder *builder, const char *name, const struct tree_entry *original)
{
	bool no_guess = builder->stage.type != REVFS_MOUNT_CONTROL &&
			marks_defy_guess(original->marks, name, original->value, original->len);
	struct tree_entry entry = *original;
	bool as_is;
	int fd;

	/* With these bits, the author of a recording could have root make a set-ID program. */
	entry.mode &= ~SET_ID_BITS;
	entry.marks = builder_marks(builder, name, original);
	builder->nr_faulty += entry.marks.read_errno || entry.marks.write_errno;
	/* Setting a mark needs write permission, whatever the descriptor was opened for. */
	as_is = can_create_as_is(builder, &entry) && !marks_any(&entry.marks) && !no_guess;
	fd = openat(builder->dir, name, O_WRONLY | O_CREAT | O_EXCL,
		    as_is ? entry.mode & ALLPERMS : 0600);
	if (fd < 0)
		return -1;
	if (no_guess && marks_forbid_guess(fd))
		return close_and_return(fd, -1);
	/* The marks come first, since only a binary file may be larger than max_value. */
	if (marks_change(fd, &(struct marks){ }, &entry.marks) || write_contents(fd, &entry))
		return close_and_return(fd, -1);
	return close_and_return(fd, set_attributes(builder, fd, &entry, as_is));
}

int builder_refill(int dir, const char *name, const struct tree_entry *entry,
		   const struct marks *old, const struct marks *marks)
{
	/* revfs puts off an O_TRUNC until the first write, so no reader finds the file empty. */
	int fd = openat(dir, name, O_WRONLY | O_TRUNC | O_NOFOLLOW);

	if (fd < 0)
		return -1;
	if (marks_change(fd, old, marks))
		return close_and_return(fd, -1);
	return close_and_return(fd, write_contents(fd, entry));
}

int builder_add_link(struct builder *builder, const char *name, const struct tree_entry *entry)
{
	mode_t mode = 0;

	if (symlinkat(entry->value, builder->dir, name) ||
	    set_owner(builder, builder->dir, name, entry, &mode))
		return -1;
	if (!has_times(entry))
		return 0;
	return utimensat(builder->dir, name, entry->times, AT_SYMLINK_NOFOLLOW);
}

int builder_enter(struct builder *builder, const char *name, const struct tree_entry *entry)
{
	mode_t mode = can_create_as_is(builder, entry) ? entry->mode & ALLPERMS : 0700;
	int dir;

	if (mkdirat(builder->dir, name, mode))
		return -1;
	dir = openat(builder->dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
	if (dir < 0)
		return -1;
	if (builder->depth < BUILDER_OPEN_LEVELS)
		builder->parents[builder->depth] = builder->dir;
	else
		close(builder->dir);
	builder->depth++;
	builder->dir = dir;
	return 0;
}

/* A directory gets its owner and mode once it is full, since they may shut us out. */
int builder_leave(struct builder *builder, const struct tree_entry *entry)
{
	int dir = builder->dir, err;

	if (--builder->depth < BUILDER_OPEN_LEVELS)
		builder->dir = builder->parents[builder->depth];
	else
		builder->dir = openat(dir, "..", O_RDONLY | O_DIRECTORY);
	if (builder->dir < 0)
		return close_and_return(dir, -1);
	err = set_attributes(builder, dir, entry, can_create_as_is(builder, entry));
	return close_and_return(dir, err);
}

static int node_failed(const struct builder *builder, const struct node *node)
{
	int error = errno;
	char *path = node_path(builder->top, node);

	errno = error;
	builder_failed(builder, path + 1);
	free(path);
	return -1;
}

int builder_add_node(struct builder *builder, const char *name, const struct node *node)
{
	const struct tree_entry *entry = &node->entry;
	int err;

	if (signals_pending())
		return -1;
	if (S_ISDIR(entry->mode)) {
		if (builder_enter(builder, name, entry))
			return node_failed(builder, node);
		if (builder_add_children(builder, node))
			return -1;
		err = builder_leave(builder, entry);
	} else if (S_ISLNK(entry->mode)) {
		err = builder_add_link(builder, name, entry);
	} else {
		struct tree_entry file = *entry;

		if (entry->mode & SET_ID_BITS)
			report_at(node->origin, SET_ID_WARNING);
		/* The guesses go by the name that the file will have in the end. */
		if (name != node->name)
			file.marks = builder_marks(builder, node->name, entry);
		err = builder_add_file(builder, name, &file);
	}
	return err ? node_failed(builder, node) : 0;
}

int builder_add_children(struct builder *builder, const struct node *dir)
{
	for (const struct node *node = dir->first; node; node = node->next) {
		if (builder_add_node(builder, node->name, node))
			return -1;
	}
	return 0;
}

int builder_begin(struct builder *builder, const char *destination, enum stage_place place)
{
	*builder = (struct builder){ .dir = -1, .old_umask = umask(0) };
	signals_defer();
	if (stage_begin(&builder->stage, destination, place))
		return -1;
	builder->dir = dup(builder->stage.fd);
	return builder->dir < 0 ? builder_failed(builder, NULL) : 0;
}

int builder_begin_scratch(struct builder *builder, const char *dir)
{
	char *never_made = format("%s/.scratch", dir);
	int err = builder_begin(builder, never_made, STAGE_ON_REVFS);

	builder->stage.destination = "/";
	free(never_made);
	return err;
}

/* A destination that exists keeps the owner and mode that it was given. */
static int finish_top(struct builder *builder, const struct tree_entry *top)
{
	const struct stage *stage = &builder->stage;
	struct tree_entry existing = entry_from_stat(&stage->existing);

	if (stage->kind != STAGE_INSIDE &&
	    set_attributes(builder, stage->fd, stage->kind == STAGE_NEW ? top : &existing, false))
		return builder_failed(builder, NULL);
	return 0;
}

int builder_end(struct builder *builder, const struct tree_entry *top, int err)
{
	if (builder->dir >= 0)
		close(builder->dir);
	for (int i = 0; i < builder->depth && i < BUILDER_OPEN_LEVELS; i++)
		close(builder->parents[i]);
	if (signals_pending())
		err = -1;
	if (!err && top)
		err = finish_top(builder, top);
	if (!err && top)
		err = stage_publish(&builder->stage);
	if (!err && builder->nr_faulty && builder->stage.type == REVFS_MOUNT_PRIVATE)
		report(builder->stage.destination, NULL,
		       "warning: files that should fail (%lu) will not on a private mount; %s",
		       builder->nr_faulty, "use a control mount and a view");
	stage_end(&builder->stage);
	umask(builder->old_umask);
	/* A signal that came too late to stop the work does not make it look failed. */
	if (err)
		signals_deliver();
	return err;
}
