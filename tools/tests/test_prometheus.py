# SPDX-License-Identifier: GPL-2.0
"""Prometheus's own programs take what revfsctl metrics wrote in a guest."""

import http.client
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import guest
import testbed

JOB = r"""
insmod /modules/revfs.ko; insmod /modules/nic.ko; insmod /modules/revfs_odd.ko
mount -t revfs -o common none /sys/fs/revfs
echo 10 >/sys/fs/revfs/nic0/simulate
mount -t revfs none /mnt
for name in 'a"b' 'a\nb' '\377' '\\xff'; do echo 1 >"/mnt/$(printf "$name")"; done
for dir in /sys/fs/revfs/nic0 /sys/fs/revfs/odd /mnt; do
	revfsctl metrics --output=/tmp/m.prom $dir; cat /tmp/m.prom; echo
done
"""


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
        with testbed.Testbed("debug", os.environ.get("KERNEL", "6.12")).guest(cpus=1) as vm:
            run = vm.run(JOB, 300)
        assert run.status == 0, run.console
        cls.outputs = {name: text + "\n" for name, text in
                       zip(["nic", "odd", "files"], run.output.strip().split("\n\n"), strict=True)}

    def test_promtool_has_no_remark(self):
        self.assertIn('queue_packets_total{path="queue0"} 10\n', self.outputs["nic"])
        for name, text in self.outputs.items():
            with self.subTest(name):
                done = subprocess.run([self.programs / "promtool", "check", "metrics"], input=text,
                                      capture_output=True, text=True, timeout=60, check=False)
                self.assertEqual((done.returncode, done.stdout + done.stderr), (0, ""))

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
        for name, text in self.outputs.items():
            (folder / f"{name}.prom").write_text(text)
        client = http.client.HTTPConnection("127.0.0.1", self.start_exporter(folder), timeout=30)
        self.addCleanup(client.close)
        client.request("GET", "/metrics")
        page = client.getresponse().read().decode()
        self.assertIn("\nnode_textfile_scrape_error 0\n", page)
        written, served = series("".join(self.outputs.values())), series(page)
        self.assertGreater(len(written), 100)
        self.assertEqual({key: served.get(key) for key in written}, written)
