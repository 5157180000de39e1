/* SPDX-License-Identifier: GPL-2.0 */
/* Paths as text. Nothing here looks at a filesystem. */
#ifndef REVFSCTL_PATHS_H
#define REVFSCTL_PATHS_H

#include <stdbool.h>
#include <string.h>

#define SYS_DIR		"/sys"
#define DEV_DIR		"/dev"
#define PROC_DIR	"/proc"

/* After this many links the kernel gives ELOOP, so a longer chain leads nowhere. */
#define MAX_HOPS	40

/* What follows @prefix in @text, or NULL if @text does not start with it. */
static inline const char *skip_prefix(const char *text, const char *prefix)
{
	size_t len = strlen(prefix);

	return strncmp(text, prefix, len) ? NULL : text + len;
}

/* The rest of @path, without a slash in front, if @path is @dir or below it; or NULL. */
static inline const char *path_below(const char *path, const char *dir)
{
	const char *rest = skip_prefix(path, strcmp(dir, "/") ? dir : "");

	return rest && (!*rest || *rest == '/') ? rest + strspn(rest, "/") : NULL;
}

static inline bool is_within(const char *path, const char *dir)
{
	return path_below(path, dir);
}

static inline const char *last_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* Whether @word is in @list, which ends with a NULL. */
static inline bool is_one_of(const char *word, const char *const *list)
{
	while (*list && strcmp(*list, word))
		list++;
	return *list;
}

#endif /* REVFSCTL_PATHS_H */
