# SPDX-License-Identifier: GPL-2.0
# The module's objects, relative to src/. The benchmark's builds use this too.
revfs-objects := main.o create.o group.o port.o trace.o compat/clock.o \
	$(addprefix tree/,attr.o defer.o fields.o index.o move.o node.o object.o observer.o path.o \
		place.o publish.o quota.o remove.o tree.o walk.o xattr.o) \
	$(addprefix guard/,call.o drain.o opens.o) \
	$(addprefix values/,adapter.o binary.o blob.o callback.o class.o field.o file.o format.o \
		kinds.o layout.o map.o member.o pages.o parse.o print.o sample.o seq.o stored.o \
		symlink.o text.o typed.o) \
	$(addprefix scan/,access.o bulk.o gather.o read.o schema.o set.o) \
	$(addprefix vfs/,attr.o binary.o dentry.o dir.o events.o file.o hooks.o inode.o namei.o \
		negative.o ops.o options.o seq.o shard.o shrink.o stored.o super.o xattr.o)
