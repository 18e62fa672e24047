"""Sorts runs into groups of *replicates*: runs that differ in their seed alone.

A *family* is the groups that have one task, so that their errors can be compared.

A `model_seed` that follows from the seed differs between replicates too. One that the user gave is
a setting like any other. A run folder does not record whether it was given, so that is inferred.
"""

import json
from collections import defaultdict
from pathlib import Path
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
        if run.inputs:  # a run without inputs is damaged, or has not started
            by_task[_task_of(run)].append(run)
    return [_grouped(members) for members in by_task.values()]


def _task_of(run: Found) -> tuple[str, ...]:
    """The hashes of the inputs, and the identity of any function to minimise.

    The identity is needed because a function's input hash covers only the shape of its argument.
    """
    hashes = [each.sha256 for each in run.inputs]
    return *hashes, str(run.settings.get("function"))


def _grouped(runs: list[Found]) -> list[Replicates]:
    by_other_settings: dict[str, list[Found]] = defaultdict(list)
    for run in runs:
        by_other_settings[_as_key(_without(run, "seed", "model_seed"))].append(run)
    given: set[Path] = set()
    for alike in by_other_settings.values():
        given |= _with_given_model_seed(alike)

    groups: dict[str, Replicates] = {}
    for run in runs:
        if run.path in given:
            settings = _without(run, "seed")
        else:
            settings = _without(run, "seed", "model_seed")
        group = groups.setdefault(_as_key(settings), Replicates(settings, []))
        group.runs.append(run)
    return list(groups.values())


def _with_given_model_seed(alike: list[Found]) -> set[Path]:
    """Of runs that differ only in their two seeds, those whose `model_seed` the user gave.

    A `model_seed` that does not follow from the run's seed was certainly given. One that does
    follow may have been given too, and counts as given if one of the certain runs has the same
    value. If the doubtful runs have several seeds, they may be a group of their own, so each is
    compared only with the certain runs in its own parent folder.
    """
    certain = [run for run in alike if not _seeds_match(run)]
    doubtful = [run for run in alike if _seeds_match(run)]
    may_be_a_group = len({run.settings["seed"] for run in doubtful}) > 1

    def evidence(run: Found) -> tuple[str, Path | None]:
        folder = run.path.parent if may_be_a_group else None
        return str(run.settings.get("model_seed")), folder

    known = {evidence(run) for run in certain}
    return {run.path for run in alike if evidence(run) in known}


def _seeds_match(run: Found) -> bool:
    """Whether the run's `model_seed` equals the default for its seed."""
    seed = run.settings["seed"]
    assert isinstance(seed, int)
    return run.settings.get("model_seed") == default_model_seed(seed)


def _without(run: Found, *keys: str) -> dict[str, object]:
    return {key: value for key, value in run.settings.items() if key not in keys}


def _as_key(settings: dict[str, object]) -> str:
    return json.dumps(settings, sort_keys=True, default=str)
