"""float32 tensor kernels whose results depend on the input values and the arguments, and on nothing else.

Each operation takes NumPy arrays or PyTorch CPU tensors and returns the kind it was given. Its arguments are PyTorch's,
and three more that never change a bit:

- `out`: a contiguous array to write the result into.
- `threads`: the most threads to use. By default `SAMEBITS_THREADS`; else PyTorch's count for tensors, or every core.
- `isa`: "avx512", "avx2", "portable" or "auto". By default `SAMEBITS_ISA`; else the fastest that this CPU has.

`samebits.reference` runs the same operations on the plain reference code. `samebits.torch` has autograd and modules,
and `samebits.onnx` runs ONNX models.
"""

import typing

from samebits import _native
from samebits import reference as reference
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

__version__: str = _native.VERSION

if not typing.TYPE_CHECKING:  # A type checker cannot follow this list, and finds the same names in the imports.
    __all__ = sorted(["reference", *(name for family in reference._FAMILIES for name in family.__all__)])
