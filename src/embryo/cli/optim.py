"""embryo-optim"""

import argparse
import contextlib
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from embryo.cli.command import Parser, run_command

_EXAMPLES = """examples:
  embryo-optim flag.png -o runs/flag
  embryo-optim flag.png --set stages=growing --time-limit 60
  embryo-optim -c cmaes.conf -p experiment/ -s 1
"""
_FLAGS_THAT_ARE_KEYS = "seed", "search", "evaluations", "time_limit", "resize"


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(
        prog="embryo-optim",
        description="Evolve a network that, run in every cell, grows the pictures.",
        epilog=_EXAMPLES,
    )
    add = parser.add_argument
    add("pictures", nargs="*", type=Path, metavar="PICTURE", help="the targets")
    add("-p", "--path", type=Path, metavar="DIR", help="a folder with embryo.yaml or embryo.conf")
    add("-c", "--config", type=Path, metavar="FILE", help="CMA-ES settings (cmaes.conf)")
    add("-o", "--output", type=Path, metavar="DIR", help="the run folder (default: new, in runs/)")
    add("-s", "--seed", help="any integer (default: a fresh one, which is recorded)")
    add("-g", action="store_true", help="keep each generation's best genome as best.params.N")
    add(
        "--search",
        metavar="NAME",
        help="hybrid (default), gradient, cmaes (default with -c) or pareto",
    )
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="any embryo.yaml key")
    add("--evaluations", metavar="N", help="a budget of evaluations")
    add("--time-limit", metavar="S", help="a budget of seconds")
    add("--resize", metavar="N", help="scale the targets to N pixels on their longer side")
    add("--threads", type=int, metavar="N", help="cores to use (default: all available)")
    return run_command(parser, _optimize, argv)


def _optimize(args: argparse.Namespace) -> int:
    from embryo.formats.embryo_yaml import parse_assignment
    from embryo.runs.experiment import load_experiment
    from embryo.settings import Entries, Entry

    overrides: Entries = {}
    for assignment in args.set:
        overrides |= parse_assignment(assignment)
    for key in _FLAGS_THAT_ARE_KEYS:
        if (value := getattr(args, key)) is not None:
            overrides[key] = Entry(value, f"--{key.replace('_', '-')}")
    experiment = load_experiment(args.pictures, args.path, args.config, overrides)

    from embryo.cli.reporter import Reporter
    from embryo.runs.run import Run

    run = Run(experiment, args.threads)
    if run.settings.plan.search == "cmaes":
        _import_cma_lightly()
    with _catching_signals(run.tracker.interrupt) as caught:
        run.open(args.output, args.g)
        with Reporter(run) as reporter:
            result = run.search(reporter.generation)
        reporter.summarise(result)
    if result.stop != "interrupted":
        return 0
    return 128 + (caught[0] if caught else 13)  # 13: SIGPIPE, nobody reads the output


def _import_cma_lightly() -> None:
    """Most of pycma's import time goes to two optional libraries that no search uses."""
    hidden = {
        name: None for name in ("scipy.stats", "matplotlib.pyplot") if name not in sys.modules
    }
    sys.modules.update(hidden)  # type: ignore[arg-type]
    with warnings.catch_warnings(action="ignore"):
        import cma  # noqa: F401
    for name in hidden:
        del sys.modules[name]


@contextlib.contextmanager
def _catching_signals(interrupt: Callable[[], None]) -> Iterator[list[int]]:
    """Turn requests to stop into a call of `interrupt`, so that the best genome gets saved."""
    caught: list[int] = []

    def handle(number: int, frame: object) -> None:
        caught.append(number)
        interrupt()

    names = [name for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    before = {signal.Signals[name]: signal.getsignal(signal.Signals[name]) for name in names}
    for number, handler in before.items():
        if number.name != "SIGHUP" or handler != signal.SIG_IGN:  # nohup
            signal.signal(number, handle)
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
