"""One validated description of an experiment."""

import functools
import typing
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import msgspec
from msgspec import Meta, Struct

from embryo.errors import InputError, brief, unknown_key

MAX_SIDE = 512
MAX_TARGETS = 64
MAX_PIXELS = 1 << 20  # in all targets together
NETWORK_SIZE = "states", "chemicals", "hidden"


def whole(least: int, most: int) -> Meta:
    return Meta(ge=least, le=most, description=f"a whole number from {least} to {most:,}")


_POSITIVE = Meta(gt=0, le=1e300, description="a number above 0")
_NOT_NEGATIVE = Meta(ge=0, le=1e300, description="a number from 0 up")
Positive = Annotated[float, _POSITIVE]
NotNegative = Annotated[float, _NOT_NEGATIVE]
Count = Annotated[int, Meta(ge=1, description="a whole number from 1 up")]
Side = Annotated[int, whole(1, MAX_SIDE)]
Threads = Annotated[int, whole(1, 1024)]
Steps = Annotated[int, whole(1, 100_000)]
Neurons = Annotated[int, whole(1, 512)]
Layers = Annotated[
    tuple[Neurons, ...], Meta(min_length=1, max_length=8, description="a list of up to 8 of those")
]
Point = Annotated[
    tuple[Annotated[float, Meta(ge=-1e6, le=1e6)], ...],
    Meta(min_length=1, description="numbers from -1e6 to 1e6"),
]
Spread = Annotated[
    tuple[Annotated[float, Meta(ge=1e-12, le=1e6)], ...],
    Meta(min_length=1, description="numbers from 1e-12 to 1e6"),
]
Floor = Annotated[
    tuple[Annotated[float, Meta(ge=0, le=1e6)], ...],
    Meta(min_length=1, description="numbers from 0 to 1e6"),
]


class Model(Struct, frozen=True, kw_only=True):
    """All that a genome needs to be replayed. This is the trailer of a params file."""

    width: Side = 32
    height: Side = 32
    states: Annotated[int, whole(0, 128)] = 1
    chemicals: Annotated[int, whole(1, 32)] = 2
    hidden: Neurons | Layers = 8
    channels: Literal[1, 3] = 1
    targets: Annotated[int, whole(1, MAX_TARGETS)] = 1
    signal: Literal["input", "scaling", "alternation", "cutting"] = "input"
    grid: Literal["static", "variable"] = "static"
    diffuse: bool = True
    controller: Literal["mlp", "esn", "custom"] = "mlp"
    start: Literal["zeros", "ones", "random", "ramp"] = "zeros"
    border: Literal["signal", "ones", "random"] = "signal"
    merge: Literal["squares"] = "squares"
    window: Annotated[int, whole(1, 1000)] = 8
    max_steps: Steps = 1024
    monitor: Literal["energy", "fixed", "custom"] = "energy"
    tolerance: NotNegative = 1e-10
    fixed_steps: Steps = 10
    density: Annotated[float, Meta(gt=0, le=1, description="a number above 0, up to 1")] = 0.5
    spectral_radius: Annotated[float, Meta(gt=0, le=10, description="above 0, up to 10")] = 0.9
    model_seed: Annotated[int, whole(0, 2**32 - 1)] = 0


class Plan(Struct, frozen=True, kw_only=True):
    """What to search with, and for how long. None leaves the choice to the program."""

    search: Literal["hybrid", "gradient", "cmaes", "pareto"] | None = None
    stages: Literal["scaffold", "growing", "direct"] | None = None
    combine: Literal["mean", "worst", "funnel"] | None = None
    repair: bool = True
    seed: int | None = None
    evaluations: Count | None = None
    generations: Count | None = None
    time_limit: Positive | None = None
    stop_fitness: NotNegative | None = None
    resize: Side | None = None


