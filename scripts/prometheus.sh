#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Print the folder that has Debian's prometheus, promtool and prometheus-node-exporter.
# They are unpacked in the cache, once: installing them would start two daemons.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

dir=$CACHE/prometheus
lock "$dir"
if [ ! -e "$dir/done" ]; then
	rm -rf "$dir"
	"$SCRIPTS/debian.sh" prometheus "$(dpkg --print-architecture)" "$dir"
	touch "$dir/done"
fi
echo "$dir/usr/bin"
