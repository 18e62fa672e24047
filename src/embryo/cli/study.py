"""embryo-optim with many runs."""

import argparse
import shlex
import sys

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

from embryo.cli.command import FAILED, say
from embryo.cli.signals import catching_signals
from embryo.errors import InputError
from embryo.formats.embryo_yaml import parse_sweep
from embryo.settings.values import Entries
from embryo.studies.jobs import Ending
from embryo.studies.study import Study


def run_study(args: argparse.Namespace, overrides: Entries) -> int:
    sweep = dict(map(parse_sweep, args.sweep))
    if len(sweep) < len(args.sweep) or args.watch:
        raise InputError("--watch is for a single run" if args.watch else "a key is swept twice")
    sources = args.pictures, args.path, args.config, overrides
    replicates = 1 if args.replicates is None else args.replicates
    study = Study(*sources, sweep, replicates, args.output, args.resume, args.g)
    total, endings = len(study.jobs) + len(study.done), list[Ending]()
    columns = BarColumn(20), MofNCompleteColumn(), "{task.description}", TimeElapsedColumn()
    shared = sys.stdout.isatty()  # then the bar has to make way for the lines
    bar = Progress(
        *columns, TimeRemainingColumn(), console=Console(stderr=True), transient=True,
        disable=not sys.stderr.isatty(), redirect_stdout=shared,
    )  # fmt: skip

    def stop() -> None:
        raise KeyboardInterrupt

    with (
        catching_signals(stop, bar.stop) as caught,
        study.running(args.threads, args.scheduler) as runs,
    ):
        say(f"# {total} runs in {study.folder}, of which {len(study.done)} are done already")
        say("# run", "fitness", "error", "solved", "seconds")
        try:
            with bar:
                task = bar.add_task("runs", total=total)
                for ending in runs:
                    endings.append(ending)
                    _tell(ending)
                    bar.update(task, advance=1, description=f"runs: {_tally(endings)}")
        except KeyboardInterrupt:
            say("# Interrupted. The same command with --resume does what is missing.")
            return 128 + caught[0]
    say(f"# {total} runs: {_tally(endings)}")
    say(f"# Report: embryo-report {shlex.quote(str(study.folder))} -o report.html")
    return FAILED if any(ending.failure for ending in endings) else 0


def _tell(ending: Ending) -> None:
    if ending.note:
        say(f"# {ending.folder}: {ending.note}")
    if found := ending.summary:
        solved = {True: "yes", False: "no", None: "-"}[found.solved]
        say(
            str(ending.folder),
            f"{found.fitness:.6g}",
            f"{found.error:.6g}",
            solved,
            f"{found.seconds:.1f}",
        )
    else:
        say(f"# {ending.folder} FAILED: {ending.failure}")


def _tally(endings: list[Ending]) -> str:
    solved = [ending.summary.solved for ending in endings if ending.summary]
    judged = f"{solved.count(True)} solved, " * (set(solved) != {None})
    return f"{len(solved)} finished, {judged}{len(endings) - len(solved)} failed"
