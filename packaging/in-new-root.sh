#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What an administrator would do, inside the new Debian root that
# try_packages.py has made. /srv has the packages and a copy of the checkout;
# what the guest needs is left in /srv/guest.
set -euxo pipefail
export DEBIAN_FRONTEND=noninteractive INITRD=No
cd /srv
version=$(<checkout/VERSION)
apt_install() { apt-get -qq install --no-install-recommends "$@"; }

apt-get -qq update
apt_install tiny-initramfs linux-image-amd64 linux-headers-amd64
apt_install ./revfs-dkms_*.deb ./revfs-tools_*.deb
release=$(ls /lib/modules)
modules=/lib/modules/$release
[ "$(modinfo -k "$release" -F version revfs)" = "$version" ]
[ "$(revfsctl --version)" = "revfsctl $version" ]
# No tool finds this dependency by itself.
ldconfig -p | grep -q libmicrohttpd.so.12
for unit in sys-fs-revfs.mount revfs-metrics.service; do
	[ -s /lib/systemd/system/$unit ]
	[ -z "$(find /etc -name $unit)" ]
done
grep -q '^ExecStart=/usr/bin/revfsctl ' /lib/systemd/system/revfs-metrics.service
[ -s "$modules/revfs/include/linux/revfs_class.h" ]

# One provider by hand and one through DKMS, with no word of where revfs is.
cp -r checkout/samples/device .
make -C "$modules/build" M=/srv/device
dkms add /usr/share/doc/revfs-dkms/examples/minimal
dkms install revfs-minimal/1 -k "$release"

dkms build --force revfs-minimal/1 -k "$release"
dkms install --force revfs-minimal/1 -k "$release"

mkdir guest
cp /boot/vmlinuz-* vmlinuz
cp -L --parents "$modules"/modules.* "$modules"/updates/dkms/* /srv/device/device.ko \
	/sbin/modprobe /usr/bin/{mount,revfsctl} guest
for program in /sbin/modprobe /usr/bin/{mount,revfsctl}; do
	ldd "$program" | grep -o '/[^ ]*' | xargs cp -L --parents -t guest
done

dkms remove revfs-minimal/1 --all
apt-get -qq remove revfs-dkms
[ -z "$(find "$modules" -iname 'revfs*')" ]
[ ! -e "/usr/src/revfs-$version" ]

# The same without the package.
dkms add ./checkout
dkms install "revfs/$version" -k "$release"
[ -s "$modules/revfs/Module.symvers" ]
dkms remove "revfs/$version" --all
[ -z "$(find "$modules" -iname 'revfs*')" ]

# And without DKMS, signed by hand.
apt_install gcc libc6-dev libarchive-dev libmicrohttpd-dev libyajl-dev openssl
make -C checkout -j"$(nproc)" KDIR="$modules/build" all tools
make -C checkout KDIR="$modules/build" install
openssl req -new -x509 -newkey rsa:2048 -nodes -subj /CN=revfs/ -keyout key -outform DER -out pub
"$modules/build/scripts/sign-file" sha256 key pub "$modules/updates/revfs.ko"
[ "$(modinfo -k "$release" -F signer revfs)" = revfs ]
make -C checkout KDIR="$modules/build" uninstall
[ -z "$(find "$modules" /usr/local -iname '*revfs*')" ]
