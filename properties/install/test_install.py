"""Installs the build in SAMEBITS_BUILD and uses it from outside the checkout, in each way of docs/install.md."""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SAMEBITS_BUILD", ROOT / "build/release")).resolve()
HEADERS = [*ROOT.glob("fast/include/samebits/*"), *ROOT.glob("graph/include/samebits/*")]
# What the model runner takes from the library, besides its public functions.
SHARED_WITH_THE_RUNNER = [ROOT / "fast/chain/chain.hpp", ROOT / "fast/runtime/text.hpp"]
NOT_FOR_THE_LIBRARY = [
    "GTest",
    "rapidcheck",
    "benchmark",
    "Eigen3",
    "dnnl",
    "Z3",
    "CLI11",
    "fmt",
    "nlohmann_json",
    "OpenSSL",
    "Protobuf",
    "Python",
    "Python3",
]
EXPECTED = """\
order 4b800000
subnormals 00000400
threads 00400000
unfused 3a000000
nan 7fc00000
zeros 80000000
division 3ff1c71c
caught 1
"""


def run(*words, cwd=None, **environment):
    done = subprocess.run(words, cwd=cwd or scratch, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode != 0:
        raise AssertionError(f"{shlex.join(map(str, words))} gave {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def install_and_move(build, name):
    run("cmake", "--install", build, "--prefix", scratch / "first place")
    return (scratch / "first place").rename(scratch / name)


def build_with_cmake(name, *definitions):
    run("cmake", "-G", "Ninja", "-S", consumer, "-B", name, *(f"-D{definition}" for definition in definitions))
    run("cmake", "--build", name)
    return scratch / name / "consumer"


def only(paths):
    (path,) = paths
    return path


def build_with_pkg_config(prefix, *flags, package="samebits", source="consumer.cpp"):
    directory = only(prefix.rglob("samebits.pc")).parent
    found = shlex.split(run("pkg-config", "--cflags", "--libs", package, PKG_CONFIG_PATH=str(directory)))
    program = scratch / f"{prefix.name}-program"
    run(os.environ.get("CXX", "c++"), "-std=c++20", *flags, consumer / source, "-o", program, *found)
    return program


def defined_symbols(*arguments):
    """Pairs of nm's letter and the demangled name."""
    listing = run("nm", "--defined-only", "--extern-only", "--demangle", *arguments)
    return set(re.findall(r"^[0-9a-f]+ (\w) (.*)$", listing, re.MULTILINE))


def setUpModule():
    global scratch, consumer, prefix
    scratch = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    consumer = Path(shutil.copytree(ROOT / "properties/install/consumer", scratch / "consumer"))
    prefix = install_and_move(BUILD, "installed")


class Installed(unittest.TestCase):
    def test_find_package(self):
        program = build_with_cmake("found", f"CMAKE_PREFIX_PATH={prefix}", "CMAKE_DISABLE_FIND_PACKAGE_Protobuf=ON")
        self.assertEqual(run(program), EXPECTED)

    def test_a_program_runs_a_model_as_the_command_does(self):
        run(BUILD / "bin/samebits_samples", ".")
        report = json.loads(run(prefix / "bin/samebits", "run", "convolutional_model.onnx", "x=x.npy", "--json"))
        for program in (
            build_with_cmake("with-model", f"CMAKE_PREFIX_PATH={prefix}", "RUNS_A_MODEL=ON").with_name("model"),
            build_with_pkg_config(prefix, "-ffast-math", package="samebits-model", source="model.cpp"),
        ):
            found = run(program, "convolutional_model.onnx", "x", "x.npy")
            self.assertEqual(found, report["outputs"]["probabilities"]["sha256"])

    def test_pkg_config_with_fast_math(self):
        program = build_with_pkg_config(prefix, "-O2", "-ffast-math", "-march=native", "-Wall", "-Wextra", "-Werror")
        self.assertEqual(run(program), EXPECTED)

    def test_the_headers_are_the_public_ones(self):
        installed = [path.relative_to(prefix / "include") for path in (prefix / "include").rglob("*.*")]
        self.assertCountEqual(installed, [Path("samebits", path.name) for path in HEADERS])

    def test_nothing_points_back_at_the_checkout(self):
        for path in filter(Path.is_file, prefix.rglob("*")):
            self.assertFalse(os.fsencode(f"{ROOT}/") in path.read_bytes(), path)

    def test_the_command_verifies_and_audits(self):
        command = prefix / "bin/samebits"
        recorded = hashlib.sha256((ROOT / "cli/fixed_cases/digests.txt").read_bytes()).hexdigest()
        self.assertEqual(json.loads(run(command, "verify", "--small", "--json"))["digest"], recorded)
        self.assertEqual(run(command, "audit"), run(BUILD / "bin/samebits", "audit", cwd=ROOT))
        self.assertIn("reference/spec/permute_build.hpp", run(command, "audit", "permute_build.source"))

    def test_the_manual_page_and_the_completion_scripts_are_the_commands_own(self):
        for path, *words in (
            ("man/man1/samebits.1", "manual"),
            ("bash-completion/completions/samebits", "completion", "bash"),
            ("zsh/site-functions/_samebits", "completion", "zsh"),
            ("fish/vendor_completions.d/samebits.fish", "completion", "fish"),
        ):
            self.assertEqual((prefix / "share" / path).read_text(), run(prefix / "bin/samebits", *words))

    def test_the_debian_package_holds_all_of_it(self):
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "packages")
        package = only((scratch / "packages").glob("samebits_*.deb"))
        self.assertRegex(run("dpkg-deb", "--field", package, "Depends"), r"libtbb-dev.*libssl")
        run("dpkg-deb", "--extract", package, "unpacked")
        unpacked = scratch / "unpacked/usr"
        self.assertCountEqual([path.name for path in unpacked.rglob("*")], [path.name for path in prefix.rglob("*")])
        self.assertIn(run("dpkg-deb", "--field", package, "Version"), run(unpacked / "bin/samebits", "--version"))


class FetchedAsSharedLibrary(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        # A repository of the files as they are now, committed or not.
        repository = scratch / "repository"
        shutil.copytree(ROOT, repository, ignore=shutil.ignore_patterns(".*", "build", "dist"))
        run("git", "init", "--quiet", "--initial-branch=main", cwd=repository)
        run("git", "add", ".", cwd=repository)
        settings = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
        run("git", *settings, "commit", "--quiet", "--message=Test", cwd=repository)
        cls.program = build_with_cmake(
            "fetched",
            f"SAMEBITS_GIT_URL={repository.as_uri()}",
            "BUILD_SHARED_LIBS=ON",
            "SAMEBITS_INSTALL=ON",
            *(f"CMAKE_DISABLE_FIND_PACKAGE_{package}=ON" for package in NOT_FOR_THE_LIBRARY),
        )
        cls.prefix = install_and_move(scratch / "fetched", "shared")
        cls.library = only(cls.prefix.rglob("libsamebits.so"))

    def test_fetch_content(self):
        self.assertEqual(run(self.program), EXPECTED)

    def test_find_package_needs_no_tbb(self):
        program = build_with_cmake(
            "found-shared", f"CMAKE_PREFIX_PATH={self.prefix}", "CMAKE_DISABLE_FIND_PACKAGE_TBB=ON"
        )
        self.assertEqual(run(program), EXPECTED)

    def test_pkg_config(self):
        self.assertEqual(run(build_with_pkg_config(self.prefix), LD_LIBRARY_PATH=str(self.library.parent)), EXPECTED)

    def test_only_what_the_headers_declare_is_exported(self):
        declarations = "".join(path.read_text() for path in HEADERS + SHARED_WITH_THE_RUNNER)
        for _, symbol in defined_symbols("--dynamic", self.library):
            name = re.match(r"(?:[\w ]+ for )?samebits::(?:detail::|fast::)?(\w+)", symbol)
            self.assertIsNotNone(name, symbol)
            self.assertTrue(re.search(rf"SAMEBITS_API [^(;{{]*\b{name[1]}\b", declarations), symbol)

    def test_every_public_function_is_exported(self):
        archive = defined_symbols(only(prefix.rglob("libsamebits.a")))
        public = {(kind, name) for kind, name in archive if kind == "T" and re.match("samebits::(?!fast::)", name)}
        public = {(kind, name) for kind, name in public if "[clone" not in name}
        self.assertGreater(len(public), 50)
        self.assertEqual(public - defined_symbols("--dynamic", self.library), set())


if __name__ == "__main__":
    unittest.main()
