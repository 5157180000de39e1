# SPDX-License-Identifier: GPL-2.0
"""revfsctl load, into a plain directory: what it makes of a recording needs no module."""

import json
import os
import random
import re
import resource
import stat
import subprocess
from pathlib import Path

from loading import TOOL, TYPED, Loading, contents, lines, marks

STORED = Path(__file__).parent / "dumps"
DUMP = (STORED / "odd_bytes.json").read_bytes()
UMOCKDEV = rb"""P: /devices/pci0000:00/0000:00:02.0/block/vda
N: vda
S: disk/by-id/one
E: DEVNAME=/dev/vda
E: SUBSYSTEM=block
A: dev=254:0\n
A: queue/escapes=a\\b\"\t\303\251=\b\f\v\r\1
L: device=../../../0000:00:02.0

P: /devices/pci0000:00/0000:00:02.0
E: SUBSYSTEM=pci
H: config=F41A0000
A: empty=
"""
DEVICE = b"P: /devices/d\nE: SUBSYSTEM=s\n"


class Load(Loading):
    def test_the_first_releases_dump_is_loaded_exactly(self):
        tree = self.loaded(DUMP)
        self.assertEqual(tree["binary"], b"\xff\0")
        self.assertEqual(tree["escapes"], '<a\\b"\r\t\x01é\u2028\n'.encode())
        self.assertEqual(tree[os.fsdecode(b"name\xff")], b"2\n")
        self.assertEqual(tree["odd_link"], os.fsdecode(b"target\xff"))
        self.assertNotIn("fifo", tree)
        self.assertEqual(marks(self.out / "failing"), {"read_errno": "22"})
        for name in ("dir", "dir/mtu", "link"):
            self.assertEqual((self.out / name).lstat().st_mtime_ns, 10**18)
        self.assertEqual(stat.S_IMODE((self.out / "dir").stat().st_mode) & 0o777, 0o750)

    def test_marks_are_taken_or_guessed_and_dumped_again(self):
        rows = [
            ({"path": "uevent", "value": "A=1\n"}, {"keep": "1"}),
            ({"path": "d/uevent", "value": "", "keep": False}, {}),
            ({"path": "config", "value": "\0"}, {"binary": "1"}),
            ({"path": "text", "value": "\0", "binary": False}, {}),
            ({"path": "resource0", "skipped": True, "binary": True, "size": 1 << 33},
             {"binary": "1", "read_errno": "5"}),
            ({"path": "write_only", "errno": 13, "mode": "0200"}, {}),
            ({"path": "roots", "errno": 13, "mode": "0400"}, {"read_errno": "13"}),
            ({"path": "private_code", "errno": 524}, {"read_errno": "95"}),
            ({"path": "both", "value": "1", "read_errno": 61, "write_errno": 16},
             {"read_errno": "61", "write_errno": "16"}),
        ]
        self.assertEqual(self.load(lines(*(row for row, _ in rows))), (0, ""))
        for row, expected in rows:
            self.assertEqual(marks(self.out / row["path"]), expected, row)
        dumped = {each["path"]: each for each in map(json.loads, self.dump().splitlines())}
        for row in rows[-1][0], {"path": "resource0", "value": "", "size": 1 << 33}:
            self.assertEqual(dumped[row["path"]], dumped[row["path"]] | row)

    def test_line_endings_blank_lines_and_a_bom_make_no_difference(self):
        for recording in (DUMP, UMOCKDEV):
            expected = self.loaded(recording)
            for variant in (recording.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + recording,
                            b"\n" + recording.replace(b"\n", b"\n \t\r\n\n"), recording.rstrip(),
                            recording.replace(b"\n\n", b"\n"), recording.replace(b"\n", b"\r")):
                self.assertEqual(self.loaded(variant), expected)

    def test_a_dump_may_be_reordered_or_rewritten_by_other_tools(self):
        expected = self.loaded(DUMP)
        objects = [json.loads(line) for line in reversed(DUMP.splitlines())]
        text = "".join(json.dumps(each | {"mtime_ns": 1e18}, indent=2, sort_keys=True)
                       for each in objects)
        self.assertEqual(self.loaded(text.encode()), expected)
        self.assertEqual((self.out / "dir").stat().st_mtime_ns, 10**18)

    def test_stored_dumps_of_earlier_releases_load_whole(self):
        """Each is what that release printed for one directory, whose files had marks."""
        for name in ("without_marks.json", "with_marks.json"):
            recording = (STORED / name).read_bytes()
            self.assertEqual(self.load(recording), (0, ""))
            again = {each["path"]: each for each in map(json.loads, self.dump().splitlines())}
            entries = list(map(json.loads, recording.splitlines()))
            self.assertEqual(len(again), len(entries))
            for entry in entries:
                for key in entry.keys() - {"ino", "uid", "gid", "atime_ns", "ctime_ns"}:
                    self.assertEqual(again[entry["path"]][key], entry[key], entry)
        self.assertEqual(marks(self.out / "dev/pwm1"), {"read_errno": "61", "write_errno": "16"})

    def test_a_dump_that_has_lost_either_end_is_refused(self):
        expected = self.loaded(DUMP)
        whole = self.dump().splitlines(keepends=True)
        self.assertEqual((json.loads(whole[0])["format"], json.loads(whole[-1])["last"]), (2, True))
        for count in range(1, len(whole)):
            self.assertRegex(self.refused(b"".join(whole[:count])), rf"\Aline {count}: cut short")
            self.assertIn("first line is missing", self.refused(b"".join(whole[count:])))
        # One that is whole does not vouch for another that it was joined to.
        other = lines({"path": "other", "value": "", "format": 2})
        self.assertIn("cut short", self.refused(other + b"".join(whole)))
        self.assertEqual(self.loaded(b"".join(whole)), expected)

    def test_a_dump_that_is_cut_inside_a_line_is_called_cut(self):
        self.load(lines({"path": "é", "value": "1\n", "keep": True}))
        whole = self.dump().rstrip()
        for size in range(1, len(whole)):
            self.assertRegex(self.refused(whole[:size]), r"\Aline 1: cut short", whole[:size])

    def test_a_trimmed_dump_loads_with_the_line_that_the_message_gives(self):
        self.load(lines(*({"path": name, "value": "1"} for name in "abc")))
        whole = self.dump().splitlines(keepends=True)
        for trimmed in b"".join(whole[:2]), b"".join(whole[1:]):
            advice = self.refused(trimmed).partition("add the line ")[2]
            self.assertEqual(len(self.loaded(trimmed + advice.encode())), 2)

    def test_a_whole_dump_may_be_reversed_or_added_to(self):
        expected = self.loaded(DUMP)
        whole = self.dump().splitlines(keepends=True)
        self.assertIn(b'"last":true', whole[-1])
        self.assertEqual(self.loaded(b"".join(reversed(whole))), expected)
        self.assertEqual(self.loaded(b"".join(whole) + lines({"path": "more", "value": "1"})),
                         expected | {"more": b"1"})

    def test_the_end_mark_is_there_whatever_the_length_of_the_last_line(self):
        self.load(lines({"path": "f", "value": "x" * 100000}))
        self.assertEqual(json.loads(self.dump())["last"], True)

    def test_a_dump_that_fails_does_not_load(self):
        self.load(lines({"path": "good", "value": "1"}, {"path": "bad", "value": "2"}))
        os.setxattr(self.out / "bad", "user.revfs.misspelt", b"1")
        with self.assertRaises(subprocess.CalledProcessError) as failed:
            self.dump()
        self.assertIn("cut short", self.refused(failed.exception.stdout))

    def test_a_misspelt_key_is_refused_with_the_nearest(self):
        keys = ["path", "type", "mode", "ino", "uid", "gid", "atime_ns", "mtime_ns", "ctime_ns",
                "value", "target", "errno", "skipped", "read_errno", "write_errno", "binary",
                "keep", "size", "extents", "format", "last", "path_hex", "value_hex", "target_hex"]
        rows = [(typo, key) for key in keys for typo in (key[:-1], key + "z", key.upper())]
        for typo, key in [*rows, ("vaule", "value"), ("read_erno", "read_errno"),
                          ("mtime", "mtime_ns"), ("write-errno", "write_errno")]:
            recording = lines({"path": "a", "value": ""}, {"path": "b", typo: [{"path": 5}]})
            self.assertEqual(self.refused(recording),
                             f'line 2: unknown key "{typo}"; the nearest is "{key}"\n')

    def test_a_lone_surrogate_is_refused_with_its_key(self):
        for text in ("\udcff", "a\ud800", "\ud800b", "\ud800\n", "\udc00\ud800", "\\\udfff",
                     "\ud83d\ud83d\ude00", "\U0001f600\ude00"):
            for key, entry in (("path", {"value": ""}), ("value", {"path": "f"}),
                               ("target", {"path": "f"})):
                self.assertRegex(self.refused(b"\n" + lines(entry | {key: text})),
                                 rf'\Aline 2: a lone surrogate, \\ud..., after the key "{key}"')
        self.assertIn("lone surrogate", self.refused(rb'{"path":"f","value":"\uDCFF"}'))
        text = "\U0001f600\\udcff\ud7ff\ue000"
        self.assertEqual(self.loaded(lines({"path": "f", "value": text})), {"f": text.encode()})

    def test_no_file_is_made_set_id(self):
        for mode in ("4755", "2755", "6711"):
            for owner in ({}, {"uid": 0, "gid": 0}, {"uid": 5, "gid": 6}):
                status, message = self.load(lines({"path": "f", "value": "", "mode": mode} | owner))
                self.assertEqual(stat.S_IMODE((self.out / "f").stat().st_mode), int(mode[1:], 8))
                self.assertEqual(status, 0)
                self.assertIn("line 1: warning: its set-user-ID", message)

    def test_load_says_what_git_would_lose(self):
        plain = lines({"path": "d/f", "value": "1"}, {"path": "d/l", "target": "f"})
        for entry, counts in (({"value": "", "write_errno": 16}, ["1", "0", "0"]),
                              ({"errno": 5}, ["1", "0", "0"]),
                              ({"value": "", "mode": "0444"}, ["0", "1", "0"]),
                              ({"type": "dir"}, ["0", "0", "1"]),
                              ({"value": "", "mode": "0755"}, [])):
            self.assertEqual(self.load(plain + lines({"path": "x"} | entry)), (0, ""))
            self.assertEqual(re.findall(r"\((\d+)\)", self.about_git), counts, entry)

    def test_a_plain_directory_keeps_a_no_that_would_be_guessed_as_yes(self):
        self.load(lines({"path": "uevent", "value": "\0", "keep": False, "binary": False}))
        dumped = json.loads(self.dump())
        self.assertEqual((dumped.get("keep"), dumped.get("binary")), (False, False))

    def test_a_huge_sparse_file_costs_only_its_data(self):
        size = 1 << 40
        pieces = {0: b"first", 5000: b"near", 1 << 30: b"x\0" * 5000, size - 3: b"end"}
        self.out.mkdir()
        with open(self.out / "memory", "wb") as file:
            for offset, data in pieces.items():
                os.pwrite(file.fileno(), data, offset)
        recording = self.dump()
        self.assertLess(len(recording), 50000)
        self.assertEqual(self.load(recording), (0, ""))
        with open(self.out / "memory", "rb") as file:
            self.assertEqual(os.fstat(file.fileno()).st_size, size)
            for offset, data in pieces.items():
                self.assertEqual(os.pread(file.fileno(), len(data) + 9, offset),
                                 (data + bytes(9))[:size - offset])

    def test_a_file_of_more_than_64_mib_comes_back_the_same(self):
        data = random.randbytes(1 << 20) * 65 + bytes(10)
        self.out.mkdir()
        (self.out / "large").write_bytes(data)
        self.assertTrue(self.loaded(self.dump()) == {"large": data})

    def test_an_exclude_that_cannot_match_gets_a_warning(self):
        self.load(lines({"path": "a", "value": "1"}))
        for pattern, warned in (("/a", True), ("a/", True), ("a/b", False)):
            done = subprocess.run([TOOL, "dump", f"--exclude={pattern}", self.out],
                                  capture_output=True, text=True, check=True)
            self.assertEqual((done.stdout, "no slash" in done.stderr), ("a: 1\n", warned))

    def test_an_empty_file_is_refused_but_an_empty_directorys_dump_is_not(self):
        for recording in (b"", b"\n \n", b"\xef\xbb\xbf"):
            self.assertIn("the recording is empty", self.refused(recording))
        self.out.mkdir()
        self.assertEqual(self.loaded(self.dump()), {})

    def test_a_bad_line_is_named_and_nothing_is_left(self):
        good = lines({"path": "link", "target": str(self.scratch)}) + b"\n"
        rows = [(good + bad, cause) for bad, cause in [
            (lines({"path": "link/f", "value": ""}), "through a link, from line 1"),
            (lines({"path": "link", "type": "dir"}), "leads out of the fixture"),
            (lines({"path": "a/../../f", "value": ""}), 'has ".." in it'),
            (lines({"path": f"{self.scratch}/f", "value": ""}), "is not in /sys, /devices"),
            (lines({"path": "a\0b", "value": ""}), "has a NUL in it"),
            (lines({"path": "./", "value": ""}), "has no name"),
            (lines({"path": "n" * 256, "value": ""}), "more than 255 bytes"),
            (lines({"path": "d/" * 2048 + "f", "value": ""}), "more than 2048 levels"),
            (lines({"path": "f", "target": ""}), "target is empty"),
            (lines({"value": ""}), 'needs one "path"'),
            (lines({"path": "f"}), 'needs a "type"'),
            (lines({"path": "f", "type": "link"}), 'has a "target"'),
            (lines({"path": "f", "type": "dir", "keep": True}), "only a file can"),
            (lines({"path": "f", "value": "", "errno": 5}), "only one of"),
            (lines({"path": "f", "value": "12", "binary": True, "size": 1}), '"size" needs'),
            (lines({"path": "f", "value": True}), '"value" must be a string'),
            (lines({"path": "f", "value_hex": "abc"}), '"value_hex" must be'),
            (lines({"path": "f", "mode": 10644}), '"mode" must be'),
            (lines({"path": "f", "mode": "0648"}), '"mode" must be'),
            (lines({"path": "f", "read_errno": 134}), '"read_errno" must be'),
            (lines({"path": "f", "errno": 1.5}), '"errno" must be'),
            (b'{"path":"f","path":"g"}', '"path" is given twice'),
            (b'{"path":"f","value":"cut\n' + good, "bad JSON"),
            (b'{"path":"f"\n' + good, "bad JSON"),
            (b'{"path":"f"', "cut short"),
            (b'{"path":"f",}', "bad JSON"),
            (lines({"path": "f", "value": "", "ino": "7"}), '"ino" must be a number'),
            (lines({"path": "f", "value": "", "ctime_ns": None}), '"ctime_ns" must be'),
            (lines({"path": "f", "type": "dir", "errno": 5}), "a directory cannot"),
            (b'{"path":"f","skipped":false,"skipped":true}', '"skipped" is given twice'),
            (lines({"path": "f", "value": "", "last": 1}), '"last" must be'),
            (lines({"path": "f", "value": "", "format": "2"}), '"format" must be'),
            (lines({"path": "f", "new": {"key": []}, "format": 3}), "needs a newer revfsctl"),
            (lines({"last": True, "value": ""}), 'needs one "path"'),
            *((lines({"path": "f", "value": "ab", "binary": True, "size": 9, "extents": bad}),
               '"extents" must') for bad in (
                5, {}, [5], ["00"], [[]], [[5]], [["00", 5]], [[5, "0"]], [[5, "00", 6]],
                [[[5, "00"]]], [[-1, "00"]], [[1, "00"]], [[8, "0000"]], [[4, "0000"], [5, "00"]])),
            (b"[[]]", "expected a JSON object"),
        ]] + [(DEVICE + bad, cause) for bad, cause in [
            (b"P: /sys/devices/e", "must start with /devices/"),
            (b"P: /devices/e\nA: f=1", 'no "E: SUBSYSTEM="'),
            (b"P: /devices/../../e\nE: SUBSYSTEM=s", 'has ".." in it'),
            (b"A: ../../../f=1", 'has ".." in it'),
            (b"A: f=\\", "lone backslash"),
            (b"A: f", "expected NAME=VALUE"),
            (b"H: f=0G", "hexadecimal"),
            (b"E: SUBSYSTEM=t", "one SUBSYSTEM"),
            (b"P: /devices/e ", "ends in white space"),
            (b"USBDEVFS_REAPURB 0", "at the start of the line"),
        ]] + [(b"\n\nmtu: 1500\\n\n", "not a recording"),
              (b"\nP: /devices/d\nE: SUBSYSTEM=pci \n", "no slash or space"),
              (b"\n\n" + "{}".encode("utf-16"), "not UTF-16")]
        for recording, cause in rows:
            with self.subTest(recording[-80:]):
                status, message = self.load(recording)
                self.assertEqual(status, 1)
                self.assertRegex(message, rf"\Aline 3: .*{re.escape(cause)}.*\n\Z")
                self.assertEqual(os.listdir(self.scratch), [])

    def test_a_load_that_is_stopped_midway_leaves_nothing(self):
        recording = lines({"path": "d", "type": "dir", "mode": "0500"},
                          {"path": "d/small", "value": ""}, {"path": "large", "value": "x" * 99})
        status, message = self.load(
            recording, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)))
        self.assertNotEqual(status, 0)
        self.assertIn("out/large: File too large", message)
        self.assertEqual(os.listdir(self.scratch), [])

    def test_umockdevs_recordings_give_the_tree_that_umockdev_run_makes(self):
        recorded = subprocess.run(["umockdev-record", "/dev/null", "/dev/zero"], check=True,
                                  capture_output=True).stdout
        for number, recording in enumerate([recorded, UMOCKDEV]):
            file, theirs = self.scratch / "recording", self.scratch / f"theirs{number}"
            file.write_bytes(recording)
            subprocess.run(["umockdev-run", "-d", file, "--", "env", "-u", "LD_PRELOAD", "sh", "-c",
                            'cp -a "$UMOCKDEV_DIR/sys" "$0"', theirs], check=True)
            # umockdev makes these two even when they are empty.
            self.assertEqual(self.loaded(recording) | {"bus": None, "class": None},
                             contents(theirs) | {"bus": None, "class": None})
        self.assertEqual(marks(self.out / "devices/pci0000:00/0000:00:02.0/config"),
                         {"binary": "1"})

    def test_damaged_recordings_are_loaded_or_refused_and_never_lead_outside(self):
        seed = int(os.environ.get("REVFS_SEED") or random.randrange(2**31))
        chance = random.Random(seed)
        outside = self.scratch / "outside"
        outside.mkdir()
        seeds = [DUMP + lines({"path": "out", "target": str(outside)}),
                 UMOCKDEV + f"L: out={outside}\n".encode(), TYPED]
        pieces = [b"/", b"../", b"out/", b"link/", b"\\", b'"', b"\n", b"\0", b"\\u0000", b"=",
                  b"\\ud800", b"{", b"}", b"[", b"-", b"9" * 20, b"e99", b"\xff", b"x" * 300,
                  b'"binary":true,"size":9999,', b'{"path":"out/f","value":""}\n', b"A: out/f=1\n",
                  b'"binary":true,"size":9999,"extents":[[99,"ab"]],']
        pieces += [b"#", b"/*", b"*/", b"\r", b"0x", b'"subsystem":"s",',
                   b'"attributes":{"dev":1},']
        statuses = set()
        for _ in range(600):
            data = bytearray(chance.choice(seeds))
            for _ in range(chance.randint(1, 3)):
                # Half of the changes go where a name, a value or a line starts.
                starts = [found.end() for found in re.finditer(rb':"|: |\n|\{', data)]
                at = chance.choice([chance.randrange(len(data)), chance.choice(starts)])
                other = chance.randrange(len(data))
                data[at:at + chance.choice([0, 0, 1, 8])] = chance.choice(
                    [b"", chance.choice(pieces), chance.randbytes(1), data[other:other + 99]])
            status, messages = self.load(bytes(data))
            context = f"SEED={seed}: {bytes(data)!r}: {messages}"
            statuses.add(status)
            self.assertIn(status, (0, 1), context)
            if status:
                self.assertRegex(messages.splitlines()[-1], r"\Aline \d+: (?!warning)", context)
            self.assertEqual(sorted(os.listdir(self.scratch)), ["out", "outside"][status:], context)
            self.assertEqual(os.listdir(outside), [], context)
        self.assertEqual(statuses, {0, 1})
