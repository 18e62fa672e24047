"""NSGA-II (Deb et al., 2002), by pymoo: evolution toward several goals at once.

It looks for the *Pareto front*: the points that no other point beats on every goal.
"""

from functools import cached_property
from typing import Any

import numpy as np
lazy from pymoo.algorithms.moo.nsga2 import NSGA2
lazy from pymoo.core.problem import Problem
lazy from pymoo.core.termination import NoTermination

from embryo.search.ask_and_tell import AskAndTell
from embryo.search.objective import BlackBox
from embryo.search.state import State

# The bound on each weight's magnitude, unless the first population has a larger weight. NSGA-II
# scales its mutations by the bounds: wider ones allow stronger weights, but a coarser search.
_BOUND = 10.0


class Nsga2(AskAndTell):
    """One run of NSGA-II from a first population. `carried_state` returns both attributes.

    Attributes:
        points: the present population, as (point, size).
        front: those of them that are on the Pareto front.
    """

    changing = *AskAndTell.changing, "_start", "points", "front"

    def __init__(self, objective: BlackBox, points: np.ndarray, rng: np.random.Generator) -> None:
        super().__init__(objective, rng)
        self._start = points
        self.points = points
        self.front = points[:0]

    @cached_property
    def _algorithm(self) -> Any:
        points = self._start
        bound = max(_BOUND, float(abs(points).max()))
        problem = Problem(n_var=points.shape[1], n_obj=self.objective.goals, xl=-bound, xu=bound)
        algorithm = NSGA2(len(points), points.copy(), eliminate_duplicates=False)
        return algorithm.setup(problem, termination=NoTermination(), seed=self.seed)

    def ask(self) -> np.ndarray:
        self._asked = self._algorithm.ask()
        return self._asked.get("X")

    def tell(self, scores: np.ndarray) -> None:
        self._algorithm.tell(infills=self._asked.set("F", scores))
        self.points = self._algorithm.pop.get("X")
        self.front = self._algorithm.opt.get("X")

    def carried_state(self) -> State:
        return {"points": self.points, "front": self.front}
