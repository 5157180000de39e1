# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The contestants: their modules, their mounts and the tree that they share.

ALL="sysfs debugfs tmpfs floor planted cold-floor mutex mutex-neg rwsem callback typed stored"
ALL="$ALL huge next field control view served fuse drains"
CONTROL=$MNT/debug/revfs_yardstick_control
ROOMY=nr_inodes=100000000,size=68719476736
loaded='' mounted='' server=''

# Set $dir to a contestant's mount point. All are equally long and equally deep.
locate() {
	dir=10
	for each in $ALL; do
		[ "$each" != "$1" ] || break
		dir=$((dir + 1))
	done
	dir=$MNT/$dir
}

# Print the harness's arguments for some contestants: targets SUFFIX LABEL...
targets() {
	suffix=$1
	shift
	for label in "$@"; do
		locate "$label"
		echo "$label=$dir$suffix"
	done
}

# A view shows the tree of the contestant "control", which must be mounted first.
mount_tree() {
	locate control
	viewed=$dir
	locate "$1"
	mkdir -p "$dir"
	case $1 in
	sysfs) mount --bind /sys/kernel/revfs_yardstick "$dir" ;;
	debugfs) mount --bind "$MNT/debug/revfs_yardstick" "$dir" ;;
	tmpfs) mount -t tmpfs -o "$ROOMY" none "$dir" ;;
	floor) mount -t revfs_floor none "$dir" ;;
	planted) mount -t revfs_planted none "$dir" ;;
	cold-floor) mount -t revfs_cold_floor none "$dir" ;;
	mutex) mount -t revfs_mutex -o "$ROOMY,max_negative=0" none "$dir" ;;
	mutex-neg) mount -t revfs_mutex -o "$ROOMY" none "$dir" ;;
	rwsem) mount -t revfs_rwsem -o "$ROOMY" none "$dir" ;;
	next) mount -t revfs_next -o "$ROOMY" none "$dir" ;;
	callback | typed | field | drains) mount -t revfs -o "tree=yardstick-$1" none "$dir" ;;
	stored | huge) mount -t revfs -o "$ROOMY" none "$dir" ;;
	control) mount -t revfs -o "control,$ROOMY" none "$dir" ;;
	view | served) mount -t revfs -o "view=$viewed,emulate=sysfs" none "$dir" ;;
	esac
	mounted="$dir $mounted"
}

# Serve a file of the control tree until the trees are removed: serve PATH
serve() {
	locate control
	server=$(revfs-bench-server revfs "$dir" "$1")
}

# The server's descriptor pins the module, so wait until the process has ended.
stop_server() {
	[ -n "$server" ] && kill "$server" || return 0
	while grep -qs '^State:.[^Z]' "/proc/$server/status"; do
		sleep 0.1
	done
}

remove_trees() {
	stop_server
	for dir in $mounted; do
		umount "$dir"
	done
	mounted='' server='' cpu_trees=''
}

# Start again with these contestants, empty, so that no workload inherits from another.
fresh_trees() {
	remove_trees
	for label in sysfs debugfs callback typed field; do
		echo clear >"$CONTROL/$label"
	done
	for label in "$@"; do
		mount_tree "$label"
	done
}

# Give a contestant devices/system/cpu/cpuN/topology/core_id. The floor is born with it.
make_cpu_tree() {
	locate "$1"
	[ ! -d "$dir/devices" ] || return 0
	dirs="devices devices/system devices/system/cpu" files='' cpu=0
	while [ $cpu -lt "$CPUS" ]; do
		dirs="$dirs devices/system/cpu/cpu$cpu devices/system/cpu/cpu$cpu/topology"
		files="$files devices/system/cpu/cpu$cpu/topology/core_id"
		cpu=$((cpu + 1))
	done
	if [ "$1" = field ]; then
		# Each topology is an object, which is born with its core_id.
		for path in $dirs; do
			case $path in
			*/topology) echo "t $path" ;;
			*) echo "d $path" ;;
			esac >"$CONTROL/$1"
		done
	elif [ -e "$CONTROL/$1" ]; then
		for path in $dirs; do echo "d $path" >"$CONTROL/$1"; done
		for path in $files; do echo "f $path" >"$CONTROL/$1"; done
	else
		# shellcheck disable=SC2086
		(cd "$dir" && mkdir $dirs)
		for path in $files; do echo 12345 >"$dir/$path"; done
	fi
}

need_cpu_trees() {
	[ -z "${cpu_trees-}" ] || return 0
	fresh_trees "$@"
	for label in "$@"; do
		make_cpu_tree "$label"
	done
	cpu_trees=made
}

load() {
	mount -t tmpfs none "$MNT"
	mkdir "$MNT/debug" "$MNT/cgroup" "$MNT/scratch"
	mount -t debugfs none "$MNT/debug"
	for module in revfs revfs_mutex revfs_rwsem revfs_next revfs_yardstick; do
		insmod "$MODULES/$module.ko"
		loaded="$module $loaded"
	done
}

unload() {
	remove_trees
	[ ! -d "$MNT/cgroup/revfs-bench" ] || rmdir "$MNT/cgroup/revfs-bench"
	umount -l "$MNT"
	for module in $loaded; do
		rmmod "$module"
	done
}
