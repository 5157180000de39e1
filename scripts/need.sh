#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Make sure that the tools for some jobs are here: install the Debian packages
# that are missing or, without root or apt, name them.
#
#   need.sh JOB...
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

# A probe is a command, a /path that may have wildcards, a <header> or a py:module.
table() {
	cat <<-END
	# jobs          probe                   apt                     dnf
	vm,kernel,lint  gcc                     gcc                     gcc
	vm,kernel,lint  make                    make                    make
	vm,kernel,lint  <stdio.h>               libc6-dev               glibc-devel
	vm,kernel,lint  xz                      xz-utils                xz
	vm,kernel,lint  <gelf.h>                libelf-dev              elfutils-libelf-devel
	vm,lint,tools,deb <yajl/yajl_parse.h>   libyajl-dev             yajl-devel
	vm,lint,tools,deb <microhttpd.h>        libmicrohttpd-dev       libmicrohttpd-devel
	vm,lint,tools,deb <archive.h>           libarchive-dev          libarchive-devel
	vm,lint,python  python3                 python3                 python3
	stock           x86_64-linux-gnu-gcc-12 gcc-12                  gcc
	vm              qemu-system-x86_64      qemu-system-x86         qemu-system-x86-core
	vm              busybox                 busybox-static          busybox
	vm              cpio                    cpio                    cpio
	test            depmod                  kmod                    kmod
	test            rsync                   rsync                   rsync
	test            lscpu                   util-linux              util-linux
	test            lstopo-no-graphics      hwloc-nox               hwloc
	test,udevadm    udevadm                 udev                    systemd-udev
	test,shell      lspci                   pciutils                pciutils
	test,shell      setfattr                attr                    attr
	test,umockdev-run umockdev-run          umockdev                umockdev
	test            lsblk                   util-linux              util-linux
	test            lsusb                   usbutils                usbutils
	test            ip                      iproute2                iproute
	test            crun                    crun                    crun
	test,shell      sensors                 lm-sensors              lm_sensors
	test,spin       spin                    spin                    spin
	clients         /usr/libexec/upowerd    upower                  upower
	clients         dbus-daemon             dbus-daemon             dbus-daemon
	clients         /usr/bin/pytest-3       python3-pytest          python3-pytest
	clients         /usr/lib/python3/dist-packages/pyudev python3-pyudev python3-pyudev
	clients,lint    go                      golang-go               golang
	torture         stress-ng               stress-ng               stress-ng
	coverage        gcovr                   gcovr                   gcovr
	docs            sphinx-build            python3-sphinx          python3-sphinx
	arm64           aarch64-linux-gnu-gcc   gcc-aarch64-linux-gnu   gcc-aarch64-linux-gnu
	arm64           qemu-system-aarch64     qemu-system-arm         qemu-system-aarch64-core
	i386            qemu-system-i386        qemu-system-x86         qemu-system-x86-core
	clang,fuzz      clang                   clang                   clang
	fuzz            /usr/lib/clang/*/lib/*/libclang_rt.fuzzer* libclang-rt-dev compiler-rt
	kernel          flex                    flex                    flex
	kernel          bison                   bison                   bison
	kernel          bc                      bc                      bc
	kernel          <openssl/evp.h>         libssl-dev              openssl-devel
	kernel          openssl                 openssl                 openssl
	kernel,lint,docs perl                   perl                    perl
	lint            sparse                  sparse                  sparse
	lint            shellcheck              shellcheck              ShellCheck
	lint,git        git                     git                     git
	postmark        postmark                postmark                postmark
	perf            perf                    linux-perf              perf
	report          gnuplot                 gnuplot-nox             gnuplot-minimal
	deb             dpkg-buildpackage       dpkg-dev                dpkg-dev
	deb             g++                     build-essential         gcc-c++
	deb             dh                      debhelper               debhelper
	deb             dh_dkms                 dh-dkms                 dh-dkms
	debootstrap     debootstrap             debootstrap             debootstrap
	lint            py:ensurepip            python3-venv            python3
	END
}

present() {
	case $1 in
	\<*) echo "#include $1" | gcc -E - ;;
	/*) compgen -G "$1" ;;
	py:*) python3 -c "import ${1#py:}" ;;
	*) command -v "$1" ;;
	esac >/dev/null 2>&1
}

apt=() dnf=()
while read -r jobs probe deb rpm; do
	for job in "$@"; do
		if [[ ,$jobs, == *,$job,* ]] && ! present "$probe"; then
			apt+=("$deb")
			dnf+=("$rpm")
			break
		fi
	done
done < <(table)
[ ${#apt[@]} != 0 ] || exit 0

if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
	say "some tools are missing. Install them as root, then try again:"
	echo "    apt-get install ${apt[*]}" >&2
	echo "    dnf install ${dnf[*]}" >&2
	exit 1
fi
say "installing ${apt[*]}"
# An unrelated source that fails to update is no reason to stop.
apt-get -qq update >&2 || true
DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install \
	--no-install-recommends "${apt[@]}" </dev/null >/dev/null
