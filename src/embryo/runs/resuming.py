"""Finds the run that an experiment should resume, and refuses one that differs from it.

Only the budget may differ. Seeds and budgets that the user does not give again stay as they were.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from embryo.errors import InputError, short_repr
from embryo.formats.run_files import is_run_folder
from embryo.interface.identities import same
from embryo.models import find_model
from embryo.runs.experiment import Experiment
from embryo.runs.record import Record
from embryo.runs.run import Run

_SEEDS = {"seed", "model_seed"}


def resumed(experiment: Experiment, output: Path | None) -> tuple[Experiment, Path | None]:
    """The experiment with the seed and the budgets of the run to resume, and that run's folder.

    Where no run has begun, both arguments are returned as they are.
    """
    run = Run(experiment, threads=1)
    record = Record(output) if output else _find(run)
    if not record or not record.exists or not is_run_folder(record.path):
        return experiment, output
    if changes := list(_changes(run, record)):
        raise InputError(f"cannot resume: {'; '.join(changes)}", record.path)
    saved = record.stated_settings
    keys = [*experiment.budget, *(_kept_keys(experiment, record) & saved.keys())]
    kept = {key: saved.get(key) for key in keys if key not in experiment.settings.given}
    inputs = experiment.task.inputs.renamed([each.name for each in record.inputs])
    renamed = replace(experiment, task=replace(experiment.task, inputs=inputs))
    return renamed.with_values(**kept), record.path


def _kept_keys(experiment: Experiment, record: Record) -> set[str]:
    """The keys whose recorded values hold unless the user gives them, besides the budgets."""
    if record.identities is not None:
        return _SEEDS
    return _SEEDS | set(find_model(experiment.settings.model).changed_defaults)


def _find(run: Run) -> Record | None:
    """The one run under runs/ with these settings and inputs. Several such runs are refused.

    If no run matches, return the latest (with the user's seed, if one was given), so that the user
    is told what differs. Return None if there is no such run either.
    """
    seed = run.settings.get("seed") if "seed" in run.settings.given else None
    records = []
    for path in sorted(run.experiment.home.glob("*/")):
        record = Record(path)
        try:
            if record.inputs and seed in (None, record.settings["seed"]):
                records.append(record)
        except InputError:
            continue
    matches = [record for record in records if not any(_changes(run, record))]
    if len(matches) > 1:
        names = ", ".join(f"{match.path} (seed {match.settings['seed']})" for match in matches)
        raise InputError(f"{len(matches)} runs have these settings; choose one with -o: {names}")
    if matches:
        return matches[0]
    return records[-1] if records else None


def _changes(run: Run, record: Record) -> Iterator[str]:
    """Each difference from the recorded run that forbids resuming it, in words."""
    yield from _changed_settings(run, record)
    yield from _changed_inputs(run, record)


def _changed_settings(run: Run, record: Record) -> Iterator[str]:
    now = run.settings.resolved()
    saved = record.implied_settings | record.stated_settings
    ignored = {*run.experiment.budget, *(_kept_keys(run.experiment, record) - run.settings.given)}
    recorded = record.identities
    if recorded is None:  # the first release guessed these
        ignored |= {"background", "white_level"}
    changed = [key for key in now | saved if key not in ignored and now.get(key) != saved.get(key)]
    if recorded is not None:
        keys = run.identities | recorded
        changed += [key for key in keys if not same(run.identities.get(key), recorded.get(key))]
        now = now | run.identities
        saved = saved | recorded
    for key in dict.fromkeys(changed):
        old = short_repr(saved[key]) if key in saved else "not set"
        new = short_repr(now[key]) if key in now else "not set"
        yield f"{key} was {old}, and is now {new}"


def _changed_inputs(run: Run, record: Record) -> Iterator[str]:
    inputs = run.experiment.task.inputs
    described = inputs.describe()
    if len(described) != len(record.inputs):
        yield f"there were {len(record.inputs)} targets, and are now {len(described)}"
    for index, (new, old) in enumerate(zip(described, record.inputs, strict=False)):
        if new["sha256"] != old.sha256 and not inputs.is_copied(index, record.path):
            yield f"{new['name']} differs from the {old.name} that it had"
