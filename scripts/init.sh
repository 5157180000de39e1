#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Process 1 of every guest. It runs /job with its output on the second serial
# port, and only if that succeeds does it say so there.
export PATH=/usr/local/bin:/usr/bin:/bin:/busybox HOME=/root

/busybox/busybox --install -s /busybox
mount -t proc none /proc
mount -t sysfs none /sys
mount -t devtmpfs none /dev
mount -t debugfs none /sys/kernel/debug
mount -t tmpfs none /tmp
ln -s /proc/self/fd /dev/fd

exec 3>"/dev/${REVFS_PORT:-ttyS1}"
stty raw 115200 <&3
sh -e /job >&3
printf '\nrevfs-guest: exit %d\n' $? >&3
# The last close waits until the port has sent everything.
stty raw <&3
exec 3>&-
reboot -f
