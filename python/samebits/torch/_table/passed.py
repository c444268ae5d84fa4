"""What the mode passes on to PyTorch, because it has only one possible result. Whatever is not named here is a hole."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from samebits.torch._holes import leaves

#: Views, copies, constants and reads, of any type. They never enter Python, and the steps of each come to the mode.
MOVES = """
    _conj _neg_view _reshape_alias _unsafe_view alias detach detach_ diagonal expand lift_fresh permute select slice
    split split_with_sizes squeeze squeeze_ t t_ transpose transpose_ unbind unfold unsafe_split unsafe_split_with_sizes
    unsqueeze unsqueeze_ view

    alias_copy diagonal_copy expand_copy permute_copy select_copy slice_copy split_copy split_with_sizes_copy
    squeeze_copy t_copy transpose_copy unbind_copy unfold_copy unsqueeze_copy view_copy native_channel_shuffle

    _unsafe_index block_diag channel_shuffle clone constant_pad_nd diag_embed diagonal_scatter embedding flip gather
    im2col index index_fill index_fill_ index_select lift_fresh_copy masked_fill masked_fill_ masked_scatter
    masked_scatter_ masked_select narrow_copy pixel_shuffle pixel_unshuffle reflection_pad1d reflection_pad2d
    reflection_pad3d repeat repeat_interleave replication_pad1d replication_pad2d replication_pad3d roll rot90
    select_backward select_scatter slice_backward slice_scatter stack take tril tril_ triu triu_ where
    diagonal_backward masked_scatter_backward

    empty empty_like eye fill fill_ full full_like new_empty new_empty_strided new_full new_ones new_zeros ones
    ones_like rand rand_like randn randn_like resize_ resize_as_ scalar_tensor set_ zero_ zeros zeros_like
    empty_permuted randint randint_like _efficientzerotensor

    _assert_async _local_scalar_dense is_pinned is_same_size is_set_to
    """.split()  # noqa: SIM905

#: These give truths, places or unchanged values, for any real type.
_SELECTIONS = frozenset(
    """all any argmax argmin bucketize clamp clamp_max clamp_min copy copysign count_nonzero empty_strided eq
    equal ge gt hardtanh isin isinf isnan isneginf isposinf le logical_and logical_not logical_or
    logical_xor lt ne neg nonzero relu searchsorted signbit threshold to_copy
    c10d.allgather c10d.alltoall c10d.alltoall_base c10d.barrier c10d.broadcast c10d.gather c10d.recv c10d.scatter
    c10d.send""".split()  # noqa: SIM905
)
#: One correctly rounded step in float64. A square root is not among them: it may come from a vector library.
_ONE_STEP = frozenset(
    "abs add ceil div floor fmod leaky_relu mul reciprocal remainder round rsub sign sub trunc".split()  # noqa: SIM905
)
#: Work on integers that rounds floats inside, breaks ties freely, follows the layout, or whose writes race.
_VARYING = tuple("as_strided geometric grid_sampler histc max_unpool median mode nanmedian put upsample".split())  # noqa: SIM905


def _is_integer(tensor: Tensor) -> bool:
    return not (tensor.is_floating_point() or tensor.is_complex() or tensor.is_quantized)


def has_one_result(name: str, args: Sequence[Any], kwargs: Mapping[str, Any], tensors: Sequence[Tensor]) -> bool:
    """Judges a call by its arguments. `may_give` judges its result."""
    if name in _SELECTIONS:
        return True
    if all(map(_is_integer, tensors)):
        return not name.startswith(_VARYING)
    if not all(_is_integer(each) or each.dtype in (torch.float32, torch.float64) for each in tensors):
        return False
    if name == "pow":
        return bool(isinstance(args[1], int | float) and args[1] == 2)
    # With a factor, a sum may be fused.
    alpha = kwargs.get("alpha", args[2] if len(args) > 2 else 1)
    return name in _ONE_STEP and alpha == 1 and not kwargs.get("rounding_mode") and not kwargs.get("decimals")


def may_give(name: str, tensors: Sequence[Tensor], result: Any) -> bool:
    if name in _SELECTIONS:
        return True
    results = [leaf for leaf in leaves(result) if isinstance(leaf, Tensor) and not leaf.is_meta]
    rounds_once = name in _ONE_STEP or not all(map(_is_integer, tensors))
    return all(_is_integer(each) or (rounds_once and each.dtype is torch.float64) for each in results)


def apart_from(target: Tensor, value: Any) -> Any:
    """`value`, or a copy if it shares memory with `target`. PyTorch would read it while writing over it."""
    return value.clone() if isinstance(value, Tensor) and torch._C._overlaps(target, value) else value
