"""`verify` and the fixed cases give the digests of cli/fixed_cases/digests.txt."""

import hashlib
import subprocess
from pathlib import Path

from support import COMMAND, ROOT, CommandTest

RECORDED = (ROOT / "cli/fixed_cases/digests.txt").read_text()
DIGEST = hashlib.sha256(RECORDED.encode()).hexdigest()


class Verify(CommandTest):
    def test_all_engines_produce_the_recorded_digests(self):
        program = Path(COMMAND).with_name("samebits_fixed_cases")
        for engine in (["--reference"], ["--spec"], []):
            done = subprocess.run([ROOT / "cli/fixed_cases/check_digests", *engine, program], capture_output=True)
            self.assertEqual((done.returncode, done.stdout.decode()), (0, f"digest {DIGEST}\n"))

    def test_the_small_run_prints_a_table_that_ends_with_the_digest(self):
        text = self.text("verify --small")
        columns = 4 * len(self.report("info")["supported"])
        for name in RECORDED.split()[1::2]:
            self.assertRegex(text, rf"\n{name} .*\]( +ok){{{columns}}}\n")
        self.assertTrue(text.endswith(f"digest   {DIGEST}\n"), text)

    def test_flags_narrow_it(self):
        report = self.report("verify --small --isa portable --threads 5")
        self.assertEqual((report["variants"], report["digest"]), ([{"isa": "portable", "threads": 5}], DIGEST))

    def test_the_whole_run_reaches_every_kernel(self):
        report = self.report("verify")
        self.assertEqual((report["same"], report["digest"], report["kernels_not_run"]), (True, DIGEST, []))
        self.assertEqual("".join(f"{row['sha256']}  {row['name']}\n" for row in report["operations"]), RECORDED)
