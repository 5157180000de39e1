/* SPDX-License-Identifier: GPL-2.0 */
/* A client of sets that checks the form of the schema and of every sample. */
#ifndef SELFTESTS_SET_H
#define SELFTESTS_SET_H

#include <sys/ioctl.h>

#include "harness.h"

struct set_value {
	char *path;
	const struct revfs_schema_class *class;
	const struct revfs_schema_field *field;
	__u32 word;
};

struct set {
	int fd;
	struct revfs_schema *schema;
	struct set_value *values;
	struct revfs_sample *sample;	/* the last one */
};

#define SET_STRING(record, member) ((const char *)(record) + (record)->member##_offset)

static inline int try_open_set(int dir)
{
	return ioctl(dir, REVFS_IOC_OPEN_SET, &(struct revfs_open_set){ 0 });
}

struct set set_from(int fd);
int try_renew_set(const char *dir, int set);
bool set_renew(struct set *set, const char *dir);	/* false if nothing has changed */
struct set set_open_with(const char *dir, __u32 flags);
#define set_open(dir) set_open_with(dir, 0)
void set_close(struct set *set);
__u32 set_read(struct set *set);	/* returns the sample's flags */
char *set_paths(const struct set *set);	/* sorted, with spaces between */
const struct set_value *set_find(const struct set *set, const char *path);
/* From the last sample: "gone", "errno N", the text, or the numbers as a line. */
char *set_show(const struct set *set, const char *path);

#endif /* SELFTESTS_SET_H */
