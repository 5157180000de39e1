# SPDX-License-Identifier: GPL-2.0
# The module's objects, relative to src/. The benchmark's builds use this too.
revfs-objects := main.o create.o group.o port.o trace.o compat/clock.o \
	$(addprefix tree/,attr.o defer.o fields.o index.o listing.o move.o node.o numbers.o \
		object.o observer.o order.o path.o pins.o place.o publish.o quota.o remove.o \
		tags.o tree.o walk.o xattr.o) \
	$(addprefix guard/,async.o backlog.o call.o drain.o mounts.o opens.o parked.o) \
	$(addprefix values/,adapter.o binary.o blob.o callback.o class.o evict.o fake.o field.o \
		file.o format.o kinds.o layout.o map.o member.o pages.o parse.o print.o region.o \
		sample.o seq.o stored.o symlink.o text.o typed.o) \
	$(addprefix serve/,calls.o server.o) \
	$(addprefix scan/,access.o bulk.o gather.o public.o read.o schema.o set.o) \
	$(addprefix vfs/,attr.o binary.o context.o dentry.o dir.o events.o file.o handle.o hooks.o \
		inode.o links.o marks.o namei.o negative.o ops.o options.o seq.o shard.o share.o \
		shrink.o stored.o super.o view.o xattr.o)
