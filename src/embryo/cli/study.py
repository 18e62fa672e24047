"""embryo-optim with many runs: does a study, and prints a line for each run as it ends."""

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

from embryo.cli.command import FAILED, say, status_after
from embryo.cli.signals import catching_signals
from embryo.errors import InputError
from embryo.formats.embryo_yaml import parse_sweep
from embryo.settings.values import Entries
from embryo.studies.jobs import JobResult
from embryo.studies.study import Study


def run_study(args: argparse.Namespace, overrides: Entries) -> int:
    """Do the study that the arguments describe, and return the exit status."""
    study = _plan(args, overrides)
    total = len(study.jobs) + len(study.done)
    results: list[JobResult] = []
    bar = _progress_bar()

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
                for result in runs:
                    results.append(result)
                    _print_result(result)
                    bar.update(task, advance=1, description=f"runs: {_totals(results)}")
        except KeyboardInterrupt:
            say("# Interrupted. The same command with --resume does what is missing.")
            return status_after(caught[0])
    say(f"# {total} runs: {_totals(results)}")
    say(f"# Report: embryo-report {shlex.quote(str(study.folder))} -o report.html")
    return FAILED if any(result.failure for result in results) else 0


def _plan(args: argparse.Namespace, overrides: Entries) -> Study:
    sweep = dict(map(parse_sweep, args.sweep))
    if args.watch:
        raise InputError("--watch is for a single run")
    if len(sweep) < len(args.sweep):
        raise InputError("a key is swept twice")
    return Study(
        pictures=args.pictures,
        folder=args.path,
        config=args.config,
        overrides=overrides,
        sweep=sweep,
        replicates=1 if args.replicates is None else args.replicates,
        output=args.output,
        resume=args.resume,
        keep_generations=args.g,
    )


def _progress_bar() -> Progress:
    """A bar on standard error. It is shown only if that is a terminal."""
    return Progress(
        BarColumn(20),
        MofNCompleteColumn(),
        "{task.description}",
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
        redirect_stdout=sys.stdout.isatty(),  # then the bar has to make way for the lines
    )


def _print_result(result: JobResult) -> None:
    if result.note:
        say(f"# {result.folder}: {result.note}")
    summary = result.summary
    if not summary:
        say(f"# {result.folder} FAILED: {result.failure}")
        return
    solved = {True: "yes", False: "no", None: "-"}[summary.solved]
    say(
        str(result.folder),
        f"{summary.fitness:.6g}",
        f"{summary.error:.6g}",
        solved,
        f"{summary.seconds:.1f}",
    )


def _totals(results: list[JobResult]) -> str:
    """Such as "3 finished, 2 solved, 1 failed"."""
    solved = [result.summary.solved for result in results if result.summary]
    parts = [f"{len(solved)} finished"]
    if set(solved) != {None}:  # None means that there is no picture to solve
        parts.append(f"{solved.count(True)} solved")
    parts.append(f"{len(results) - len(solved)} failed")
    return ", ".join(parts)
