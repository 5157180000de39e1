/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RELEASED_H
#define RELEASED_H

#include <linux/revfs.h>

/* A check that fails is logged, and makes the module refuse to load. */
void released_expect(bool holds, const char *file, int line, const char *text);

#define EXPECT(cond)		released_expect(cond, __FILE__, __LINE__, #cond)
#define EXPECT_NODE(node)	EXPECT(!IS_ERR_OR_NULL(node))

void released_check_nodes(struct revfs_node *root);
void released_add_files(struct revfs_node *root);
void released_add_values(struct revfs_node *root);
void released_free_values(void);
int released_register_type(void);
void released_unregister_type(void);

#endif /* RELEASED_H */
