"""Classifies a photograph with ResNet-18 on samebits, and counts the digests of its logits beside PyTorch's.

    python python/examples/resnet18.py [--image FILE] [--model NAME]

Needs timm and scikit-image. The weights come from Hugging Face at the first run.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import timm
import torch
from skimage.data import chelsea
from skimage.io import imread
from torch import Tensor, nn

import samebits
import samebits.torch

SIDE = 224
BATCH = 8


class Run(NamedTuple):
    """The digests of the photograph's logits under one setting."""

    isa: str
    torch_isa: str
    threads: int
    batch: int
    ours: str
    pytorch: str


def prepare(pixels: Tensor, mean: Tensor, deviation: Tensor) -> Tensor:
    """`[H, W, 3]` bytes as the network's input. The digests depend on this too, so each step of it is exact or ours."""
    side = min(pixels.shape[:2])
    top, left = (pixels.shape[0] - side) // 2, (pixels.shape[1] - side) // 2
    square = pixels[top : top + side, left : left + side].permute(2, 0, 1).float()
    # Nearest neighbours at twice the size, then an average, which keeps fine detail from aliasing.
    picks = torch.arange(2 * SIDE) * side // (2 * SIDE)
    resized = samebits.avg_pool2d(square[:, picks][:, :, picks], 2)
    return ((resized / 255 - mean.view(3, 1, 1)) / deviation.view(3, 1, 1)).unsqueeze(0)


def read_pixels(path: Path | None) -> Tensor:
    pixels = chelsea() if path is None else imread(path)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] < 3:
        sys.exit(f"{path} holds {pixels.dtype} of shape {pixels.shape}; it must be an 8-bit colour image")
    return torch.from_numpy(pixels[:, :, :3])


def measure(model: nn.Module, image: Tensor) -> list[Run]:
    """The runs that one process can make: the instruction sets are fixed when it starts."""
    converted = samebits.torch.convert(model, image)
    others = [image.roll(17 * shift, -1) for shift in range(1, BATCH)]
    runs = []
    for threads, images in itertools.product((1, 2), (image, torch.cat([image, *others]))):
        torch.set_num_threads(threads)
        ours, pytorch = (samebits.digest(network(images)[0]) for network in (converted, model))
        runs.append(
            Run(samebits.default_isa(), torch.backends.cpu.get_cpu_capability(), threads, len(images), ours, pytorch)
        )
    return runs


def measure_under(settings: dict[str, str], arguments: list[str]) -> list[Run]:
    with tempfile.TemporaryDirectory() as directory:
        report = Path(directory, "runs.json")
        command = [sys.executable, __file__, *arguments, "--report", str(report)]
        subprocess.run(command, env=os.environ | settings, check=True)
        return [Run(*run) for run in json.loads(report.read_text())]


def show_top_five(model: nn.Module, image: Tensor) -> bool:
    """Prints both rankings, and returns whether they agree."""
    ours, pytorch = (network(image)[0].topk(5) for network in (samebits.torch.convert(model), model))
    labels = timm.data.ImageNetInfo()
    print(f"{'samebits':<36}PyTorch")
    for rank in range(5):
        cells = (
            f"{top.values[rank]:10.6f}  {labels.index_to_description(int(top.indices[rank])).split(',')[0]:<24}"
            for top in (ours, pytorch)
        )
        print("".join(cells).rstrip())
    return torch.equal(ours.indices, pytorch.indices)


def show_digests(runs: list[Run]) -> None:
    print("\nkernels   PyTorch's ISA  threads  batch  samebits          PyTorch")
    for run in runs:
        print(f"{run.isa:<10}{run.torch_isa:<15}{run.threads:<9}{run.batch:<7}{run.ours[:16]}  {run.pytorch[:16]}")
    ours, pytorch = {run.ours for run in runs}, {run.pytorch for run in runs}
    print(f"\nDigests in {len(runs)} runs: samebits {len(ours)}, PyTorch {len(pytorch)}")
    print(*sorted(ours), sep="\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--image", type=Path, help="a colour photograph; scikit-image's cat by default")
    parser.add_argument("--model", default="timm/resnet18.a1_in1k", help="an ImageNet model on Hugging Face")
    parser.add_argument("--report", type=Path, help="only write this process's digests to a JSON file")
    arguments = parser.parse_args()
    if arguments.image is not None and not arguments.image.is_file():
        parser.error(f"--image is {arguments.image}; there is no such file")

    torch.set_grad_enabled(False)
    model = timm.create_model(f"hf-hub:{arguments.model}", pretrained=True).eval()
    statistics = (torch.tensor(model.pretrained_cfg[key]) for key in ("mean", "std"))
    image = prepare(read_pixels(arguments.image), *statistics)
    if arguments.report is not None:
        arguments.report.write_text(json.dumps(measure(model, image)))
        return 0

    same_classes = show_top_five(model, image)
    runs = measure(model, image)
    # PyTorch's convolutions come from oneDNN, which has a setting of its own for an older CPU.
    older_cpu = {"SAMEBITS_ISA": "portable", "ATEN_CPU_CAPABILITY": "default", "ONEDNN_MAX_CPU_ISA": "SSE41"}
    narrower = "avx2" if "avx2" in samebits.supported_isas() else "portable"
    for settings in ({"SAMEBITS_ISA": narrower, "ATEN_CPU_CAPABILITY": "default"}, older_cpu):
        runs += measure_under(settings, sys.argv[1:])
    show_digests(runs)
    return 0 if same_classes and len({run.ours for run in runs}) == 1 else 1


if __name__ == "__main__":
    sys.exit(main())
