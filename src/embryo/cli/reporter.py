"""What embryo-optim prints: lines for scripts on standard output, and a bar for people.

A generation's line has its number and the best fitness. A phase ends with `====` and its fitness,
and remarks begin with `#`.
"""

import shlex
import sys
from typing import Self

from embryo.cli.command import announce_compiling, one_line, say
from embryo.interface.result import Result
from embryo.runs.run import Run
from embryo.search.objective import Outcome
from embryo.search.tracker import Progress
from embryo.settings import RunSettings
lazy from embryo.cli.bar import Bar


class Reporter:
    """Prints the header on entry. When both outputs are a terminal, the bar replaces the lines."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._stage = ""
        run.on_phase = self._next_phase
        self._bar: Bar | None = None
        if sys.stderr.isatty():
            self._bar = Bar(run.settings[RunSettings])
        self._lines = not (self._bar and sys.stdout.isatty())

    def __enter__(self) -> Self:
        run = self._run
        run.on_note = lambda note: self._print(f"# {note}")
        resuming = [run.recall.note] if run.recall else []
        for line in run.training.header() + run.experiment.notes + resuming:
            self._print(f"# {line}")
        if self._bar:
            self._bar.start()
        else:
            announce_compiling()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def leave(self) -> None:
        """Save the run and tidy the terminal, as the process is about to end."""
        self._run.save_now()
        self.__exit__()

    def generation(self, progress: Progress) -> None:
        """Show a generation that has just ended."""
        if self._bar:
            self._bar.progress = progress
        if self._lines:
            if progress.stage != self._stage:
                self._print(f"# stage: {progress.stage}")
                self._stage = progress.stage
            self._print(str(progress.generation), f"{progress.best.fitness:.9g}")

    def summarise(self, result: Result) -> None:
        """Print what was found, and the commands that could come next."""
        lines = result.report()
        folder = shlex.quote(str(result.folder))
        if self._run.rescued:
            lines.append(
                f"The params files that the experiment held are now in {self._run.rescued}"
            )
        if result.stop == "interrupted":
            lines.append(f"Go on: embryo-optim -o {folder} --resume")
        lines.append(f"Results: {result.folder} (see best.png)")
        lines.append(f"View: embryo-view {folder} (with no display, add --export growth.gif)")
        for line in lines:
            self._print(f"# {line}")
            if self._bar and self._lines:  # the output is redirected, but someone is watching
                print(one_line(line), file=sys.stderr)
        self._print(f"===={result.fitness:.9g}")

    def _next_phase(self, best: Outcome, heading: str) -> None:
        if self._lines:
            self._print(f"===={best.fitness:.9g}")
            self._print(heading)

    def _print(self, *fields: str) -> None:
        """Print a line, and stop the run if nothing reads the output any more."""
        if not say(*fields):
            self._run.clock.interrupt()
