"""Models the micro-kernels' inner loops with llvm-mca, for cores that are not at hand. It times nothing.

A model knows a core's pipelines, and takes every load to hit the first-level cache.
"""

import re
import subprocess
from typing import NamedTuple

from bench.measure import ROOT
from bench.tables import table

ITERATIONS = 200
MULTIPLY = re.compile(r"\s(fmla|fmul|vfmadd\d+ps|vmulps)\s")
LABEL_OR_BRANCH = re.compile(r"^\S+:$|^\s(j[a-z]+|b|b\.?[a-z]{2}|[ct]bn?z|ret)\b.*$", re.MULTILINE)


class Core(NamedTuple):
    name: str  # As LLVM knows it.
    triple: str
    target: str
    pipelines: int  # Each takes one multiplication, addition or fused multiply-add of a whole vector in a cycle.
    fused: str  # The name of the multiply-add that its fused kernels use.


CORES = (
    Core("neoverse-n1", "aarch64-linux-gnu", "portable", 2, "FusedMultiplyAdd"),
    Core("neoverse-v2", "aarch64-linux-gnu", "portable", 4, "FusedMultiplyAdd"),
    Core("skylake-avx512", "x86_64-linux-gnu", "avx512", 2, "SharingFusedMultiplyAdd"),
)
KERNELS = {
    "Matrix product": ("fast/matmul/kernels/mr_blocks.cpp", "run_mr_blocks"),
    "Convolution": ("fast/conv/kernels/gemm.cpp", "EveryK"),
    "Weight gradient": ("fast/gradient/kernels/weight_outputs.cpp", "add_k_block"),
}


def output_of(*command: str, text: str = "") -> str:
    return subprocess.run(command, input=text, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout


def assembly_of(source: str, triple: str, target: str) -> str:
    flags = [f"-DSAMEBITS_TARGET={target}", f'-DSAMEBITS_TARGET_HEADER="fast/simd/{target}.hpp"']
    if target == "avx512":
        flags.append('-DSAMEBITS_TARGET_FEATURES="avx512f,avx512dq,avx512vl,fma"')
    flags += ["-std=c++20", "-O3", "-DNDEBUG", "-ffp-contract=off", "-I.", "-Ifast/include"]
    return output_of(f"{triple}-g++", *flags, "-S", "-o-", source)


def inner_loop(assembly: str, *words: str) -> str:
    """The stretch without a branch that multiplies most, in the functions whose mangled names hold these words."""
    functions = re.split(r"^(_Z\S+):$", assembly, flags=re.MULTILINE)
    stretches = [
        stretch or ""
        for name, body in zip(functions[1::2], functions[2::2], strict=True)
        if all(f"{len(word)}{word}" in name for word in words)
        for stretch in LABEL_OR_BRANCH.split(body)
    ]
    best = max(stretches, key=lambda stretch: len(MULTIPLY.findall(stretch)))
    return "\n".join(line for line in best.splitlines() if not line.strip().startswith((".", "#", "//")))


def share_of_peak(loop: str, core: Core) -> str:
    model = ["llvm-mca-19", f"-mtriple={core.triple}", f"-mcpu={core.name}", f"-iterations={ITERATIONS}"]
    (cycles,) = re.findall(r"Total Cycles:\s+(\d+)", output_of(*model, text=loop))
    return f"{len(MULTIPLY.findall(loop)) * ITERATIONS / int(cycles) / core.pipelines:.0%}"


def main() -> None:
    rows = [["Kernel", "Core", "Fused", "Rounded"]]
    for kernel, (source, function) in KERNELS.items():
        assemblies = {build: assembly_of(source, *build) for build in {(core.triple, core.target) for core in CORES}}
        for core in CORES:
            assembly = assemblies[core.triple, core.target]
            loops = (inner_loop(assembly, function, order) for order in (core.fused, "RoundedMultiplyAdd"))
            rows.append([kernel, core.name, *(share_of_peak(loop, core) for loop in loops)])
    print(table(rows))


if __name__ == "__main__":
    main()
