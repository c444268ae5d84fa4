"""The extension."""

from samebits._native import operations as operations
from samebits._native import partials as partials

REFERENCE: object
VERSION: str

def default_threads() -> int: ...
def default_isa() -> str: ...
def is_supported(isa: str, /) -> bool: ...
def conv_window(
    weight_size: object, stride: object, padding: object, dilation: object, /
) -> tuple[tuple[int, int], tuple[int, int, int, int], tuple[int, int]]: ...
