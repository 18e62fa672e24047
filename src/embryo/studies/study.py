"""Plans a study, and hands its runs to processes or to a cluster.

A *sweep* lists values for some settings. Each combination of them, for each experiment, is a
*group*. A group is run once for each seed; those runs are its *replicates*. A run's folder is
`<study>/<group>/seed-<seed>`.
"""

import contextlib
import itertools
import os
import re
import secrets
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec

from embryo.errors import InputError
from embryo.formats.files import write_json, writing
from embryo.formats.locks import lock
from embryo.runs.experiment import Experiment, experiments_in, load_experiment
from embryo.runs.folder import new_folder
from embryo.runs.genomes import read_genomes
from embryo.runs.record import FORMAT, STUDY, Record
from embryo.runs.resuming import resumed
from embryo.runs.run import Run, count_threads
from embryo.settings.values import Entries, Entry, convert, int_range
from embryo.studies import cluster, processes
from embryo.studies.jobs import Job, JobResult
from embryo.studies.roster import Roster, read_roster

MAX_RUNS = 100_000  # all are planned in memory, so a mistyped sweep is better refused
_LONGEST_VALUE = 60  # characters of a swept value in a folder's name, which file systems limit


class Study:
    """The plan of a study. It checks every run before it writes anything.

    Args:
        pictures, folder, config, overrides: As for `load_experiment`. `folder` may also hold
            several experiments.
        sweep: For each setting to vary, its values.
        replicates: How many seeds each group gets.
        output: The study's folder. By default, a new one under runs/.
        resume: Do only what an earlier call has left undone.
        keep_generations: Also save each generation's best genome.

    Attributes:
        jobs: The runs that are still to do. Their folders are relative to the study's.
        done: Those that an earlier call has finished.
    """

    def __init__(
        self,
        pictures: Sequence[Any],
        folder: Path | None,
        config: Path | None,
        overrides: Entries,
        sweep: dict[str, list[Entry]],
        replicates: int | str,
        output: Path | None,
        resume: bool,
        keep_generations: bool = False,
    ) -> None:
        replicates = convert(
            "replicates", Entry(replicates), Annotated[int, int_range(1, MAX_RUNS)]
        )
        _check_sweep(folder, sweep, replicates)
        groups: dict[str, Experiment] = {}
        for name, source, swept in _groups(folder, sweep):
            if name in groups:
                raise InputError(f"the sweep has {name} twice")
            groups[name] = load_experiment(pictures, source, config, overrides | swept)
            Run(groups[name], threads=1)  # refuses what its model cannot do

        if folder and experiments_in(folder):
            self._home = folder / "runs"
        else:
            self._home = next(iter(groups.values())).home
        first_seed = _given_seed(groups)
        self._output = output
        if resume and not output:
            self._output = self._find_folder(list(groups), first_seed)
        earlier = self._earlier_roster(resume)
        if first_seed is None:
            # 31 bits leave room to count up within the 32 bits of a `model_seed`.
            first_seed = earlier.first_seed if earlier else secrets.randbits(31)

        self.jobs: list[Job] = []
        self.done: list[JobResult] = []
        runs = set(earlier.runs if earlier else ())
        # Seed by seed, so that an interrupted study has about as many runs of each group.
        for seed in range(first_seed, first_seed + replicates):
            for name, group in groups.items():
                job = Job(Path(name, f"seed-{seed}"), group.with_seed(seed), keep_generations)
                runs.add(job.folder.as_posix())
                self._plan(job)
        self._roster = Roster(FORMAT, first_seed, list(groups), sorted(runs))

    @property
    def folder(self) -> Path:
        """The study's folder. If the user named none, the first call makes one."""
        self._output = self._output or new_folder(self._home, "study-")
        return self._output

    @contextlib.contextmanager
    def running(self, threads: int | None, scheduler: str | None) -> Iterator[Iterator[JobResult]]:
        """Lock the folder, and give an iterator that does the runs and yields their results.

        Leaving the context stops the runs that are under way. Those on this machine are saved.
        """
        cores = count_threads(threads)
        with contextlib.ExitStack() as stack:
            client = stack.enter_context(cluster.connect(scheduler)) if scheduler else None
            with writing(self._output or self._home):
                stack.callback(lock(self.folder).release)
            write_json(self.folder / STUDY, msgspec.to_builtins(self._roster))
            jobs = [job._replace(folder=self.folder / job.folder) for job in self.jobs]
            if client:
                results = cluster.run(jobs, client, threads or 1)
            else:
                results = processes.run(jobs, cores)
            stack.callback(results.close)
            yield itertools.chain(self.done, results)

    def _plan(self, job: Job) -> None:
        """Add the job to `jobs`, or to `done` if its folder holds the finished run."""
        record = Record(self._output / job.folder) if self._output else None
        if record and record.exists:
            experiment, _ = resumed(job.experiment, record.path)
            if _is_done(record, experiment):
                self.done.append(JobResult(record.path, record.summary))
                return
            job = job._replace(experiment=experiment)
        self.jobs.append(job)

    def _earlier_roster(self, resume: bool) -> Roster | None:
        """The roster of the study in the output folder, or None if there is no such study.

        A folder that holds a single run is refused, and so is a study unless `resume` is true.
        """
        output = self._output
        if not output:
            return None
        if os.path.exists(output / STUDY):
            if not resume:
                cause = "already holds a study; choose another folder, or add --resume"
                raise InputError(cause, output)
            return read_roster(output)
        if Record(output).exists:
            raise InputError("holds a single run, not a study; choose another folder", output)
        return None

    def _find_folder(self, groups: list[str], first_seed: int | None) -> Path | None:
        """The one study under runs/ with these groups, and with this seed if one is given."""
        found = []
        for file in sorted(self._home.glob(f"*/{STUDY}")):
            roster = read_roster(file.parent)
            if roster.groups == groups and first_seed in (None, roster.first_seed):
                found.append(file.parent)
        if len(found) > 1:
            names = ", ".join(map(str, found))
            raise InputError(f"{len(found)} studies match; choose one with -o: {names}")
        return found[0] if found else None


