// SPDX-License-Identifier: GPL-2.0
#include "lib/paths.h"
#include "udev.h"

/* revfsctl's own line, which libudev passes over: the property of this name is from the uevent. */
#define COPIED "U:"

/* The properties that are lists, and the letter that each element has in the database. */
static const struct list {
	const char *key, *separators;
	char letter;
} lists[] = {
	{ "DEVLINKS", " ", 'S' }, { "TAGS", ":", 'G' }, { "CURRENT_TAGS", ":", 'Q' }, { }
};

bool next_line(const char *text, struct line *line)
{
	text = line->text ? line->text + line->len : text;
	line->text = text + strspn(text, "\n");
	line->len = strchrnul(line->text, '\n') - line->text;
	return line->len;
}

char *line_after(struct line line, const char *prefix)
{
	const char *rest = skip_prefix(line.text, prefix);

	return rest ? format("%.*s", line.len - (int)(rest - line.text), rest) : NULL;
}

static bool has_key(struct line line, const char *key, size_t len)
{
	return !strncmp(line.text, key, len) && line.text[len] == '=';
}

char *property_get(const char *uevent, const char *key)
{
	int len = strlen(key);
	struct line found = { };

	for_each_line(line, uevent) {
		if (has_key(line, key, len))
			found = line;
	}
	return found.text ? format("%.*s", found.len - len - 1, found.text + len + 1) : NULL;
}

bool property_is_in(const char *uevent, struct line wanted)
{
	size_t len = strcspn(wanted.text, "=\n");

	for_each_line(line, uevent) {
		if (has_key(line, wanted.text, len))
			return true;
	}
	return false;
}

bool property_is_udevs(struct line line)
{
	for (const struct list *list = lists; list->key; list++) {
		if (has_key(line, list->key, strlen(list->key)))
			return true;
	}
	return skip_prefix(line.text, "ID_");
}

char *subsystem_of(const char *devpath, const char *link, const char *uevent)
{
	const char *class = skip_prefix(devpath, "/class/");
	char *name = link ? format("%s", last_name(link)) : property_get(uevent, "SUBSYSTEM");

	/* A fixture that is written by hand may have its devices right in their classes. */
	if (!name && class && strchr(class, '/'))
		name = format("%.*s", (int)strcspn(class, "/"), class);
	if (name && *name && !strchr(name, '/'))
		return name;
	free(name);
	return NULL;
}

char *node_name_of(const char *uevent)
{
	char *name = property_get(uevent, "DEVNAME");
	const char *rest = name ? skip_prefix(name, DEV_DIR "/") : NULL;

	return rest ? memmove(name, rest, strlen(rest) + 1) : name;
}

unsigned long property_number(const char *uevent, const char *key, int base,
			      unsigned long otherwise)
{
	char *text = property_get(uevent, key);
	unsigned long number = text ? strtoul(text, NULL, base) : otherwise;

	free(text);
	return number;
}

/* libudev goes by the uevent alone, and never by the attributes "dev" and "ifindex". */
char *udev_id(const char *subsystem, const char *devpath, const char *uevent)
{
	unsigned long major = property_number(uevent, "MAJOR", 10, 0);
	unsigned long index = property_number(uevent, "IFINDEX", 10, 0);

	if (major)
		return format("%c%lu:%lu", strcmp(subsystem, "block") ? 'c' : 'b', major,
			      property_number(uevent, "MINOR", 10, 0));
	return index ? format("n%lu", index) : format("+%s:%s", subsystem, last_name(devpath));
}

static void add_once(struct buffer *entry, struct line wanted)
{
	for_each_line(line, buffer_string(entry)) {
		if (line.len == wanted.len && !memcmp(line.text, wanted.text, line.len))
			return;
	}
	buffer_printf(entry, "%.*s\n", wanted.len, wanted.text);
}

static void add_elements(struct buffer *entry, const struct list *list, const char *uevent)
{
	char *value = property_get(uevent, list->key), *rest = value, *element;

	while ((element = strsep(&rest, list->separators))) {
		char *text = format("%c:%s", list->letter,
				    skip_prefix(element, DEV_DIR "/") ?: element);

		if (*element)
			add_once(entry, (struct line){ text, strlen(text) });
		free(text);
	}
	/* Without this version, libudev takes every tag for a current one. */
	if (value && list->letter == 'Q')
		add_once(entry, (struct line){ "V:1", strlen("V:1") });
	free(value);
}

/* Whether the line is an earlier copy of a property of the uevent, or one that it now overrides. */
static bool is_outdated(struct line line, const char *old, const char *uevent)
{
	struct line property = { line.text + strlen("E:"), line.len - strlen("E:") };
	char *note;
	bool copied;

	if (!skip_prefix(line.text, "E:ID_"))
		return skip_prefix(line.text, COPIED);
	note = format("\n" COPIED "%.*s\n", (int)strcspn(property.text, "=\n"), property.text);
	copied = strstr(old, note);
	free(note);
	return copied || property_is_in(uevent, property);
}

/*
 * libudev prefers the database to the uevent. So only udev's own properties are copied there, for
 * the programs that read it directly, and the others show a test's edits at once.
 */
void udev_entry(struct buffer *entry, const char *old, const char *uevent)
{
	for_each_line(line, old) {
		if (!is_outdated(line, old, uevent))
			add_once(entry, line);
	}
	for (const struct list *list = lists; list->key; list++)
		add_elements(entry, list, uevent);
	for_each_line(line, uevent) {
		int key_len = strcspn(line.text, "=\n");

		if (skip_prefix(line.text, "ID_") && key_len < line.len)
			buffer_printf(entry, "E:%.*s\n" COPIED "%.*s\n", line.len, line.text,
				      key_len, line.text);
	}
}
