"""The extension."""

from torch import Tensor

from samebits._arrays import Array
from samebits._native import models as models
from samebits._native import operations as operations
from samebits._native import partials as partials

IN_PLACE: object
LINKS: dict[str, int]
REFERENCE: object
VERSION: str

class PackedWeights:
    def __init__(self, weight: Array, groups: int = 1) -> None: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def groups(self) -> int: ...

def default_threads() -> int: ...
def default_isa() -> str: ...
def is_supported(isa: str, /) -> bool: ...
def run_chain(input: Tensor, links: list[tuple[object, ...]], in_place: bool, /) -> Tensor: ...
def conv_window(
    weight_size: object, stride: object, padding: object, dilation: object, /
) -> tuple[tuple[int, int], tuple[int, int, int, int], tuple[int, int]]: ...
