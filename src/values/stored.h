/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _REVFS_STORED_H
#define _REVFS_STORED_H

#include "values/blob.h"

/* Writers exclude each other by a lock of the caller's. Readers take none. */
void revfs_stored_read(struct revfs_node *node, struct revfs_version *version);
bool revfs_stored_has_grown(struct revfs_node *node, const struct revfs_version *version);
int revfs_stored_write(struct revfs_node *node, struct revfs_blob *data, size_t pos, bool replace);
int revfs_stored_resize(struct revfs_node *node, size_t len, bool replace);

#endif /* _REVFS_STORED_H */
