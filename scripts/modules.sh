#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build revfs.ko, and the modules in some folders, away from their sources, so
# that builds for several kernels can stand side by side.
#
#   modules.sh KDIR OUT [FOLDER...] [-- MAKE-ARGUMENT...]
#
# A FOLDER of the checkout is built in OUT/FOLDER; any other in OUT/external.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

top=$(dirname "$SCRIPTS")
kdir=$1 out=$(realpath -m "$2")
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

# Link the sources under $1 into $2. Kbuild before 6.13 writes beside them.
mirror() {
	mkdir -p "$2"
	find "$2" -type l -lname '/*' \( -xtype l -o ! -lname "$1/*" \) -delete
	(cd "$1" && find . -type f \( -name '*.[chS]' -o -name '*.mk' -o -name '*.sh' \
		-o -name Kbuild -o -name Makefile \) \
		! -name '*.mod.c' ! -name probed.h -printf "$1/%P\0$2/%P\0") |
		while read -rd '' from && read -rd '' to; do
			[ -L "$to" ] || { mkdir -p "${to%/*}" && ln -s "$from" "$to"; }
		done
}

kbuild() {
	make -s -j"$(nproc)" -C "$kdir" M="$1" "${@:2}" "${args[@]}" modules >&2
}

lock "$out"
mirror "$top/src" "$out/src"
mirror "$top/include" "$out/include"
ln -sf "$top/Kbuild" "$top/VERSION" "$out"
kbuild "$out"
for folder in "${folders[@]}"; do
	case $folder in
	"$top"/*) dir=$out/${folder#"$top"/} ;;
	*) dir=$out/external/$(sha256sum <<<"$folder" | cut -c1-10) ;;
	esac
	mirror "$folder" "$dir"
	# Kbuild does not notice that revfs's symbol versions have changed.
	[ "$dir/Module.symvers" -nt "$out/Module.symvers" ] || rm -f "$dir/Module.symvers"
	kbuild "$dir" REVFS="$out" KCPPFLAGS="-I$out/include" \
		KBUILD_EXTRA_SYMBOLS="$out/Module.symvers"
	find "$dir" -name '*.ko'
done
