"""The progress bar, on standard error."""

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from embryo.compiled.compiler import compilations
from embryo.search.tracker import Progress
from embryo.settings import RunSettings

_MOST_ERRORS = 4  # that fit on the line; for more targets, the bar shows the range of the errors


class Bar(Live):
    """Shows the stage, the best errors and the time left, and says when kernels are compiling."""

    def __init__(self, settings: RunSettings) -> None:
        self.progress: Progress | None = None
        self._settings = settings
        super().__init__(
            console=Console(stderr=True),
            transient=True,
            refresh_per_second=8,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def get_renderable(self) -> Table:
        progress = self.progress
        share = 0.0
        text = "starting"
        if progress:
            share = self._share_spent(progress)
            text = _describe(progress, share)
        if compilations.depth:
            text = "compiling the kernels (first run only)"
        bar = ProgressBar(total=1, completed=share, width=12, pulse=not share)
        row = Table.grid(padding=(0, 1))
        row.add_row(bar, Text(text))
        return row

    def _share_spent(self, progress: Progress) -> float:
        """The share spent of whichever budget is nearest to its end. 0 if there is no budget."""
        budgets = [
            (progress.evaluations, self._settings.evaluations),
            (progress.generation, self._settings.generations),
            (progress.seconds, self._settings.time_limit),
        ]
        return max((spent / limit for spent, limit in budgets if limit), default=0)


def _describe(progress: Progress, share_spent: float) -> str:
    seconds = progress.seconds
    if share_spent:
        clock = f"{max(seconds / share_spent - seconds, 0):.0f} s left"
    else:
        clock = f"{seconds:.0f} s, stops by itself"
    errors = progress.best.errors
    if len(errors) > _MOST_ERRORS:
        best = f"{errors.min():.2g} to {errors.max():.2g}"
    else:
        best = " ".join(f"{error:.2g}" for error in errors)
    return f"{progress.stage} | best error {best} | {clock}"
