// SPDX-License-Identifier: GPL-2.0
/*
 * Turn what the vCPUs saw into one line of JSON: for each role, its operations,
 * their median length, their instructions by kernel address, and their stores
 * to shared lines by address and instruction.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "count.h"

/* The address under which user space is reported; a table's key cannot be 0. */
#define USER_SPACE	1

#define for_each_cpu(pos) for (struct cpu *pos = cpus; pos < cpus + MAX_CPUS; pos++)

/*
 * Count each line's writers. A CPU that wrote it in under a quarter of its
 * operations is not one: that was a timer tick or a wake-up.
 */
static void count_writers(struct table *lines)
{
	for_each_cpu(cpu)
		for_each_entry(line, &cpu->lines)
			if (4 * line->count >= cpu->ops)
				table_get(lines, line->key, 0)->count++;
}

static uint64_t writers(struct table *lines, const struct entry *store)
{
	return table_get(lines, store->key >> LINE_SHIFT, 0)->count;
}

static void add_stores(struct table *sum, struct cpu *cpu, struct table *lines)
{
	for_each_entry(store, &cpu->stores) {
		struct entry *total;

		if (writers(lines, store) < 2)
			continue;
		total = table_get(sum, store->key, store->subkey);
		total->count += store->count;
		total->atomic = store->atomic;
	}
}

static void add_instructions(struct table *sum, const struct cpu *cpu, unsigned int blocks)
{
	table_get(sum, USER_SPACE, 0)->count += cpu->blocks[0];
	for (unsigned int i = 1; i < blocks; i++)
		if (cpu->blocks[i])
			table_get(sum, block_address[i], 0)->count += cpu->blocks[i];
}

static int compare_lengths(const void *a, const void *b)
{
	const uint64_t *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

/* 0 if the operations came in batches. */
static uint64_t median_length(int role)
{
	uint64_t *all = must_alloc(NULL, sizeof(*all)), median;
	size_t count = 0;

	for_each_cpu(cpu) {
		if (cpu->role != role || !cpu->length_count)
			continue;
		all = must_alloc(all, (count + cpu->length_count) * sizeof(*all));
		memcpy(all + count, cpu->lengths, cpu->length_count * sizeof(*all));
		count += cpu->length_count;
	}
	qsort(all, count, sizeof(*all), compare_lengths);
	median = all[count / 2];
	free(all);
	return median;
}

/* Each is [address of the code, instructions]. */
static void print_instructions(FILE *out, struct table *table)
{
	const char *comma = "";

	fputs(", \"instructions\": [", out);
	for_each_entry(entry, table) {
		fprintf(out, "%s[%" PRIu64 ", %" PRIu64 "]", comma, entry->key, entry->count);
		comma = ", ";
	}
	fputc(']', out);
	table_clear(table);
}

/* Each is [address of the code, stores, address written, its line's writers, atomic]. */
static void print_stores(FILE *out, struct table *table, struct table *lines)
{
	const char *comma = "";

	fputs(", \"stores\": [", out);
	for_each_entry(store, table) {
		fprintf(out, "%s[%" PRIu64 ", %" PRIu64 ", %" PRIu64 ", %" PRIu64 ", %d]", comma,
			store->subkey, store->count, store->key, writers(lines, store),
			store->atomic);
		comma = ", ";
	}
	fputc(']', out);
	table_clear(table);
}

static void report_role(FILE *out, int role, struct table *lines, unsigned int blocks)
{
	struct table instructions = {}, stores = {};
	uint64_t ops = 0;

	for_each_cpu(cpu) {
		if (cpu->role != role || !cpu->ops)
			continue;
		ops += cpu->ops;
		add_instructions(&instructions, cpu, blocks);
		add_stores(&stores, cpu, lines);
	}
	fprintf(out, "{\"ops\": %" PRIu64 ", \"median\": %" PRIu64, ops, median_length(role));
	print_instructions(out, &instructions);
	print_stores(out, &stores, lines);
	fputc('}', out);
}

static void forget(struct cpu *cpu, unsigned int blocks)
{
	table_clear(&cpu->lines);
	table_clear(&cpu->stores);
	free(cpu->lengths);
	memset(cpu->blocks, 0, blocks * sizeof(*cpu->blocks));
	*cpu = (struct cpu){ .blocks = cpu->blocks };
}

void report(FILE *out, unsigned int blocks)
{
	struct table lines = {};

	count_writers(&lines);
	for (int role = 0; role < ROLES; role++) {
		fputs(role ? ", " : "[", out);
		report_role(out, role, &lines, blocks);
	}
	fputs("]\n", out);
	fflush(out);
	table_clear(&lines);
	for_each_cpu(cpu)
		if (cpu->ops)
			forget(cpu, blocks);
}
