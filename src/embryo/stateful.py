"""Objects whose changing parts can be saved and put back, as plain data."""

from typing import Any

import numpy as np

State = dict[str, Any]


class Stateful:
    """`changing` names the attributes that the constructor's arguments do not decide.

    Each is a number, an array, another `Stateful` or a list of those.
    """

    changing: tuple[str, ...] = ()

    def state(self) -> State:
        return {name: _saved(getattr(self, name)) for name in self.changing}

    def restore(self, state: State) -> None:
        for name in self.changing:
            setattr(self, name, _restored(getattr(self, name), state[name]))


def _saved(value: Any) -> Any:
    if isinstance(value, Stateful):
        return value.state()
    if isinstance(value, list):
        return [_saved(item) for item in value]
    return value.copy() if isinstance(value, np.ndarray) and value.flags.writeable else value


def _restored(current: Any, saved: Any) -> Any:
    if isinstance(current, Stateful):
        current.restore(saved)
        return current
    if isinstance(current, list):
        return [_restored(*pair) for pair in zip(current, saved, strict=True)]
    return saved.copy() if isinstance(saved, np.ndarray) else saved


class Log(Stateful):
    """Rows that are only ever added to, so that saving them needs no copy."""

    def __init__(self, *row_shape: int) -> None:
        self._room, self._count = np.empty((0, *row_shape)), 0

    @property
    def rows(self) -> np.ndarray:
        rows = self._room[: self._count]
        rows.flags.writeable = False
        return rows

    def extend(self, rows: np.ndarray) -> None:
        count = self._count + len(rows)
        if count > len(self._room):
            self._room = np.concatenate([self.rows, np.empty((count, *self._room.shape[1:]))])
        self._room[self._count : count], self._count = rows, count

    def state(self) -> State:
        return {"rows": self.rows}

    def restore(self, state: State) -> None:
        self._room, self._count = state["rows"], len(state["rows"])
