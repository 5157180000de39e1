#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Fake a sensor and a fan under /sys. It leaves the recording, machine.json, where it is run.
# Arguments, such as --exclude=module, go to "revfsctl dump".
set -e
# 1. Record this machine, and add a sensor that it does not have.
revfsctl dump --json "$@" /sys >machine.json
cat >>machine.json <<'END'
{"path": "/devices/virtual/hwmon/hwmon99", "subsystem": "hwmon",
 "attributes": {"name": "toy", "temp1_input": 40000, "fan1_input": 0, "pwm1": 0}}
END

# 2. Run a test, here a shell, with the recording as its /sys.
revfsctl run machine.json -- sh -e <<'END'
cd /sys/class/hwmon/hwmon99                     # what programs see
export ctl="$REVFS_CONTROL/class/hwmon/hwmon99" # the same files, for the test to edit
cat temp1_input                                 # 40000
echo 95000 >"$ctl/temp1_input"
sensors | grep temp1                            # temp1: +95.0 C

# 3. Make the sensor fail with ENODATA.
setfattr -n user.revfs.read_errno -v 61 "$ctl/temp1_input"
cat temp1_input || true                         # No data available

# 4. React to a write: the fan follows pwm1, which refuses more than 255 with EINVAL.
(revfsctl serve "$ctl/pwm1" --write='read -r pwm; [ "$pwm" -le 255 ] || exit 22
	echo $((pwm * 10)) >"$ctl/fan1_input"' &) | grep -m1 ready
echo 120 >pwm1
cat fan1_input                                  # 1200
env echo 999 >pwm1 || true                      # Invalid argument
cat pwm1                                        # 120
END
