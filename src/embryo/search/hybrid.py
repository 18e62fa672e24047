"""`--search hybrid`: gradients first, and evolution where they have got stuck."""

from functools import cached_property

from embryo.search.evolution import Evolution
from embryo.search.gradient import Gradient


class Hybrid(Gradient):
    """Descent sees a fixed number of steps. CMA-ES sees the fitness itself, settling included."""

    def refine(self) -> None:
        best = self.tracker.best
        if best and best.provenance != "constructed":
            self._evolution.refine()

    @cached_property
    def _evolution(self) -> Evolution:
        return Evolution(self.problem, self.settings, self.tracker)
