#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unpack Debian's packages into a folder, without root and without
# installing them: a headers package would put a kernel in the host's /boot.
#
#   debian.sh source|headers|image VERSION DIR
#   debian.sh busybox ARCH DIR
#   debian.sh prometheus ARCH DIR       its programs and node_exporter, with no daemon started
#   debian.sh apt-sources VERSION       only print where they come from
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

what=$1 version=$2 dest=${3-} arch=amd64
[[ $what != @(busybox|prometheus) ]] || arch=$2
KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# The machine's own mirror for the archive with label $1.
mirror() {
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p | grep . ||
		cat /etc/apt/sources.list /etc/apt/sources.list.d/* 2>/dev/null |
		grep -v '^ *#' | grep -oE "[a-z+]+://[^ ]+/${1,,}/?( |$)" | sed -n 1p
}

sources() {
	local main security

	main=$(mirror Debian) || die "no Debian mirror in this machine's apt sources;" \
		"pass KERNEL=<source tree or tarball> instead"
	case $what:$version in
	busybox:* | prometheus:* | *:6.1 | *:6.12)
		echo "deb [signed-by=$KEYRING] $main bookworm main"
		if ! security=$(mirror Debian-Security); then
			# Debian 12 has its 6.12 in the security archive alone. A root from
			# debootstrap does not list that, so look for it beside the main one.
			[ "$version" = 6.12 ] || return 0
			security=${main%/}-security
		fi
		echo "deb [signed-by=$KEYRING] $security bookworm-security main"
		;;
	*) echo "deb [signed-by=$KEYRING] $main trixie-backports main" ;;
	esac
}

# Run an apt tool on lists and state of our own.
private() {
	"$1" -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
		-o Dir::State="$state" -o Dir::State::Status=/dev/null -o Dir::Cache="$state" \
		-o APT::Architecture="$arch" -o APT::Architectures="$arch" \
		-o APT::Sandbox::User="$(id -un)" \
		-o Acquire::Languages=none -o Acquire::Retries=3 "${@:2}"
}

# The dependencies of package $1 that match $2. Point releases leave the
# archive, so their names always come from a meta-package.
depends() {
	private apt-cache depends "$1" | awk '/Depends:/ { print $2 }' | grep -E "$2"
}

packages() {
	local meta=$version-amd64 real

	[ "$version" != 6.1 ] || meta=amd64
	case $what in
	busybox) echo busybox-static ;;
	prometheus) printf '%s\n' prometheus prometheus-node-exporter ;;
	source) private apt-cache pkgnames linux-source- | grep -Fx "linux-source-$version" ;;
	image) depends "linux-image-$meta" '^linux-image-' ;;
	headers)
		real=$(depends "linux-headers-$meta" '^linux-headers-') || return
		echo "$real"
		depends "$real" '^linux-(headers|kbuild)-'
		;;
	esac
}

command -v apt-get >/dev/null ||
	die "Debian's kernel $version needs apt; pass KERNEL=<source tree or tarball> instead"
if [ "$what" = apt-sources ]; then
	sources
	exit
fi
mkdir -p "$CACHE" "$dest"
state=$(mktemp -d "$CACHE/apt.XXXXXX")
trap 'rm -rf "$state"' EXIT
mkdir -p "$state/lists/partial" "$state/debs"
sources >"$state/sources.list"
private apt-get -qq update >&2 ||
	die "cannot read Debian's archives (debian and debian-security) on this machine's mirror;" \
		"list both in its apt sources, or pass KERNEL=<source tree or tarball>"
names=$(packages) || die "Debian has no $what package for kernel $version (try 6.1, 6.12 or 7.3)"
mapfile -t names <<<"$names"
say "downloading ${names[*]}"
(cd "$state/debs" && private apt-get -qq download "${names[@]}" >&2)
for deb in "$state"/debs/*.deb; do
	dpkg-deb -x "$deb" "$dest"
done
