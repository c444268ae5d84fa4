"""The subcommands for checking other code: diff and vectors."""

import json
import os
import resource
import signal
from pathlib import Path

import numpy as np
from support import CommandTest, floats


class Diff(CommandTest):
    def test_diff(self):
        a = floats([[1, 0.0, np.nan], [-(2.0**-149), 5, 6]])
        b = floats([[1, -0.0, np.nan], [2.0**-148, np.nan, 6]])
        self.save(a=a, b=b, fortran=np.asfortranarray(a), flat=a.ravel())
        self.assertEqual(self.text("diff a.npy fortran.npy"), "same bits: shape [2, 3], 6 values\n")
        report = self.report("diff a.npy b.npy", 1)
        keys = ("same", "differing", "first", "first_bits", "max_ulps", "with_nan")
        self.assertEqual([report[key] for key in keys], [False, 3, [0, 1], [0, 1 << 31], 3, 1])
        self.assertRegex(self.text("diff a.npy b.npy", 1), r"3 of 6 values; the first at \[0, 1\].*3 ulps")
        self.assertIn("[2, 3] and [6]", self.text("diff a.npy flat.npy", 1))

    def test_diff_compares_integers_exactly(self):
        self.save(a=np.int64([1, 2**40]), b=np.int64([1, 2**40 + 1]), x=floats([1, 2**40]))
        self.assertIn(f"the first at [1]: {2**40} and {2**40 + 1};", self.text("diff a.npy b.npy", 1))
        self.text("diff a.npy x.npy --cast")
        self.assert_refused("diff x.npy a.npy", "--cast")

    def test_cast_rounds_nothing_unless_one_side_is_float32(self):
        for kind, value in ((np.int64, 2**24), (np.int32, 2**24), (np.uint64, 2**64 - 2), (np.float64, 2**40)):
            with self.subTest(kind):
                self.save(a=np.array([value], kind), b=np.array([value + 1], kind))
                for flags in ("", "--cast"):
                    self.assertEqual(self.report(f"diff a.npy b.npy {flags}", 1)["max_abs_error"], 1)
                    self.text(f"diff a.npy a.npy {flags}")
        self.save(a=np.int64([2**24 + 1]), b=np.float64([2**24]))
        self.assert_refused("diff a.npy b.npy", "int64", "float64", "--cast")
        self.text("diff a.npy b.npy --cast", 1)

    def test_float64_is_compared_by_its_bits(self):
        self.save(a=np.float64([1, 0.0]), b=np.float64([np.nextafter(1, 2), -0.0]).astype(">f8"))
        report = self.report("diff a.npy b.npy", 1)
        self.assertEqual((report["differing"], report["max_ulps"]), (2, 1))
        self.assertEqual(report["first_bits"], [0x3FF << 52, (0x3FF << 52) + 1])

    def test_errors_and_tolerances(self):
        self.save(a=floats([1, 9, 100.5, np.nan, np.inf]), b=floats([1, 8, 100, -np.nan, np.inf]))
        report = self.report("diff a.npy b.npy", 1)
        self.assertEqual((report["max_abs_error"], report["max_rel_error"]), (1, 0.125))
        self.assertNotIn("within_tolerance", report)
        self.assertIn("largest error 1, or 0.125 relative", self.text("diff a.npy b.npy", 1))
        for flags, beyond in (("--atol 1", 0), ("--atol 0.9", 1), ("--rtol 0.125", 0), ("--rtol 0.12", 1),
                              ("--atol 0.5 --rtol 0.0625", 0), ("--atol 0", 2)):  # fmt: skip
            with self.subTest(flags):
                report = self.report(f"diff a.npy b.npy {flags}", int(beyond > 0))
                self.assertEqual((report["same"], report["within_tolerance"]), (False, beyond == 0))
                self.assertEqual(report["beyond_tolerance"], beyond)
        self.assertIn("within the tolerance, but other bits", self.text("diff a.npy b.npy --atol 1"))
        for value in ("-1", "nan", "inf", "x"):
            self.assert_refused(f"diff a.npy b.npy --atol={value}", "--atol", value)

    def test_no_tolerance_covers_a_nan_an_infinity_or_another_shape(self):
        self.save(a=floats([1]), nan=floats([np.nan]), inf=floats([np.inf]), two=floats([1, 1]))
        for other in ("nan", "inf", "two"):
            self.assertFalse(self.report(f"diff a.npy {other}.npy --atol 1e30 --rtol 1e30", 1)["within_tolerance"])


class Vectors(CommandTest):
    def cases(self, operation=None):
        index = self.report("vectors cases")
        self.assertEqual(index, json.loads(Path("cases/index.json").read_text()))
        return [case for case in index["cases"] if operation in {None, case["operation"]}]

    def arrays(self, case):
        files = case["inputs"] | {f"expected {name}": file for name, file in case["outputs"].items()}
        return {name: np.load(f"cases/{file}") for name, file in files.items()}

    def test_the_index_says_enough_to_repeat_every_case(self):
        rows = {row["name"]: row for row in self.report("operations")["operations"]}
        cases = self.cases()
        self.assertEqual({case["operation"] for case in cases}, set(rows))
        for case in cases:
            row = rows[case["operation"]]
            words = [row["name"].replace("_", "-")]
            for tensor in row["inputs"]:
                if file := case["inputs"].get(tensor["name"]):
                    words += ["--" + tensor["name"].replace("_", "-")] * tensor["optional"] + [f"cases/{file}"]
            for attribute in row["attributes"]:
                value = case["attributes"][attribute["name"]]
                if value != attribute["default"]:
                    text = ",".join(map(str, value)) if isinstance(value, list) else value
                    words.append(attribute["flags"][0] + ("" if attribute["type"] == "flag" else f"={text}"))
            with self.subTest(case["name"]):
                self.call(" ".join([*words, "--expect", "cases/" + case["outputs"][row["outputs"][0]["name"]]]))

    def test_a_right_linear_layer_passes_and_wrong_ones_fail(self):
        def linear(x, w, b, order=1, product=np.float32, prepare=lambda array: array):
            total = np.zeros((len(x), len(w)), np.float32)
            for k in range(x.shape[1])[::order]:
                total = (total + np.outer(prepare(x[:, k]).astype(product), w[:, k])).astype(np.float32)
            return np.where(np.isnan(total + b), np.float32(np.nan), total + b)

        def flush(array):
            return np.where(abs(array) < 2.0**-126, np.float32(0), array)

        layers = [self.arrays(case) for case in self.cases("linear") if not case["attributes"]["fused"]]
        with np.errstate(all="ignore"):
            for fault in ({}, {"order": -1}, {"product": np.float64}, {"prepare": flush}):
                results = [(linear(a["input"], a["weight"], a["bias"], **fault), a["expected output"]) for a in layers]
                self.assertEqual(all(y.tobytes() == right.tobytes() for y, right in results), not fault, fault)

    def test_the_directory_is_new_or_empty(self):
        Path("empty").mkdir()
        self.assertIn("cases of", self.text("vectors empty/"))
        Path("file").touch()
        for name in ("empty", "file"):
            self.assert_refused(f"vectors {name}", f"'{name}'", "new or an empty")
        self.assert_refused("vectors missing/cases", "'missing/cases'", "No such file")

    def test_a_full_disk_leaves_nothing(self):
        def limit():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

        self.assert_refused("vectors cases", "'cases'", "too large", preexec_fn=limit)
        self.assertEqual(os.listdir(), [])
