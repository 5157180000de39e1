# SPDX-License-Identifier: GPL-2.0
# The "##" comments are the text of "make help".

KDIR ?= /lib/modules/$(shell uname -r)/build
KERNEL ?= 6.12
BUILD ?= build
export BUILD

USER_CFLAGS := -O2 -g -Wall -Wextra $(WERROR) -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -pthread \
	-Iinclude/uapi
PYTHON := PYTHONDONTWRITEBYTECODE=1 PYTHONPATH="$(CURDIR)/scripts" python3

.PHONY: all test torture fuzz coverage shell lint docs guest-programs help clean

all: ## build revfs.ko for the running kernel, or for KDIR=<headers>
	@test -f "$(KDIR)/Makefile" || { \
		echo "revfs: no kernel headers in $(KDIR)." >&2; \
		echo "    Install linux-headers-$$(uname -r) (apt) or kernel-devel (dnf)," >&2; \
		echo "    or pass KDIR=<headers>. 'make test' and 'make bench' need neither." >&2; \
		exit 1; }
	@$(if $(word 2,$(CURDIR)),$(error Kbuild cannot build in a path with a space: $(CURDIR)))
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules

test: ## run all tests in a guest; SUITE= picks some, SEED= repeats a run, ARCH= is arm64 or i386
	@scripts/need.sh vm
	@$(PYTHON) scripts/runtests.py --kernel "$(KERNEL)" $(SEED:%=--seed %) \
		$(if $(filter command line,$(origin ARCH)),--arch $(ARCH)) $(SUITE)

torture: ## run them for MINUTES=30 under stress; PART= is debug, kcsan, stock or million
	@scripts/need.sh vm
	@$(PYTHON) scripts/torture.py --kernel "$(KERNEL)" $(SEED:%=--seed %) \
		$(MINUTES:%=--minutes %) $(CHANGES:%=--changes %) $(PART)

fuzz: ## fuzz each parser on the host for MINUTES=20; TARGET= picks some
	@scripts/need.sh python
	@$(PYTHON) fuzz/fuzz.py $(SEED:%=--seed %) $(MINUTES:%=--minutes %) $(TARGET)

coverage: ## show what the tests reach in src/, as a table and HTML
	@scripts/need.sh vm
	@$(PYTHON) scripts/coverage.py --kernel "$(KERNEL)"

shell: ## open a guest with revfs mounted; MODULE=<folder> loads yours, DEBUG=1 checks it
	@scripts/need.sh vm
	@$(PYTHON) scripts/shell.py --kernel "$(KERNEL)" $(if $(filter 1,$(DEBUG)),--debug) $(MODULE)

lint: ## run the compilers' warnings, sparse, checkpatch and the other linters
	@scripts/lint.sh "$(KERNEL)"

docs: ## build the manual, with the API reference, in build/docs
	@scripts/need.sh docs
	@source=$$(scripts/kernel.sh source "$(KERNEL)") && KERNEL_SOURCE=$$source \
		srctree="$(CURDIR)" PYTHONDONTWRITEBYTECODE=1 \
		sphinx-build -q -W --keep-going Documentation "$(BUILD)/docs"
	@echo "revfs: the manual is in $(BUILD)/docs/index.html"

# Everything in $(BUILD)/bin is copied into the tests' guest.
guest-programs: $(addprefix $(BUILD)/bin/,revfs-selftest poll-value set-client server fake-device.sh)

$(BUILD)/bin/poll-value $(BUILD)/bin/set-client $(BUILD)/bin/server: $(BUILD)/bin/%: samples/%.c \
		include/uapi/linux/revfs.h
	@mkdir -p $(@D)
	$(CC) $(USER_CFLAGS) -o $@ $<

$(BUILD)/bin/%.sh: samples/%.sh
	install -D $< $@

SELFTEST_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(filter-out selftests/modules/%,\
	$(wildcard selftests/*/*.c))))

$(BUILD)/selftests/%.o: selftests/%.c $(wildcard selftests/*/*.h selftests/*/*/*.h include/uapi/*/*.h)
	@mkdir -p $(@D)
	$(CC) $(USER_CFLAGS) -Iselftests -c -o $@ $<

$(BUILD)/bin/revfs-selftest: $(SELFTEST_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(USER_CFLAGS) -o $@ $^

-include bench/bench.mk
-include tools/tools.mk
-include packaging/packaging.mk

clean: ## remove what was built here; the kernel cache stays
	rm -rf "$(BUILD)" src/compat/probed.h tools/revfsctl
	find . -path ./.git -prune -o \( -name '*.o' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name '.*.d' -o -name Module.symvers \
		-o -name modules.order \) -exec rm -f {} +

help: ## list the targets
	@sed -nE 's/^([a-z-]+):.*## (.*)/\1\t\2/p' $(MAKEFILE_LIST) | expand -t 16
	@echo
	@echo "KERNEL= takes a version (6.1, 6.12, 7.3), a kernel source tree or a tarball."
