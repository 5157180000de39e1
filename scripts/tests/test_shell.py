# SPDX-License-Identifier: GPL-2.0
"""make shell runs all the text that is piped into it, and ends when that does."""

import hashlib
import os
import subprocess
import sys
import unittest

from guest import SCRIPTS


def shell(text):
    return subprocess.run([sys.executable, SCRIPTS / "shell.py", "--debug", "--minutes", "10",
                           "--kernel", os.environ.get("KERNEL", "6.12")],
                          input=text, capture_output=True, check=False)


class Shell(unittest.TestCase):
    def test_piped_text_is_all_kept(self) -> None:
        # More than a terminal keeps of a line or in its queue, with keys that it and QEMU act on.
        data = "x" * 5000 + "\x01x\x04\x15\t?\n" + "a line\n" * 3000
        # No command may take the text that follows it for its own input.
        text = ("echo first$((1 + 1)) | head -1\nsleep 2\nfalse\ncat\n"
                f"md5sum <<'END'\n{data}END\nseq 5000")
        done = shell(text.encode())
        digest = hashlib.md5(data.encode()).hexdigest()
        self.assertRegex(done.stdout.decode(), f"(?s)first2\n.*{digest}.*\n4999\n5000\n",
                         done.stderr)
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_a_script_can_scrape_and_unload_and_gives_its_status(self) -> None:
        done = shell(b"""echo 5 >f; revfsctl metrics --listen=:9590 /mnt &
            for _ in $(seq 100); do wget -qO- localhost:9590/metrics && break; sleep .2; done
            kill $!; wait; cd /; umount /mnt
            for _ in $(seq 100); do rmmod revfs && exit 3; sleep .2; done
            """)
        self.assertIn(b'{path="f"} 5\n', done.stdout)
        self.assertEqual(done.returncode, 3, done.stderr)
