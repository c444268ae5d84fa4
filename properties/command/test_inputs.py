"""Files as people save them: each gives the clean file's result, or a message that says what it is."""

import gzip
import os
import pickle
import subprocess
import unittest
import zipfile
from pathlib import Path

import numpy as np
from support import CommandTest, claiming, floats, noise, npy_bytes, with_header

X = noise(2, 3, 5)


class Accepted(CommandTest):
    def expect(self, content, expected, flags=""):
        """As a file and through a pipe."""
        Path("x.npy").write_bytes(content)
        self.assert_bits(self.result(f"permute x.npy {flags}"), expected.T)
        self.assert_bits(self.result(f"permute - {flags}", input=content), expected.T)

    def test_versions_1_2_and_3(self):
        for major in (1, 2, 3):
            self.expect(npy_bytes(X, (major, 0)), X)

    def test_fortran_order(self):
        self.expect(npy_bytes(np.arange(6, dtype=np.float32).reshape(2, 3).T), floats([[0, 3], [1, 4], [2, 5]]))
        for x in (noise(3, 1, 4, 5), noise(7, 101, 103)):
            self.expect(npy_bytes(np.asfortranarray(x)), x)
        self.expect(npy_bytes(np.asfortranarray(X).astype(">f8")), X, "--cast")

    def test_big_endian(self):
        self.expect(claiming((1,), ">f4") + b"\x3f\x80\x00\x00", floats([1]))
        nans = np.array([0x7F800001, 0xFFC12345], np.uint32)
        self.expect(claiming((2,), ">f4") + nans.byteswap().tobytes(), nans.view(np.float32))

    def test_rank_0_and_empty_arrays(self):
        for x in (floats(2.5), noise(0), noise(3, 0, 2)):
            self.expect(npy_bytes(x), x)
            self.expect(npy_bytes(x.astype(">f8")), x, "--cast")
        self.save(x=noise(0, 3, 8, 8), w=noise(4, 3, 3, 3))
        self.assertEqual(self.result("max-pool x.npy --kernel 2").shape, (0, 3, 4, 4))
        self.assertEqual(self.result("conv x.npy w.npy").shape, (0, 4, 6, 6))
        self.assert_bits(self.result("bias-grad x.npy"), [0, 0, 0])

    def test_headers_of_other_writers(self):
        for header in (
            "{'descr': '<f4', 'fortran_order': False, 'shape': (2L, 3L, 5L), }\n",
            "{u'descr': u'<f4', u'fortran_order': False, u'shape': (2, 3, 5)}\n",
            "{'shape': (2, 3, 5,), 'fortran_order': False, 'descr': '<f4'}",
            '{"fortran_order":False,"descr":"=f4","shape":(2,3,5)}\n',
            " { 'descr' : 'float32' ,\n\t'fortran_order' : False , 'shape' : ( 2 , 3 , 5 ) }\r\n",
            "{'descr': '|f4', 'fortran_order': False, 'shape': (2, 3, 5)}\0\0\0",
        ):
            with self.subTest(header):
                self.expect(with_header(header, X.tobytes()), X)

    def test_any_padding(self):
        header = "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3, 5), }"
        for length in (70, 71, 72, 73, 5000, 2**20):
            self.expect(with_header(header.ljust(length - 1) + "\n", X.tobytes(), 1 if length < 2**16 else 2), X)

    def test_paths_with_spaces_and_accents(self):
        os.mkdir("mes données")
        for name in ("mes données/entrée n°1.npy", "no extension", "./-x.npy", os.fsdecode(b"latin-1 \xe9"), "sum"):
            Path(name).write_bytes(npy_bytes(X))
            self.text(["permute", name, "-o", f"{name} 出力"])
            self.assert_bits(np.load(f"{name} 出力"), X.T)
        self.assert_refused(["sum", "mes données/perdu.npy"], "'mes données/perdu.npy'", "No such file")

    def test_a_named_pipe_and_redirected_input(self):
        self.save(x=X)
        os.mkfifo("pipe")
        with subprocess.Popen(["cp", "x.npy", "pipe"]):
            self.assert_bits(self.result("permute pipe"), X.T)
        Path("x.npy").write_bytes(b"skip" + npy_bytes(X))
        with open("x.npy", "rb", buffering=0) as file:
            file.seek(4)
            self.assert_bits(self.result("permute -", stdin=file), X.T)

    def test_other_number_types_need_cast(self):
        integers = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
        arrays = [np.array([np.iinfo(kind).min, 0, 77, np.iinfo(kind).max], kind) for kind in integers]
        arrays += [np.array([True, False]), np.array([2**53 + 2**29 + 1])]
        values = [0.1, -0.0, 1 + 2.0**-24, 1 + 3 * 2.0**-24, 1e-42, 1e-60, 1e60, -np.inf, np.nan]
        arrays += [np.array(values, np.float64), np.array(values, np.longdouble)]
        halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
        arrays.append(np.append(halves[~np.isnan(halves)], np.float16("nan")))
        for array in arrays:
            with self.subTest(array.dtype.name), np.errstate(over="ignore"):
                self.save(x=array)
                self.assert_refused("sum x.npy -o y.npy", "'x.npy'", f" {array.dtype.name},", "--cast")
                for order in "<>":
                    stored = array.astype(array.dtype.newbyteorder(order))
                    self.expect(npy_bytes(stored), array.astype(np.float32), "--cast")


