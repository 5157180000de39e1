/* SPDX-License-Identifier: GPL-2.0 */
#ifndef COUNT_H
#define COUNT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "../harness/marker.h"

#define MAX_CPUS	64
#define MAX_BLOCKS	(1 << 20)
#define LINE_SHIFT	6

/* Counters under a key of two words, of which the first is never 0. */
struct entry {
	uint64_t key, subkey;
	uint64_t count;
	uint64_t last_op;	/* of a line: the last operation that wrote it */
	bool atomic;		/* of a store: its instruction is atomic */
};

struct table {
	struct entry *entries;
	size_t size, used;
};

#define for_each_entry(pos, table) \
	for (struct entry *pos = table_next(table, NULL); pos; pos = table_next(table, pos))

void *must_alloc(void *old, size_t size);
struct entry *table_get(struct table *table, uint64_t key, uint64_t subkey);
struct entry *table_next(const struct table *table, struct entry *after);
void table_clear(struct table *table);

/* Only a vCPU's own thread writes this, until the report, when all have ended. */
struct cpu {
	_Alignas(128) bool active;
	bool batch;
	int role;
	uint64_t ops;
	uint64_t instructions;		/* of all operations */
	uint64_t began;			/* @instructions when this operation began */
	uint64_t *lengths;		/* of each operation, unless they came in batches */
	size_t length_count;
	uint64_t *blocks;		/* instructions, by block number */
	struct table lines;		/* cache line: operations that wrote it */
	struct table stores;		/* address and instruction: stores */
};

extern struct cpu cpus[MAX_CPUS];

/* The addresses of the kernel's translated blocks. Number 0 is all of user space. */
extern uint64_t block_address[MAX_BLOCKS];

void report(FILE *out, unsigned int blocks);

#endif
