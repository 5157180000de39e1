# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2046,SC2086 # lists of targets are split on purpose
# shellcheck disable=SC2154 # locate() sets $dir
# The workloads of fake devices: a read in a view, a served read, loading a recording, and run.

# The one file of the harness's scrape workloads with "--values 1". It is as deep as core_id.
SERVED=scrape/system/cpu/cpu0/topology/value00

workload_view() {
	fresh_trees stored control view
	make_cpu_tree stored
	make_cpu_tree control
	measure view 101 "own-file --mode private --workers 1 --loops $(by_size 200 $(scaled 25))" \
		$(targets '/devices/system/cpu/cpu*/topology/core_id' stored view)
}

have_fuse() {
	if ! grep -qw fuse /proc/filesystems; then
		if [ -e "$MODULES/fuse.ko" ]; then
			insmod "$MODULES/fuse.ko"
		else
			modprobe fuse 2>/dev/null || true
		fi
	fi
	grep -qw fuse /proc/filesystems && [ -c /dev/fuse ]
}

workload_served() {
	fresh_trees control served
	locate control
	mkdir -p "$dir/${SERVED%/*}"
	# A read that did not reach the server would get this, and fail the harness's check.
	echo unserved >"$dir/$SERVED"
	serve $SERVED
	labels=served
	if have_fuse; then
		locate fuse
		mkdir -p "$dir"
		# The unmount ends this server.
		revfs-bench-server fuse "$dir" $SERVED >/dev/null
		mounted="$dir $mounted" labels="$labels fuse"
	else
		echo "bench: this kernel has no FUSE, so revfs's served reads have no peer" >&2
	fi
	size="--workers 1 --loops $(by_size 1000 $(scaled 25))"
	measure served 51 "own-file $size" $(targets /$SERVED $labels)
	measure served-open 51 "scrape-open --values 1 $size" $(targets '' $labels)
	remove_trees
}

# Write NODES.json, a recording of so many nodes. The tree stays on tmpfs: record_devices NODES
record_devices() {
	fresh_trees tmpfs
	locate tmpfs
	harness devices --loops $(($1 / 20)) "$dir" >/dev/null
	revfsctl dump --json "$dir" >"$MNT/scratch/$1.json"
}

# Print the harness's arguments for unpacking so many nodes: with_tar NODES, with_load NODES
with_tar() {
	locate tmpfs
	# Without -P, tar would first make a placeholder for each link that has ".." in it.
	echo "tar=$tar --numeric-owner -P -xf $MNT/scratch/$1.tar -C $dir"
}

with_load() {
	locate control
	echo "load=revfsctl load $MNT/scratch/$1.json $dir"
}

# Print a digest of a contestant's paths, values and links.
digest_tree() {
	locate "$1"
	revfsctl dump "$dir" | sort | md5sum
}

# Unpack both ways once, which warms the programs too, and compare with the tree on tmpfs.
check_unpacking() {
	original=$(digest_tree tmpfs)
	fresh_trees tmpfs control
	harness command --workers 1 --warmup 0 --rounds 1 "$(with_tar "$1")" "$(with_load "$1")" \
		>/dev/null
	for label in tmpfs control; do
		[ "$(digest_tree $label)" = "$original" ] ||
			{ echo "bench: the tree on $label is not the original" >&2; exit 1; }
	done
}

# measure_unpacking NODES TARGET...
measure_unpacking() {
	nodes=$1
	shift
	fresh_trees tmpfs control
	# The last trees are freed after an RCU grace period, which is no part of the round.
	sleep 0.5
	measure load-$nodes 1 "command --workers 1 --warmup 0 --ops $nodes" "$@"
	locate control
	[ "$(revfsctl stats "$dir" | sed -n 's/^nodes: //p')" -gt "$nodes" ] ||
		{ echo "bench: revfsctl load made fewer than $nodes nodes" >&2; exit 1; }
}