def _check_sweep(folder: Path | None, sweep: dict[str, list[Entry]], replicates: int) -> None:
    count = replicates * max(len(experiments_in(folder)), 1)
    for key, values in sweep.items():
        if not values:
            raise InputError(f"the sweep of {key} has no values")
        if key == "seed":
            raise InputError("use --replicates for seeds")
        count *= len(values)
    if count > MAX_RUNS:
        raise InputError(f"the study is over the limit of {MAX_RUNS:,} runs")


def _groups(
    folder: Path | None, sweep: dict[str, list[Entry]]
) -> Iterator[tuple[str, Path | None, Entries]]:
    """Each group's folder name, the folder of its experiment, and its values from the sweep."""
    sources: dict[str, Path | None] = {inner.name: inner for inner in experiments_in(folder)}
    for prefix, source in (sources or {"": folder}).items():
        for values in itertools.product(*sweep.values()):
            swept = dict(zip(sweep, values, strict=True))
            name = ",".join(f"{key}={_as_name(entry.value)}" for key, entry in swept.items())
            yield Path(prefix, name).as_posix(), source, swept


def _as_name(value: object) -> str:
    """A setting's value, fit for a folder's name."""
    return re.sub(r"[^\w.+-]+", "_", str(value)).strip("_")[-_LONGEST_VALUE:]


def _given_seed(groups: dict[str, Experiment]) -> int | None:
    """The seed of the first group for which the user gave one."""
    for group in groups.values():
        if "seed" in group.settings.given:
            return group.settings.get("seed")
    return None


def _is_done(record: Record, experiment: Experiment) -> bool:
    """Whether the run has finished under this budget. False if one of its files is damaged."""
    try:
        budget = experiment.budget
        same_budget = all(record.settings.get(key) == limit for key, limit in budget.items())
        saved = read_genomes(record.path, experiment.model)
        intact = all(name in saved and saved[name].config for name in record.genome_files)
        return same_budget and intact and record.finished
    except InputError:
        return False
