#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Load the modules, run some workloads and leave nothing behind. The driver
# starts this as root, in a guest or from a bundle.
#
#   run.sh WORKLOAD...
#
# The environment has
#   MODULES   the folder of the modules
#   MNT       an empty folder for mount points
#   METHOD    timed or counted
#   IN_TURN   1 if the workers of a count run one after another, else 0
#   BRIEF     1 to leave out a contestant that make bench does not show, else 0
#   SCALE     quick or published
#   EMULATED  1 or 0
#   PROFILE   locks, perf or nothing
#
# Each line of output is a JSON record, or "@NAME DATA": a file, in gzip and base64.
set -euf
CPUS=$(nproc)

# shellcheck source=bench/suite/trees.sh
. "$(dirname "$0")/trees.sh"
# shellcheck source=bench/suite/measure.sh
. "$(dirname "$0")/measure.sh"
# shellcheck source=bench/suite/workloads.sh
. "$(dirname "$0")/workloads.sh"
# shellcheck source=bench/suite/providers.sh
. "$(dirname "$0")/providers.sh"
# shellcheck source=bench/suite/scrape.sh
. "$(dirname "$0")/scrape.sh"
# shellcheck source=bench/suite/faking.sh
. "$(dirname "$0")/faking.sh"

trap unload EXIT
trap 'exit 1' HUP INT TERM
load
if counted || [ "$PROFILE" = perf ]; then
	# Functions, and the variables that a shared line may hold.
	grep -F -e ' t ' -e ' T ' -e ' W ' -e ' d ' -e ' D ' -e ' b ' -e ' B ' /proc/kallsyms |
		grep -vF __pfx_ | send kallsyms
fi
for workload in "$@"; do
	echo "bench: $workload" >&2
	case $workload in
	files | same-file | own-file | missing | stat) workload_warm "$workload" ;;
	lstat | realpath) workload_leaves "$workload" ;;
	*) "workload_$(echo "$workload" | tr - _)" ;;
	esac
done
