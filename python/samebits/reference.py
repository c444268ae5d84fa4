"""The operations of `samebits` on the reference: plain C++ loops that share no code with the kernels.

Each function has its namesake's arguments and must give its bits. `threads` and `isa` have no effect here.

>>> x = np.float32([0.1, 0.2, 0.3])
>>> samebits.digest(samebits.reference.sum(x)) == samebits.digest(samebits.sum(x))
True
"""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from samebits import (
    _activations,
    _arithmetic,
    _elementwise,
    _functions,
    _native,
    _norm,
    _products,
    _reductions,
    _row_norms,
    _spatial,
    _training,
)
from samebits._functions import digest as digest

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _on_reference(function: _Function) -> _Function:
    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **(kwargs | {"isa": _native.REFERENCE}))

    run.__module__ = __name__
    return cast(_Function, run)


_FAMILIES = (
    _activations,
    _arithmetic,
    _elementwise,
    _functions,
    _norm,
    _products,
    _reductions,
    _row_norms,
    _spatial,
    _training,
)
_OPERATIONS = {
    name: _on_reference(getattr(module, name))
    for module in _FAMILIES
    for name in module.__all__
    if hasattr(_native.operations, name)
}
globals().update(_OPERATIONS)

if TYPE_CHECKING:
    from samebits._activations import *  # noqa: F403
    from samebits._arithmetic import *  # noqa: F403
    from samebits._elementwise import *  # noqa: F403
    from samebits._functions import *  # noqa: F403
    from samebits._norm import *  # noqa: F403
    from samebits._products import *  # noqa: F403
    from samebits._reductions import *  # noqa: F403
    from samebits._row_norms import *  # noqa: F403
    from samebits._spatial import *  # noqa: F403
    from samebits._training import *  # noqa: F403
else:
    __all__ = sorted([*_OPERATIONS, "digest"])
