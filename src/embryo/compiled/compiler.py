"""How kernels are compiled and cached."""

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
from numba.core.registry import cpu_target

_, CPU, CPU_FEATURES = cpu_target.target_context.codegen().magic_tuple()

# Kernels allocate nothing, so they need no reference counting.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

INLINED: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True, **_OPTIONS}


def _helper(function: Callable[..., Any], **options: Any) -> Any:
    """Numba would compile it anew for every constant and every width of integer that it is given.
    LLVM folds the constants anyway."""

    def plain(kind: Any) -> Any:
        if type(kind) in (numba.types.Tuple, numba.types.UniTuple):
            return numba.types.Tuple(list(map(plain, kind)))
        return numba.intp if isinstance(kind, numba.types.Integer) else numba.types.unliteral(kind)

    helper = numba.njit(function, **options)
    resolve = helper.get_call_template
    helper.get_call_template = lambda kinds, named: resolve(tuple(map(plain, kinds)), named)
    return helper


inline: Callable[[Callable[..., Any]], Any] = functools.partial(_helper, **INLINED)
"""Decorates a part of a kernel."""

part: Callable[[Callable[..., Any]], Any] = functools.partial(
    _helper, no_cpython_wrapper=True, **_OPTIONS
)
"""Decorates a part of a kernel that is too large to copy into each caller."""


class _Compilations(event.Listener):
    """Whether Numba is compiling now, and how long it has spent on that in this process.

    `announce` is called when it next begins.
    """

    def __init__(self) -> None:
        self.depth, self.seconds, self._since = 0, 0.0, 0.0
        self.announce: Callable[[], object] | None = None

    def on_start(self, _: object) -> None:
        announce, self.announce = self.announce, None
        if announce:
            announce()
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
    """Make `function` callable from Python, for the precision of its first argument and the
    kind of its `grid`.

    It releases the GIL, and its machine code is cached on disk wherever that can be written.
    """

    later = list(inspect.signature(function).parameters)[1:]
    place = later.index("grid") if "grid" in later else None

    @functools.cache
    def compiled(dtype: np.dtype, grid: str) -> Any:
        # Numba names cache files after the function and notices edits to its own file only.
        # A name per variant, CPU and source rules out stale code, and keeps processes that
        # compile at the same time from filing different code under one name.
        twin = types.FunctionType(function.__code__, function.__globals__)
        source = _fingerprint(Path(function.__code__.co_filename).parent)
        twin.__qualname__ = f"{function.__name__}_{dtype}{grid}_{source}"
        try:
            return numba.njit(twin, cache=True, nogil=True, **_OPTIONS)
        except RuntimeError:  # no folder is writable
            return numba.njit(twin, nogil=True, **_OPTIONS)

    @functools.wraps(function)
    def call(first: np.ndarray, *rest: Any) -> Any:
        grid = "" if place is None else type(rest[place]).__name__
        return compiled(first.dtype, grid)(first, *rest)

    return call


@functools.cache
def _fingerprint(folder: Path) -> str:
    paths = sorted([*Path(__file__).parent.glob("*.py"), *folder.glob("*.py")])
    sources = b"".join(path.read_bytes() for path in paths)
    return hashlib.sha256(sources + f"{CPU} {CPU_FEATURES}".encode()).hexdigest()[:12]
