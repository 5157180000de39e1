# SPDX-License-Identifier: GPL-2.0
# Installing and packaging. Documentation/installing.rst describes the options.

PREFIX ?= /usr/local
UNITDIR ?= $(PREFIX)/lib/systemd/system
DEPMOD ?= PATH="$$PATH:/usr/sbin:/sbin" depmod

# What "uname -r" prints on KDIR's kernel. Once its headers are gone, KDIR's name still tells.
release = $(or $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' \
		"$(KDIR)/include/generated/utsrelease.h" 2>/dev/null), \
	$(patsubst /lib/modules/%/build,%,$(filter /lib/modules/%/build,$(KDIR))), \
	$(error no kernel headers in $(KDIR)))
module-dir = $(DESTDIR)/lib/modules/$(release)
doc-dir = $(DESTDIR)$(PREFIX)/share/doc/revfs-tools
run-depmod = $(DEPMOD) -b "$(or $(DESTDIR),/)" "$(release)"

.PHONY: install install-module install-tools uninstall deb test-install

install: install-module install-tools ## install the module and revfsctl (DESTDIR= PREFIX= KDIR=)

install-module: all
	packaging/provider-kit.sh copy "$(module-dir)/revfs"
	install -D -m 644 revfs.ko "$(module-dir)/updates/revfs.ko"
	$(run-depmod)

install-tools: tools
	install -D -m 755 tools/revfsctl "$(DESTDIR)$(PREFIX)/bin/revfsctl"
	install -D -m 644 tools/revfsctl.8 "$(DESTDIR)$(PREFIX)/share/man/man8/revfsctl.8"
	install -D -m 644 -t "$(doc-dir)" Documentation/revfsctl.rst Documentation/faking.rst \
		Documentation/machine.rst Documentation/fixtures.rst Documentation/metrics.rst \
		samples/poll-value.c samples/server.c
	install -m 755 -t "$(doc-dir)" samples/fake-device.sh
	install -D -m 644 -t "$(doc-dir)/hotplug" $(wildcard samples/hotplug/*.*)
	install -D -m 644 include/uapi/linux/revfs.h "$(DESTDIR)$(PREFIX)/include/linux/revfs.h"
	install -D -m 644 packaging/sys-fs-revfs.mount "$(DESTDIR)$(UNITDIR)/sys-fs-revfs.mount"
	sed 's|@PREFIX@|$(PREFIX)|' packaging/revfs-metrics.service.in | \
		install -m 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/revfs-metrics.service"

# A kit that is a link belongs to DKMS.
uninstall: ## remove them again, given the same options
	rm -f "$(module-dir)/updates/revfs.ko" "$(DESTDIR)$(PREFIX)/bin/revfsctl" \
		"$(DESTDIR)$(PREFIX)/share/man/man8/revfsctl.8" \
		"$(DESTDIR)$(PREFIX)/include/linux/revfs.h" "$(DESTDIR)$(UNITDIR)/sys-fs-revfs.mount" \
		"$(DESTDIR)$(UNITDIR)/revfs-metrics.service"
	rm -rf "$(doc-dir)"
	test -L "$(module-dir)/revfs" || rm -rf "$(module-dir)/revfs"
	test ! -d "$(module-dir)" || $(run-depmod)

deb: ## build the Debian packages revfs-dkms and revfs-tools in build/deb
	@packaging/deb.sh "$(BUILD)/deb"

test-install: deb ## as root: install them in a new Debian root, and boot what DKMS builds there
	@$(PYTHON) packaging/try_packages.py
