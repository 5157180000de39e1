# SPDX-License-Identifier: GPL-2.0
"""Prometheus's own programs take what revfsctl metrics gives in a guest."""

import http.client
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import guest
import testbed
from runtests import STOCK_KERNELS

JOB = r"""
insmod /modules/revfs.ko; insmod /modules/nic.ko; insmod /modules/revfs_odd.ko
mount -t revfs -o common none /sys/fs/revfs
echo 10 >/sys/fs/revfs/nic0/simulate
mount -t revfs none /mnt
for name in 'a"b' 'a\nb' '\377' '\\xff'; do echo 1 >"/mnt/$(printf "$name")"; done
insmod /modules/wirenic.ko; insmod /modules/revfs_devices.ko
revfsctl metrics --output=/tmp/m.prom /sys/fs/revfs /mnt; cat /tmp/m.prom; echo
revfsctl metrics --json /sys/fs/revfs /mnt
"""
# Queue N of each of two ports gets 10 * (N + 1) packets at each tick of the driver's timer.
SERVER_JOB = r"""
query() {
	wget -qO- --post-data="query=$1" http://127.0.0.1:9090/api/v1/query
	echo
}
await() { until query "$1" 2>/dev/null | grep -q '"value"'; do sleep 1; done; }
cat >/tmp/config <<END
global: { scrape_interval: 2s }
scrape_configs: [ { job_name: revfs, static_configs: [ { targets: [ "127.0.0.1:9590" ] } ] } ]
END
ip link set lo up
insmod /modules/revfs.ko; insmod /modules/wirenic.ko
mount -t revfs -o common none /sys/fs/revfs
/usr/bin/setpriv --reuid=65534 --regid=65534 --clear-groups revfsctl metrics $ARGS &
prometheus --config.file=/tmp/config --storage.tsdb.path=/tmp/data --log.level=warn \
	--web.listen-address=127.0.0.1:9090 &
await 'count_over_time(wirenic_queue_packets_total[1h]) >= 5'
rmmod wirenic
await 'absent(wirenic_queue_packets_total)'
insmod /modules/wirenic.ko
await 'resets(wirenic_queue_packets_total[1h]) > 0'
sleep 6
query 'sum by (queue) (rate(wirenic_queue_packets_total[1h]))'
query 'count by (interface) (resets(wirenic_queue_packets_total[1h]) == 1)'
query 'min(min_over_time(revfs_up[1h]))'
"""
KERNEL = os.environ.get("KERNEL", "6.12")


def series(text):
    """Each series and its value, whatever the order of labels and the notation of numbers."""
    found = {}
    for name, labels, value in re.findall(r"^(\w+)\{(.*)\} (\S+)$", text, re.MULTILINE):
        pairs = re.findall(r'(\w+)="((?:\\.|[^"\\])*)"', labels)
        key = frozenset((label, float(said) if label == "le" else said) for label, said in pairs)
        found[name, key] = float(value)
    return found


@unittest.skipUnless(shutil.which("apt-get"), "Debian's Prometheus packages need apt")
class Prometheus(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.programs = Path(guest.helper("prometheus.sh"))
        with testbed.Testbed("debug", KERNEL).guest(cpus=1) as vm:
            run = vm.run(JOB, 300)
        assert run.status == 0, run.console
        text, snapshot = run.output.split("\n\n")
        cls.text, cls.snapshot = text + "\n", json.loads(snapshot)

    def test_promtool_has_no_remark(self):
        self.assertIn('queue_packets_total{path="nic0/queue0",tree="/sys/fs/revfs",module="nic"}'
                      " 10\n", self.text)
        done = subprocess.run([self.programs / "promtool", "check", "metrics"], input=self.text,
                              capture_output=True, text=True, timeout=60, check=False)
        self.assertEqual((done.returncode, done.stdout + done.stderr), (0, ""))

    def test_no_series_comes_twice(self):
        lines = [line for line in self.text.splitlines() if "{" in line and line[0] != "#"]
        self.assertEqual(len(series(self.text)), len(lines))

    def test_the_snapshot_is_json_with_whole_numbers(self):
        odd, = (item for item in self.snapshot["objects"] if item.get("path") == "odd")
        self.assertEqual(odd["fields"][0]["value"], 2**64 - 1)

    def test_the_server_sums_a_rate_by_a_label_across_a_reload(self):
        unit = (guest.TOP / "packaging/revfs-metrics.service.in").read_text()
        arguments = re.findall(r'^Environment="ARGS=(.*)"$', unit, re.MULTILINE)[0]
        bed = testbed.Testbed("stock" if KERNEL in STOCK_KERNELS else "debug", KERNEL)
        with bed.guest(cpus=1) as vm:
            vm.kernel_args += testbed.QUICK_ARGS
            vm.add_program(self.programs / "prometheus")
            vm.add_program("setpriv")
            run = vm.run(f"ARGS='{arguments}'\n{SERVER_JOB}", 900)
        self.assertEqual(run.status, 0, run.console)
        rates, resets, up = ({"".join(row["metric"].values()): float(row["value"][1])
                              for row in json.loads(line)["data"]["result"]}
                             for line in run.output.splitlines())
        self.assertEqual({queue: round(rate / rates["0"]) for queue, rate in rates.items()},
                         {"0": 1, "1": 2, "2": 3, "3": 4})
        self.assertEqual((resets, up), ({"wire0": 4, "wire1": 4}, {"": 1}))

    def start_exporter(self, folder):
        """On a loopback port that the kernel picks and the exporter's log names."""
        exporter = self.enterContext(subprocess.Popen(
            ["timeout", "-k", "5", "60", self.programs / "prometheus-node-exporter",
             "--web.listen-address=127.0.0.1:0", "--collector.disable-defaults",
             "--collector.textfile", f"--collector.textfile.directory={folder}"],
            stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True))
        self.addCleanup(exporter.terminate)
        log = ""
        for line in exporter.stderr:
            log += line
            if port := re.search(r"address=127\.0\.0\.1:([1-9]\d*)", line):
                return int(port[1])
        self.fail(f"the exporter did not listen:\n{log}")

    def test_node_exporter_serves_every_series(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "revfs.prom").write_text(self.text)
        client = http.client.HTTPConnection("127.0.0.1", self.start_exporter(folder), timeout=30)
        self.addCleanup(client.close)
        client.request("GET", "/metrics")
        page = client.getresponse().read().decode()
        self.assertIn("\nnode_textfile_scrape_error 0\n", page)
        written, served = series(self.text), series(page)
        self.assertGreater(len(written), 100)
        self.assertEqual({key: served.get(key) for key in written}, written)
