# SPDX-License-Identifier: GPL-2.0
# Run it in this folder: revfsctl run machine.json -- pytest
import os
import subprocess
from pathlib import Path

import pytest
import pyudev


def revfsctl(*arguments):
    subprocess.run(["revfsctl", *arguments], check=True)


@pytest.fixture
def monitor():
    revfsctl("reset")
    monitor = pyudev.Monitor.from_netlink(pyudev.Context())
    monitor.filter_by("tty")
    monitor.start()
    return monitor


def test_the_port_comes_changes_and_goes(monitor):
    revfsctl("plug", "adapter.json")
    port = monitor.poll(timeout=10)
    assert (port.action, port.properties["ID_SERIAL"]) == ("add", "Toy_Adapter")
    assert port.find_parent("usb").attributes.asstring("idVendor") == "0403"

    revfsctl("event", "change", port.device_path)
    assert monitor.poll(timeout=10).action == "change"

    revfsctl("unplug", "/devices/platform/xhci/usb1/1-1")
    assert monitor.poll(timeout=10).action == "remove"
    assert not Path(port.device_node).exists()


def test_a_program_talks_to_the_port(monitor):
    revfsctl("plug", "adapter.json")
    port = Path(monitor.poll(timeout=10).device_node)
    assert port.is_char_device() and port.read_text() == "READY\n"
    port.write_bytes(b"AT\r")
    assert Path(os.environ["REVFS_DEV"], "ttyUSB0").read_bytes() == b"AT\r"
