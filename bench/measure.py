"""Runs the harness, `samebits_bench`, whose main.cpp describes the conversation."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from bench.cases import KINDS, LAYERS, PEAK, Case
from bench.results import CONTENDERS, OURS, PEERS, Result, Run

ROOT = Path(__file__).resolve().parent.parent
# Freed memory stays with the process, in huge pages, so an operation that must allocate its result pays no page faults.
KEEP_MEMORY = "GLIBC_TUNABLES=glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=17179869184:glibc.malloc.hugetlb=1"
GROWTH_REPETITIONS = 3


class BenchError(Exception):
    """A run that cannot go on, with a message for the user."""


@dataclass(frozen=True)
class Plan:
    cases: Sequence[Case]
    threads: Sequence[int]
    repetitions: int  # 0 only checks.
    contenders: Sequence[str] = tuple(CONTENDERS)
    harness: Path = ROOT / "build/release/bin/samebits_bench"
    peers_command: Sequence[str] = (sys.executable, "-m", "bench.peers")

    def all_cases(self) -> list[Case]:
        """With each growth case's larger twin. The peaks recur, so that one busy second cannot lower them."""
        cases: list[Case] = []
        for _, group in groupby(self.cases, lambda case: (case.section, case.family)):
            alike = list(group)
            cases += [PEAK] if alike[0].family in LAYERS else []
            for case in alike:
                cases += [case, case.grown()] if case.section == "growth" else [case]
        return cases

    def request(self, case: Case) -> str:
        repetitions, contenders = self.repetitions, [OURS, *self.contenders]
        if case.section in ("growth", "grown"):
            repetitions, contenders = min(repetitions, GROWTH_REPETITIONS), [OURS]
        elif case.section in KINDS:
            contenders = [name for name in contenders if name in (OURS, *PEERS, "limit")]
        elif case == PEAK:
            repetitions *= 2
        return f"{repetitions} {','.join(map(str, self.threads))} {','.join(contenders)} {case.line}"


def core_count() -> int:
    return len(os.sched_getaffinity(0))


def cpu_name() -> str:
    lines = Path("/proc/cpuinfo").read_text().split("\n\n")[0].splitlines()
    facts = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    return f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']})"


def last_level_cache_bytes() -> int:
    sizes = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
    return max((int(size.read_text().strip("K\n")) << 10 for size in sizes), default=0)


def measure(plan: Plan, command: str = "") -> Run:
    if not plan.harness.is_file():
        raise BenchError(f"{plan.harness} does not exist; `make bench-build` builds it")
    arguments = [str(plan.harness)]
    if {"pytorch", "numpy"} & set(plan.contenders):
        arguments.append(shlex.join(["env", KEEP_MEMORY, *plan.peers_command]))
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=ROOT) as harness:

        def answer(subject: str) -> Any:
            assert harness.stdout
            line = harness.stdout.readline()
            if not line:
                raise BenchError(f"stopped at {subject}, with status {harness.wait()}")
            return json.loads(line)

        versions = answer("the start")
        results, cases = [], plan.all_cases()
        for index, case in enumerate(cases):
            if len(cases) > 10 and plan.repetitions > 0:
                print(f"[{index + 1}/{len(cases)}] {case.line}", file=sys.stderr)
            print(plan.request(case), file=harness.stdin, flush=True)
            results.append(Result.from_json(case, answer(f"the case '{case.line}'")))
    found = versions["native"] | versions["python"]
    used = {name: text for name, text in found.items() if text and name in (OURS, *plan.contenders)}
    for name in PEERS:
        if name in plan.contenders and name not in used:
            remedy = "install it and build again" if name in found else "tools/python-env installs it"
            print(f"{CONTENDERS[name]} was not found, so its comparisons are skipped; {remedy}.", file=sys.stderr)
    machine = cpu_name(), core_count(), last_level_cache_bytes()
    return Run(results, list(plan.threads), *machine, used, plan.repetitions, command)
