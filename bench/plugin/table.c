// SPDX-License-Identifier: GPL-2.0
/* A growing hash table with linear probing. */
#include <err.h>
#include <stdlib.h>

#include "count.h"

#define FIRST_SIZE	1024
#define GOLDEN		0x9e3779b97f4a7c15ULL

void *must_alloc(void *old, size_t size)
{
	void *memory = old ? realloc(old, size) : calloc(1, size);

	if (!memory)
		err(1, "the counting plugin");
	return memory;
}

static struct entry *find_slot(const struct table *table, uint64_t key, uint64_t subkey)
{
	for (size_t at = (key * GOLDEN + subkey) * GOLDEN >> 32;; at++) {
		struct entry *entry = &table->entries[at & (table->size - 1)];

		if (!entry->key || (entry->key == key && entry->subkey == subkey))
			return entry;
	}
}

struct entry *table_next(const struct table *table, struct entry *after)
{
	for (size_t at = after ? after - table->entries + 1 : 0; at < table->size; at++)
		if (table->entries[at].key)
			return &table->entries[at];
	return NULL;
}

static void grow(struct table *table)
{
	struct table old = *table;

	table->size = old.size ? 2 * old.size : FIRST_SIZE;
	table->entries = must_alloc(NULL, table->size * sizeof(struct entry));
	for_each_entry(entry, &old)
		*find_slot(table, entry->key, entry->subkey) = *entry;
	free(old.entries);
}

/* A new entry's counters are zero. The pointer is good until the next call. */
struct entry *table_get(struct table *table, uint64_t key, uint64_t subkey)
{
	struct entry *entry;

	if (2 * table->used >= table->size)
		grow(table);
	entry = find_slot(table, key, subkey);
	if (!entry->key) {
		entry->key = key;
		entry->subkey = subkey;
		table->used++;
	}
	return entry;
}

void table_clear(struct table *table)
{
	free(table->entries);
	*table = (struct table){};
}
