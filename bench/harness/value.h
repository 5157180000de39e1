/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VALUE_H
#define VALUE_H

/* What every file that the harness, the yardstick module or a server makes holds. */
#define VALUE		"12345\n"
#define VALUE_LEN	(sizeof(VALUE) - 1)
#define VALUE_NUMBER	12345
/* What the fields of the yardstick's mixed classes hold instead. */
#define SMALL_NUMBER	123

#endif
