"""Answers the harness. Each request is a line, and each reply ends with one; tensors travel as raw float32.

versions                           -> {"pytorch": "2.13.0, AVX2", ...}
load {JSON}, then the inputs       -> NAME VARIANT THREADED, for each variant
time NUMBER THREADS WARM_UPS CALLS -> seconds
result                             -> the tensor that the last timed call gave, and an empty line
"""

from __future__ import annotations

import gc
import importlib
import importlib.util
import json
import sys
import time
from types import ModuleType
from typing import TYPE_CHECKING, Any, BinaryIO

if TYPE_CHECKING:
    from bench.peers.problem import Call


def installed_peers() -> list[ModuleType]:
    needs = {"pytorch_peer": ["numpy", "torch"], "numpy_peer": ["numpy"]}
    present = [peer for peer, modules in needs.items() if all(map(importlib.util.find_spec, modules))]
    return [importlib.import_module(f"bench.peers.{peer}") for peer in present]


class Server:
    def __init__(self, requests: BinaryIO, replies: BinaryIO, peers: list[ModuleType]) -> None:
        self.requests, self.replies, self.peers = requests, replies, peers
        self.variants: list[tuple[ModuleType, str, Call]] = []
        self.last: Any = None

    def versions(self, _: str) -> str:
        return json.dumps({peer.NAME: peer.version() for peer in self.peers})

    def load(self, description: str) -> str:
        from bench.peers.problem import Problem, allocate

        self.variants, self.last = [], None
        fields = json.loads(description)
        for name in ("x", "weight", "dy", "output"):
            fields[name] = allocate(fields[name])
            if name != "output" and fields[name].ndim > 0:
                self.requests.readinto(fields[name].data.cast("B"))  # type: ignore[attr-defined]
        problem = Problem(**fields)
        self.variants = [(peer, name, call) for peer in self.peers for name, call in peer.variants(problem)]
        return " ".join(f"{peer.NAME} {name} {peer.THREADED:d}" for peer, name, _ in self.variants)

    def time(self, numbers: str) -> str:
        number, threads, warm_ups, calls = map(int, numbers.split())
        peer, _, call = self.variants[number]
        peer.set_threads(threads)
        self.last = None
        for _warm_up in range(warm_ups):
            call()
        start = time.perf_counter()
        for _call in range(calls - 1):
            call()
        result = call()
        seconds = time.perf_counter() - start
        self.last = peer, result
        return repr(seconds)

    def result(self, _: str) -> str:
        peer, result = self.last
        array = peer.to_array(result)
        self.replies.write(array.reshape(-1).data)
        array.fill(float("nan"))  # Variants share an output, and none may pass on the strength of another's result.
        return ""

    def serve(self) -> None:
        handlers = {"versions": self.versions, "load": self.load, "time": self.time, "result": self.result}
        while line := self.requests.readline().decode():
            verb, _, rest = line.strip().partition(" ")
            self.replies.write(handlers[verb](rest).encode() + b"\n")
            self.replies.flush()


if __name__ == "__main__":
    gc.disable()
    Server(sys.stdin.buffer, sys.stdout.buffer, installed_peers()).serve()
