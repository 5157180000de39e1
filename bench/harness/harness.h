/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HARNESS_H
#define HARNESS_H

#include <err.h>
#include <glob.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <wordexp.h>

#include "marker.h"
#include "value.h"

#define MAX_WORKERS	4096
#define CACHE_LINE	128

/* The fields in each of the yardstick's objects. */
#define OBJECT_FIELDS	20

enum mode { THREADS, PRIVATE_FILES, PROCESSES };

struct list {
	int count;
	int item[MAX_WORKERS];
};

/* One contestant. */
struct target {
	const char *label;
	const char *path;	/* a pattern, a directory or a command, as the workload says */
	glob_t files;		/* what the pattern matches */
	wordexp_t words;	/* the command, split */
	int control;		/* the yardstick's file that changes this tree, or -1 */
};

/* A worker's state. No two workers write one cache line. */
struct worker {
	_Alignas(CACHE_LINE) const struct target *target;
	int index;
	int peers;		/* workers in this round, apart from a writer */
	bool writer;
	int cpu;
	int fd;
	long step;		/* operations begun, the warm-up's included */
	unsigned int seed;
	void *data;
	long ops;
	uint64_t start_ns, end_ns;
	uint64_t p50_ns, p99_ns;
	char path[PATH_MAX];
};

/* workload.flags */
#define BATCH		0x01	/* op() does many operations */
#define WHOLE		0x02	/* one op() covers all of --loops */
#define COLD		0x04	/* no warm-up */
#define ONCE		0x08	/* cannot be repeated: one round, one number of workers */
#define PAIR		0x10	/* exactly two workers, which run at once on two CPUs */
#define SOLO		0x20	/* exactly one worker */
#define EXPORTER	0x40	/* the objects have a label, and --user is for the exporter alone */

/*
 * Only op() and write() are counted, and they return how many operations they
 * did. Every hook ends the program if a result is not the expected one.
 */
struct workload {
	const char *name;
	const char *help;
	unsigned int flags;
	long loops;						/* the default */
	void (*prepare)(struct target *target, int workers);	/* once, before all rounds */
	void (*enter)(struct worker *worker);
	void (*next)(struct worker *worker);			/* choose what op() acts on */
	long (*op)(struct worker *worker);
	long (*write)(struct worker *worker);	/* one more worker does this meanwhile */
	void (*leave)(struct worker *worker);	/* after every worker's clock has stopped */
};

struct options {
	const struct workload *workload;
	struct target *targets;
	int target_count;
	struct list workers, cpus;
	enum mode mode;
	long loops, warmup, rounds, first, values, ops, objects, mounts, sleepers, user;
	const char *expect, *control, *title;
	bool json, per_thread, count, drop_caches, unpinned, in_turn, distinct, mixed, seqcount;
	bool varied, replace;
};

/* One role's share of one round. */
struct sample {
	double ns;		/* per operation: the mean of the workers */
	double per_second;	/* all workers together */
	long ops;
	uint64_t p50_ns, p99_ns;
};

extern struct options opt;

/* Each table ends with an entry that has no name. */
extern const struct workload warm_workloads[], leaf_workloads[], cold_workloads[];
extern const struct workload churn_workloads[], scrape_workloads[], command_workloads[];
extern const struct workload transfer_workloads[], object_workloads[], rewrite_workloads[];
extern const struct workload device_workloads[], drain_workloads[], export_workloads[];

/* options.c */
void parse_options(int argc, char **argv);

/* round.c */
void run_round(const struct target *target, int workers, struct sample samples[ROLES]);

/* output.c */
void print_worker(const struct worker *worker);
void print_round_end(int workers);
void print_result(const struct target *target, int workers, int role,
		  const struct sample *rounds);

/* files.c */
void *zalloc(size_t count, size_t size);
[[gnu::format(printf, 2, 3)]] void format_path(char *path, const char *format, ...);
void check_text(const char *path, const char *text, size_t len, const char *expect);
void read_value(const char *path, const char *expect);
void write_value(int dir, const char *path);
void open_control(struct target *target);
int control(const struct target *target, char verb, const char *argument);
void make_dir(const struct target *target, const char *relative);
void make_dirs(const struct target *target, const char *relative);
void make_file(const struct target *target, const char *relative);
void make_file_if_missing(const struct target *target, const char *relative);
void remove_file(const struct target *target, const char *relative);
void drop_caches(void);
void become_user(void);

/* bulk.c */
void bulk_init(struct worker *worker);
long bulk_read(struct worker *worker, bool values);

/* set.c */
int set_open(const struct worker *worker);
void set_check(const struct worker *worker);
void set_init(struct worker *worker);
long set_read(struct worker *worker);
void copy_init(struct worker *worker);
long copy_read(struct worker *worker);

/* objects.c */
void objects_directory(char *relative);
void field_path(char *path, long i);
void make_objects(struct target *target, int workers);
void replace_object(const struct target *target);

#endif
