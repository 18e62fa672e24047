"""Reads what a run folder says about itself: its inputs, its settings and its result."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import yaml

from embryo.errors import InputError, short_repr
from embryo.formats.files import read_text
from embryo.models import DEFAULT, find_model
from embryo.settings import BUDGETS, PATH_KEYS

FORMAT = 1  # the version of the layout of the JSON files
MANIFEST = "run.json"
SETTINGS = "settings.yaml"
RESULT = "result.json"
STUDY = "study.json"
LARGEST_JSON_MB = 16  # far above any that a run writes, so a larger file is not worth reading


class Input(msgspec.Struct, frozen=True):
    """A target or a data set, as run.json lists it."""

    name: str
    sha256: str


class Summary(msgspec.Struct):
    """The part of result.json that every model has."""

    seed: int
    solved: bool | None
    error: float
    fitness: float
    steps: int
    evaluations: int
    seconds: float
    stop: str
    budget: dict[str, float | None]
    structure: dict[str, Any] | None = None
    constructed: bool = False
    genes: int | None = None
    reproduced: bool | None = None


class Record:
    """A run folder, for reading.

    Each file is read when it is first needed, and raises `InputError` if it is damaged.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def exists(self) -> bool:
        """Whether a run has begun here."""
        return os.path.exists(self.path / SETTINGS)

    @cached_property
    def inputs(self) -> list[Input]:
        return self._read(MANIFEST, list[Input], "inputs")

    @cached_property
    def identities(self) -> dict[str, str] | None:
        """Short texts that identify its plug-ins and its initial genome, by their keys.

        None for a run of the first release, which did not record them.
        """
        return self._read(MANIFEST, dict[str, str] | None, "identities")

    @property
    def settings(self) -> dict[str, Any]:
        """The stated settings and the identities: all that decides the run, but for its inputs."""
        settings = self.stated_settings
        if self.identities is not None:
            return settings | self.identities
        # For `minimize`, the first release recorded only the function's name, as the input's name.
        if "mapping" in settings and "classes" not in settings:
            return settings | {"function": self.inputs[0].name}
        return self.implied_settings | settings

    @property
    def implied_settings(self) -> dict[str, Any]:
        """For a run of the first release, its values of the settings that were added later."""
        if self.identities is not None:
            return {}
        return dict(find_model(self.stated_settings.get("model", DEFAULT)).added_settings)

    @cached_property
    def stated_settings(self) -> dict[str, Any]:
        """The content of settings.yaml, without the keys that name files."""
        text = read_text(self.path / SETTINGS)
        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # the C loader is quicker, if built
        try:
            settings = msgspec.convert(yaml.load(text, loader), dict[str, Any])
            msgspec.convert(settings["seed"], int)
            msgspec.convert([settings.get(key) for key in BUDGETS], list[float | None])
        except yaml.YAMLError, ValueError, KeyError:
            raise InputError("the file is damaged", self.path / SETTINGS) from None
        return {key: value for key, value in settings.items() if key not in PATH_KEYS}

    @cached_property
    def summary(self) -> Summary | None:
        """From result.json. None if there is none yet."""
        return self._read(RESULT, Summary) if os.path.exists(self.path / RESULT) else None

    @property
    def finished(self) -> bool:
        """Whether the run ended without interruption, under the budget that it was last given."""
        summary = self.summary
        settings = self.stated_settings
        if not summary or summary.stop == "interrupted":
            return False
        budget = summary.budget
        if "genes" not in budget and summary.stop == "genes" == settings.get("search"):
            # The first release did not record the budget of genes. A run that stopped on that
            # budget has exactly as many genes as it allowed.
            genes = summary.genes if settings.get("genes") else None
            budget = budget | {"genes": genes}
        return all(settings.get(key) == limit for key, limit in budget.items())

    @property
    def genome_files(self) -> list[str]:
        """The params files that it has once it is finished."""
        has_structure = self.summary and self.summary.structure
        return ["best.params", "best.cells.params"] if has_structure else ["best.params"]

    def _read(self, name: str, kind: Any, key: str | None = None) -> Any:
        """A JSON file, or its value under `key`, as the type `kind`."""
        try:
            text = read_text(self.path / name, LARGEST_JSON_MB)
            found = msgspec.json.decode(text, type=dict[str, Any])
            if found.get("format") == FORMAT:
                return msgspec.convert(found.get(key) if key else found, kind)
            cause = f"this version reads format {FORMAT}, not {short_repr(found.get('format'))}"
        except (msgspec.MsgspecError, RecursionError) as error:
            cause = f"the file is damaged: {error}"
        raise InputError(cause, self.path / name)
