# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2086 # lists of options are split on purpose
# Running the harness: timed or counted, and under a profiler if one was asked for.

counted() { [ "$METHOD" = counted ]; }

# Print one of three figures: by_size COUNTED QUICK PUBLISHED
by_size() {
	if [ "$SCALE" = published ] && [ -n "${3-}" ]; then
		echo "$3"
	elif counted; then
		echo "$1"
	else
		echo "$2"
	fi
}

# Print a number of loops that makes a round long enough to time: scaled EMULATED-LOOPS
scaled() { echo $((EMULATED ? $1 : $1 * 10)); }

min() { echo $(($1 < $2 ? $1 : $2)); }
max() { echo $(($1 > $2 ? $1 : $2)); }

# Print the list 1,2,4 and so on, ending with $1.
doubling() {
	step=1
	while [ $step -lt "$1" ]; do
		printf '%s,' $step
		step=$((step * 2))
	done
	echo "$1"
}

# Pass standard input to the driver as the file $1.
send() {
	printf '@%s ' "$1"
	gzip -1 | base64 -w 0
	echo
}

harness() { revfs-bench --control "$CONTROL" --expect 12345 "$@"; }

# Lock statistics are system-wide, so the contestants take turns.
with_lock_statistics() {
	for target in "$@"; do
		echo 0 >/proc/lock_stat
		harness $options "$target"
		grep -E '^ *[^ ].*: +[0-9]' /proc/lock_stat | send "locks/$title/${target%%=*}"
	done
}

with_perf() {
	data=$MNT/scratch/perf.data
	perf record --quiet --no-buildid --no-bpf-event -F 999 -o "$data" -- \
		revfs-bench --control "$CONTROL" --expect 12345 $options "$@"
	perf report --quiet --stdio -i "$data" --sort comm,sym -F sample,comm,sym -t '|' |
		send "perf/$title"
	send "perf/$title.data" <"$data"
	rm "$data"
}

# measure TITLE ROUNDS "WORKLOAD OPTION..." TARGET...
measure() {
	title=$1 options="--json --title $1 --rounds $2 $3"
	! counted || options="--json --title $1 --count $3"
	[ "$IN_TURN" = 0 ] || options="--in-turn $options"
	shift 3
	if [ "$PROFILE" = perf ]; then
		with_perf "$@"
	elif [ -e /proc/lock_stat ] && ! counted; then
		with_lock_statistics "$@"
	else
		harness $options "$@"
	fi
}

# A figure that is not the harness's: record TITLE LABEL WORKERS NAME VALUE
record() {
	printf '{"workload": "%s", "target": "%s", "workers": %s, "%s": %s}\n' "$@"
}