workload_load() {
	# By its path, because the guest's shell would prefer busybox's tar.
	tar=$(which tar)
	# All is recorded before the first count, after which the guest runs slowly.
	! counted || record_devices 120000
	record_devices 12000
	"$tar" --numeric-owner -cf "$MNT/scratch/12000.tar" -C "$dir" .
	check_unpacking 12000
	if counted; then
		measure_unpacking 12000 "$(with_tar 12000)" "$(with_load 12000)"
		measure_unpacking 120000 "$(with_load 120000)"
		# A count of this has a guest to itself, where clearing up would only take time.
		trap - EXIT
		return
	fi
	# A round needs empty trees, so each is a run of the harness. Neither always goes first.
	for _ in 1 2 3; do
		measure_unpacking 12000 "$(with_tar 12000)" "$(with_load 12000)"
		measure_unpacking 12000 "$(with_load 12000)" "$(with_tar 12000)"
	done
}

# Print a recording by umockdev of USB devices with a node, a link and a tag each:
# usb_devices FIRST COUNT
usb_devices() {
	awk -v first="$1" -v count="$2" 'BEGIN {
		for (n = first; n < first + count; n++) {
			printf "P: /devices/pci0000:00/0000:00:14.0/usb1/1-%d\n", n
			printf "N: bus/usb/001/%03d=12010002\nS: toy%d\n", n, n
			printf "E: DEVNAME=/dev/bus/usb/001/%03d\nE: DEVTYPE=usb_device\n", n
			printf "E: MAJOR=189\nE: MINOR=%d\nE: SUBSYSTEM=usb\nE: TAGS=:seat:\n", n
			for (i = 0; i < 10; i++)
				printf "E: ID_PROPERTY%d=value\n", i
			printf "A: dev=189:%d\\n\nH: descriptors=12010002\n", n
			for (i = 0; i < 30; i++)
				printf "A: %svalue%d=12345\\n\n", i < 8 ? "power/" : "", i
			print ""
		}
	}'
}

# Both programs make their files on a tmpfs or the like, and must show the same devices.
check_runs() {
	for runner in "umockdev-run -d" "revfsctl run"; do
		[ "$($runner "$1" -- "$(which udevadm)" info -e | grep -c '^P: ')" = "$2" ] ||
			{ echo "bench: $runner does not show $2 devices" >&2; exit 1; }
	done
}

# A test has plugged one device in, unplugged one and changed a value: measure_reset DEVICES
measure_reset() (
	fixture=$MNT/scratch/$1.umockdev
	# The process that does reset's work must be on the CPU that the harness counts.
	# shellcheck disable=SC2016,SC2317 # the script is the inner shell's; measure() calls this
	harness() {
		taskset -c 0 revfsctl run "$fixture" -- sh -ec '
			revfsctl reset
			revfsctl plug "$0"
			revfsctl unplug /sys/bus/usb/devices/1-1
			echo 0 >/sys/bus/usb/devices/1-2/value9
			revfs-bench "$@"
			grep -q 12345 /sys/bus/usb/devices/1-1/value9
			grep -q 12345 /sys/bus/usb/devices/1-2/value9
			[ ! -e /dev/toy0 ]' "$MNT/scratch/extra.umockdev" "$@"
	}
	PROFILE='' measure reset-$1 1 "command --workers 1 --warmup 0" "reset=revfsctl reset"
)

workload_run() {
	export TMPDIR="$MNT/scratch"
	usb_devices 0 1 >"$MNT/scratch/extra.umockdev"
	for devices in 10 100 1000; do
		usb_devices 1 $devices >"$MNT/scratch/$devices.umockdev"
	done
	check_runs "$MNT/scratch/10.umockdev" 10
	for devices in 10 100 $(! counted || echo 1000); do
		fixture=$MNT/scratch/$devices.umockdev
		set -- "run=revfsctl run $fixture -- true"
		[ $devices = 1000 ] || set -- "$@" "umockdev=umockdev-run -d $fixture -- true"
		measure run-$devices 21 "command --workers 1 --warmup 0" "$@"
		for _ in $(seq "$(by_size 1 7)"); do
			measure_reset $devices
		done
	done
	unset TMPDIR
}
