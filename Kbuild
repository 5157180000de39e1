# SPDX-License-Identifier: GPL-2.0
include $(src)/src/objects.mk

obj-m := revfs.o
revfs-y := $(addprefix src/,$(revfs-objects))
ccflags-y := -I$(src)/include -I$(src)/src -I$(obj)/src $(revfs-flags)
# See src/core/abi.h.
ccflags-y += -D__REVFS_ITSELF -DDEFAULT_SYMBOL_NAMESPACE=REVFS_NAMESPACE

# Find out what this kernel's API looks like before compiling anything for it.
quiet_cmd_probe = PROBE   $@
      cmd_probe = $(CONFIG_SHELL) $(src)/src/compat/probe.sh $< $@ \
	$(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) \
	-include $(srctree)/include/linux/compiler_types.h

$(obj)/src/compat/probed.h: $(src)/src/compat/probes.c $(objtree)/include/config/auto.conf FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/,$(revfs-y)): $(obj)/src/compat/probed.h
targets += src/compat/probed.h
clean-files += src/compat/probed.h
