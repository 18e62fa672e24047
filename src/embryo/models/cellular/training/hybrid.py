"""`--search hybrid`: gradients first, and evolution where they have got stuck."""

from functools import cached_property

from embryo.models.cellular.training.evolution import EvolutionSchedule
from embryo.models.cellular.training.gradient import GradientSchedule


class HybridSchedule(GradientSchedule):
    """Descent sees a fixed number of steps. CMA-ES sees the fitness itself, settling included."""

    def refine(self) -> None:
        best = self.tracker.best
        if best and best.provenance != "constructed":
            self._evolution.refine()

    @cached_property
    def _evolution(self) -> EvolutionSchedule:
        return EvolutionSchedule(self.problem, self.settings, self.tracker)
