"""What the benchmarks of whole models share."""

import time
from collections.abc import Callable, Sequence


def take_turns(calls: Sequence[Callable[[], object]], repetitions: int, loops: int = 1) -> list[list[float]]:
    """The seconds that each call took in each repetition, after one to warm up."""
    seconds: list[list[float]] = [[] for _ in calls]
    for _ in range(repetitions + 1):
        for times, call in zip(seconds, calls, strict=True):
            start = time.perf_counter()
            for _ in range(loops):
                call()
            times.append((time.perf_counter() - start) / loops)
    return [times[1:] for times in seconds]
