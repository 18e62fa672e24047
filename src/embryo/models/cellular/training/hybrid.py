"""`search: hybrid`: gradients first, and evolution where they have got stuck."""

from functools import cached_property

from embryo.models.cellular.training.evolution import EvolutionSchedule
from embryo.models.cellular.training.gradient import GradientSchedule


class HybridSchedule(GradientSchedule):
    """Gradient descent, with CMA-ES refining the best learnt genome between restarts.

    Descent sees only a fixed number of steps. CMA-ES sees the fitness itself, which also says
    whether and when the embryo settles.
    """

    def refine(self) -> None:
        best = self.tracker.best
        if best and best.provenance != "constructed":
            self._evolution.refine()

    @cached_property
    def _evolution(self) -> EvolutionSchedule:
        return EvolutionSchedule(self.problem, self.settings, self.tracker)
