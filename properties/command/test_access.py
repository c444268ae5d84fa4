"""Replacing a file gives nobody a right that they did not have. The kernel is the judge of who has which."""

import errno
import itertools
import os
import random
import shutil
import stat
import struct
import subprocess
import unittest
from pathlib import Path

from support import COMMAND, CommandTest, noise

ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"
OWNER_ENTRY, USER_ENTRY, GROUP_ENTRY, NAMED_GROUP_ENTRY, MASK_ENTRY, OTHER_ENTRY = 1, 2, 4, 8, 16, 32
OWNER, WRITER, NAMED_USER, STRANGER = USERS = range(61001, 61005)
OLD_GROUP, WRITERS_GROUP, NAMED_GROUP = GROUPS = range(62001, 62004)
NO_GROUP = 62000


def acl(owner, user, group, named_group, mask, other):
    entries = [(OWNER_ENTRY, owner, -1), (USER_ENTRY, user, NAMED_USER), (GROUP_ENTRY, group, -1)]
    entries += [(NAMED_GROUP_ENTRY, named_group, NAMED_GROUP), (MASK_ENTRY, mask, -1), (OTHER_ENTRY, other, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def access_of(name):
    status = os.stat(name)
    entries = os.getxattr(name, ACL) if ACL in os.listxattr(name) else None
    return status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode), entries


def rights_of(user, groups, names):
    """For each file, the set of requests that the kernel grants to this user."""
    os.setgroups(groups)
    os.setresgid(NO_GROUP, -1, -1)
    os.setresuid(user, -1, -1)
    try:
        return [{request for request in range(1, 8) if os.access(name, request)} for name in names]
    finally:
        os.setresuid(0, -1, -1)


class AccessTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.save(x=noise(3))
        Path("y.npy").touch()

    def set_acl(self, name, attribute, entries):
        try:
            os.setxattr(name, attribute, entries)
        except OSError as error:
            if error.errno not in (errno.ENOTSUP, errno.EINVAL):
                raise
            self.skipTest("this file system takes no ACL for these users")


class AsOwner(AccessTest):
    def expect_kept(self):
        before = access_of("y.npy")
        self.text("permute x.npy -o y.npy")
        self.assertEqual(access_of("y.npy"), before)

    def test_an_acl_stays_and_its_mask_is_not_given_to_the_group(self):
        self.set_acl("y.npy", ACL, acl(owner=6, user=6, group=0, named_group=4, mask=6, other=0))
        self.expect_kept()

    def test_a_default_acl_applies_to_new_files_only(self):
        os.chmod("y.npy", 0o640)
        self.set_acl(".", DEFAULT_ACL, acl(owner=7, user=7, group=5, named_group=7, mask=7, other=0))
        self.expect_kept()
        self.text("permute x.npy -o new.npy")
        Path("touched").touch()
        self.assertEqual(access_of("new.npy"), access_of("touched"))

    def test_special_bits_are_dropped(self):
        os.chmod("y.npy", 0o7755)
        self.text("permute x.npy -o y.npy")
        self.assertEqual(access_of("y.npy")[2], 0o755)

    def test_a_mode_that_is_narrowed_during_the_run_stays_narrow(self):
        self.save(x=noise(300, 400))
        os.mkfifo("pipe")
        line = [COMMAND, "max-pool", "x.npy", "--kernel", "1", "-o", "y.npy", "--indices", "pipe"]
        with subprocess.Popen(line, stdout=subprocess.DEVNULL) as process, open("pipe", "rb") as pipe:
            os.chmod("y.npy", 0o600)
            pipe.read()
        self.assertEqual((process.returncode, access_of("y.npy")[2]), (0, 0o600))


@unittest.skipUnless(os.geteuid() == 0, "only root can act as other users")
class AmongUsers(AccessTest):
    def setUp(self):
        super().setUp()
        os.chmod(".", 0o777)
        os.chmod("x.npy", 0o644)
        os.chmod(shutil.copy(COMMAND, "samebits"), 0o755)
        self.addCleanup(os.setgroups, os.getgroups())
        self.addCleanup(os.setresgid, *os.getresgid())
        try:
            os.chown("y.npy", OWNER, OLD_GROUP)
            self.run_as(WRITER, [], "info").check_returncode()
        except (OSError, subprocess.CalledProcessError):
            self.skipTest("other users cannot run the command here")

    def run_as(self, user, groups, line):
        options = {"user": user, "group": WRITERS_GROUP, "extra_groups": groups, "capture_output": True}
        return subprocess.run(["./samebits", *line.split()], **options)

    def replaced(self, user, groups, mode):
        os.chown("y.npy", OWNER, OLD_GROUP)
        os.chmod("y.npy", mode)
        self.run_as(user, groups, "sum x.npy -o y.npy").check_returncode()
        return access_of("y.npy")[:3]

    def test_what_can_be_kept_is_kept(self):
        self.assertEqual(self.replaced(0, [], 0o640), (OWNER, OLD_GROUP, 0o640))
        self.assertEqual(self.replaced(WRITER, [OLD_GROUP], 0o660), (WRITER, OLD_GROUP, 0o660))
        self.assertEqual(self.replaced(OWNER, [], 0o664), (OWNER, WRITERS_GROUP, 0o644))

    def test_nobody_gains_a_right_under_any_mode_or_acl(self):
        draw = random.Random(1)
        names = [f"{number}.npy" for number in range(200)]
        for name in names:
            Path(name).touch()
            os.chown(name, OWNER, OLD_GROUP)
            os.chmod(name, draw.randrange(0o1000))
            if draw.random() < 0.6:
                self.set_acl(name, ACL, acl(*(draw.randrange(8) | draw.choice([0, 2]) for _ in range(6))))
        self.set_acl(".", DEFAULT_ACL, acl(7, 7, 7, 7, 7, 7))
        memberships = [groups for count in range(4) for groups in itertools.combinations(GROUPS, count)]
        people = [(user, groups) for user in (OWNER, NAMED_USER, STRANGER) for groups in memberships]
        writers = [(WRITER, (WRITERS_GROUP,)), (WRITER, (WRITERS_GROUP, OLD_GROUP)), (OWNER, (WRITERS_GROUP,))]
        before = {person: rights_of(*person, names) for person in people + writers}
        replaced = 0
        for number, name in enumerate(names):
            writer = writers[number % 3]
            status = self.run_as(*writer, f"sum x.npy -o {name}").returncode
            self.assertEqual(status, 0 if os.W_OK in before[writer][number] else 2)
            replaced += status == 0
            for person in [*people, writer]:
                self.assertLessEqual(rights_of(*person, [name])[0], before[person][number], (name, person))
        self.assertGreater(replaced, len(names) // 3)

    def test_a_second_output_that_only_its_owner_may_replace(self):
        os.mkdir("sticky")
        os.chmod("sticky", 0o1777)
        Path("sticky/i.npy").touch()
        for name in ("y.npy", "sticky/i.npy"):
            os.chmod(name, 0o666)
        self.save(x=noise(2, 2))
        before = access_of("y.npy")
        done = self.run_as(WRITER, [], "max-pool x.npy --kernel 1 -o y.npy --indices sticky/i.npy")
        self.assertEqual((done.returncode, done.stdout), (2, b""))
        self.assertIn(b"cannot replace 'sticky/i.npy'", done.stderr)
        self.assertEqual((Path("y.npy").read_bytes(), access_of("y.npy")), (b"", before))
        self.assertEqual(list(Path().rglob(".samebits*")), [])
