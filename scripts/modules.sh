#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build revfs.ko, and the modules in some folders, away from their sources, so
# that builds for several kernels can stand side by side.
#
#   modules.sh KDIR OUT [FOLDER...] [-- MAKE-ARGUMENT...]
#
# A FOLDER of the checkout is built in OUT/FOLDER; any other in OUT/external.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

top=$(dirname "$SCRIPTS")
kdir=$(realpath -sm "$1") out=$(realpath -m "$2")
shift 2
folders=()
while [ $# != 0 ] && [ "$1" != -- ]; do
	[ -d "$1" ] || die "$1 is not a folder"
	folders+=("$(realpath "$1")")
	shift
done
args=()
[ ! -e "$kdir/make-arguments" ] || mapfile -t args <"$kdir/make-arguments"
args+=("${@:2}")
unset MAKEFLAGS MFLAGS MAKELEVEL

# What a build in place leaves behind. Kbuild would write through a link to one of these.
products=(-name '*.o' -o -name '*.ko' -o -name '*.mod' -o -name '*.mod.c' -o -name '.*.cmd'
	-o -name '.*.d' -o -name '*.o.d' -o -name built-in.a -o -name lib.a -o -name '.tmp_*'
	-o -name Module.symvers -o -name modules.order -o -name probed.h -o -name __pycache__)

# Link all else under $1 into $2, since a source may include a file of any name. Kbuild before
# 6.13 can only write beside the sources.
mirror() {
	local path target

	mkdir -p "$2"
	# Drop the links that are out of date. A link to a folder is always made anew: if the source
	# had since become a real folder, new links would be written through it.
	find "$2" -type l -lname '/*' -printf '%P\0%l\0' |
		while IFS= read -rd '' path && IFS= read -rd '' target; do
			[[ $target = "$1/$path" && -f $target ]] || rm "$2/$path"
		done
	find "$1" -mindepth 1 \( -name .git -o -samefile "$out" -o "${products[@]}" \) -prune -o \
		! -type d -printf '%P\0' |
		while IFS= read -rd '' path; do
			target=$2/$path
			[ -L "$target" ] || { mkdir -p "${target%/*}" && ln -sfT "$1/$path" "$target"; }
		done
}

# Print a folder below $2 from which "../name", "../../name" and so on lead where they do from $1.
# Each level of it links to the entries of one of $1's ancestors. None takes an ancestor's name,
# because Kbuild cannot build in a path with a space.
surround() {
	local parent=${1%/*} level

	if [ -z "$parent" ]; then
		echo "$2"
		return
	fi
	level=$(surround "$parent" "$2")
	mkdir -p "$level/revfs-level"
	find "$level" -maxdepth 1 -type l -delete
	[ ! -r "$parent" ] || find "$parent" -mindepth 1 -maxdepth 1 ! -name revfs-level \
		-exec ln -st "$level" {} +
	echo "$level/revfs-level"
}

# From inside the folder, for the makefiles that take $(PWD) to be it.
kbuild() {
	(cd "$1" && make -s -j"$(nproc)" -C "$kdir" M="$1" "${@:2}" "${args[@]}" modules >&2)
}

lock "$out"
mirror "$top/src" "$out/src"
mirror "$top/include" "$out/include"
ln -sf "$top/Kbuild" "$top/VERSION" "$out"
kbuild "$out"
for folder in "${folders[@]}"; do
	case $folder in
	"$top"/*) dir=$out/${folder#"$top"/} ;;
	*) dir=$(surround "$folder" "$out/external/$(sha256sum <<<"$folder" | cut -c1-10)") ;;
	esac
	mirror "$folder" "$dir"
	# Kbuild does not notice that revfs's symbol versions have changed.
	[ "$dir/Module.symvers" -nt "$out/Module.symvers" ] || rm -f "$dir/Module.symvers"
	kbuild "$dir" REVFS="$out" KCPPFLAGS="-I$out/include" \
		KBUILD_EXTRA_SYMBOLS="$out/Module.symvers"
	find "$dir" -name '*.ko'
done
