"""The run folder."""

import csv
import json
import os
import secrets
import time
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from embryo.cellular.verdict import Verdict
from embryo.errors import InputError
from embryo.formats.embryo_yaml import write_yaml
from embryo.formats.files import read_bytes, replacing, write_text
from embryo.formats.params import write_params
from embryo.runs.experiment import Experiment
from embryo.runs.figures import draw_comparison, draw_curve, draw_front
from embryo.runs.result import Result
from embryo.search.tracker import Progress
from embryo.settings import NETWORK_SIZE, Settings

FORMAT = 1
_OWN_FILES = (
    "settings.yaml",
    "best.params*",
    "best.cells.params",
    "result.json",
    "history.csv",
    "best.png",
    "front*",
    "fitness.png",
    "target-[0-9]*",
)
_SAVE_EVERY = 2.0  # seconds


def new_folder(parent: Path, label: str = "") -> Path:
    """A folder under `parent` that no other process has, named after the time."""
    folder = parent / f"{time.strftime('%Y%m%d-%H%M%S')}-{label}{secrets.token_hex(3)}"
    folder.mkdir(parents=True)
    return folder


class RunFolder:
    """Claims a folder, and keeps the best genome and the history in it as the search goes."""

    def __init__(
        self, path: Path, experiment: Experiment, settings: Settings, keep_all: bool
    ) -> None:
        self.path, self._keep_all = path, keep_all
        self._name = path.resolve().name
        self._claim()
        write_yaml(path / "settings.yaml", _resolved(settings, self._copy_targets(experiment)))
        self._rows: list[list[Any]] = [
            ["generation", "evaluations", "seconds", "stage", "score", "fitness"]
            + [f"error_{j}" for j in range(len(experiment.targets))]
        ]
        self._curve: list[tuple[int, float, float]] = []
        self._saved: Verdict | None = None
        self._saved_at = -_SAVE_EVERY

    def record(self, progress: Progress) -> None:
        generation, best = progress.generation, progress.best
        self._curve.append((progress.evaluations, progress.score, best.fitness))
        self._rows.append([
            generation, progress.evaluations, round(progress.seconds, 3), progress.stage,
            progress.score, best.fitness, *best.errors.tolist(),
        ])  # fmt: skip
        if self._keep_all:
            path = self.path / f"best.params.{generation}"
            write_params(path, progress.genome, progress.model, self._name)
        if progress.seconds >= self._saved_at + _SAVE_EVERY:
            self._save(best)
            self._saved_at = progress.seconds

    def finish(self, result: Result) -> None:
        self._save(result.verdict)
        summary = json.dumps({"format": FORMAT} | result.summary(), indent=1)
        write_text(self.path / "result.json", summary + "\n")
        if result.front:
            self._save_front(result.front, result.verdict)
        with replacing(self.path / "best.png") as draft:
            draw_comparison(result.verdict).save(draft)
        with replacing(self.path / "fitness.png") as draft:
            draw_curve([*self._curve, (result.evaluations, np.nan, result.fitness)], draft)

    def _save_front(self, front: list[Verdict], best: Verdict) -> None:
        (self.path / "front").mkdir()
        targets = range(len(best.errors))
        rows = [["params", *(f"{kind}_{j}" for kind in ("fitness", "error") for j in targets)]]
        for number, verdict in enumerate(front):
            name = f"front/{number}.params"
            write_params(
                self.path / name, verdict.genome, verdict.problem.species.model, self._name
            )
            rows.append([name, *verdict.scores.tolist(), *verdict.errors.tolist()])
        self._append("front.csv", rows)
        with replacing(self.path / "front.png") as draft:
            draw_front(np.array([verdict.scores for verdict in front]), best.scores, draft)

    def _claim(self) -> None:
        if os.path.exists(self.path) and not os.path.isdir(self.path):
            raise InputError("this is a file, not a folder", self.path)
        taken = [file.name for name in _OWN_FILES for file in self.path.glob(name)]
        try:
            if not taken:
                self.path.mkdir(parents=True, exist_ok=True)
                return (self.path / "settings.yaml").touch(exist_ok=False)
        except FileExistsError:
            taken = ["settings.yaml"]
        raise InputError(f"already holds a run ({taken[0]}); choose another folder", self.path)

    def _copy_targets(self, experiment: Experiment) -> list[str]:
        names = []
        for j, (_, picture, source) in enumerate(experiment.targets):
            names.append(f"target-{j}{source.suffix if source else '.npy'}")
            with replacing(self.path / names[-1]) as draft:
                if source:
                    draft.write_bytes(read_bytes(source, limit_mb=256))
                else:
                    np.save(draft, picture)
        return names

    def _save(self, best: Verdict) -> None:
        if best is not self._saved:
            model = best.problem.species.model
            write_params(self.path / "best.params", best.genome, model, self._name)
            self._saved = best
        self._append("history.csv", self._rows)
        self._rows = []

    def _append(self, name: str, rows: list[list[Any]]) -> None:
        with (self.path / name).open("a", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)


def _resolved(settings: Settings, targets: list[str]) -> dict[str, Any]:
    """Every setting, as an embryo.yaml that repeats the run."""
    groups = msgspec.to_builtins([settings.model, settings.plan, settings.cmaes])
    merged = {key: value for group in groups for key, value in group.items() if value is not None}
    for key in NETWORK_SIZE if settings.size_is_open else ():
        del merged[key]
    return merged | {"targets": targets}
