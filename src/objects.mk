# SPDX-License-Identifier: GPL-2.0
# The module's objects, relative to src/, and their flags. The benchmark's builds use this too.
revfs-src := $(dir $(lastword $(MAKEFILE_LIST)))
revfs-sources := $(filter-out %/probes.c,$(sort $(wildcard $(revfs-src)*.c $(revfs-src)*/*.c)))
revfs-objects := $(revfs-sources:$(revfs-src)%.c=%.o)
revfs-flags := -DREVFS_VERSION='"$(file <$(revfs-src)../VERSION)"'

# See scan/scan.h.
ifneq ($(filter object/%,$(revfs-objects)),)
revfs-flags += -DREVFS_HAS_OBJECTS
else
revfs-objects := $(filter-out scan/object_%,$(revfs-objects))
endif
