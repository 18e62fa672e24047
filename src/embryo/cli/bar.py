"""The progress bar, on standard error."""

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from embryo.compiled.compiler import compilations
from embryo.search.tracker import Progress
from embryo.settings import RunSettings


class Bar(Live):
    """Shows the stage, the best errors and the time left, and says when kernels are compiling."""

    def __init__(self, plan: RunSettings) -> None:
        self.progress: Progress | None = None
        self._plan = plan
        super().__init__(
            console=Console(stderr=True),
            transient=True,
            refresh_per_second=8,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def get_renderable(self) -> Table:
        share, text = self._describe(self.progress) if self.progress else (0, "starting")
        if compilations.depth:
            text = "compiling the kernels (first run only)"
        row = Table.grid(padding=(0, 1))
        row.add_row(ProgressBar(1, share, width=12, pulse=not share), Text(text))
        return row

    def _describe(self, progress: Progress) -> tuple[float, str]:
        plan, errors, seconds = self._plan, progress.best.errors, progress.seconds
        used = progress.evaluations, progress.generation, seconds
        budgets = plan.evaluations, plan.generations, plan.time_limit
        share = max((n / most for n, most in zip(used, budgets, strict=True) if most), default=0)
        clock = f"{seconds:.0f} s, stops by itself"
        if share:
            clock = f"{max(seconds / share - seconds, 0):.0f} s left"
        best = " ".join(f"{error:.2g}" for error in errors)
        if len(errors) > 4:
            best = f"{errors.min():.2g} to {errors.max():.2g}"
        return share, f"{progress.stage} | best error {best} | {clock}"
