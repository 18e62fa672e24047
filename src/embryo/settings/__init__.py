"""The validated settings of an experiment.

Settings come in *groups*: frozen records whose fields are the keys that users write. Every model
has `RunSettings`, and adds groups of its own.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import msgspec
from msgspec import Struct

from embryo.errors import InputError
from embryo.settings.values import Count, Entry, NotNegative, Positive, int_range, parse

BUDGETS = "evaluations", "generations", "time_limit"
PATH_KEYS = "targets", "data", "initial_genome"
"""Keys that name files. They belong to no group: the files are read, and copied into the run."""

LARGEST_PICTURE = 2048  # pixels a side, for any model


class RunSettings(Struct, frozen=True, kw_only=True):
    """The seed, and when to stop.

    Attributes:
        seed: Of all random draws. If None, a fresh one is drawn.
        evaluations: The budget of evaluations.
        generations: The budget of generations.
        time_limit: The budget of seconds.
        stop_fitness: Stop at this fitness, in place of the model's usual goal.
        watch: Show the best genome so far in a window.
    """

    seed: int | None = None
    evaluations: Count | None = None
    generations: Count | None = None
    time_limit: Positive | None = None
    stop_fitness: NotNegative | None = None
    watch: bool = False

    @property
    def budget(self) -> dict[str, Any]:
        """Each kind of budget by its key, with None where there is no limit."""
        return {key: getattr(self, key) for key in BUDGETS}


class PictureSettings(Struct, frozen=True, kw_only=True):
    """How target pictures are read.

    Attributes:
        resize: Scale them to this many pixels on their longer side.
        white_level: The stored value that stands for white. If None, the file decides.
        background: The red, green and blue under transparency, from 0 to 1. If None, white.
    """

    resize: Annotated[int, int_range(1, LARGEST_PICTURE)] | None = None
    white_level: Positive | None = None
    background: tuple[float, float, float] | None = None


@dataclass(frozen=True)
class Settings:
    """All groups of one experiment. `settings[RunSettings]` picks one by its type.

    Attributes:
        model: The model's name.
        groups: One record of each of the model's groups.
        keys: The keys that a user may give for this model.
        given: The keys that the user did give.
        left_open: The keys whose value the search will choose, such as the size of a network.
    """

    model: str
    groups: tuple[Struct, ...]
    keys: frozenset[str]
    given: frozenset[str]
    left_open: frozenset[str] = frozenset()

    @classmethod
    def parse(
        cls,
        model: str,
        groups: Sequence[type[Struct]],
        keys: Collection[str],
        entries: Mapping[str, Entry],
    ) -> Self:
        """Check the user's entries, and sort them into groups. Absent keys keep their defaults."""
        values = {key: entry for key, entry in entries.items() if key not in PATH_KEYS}
        with_model = values | {"model": Entry(model)}
        parsed = tuple(parse(group, with_model) for group in groups)
        return cls(model, parsed, frozenset(keys), frozenset(values))

    def __getitem__[Group: Struct](self, kind: type[Group]) -> Group:
        return next(group for group in self.groups if isinstance(group, kind))

    def get(self, key: str) -> Any:
        """The value of a key in any group; None if the model has no such key."""
        for group in self.groups:
            if hasattr(group, key):
                return getattr(group, key)
        return None

    def with_values(self, **values: Any) -> Self:
        """A copy with these values. Keys that no group has are ignored."""
        groups = []
        for group in self.groups:
            own = {key: values[key] for key in group.__struct_fields__ if key in values}
            groups.append(msgspec.structs.replace(group, **own))
        return replace(self, groups=tuple(groups))

    def resolved(self) -> dict[str, Any]:
        """The keys and values that decide a run, as settings.yaml records them."""
        recorded = self.keys - {*PATH_KEYS, "watch", *self.left_open}
        resolved = {}
        for group in msgspec.to_builtins([{"model": self.model}, *self.groups]):
            for key, value in group.items():
                if value is not None and key in recorded:
                    resolved[key] = list(value) if isinstance(value, tuple) else value
        return resolved

    def check_fewer(self, key: str, other: str, entries: Mapping[str, Entry]) -> None:
        """Refuse a value of `key` that is not below that of `other`, if both are set."""
        few = self.get(key)
        many = self.get(other)
        if few and many and few >= many:
            cause = f"{key} ({few}) must be fewer than the {other} ({many})"
            raise InputError(cause, entries[key].where)
