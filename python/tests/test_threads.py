"""Ctrl-C, limits on threads, and OpenMP's binding and runtimes. Each case needs a process of its own."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

PRELUDE = """
import os, signal, threading, time
import numpy as np

def threads():
    return set(os.listdir("/proc/self/task"))
"""


def run_script(script, **environment):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("SAMEBITS_", "OMP_"))}
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    return subprocess.run(
        command, env=inherited | environment, check=True, stdout=subprocess.PIPE, text=True, timeout=200
    ).stdout.split()


def test_ctrl_c_ends_a_call_of_many_minutes_on_either_engine_and_any_threads():
    # The timer counts the process's own CPU time, so the signal comes during the call however busy the machine is.
    script = """
        import torch, samebits
        torch.set_num_threads(2)
        x, w = np.ones((1, 16, 1500, 1500), np.float32), np.ones((16, 16, 201, 201), np.float32)
        signal.signal(signal.SIGVTALRM, lambda *_: signal.raise_signal(signal.SIGINT))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for engine, array, count in [
            (samebits, x, 1), (samebits, x, 2), (samebits, torch.from_numpy(x), 2), (samebits.reference, x, 1)
        ]:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
            try:
                engine.conv2d(array, w, threads=count)
            except KeyboardInterrupt:
                print(float(engine.sum(array[0, 0, 0])))
    """
    assert run_script(script) == ["1500.0"] * 4


def test_a_handler_that_returns_runs_during_the_call_and_changes_no_bit():
    script = """
        import ctypes, samebits
        rng = np.random.default_rng(0)
        x, w = rng.random((1, 32, 96, 96), np.float32), rng.random((32, 32, 5, 5), np.float32)
        expected, calls = samebits.digest(samebits.conv2d(x, w)), []

        def handler(*_):
            calls.append(samebits.sum(x))
            if len(calls) == 1:
                ctypes.CDLL("libm.so.6").fesetround(0x800 if os.uname().machine == "x86_64" else 0x400000)

        signal.signal(signal.SIGVTALRM, handler)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05, 0.05)
        result = samebits.reference.conv2d(x, w)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        print(len(calls) > 1, samebits.digest(result) == expected)
    """
    assert run_script(script) == ["True", "True"]


def test_arrays_and_tensors_finish_when_no_thread_can_start():
    script = """
        import resource, torch, samebits
        torch.set_num_threads(4)
        x, w = np.ones((4, 16, 96, 96), np.float32), np.ones((32, 16, 3, 3), np.float32)
        samebits.sum(torch.from_numpy(w), threads=1)  # Whatever it imports must be read before the user changes.
        if os.geteuid() == 0:
            os.setuid(65534)  # No limit holds for root.
        resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))
        before = threads()
        for array in (torch.from_numpy(x), torch.from_numpy(x), x):
            print(np.asarray(samebits.conv2d(array, w, threads=4)).mean(), threads() <= before, flush=True)
        os._exit(0)
    """
    assert run_script(script) == ["144.0", "True"] * 3


@pytest.mark.parametrize("order", ["torch, samebits", "samebits, torch"])
def test_openmps_binding_of_the_main_thread_does_not_hold_the_library_to_one_core(order):
    script = f"""
        cpus = os.sched_getaffinity(0)
        import {order}
        torch.ones(1 << 20).sin()
        before = threads()
        samebits.conv2d(np.ones((4, 16, 96, 96), np.float32), np.ones((32, 16, 3, 3), np.float32), threads=2)
        (helper,) = threads() - before
        own = os.sched_getaffinity(0)
        print(len(own), samebits.default_threads(), os.sched_getaffinity(int(helper)) == (cpus - own or cpus))
    """
    (unbound,) = run_script("import samebits; print(samebits.default_threads())")
    assert run_script(script, OMP_PROC_BIND="true", OMP_PLACES="threads") == ["1", unbound, "True"]


def compilers_runtime(_directory):
    command = ["g++", "-print-file-name=libgomp.so.1"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def renamed_copy_of_pytorchs_runtime(directory):
    mapped = run_script("import torch; print(open('/proc/self/maps').read())")
    runtime = next(Path(word) for word in mapped if re.search(r"/lib[gi]?omp[^/]*$", word))
    name = runtime.name.partition(".")[0].encode()
    copy = directory / "runtime.so"
    copy.write_bytes(runtime.read_bytes().replace(name + b".so", name.upper() + b".so"))
    return str(copy)


@pytest.mark.parametrize("runtime", [compilers_runtime, renamed_copy_of_pytorchs_runtime])
def test_tensors_run_on_pytorchs_threads_whichever_openmp_runtime_is_preloaded(runtime, tmp_path):
    script = """
        import torch, samebits
        torch.set_num_threads(2)
        x, w = torch.ones(4, 16, 96, 96).relu(), torch.ones(32, 16, 3, 3)
        before = threads()
        print(samebits.conv2d(x, w).numpy().mean(), threads() <= before, torch.get_num_threads())
    """
    assert run_script(script, LD_PRELOAD=runtime(tmp_path)) == ["144.0", "True", "2"]