class Refused(CommandTest):
    def expect(self, content, *phrases):
        Path("x.npy").write_bytes(content)
        self.assert_refused("sum x.npy --cast -o y.npy", "'x.npy'", *phrases)
        self.assert_refused("sum - --cast --json -o y.npy", "standard input", *phrases, input=content)

    def test_an_archive_and_the_advice_works(self):
        for save in (np.savez, np.savez_compressed):
            save("x.npz", first=X)
            self.expect(Path("x.npz").read_bytes(), ".npz", "unzip")
        with zipfile.ZipFile("x.npz") as archive:
            self.assert_bits(self.result(["permute", archive.extract("first.npy")]), X.T)

    def test_arrays_of_other_things_than_real_numbers(self):
        self.expect(npy_bytes(np.array([{}, None])), "object array", "astype")
        self.expect(npy_bytes(np.zeros(3, [("a", "f4"), ("b", "i4")])), "structured array", "save one")
        self.expect(npy_bytes(np.zeros(3, [("温度", "f4")]), (3, 0)), "structured array")
        self.expect(npy_bytes(np.zeros(3, np.complex64)), "complex", ".real")
        self.expect(npy_bytes(np.array(["1.5"])), "strings", "astype")
        self.expect(npy_bytes(np.zeros(3, "datetime64[s]")), "dates")
        self.expect(npy_bytes(np.zeros(3, "V2")), "bfloat16")

    def test_truncated_anywhere(self):
        whole = npy_bytes(X)
        for length in (1, 6, 7, 9, 10, 60, 127, 128, 129, len(whole) - 1):
            self.expect(whole[:length], "truncated", "again")
        self.expect(whole[:-20], "needs 120 bytes", "there are 100")
        self.expect(npy_bytes(np.zeros(100_000))[:-1], "needs 800000 bytes", "there are 799999")
        self.expect(b"", "empty")

    def test_more_than_one_array(self):
        self.expect(npy_bytes(X) * 2, "goes on after its array", "file of its own")

    def test_text(self):
        self.expect(b"1.5,2.5\r\n3,4\r\n", "text file", "'1.5,2.5'", "loadtxt")
        self.expect(b"PK,name\n1,2\n", "text file")
        for encoding in ("utf-8-sig", "utf-16", "latin-1"):
            self.expect("durée;2\n".encode(encoding), "text file")

    def test_other_formats(self):
        self.expect(gzip.compress(npy_bytes(X)), "gzip", "zcat")
        self.expect(pickle.dumps(X), "pickle", "numpy.save")
        self.expect(X.tobytes(), "not a .npy file", "fromfile")
        self.expect(b'\x40\0\0\0\0\0\0\0{"x":{"dtype":"F32"', "safetensors")
        with zipfile.ZipFile("model.pt", "w") as archive:
            archive.writestr("model/data.pkl", b"")
        self.expect(Path("model.pt").read_bytes(), "PyTorch checkpoint")
        self.assert_refused("sum .", "directory")

    def test_damaged_headers(self):
        self.expect(b"\x93NUMPY\x04\x00\0\0\0\0", "version 4.0")
        self.expect(with_header("{'descr': '<f4', 'shape': ()}"), "'fortran_order' is missing")
        self.expect(with_header("{'shape': (), 'shape': (1,)}"), "'shape' is unknown or repeated")
        self.expect(with_header("{'fortran_order': 0}"), "True or False")
        self.expect(with_header("{'descr"), "expected a string")
        for shape in ("(-1,)", "(1.5,)", "(1 2)", "((1,),)", "(99999999999999999999,)"):
            self.expect(claiming(shape), "damaged .npy header")

    def test_quoted_bytes_are_escaped_and_cut_short(self):
        self.expect(with_header("{'\x1b[2J\n\xff\\': 0}"), r"'\x1b[2J\n\xff\\'")
        self.expect(claiming((), "\x07\x9b"), r"'\x07\x9b'")
        self.expect(b"a" * 400, "'" + "a" * 40 + "'...")
        self.assert_refused(
            ["sum", os.fsdecode(b"a\nb\x1b\xff\xc2\x9b\xe2\x80\xae")], r"a\nb\x1b\xff\xc2\x9b\xe2\x80\xae"
        )

    def test_the_audit_escapes_what_it_quotes(self):
        os.mkdir("spec\x1b")
        Path("spec\x1b/reduction.bend").write_bytes(b"def \x1b\xff\xc2\x9b(x):\n  return x\n")
        for flags in ([], ["--json"]):
            text = self.text(["audit", "--spec", "spec\x1b", *flags], 1)
            self.assertTrue(text.replace("\n", "").isprintable())
        self.report(["audit", "--spec", "spec\x1b"], 1)
        self.assert_refused(["audit", "no\nsuch\x1b"], r"no\nsuch\x1b")


