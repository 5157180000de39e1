# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2046,SC2086 # lists of targets are split on purpose
# shellcheck disable=SC2154 # locate() sets $dir
# The workloads: who takes part in each, and at what size. There are more in providers.sh,
# scrape.sh and faking.sh.

# The host's speed changes from one moment to the next, and it may stop a vCPU for milliseconds.
# So rounds are many and short, and the driver compares those that ran next to each other.
time_warm() {
	for workers in $(doubling "$CPUS" | tr , ' '); do
		if [ "$SCALE" = published ]; then
			rounds=31 size="--loops 10000"
		elif [ "$EMULATED" = 0 ]; then
			rounds=75 size="--loops $(max 40 $((1000 / workers)))"
		elif [ "$workers" = 1 ]; then
			rounds=101 size="--loops 25 --warmup 10"
		else
			# Emulated workers seldom start together, so their rounds must be longer.
			rounds=11 size="--loops 200"
		fi
		measure "$1" $rounds "$1 --mode private --workers $workers $size" $2
	done
}

workload_warm() {
	labels="sysfs debugfs tmpfs callback typed stored floor mutex mutex-neg rwsem next"
	[ "$BRIEF" = 1 ] || labels="$labels field"
	need_cpu_trees $labels planted
	! counted || [ "$1" != files ] || labels="$labels planted"
	trees=$(targets '/devices/system/cpu/cpu*/topology/core_id' $labels)
	if counted; then
		measure "$1" 1 \
			"$1 --mode private --workers $CPUS --loops $(by_size 200 200 10000)" $trees
	else
		time_warm "$1" "$trees"
	fi
}

# The kernel's memory in KiB, apart from what is free or only cached.
used_memory() {
	for _ in 1 2 3; do
		echo 3 >/proc/sys/vm/drop_caches
		sleep 0.3
	done
	echo 1 >/proc/sys/vm/stat_refresh
	awk '/^(Slab|Shmem|Percpu|VmallocUsed):/ { sum += $2 } END { print sum }' /proc/meminfo
}

workload_memory() {
	files=$(by_size 50000 50000 200000)
	labels="sysfs callback typed stored tmpfs"
	fresh_trees $labels
	# Nothing is freed in between: the next contestant would fill the holes for nothing.
	before=$(used_memory)
	for label in $labels; do
		harness create --workers 1 --loops "$files" $(targets '' "$label") >/dev/null
		after=$(used_memory)
		record memory "$label" 1 bytes $(((after - before) * 1024 / files))
		before=$after
	done
}