class Cmaes(Struct, frozen=True, kw_only=True):
    """CMA-ES's own settings. None leaves the choice to the stage, or to pycma."""

    initial_x: Point | None = None
    typical_x: Point | None = None
    step_sizes: Spread | None = None
    min_step_sizes: Floor | None = None
    population: Annotated[int, whole(2, 10_000)] | None = None
    parents: Annotated[int, whole(1, 10_000)] | None = None
    recombination: Literal["log", "lin", "equal"] = "log"
    tol_fun: NotNegative = 1e-12
    tol_fun_hist: NotNegative = 1e-13
    tol_x: NotNegative = 1e-11
    tol_up_x: Positive = 1e3
    damping_factor: Positive = 1.0
    covariance_factor: NotNegative = 1.0
    diagonal_generations: NotNegative | None = None
    decompose_every: Positive | None = None


class Entry(NamedTuple):
    """A setting as the user gave it, and where."""

    value: Any
    where: str = ""


Entries = dict[str, Entry]
Group = TypeVar("Group", bound=Struct)


class Settings(Struct, frozen=True):
    """An experiment: the model, the plan of the search, and the keys that the user gave."""

    model: Model
    plan: Plan
    cmaes: Cmaes
    given: frozenset[str] = frozenset()

    @property
    def size_is_open(self) -> bool:
        """Whether the user has left the size of an MLP to the search."""
        return self.model.controller == "mlp" and self.given.isdisjoint(
            [*NETWORK_SIZE, "initial_x"]
        )

    @classmethod
    def parse(cls, entries: Mapping[str, Entry]) -> "Settings":
        groups = Model, Plan, Cmaes
        known = [key for group in groups for key in group.__struct_fields__]
        for key, entry in entries.items():
            if key not in known:
                raise unknown_key(key, known, entry.where)
        model, plan = parse(Model, entries), parse(Plan, entries)
        return cls(model, plan, parse(Cmaes, entries), frozenset(entries))


def parse(group: type[Group], entries: Mapping[str, Entry]) -> Group:
    """Check and convert those of the entries that belong to the group."""
    kinds = _kinds(group)
    return group(**{key: convert(key, entries[key], kinds[key]) for key in kinds if key in entries})


def convert(key: str, entry: Entry, kind: Any) -> Any:
    """The entry's value, which may be text, as the type `kind`."""
    if entry.value is None and type(None) not in typing.get_args(kind):
        raise InputError(f"{key} has no value", entry.where)
    value = entry.value.tolist() if hasattr(entry.value, "tolist") else entry.value
    if kind is bool and isinstance(value, str):
        value = {"yes": True, "on": True, "no": False, "off": False}.get(value.lower(), value)
    for reading in _readings(value):
        try:
            return msgspec.convert(reading, kind, strict=False)
        except msgspec.ValidationError:
            continue
    raise InputError(f"{key} must be {_describe(kind)}, not {brief(entry.value)}", entry.where)


def _readings(value: Any) -> tuple[Any, Any]:
    """The value itself, and as a list of one."""
    plain = [_plain(item) for item in value] if isinstance(value, list | tuple) else _plain(value)
    return plain, [plain]


def _plain(value: Any) -> Any:
    """Text as the number that it spells (`.5`, `+8`, `1e5`), or else in lower case."""
    if isinstance(value, str):
        for number in int, float:
            try:
                return number(value)
            except ValueError:
                continue
        return value.lower()
    return value


@functools.cache
def _kinds(group: type[Struct]) -> dict[str, Any]:
    return {field.name: field.type for field in msgspec.structs.fields(group)}


def _describe(kind: Any) -> str:
    parts = [part for part in typing.get_args(kind) if part is not type(None)]
    if typing.get_origin(kind) is Annotated:
        return str(parts[1].description)
    if typing.get_origin(kind) is Literal:
        return " or ".join(str(part) for part in parts)
    if parts:
        return ", or ".join(_describe(part) for part in parts)
    return {bool: "true or false", int: "a whole number"}[kind]
