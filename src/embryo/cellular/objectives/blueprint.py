"""The read-out of the structure phase's scaffold, fitted to a blueprint."""

import numpy as np
from msgspec.structs import replace

from embryo.cellular.blueprint import Blueprint
from embryo.cellular.clockwork import Clockwork
from embryo.cellular.networks import MLP
from embryo.cellular.objectives.base import Differentiable
from embryo.cellular.objectives.readout import ReadoutFit
from embryo.cellular.problem import Problem
from embryo.cellular.shaper import Shaper
from embryo.cellular.species import Species
from embryo.cellular.structure import StructureVerdict
from embryo.objective import Outcome


class BlueprintFit(Differentiable):
    """To the read-out, the blueprint's masks are the channels of one picture on a static grid."""

    provenance = "constructed"
    verify_below = 0.0
    changing = ("_fit",)

    def __init__(
        self,
        problem: Problem,
        blueprint: Blueprint,
        network: tuple[int, int, int],
        rng: np.random.Generator,
    ) -> None:
        masks = blueprint.masks
        model = replace(problem.species.model, grid="static", targets=1, channels=len(masks))
        species = Species.of(model, MLP(*network))
        assert isinstance(species.network, MLP)
        self._clockwork = Clockwork(problem.species, species.network)
        picture = Problem(species, masks[None].astype(float), workers=problem.workers)
        self._fit = ReadoutFit(picture, rng, self._clockwork.sensed())
        self.problem = problem.of(self._clockwork.species)
        self.size, self.shapes = self._fit.size, self._fit.shapes
        self.random_point = self._fit.random_point

    def slope(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._fit.slope(point)

    def genome(self, point: np.ndarray) -> np.ndarray:
        return self._clockwork.genome(self._fit.genome(point))

    def verify(self, genome: np.ndarray) -> Outcome:
        shaper = Shaper(self.problem.species, workers=self.problem.workers)
        return StructureVerdict(self.problem, genome, shaper)
