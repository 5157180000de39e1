#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make lint. Every check runs, and any output from one is a failure.
#
#   lint.sh [KERNEL]
#
# A source tree or tarball takes the place of all of Debian's kernels.
# shellcheck disable=SC2317 # it does not see that check() calls the functions
set -uo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
cd "$SCRIPTS/.." || exit

PYTHON_LINTERS=(ruff==0.14.0 mypy==1.18.2)
BUILD=${BUILD:-build}
kernel=${1:-6.12}
failed=0

check() {
	local out

	say "lint: $1"
	if ! out=$("${@:2}" 2>&1) || [ -n "$out" ]; then
		echo "$out"
		failed=1
	fi
}

# The files that match any of these patterns, without what was built.
files() {
	local pattern

	for pattern in "$@"; do
		find . \( -path ./.git -o -path ./build -o -path "./$BUILD" \) -prune -o -type f \
			-path "./$pattern" ! -name '*.mod.c' ! -name probed.h -printf '%P\n'
	done | sort
}

# modules KERNEL FOLDERS [MAKE-ARGUMENT...]
# From scratch, since Kbuild repeats no warning for an object that is up to date.
modules() {
	local kdir=$1/build out=$BUILD/lint-${1##*/} folders

	mapfile -t folders < <(files "$2/Kbuild" | xargs dirname)
	rm -rf "$out"
	# Debian's kernels have no KUnit to link the suites with. The ladder's rungs
	# would compile src/ once more, so they get one object of it and do not link.
	scripts/modules.sh "$kdir" "$out" "${folders[@]}" -- W=1 KCFLAGS=-g0 rung-objects=main.o \
		KBUILD_MODPOST_WARN=1 "${@:3}" 2>&1 >/dev/null |
		sed -E '/modpost: ("_*kunit\w*" |.*revfs_(mutex|rwsem|next)\.ko).* undefined/d
			/suppressed [0-9]+ unresolved/d'
}

checkpatch_ignoring() {
	xargs -P"$(nproc)" -n8 "$source/scripts/checkpatch.pl" --ignore "$1" --quiet --terse \
		--show-types --no-summary --no-tree --typedefsfile scripts/typedefs.txt --file
}

# Kernel code is what lies beside a Kbuild, or under src/, include/ and fuzz/kernel/.
checkpatch() {
	local kernel_code lists='^include/linux/revfs_(calls|optional)\.h$|^tools/lib/digits\.c$'

	kernel_code="^(src|include|fuzz/kernel|$(files '*/Kbuild' | xargs dirname | paste -sd'|'))/"
	files '*.c' '*.h' | grep -E "$kernel_code" | grep -vE "$lists" |
		checkpatch_ignoring LINUX_VERSION_CODE || return
	# These have macros that are lists or declarations, which checkpatch takes for statements.
	files '*.[ch]' | grep -E "$lists" | checkpatch_ignoring "$(printf %s, COMPLEX_MACRO SPACING \
		MACRO_WITH_FLOW_CONTROL MACRO_ARG_UNUSED MULTISTATEMENT_MACRO_USE_DO_WHILE \
		TRAILING_SEMICOLON)" || return
	# These ask for the kernel's own macros and functions, or for its log's habits.
	files '*.c' '*.h' | grep -vE "$kernel_code|$lists" | checkpatch_ignoring \
		PREFER_DEFINED_ATTRIBUTE_MACRO,STRCPY,SPLIT_STRING,EMBEDDED_FUNCTION_NAME
}

# With --file, checkpatch passes over these.
long_lines() {
	local file

	files '*.c' '*.h' | while read -r file; do
		expand "$file" | awk -v f="$file" 'length > 100 { print f ":" NR ": too long" }'
	done
}

kernel_doc() {
	files 'include/*.h' 'src/*.[ch]' | xargs "$source/scripts/kernel-doc" -Wall -none
}

programs() {
	MAKEFLAGS='' make -s -j"$(nproc)" BUILD="$BUILD/lint-programs" WERROR=-Werror guest-programs
}

go_sample() {
	(cd samples/hotplug && "$(go env GOROOT)/bin/gofmt" -l . && CGO_ENABLED=0 go vet ./*.go)
}

scripts/need.sh lint || exit
source=$(scripts/kernel.sh source "$kernel") || exit
stock=$(scripts/kernel.sh stock "$kernel") || exit
if [ ! -e "$kernel" ]; then
	oldest=$(scripts/kernel.sh stock 6.1) || exit
	newest=$(scripts/kernel.sh headers 7.3) || exit
fi
minimal=$(scripts/kernel.sh minimal "$kernel") || exit
scripts/need.sh clang && clang=$(scripts/kernel.sh clang "$kernel") || exit
venv=$CACHE/venv-$(tr -d ' =' <<<"${PYTHON_LINTERS[*]}")
if [ ! -x "$venv/bin/mypy" ]; then
	say "installing ${PYTHON_LINTERS[*]} in $venv"
	python3 -m venv "$venv" && "$venv/bin/pip" -q install "${PYTHON_LINTERS[@]}" || exit
fi

mapfile -t shell < <(files '*.sh' .ci/run)
mapfile -t python < <(files '*.py' | grep -v -e /tests/ -e /test_ -e ^Documentation/)
no_link=(KBUILD_MODPOST_NOFINAL=1 cmd_modpost=:)
check "W=1 and sparse on $kernel" modules "$stock" '*' C=2
if [ ! -e "$kernel" ]; then
	check "W=1 on 6.1" modules "$oldest" '*'
	check "W=1 on 7.3" modules "$newest" '*' "${no_link[@]}"
fi
check "W=1 with clang" modules "$clang" 'samples/*' "${no_link[@]}"
check "W=1 on a minimal kernel" modules "$minimal" 'samples/*'
check "-Wall -Wextra" programs
check "the direction of includes" python3 scripts/includes.py
check checkpatch checkpatch
check "100 columns" long_lines
check kernel-doc kernel_doc
check shellcheck shellcheck "${shell[@]}"
check "gofmt and go vet" go_sample
check ruff "$venv/bin/ruff" check --quiet --no-cache
check mypy "$venv/bin/mypy" --no-error-summary --cache-dir="$BUILD/mypy" "${python[@]}"
exit $failed
