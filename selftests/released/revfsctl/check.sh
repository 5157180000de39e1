#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A script written for revfsctl 0.1.0. Run it as root, in an empty directory and a mount
# namespace of its own. It needs no more than busybox, "released" from ../user, and the module
# in ../provider.
#
# dump.txt and dump.json are what that release printed for the tree of make_tree(). As its
# manual allows, the order of lines is free, and JSON objects and stats may gain keys and lines.
set -eu
samples=$(dirname "$0")
export LC_ALL=C TZ=UTC0
umask 022

fail() {
	echo "$0: Expected $*" >&2
	exit 1
}

# Run revfsctl, which must end with status $1. Its output is left in "out" and "err".
ctl() {
	expected=$1 status=0
	shift
	revfsctl "$@" >out 2>err || status=$?
	[ "$status" = "$expected" ] || fail "status $expected, not $status, from $*: $(cat err)"
}

has_line() {
	grep -qxE -e "$1" out || fail "a line $1 in: $(cat out)"
}

# One entry for each escape, note and JSON key that a private tree can give.
make_tree() (
	cd "$1"
	mkdir -m 2750 dir
	echo 1500 >dir/mtu
	chown 5:6 dir/mtu
	: >empty
	printf '<a\\b"\r\t\001\303\251\342\200\250\n' >escapes
	printf '\377\000' >binary
	echo 1 >'colon: space'
	echo 2 >"$(printf 'name\377')"
	ln -s dir/mtu link
	ln -s "$(printf 'target\377')" odd_link
	echo unseen >failing
	released fail-reads failing
	touch -h -d '2001-09-09 01:46:40' ./* dir/mtu
)

# Elsewhere dump walks, and passes over special files.
make_foreign_tree() {
	mkfifo "$1/fifo"
	touch -h -d '2001-09-09 01:46:40' "$1/fifo"
}

# Print the members of each JSON object, one to a line, after the object's path. A comma inside
# a string would be split too, but the trees have none. Numbers that vary become N.
members() {
	sed -E 's/^\{(.*)\}$/\1/; t object; s/.*/not an object/; :object
		s/"(ino|ctime_ns)":[0-9]+/"\1":N/g' |
		awk -F, '{
			for (i = 1; i <= NF; i++)
				if ($i ~ /^"path(_hex)?":/)
					path = $i
			for (i = 1; i <= NF; i++)
				print path, $i
		}' | sort
}

# Leave out the members whose keys 0.1.0 did not have.
released_members() {
	keys='(path|value|target)(_hex)?|type|mode|ino|uid|gid|[amc]time_ns|errno|skipped'
	members | grep -E " \"($keys)\":"
}

# The text and JSON dumps of these trees, taken together, are as the samples.
check_dumps() {
	: >text
	: >json
	for tree in "$@"; do
		ctl 0 dump "$tree"
		cat out >>text
		ctl 0 dump --json "$tree"
		cat out >>json
	done
	sort "$samples/dump.txt" >wanted
	sort text | diff wanted - >&2 || fail "the lines of dump.txt from $*"
	members <"$samples/dump.json" >wanted
	released_members <json | diff wanted - >&2 || fail "the objects of dump.json from $*"
}

check_usage() {
	for flag in --version -V; do
		ctl 0 "$flag"
		has_line 'revfsctl [0-9]+\.[0-9]+\.[0-9]+.*'
	done
	for flag in --help -h; do
		ctl 0 "$flag"
		has_line 'Usage: revfsctl .*'
	done
	ctl 2
	ctl 2 no-such-command
	ctl 2 dump --no-such-option tree
	ctl 2 import tree
	ctl 2 import --timeout=never tree copies/none
	ctl 1 dump missing
	grep -q '^revfsctl: missing: ' err || fail "a message that names the path: $(cat err)"
	ctl 1 stats foreign
}

check_stats() {
	mkdir counted
	mount -t revfs -o nr_inodes=10,size=20,max_value=30,max_negative=40 none counted
	printf 12345 >counted/file
	set -- nodes:2 bytes:5 'lookups:[0-9]+' 'negatives:[0-9]+' 'restamps:[0-9]+' \
		max_nodes:10 max_bytes:20 max_value:30 max_negatives:40
	ctl 0 stats counted
	for pair; do
		has_line "${pair%:*}: ${pair#*:}"
	done
	ctl 0 stats --json counted
	[ "$(wc -l <out)" = 1 ] || fail "one object: $(cat out)"
	for pair; do
		has_line "\\{(.*,)?\"${pair%:*}\":${pair#*:}(,.*)?\\}"
	done
}

check_import() {
	mkdir copies/empty
	for copy in copies/new copies/empty; do
		ctl 0 import tree "$copy"
		[ ! -s out ] || fail "no output from import"
		check_dumps "$copy" foreign
	done
	ctl 1 import tree copies/new
	ctl 1 import tree foreign/copy
	ctl 0 import --exclude='*mtu' --exclude='[!d]*' tree copies/part
	[ "$(find copies/part -mindepth 1)" = copies/part/dir ] || fail "only dir in the copy"
	ctl 0 import foreign copies/special
	[ -s err ] || fail "a warning about the FIFO"
	[ ! -e copies/special/fifo ] || fail "no FIFO in the copy"
}

# The provider's file "slow" answers after 1.5 seconds, which is within the default limit.
check_timeout() {
	mkdir provider
	mount -t revfs -o tree=released none provider
	ctl 0 import --timeout=0.2 provider/slow copies/late
	ctl 0 dump copies/late
	has_line 'file: <error 110 .*>'
	ctl 0 import --timeout=60 provider/slow copies/in_time
	ctl 0 dump copies/in_time
	has_line 'file: late\\n'
}

mkdir tree foreign copies
mount -t revfs none tree
mount -t tmpfs none foreign
mount -t revfs none copies
make_tree tree
make_foreign_tree foreign
check_dumps tree foreign
check_usage
check_stats
check_import
check_timeout
