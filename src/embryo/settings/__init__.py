"""One validated description of an experiment."""

from collections.abc import Mapping
from typing import Any, Literal

import msgspec
from msgspec import Struct

from embryo.errors import InputError, unknown_key
from embryo.settings.cellular import NETWORK_SIZE, Cmaes, Model
from embryo.settings.epigenetic import FROM_THE_INPUTS, Anatomy, Breeding, Canvas
from embryo.settings.values import Count, Entry, NotNegative, Positive, convert, parse

AnyModel = Model | Anatomy
BUDGETS = "evaluations", "generations", "time_limit"
PATH_KEYS = "targets", "data", "initial_genome"


class Plan(Struct, frozen=True, kw_only=True):
    """What to search with, and for how long. None leaves the choice to the program."""

    search: Literal["hybrid", "gradient", "cmaes", "pareto", "genes", "sections"] | None = None
    stages: Literal["scaffold", "growing", "direct"] | None = None
    combine: Literal["mean", "worst", "funnel"] | None = None
    phases: Literal["sequential", "simultaneous"] = "sequential"
    colour_error: Literal["exact", "sampled"] = "exact"
    repair: bool = True
    seed: int | None = None
    evaluations: Count | None = None
    generations: Count | None = None
    time_limit: Positive | None = None
    stop_fitness: NotNegative | None = None
    resize: Canvas | None = None
    white_level: Positive | None = None
    background: tuple[float, float, float] | None = None
    watch: bool = False

    @property
    def budget(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in BUDGETS}


def _keys(*groups: type[Struct]) -> list[str]:
    return [key for group in groups for key in group.__struct_fields__]


_SHARED = ["model", "search", "seed", *BUDGETS, "stop_fitness", "watch", "initial_genome"]
_CLASSIFIER = ["classes", "hidden", "outputs", "activation", "fitness", "per_class", "centre"]
_POET = [*_CLASSIFIER, "backprop", "mapping", "sites", "scale", "model_seed"]
_TRACKING = [key for key in _keys(Anatomy, Breeding) if key not in [*_POET, *FROM_THE_INPUTS]]
KEYS = {
    "cellular": ["model", "initial_genome", *_keys(Model, Plan, Cmaes)],
    "epigenetic": [*_SHARED, "resize", "background", "white_level", "targets", *_TRACKING],
    "poet": [*_SHARED, "data", *_TRACKING, *_POET],
}
"""The keys that each model takes."""


def _check_order(
    entries: Mapping[str, Entry], key: str, few: int | None, other: str, many: int | None
) -> None:
    if few and many and few >= many:
        raise InputError(
            f"{key} ({few}) must be fewer than the {other} ({many})", entries[key].where
        )


class Settings(Struct, frozen=True):
    """An experiment: the model, the plan of the search, and the keys that the user gave."""

    model: AnyModel
    plan: Plan
    cmaes: Cmaes = Cmaes()
    breeding: Breeding = Breeding()
    given: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, entries: Mapping[str, Entry]) -> "Settings":
        """The `PATH_KEYS` name files, and are left to the caller."""
        name = convert("model", entries.get("model", Entry("cellular")), Literal[*KEYS])
        for key, entry in entries.items():
            if key not in KEYS[name]:
                if takers := [other for other in KEYS if key in KEYS[other]]:
                    cause = f"{key} is for model: {' or '.join(takers)}, not {name}"
                    raise InputError(cause, entry.where)
                raise unknown_key(key, KEYS[name], entry.where)
        own = {key: entry for key, entry in entries.items() if key != "targets"}
        plan, given = parse(Plan, own), frozenset(own)
        if plan.search and (plan.search in ("genes", "sections")) == (name == "cellular"):
            cause = f"search {plan.search} does not serve model: {name}"
            raise InputError(cause, entries["search"].where)
        if name != "cellular":
            breeding = parse(Breeding, own)
            _check_order(entries, "elites", breeding.elites, "population", breeding.population)
            return cls(parse(Anatomy, own), plan, breeding=breeding, given=given)
        model, cmaes = parse(Model, own), parse(Cmaes, own)
        _check_order(entries, "parents", cmaes.parents, "population", cmaes.population)
        if model.window > model.max_steps and model.monitor == "energy":
            cause = f"window ({model.window}) is longer than max_steps ({model.max_steps})"
            raise InputError(cause, (entries.get("max_steps") or entries["window"]).where)
        return cls(model, plan, cmaes, given=given)

    @property
    def name(self) -> str:
        """Of the model."""
        return self.model.model if isinstance(self.model, Anatomy) else "cellular"

    @property
    def size_is_open(self) -> bool:
        """Whether the user has left the size of an MLP to the search."""
        mlp = isinstance(self.model, Model) and self.model.controller == "mlp"
        return mlp and self.given.isdisjoint([*NETWORK_SIZE, "initial_x"])

    @property
    def budget(self) -> dict[str, Any]:
        """The settings that a resumed run may raise."""
        return self.plan.budget | (
            {} if self.name == "cellular" else {"genes": self.breeding.genes}
        )

    def resolved(self) -> dict[str, Any]:
        """The keys and values that decide a run, but for its files."""
        own = self.cmaes if self.name == "cellular" else self.breeding
        groups = msgspec.to_builtins([{"model": self.name}, self.model, self.plan, own])
        idle = {"targets", "watch", *(NETWORK_SIZE if self.size_is_open else ())}
        return {
            key: list(value) if isinstance(value, tuple) else value
            for group in groups
            for key, value in group.items()
            if value is not None and key in KEYS[self.name] and key not in idle
        }
