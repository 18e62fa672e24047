"""Finds the run that an experiment should resume, and refuses one that differs from it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from embryo.errors import InputError, brief
from embryo.formats.run_files import is_run_folder
from embryo.interface.identities import same
from embryo.runs.experiment import Experiment
from embryo.runs.record import Record
from embryo.runs.run import Run


def resumed(experiment: Experiment, output: Path | None) -> tuple[Experiment, Path | None]:
    """The experiment with the seed and the budgets of the run to resume, and that run's folder.

    Where no run has begun, they are as they were.
    """
    run = Run(experiment, threads=1)
    record = Record(output) if output else _find(run)
    if not record or not record.exists or not is_run_folder(record.path):
        return experiment, output
    if changes := list(_changes(run, record)):
        raise InputError(f"cannot resume: {'; '.join(changes)}", record.path)
    saved = record.stated_settings
    keys = *experiment.budget, *saved.keys() & {"seed", "model_seed"}
    kept = {key: saved.get(key) for key in keys if key not in experiment.settings.given}
    inputs = experiment.task.inputs.renamed([each.name for each in record.inputs])
    renamed = replace(experiment, task=replace(experiment.task, inputs=inputs))
    return renamed.with_values(**kept), record.path


def _find(run: Run) -> Record | None:
    """The one run at home with these settings; else the latest with this seed, to say why not."""
    seed, records = run.settings.get("seed") if "seed" in run.settings.given else None, []
    for path in sorted(run.experiment.home.glob("*/")):
        try:
            if (record := Record(path)).inputs and seed in (None, record.settings["seed"]):
                records.append(record)
        except InputError:
            continue
    matches = [record for record in records if not any(_changes(run, record))]
    if len(matches) > 1:
        names = ", ".join(f"{match.path} (seed {match.settings['seed']})" for match in matches)
        raise InputError(f"{len(matches)} runs have these settings; choose one with -o: {names}")
    return (matches or records)[-1] if records else None


def _changes(run: Run, record: Record) -> Iterator[str]:
    now = run.settings.resolved()
    saved = record.stated_settings
    free = {*run.experiment.budget, *({"seed", "model_seed"} - run.settings.given)}
    if record.identities is None:  # the first release guessed these
        free |= {"background", "white_level"}
    changed = [key for key in now | saved if key not in free and now.get(key) != saved.get(key)]
    if (recorded := record.identities) is not None:
        keys = run.identities | recorded
        changed += [key for key in keys if not same(run.identities.get(key), recorded.get(key))]
        now = now | run.identities
        saved = saved | recorded
    for key in dict.fromkeys(changed):
        was, has = (brief(each[key]) if key in each else "not set" for each in (saved, now))
        yield f"{key} was {was}, and is now {has}"
    inputs = run.experiment.task.inputs
    described = inputs.describe()
    if len(described) != len(record.inputs):
        yield f"there were {len(record.inputs)} targets, and are now {len(described)}"
    for j, (new, old) in enumerate(zip(described, record.inputs, strict=False)):
        if new["sha256"] != old.sha256 and not inputs.is_copied(j, record.path):
            yield f"{new['name']} differs from the {old.name} that it had"
