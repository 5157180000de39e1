/* SPDX-License-Identifier: GPL-2.0 */
/* Prometheus's base units. */
#ifndef REVFSCTL_UNITS_H
#define REVFSCTL_UNITS_H

#include "decimal.h"

/*
 * Add to @base the base unit of @unit, which is in snake case, and return the scale
 * that leads there. Only the first word is converted, as in "megabits_per_second".
 * A unit that is not known is its own base.
 */
struct scale unit_to_base(struct buffer *base, const char *unit);
/* The usual short form of @unit in a name, such as "ms"; or NULL. */
const char *unit_abbreviation(const char *unit);

#endif /* REVFSCTL_UNITS_H */
