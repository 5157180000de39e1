# SPDX-License-Identifier: GPL-2.0
"""Fixtures as people write and pack them."""

import bz2
import gzip
import io
import lzma
import os
import stat
import subprocess
import tarfile

from loading import TYPED, Loading, lines, marks

DISK = {"path": "/devices/toy/sda", "subsystem": "block", "attributes": {"dev": "8:0"}}


def archive(*members, form=tarfile.PAX_FORMAT):
    """Each member is a name, its bytes, and attributes of its TarInfo."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=form) as tar:
        for name, data, attributes in members:
            member = tarfile.TarInfo(name)
            member.size = len(data)
            for key, value in attributes.items():
                setattr(member, key, value)
            tar.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def link(name, target, kind=tarfile.SYMTYPE):
    return name, b"", {"type": kind, "linkname": str(target)}


class Typed(Loading):
    def mode(self, name):
        return stat.S_IMODE((self.out / name).stat().st_mode)

    def test_a_device_line_gets_its_uevent_and_its_links(self):
        tree = {path: held for path, held in self.loaded(TYPED).items() if held is not None}
        disk = "devices/toy/block/sda"
        self.assertEqual(tree, {
            "devices/toy/vendor": b"0x8086\n", "devices/toy/uevent": b"",
            "devices/toy/subsystem": "../../bus/pci", "bus/pci/devices/toy": "../../../devices/toy",
            f"{disk}/dev": b"8:0\n", f"{disk}/size": b"2048\n", f"{disk}/ro": b"0\n",
            f"{disk}/queue/scheduler": b"[a] #b\n", f"{disk}/device": "../../../toy",
            f"{disk}/uevent": b"ID_SERIAL=7\nMAJOR=8\nMINOR=0\nDEVNAME=sda\nDEVTYPE=disk\n",
            f"{disk}/subsystem": "../../../../class/block", "block/sda": f"../{disk}",
            "class/block/sda": f"../../{disk}", "dev/block/8:0": f"../../{disk}"})
        self.assertEqual((self.mode(f"{disk}/ro"), marks(self.out / disk / "ro")),
                         (0o444, {"read_errno": "5"}))

    def test_numbers_modes_and_errnos_are_taken_as_typed(self):
        for typed, value in (("40000", "40000"), ("-5", "-5"), ("1.50", "1.50"), ("007", "007"),
                             ("0x1e3", "0x1e3"), ("1e+18", str(10**18)), ("9" * 40, "9" * 40)):
            self.assertEqual(self.loaded(f'{{"path":"f","value":{typed}}}'.encode()),
                             {"f": f"{value}\n".encode()})
        for typed in ("640", "0640", "0o640", '"640"', '"0640"', '"rw-r-----"', '"-rw-r-----"'):
            self.loaded(f'{{"path":"f","value":"","mode":{typed}}}'.encode())
            self.assertEqual(self.mode("f"), 0o640, typed)
        for typed in (16, -16, "16", "EBUSY", "ebusy", "-EBUSY"):
            self.loaded(lines({"path": "f", "write_errno": typed}))
            self.assertEqual(marks(self.out / "f"), {"write_errno": "16"}, typed)

    def test_a_later_line_wins_in_what_it_says(self):
        tree = self.loaded(lines(
            {"path": "d/a", "errno": 5, "mode": "0444"}, {"path": "d/b", "value": "kept"},
            {"path": "d/c/f", "value": ""}, {"path": "l", "target": "/sys/d"},
            {"path": "l/a", "value": 1}, {"path": "l/b", "read_errno": "EIO"},
            {"path": "/sys/l/b", "mode": 600}, {"path": "d/c", "value": "file"}))
        self.assertEqual(tree, {"d": None, "d/a": b"1\n", "d/b": b"kept", "d/c": b"file",
                                "l": "/sys/d"})
        self.assertEqual([(self.mode(name), marks(self.out / name)) for name in ("d/a", "d/b")],
                         [(0o444, {}), (0o600, {"read_errno": "5"})])

    def test_a_new_value_keeps_the_marks_that_do_not_stop_a_read(self):
        tree = self.loaded(lines(
            {"path": "a", "value": 1, "write_errno": 16, "read_errno": 5, "keep": True},
            {"path": "b", "value": "text", "binary": True},
            {"path": "a", "value": 2}, {"path": "b", "value": "more"}))
        self.assertEqual(tree, {"a": b"2\n", "b": b"more"})
        self.assertEqual([marks(self.out / name) for name in "ab"],
                         [{"write_errno": "16", "keep": "1"}, {"binary": "1"}])

    def test_a_later_line_may_give_a_device_other_numbers(self):
        tree = self.loaded(lines(DISK, {"path": "block/sda", "attributes": {"dev": "8:16"}}))
        self.assertEqual([path for path in tree if path.startswith("dev/block/")],
                         ["dev/block/8:16"])
        self.assertIn(b"MINOR=16\n", tree["devices/toy/sda/uevent"])
        self.assertNotIn(b"MINOR=0\n", tree["devices/toy/sda/uevent"])

    def test_a_subsystem_in_capitals_gets_a_warning(self):
        status, messages = self.load(lines({"path": "/devices/d", "subsystem": "USB"}))
        self.assertEqual((status, "has capital letters" in messages), (0, True))

    def test_a_slip_is_named(self):
        other = {"path": "/devices/other", "subsystem": "block"}
        for bad, cause in [
            (b'{"path":"f","value":"","mode":420}', "may be meant as decimal"),
            (b'{"path":"f","errno":"EBUSSY"}', "an errno's name"),
            (b'{"path":"f","errno":EBUSY}', "put text in plain double quotes"),
            ("{“path”:1}".encode(), "put text in plain double quotes"),
            (b'{"path":"f","value":1,5}', "bad JSON"),
            (b'{"path":"f","value":1,}', "a comma too many"),
            (lines(other | {"subsystem": "block."}), '"subsystem" must be a name'),
            (b'{"path":"f","value":1.5e-3}', "plain digits"),
            (b'{"path":"f","value":1} /* open', "ends inside a comment"),
            (b'[{"path":"f","value":1}', "ends inside an array"),
            (lines({"path": "block/sda/dev/f", "value": 1}), "leads through a file, from line 1"),
            (lines({"path": "block/sdb", "attributes": {}}), 'needs a "subsystem"'),
            (lines(other | {"path": "/sys/class/block/sdb"}), "must start with /devices/"),
            (lines(other | {"path": "/devices/sda"}), "belongs to another device, from line 1"),
            (lines(other | {"attributes": {"dev": "8:0"}}), "belongs to another device"),
            (lines(other | {"attributes": {"dev": "8,1"}}), '"dev" must be a major number'),
            (lines(other | {"attributes": {"size": "1G"}}), "a decimal number of sectors"),
            (lines(other | {"attributes": {"online": True}}), '"online" in "attributes"'),
            (lines(other | {"attributes": {"../../../f": 1}}), 'has ".." in it'),
            (lines(other | {"properties": {"A": "1\nB=2"}}), '"A" in "properties"'),
            (lines(other | {"properties": {"A": "1" * 70000}}), "more than 64 KiB"),
            (lines(other | {"tags": ["a/b"]}), '"tags" must be'),
            (lines(other | {"links": ["by-id/a"]}), 'needs the attribute "dev"'),
            (lines(other | {"node": "a b"}), '"node" must be'),
            (lines(other | {"value": 1}), "a device is a directory"),
            (lines(DISK | {"subsystem": "tty"}), "another subsystem already"),
            (lines({"path": "l", "target": "l"}).strip() + lines({"path": "l/f", "value": 1}),
             "a loop of links"),
        ]:
            with self.subTest(bad[:80]):
                message = self.refused(lines(DISK) + bad)
                self.assertRegex(message, r"\Aline 2: .*\n\Z")
                self.assertIn(cause, message)


class Packed(Loading):
    def test_a_recording_may_be_compressed(self):
        expected = self.loaded(TYPED)
        for compress in gzip.compress, lzma.compress, bz2.compress:
            self.assertEqual(self.loaded(compress(TYPED)), expected)
            self.assertIn("cannot read or unpack it", self.refused(compress(TYPED)[:-30]))

    def test_an_archive_keeps_its_files_links_modes_and_marks(self):
        fault = {"mode": 0o444, "pax_headers": {"SCHILY.xattr.user.revfs.read_errno": "61"}}
        packed = archive(("./d/é", b"1\n", fault), link("./l", "d"), ("./l/through", b"2", {}),
                         link("./twin", "./d/é", tarfile.LNKTYPE),
                         ("padded", b"text\n".ljust(4096, b"\0"), {}))
        for variant in packed, gzip.compress(packed), lzma.compress(packed):
            self.assertEqual(self.loaded(variant), {"d": None, "d/é": b"1\n", "d/through": b"2",
                                                    "l": "d", "twin": b"1\n", "padded": b"text\n"})
            self.assertEqual(marks(self.out / "twin"), {"read_errno": "61"})
            self.assertEqual((self.out / "d/é").stat().st_mode, stat.S_IFREG | 0o444)

    def test_a_sparse_member_costs_only_its_data(self):
        source = self.scratch / "memory"
        with source.open("wb") as file:
            os.pwrite(file.fileno(), b"end", (1 << 36) - 3)
        packed = subprocess.run(["tar", "-cSf-", "-C", self.scratch, "memory"], check=True,
                                capture_output=True).stdout
        self.assertEqual(self.load(packed), (0, ""))
        with (self.out / "memory").open("rb") as file:
            self.assertEqual(os.pread(file.fileno(), 9, (1 << 36) - 4), b"\0end")

    def test_nothing_in_an_archive_leads_outside(self):
        for members, cause in [
            ([("../f", b"1", {})], 'has ".." in it'),
            ([(f"{self.scratch}/f", b"1", {})], "is not in /sys"),
            ([link("l", self.scratch), ("l/f", b"1", {})], "leads out of the fixture"),
            ([link("l", ".."), ("l/f", b"1", {})], "leads out of the fixture"),
            ([link("f", "/etc/passwd", tarfile.LNKTYPE)], "a hard link to no earlier file"),
        ]:
            self.assertIn(cause, self.refused(archive(*members)))
        status, message = self.load(archive(("null", b"", {"type": tarfile.CHRTYPE})))
        self.assertEqual((status, os.listdir(self.out)), (0, []))
        self.assertIn("warning: left out", message)

    def test_an_archive_that_is_cut_or_damaged_is_refused(self):
        packed = archive(("a", b"1" * 2000, {}), ("b", b"2", {}), form=tarfile.GNU_FORMAT)
        for bad in packed[:1000], packed[:2600], packed[:2560] + b"x" + packed[2561:]:
            self.assertIn("cannot read or unpack it", self.refused(bad))

    def test_what_unpacks_to_too_much_is_refused(self):
        huge = tarfile.TarInfo("huge")
        huge.size = 60 << 20
        zeros = gzip.compress(huge.tobuf() + bytes(huge.size), 1)
        deep = lines(*({"path": f"{n}/" + "d/" * 2000 + "f", "value": ""} for n in range(2000)))
        for bomb in gzip.compress(b" " * (1 << 20)) * 300, zeros * 5, gzip.compress(deep):
            self.assertIn("too large", self.refused(bomb))
