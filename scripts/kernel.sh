#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Prepare a guest kernel in the cache and print its folder, which holds
# "vmlinuz" and "build", the KDIR for its modules. Where those need arguments
# to make, "build/make-arguments" lists them.
#
#   kernel.sh FLAVOUR KERNEL
#
# KERNEL is a version that Debian ships, a source tree or a tarball. FLAVOUR is
#   stock     Debian's own binary, with its "fuse.ko"; "plain" where Debian 12 has none
#   source    no kernel: print the source tree
#   headers   no vmlinuz: just enough of "build" to compile modules, not to link them
#   clang     the same, configured for clang
#   arm64, i386  for KUnit on that processor, with a "busybox" that runs there
#   others    built from tinyconfig and the fragments that fragments() names
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

[ $# = 2 ] || die "usage: kernel.sh FLAVOUR VERSION|TREE|TARBALL"
flavour=$1 kernel=$2
# A parent make's variables, KERNEL= and KDIR= among them, are not for Kbuild.
unset MAKEFLAGS MFLAGS MAKELEVEL

digest() { sha256sum | cut -c1-10; }

fragments() {
	case $flavour in
	minimal) echo minimal ;;
	arm64 | i386) echo base "$flavour" kunit ;;
	plain) echo base cgroups x86_64 ;;
	lockstat) echo base cgroups x86_64 lockstat ;;
	lockdep) echo base cgroups x86_64 kunit lockdep ;;
	headers | clang) echo base cgroups services x86_64 kunit trace ;;
	debug | kcsan) echo base cgroups services x86_64 kunit trace "$flavour" ;;
	*) die "unknown kernel flavour '$flavour'" ;;
	esac
}

kernel_name() {
	if [ -d "$kernel" ]; then
		echo "tree-$(realpath "$kernel" | digest)"
	elif [ -f "$kernel" ]; then
		echo "tar-$(digest <"$kernel")"
	elif [[ $kernel =~ ^[0-9]+\.[0-9]+$ ]]; then
		echo "$kernel"
	else
		die "KERNEL=$kernel is no version (such as 6.12), source tree or tarball"
	fi
}

unpack_source() {
	local dir=$1 tarball=$kernel

	rm -rf "$dir.tmp"
	mkdir -p "$dir.tmp/tree"
	if [ ! -f "$kernel" ]; then
		"$SCRIPTS/debian.sh" source "$kernel" "$dir.tmp"
		tarball=$dir.tmp/usr/src/linux-source-$kernel.tar.xz
	fi
	say "unpacking $(basename "$tarball")"
	tar -xf "$tarball" -C "$dir.tmp/tree" --strip-components=1 --no-same-owner
	mv "$dir.tmp/tree" "$dir"
	rm -rf "$dir.tmp"
}

source_tree() {
	local dir=$CACHE/source/$name

	if [ -d "$kernel" ]; then
		dir=$(realpath "$kernel")
	else
		lock "$dir"
		[ -d "$dir" ] || unpack_source "$dir"
	fi
	[ -f "$dir/init/main.c" ] || die "$kernel is not a Linux source tree"
	echo "$dir"
}

unpack_stock() {
	local dir=$1 build fuse

	rm -rf "$dir"
	"$SCRIPTS/debian.sh" headers "$kernel" "$dir/root"
	"$SCRIPTS/debian.sh" image "$kernel" "$dir/root"
	build=$(echo "$dir"/root/usr/src/linux-headers-*-amd64)
	# The packages expect to be installed under /.
	sed -i "s| /usr/src/| $dir/root/usr/src/|" "$build/Makefile"
	# BTF for modules would need pahole and a vmlinux, and DWARF only slows the compiler.
	sed -i /^CONFIG_DEBUG_INFO/d "$build/include/config/auto.conf"
	ln -s "$build" "$dir/build"
	cp "$dir"/root/boot/vmlinuz-* "$dir/vmlinuz"
	# The benchmark needs FUSE, which some of Debian's kernels have as a module.
	fuse=$(find "$dir/root" -name 'fuse.ko*')
	[ -z "$fuse" ] || xz -dcf "$fuse" >"$dir/fuse.ko"
	rm -rf "$dir"/root/{lib,usr/lib}/modules
	touch "$dir/done"
}

# Keep the whole log in $1, and show that the build is moving.
progress() {
	tee "$1" | { local n=0
		while read -r _; do
			((++n % 100)) || say "  $n build steps, $((SECONDS / 60)) min"
		done
	}
}

build() {
	local dir=$1 src image=arch/x86/boot/bzImage toolchain=(ARCH=x86_64)
	local make targets=(bzImage modules) time="10 to 20 minutes on two cores"

	case $flavour in
	arm64)
		toolchain=(ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-)
		image=arch/arm64/boot/Image targets=(Image modules)
		;;
	i386) toolchain=(ARCH=i386) ;;
	clang) toolchain+=(CC=clang) ;&
	headers) targets=(modules_prepare) time="about a minute" ;;
	esac
	src=$(source_tree)
	[ ! -e "$src/.config" ] || die "$src has been built in, so Kbuild cannot build it" \
		"elsewhere; use a clean copy (git worktree add) or run 'make mrproper' there"
	make=(make -C "$src" O="$dir/build" "${toolchain[@]}")
	if [ ! -e "$dir/done" ]; then
		say "building $name ($flavour) in $dir: $time, once"
		mkdir -p "$dir/build"
		"${make[@]}" -s tinyconfig >/dev/null
		(cd "$dir/build" && "$src/scripts/kconfig/merge_config.sh" -m .config \
			"${configs[@]}" >/dev/null)
		"${make[@]}" -s olddefconfig >"$dir/config.log" 2>&1
	fi
	if ! "${make[@]}" -j"$(nproc)" "${targets[@]}" 2>&1 | progress "$dir/build.log"; then
		tail -n 20 "$dir/build.log" >&2
		die "the kernel build failed; see $dir/build.log"
	fi
	printf '%s\n' "${toolchain[@]}" >"$dir/build/make-arguments"
	ln -sf "build/$image" "$dir/vmlinuz"
	if [[ $flavour =~ arm64|i386 && ! -e $dir/busybox ]]; then
		"$SCRIPTS/debian.sh" busybox "$flavour" "$dir/root"
		cp "$(find "$dir/root" -path '*/bin/busybox')" "$dir/busybox"
	fi
	touch "$dir/done"
}

name=$(kernel_name)
case $flavour:$name in
source:*)
	source_tree
	exit
	;;
stock:6.1 | stock:6.12)
	dir=$CACHE/kernel/$name-stock
	lock "$dir"
	[ -e "$dir/done" ] || unpack_stock "$dir"
	# These are Debian 12's kernels on any host, and their headers name its compiler.
	"$SCRIPTS/need.sh" stock
	echo "$dir"
	exit
	;;
stock:*) flavour=plain ;;
esac

configs=()
names=$(fragments)
for fragment in $names; do
	configs+=("$SCRIPTS/config/$fragment.config")
done
dir=$CACHE/kernel/$name-$flavour-$(grep -h CONFIG_ "${configs[@]}" | digest)
lock "$dir"
# A user's tree may have been edited since the last run.
if [ ! -e "$dir/done" ] || [ -d "$kernel" ]; then
	"$SCRIPTS/need.sh" kernel "$flavour"
	build "$dir"
fi
echo "$dir"
