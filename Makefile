# SPDX-License-Identifier: GPL-2.0
# The "##" comments are the text of "make help".

KDIR ?= /lib/modules/$(shell uname -r)/build
KERNEL ?= 6.12
BUILD ?= build
export BUILD

USER_CFLAGS := -O2 -g -Wall -Wextra -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -pthread \
	-I$(CURDIR)/include/uapi
PYTHON := PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$(CURDIR)/scripts python3

.PHONY: all help clean

all: ## build revfs.ko for the running kernel, or for KDIR=<headers>
	@test -f "$(KDIR)/Makefile" || { \
		echo "revfs: no kernel headers in $(KDIR)." >&2; \
		echo "    Install linux-headers-$$(uname -r) (apt) or kernel-devel (dnf)," >&2; \
		echo "    or pass KDIR=<headers>. 'make test' and 'make bench' need neither." >&2; \
		exit 1; }
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules

-include bench/bench.mk
-include tools/tools.mk

clean: ## remove what was built here; the kernel cache stays
	rm -rf "$(BUILD)" Module.symvers modules.order src/compat/probed.h tools/revfsctl
	find . -path ./.git -prune -o \( -name '*.o' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name '.*.d' \) -exec rm -f {} +

help: ## list the targets
	@sed -nE 's/^([a-z-]+):.*## (.*)/\1\t\2/p' $(MAKEFILE_LIST) | expand -t 16
	@echo
	@echo "KERNEL= takes a version (6.1, 6.12, 7.3), a kernel source tree or a tarball."