# Measure 2,000 operations on a directory that already has $2 entries.
sample_directory() {
	tree=$(targets '' "$1")
	tree=stored=${tree#*=}
	sample="--drop-caches --workers 1 --loops 2000"
	measure "create-$2" 1 "create $sample --first $2" "$tree"
	measure "walk-$2" 5 "walk $sample" "$tree"
	measure "list-$2" 3 "list --workers 1 --loops $(($2 + 2000))" "$tree"
	measure "unlink-$2" 1 "unlink $sample" "$tree"
}

workload_big_dir() {
	fresh_trees stored huge
	# Both are filled before the first count, after which the guest runs slowly.
	harness create --workers 1 --loops 100000 $(targets '' stored) >/dev/null
	harness create --workers 1 --loops 1000000 $(targets '' huge) >/dev/null
	echo 2 >/proc/sys/vm/drop_caches
	sample_directory stored 100000
	sample_directory huge 1000000
}

postmark_config() {
	printf '%s\n' "set location $1" "set number $(by_size 200 200 1000)" \
		"set transactions $transactions" run quit
}

workload_postmark() {
	transactions=$(by_size 1000 1000 200000)
	fresh_trees tmpfs mutex stored
	set --
	for label in tmpfs mutex stored; do
		locate $label
		for worker in 0 1 2 3 4 5 6 7; do
			mkdir "$dir/$worker"
			postmark_config "$dir/$worker" >"$MNT/scratch/$label$worker"
		done
		set -- "$@" "$label=postmark $MNT/scratch/$label%w"
	done
	workers=1,2,4,8
	! counted || workers=$(min 8 "$CPUS")
	measure postmark 3 "command --workers $workers --warmup 0 --ops $transactions" "$@"
}

# Make an empty memory cgroup, and set $group to its folder.
make_cgroup() {
	group=$MNT/cgroup/revfs-bench
	[ -e "$MNT/cgroup/cgroup.procs" ] || mount -t cgroup2 none "$MNT/cgroup"
	echo +memory >"$MNT/cgroup/cgroup.subtree_control"
	mkdir "$group"
}

# Record the most memory that making, rewriting and checking a file takes, the file's own
# included: weigh_rewrite LABEL BLOCKS
weigh_rewrite() {
	make_cgroup
	(
		echo 0 >"$group/cgroup.procs"
		harness rewrite --loops "$2" --rounds 1 $(targets '' "$1") >/dev/null
	)
	record "rewrite-$2" "$1" 1 peak_percent $(($(cat "$group/memory.peak") * 100 / ($2 * 4096)))
	rmdir "$group"
}

workload_rewrite() {
	fresh_trees tmpfs stored
	# 1.6 MiB and 16 MiB.
	for blocks in 410 4096; do
		measure rewrite-$blocks 7 "rewrite --loops $blocks" $(targets '' tmpfs stored)
		weigh_rewrite tmpfs $blocks
		weigh_rewrite stored $blocks
	done
}

# Walk in a cgroup that has room for about a third of the dentries and inodes. The limit is
# memory.high: under memory.max the walkers are killed while RCU still holds what was reclaimed.
walk_under_limit() {
	for label in "$@"; do
		make_cgroup
		echo $((1048576 + CPUS * (131072 + files * 300))) >"$group/memory.high"
		(
			echo 0 >"$group/cgroup.procs"
			PROFILE='' measure walk-limited 1 "walk $each_phase" $(targets '' "$label")
		)
		record walk-limited "$label" "$CPUS" limit_hits \
			"$(sed -n 's/^high //p' "$group/memory.events")"
		rmdir "$group"
	done
}

workload_cold() {
	files=$(max 500 $(($(by_size 8000 16000) / CPUS)))
	files=$(by_size "$files" "$files" 100000)
	each_phase="--mode processes --workers $CPUS --loops $files --drop-caches"
	writable="tmpfs mutex stored"
	walkable="sysfs cold-floor typed $writable"
	fresh_trees $walkable
	harness create $each_phase $(targets '' sysfs typed) >/dev/null
	for _ in $(seq "$(by_size 1 3)"); do
		measure create 1 "create $each_phase" $(targets '' $writable)
		measure walk 2 "walk $each_phase" $(targets '' $walkable)
		walk_under_limit $walkable
		measure bulkstat 2 "bulkstat $each_phase" $(targets '' mutex typed stored)
		measure chmod 1 "chmod $each_phase" $(targets '' sysfs typed $writable)
		measure unlink 1 "unlink $each_phase" $(targets '' $writable)
	done
}

workload_leaves() {
	fresh_trees sysfs tmpfs mutex stored
	list=$(by_size "$CPUS" 1,2,8,64,512 $(doubling 512))
	! counted || list=$CPUS
	for workers in $(echo "$list" | tr , ' '); do
		loops=$(by_size 200 $(scaled $(max 40 $((2000 / workers)))) 10000)
		measure "$1" $((workers < 64 ? 7 : 3)) \
			"$1 --mode processes --workers $workers --loops $loops" \
			$(targets '' sysfs tmpfs mutex stored)
	done
}

# Make the scrape workload's tree: make_values COUNT LABEL...
make_values() {
	values=$1
	shift
	harness scrape --values "$values" --workers 1 --loops 1 --rounds 1 \
		$(targets '' "$@") >/dev/null
}

# Print the git command for a contestant's work tree, whose repository lies elsewhere.
git_on() {
	locate "$1"
	echo "git -C $dir/scrape/system --git-dir=$MNT/scratch/$1.git --work-tree=."
}

workload_git_diff() {
	files=$(by_size 5000 5000 30000)
	fresh_trees tmpfs mutex stored
	make_values "$files" tmpfs mutex stored
	# git reads any file that is not older than the index.
	sleep 1
	for label in tmpfs mutex stored; do
		$(git_on $label) -c init.defaultBranch=main init --quiet --template=
		$(git_on $label) add .
		# This compares only what lstat says, so it proves that lstat will be enough.
		$(git_on $label) diff-files --quiet
	done
	runs="command --workers 1 --loops $(by_size 3 3 100) --ops $files"
	counted || runs="$runs --unpinned"
	for preload in false true; do
		diff="-c core.preloadIndex=$preload diff --exit-code"
		name=git-diff
		[ $preload = false ] || name=git-diff-preload
		measure $name 7 "$runs" "tmpfs=$(git_on tmpfs) $diff" \
			"mutex=$(git_on mutex) $diff" "stored=$(git_on stored) $diff"
	done
}

workload_churn() {
	labels="sysfs tmpfs mutex typed stored"
	fresh_trees $labels
	workers=$(max 1 $((CPUS - 1)))
	counted || [ "$workers" = 32 ] || workers=$workers,32
	loops=$(by_size $(max 1000 $((8000 / CPUS))) $(scaled 1000) 100000)
	measure churn 5 "churn --mode processes --workers $workers --loops $loops" \
		$(targets '' $labels)
}

workload_dump() {
	fresh_trees stored
	make_values 20000 stored
	locate stored
	set -- "grep=grep -r . $dir" "revfsctl=revfsctl dump $dir"
	for target in "$@"; do
		lines=$(${target#*=} | grep -c ': \?12345' || true)
		[ "$lines" = 20000 ] || { echo "bench: $target gave $lines values" >&2; exit 1; }
	done
	measure dump 9 "command --workers 1 --ops 20000" "$@"
}
