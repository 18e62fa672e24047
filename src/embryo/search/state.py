"""Objects whose changing parts can be saved and put back, as plain data."""

import functools
from typing import Any

import numpy as np

State = dict[str, Any]

_SAMPLED_NUMBERS = 256  # at most so many of an array's numbers are compared, to notice a change


class Stateful:
    """An object that lists its state. The tracker checks that nothing else of it changes.

    Attributes:
        changing: the names of the attributes that a checkpoint saves. Each is a number, an array,
            a `State` that is never modified, another `Stateful`, or a list of those.
        not_saved: the names of attributes that change but need no saving: working memory, and
            what `restore` rebuilds.
    """

    changing: tuple[str, ...] = ()
    not_saved: tuple[str, ...] = ()

    def state(self) -> State:
        """A snapshot of the attributes in `changing`, which later changes leave alone."""
        return {name: _saved(getattr(self, name)) for name in self.changing}

    def restore(self, state: State) -> None:
        """Go back to a snapshot."""
        for name in self.changing:
            setattr(self, name, _restored(getattr(self, name), state[name]))

    def constants(self) -> dict[str, object]:
        """A summary of each attribute that should never change, here and in saved parts."""
        found: dict[str, object] = {}
        for name, value in vars(self).items():
            if name in self.changing:
                parts = value if isinstance(value, list) else [value]
                for part in parts:
                    if isinstance(part, Stateful):
                        found |= part.constants()
            elif name not in self.not_saved and not _is_cached(type(self), name):
                found[f"{type(self).__name__}.{name}"] = _summary(value)
        return found


def check_constants(owner: Stateful, before: dict[str, object]) -> None:
    """Raise `TypeError` if an attribute that no checkpoint saves has changed since `before`."""
    for name, summary in owner.constants().items():
        if name not in before or summary != before[name]:
            raise TypeError(f"{name} changes, so list it in `changing` or in `not_saved`")


def _is_cached(kind: type, name: str) -> bool:
    return isinstance(getattr(kind, name, None), functools.cached_property)


def _summary(value: object) -> object:
    """A value to compare later: the content of data, or the identity of any other object.

    A large array is only sampled, so a change to it may be missed.
    """
    if isinstance(value, np.ndarray):
        stride = value.size // _SAMPLED_NUMBERS + 1
        return value.shape, value.flat[::stride].tobytes()
    if isinstance(value, Stateful):
        return _summary(value.state())
    if isinstance(value, dict):
        return _summary(list(value.items()))
    if isinstance(value, list | tuple):
        return [_summary(item) for item in value]
    if isinstance(value, int | float | str | np.generic):
        return repr(value)
    return id(value)


def _saved(value: Any) -> Any:
    if isinstance(value, Stateful):
        return value.state()
    if isinstance(value, list):
        return [_saved(item) for item in value]
    if isinstance(value, np.ndarray) and value.flags.writeable:
        return value.copy()
    return value


def _restored(current: Any, saved: Any) -> Any:
    if isinstance(current, Stateful):
        current.restore(saved)
        return current
    if isinstance(current, list):
        return [_restored(*pair) for pair in zip(current, saved, strict=True)]
    return saved.copy() if isinstance(saved, np.ndarray) else saved


class Log(Stateful):
    """Rows that are only ever added to, so that saving them needs no copy."""

    changing = "_buffer", "_count"

    def __init__(self, *row_shape: int) -> None:
        self._buffer = np.empty((0, *row_shape))
        self._count = 0

    @property
    def rows(self) -> np.ndarray:
        """A read-only view, (count, *row_shape)."""
        rows = self._buffer[: self._count]
        rows.flags.writeable = False
        return rows

    def extend(self, rows: np.ndarray) -> None:
        count = self._count + len(rows)
        if count > len(self._buffer):  # about double it, so that rows are seldom copied
            spare = np.empty((count, *self._buffer.shape[1:]))
            self._buffer = np.concatenate([self.rows, spare])
        self._buffer[self._count : count] = rows
        self._count = count

    def state(self) -> State:
        return {"rows": self.rows}

    def restore(self, state: State) -> None:
        self._buffer = state["rows"]
        self._count = len(self._buffer)
