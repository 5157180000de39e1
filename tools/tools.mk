# SPDX-License-Identifier: GPL-2.0

.PHONY: tools
tools: tools/revfsctl ## build tools/revfsctl

guest-programs: $(BUILD)/bin/revfsctl $(BUILD)/bin/bulk-client

REVFSCTL_SOURCES := tools/main.c $(sort $(wildcard tools/*/*.[ch]))

tools/revfsctl $(BUILD)/bin/revfsctl: $(REVFSCTL_SOURCES) include/uapi/linux/revfs.h VERSION
	@mkdir -p $(@D)
	$(CC) $(USER_CFLAGS) -Itools $(CPPFLAGS) $(CFLAGS) -DREVFS_VERSION='"$(file <VERSION)"' \
		$(LDFLAGS) -o $@ $(filter %.c,$^) -lyajl -larchive -ldl $(LDLIBS)

$(BUILD)/bin/bulk-client: samples/bulk-client.c include/uapi/linux/revfs.h
	@mkdir -p $(@D)
	$(CC) $(USER_CFLAGS) -o $@ $<
