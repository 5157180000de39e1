# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2046,SC2086 # lists of targets are split on purpose
# shellcheck disable=SC2154 # locate() sets $dir
# The workloads that measure a provider's calls: many objects, many mounts, and removals that wait.

OBJECTS=objects/system/cpu

# Record the bytes that each object takes: weigh_objects TITLE LABEL VERB COUNT DIRECTORY
weigh_objects() {
	echo "d $OBJECTS/$5" >"$CONTROL/$2"
	# This makes the yardstick's own table of handles, which is not to be weighed.
	echo "$3 0 $OBJECTS/$5" >"$CONTROL/$2"
	before=$(used_memory)
	echo "$3 $4 $OBJECTS/$5" >"$CONTROL/$2"
	record "$1" "$2" 1 bytes $((($(used_memory) - before) * 1024 / $4))
}

workload_objects() {
	fresh_trees sysfs field
	# All is filled before the first count, after which the guest runs slowly.
	for label in field sysfs; do
		for path in objects objects/system $OBJECTS; do
			echo "d $path" >"$CONTROL/$label"
		done
		for objects in 10000 100000; do
			weigh_objects objects-$objects $label o $objects $objects
		done
	done
	weigh_objects objects-wide field w 10000 wide
	harness own-file --workers 1 --loops 1 --rounds 1 \
		$(targets "/$OBJECTS/wide/00000000/value999" field) >/dev/null
	for objects in 10000 100000; do
		sample="--objects $objects --workers 1 --drop-caches"
		measure add-$objects 1 "add $sample" $(targets '' sysfs field)
		measure remove-$objects 1 "remove $sample" $(targets '' sysfs field)
		measure lookup-$objects 5 "lookup $sample" $(targets '' sysfs field)
	done
	for objects in 500 10000 100000; do
		measure set-$((objects * 20)) 5 \
			"scrape-set --objects $objects --workers 1 --loops 2" $(targets '' field)
	done
	# A count of this has a guest to itself, where clearing up would take longer than the rest.
	! counted || trap - EXIT
}

workload_mounts() {
	fresh_trees typed
	for mounts in 10 100 1000; do
		measure mounts-$mounts 5 "mounts --mounts $mounts --distinct" $(targets '' typed)
	done
	for mounts in 1 1000; do
		measure equal-$mounts 5 "mounts --mounts $mounts" $(targets '' typed)
	done
}

workload_drains() {
	fresh_trees drains
	# A count sees only the harness's vCPU, so the kernel's workers have to run there.
	! counted || echo 1 >/sys/devices/virtual/workqueue/cpumask
	for sleepers in 0 4000; do
		measure sleepers-$sleepers 1 "drain-plain --objects 1000 --sleepers $sleepers" \
			$(targets '' drains)
	done
	for job in async chain; do
		for objects in 1000 10000; do
			measure $job-$objects 1 "drain-$job --objects $objects" $(targets '' drains)
		done
	done
}
