"""history.csv: a row for each generation, with its score and the best fitness so far.

Each phase of a run counts its generations and evaluations from the start.
"""

import csv
from collections import defaultdict
from operator import itemgetter
from pathlib import Path

import numpy as np

from embryo.errors import InputError
from embryo.formats.files import read_text, write_text, writing
lazy from embryo.search.objective import Outcome
lazy from embryo.search.tracker import Progress

_COLUMNS = "phase", "generation", "evaluations", "seconds", "stage", "score", "fitness"
_CURVE_COLUMNS = [_COLUMNS.index(name) for name in ("phase", "evaluations", "score", "fitness")]
_LARGEST_FILE_MB = 1024  # millions of generations; it is read into memory whole


class History:
    """Keeps the file in step with a search, which may go back a little when it is resumed.

    New rows are appended. The file is written anew only if an earlier row has changed.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._header = ""  # set with the first row, which shows how many targets need a column
        self._phases: defaultdict[int, list[str]] = defaultdict(list)
        self._pending: list[str] | None = None  # rows to append; None to write the file anew
        if path.exists():
            header, *lines = _whole_lines(path)
            if lines:
                self._header = header
            for line in lines:
                first_field = line.partition(",")[0]
                phase = int(first_field) if first_field.isdecimal() else 0
                self._phases[phase].append(line)

    def add(self, progress: Progress) -> None:
        """Add a generation's row. Any rows of its phase from that generation on are dropped."""
        errors = progress.best.errors.tolist()
        if not self._header:
            error_columns = [f"error_{j}" for j in range(len(errors))]
            self._header = ",".join([*_COLUMNS, *error_columns])
        row = [
            progress.phase,
            progress.generation,
            progress.evaluations,
            round(progress.seconds, 3),
            progress.stage,
            progress.score,
            progress.best.fitness,
            *errors,
        ]
        line = ",".join(map(str, row))
        lines = self._phases[progress.phase]
        if len(lines) >= progress.generation or self._phases[progress.phase + 1]:
            self._pending = None
        lines[progress.generation - 1 :] = [line]
        if self._pending is not None:
            self._pending.append(line)

    def amend(self, phase: int, generation: int, best: Outcome) -> None:
        """Put `best`, which was verified later, into a generation's row if that row exists."""
        lines = self._phases[phase]
        if 0 < generation <= len(lines):
            kept = lines[generation - 1].split(",")[: _COLUMNS.index("fitness")]
            figures = map(str, [best.fitness, *best.errors.tolist()])
            lines[generation - 1] = ",".join([*kept, *figures])
            self._pending = None

    def spent(self) -> tuple[list[tuple[int, int]], float]:
        """Each phase's generations and evaluations, and the run's seconds, from the last rows."""
        counts = []
        times = []
        try:
            for phase in range(max(self._phases, default=0) + 1):
                lines = self._phases[phase]
                last_row = lines[-1] if lines else "0,0,0,0"  # the first four of `_COLUMNS`
                _, generation, evaluations, seconds, *_ = last_row.split(",")
                counts.append((int(generation), int(evaluations)))
                times.append(float(seconds))
        except ValueError:
            raise InputError("the file is damaged", self._path) from None
        return counts, max(times)

    def save(self) -> None:
        if self._pending is None:
            lines = [self._header or ",".join(_COLUMNS)]
            for phase in sorted(self._phases):
                lines += self._phases[phase]
            write_text(self._path, "".join(f"{line}\n" for line in lines))
        else:
            with writing(self._path), self._path.open("a") as file:
                file.writelines(f"{line}\n" for line in self._pending)
        self._pending = []


def read_curve(path: Path) -> np.ndarray:
    """The phase, the evaluations over all phases, the score and the best fitness: (rows, 4)."""
    rows = csv.reader(_whole_lines(path)[1:])
    try:
        curve = np.array(list(map(itemgetter(*_CURVE_COLUMNS), rows)), float).reshape(-1, 4)
    except IndexError, ValueError, csv.Error:
        raise InputError("the file is damaged", path) from None
    in_later_phase = curve[:, 0] > 0
    evaluations = curve[:, 1]
    evaluations[in_later_phase] += evaluations[~in_later_phase].max(initial=0)
    return curve


def _whole_lines(path: Path) -> list[str]:
    """The file's lines, without a partial last one from a killed run. [""] if there are none."""
    text = read_text(path, limit_mb=_LARGEST_FILE_MB).replace("\r", "")
    return text.split("\n")[:-1] or [""]
