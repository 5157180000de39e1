# SPDX-License-Identifier: GPL-2.0
# Builds the fuzzers. fuzz.py runs it, with HEADERS, a kernel that is prepared for clang.

OUT := $(BUILD)/fuzz
SOURCE := $(HEADERS)/source
SANITIZE := -O1 -g -Wall $(WERROR) -Ifuzz -fsanitize=address,undefined -fno-sanitize-recover=all

# <obstack.h> adds addresses to a null pointer.
$(OUT)/tools/tools/record/recording.o: SANITIZE += -fno-sanitize=pointer-overflow
$(OUT)/tools/%.o: %.c fuzz/fuzz.h $(wildcard tools/*/*.h) include/uapi/linux/revfs.h
	@mkdir -p $(@D)
	clang $(SANITIZE) -fsanitize=fuzzer-no-link -D_GNU_SOURCE -Itools -Iinclude/uapi -c -o $@ $<

$(OUT)/fixtures: $(patsubst %.c,$(OUT)/tools/%.o,fuzz/fixtures.c tools/fake/links.c \
		tools/fake/nodes.c $(wildcard tools/lib/*.c tools/record/*.c))
	clang $(SANITIZE) -fsanitize=fuzzer -o $@ $^ -lyajl -larchive

# The module's parsers run as a program here, together with the kernel's own helpers for text.
# src/ comes last among the includes, since it may hold a probed.h for the host's kernel.
KERNEL_FLAGS := -nostdinc -std=gnu11 -funsigned-char -fno-strict-aliasing -fno-strict-overflow \
	-fno-delete-null-pointer-checks -fno-pie -D__KERNEL__ -D__DISABLE_EXPORTS -D__REVFS_ITSELF \
	-DKBUILD_MODNAME='"revfs"' -Wno-pointer-sign -Wno-address-of-packed-member \
	$(foreach part,arch/x86/include include arch/x86/include/uapi include/uapi, \
		-isystem $(SOURCE)/$(part)) \
	$(foreach part,arch/x86/include/generated include arch/x86/include/generated/uapi \
		include/generated/uapi,-isystem $(HEADERS)/$(part)) \
	-include linux/kconfig.h -include linux/compiler_types.h -Iinclude -I$(OUT) -Isrc
COMPILE := clang $(SANITIZE) $(KERNEL_FLAGS) -fsanitize=fuzzer-no-link -fno-sanitize=alignment \
	-MMD -MP -c
HELPERS := $(patsubst %,$(OUT)/linux/%.o,fs/seq_file $(addprefix lib/,bitmap bitmap-str ctype \
	find_bit hexdump kstrtox string string_helpers vsprintf))

$(OUT)/compat/probed.h: src/compat/probes.c
	@mkdir -p $(@D)
	src/compat/probe.sh $< $@ clang $(filter-out -DKBUILD%,$(KERNEL_FLAGS))

$(OUT)/linux/%.o: $(SOURCE)/%.c
	@mkdir -p $(@D)
	$(COMPILE) -w -o $@ $<

$(OUT)/module/%.o: %.c $(OUT)/compat/probed.h
	@mkdir -p $(@D)
	$(COMPILE) -o $@ $<

$(OUT)/fields: $(patsubst %,$(OUT)/module/src/object/%.o,format parse print)
$(OUT)/options: $(OUT)/module/src/fake/device.o

# objcopy keeps the kernel's strlen() and the like from taking the place of the C library's. The
# symbols that stay undefined are for code that the parsers never reach.
$(OUT)/fields $(OUT)/options: $(OUT)/%: $(OUT)/module/fuzz/kernel/%.o $(HELPERS)
	ld -r -o $@.o $^
	objcopy --keep-global-symbol=LLVMFuzzerTestOneInput $@.o
	clang $(SANITIZE) -fsanitize=fuzzer -no-pie -o $@ $@.o \
		-Wl,--unresolved-symbols=ignore-in-object-files

-include $(wildcard $(OUT)/module/*/*/*.d)
