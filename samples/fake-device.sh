#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Fake a sensor under /sys. Run it as root, in a mount namespace of its own.
set -e
# Copy what the program needs of the real tree (or all of it), and add the device.
mkdir -p /tmp/fake
mount -t revfs -o emulate=sysfs none /tmp/fake
mkdir -p /tmp/fake/sys/devices/system
revfsctl import /sys/devices/system/cpu /tmp/fake/sys/devices/system/cpu
sensor=/tmp/fake/sys/devices/virtual/hwmon/hwmon9
mkdir -p $sensor /tmp/fake/sys/class/hwmon
echo fake >$sensor/name
echo 40000 >$sensor/temp1_input
ln -s ../../devices/virtual/hwmon/hwmon9 /tmp/fake/sys/class/hwmon/hwmon9

# From here on, programs see the copy.
mount --bind /tmp/fake/sys /sys

# A poller prints the temperature, sleeps until it changes, and prints it again.
poll-value /sys/class/hwmon/hwmon9/temp1_input 2 >/tmp/fake/seen &
until [ -s /tmp/fake/seen ]; do sleep 0.1; done
echo 95000 >$sensor/temp1_input
wait
cat /tmp/fake/seen	# 40000, then 95000
