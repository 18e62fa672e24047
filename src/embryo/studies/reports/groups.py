"""The statistics of groups of replicates, and the test that compares groups on one task."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats

from embryo.studies.reports.discovery import Found
from embryo.studies.reports.grouping import families_of

MEASURES = "error", "steps", "evaluations", "seconds"
_MOST_NAMES = 4  # of targets in a group's title, so that it fits in a table


@dataclass
class Group:
    """Runs that differ in their seed alone. Its statistics count only those that finished.

    Attributes:
        number: Its place in the report, from 1.
        runs: Its runs, finished or not.
        settings: The settings that they share.
        differences: Its values of the settings that differ between groups with the same targets,
            as in "hidden=8".
        rival: The number of the group that has the lowest median error on the same targets, which
            may be this group. None if there is nothing to compare.
        p: The p-value of the two-sided Mann-Whitney test of its errors against the rival's, with
            Holm's correction. None for the best group, or if there is no rival.

    Example:
        ```python
        group = embryo.report("runs").groups[0]
        low, median, high = group.quartiles("error")
        print(f"{group.targets}: {group.successes} of {len(group.finished)} solved, {median=}")
        ```
    """

    number: int
    runs: list[Found]
    settings: dict[str, object]
    differences: str = ""
    rival: int | None = None
    p: float | None = None

    @property
    def targets(self) -> str:
        """The names of its first few targets, joined by commas."""
        names = [each.name for each in self.runs[0].inputs]
        if len(names) > _MOST_NAMES:
            names[_MOST_NAMES:] = ["…"]
        return ", ".join(names)

    @property
    def finished(self) -> list[Found]:
        """The runs that came to an end, and whose files are whole."""
        return [run for run in self.runs if run.summary]

    def values(self, measure: str) -> list[float]:
        """Collect one figure from each finished run.

        Args:
            measure: "error", "fitness", "steps", "evaluations" or "seconds".

        Returns:
            Its values, in the order of `finished`.
        """
        return [getattr(run.summary, measure) for run in self.finished]

    def quartiles(self, measure: str) -> list[float]:
        """Sum up one figure over the finished runs.

        Args:
            measure: As for `values`.

        Returns:
            The lower quartile, the median and the upper quartile. NaN if no run has finished.
        """
        return np.percentile(self.values(measure) or [math.nan], [25, 50, 75]).tolist()

    @property
    def successes(self) -> int | None:
        """How many runs are solved. None if there is no picture to solve, or no finished run."""
        solved = [run.summary.solved for run in self.runs if run.summary]
        if not solved or None in solved:
            return None
        return solved.count(True)

    def count(self, finding: str) -> tuple[int, int]:
        """Count the finished runs of which something is true.

        Args:
            finding: "reproduced", "repairs", "constructed" or "structure_constructed".

        Returns:
            In how many runs it is true, and in how many it is known.
        """
        answers = [getattr(run.findings, finding) for run in self.finished]
        return answers.count(True), len(answers) - answers.count(None)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% confidence interval of the share that is solved. Needs a finished run."""
        test = stats.binomtest(self.successes or 0, len(self.finished))
        return tuple(test.proportion_ci(method="wilson"))


def compare(runs: list[Found]) -> list[list[Group]]:
    """The numbered, labelled and tested groups, in families with the same task."""
    families = []
    number = 0
    for replicates in families_of(runs):
        family = []
        for settings, members in replicates:
            number += 1
            family.append(Group(number, members, settings))
        _label_differences(family)
        _test_against_best([group for group in family if group.finished])
        families.append(family)
    return families


def _label_differences(family: list[Group]) -> None:
    keys = dict.fromkeys(key for group in family for key in group.settings)
    varied = [key for key in keys if _varies(key, family)]
    if "model" in varied:  # models have different keys; do not list a key just for being absent
        varied = [key for key in varied if _varies_where_set(key, family)]
    for group in family:
        own = group.settings
        group.differences = ", ".join(f"{key}={own[key]}" for key in varied if key in own)


def _varies(key: str, family: list[Group]) -> bool:
    first = family[0].settings.get(key)
    return any(group.settings.get(key) != first for group in family)


def _varies_where_set(key: str, family: list[Group]) -> bool:
    values = {str(group.settings[key]) for group in family if key in group.settings}
    return len(values) > 1


def _test_against_best(family: list[Group]) -> None:
    """Set each group's `rival` and `p`."""
    if len(family) < 2:
        return
    best = min(family, key=lambda group: group.quartiles("error")[1])
    best.rival = best.number
    best_errors = best.values("error")
    others = [group for group in family if group is not best]
    raw = [stats.mannwhitneyu(group.values("error"), best_errors).pvalue for group in others]
    for group, p in zip(others, _holm(raw), strict=True):
        group.rival = best.number
        group.p = p


def _holm(raw: list[float]) -> list[float]:
    """Holm's correction of p-values for multiple comparisons. NaN counts as 1."""
    corrected = [1.0] * len(raw)
    highest = 0.0
    for rank, index in enumerate(np.argsort(raw)):
        p = float(np.nan_to_num(raw[index], nan=1))
        highest = max(highest, (len(raw) - rank) * p)
        corrected[index] = min(highest, 1)
    return corrected
