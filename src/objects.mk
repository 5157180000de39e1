# SPDX-License-Identifier: GPL-2.0
# The module's objects, relative to src/. The benchmark's builds use this too.
revfs-objects := main.o create.o trace.o \
	$(addprefix tree/,attr.o blob.o call.o drain.o file.o index.o move.o node.o observer.o \
		opens.o path.o place.o publish.o quota.o remove.o tree.o walk.o xattr.o) \
	$(addprefix values/,stored.o typed.o) \
	$(addprefix vfs/,attr.o binary.o bulk.o dentry.o dir.o events.o file.o hooks.o inode.o \
		list.o mmap.o namei.o negative.o ops.o options.o shard.o stored.o super.o xattr.o)
