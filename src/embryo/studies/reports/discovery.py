"""Finds the runs under some folders, and reads them: finished, unfinished or damaged."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from embryo.errors import InputError
from embryo.formats.run_files import is_run_folder
from embryo.runs.history import read_curve
from embryo.runs.record import MANIFEST, RESULT, SETTINGS, STUDY, Input, Record, Summary
from embryo.studies.reports.findings import Findings, read_findings
from embryo.studies.roster import read_roster

_HISTORY_START = b"phase,generation,"
_ROSTER_START = b'{"format":'
_HEAD_BYTES = 64  # enough for either of those starts, with white space


@dataclass
class Found:
    """A run that a report found. It has either a `summary` or a `trouble`.

    Attributes:
        path: Its folder.
        settings: Its settings, with the identities of any plug-ins. Empty if they are unknown.
        inputs: The `name` and the `sha256` of each target, or of the data set.
        summary: Its `seed`, `solved`, `error`, `fitness`, `steps`, `evaluations`, `seconds` and
            `stop`, from result.json. None unless it has finished and its files are whole.
        findings: Its `reproduced`, `repairs`, `psnr`, `worst_pixel`, `provenance`,
            `constructed`, `structure_constructed`, `states`, `chemicals`, `hidden` and `weights`.
            Each is None where it is unknown, or does not apply to the model.
        trouble: Why it has no summary: "unfinished: ..." or "damaged: ...". Otherwise empty.
        curve: The evaluations and the best fitness after each generation of its last phase,
            (generations, 2).

    Example:
        ```python
        for run in embryo.report("runs").runs:
            print(run.path, run.summary.error if run.summary else run.trouble)
        ```
    """

    path: Path
    settings: dict[str, object] = field(default_factory=dict)
    inputs: Sequence[Input] = ()
    summary: Summary | None = None
    findings: Findings = field(default_factory=Findings)
    trouble: str = ""
    curve: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))


def find_runs(folders: Sequence[Path]) -> list[Found]:
    """The runs at any depth. Each comes once, even if several paths lead to it."""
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
    """Yield the runs under a folder, and then every run that its studies planned.

    Planned runs are all marked as never started. `find_runs` keeps the first entry for each path,
    so that mark remains only on runs that were not found.
    """
    planned: list[Path] = []
    unreadable: list[OSError] = []
    seen: set[str] = set()
    for name, subfolders, files in os.walk(top, onerror=unreadable.append, followlinks=True):
        folder = Path(name)
        real_path = os.path.realpath(name)
        if real_path in seen:  # links may form a loop
            subfolders.clear()
        else:
            visible = [each for each in subfolders if not each.startswith(".")]
            subfolders[:] = sorted(visible, key=_natural_order)
        seen.add(real_path)
        if _holds_a_run(folder, set(files)):
            yield _read(folder)
        elif STUDY in files:
            try:
                planned += [folder / run for run in read_roster(folder).runs]
            except InputError as error:
                if _starts_like(folder / STUDY, _ROSTER_START):  # skip another program's study.json
                    yield Found(folder, trouble=f"damaged: {error}")
    for refusal in unreadable:
        yield Found(Path(refusal.filename), trouble=f"damaged: {refusal.strerror}")
    for path in planned:
        yield Found(path, trouble="unfinished: never started")


def _holds_a_run(folder: Path, files: set[str]) -> bool:
    """Whether the files are those of a run, even a damaged one.

    Names alone do not tell, as other programs also write a run.json, result.json or history.csv.
    """
    if {SETTINGS, "best.params"} <= files or (MANIFEST in files and is_run_folder(folder)):
        return True
    has_records = "history.csv" in files and (MANIFEST in files or RESULT in files)
    return has_records and _starts_like(folder / "history.csv", _HISTORY_START)


def _starts_like(path: Path, start: bytes) -> bool:
    """Whether a file could begin with `start`, white space aside.

    A file that is unreadable, or that ends before it differs from `start`, counts as a match.
    """
    try:
        with path.open("rb") as file:
            head = b"".join(file.read(_HEAD_BYTES).removeprefix(codecs.BOM_UTF8).split())
    except OSError:
        return True
    return start.startswith(head[: len(start)])


def _natural_order(name: str) -> str:
    """A key that sorts seed-2 before seed-10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name)


def _read(path: Path) -> Found:
    run = Found(path)
    record = Record(path)
    try:
        settings = record.settings
        run.inputs = record.inputs
        run.settings = settings  # only now, so that a run has both or neither
        if not record.finished:
            run.trouble = "unfinished: interrupted, or still running"
            return run
        curve = read_curve(path / "history.csv")
        for name in record.genome_files:
            if not os.path.exists(path / name):
                raise InputError(f"{name} is missing")
        run.findings = read_findings(path, run.settings)
        phases, evaluations, _, fitness = curve.T
        in_last_phase = phases == phases.max(initial=0)
        run.curve = np.column_stack([evaluations, fitness])[in_last_phase]
        run.summary = record.summary
    except InputError as error:
        cause = str(error).removeprefix(f"{path}{os.sep}")
        run.trouble = f"damaged: {cause}"
    return run
