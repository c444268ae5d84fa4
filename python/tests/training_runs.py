"""Starts a training example as a user would, on loopback only."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "examples" / "train_digits.py"
GPT2 = {"script": EXAMPLE.with_name("finetune_gpt2.py"), "in_mode": True}
PLAIN_CPU = {"SAMEBITS_ISA": "portable", "ATEN_CPU_CAPABILITY": "default"}

# What the manual shows. They are the same on every machine, so a change here is a change of the product's bits.
DIGEST, GPT2_DIGEST = (
    re.search(r"\b[0-9a-f]{64}\b", (Path(__file__).parents[2] / "docs" / page).read_text())[0]
    for page in ("data-parallel.md", "training.md")
)


def start(*arguments, processes=None, script=EXAMPLE, in_mode=False, **environment):
    launcher = [
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        f"--nproc-per-node={processes}",
    ]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    command = [
        sys.executable,
        *(launcher if processes else []),
        *["-m", "samebits.torch"] * in_mode,
        script,
        *map(str, arguments),
    ]
    return subprocess.Popen(command, env=os.environ | loopback | environment, stdout=subprocess.PIPE, text=True)


def run(*arguments, **options):
    """The lines that a whole run prints."""
    with start(*arguments, **options) as process:
        try:
            output, _ = process.communicate(timeout=600)
        finally:
            process.terminate()
    assert process.returncode == 0
    return output.splitlines()


def stop_after_a_checkpoint(checkpoint, *arguments, **options):
    """Kills a plain run outright. torchrun is asked to end its workers, which would outlive it otherwise."""
    before = checkpoint.stat().st_mtime_ns if checkpoint.exists() else None
    with start("--checkpoint", checkpoint, *arguments, **options) as process:
        try:
            while not checkpoint.exists() or checkpoint.stat().st_mtime_ns == before:
                assert process.poll() is None
                time.sleep(0.01)
        finally:
            process.terminate() if options.get("processes") else process.kill()


def resume(checkpoint, *arguments, **options):
    """The digest of a run that must start in the middle."""
    lines = run("--checkpoint", checkpoint, *arguments, **options)
    step, steps = map(int, re.fullmatch(r"resumed at step (\d+) of (\d+)", lines[0]).groups())
    assert 0 < step < steps
    return lines[-1]
