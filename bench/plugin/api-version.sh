#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Print the version of the plugin API to build for, given the installed QEMU.
#
# QEMU takes a plugin whose version lies between its oldest and its own, so
# qemu-api.h needs only the first version with each set of prototypes.
release=$(qemu-system-x86_64 --version 2>/dev/null |
	sed -nE '1s/^[^0-9]*([0-9]+)\.([0-9]+).*/\1 * 100 + \2/p')
release=$((${release:-0}))
if [ "$release" -ge 1101 ]; then
	echo 7
elif [ "$release" -ge 901 ]; then
	echo 3
elif [ "$release" -ge 900 ]; then
	echo 2
else
	echo 1
fi
