# SPDX-License-Identifier: GPL-2.0
"""The README's example is samples/minimal, which the guest tests load, and its links work."""

import re
import unittest

from guest import TOP

README = (TOP / "README.md").read_text()


class Readme(unittest.TestCase):
    maxDiff = None

    def test_the_example_is_the_minimal_sample(self):
        example, = re.findall(r"^```c\n(.*?)^```$", README, re.MULTILINE | re.DOTALL)
        sample = (TOP / "samples/minimal/minimal.c").read_text()
        self.assertEqual(example, sample[sample.index("#include"):])

    def test_each_link_leads_to_a_file(self):
        links = re.findall(r"\]\(([^)#:]+)[)#]", README)
        self.assertTrue(links)
        self.assertEqual([link for link in links if not (TOP / link).exists()], [])
