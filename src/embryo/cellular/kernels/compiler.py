"""How kernels are compiled and cached."""

import functools
import hashlib
import time
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.core.registry import cpu_target

_, CPU, CPU_FEATURES = cpu_target.target_context.codegen().magic_tuple()

# Kernels allocate nothing, so they need no reference counting.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

inline = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
"""Decorates a part of a kernel."""

part = numba.njit(no_cpython_wrapper=True, **_OPTIONS)
"""Decorates a part of a kernel that is too large to copy into each caller."""


class _Compilations(event.Listener):
    """Whether Numba is compiling now, and how long it has spent on that in this process."""

    def __init__(self) -> None:
        self.depth, self.seconds, self._since = 0, 0.0, 0.0

    def on_start(self, _: object) -> None:
        if not self.depth:
            self._since = time.monotonic()
        self.depth += 1

    def on_end(self, _: object) -> None:
        self.depth -= 1
        if not self.depth:
            self.seconds += time.monotonic() - self._since


compilations = _Compilations()
event.register("numba:compile", compilations)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make `function` callable from Python, in the precision of its first argument.

    It releases the GIL, and its machine code is cached on disk wherever that can be written.
    """

    @functools.cache
    def compiled(dtype: np.dtype) -> Any:
        # Numba names cache files after the function and notices edits to its own file only.
        # A name per precision, CPU and source rules out stale code, and keeps processes that
        # compile at the same time from filing different code under one name.
        twin = types.FunctionType(function.__code__, function.__globals__)
        twin.__qualname__ = f"{function.__name__}_{dtype}_{_fingerprint()}"
        try:
            return numba.njit(twin, cache=True, nogil=True, **_OPTIONS)
        except RuntimeError:  # no folder is writable
            return numba.njit(twin, nogil=True, **_OPTIONS)

    @functools.wraps(function)
    def call(first: np.ndarray, *rest: Any) -> Any:
        return compiled(first.dtype)(first, *rest)

    return call


@functools.cache
def _fingerprint() -> str:
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(sources + f"{CPU} {CPU_FEATURES}".encode()).hexdigest()[:12]
