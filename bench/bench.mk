# SPDX-License-Identifier: GPL-2.0
# The benchmark's targets. Documentation/bench-running.rst describes their options.

# Only make's command line sets these: such short names are common in an environment.
bench-option = $(if $(filter command line,$(origin $(1))),$(2) '$($(1))')
BENCH = scripts/need.sh python && $(PYTHON) bench/benchmark.py $(1) --kernel '$(KERNEL)' \
	$(call bench-option,WORKLOADS,--workloads) $(call bench-option,CPUS,--cpus) \
	$(call bench-option,SCALE,--scale) $(call bench-option,PROFILE,--profile) \
	$(call bench-option,FROM,--from) $(call bench-option,OUT,--out)

.PHONY: bench bench-count bench-check bench-report bench-compare bench-manual bench-bundle

bench: ## time revfs and its peers, and predict how they scale (WORKLOADS= CPUS= SCALE= PROFILE=)
	@$(call BENCH,time)

bench-count: ## count their instructions and shared stores (WORKLOADS= CPUS= SCALE=)
	@$(call BENCH,count)

bench-check: ## fail if a count misses its target (WORKLOADS= CPUS= FROM=)
	@$(call BENCH,check)

bench-report: ## time and count everything, or read FROM=<results>; write tables and charts (OUT=)
	@$(call BENCH,report)

bench-compare: ## show FROM="<old.json> <new.json>" side by side
	@$(call BENCH,compare)

bench-manual: ## put the figures of FROM=<results> into the README and the manual
	@$(call BENCH,manual)

bench-bundle: ## pack the benchmark for a machine without QEMU (OUT=)
	@$(call BENCH,bundle)

# For "make lint".
ifdef WERROR
guest-programs: $(BUILD)/bench/revfs-bench $(BUILD)/bench/revfs-bench-server $(BUILD)/bench/count.so
endif

$(BUILD)/bench/revfs-bench: $(wildcard bench/harness/*.[ch]) include/uapi/linux/revfs.h
	@mkdir -p $(@D)
	$(CC) $(USER_CFLAGS) $(CFLAGS) -o $@ $(filter %.c,$^) $(LDFLAGS)

$(BUILD)/bench/revfs-bench-server: $(wildcard bench/server/*.[ch]) bench/harness/value.h \
		include/uapi/linux/revfs.h
	@mkdir -p $(@D)
	$(CC) $(USER_CFLAGS) $(CFLAGS) -o $@ $(filter %.c,$^) $(LDFLAGS)

# QEMU's header, where it is installed, may include GLib's.
$(BUILD)/bench/count.so: $(wildcard bench/plugin/*.[ch]) bench/harness/marker.h \
		$(BUILD)/bench/plugin-api
	$(CC) $(USER_CFLAGS) $(CFLAGS) $$(pkg-config --cflags glib-2.0 2>/dev/null) -shared -fPIC \
		-DQEMU_PLUGIN_VERSION=$$(cat $(@D)/plugin-api) -fvisibility=hidden \
		-o $@ $(filter %.c,$^)

# Rewritten only when an upgrade of QEMU changes it, so that the plugin is then built again.
.PHONY: ask-qemu
$(BUILD)/bench/plugin-api: ask-qemu
	@mkdir -p $(@D)
	@bench/plugin/api-version.sh | cmp -s - $@ || bench/plugin/api-version.sh >$@
