"""Threads, forks and imports."""

import multiprocessing
import os
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from cases import normal

import samebits

X = normal(np.random.default_rng(0), (4, 16, 48, 48))
W = normal(np.random.default_rng(1), (32, 16, 3, 3))


def convolve(on_tensors):
    x = torch.from_numpy(X) if on_tensors else X
    return samebits.digest(samebits.conv2d(x.swapaxes(2, 3), W, threads=2))


def run_script(script, **environment):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SAMEBITS_")}
    command = [sys.executable, "-c", textwrap.dedent(script)]
    return subprocess.run(
        command, env=inherited | environment, check=True, stdout=subprocess.PIPE, text=True, timeout=200
    ).stdout


@pytest.mark.parametrize("engine", [samebits, samebits.reference])
def test_other_threads_run_during_a_call(engine):
    out = engine.sum(X)
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    other.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now only a call that gives up the GIL lets the other thread in.
    try:
        go.set()
        for _ in range(2000):
            engine.sum(X, out=out, threads=1)
            if ran.is_set():
                break
        assert ran.is_set()
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_any_thread_may_call_at_any_time():
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(convolve, [False, True] * 8)) == {convolve(False)}


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_forked_child_computes_after_its_parent_has_used_threads():
    expected = [convolve(False), convolve(True)]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(convolve, [False, True]).get(60) == expected


def test_arrays_need_no_pytorch_and_follow_the_environment():
    script = """
        import sys, numpy, samebits
        samebits.sum(numpy.float32(1))
        print("torch" in sys.modules, samebits.default_isa(), samebits.default_threads())
    """
    assert run_script(script, SAMEBITS_ISA="portable", SAMEBITS_THREADS="3").split() == ["False", "portable", "3"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_tensors_run_on_pytorchs_threads_except_in_a_child_and_need_no_exchange_table():
    script = """
        import os, torch
        torch.set_num_threads(2)
        x, w = torch.ones(4, 16, 96, 96).relu(), torch.ones(32, 16, 3, 3)

        def report():
            import samebits
            before = set(os.listdir("/proc/self/task"))
            y = samebits.conv2d(x, w)
            print(type(y).__name__, y.numpy().mean(), set(os.listdir("/proc/self/task")) <= before, flush=True)

        if os.fork() == 0:
            torch.Tensor.__dlpack_c_exchange_api__ = None  # As in an older PyTorch.
            report()
            os._exit(0)
        os.wait()
        report()
    """
    child, parent = run_script(script).splitlines()
    assert child.startswith("Tensor 144.0")
    assert parent == "Tensor 144.0 True"
