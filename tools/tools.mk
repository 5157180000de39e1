# SPDX-License-Identifier: GPL-2.0

.PHONY: tools
tools: tools/revfsctl ## build tools/revfsctl

guest-programs: $(BUILD)/bin/revfsctl $(BUILD)/bin/bulk-client

tools/revfsctl $(BUILD)/bin/revfsctl: $(sort $(wildcard tools/*.[ch])) include/uapi/linux/revfs.h VERSION
	@mkdir -p $(@D)
	$(CC) $(USER_CFLAGS) $(CPPFLAGS) $(CFLAGS) -DREVFS_VERSION='"$(file <VERSION)"' \
		$(LDFLAGS) -o $@ $(filter %.c,$^) -lyajl $(LDLIBS)

$(BUILD)/bin/bulk-client: samples/bulk-client.c include/uapi/linux/revfs.h
	@mkdir -p $(@D)
	$(CC) $(USER_CFLAGS) -o $@ $<
