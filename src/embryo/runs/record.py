"""What a run folder says about itself."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import yaml

from embryo.errors import InputError, brief
from embryo.formats.files import read_text
from embryo.settings import BUDGETS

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


class Roster(msgspec.Struct):
    """study.json"""

    format: int
    first_seed: int
    groups: list[str]
    runs: list[str]


def read_roster(folder: Path) -> Roster:
    try:
        return msgspec.json.decode(read_text(folder / STUDY, 64), type=Roster)
    except msgspec.MsgspecError as error:
        raise InputError(f"the file is damaged: {error}", folder / STUDY) from None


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
    def settings(self) -> dict[str, Any]:
        """But for the names of its files."""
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
        return {key: value for key, value in settings.items() if key not in ("targets", "data")}

    @cached_property
    def summary(self) -> Summary | None:
        return self._read(RESULT, Summary) if os.path.exists(self.path / RESULT) else None

    @property
    def finished(self) -> bool:
        """Whether it has come to an end, under the budget that it was last given."""
        summary, budget = self.summary, {key: self.settings.get(key) for key in BUDGETS}
        return bool(summary and summary.stop != "interrupted" and summary.budget == budget)

    def _read(self, name: str, kind: Any, key: str | None = None) -> Any:
        try:
            found = msgspec.json.decode(read_text(self.path / name, 16), type=dict[str, Any])
            if found.get("format") == FORMAT:
                return msgspec.convert(found.get(key) if key else found, kind)
            cause = f"this version reads format {FORMAT}, not {brief(found.get('format'))}"
        except (msgspec.MsgspecError, RecursionError) as error:
            cause = f"the file is damaged: {error}"
        raise InputError(cause, self.path / name)
