/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM revfs

#if !defined(_REVFS_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _REVFS_TRACE_H

#include <linux/string_helpers.h>
#include <linux/tracepoint.h>

#include "core/tree.h"

/* Names are escaped, so that no name can forge a line of the trace. */
#define revfs_escape(name, dst, size)						\
	string_escape_str(name, dst, size, ESCAPE_HEX | ESCAPE_NAP | ESCAPE_APPEND, "\\")
#define revfs_name_field(name)							\
	__dynamic_array(char, name_text, revfs_escape(name, NULL, 0) + 1)
#define revfs_assign_name(name) do {						\
	size_t __len = __get_dynamic_array_len(name_text) - 1;			\
										\
	revfs_escape(name, __get_str(name_text), __len);			\
	__get_str(name_text)[__len] = '\0';					\
} while (0)

DECLARE_EVENT_CLASS(revfs_name_class,
	TP_PROTO(const struct super_block *sb, u64 dir, const char *name, u64 ino, bool kept),
	TP_ARGS(sb, dir, name, ino, kept),
	TP_STRUCT__entry(
		__field(u64, dir)
		__field(u64, ino)
		__field(dev_t, dev)
		__field(bool, kept)
		revfs_name_field(name)
	),
	TP_fast_assign(
		__entry->dev = sb->s_dev;
		__entry->dir = dir;
		__entry->ino = ino;
		__entry->kept = kept;
		revfs_assign_name(name);
	),
	TP_printk("dev=%u:%u dir=%llu ino=%llu kept=%d name=%s",
		  MAJOR(__entry->dev), MINOR(__entry->dev), __entry->dir, __entry->ino,
		  __entry->kept, __get_str(name_text))
);

/* A lookup that the dentry cache could not answer. A miss has inode number 0. */
DEFINE_EVENT(revfs_name_class, revfs_lookup,
	TP_PROTO(const struct super_block *sb, u64 dir, const char *name, u64 ino, bool kept),
	TP_ARGS(sb, dir, name, ino, kept)
);

/* A dentry whose stamp was out of date, and whether it turned out to be right. */
DEFINE_EVENT(revfs_name_class, revfs_revalidate_miss,
	TP_PROTO(const struct super_block *sb, u64 dir, const char *name, u64 ino, bool kept),
	TP_ARGS(sb, dir, name, ino, kept)
);

TRACE_DEFINE_ENUM(REVFS_EV_CREATE);
TRACE_DEFINE_ENUM(REVFS_EV_DELETE);
TRACE_DEFINE_ENUM(REVFS_EV_MOVE);
TRACE_DEFINE_ENUM(REVFS_EV_SETTLE);
TRACE_DEFINE_ENUM(REVFS_EV_MODIFY);
TRACE_DEFINE_ENUM(REVFS_EV_ATTRIB);
TRACE_DEFINE_ENUM(REVFS_EV_GONE);
TRACE_DEFINE_ENUM(REVFS_EV_GONE_TOP);
TRACE_DEFINE_ENUM(REVFS_EV_REVOKE);

TRACE_EVENT(revfs_change,
	TP_PROTO(const struct revfs_event *event),
	TP_ARGS(event),
	TP_STRUCT__entry(
		__field(u64, dir)
		__field(u64, ino)
		__field(int, type)
		revfs_name_field(event->name)
	),
	TP_fast_assign(
		__entry->dir = event->dir ? event->dir->node.ino : 0;
		__entry->ino = event->node->ino;
		__entry->type = event->type;
		revfs_assign_name(event->name);
	),
	TP_printk("%s dir=%llu ino=%llu name=%s",
		  __print_symbolic(__entry->type,
				   { REVFS_EV_CREATE, "create" }, { REVFS_EV_DELETE, "delete" },
				   { REVFS_EV_MOVE, "move" }, { REVFS_EV_MODIFY, "modify" },
				   { REVFS_EV_ATTRIB, "attrib" }, { REVFS_EV_GONE, "gone" },
				   { REVFS_EV_GONE_TOP, "gone" }, { REVFS_EV_SETTLE, "settle" },
				   { REVFS_EV_REVOKE, "revoke" }),
		  __entry->dir, __entry->ino, __get_str(name_text))
);

#endif /* _REVFS_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH core
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
