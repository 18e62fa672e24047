"""The statistics of groups of runs."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from embryo.studies.reports.finding import Found, grouped, shared_settings, task_of

MEASURES = "error", "steps", "evaluations", "seconds"
_MOST_NAMES = 4


@dataclass
class Group:
    """Runs with equal settings. The figures are of those that finished.

    Attributes:
        differences: its settings in which groups with the same targets differ.
        rival: the number of the group with the same targets and the lowest median error.
        p: of the two-sided Mann-Whitney test of their errors, with Holm's correction.
    """

    number: int
    runs: list[Found]
    differences: str = ""
    rival: int | None = None
    p: float | None = None

    @property
    def settings(self) -> dict[str, Any]:
        return shared_settings(self.runs[0])

    @property
    def targets(self) -> str:
        names = [each.name for each in self.runs[0].inputs]
        return ", ".join(names[:_MOST_NAMES]) + ", …" * (len(names) > _MOST_NAMES)

    @property
    def finished(self) -> list[Found]:
        return [run for run in self.runs if run.summary]

    def values(self, measure: str) -> list[Any]:
        return [getattr(run.summary, measure) for run in self.finished]

    def quartiles(self, measure: str) -> list[float]:
        return np.percentile(self.values(measure) or [math.nan], [25, 50, 75]).tolist()

    @property
    def successes(self) -> int | None:
        """None if there is no picture to solve, or no finished run."""
        solved = self.values("solved")
        return solved.count(True) if solved and None not in solved else None

    def count(self, finding: str) -> tuple[int, int]:
        """In how many runs one of the `Findings` is true, and in how many it is known."""
        answers = [getattr(run.findings, finding) for run in self.finished]
        return answers.count(True), len(answers) - answers.count(None)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% confidence interval of the rate of success."""
        test = stats.binomtest(self.successes or 0, len(self.finished))
        return tuple(test.proportion_ci(method="wilson"))


def compare(runs: list[Found]) -> list[list[Group]]:
    """The groups, in families with the same targets."""
    groups = [Group(number, members) for number, members in enumerate(grouped(runs), 1)]
    families = [list(each) for _, each in itertools.groupby(groups, lambda g: task_of(g.runs[0]))]
    for family in families:
        _label(family)
        _test([group for group in family if group.finished])
    return families


def _label(family: list[Group]) -> None:
    settings = [group.settings for group in family]
    keys = dict.fromkeys(key for own in settings for key in own)
    varied = [key for key in keys if any(own.get(key) != settings[0].get(key) for own in settings)]
    if "model" in varied:  # each has keys that the other lacks
        varied = [
            key for key in varied if len({str(own[key]) for own in settings if key in own}) > 1
        ]
    for group, own in zip(family, settings, strict=True):
        group.differences = ", ".join(f"{key}={own[key]}" for key in varied if key in own)


def _test(family: list[Group]) -> None:
    if len(family) < 2:
        return
    best = min(family, key=lambda group: group.quartiles("error")[1])
    others = [group for group in family if group is not best]
    raw = [stats.mannwhitneyu(g.values("error"), best.values("error")).pvalue for g in others]
    corrected, best.rival = 0.0, best.number
    for rank, i in enumerate(np.argsort(raw)):
        corrected = min(max(corrected, (len(raw) - rank) * float(np.nan_to_num(raw[i], nan=1))), 1)
        others[i].rival, others[i].p = best.number, corrected
