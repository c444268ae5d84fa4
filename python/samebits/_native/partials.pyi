"""Gradients in parts. A part is its `[subtrees, elements]` array.

Each gradient of a parameter is here under its own name. It takes its row's inputs and attributes, and then the images.
"""

from collections.abc import Sequence
from typing import TypeAlias

from samebits._arrays import Kind
from samebits._native.operations import _Operation

_Images: TypeAlias = tuple[int, int, int]

def __getattr__(name: str) -> _Operation: ...
def subtree_count(images: _Images, /) -> int: ...
def image_sum(values: Kind, images: _Images, /) -> Kind: ...
def merge(parts: Sequence[tuple[_Images, Kind]], /) -> Kind: ...
