# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2046,SC2086 # lists of targets are split on purpose
# shellcheck disable=SC2153,SC2154 # other files set $OBJECTS and $group
# The workloads scrape, which reads 10,000 values in every way that each contestant has, and export.

scrape_files() {
	revfs=$(targets '' callback typed stored)
	measure scrape 5 "scrape --workers 1 $one_by_one" $(targets '' sysfs) $revfs
	# debugfs_create_u32() makes files that refuse pread.
	measure scrape-open 5 "scrape-open --workers 1 $one_by_one" \
		$(targets '' sysfs tmpfs) $revfs
	measure scrape-bulk 5 "scrape-bulk --workers 1" $revfs
	measure scrape-set 5 "scrape-set --workers 1" $revfs
	measure scrape-set 5 "scrape-copy --workers 1" "floor=$CONTROL/copy"
}

scrape_objects() {
	one="--objects 500 --workers 1"
	measure fields 5 "scrape $one $one_by_one" $(targets '' sysfs field)
	measure fields-open 5 "scrape-open $one $one_by_one" $(targets '' sysfs field)
	measure fields-bulk 5 "scrape-bulk $one" $(targets '' field)
	measure fields-set 5 "scrape-set $one" $(targets '' field)
	measure fields-set 5 "scrape-copy $one" "floor=$CONTROL/copy"
	measure mixed-set 5 "scrape-set $one --mixed" $(targets '' field)
	measure seqcount-set 5 "scrape-set $one --seqcount" $(targets '' field)
}

# Open sets, and read two at once: measure_sets "OPTION..." LABEL...
measure_sets() {
	values=$1
	shift
	measure open-set 3 "open-set $values --workers 1" $(targets '' "$@")
	measure open-set-user 3 "open-set $values --workers 1 --user 65534" $(targets '' "$@")
	counted && [ "$CPUS" -gt 1 ] || return 0
	measure two-sets 1 "sample $values --mode processes --workers 2" $(targets '' "$@")
	for label in "$@"; do
		record two-sets "$label" 2 values 10000
	done
}

workload_scrape() {
	# Every value is read once to warm it. A median count needs only some of them again.
	one_by_one="--warmup 10000 --loops $(by_size 2000 10000)"
	fresh_trees sysfs tmpfs callback typed stored field
	scrape_files
	scrape_objects
	measure_sets "--values 10000" callback typed stored
	measure_sets "--objects 500" field
}

# Measure the exporter, and record its peak memory: measure_export NAME OBJECTS "OPTION..."
measure_export() {
	name=$1-$(($2 * 20))
	make_cgroup
	(
		echo 0 >"$group/cgroup.procs"
		measure $name 3 "export --objects $2 $3" $(targets '' field)
	)
	record $name field 1 peak_bytes $(($(cat "$group/memory.peak") / ($2 * 20)))
	rmdir "$group"
}

workload_export() {
	sizes=$(by_size "5000 50000" 5000)
	fresh_trees sysfs field
	# All is filled before the first count, after which the guest runs slowly.
	for path in objects objects/system "$OBJECTS"; do
		echo "d $path" >"$CONTROL/field"
	done
	for objects in $sizes; do
		for verb in e v; do
			echo "d $OBJECTS/$verb$objects" >"$CONTROL/field"
			echo "$verb $objects $OBJECTS/$verb$objects" >"$CONTROL/field"
		done
	done
	one_by_one="--objects 5000 --workers 1 --warmup 100000 --loops $(by_size 2000 100000)"
	measure by-path-100000 3 "scrape $one_by_one" $(targets '' sysfs)
	measure kept-open-100000 3 "scrape-open $one_by_one" $(targets '' sysfs)
	for objects in $sizes; do
		measure_export export $objects ""
		measure_export replaced $objects "--replace --user 65534"
		measure_export varied $objects "--varied --replace --loops 1"
	done
	# A count of this has a guest to itself, where clearing up would only take time.
	! counted || trap - EXIT
}
