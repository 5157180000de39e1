#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make deb. It builds in a copy, where the changelog that Debian's tools need
# is written from VERSION.
#
#   deb.sh OUT
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../scripts/lib.sh"

"$SCRIPTS/need.sh" deb
out=$(realpath -m "$1")
cd "$SCRIPTS/.."
version=$(<VERSION)
copy=$out/revfs-$version
builder="${DEBFULLNAME:-revfs} <${DEBEMAIL:-root@localhost}>"
unset MAKEFLAGS MFLAGS MAKELEVEL BUILD DESTDIR

rm -rf "$copy" "$out"/revfs*.deb
mkdir -p "$copy"
cp -a CHANGELOG.md COPYING Documentation Kbuild Makefile README.md VERSION dkms.conf include \
	packaging packaging/debian samples src tools "$copy"
cd "$copy"
sed -i "s|@BUILDER@|${builder//&/\\&}|" debian/control
sed "s/^PACKAGE_VERSION=.*/PACKAGE_VERSION=\"$version\"/" dkms.conf >debian/revfs-dkms.dkms
cat >debian/changelog <<END
revfs ($version) unstable; urgency=medium

  * Package revfs $version.

 -- $builder  $(date -R ${SOURCE_DATE_EPOCH:+-d "@$SOURCE_DATE_EPOCH"})
END
if ! dpkg-buildpackage --build=binary --no-sign >"$out/build.log" 2>&1; then
	tail -n 20 "$out/build.log" >&2
	die "the packages failed to build; see $out/build.log"
fi
rm -rf "$copy"
ls "$out"/revfs*.deb
