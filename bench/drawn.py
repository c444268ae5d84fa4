"""Cases drawn from a seed, over each operation's whole range of shapes, to find those that no list thought of."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from itertools import cycle, islice, pairwise
from random import Random

from bench.cases import Case

# Within these a case takes from some microseconds to some milliseconds.
ELEMENTS = (10_000, 4_000_000)
PRODUCTS = (1_000_000, 300_000_000)


def extent(random: Random, least: int, most: int) -> int:
    """Every order of magnitude is as likely as the next."""
    return round(math.exp(random.uniform(math.log(least), math.log(most))))


def factors(random: Random, count: int, product: int) -> list[int]:
    cuts = sorted([0, 1, *(random.random() for _ in range(count - 1))])
    return [round(product ** (end - begin)) for begin, end in pairwise(cuts)]


def commas(numbers: Iterable[int]) -> str:
    return ",".join(map(str, numbers))


def permute(random: Random) -> str:
    shape = factors(random, random.randint(2, 6), extent(random, *ELEMENTS))
    return f"permute {commas(shape)} axes={commas(random.sample(range(len(shape)), len(shape)))}"


def total(random: Random) -> str:
    shape = factors(random, random.randint(1, 3), extent(random, *ELEMENTS))
    return f"sum {commas(shape)} axes={random.randrange(len(shape))} order=grouped"


def bias_gradient(random: Random) -> str:
    return f"bias-grad {commas(factors(random, 4, extent(random, *ELEMENTS)))}"


def pooling(random: Random) -> str:
    shape = factors(random, 4, extent(random, *ELEMENTS))
    kernel = extent(random, 2, min(max(min(shape[2:]), 2), 15))
    shape[2:] = [max(side, kernel) for side in shape[2:]]
    name = random.choice(["max-pool", "avg-pool", "max-pool-grad", "avg-pool-grad"])
    window = f"kernel={kernel} stride={extent(random, 1, kernel)} padding={random.choice([0, kernel // 2])}"
    return f"{name} {commas(shape)} {window}"


def convolution(random: Random) -> str:
    kernel, stride = random.choice([1, 3, 3, extent(random, 2, 11)]), random.choice([1, 1, 2, extent(random, 1, 4)])
    while True:
        images, inputs, outputs, *plane = factors(random, 5, extent(random, *PRODUCTS) // kernel**2)
        groups = random.choice([1, 1, 1, inputs])
        if groups > 1:
            inputs, outputs = 1, random.choice([1, outputs])
        padding = random.choice([0, kernel // 2])
        shape = [images, groups * inputs, *(max((side - 1) * stride + kernel - 2 * padding, 1) for side in plane)]
        sizes = math.prod(shape), images * groups * outputs * math.prod(plane), groups * inputs * outputs * kernel**2
        if max(sizes) <= ELEMENTS[1]:
            break
    name = random.choice(["conv", "weight-grad", "input-grad"])
    window = f"kernel={kernel} stride={stride} padding={padding} groups={groups}"
    return f"{name} {commas(shape)} outputs={groups * outputs} {window} fused=true"


def product(random: Random) -> str:
    while True:
        m, k, n, *batch = factors(random, random.choice([3, 3, 4]), extent(random, *PRODUCTS))
        if math.prod(batch) * max(m * k, k * n, m * n) <= ELEMENTS[1]:
            break
    transposed = random.choice(["", " transposed=other", " transposed=input"])
    return f"matmul {commas([*batch, m, k])} other={commas([*batch, k, n])}{transposed} fused=true"


DRAWS: tuple[Callable[[Random], str], ...] = (
    permute,
    total,
    bias_gradient,
    pooling,
    pooling,
    convolution,
    convolution,
    product,
)


def drawn_cases(seed: int, count: int) -> list[Case]:
    random = Random(seed)
    return [Case(draw(random), "random") for draw in islice(cycle(DRAWS), count)]
