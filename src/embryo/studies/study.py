"""Many runs: several seeds of several settings."""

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
from embryo.settings.values import Entries, Entry, convert, whole
from embryo.studies import cluster, processes
from embryo.studies.jobs import Ending, Job
from embryo.studies.roster import Roster, read_roster

MAX_RUNS = 100_000


class Study:
    """Checks every run that it plans before it writes anything.

    Attributes:
        jobs: the runs that are still to do.
        done: those that an earlier call has finished.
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
        replicates = convert("replicates", Entry(replicates), Annotated[int, whole(1, MAX_RUNS)])
        groups: dict[str, Experiment] = {}
        for name, source, own in _groups(folder, sweep, replicates):
            if name in groups:
                raise InputError(f"the sweep has {name} twice")
            groups[name] = load_experiment(pictures, source, config, overrides | own)
            Run(groups[name], threads=1)  # refuses what its model cannot do
        homes = [group.home for group in groups.values()]
        self._home = folder / "runs" if folder and experiments_in(folder) else homes[0]
        seeds = [g.settings.get("seed") for g in groups.values() if "seed" in g.settings.given]
        self._output = output or (self._find(list(groups), seeds[:1]) if resume else None)
        earlier = self._earlier(resume)
        first = seeds[0] if seeds else earlier.first_seed if earlier else secrets.randbits(31)
        assert first is not None
        self._roster = Roster(FORMAT, first, list(groups), [])
        self.jobs: list[Job] = []
        self.done: list[Ending] = []
        for k, (name, group) in itertools.product(range(replicates), groups.items()):
            seed = first + k
            self._plan(Job(Path(name, f"seed-{seed}"), group.with_seed(seed), keep_generations))
        self._roster.runs = sorted({*self._roster.runs, *(earlier.runs if earlier else ())})

    @property
    def folder(self) -> Path:
        self._output = self._output or new_folder(self._home, "study-")
        return self._output

    @contextlib.contextmanager
    def running(self, threads: int | None, scheduler: str | None) -> Iterator[Iterator[Ending]]:
        """Gives the runs as they end. Leaving it stops those under way, and saves local ones."""
        cores = count_threads(threads)
        with contextlib.ExitStack() as stack:
            client = stack.enter_context(cluster.connect(scheduler)) if scheduler else None
            with writing(self._output or self._home):
                stack.callback(lock(self.folder).release)
            write_json(self.folder / STUDY, msgspec.to_builtins(self._roster))
            jobs = [job._replace(folder=self.folder / job.folder) for job in self.jobs]
            endings = (
                cluster.run(jobs, client, threads or 1) if client else processes.run(jobs, cores)
            )
            yield itertools.chain(self.done, stack.enter_context(contextlib.closing(endings)))

    def _plan(self, job: Job) -> None:
        self._roster.runs.append(job.folder.as_posix())
        if self._output and (record := Record(self._output / job.folder)).exists:
            job = job._replace(experiment=resumed(job.experiment, record.path)[0])
            budget = job.experiment.budget
            with contextlib.suppress(InputError):  # a damaged result is made again
                same = all(record.settings.get(key) == most for key, most in budget.items())
                saved = read_genomes(record.path, job.experiment.model)
                intact = all(name in saved and saved[name].config for name in record.genome_files)
                if same and intact and record.finished:
                    return self.done.append(Ending(record.path, record.summary))
        return self.jobs.append(job)

    def _earlier(self, resume: bool) -> Roster | None:
        output = self._output
        if output and os.path.exists(output / STUDY):
            if not resume:
                raise InputError(
                    "already holds a study; choose another folder, or add --resume", output
                )
            return read_roster(output)
        if output and Record(output).exists:
            raise InputError("holds a single run, not a study; choose another folder", output)
        return None

    def _find(self, groups: list[str], seeds: list[int | None]) -> Path | None:
        rosters = {
            file.parent: read_roster(file.parent) for file in sorted(self._home.glob(f"*/{STUDY}"))
        }
        found = [
            p for p, r in rosters.items() if r.groups == groups and seeds in ([], [r.first_seed])
        ]
        if len(found) > 1:
            raise InputError(
                f"{len(found)} studies match; choose one with -o: {', '.join(map(str, found))}"
            )
        return found[0] if found else None


def _as_name(value: Any) -> str:
    return re.sub(r"[^\w.+-]+", "_", str(value)).strip("_")[-60:]


def _groups(
    folder: Path | None, sweep: dict[str, list[Entry]], replicates: int
) -> Iterator[tuple[str, Path | None, Entries]]:
    """Each group's folder name, its experiment and its own settings."""
    inner, count = experiments_in(folder), replicates
    for key, values in sweep.items():
        if key == "seed" or not values:
            raise InputError(
                "use --replicates for seeds" if values else f"the sweep of {key} has no values"
            )
        count *= len(values)
    if count * max(len(inner), 1) > MAX_RUNS:
        raise InputError(f"the study is over the limit of {MAX_RUNS:,} runs")
    sources: Sequence[Path | None] = inner or (folder,)
    for source in sources:
        for chosen in itertools.product(*sweep.values()):
            own = dict(zip(sweep, chosen, strict=True))
            words = ",".join(f"{key}={_as_name(entry.value)}" for key, entry in own.items())
            yield Path(source.name if inner and source else "", words).as_posix(), source, own
