"""Finds runs, and sorts them into groups of equal settings."""

import codecs
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from embryo.errors import InputError
from embryo.formats.run_files import is_run_folder
from embryo.runs.history import read_curve
from embryo.runs.record import MANIFEST, RESULT, SETTINGS, STUDY, Input, Record, Summary
from embryo.studies.reports.figures import Findings, read_findings
from embryo.studies.roster import read_roster

_HISTORY_START = b"phase,generation,"
_ROSTER_START = b'{"format":'
_HEAD_BYTES = 64  # enough for either, with its white space


@dataclass
class Found:
    """A run. If finished and whole, it has a `summary` and `findings`, and else a `trouble`."""

    path: Path
    settings: dict[str, Any] = field(default_factory=dict)
    inputs: Sequence[Input] = ()
    summary: Summary | None = None
    findings: Findings = field(default_factory=Findings)
    trouble: str = ""
    curve: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))  # evaluations, fitness


def find_runs(folders: Sequence[Path]) -> list[Found]:
    runs: dict[Path, Found] = {}
    for folder in folders:
        if not os.path.isdir(folder):
            raise InputError("no such folder", folder)
        for run in _walk(folder):
            runs.setdefault(run.path.resolve(), run)
    if not runs:
        raise InputError(f"found no run under {', '.join(map(str, folders))}")
    return list(runs.values())


def _walk(top: Path) -> Iterator[Found]:
    planned, locked, seen = list[Path](), list[OSError](), set[str]()
    for name, folders, files in os.walk(top, onerror=locked.append, followlinks=True):
        folder, real = Path(name), os.path.realpath(name)
        visible = sorted((f for f in folders if not f.startswith(".")), key=_naturally)
        folders[:] = [] if real in seen else visible
        seen.add(real)
        if _holds_a_run(folder, {*files}):
            yield _read(folder)
        elif STUDY in files:
            try:
                planned += [folder / run for run in read_roster(folder).runs]
            except InputError as error:
                if _starts_like(folder / STUDY, _ROSTER_START):  # or else another program's
                    yield Found(folder, trouble=f"damaged: {error}")
    yield from (Found(Path(e.filename), trouble=f"damaged: {e.strerror}") for e in locked)
    yield from (Found(path, trouble="unfinished: never started") for path in planned)


def _holds_a_run(folder: Path, files: set[str]) -> bool:
    """Whole or damaged. Other programs also write a run.json, a result.json or a history.csv."""
    if {SETTINGS, "best.params"} <= files or (MANIFEST in files and is_run_folder(folder)):
        return True
    has_records = "history.csv" in files and (MANIFEST in files or RESULT in files)
    return has_records and _starts_like(folder / "history.csv", _HISTORY_START)


def _starts_like(path: Path, start: bytes) -> bool:
    """White space aside. A file that ends before it differs, or is unreadable, may be ours."""
    try:
        with path.open("rb") as file:
            head = b"".join(file.read(_HEAD_BYTES).removeprefix(codecs.BOM_UTF8).split())
    except OSError:
        return True
    return start.startswith(head[: len(start)])


def _naturally(name: str) -> str:
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name)


def _read(path: Path) -> Found:
    run, record = Found(path), Record(path)
    try:
        run.settings, run.inputs = record.settings, record.inputs
        if not record.finished:
            run.trouble = "unfinished: interrupted, or still running"
            return run
        curve = read_curve(path / "history.csv")
        for name in record.genome_files:
            if not os.path.exists(path / name):
                raise InputError(f"{name} is missing")
        run.findings = read_findings(path, run.settings)
        run.curve = curve[curve[:, 0] == curve[:, 0].max(initial=0)][:, [1, 3]]
        run.summary = record.summary
    except InputError as error:
        run.trouble = f"damaged: {str(error).removeprefix(f'{path}{os.sep}')}"
    return run


def grouped(runs: list[Found]) -> list[list[Found]]:
    """Those that differ in their seed alone. Groups with the same targets follow one another."""
    groups: dict[tuple[str, ...], dict[str, list[Found]]] = defaultdict(lambda: defaultdict(list))
    for run in (run for run in runs if run.inputs):
        settings = json.dumps(shared_settings(run), sort_keys=True, default=str)
        groups[task_of(run)][settings].append(run)
    return [members for family in groups.values() for members in family.values()]


def task_of(run: Found) -> tuple[str, ...]:
    """Equal for runs whose errors can be compared. A function's hash covers only its shape."""
    return *(each.sha256 for each in run.inputs), str(run.settings.get("function"))


def shared_settings(run: Found) -> dict[str, Any]:
    drawn = run.settings.get("model_seed") == run.settings["seed"] % 2**32
    return {
        k: v for k, v in run.settings.items() if k != "seed" and not (k == "model_seed" and drawn)
    }