def x87(sign_and_exponent, significand, padding=0):
    return (padding << 80 | sign_and_exponent << 64 | significand).to_bytes(16, "little")


def binary128(value):
    """The bytes of a long double on Arm, for a float64 that is not subnormal."""
    bits = int(np.float64(value).view(np.uint64))
    exponent = bits >> 52 & 0x7FF
    exponent = {0: 0, 0x7FF: 0x7FFF}.get(exponent, exponent - 1023 + 16383)
    return (bits >> 63 << 127 | exponent << 112 | bits % 2**52 << 60).to_bytes(16, "little")


class LongDoubles(CommandTest):
    def expect(self, fraction_bits, maker, elements, values):
        """The values on a machine with this format, and a refusal on any other."""
        for descr, step in (("<f16", 1), (">f16", -1)):
            Path("x.npy").write_bytes(claiming((len(values),), descr) + b"".join(part[::step] for part in elements))
            if np.finfo(np.longdouble).nmant == fraction_bits:
                self.assert_bits(self.result("permute x.npy --cast"), values)
            else:
                self.assert_refused("permute x.npy --cast -o y.npy", "'x.npy'", "between machines", maker, "astype")

    def test_arm_files_even_where_every_element_is_valid_on_x86(self):
        late = [0] * 100_000 + [1]
        for values in ([1, 2, 3], [0.1], [np.pi, np.e], [np.inf], [np.nan], [-0.0], [1e-60], noise(99), late):
            self.expect(112, "Arm", [binary128(value) for value in values], values)

    def test_x86_files_whatever_their_padding_holds(self):
        for padding in (0, 0x7FFC_1234, 0x3FFF_0000_0000, 2**48 - 1):
            elements = [x87(0, 0, padding), x87(0x3FFF, 1 << 63, padding), x87(0xC000, 3 << 62, padding)]
            self.expect(63, "x86", elements, [0, 1, -3])
        self.expect(63, "x86", [x87(0x7FFF, 1 << 63), x87(0x8000, 0)], [np.inf, -0.0])

    @unittest.skipUnless(np.finfo(np.longdouble).nmant == 63, "every pattern is valid in other formats")
    def test_one_invalid_element_among_valid_ones(self):
        for invalid in (x87(0x3FFF, 1), x87(0x7FFF, 0), x87(0, 1 << 63)):
            Path("x.npy").write_bytes(claiming((2,), "<f16") + x87(0x3FFF, 1 << 63) + invalid)
            self.assert_refused("sum x.npy --cast", "between machines")

    def test_zeros_are_the_same_everywhere(self):
        Path("x.npy").write_bytes(claiming((2,), "<f16") + bytes(32))
        self.assert_bits(self.result("permute x.npy --cast"), [0, 0])

    def test_other_types_that_depend_on_the_machine(self):
        for descr in ("<f12", "g", "longdouble", "<l", "int"):
            Path("x.npy").write_bytes(claiming((0,), descr))
            self.assert_refused("sum x.npy --cast", f"'{descr}'", "differs between machines")
