# SPDX-License-Identifier: GPL-2.0
"""The programs in selftests/released stand for users' code, which nobody here can edit."""

import hashlib
import unittest

import guest

FOLDER = guest.TOP / "selftests/released"
SUMS = FOLDER / "SHA256SUMS"


class Released(unittest.TestCase):
    def test_no_frozen_file_is_edited_removed_or_added(self):
        recorded = {name: digest for digest, name in map(str.split, SUMS.read_text().splitlines())}
        found = {str(path.relative_to(FOLDER)): hashlib.sha256(path.read_bytes()).hexdigest()
                 for path in FOLDER.rglob("*") if path.is_file() and path != SUMS}
        changed = sorted({name for name, _ in recorded.items() ^ found.items()})
        self.assertEqual(changed, [], "if one of these fails, change revfs and not the program")
