# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by the other scripts. Standard output is for results only.

SCRIPTS=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
CACHE=${REVFS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/revfs}
PATH=$PATH:/usr/sbin:/sbin
export SCRIPTS CACHE

say() { echo "revfs: $*" >&2; }
die() { say "$@"; exit 1; }

# Hold a lock named after $1 until this (sub)shell ends.
lock() {
	local fd

	mkdir -p "$(dirname "$1")"
	exec {fd}>"$1.lock"
	flock -n "$fd" && return
	say "waiting for another run that is preparing $1"
	flock "$fd"
}
