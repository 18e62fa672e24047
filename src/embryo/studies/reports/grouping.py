"""Sorts runs into groups of *replicates*: runs that differ in their seed alone.

A *family* is the groups that have one task, so that their errors can be compared.
"""

import json
from collections import defaultdict
from typing import NamedTuple

from embryo.runs.experiment import default_model_seed
from embryo.studies.reports.discovery import Found


class Replicates(NamedTuple):
    """Runs, and the settings that they share."""

    settings: dict[str, object]
    runs: list[Found]


def families_of(runs: list[Found]) -> list[list[Replicates]]:
    """The groups of each task, in the order in which they were found."""
    by_task: dict[tuple[str, ...], list[Found]] = defaultdict(list)
    for run in runs:
        if run.inputs:  # or else it is damaged, or has not started
            by_task[_task_of(run)].append(run)
    return [_grouped(members) for members in by_task.values()]


def _task_of(run: Found) -> tuple[str, ...]:
    """The hashes of the inputs, and any function to minimise, whose hash covers only its shape."""
    hashes = [each.sha256 for each in run.inputs]
    return *hashes, str(run.settings.get("function"))


def _grouped(runs: list[Found]) -> list[Replicates]:
    groups: dict[str, Replicates] = {}
    for run in runs:
        settings = _without(run, "seed")
        if _seeds_match(run):
            settings = _without(run, "seed", "model_seed")
        group = groups.setdefault(_as_key(settings), Replicates(settings, []))
        group.runs.append(run)
    return list(groups.values())


def _seeds_match(run: Found) -> bool:
    """Whether its `model_seed` is the one that it gets from its seed, if the user gives none."""
    seed = run.settings["seed"]
    assert isinstance(seed, int)
    return run.settings.get("model_seed") == default_model_seed(seed)


def _without(run: Found, *keys: str) -> dict[str, object]:
    return {key: value for key, value in run.settings.items() if key not in keys}


def _as_key(settings: dict[str, object]) -> str:
    return json.dumps(settings, sort_keys=True, default=str)
