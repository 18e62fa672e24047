"""embryo-optim: runs one search, or a study of many."""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from embryo.cli.command import BROKEN_PIPE, Parser, run_command, status_after
from embryo.errors import InputError
from embryo.viewer.display import NO_DISPLAY, has_display
lazy from embryo.cli.reporter import Reporter
lazy from embryo.cli.signals import catching_signals
lazy from embryo.cli.study import run_study
lazy from embryo.formats.embryo_yaml import parse_assignment
lazy from embryo.runs.experiment import experiments_in, load_experiment
lazy from embryo.runs.record import SETTINGS, STUDY, Record
lazy from embryo.runs.resuming import resumed
lazy from embryo.runs.run import Run
lazy from embryo.settings.values import Entries, Entry

_EXAMPLES = """examples:
  embryo-optim flag.png -o runs/flag
  embryo-optim flag.png --search cmaes --time-limit 60
  embryo-optim flag.png --set sizes=[16,40]
  embryo-optim -c cmaes.conf -p experiment/ -s 1
  embryo-optim -o runs/flag --resume --time-limit 120
  embryo-optim flag.png --replicates 8 --sweep hidden=8,16 -o runs/sizes
  embryo-optim photo.jpg --model epigenetic
  embryo-optim --model poet --set data=demo
"""
_FLAGS_THAT_ARE_KEYS = "model", "seed", "search", "evaluations", "time_limit", "resize", "watch"
_WINDOW_NICENESS = 10  # added to the search's niceness, so that the search has priority


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(
        prog="embryo-optim",
        description="Find a genome that grows the pictures, or the weights of a network.",
        epilog=_EXAMPLES,
    )
    add = parser.add_argument
    add("pictures", nargs="*", type=Path, metavar="PICTURE", help="the targets")
    add("-p", "--path", type=Path, metavar="DIR", help="a folder with embryo.yaml or embryo.conf")
    add("-c", "--config", type=Path, metavar="FILE", help="CMA-ES settings (cmaes.conf)")
    add("-o", "--output", type=Path, metavar="DIR", help="the run folder (default: new, in runs/)")
    add("-s", "--seed", help="any integer (default: a fresh one, which is recorded)")
    add("-g", action="store_true", help="keep each generation's best genome as best.params.N")
    add("--model", metavar="NAME", help="cellular (default), epigenetic or poet")
    searches = "hybrid (default), gradient, cmaes (default with -c), pareto; genes, sections"
    add("--search", metavar="NAME", help=searches)
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="any embryo.yaml key")
    add("--evaluations", metavar="N", help="a budget of evaluations")
    add("--time-limit", metavar="S", help="a budget of seconds")
    add("--resize", metavar="N", help="scale the targets to N pixels on their longer side")
    add("--threads", type=int, metavar="N", help="cores to use (default: all available)")
    add("--watch", action="store_const", const=True, help="show the best so far in a window")
    add("--resume", action="store_true", help="continue a run or study, or extend its budget")
    add("--replicates", metavar="N", help="N runs, with seeds SEED, SEED+1, ...")
    add("--sweep", action="append", default=[], metavar="KEY=A,B", help="runs for each value")
    add("--scheduler", metavar="ADDRESS", help="do the runs on this Dask cluster")
    return run_command(parser, _optimize, argv)


def _optimize(args: argparse.Namespace) -> int:
    overrides: Entries = {}
    for assignment in args.set:
        overrides |= parse_assignment(assignment)
    for key in _FLAGS_THAT_ARE_KEYS:
        if (value := getattr(args, key)) is not None:
            overrides[key] = Entry(value, f"--{key.replace('_', '-')}")
    if args.replicates is not None or args.sweep or args.scheduler or experiments_in(args.path):
        return run_study(args, overrides)
    return _run_once(args, overrides)


def _run_once(args: argparse.Namespace, overrides: Entries) -> int:
    path = args.path
    output = args.output
    if output and os.path.exists(output / STUDY):
        raise InputError("holds a study; to resume it, repeat its command with --resume", output)
    if args.resume and output and not (args.pictures or path):
        if Record(output).exists:
            path = output / SETTINGS  # a run folder is an experiment too
        elif overrides.keys().isdisjoint(["targets", "data"]):
            raise InputError("holds no run to resume", output)
    experiment = load_experiment(args.pictures, path, args.config, overrides)
    if args.watch and not has_display():
        raise InputError(f"--watch: {NO_DISPLAY}")

    # The first use of these loads Numba, so bad input has been refused above.
    if args.resume:
        experiment, output = resumed(experiment, output)
    run = Run(experiment, args.threads)
    reporter = Reporter(run)
    with catching_signals(run.clock.interrupt, reporter.leave) as caught:
        try:
            folder = run.open(output, keep_generations=args.g, resume=args.resume)
            if run.settings.get("watch") and has_display():
                _watch(folder)
            with reporter:
                result = run.search(reporter.generation, publishing=not args.output)
        except KeyboardInterrupt:  # before there was anything new to save
            return _interrupted_status(caught)
        reporter.summarise(result)
    return _interrupted_status(caught) if result.stop == "interrupted" else 0


def _interrupted_status(signals: list[int]) -> int:
    """The exit status of an interrupted run. Without a signal, the cause was a broken pipe."""
    return status_after(signals[0]) if signals else BROKEN_PIPE


def _watch(folder: Path) -> None:
    """Open the window in a process of its own, which has a low priority and outlives the search."""
    command = [sys.executable, "-m", "embryo.cli.view", "--follow", str(folder.absolute())]
    viewer = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    if hasattr(os, "setpriority"):
        niceness = os.getpriority(os.PRIO_PROCESS, 0) + _WINDOW_NICENESS
        os.setpriority(os.PRIO_PROCESS, viewer.pid, niceness)
