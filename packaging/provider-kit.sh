#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The provider kit is what another module builds against: include/ and the
# Module.symvers of one build of revfs.
#
#   provider-kit.sh copy DIR          make DIR the kit of the build in this folder
#   provider-kit.sh link LINK TARGET  show the kit that DKMS keeps
#   provider-kit.sh prune LINK        remove that link, unless another version is installed
set -eu

taken() {
	echo "revfs: $1 belongs to another install of revfs; undo that first with $2" >&2
	exit 1
}

case $1 in
copy)
	[ ! -L "$2" ] || taken "$2" "'dkms remove'"
	for file in Module.symvers include/linux/*.h include/uapi/linux/revfs.h; do
		install -D -m 644 "$file" "$2/$file"
	done
	;;
link)
	[ -L "$2" ] || [ ! -e "$2" ] || taken "$2" "'make uninstall'"
	ln -sfn "$3" "$2"
	;;
prune) [ -e "$2" ] || rm -f "$2" ;;
*) exit 2 ;;
esac
