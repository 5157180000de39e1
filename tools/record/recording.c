// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <limits.h>
#include <search.h>

#include "lib/escape.h"
#include "recording.h"

/* Making a tree, and removing it after a failure, take a stack frame or a descriptor a level. */
#define MAX_DEPTH	(PATH_MAX / 2)
#define UTF8_BOM	"\xef\xbb\xbf"

int recording_next_line(struct recording *recording)
{
	struct buffer *storage = &recording->storage;
	ssize_t len;

	while ((len = getline(&storage->data, &storage->size, recording->file)) >= 0) {
		char *text = storage->data;

		recording->line++;
		len -= len && text[len - 1] == '\n';
		len -= len && text[len - 1] == '\r';
		text[len] = '\0';
		/* Skip a byte order mark on any line: files joined by cat have one each. */
		if ((size_t)len >= strlen(UTF8_BOM) && !memcmp(text, UTF8_BOM, strlen(UTF8_BOM))) {
			text += strlen(UTF8_BOM);
			len -= strlen(UTF8_BOM);
		}
		if (memchr(text, '\0', len))
			return report_line(recording, recording->line,
					   "a NUL byte: expected UTF-8, not UTF-16 or compressed");
		recording->text = text;
		recording->len = len;
		if (text[strspn(text, " \t\r")])
			return 0;
	}
	recording->text = NULL;
	return feof(recording->file) ? 0 : report(recording->name, NULL, "%m");
}

static int hex_value(unsigned char digit)
{
	return isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10;
}

bool decode_hex(struct buffer *bytes, const char *digits, size_t len)
{
	const unsigned char *pair = (const unsigned char *)digits;

	bytes->len = 0;
	buffer_reserve(bytes, len / 2);
	for (; len >= 2 && isxdigit(pair[0]) && isxdigit(pair[1]); pair += 2, len -= 2)
		bytes->data[bytes->len++] = hex_value(pair[0]) << 4 | hex_value(pair[1]);
	return !len;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct node *)a)->name, ((const struct node *)b)->name);
}

static struct node *find_child(struct node *dir, const char *name)
{
	/* In a walk's order, each directory on a path is the newest child of the one before. */
	if (dir->last && !strcmp(dir->last->name, name))
		return dir->last;

	struct node key = { .name = name }, **found = tfind(&key, &dir->index, compare_names);

	return found ? *found : NULL;
}

/* The extents, the name and the value follow the node, in one allocation. */
static struct node *add_child(struct node *dir, const char *name, const struct tree_entry *entry,
			      unsigned long line)
{
	size_t extents = entry->extents.len;
	struct node *node = resize(NULL, sizeof(*node) + extents + strlen(name) + entry->len + 2);
	char *own_name = (char *)(node + 1) + extents, *value = stpcpy(own_name, name) + 1;

	*node = (struct node){ .name = own_name, .entry = *entry, .line = line };
	node->entry.value = memcpy(value, entry->value, entry->len);
	value[entry->len] = '\0';
	if (extents)
		node->entry.extents.data = memcpy(node + 1, entry->extents.data, extents);
	if (!tsearch(node, &dir->index, compare_names))
		out_of_memory();
	*(dir->last ? &dir->last->next : &dir->first) = node;
	dir->last = node;
	return node;
}

/* What is wrong with one of a path's names, or NULL. */
static const char *check_name(const char *name, size_t len)
{
	if (!len)
		return "has an empty name in it";
	if (len > NAME_MAX)
		return "has a name of more than 255 bytes";
	if (len <= 2 && !memcmp(name, "..", len))
		return "has \".\" or \"..\" in it";
	return NULL;
}

static const char *check_link(const struct tree_entry *entry)
{
	if (!entry->len || memchr(entry->value, '\0', entry->len))
		return "is a link whose target is empty or has a NUL in it";
	return entry->len >= PATH_MAX ? "is a link whose target is too long" : NULL;
}

/* Returns what is wrong, or NULL. If another node is in the way, it is left in @clash. */
static const char *insert(struct node *dir, unsigned long line, const char *path, const char *end,
			  const struct tree_entry *entry, struct node **clash)
{
	const struct tree_entry plain_dir = entry_with_mode(S_IFDIR | 0755);
	char name[NAME_MAX + 1];
	struct node *node;

	for (int depth = 1;; depth++, dir = node) {
		const char *slash = memchr(path, '/', end - path);
		size_t len = (slash ?: end) - path;
		const char *problem = check_name(path, len);

		if (problem)
			return problem;
		if (depth > MAX_DEPTH)
			return "is more than 2048 levels deep";
		*(char *)mempcpy(name, path, len) = '\0';
		node = find_child(dir, name);
		if (!slash)
			break;
		if (!node) {
			node = add_child(dir, name, &plain_dir, line);
			node->implied = true;
		} else if (!S_ISDIR(node->entry.mode)) {
			*clash = node;
			return "leads through a file or a link";
		}
		path = slash + 1;
	}
	if (!node) {
		add_child(dir, name, entry, line);
	} else if (node->implied && S_ISDIR(entry->mode)) {
		node->entry = *entry;
		node->implied = false;
	} else {
		*clash = node;
		return "is there already";
	}
	return NULL;
}

static int bad_path(const struct recording *recording, unsigned long line, const char *path,
		    size_t len, const char *problem, const struct node *clash)
{
	struct buffer text = { };

	escape_text(&text, path, len);
	buffer_printf(&text, "\" %s", problem);
	if (clash)
		buffer_printf(&text, ", from line %lu", clash->line);
	report_line(recording, line, "\"%s", buffer_string(&text));
	free(text.data);
	return -1;
}

int recording_add(struct recording *recording, unsigned long line, const char *path, size_t len,
		  const struct tree_entry *entry)
{
	const char *problem = S_ISLNK(entry->mode) ? check_link(entry) : NULL;
	struct node *clash = NULL;

	if (len && *path == '/')
		problem = "is not a relative path";
	else if (memchr(path, '\0', len))
		problem = "has a NUL in it";
	if (!problem)
		problem = insert(&recording->root, line, path, path + len, entry, &clash);
	return problem ? bad_path(recording, line, path, len, problem, clash) : 0;
}

static int parse(struct recording *recording)
{
	const char *text;

	if (recording_next_line(recording))
		return -1;
	if (!recording->text)
		return report_line(recording, recording->line + 1,
				   "the recording is empty, as a failed dump leaves it; for a tree"
				   " with nothing in it, write {\"format\":2,\"last\":true}");
	text = recording->text + strspn(recording->text, " \t");
	if (*text == '{' || *text == '[')
		return parse_dump(recording);
	if (!strncmp(text, "P:", 2))
		return parse_umockdev(recording);
	return report_line(recording, recording->line,
			   "not a recording: expected a JSON object from \"revfsctl dump --json\","
			   " or \"P: /devices/...\" from umockdev-record");
}

int recording_read(struct recording *recording, const char *name)
{
	bool piped = !strcmp(name, "-");
	int err;

	*recording = (struct recording){
		.name = piped ? "standard input" : name,
		.file = piped ? stdin : fopen(name, "re"),
		.root.entry = entry_with_mode(S_IFDIR | 0755),
	};
	if (!recording->file)
		return report(name, NULL, "%m");
	err = parse(recording);
	if (!piped)
		fclose(recording->file);
	return err;
}

static void free_node(void *node)
{
	tdestroy(((struct node *)node)->index, free_node);
	free(node);
}

void recording_free(struct recording *recording)
{
	tdestroy(recording->root.index, free_node);
	free(recording->storage.data);
}
