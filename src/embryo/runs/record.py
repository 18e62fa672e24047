"""What a run folder says about itself."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import yaml

from embryo.errors import InputError, brief
from embryo.formats.files import read_text
from embryo.settings import BUDGETS, PATH_KEYS

FORMAT = 1
MANIFEST, SETTINGS, RESULT, STUDY = "run.json", "settings.yaml", "result.json", "study.json"


class Input(msgspec.Struct, frozen=True):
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
    """Each part is read when first asked for, and raises `InputError` if it is damaged."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def exists(self) -> bool:
        return os.path.exists(self.path / SETTINGS)

    @cached_property
    def inputs(self) -> list[Input]:
        return self._read(MANIFEST, list[Input], "inputs")

    @cached_property
    def identities(self) -> dict[str, str] | None:
        """What it had besides settings and inputs: a user's code, and an initial genome.

        The first release did not record them.
        """
        return self._read(MANIFEST, dict[str, str] | None, "identities")

    @property
    def settings(self) -> dict[str, Any]:
        """All that decides the run, but for its inputs."""
        settings = self.stated_settings
        if self.identities is None and "mapping" in settings and "classes" not in settings:
            return settings | {"function": self.inputs[0].name}  # all that it kept of `minimize`'s
        return settings | (self.identities or {})

    @cached_property
    def stated_settings(self) -> dict[str, Any]:
        """settings.yaml, but for the names of its files."""
        text, loader = (
            read_text(self.path / SETTINGS),
            getattr(yaml, "CSafeLoader", yaml.SafeLoader),
        )
        try:
            settings = msgspec.convert(yaml.load(text, loader), dict[str, Any])
            msgspec.convert(settings["seed"], int)
            msgspec.convert([settings.get(key) for key in BUDGETS], list[float | None])
        except (yaml.YAMLError, ValueError, KeyError):
            raise InputError("the file is damaged", self.path / SETTINGS) from None
        return {key: value for key, value in settings.items() if key not in PATH_KEYS}

    @cached_property
    def summary(self) -> Summary | None:
        return self._read(RESULT, Summary) if os.path.exists(self.path / RESULT) else None

    @property
    def finished(self) -> bool:
        """Whether it has come to an end, under the budget that it was last given."""
        summary = self.summary
        settings = self.stated_settings
        if not summary or summary.stop == "interrupted":
            return False
        budget = summary.budget
        if "genes" not in budget and summary.stop == "genes" == settings.get("search"):
            # The first release left it out, but a full genome shows what it was.
            budget = budget | {"genes": settings.get("genes") and summary.genes}
        return all(settings.get(key) == most for key, most in budget.items())

    @property
    def genome_files(self) -> list[str]:
        """The params files that it has once it is finished."""
        has_structure = self.summary and self.summary.structure
        return ["best.params", "best.cells.params"] if has_structure else ["best.params"]

    def _read(self, name: str, kind: Any, key: str | None = None) -> Any:
        try:
            found = msgspec.json.decode(read_text(self.path / name, 16), type=dict[str, Any])
            if found.get("format") == FORMAT:
                return msgspec.convert(found.get(key) if key else found, kind)
            cause = f"this version reads format {FORMAT}, not {brief(found.get('format'))}"
        except (msgspec.MsgspecError, RecursionError) as error:
            cause = f"the file is damaged: {error}"
        raise InputError(cause, self.path / name)
