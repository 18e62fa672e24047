"""The decorators that compile kernels with Numba, and the cache of their machine code.

- `@kernel` marks a function that Python calls.
- `@inline` marks one that only compiled code calls. LLVM copies it into each caller.
- `@part` is like `@inline`, but does not force inlining. Use it for large or rarely run functions.

None of them may allocate an array; Python passes in all working memory.

This relies on things outside Numba's stable interface: the options `_nrt` and `forceinline`,
`numba.core.event`, and those in `pipelines.py`. tests/test_numba.py checks each.
"""

import functools
import hashlib
import inspect
import time
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

from embryo.compiled.cpu import CPU_FEATURES, CPU_NAME
from embryo.compiled.pipelines import KernelPipeline, PartPipeline

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",  # no test for division by zero
    "_nrt": False,  # no reference counting, which would slow each call that passes an array
    "no_cfunc_wrapper": True,  # C never calls them
}
_KERNEL_OPTIONS: dict[str, Any] = {"pipeline_class": KernelPipeline, "nogil": True, **_OPTIONS}
_PART_OPTIONS: dict[str, Any] = {"pipeline_class": PartPipeline, **_OPTIONS}
INLINE_OPTIONS: dict[str, Any] = {"forceinline": True, **_PART_OPTIONS}

# These use `register_jitable`, since `njit` would compile a function anew for each constant that it
# is called with.
inline: Callable[[Callable[..., Any]], Any] = register_jitable(**INLINE_OPTIONS)
part: Callable[[Callable[..., Any]], Any] = register_jitable(**_PART_OPTIONS)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on its first call, so that Python can call it with positional arguments.

    There is one variant for each dtype of the first argument, and for each class of the arguments
    named `grid` and `noise`, if it has them. A call releases the GIL. The machine code is cached on
    disk, if any cache folder can be written.
    """
    other_parameters = list(inspect.signature(function).parameters)[1:]
    varying = [i for i, name in enumerate(other_parameters) if name in ("grid", "noise")]

    @functools.cache
    def variant(dtype: np.dtype, classes: str) -> Any:
        # Numba names cache files after the function, and notices edits to that function's file
        # only. So the function is renamed for each variant, CPU and source. That rules out stale
        # code, and keeps concurrent processes from saving different code under one name.
        renamed = types.FunctionType(function.__code__, function.__globals__)
        fingerprint = _fingerprint(Path(function.__code__.co_filename).parent)
        renamed.__qualname__ = f"{function.__name__}_{dtype}{classes}_{fingerprint}"
        try:
            return numba.njit(renamed, cache=True, **_KERNEL_OPTIONS)
        except RuntimeError:  # no folder is writable
            return numba.njit(renamed, **_KERNEL_OPTIONS)

    @functools.wraps(function)
    def call(first: np.ndarray, *others: Any) -> Any:
        classes = "".join([type(others[i]).__name__ for i in varying])
        return variant(first.dtype, classes)(first, *others)

    return call


@functools.cache
def _fingerprint(folder: Path) -> str:
    """A hash of the CPU, and of the source in this package and in a kernel's `folder`."""
    paths = sorted([*Path(__file__).parent.glob("*.py"), *folder.glob("*.py")])
    sources = b"".join(path.read_bytes() for path in paths)
    cpu = f"{CPU_NAME} {CPU_FEATURES}".encode()
    return hashlib.sha256(sources + cpu).hexdigest()[:12]


class _Compilations(event.Listener):
    """Follows Numba's compilations in this process. Loading from the cache does not count as one.

    Attributes:
        depth: How many compilations are under way. They nest, as a function's callees compile too.
        seconds: The time that finished compilations took.
        announce: If set, it is called once, when the next compilation starts.
    """

    def __init__(self) -> None:
        self.depth = 0
        self.seconds = 0.0
        self.announce: Callable[[], object] | None = None
        self._started_at = 0.0

    def on_start(self, _: object) -> None:
        announce = self.announce
        self.announce = None
        if announce:
            announce()
        if not self.depth:
            self._started_at = time.monotonic()
        self.depth += 1

    def on_end(self, _: object) -> None:
        self.depth -= 1
        if not self.depth:
            self.seconds += time.monotonic() - self._started_at


compilations = _Compilations()
event.register("numba:compile", compilations)
