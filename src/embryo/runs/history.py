"""history.csv: a row for each generation."""

import csv
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from embryo.errors import InputError
from embryo.formats.files import read_text, write_text, writing

if TYPE_CHECKING:
    from embryo.search.objective import Outcome
    from embryo.search.tracker import Progress

_COLUMNS = "phase", "generation", "evaluations", "seconds", "stage", "score", "fitness"


class History:
    """Keeps the file in step with a search, which may go back a little when it is resumed."""

    def __init__(self, path: Path) -> None:
        self._path, self._header = path, ""
        self._phases: defaultdict[int, list[str]] = defaultdict(list)
        self._pending: list[str] | None = None  # None: the file must be written anew
        if path.exists():
            self._header, *lines = _whole_lines(path)
            self._header = self._header if lines else ""
            for line in lines:
                phase = line.partition(",")[0]
                self._phases[int(phase) if phase.isdecimal() else 0].append(line)

    def add(self, progress: "Progress") -> None:
        errors, lines = progress.best.errors.tolist(), self._phases[progress.phase]
        self._header = self._header or ",".join(
            [*_COLUMNS, *(f"error_{j}" for j in range(len(errors)))]
        )
        row = [
            progress.phase, progress.generation, progress.evaluations, round(progress.seconds, 3),
            progress.stage,
            progress.score, progress.best.fitness, *errors,
        ]  # fmt: skip
        if len(lines) >= progress.generation or self._phases[progress.phase + 1]:
            self._pending = None
        lines[progress.generation - 1 :] = [",".join(map(str, row))]
        if self._pending is not None:
            self._pending.append(lines[-1])

    def amend(self, phase: int, generation: int, best: "Outcome") -> None:
        """Make a generation's row show this genome, which was verified after it was added."""
        lines = self._phases[phase]
        if 0 < generation <= len(lines):
            kept = lines[generation - 1].split(",")[: len(_COLUMNS) - 1]
            figures = map(str, [best.fitness, *best.errors.tolist()])
            lines[generation - 1] = ",".join([*kept, *figures])
            self._pending = None

    def spent(self) -> tuple[list[tuple[int, int]], float]:
        """Each phase's generations and evaluations, and the seconds, as far as the rows go."""
        phases = (self._phases[phase] for phase in range(max(self._phases, default=0) + 1))
        rows = [lines[-1].split(",") if lines else ["0"] * 4 for lines in phases]
        try:
            return [(int(row[1]), int(row[2])) for row in rows], max(float(row[3]) for row in rows)
        except (IndexError, ValueError):
            raise InputError("the file is damaged", self._path) from None

    def save(self) -> None:
        if self._pending is None:
            lines = [self._header or ",".join(_COLUMNS)]
            lines += [line for phase in sorted(self._phases) for line in self._phases[phase]]
            write_text(self._path, "".join(f"{line}\n" for line in lines))
        else:
            with writing(self._path), self._path.open("a") as file:
                file.writelines(f"{line}\n" for line in self._pending)
        self._pending = []


def read_curve(path: Path) -> np.ndarray:
    """Rows of (phase, evaluations over all phases, the generation's score, the best fitness)."""
    rows = csv.reader(_whole_lines(path)[1:])
    try:
        curve = np.array([(row[0], row[2], row[5], row[6]) for row in rows], float).reshape(-1, 4)
    except (IndexError, ValueError, csv.Error):
        raise InputError("the file is damaged", path) from None
    later = curve[:, 0] > 0
    curve[later, 1] += curve[~later, 1].max(initial=0)
    return curve


def _whole_lines(path: Path) -> list[str]:
    """A run that was killed may have left half of one."""
    return read_text(path, limit_mb=1024).replace("\r", "").split("\n")[:-1] or [""]
