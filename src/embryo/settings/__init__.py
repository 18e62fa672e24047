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
from embryo.settings.values import Count, Entry, Group, NotNegative, Positive, parse, whole

BUDGETS = "evaluations", "generations", "time_limit"
PATH_KEYS = "targets", "data", "initial_genome"
"""Keys that name files. They belong to no group: the files are read, and copied into the run."""

LARGEST_PICTURE = 2048  # pixels a side, for any model


class RunSettings(Struct, frozen=True, kw_only=True):
    """The seed, and when to stop."""

    seed: int | None = None
    evaluations: Count | None = None
    generations: Count | None = None
    time_limit: Positive | None = None
    stop_fitness: NotNegative | None = None
    watch: bool = False

    @property
    def budget(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in BUDGETS}


class PictureSettings(Struct, frozen=True, kw_only=True):
    """How target pictures are read."""

    resize: Annotated[int, whole(1, LARGEST_PICTURE)] | None = None
    white_level: Positive | None = None
    background: tuple[float, float, float] | None = None


@dataclass(frozen=True)
class Settings:
    """All groups of one experiment. `settings[RunSettings]` picks one by its type.

    Attributes:
        model: the model's name.
        keys: those that a user may give for this model.
        given: those that the user did give.
        left_open: those whose value the search will choose.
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
        values = {key: entry for key, entry in entries.items() if key not in PATH_KEYS}
        parsed = tuple(parse(group, values | {"model": Entry(model)}) for group in groups)
        return cls(model, parsed, frozenset(keys), frozenset(values))

    def __getitem__(self, kind: type[Group]) -> Group:
        return next(group for group in self.groups if isinstance(group, kind))

    def get(self, key: str) -> Any:
        """The value of a key in any group; None if the model has no such key."""
        return next((getattr(group, key) for group in self.groups if hasattr(group, key)), None)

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
        return {
            key: list(value) if isinstance(value, tuple) else value
            for group in msgspec.to_builtins([{"model": self.model}, *self.groups])
            for key, value in group.items()
            if value is not None and key in recorded
        }

    def check_fewer(self, key: str, other: str, entries: Mapping[str, Entry]) -> None:
        """Refuse a value of `key` that is not below that of `other`."""
        few = self.get(key)
        many = self.get(other)
        if few and many and few >= many:
            cause = f"{key} ({few}) must be fewer than the {other} ({many})"
            raise InputError(cause, entries[key].where)
