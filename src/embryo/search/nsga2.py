"""NSGA-II, by pymoo."""

from functools import cached_property
from typing import Any

import numpy as np

from embryo.search.ask_and_tell import AskAndTell
from embryo.search.objective import BlackBox
from embryo.search.state import State

_BOUND = 10.0  # on every weight, unless the start lies further out


class Nsga2(AskAndTell):
    """Its legacy is the last population, as `points`, and those of them on the `front`."""

    changing = *AskAndTell.changing, "_start", "points", "front"

    def __init__(self, objective: BlackBox, points: np.ndarray, rng: np.random.Generator) -> None:
        super().__init__(objective, rng)
        self._start, self.points, self.front = points, points, points[:0]

    @cached_property
    def _algorithm(self) -> Any:
        from pymoo.algorithms.moo.nsga2 import NSGA2
        from pymoo.core.problem import Problem
        from pymoo.core.termination import NoTermination

        points, bound = self._start, max(_BOUND, float(abs(self._start).max()))
        problem = Problem(n_var=points.shape[1], n_obj=self.objective.goals, xl=-bound, xu=bound)
        algorithm = NSGA2(len(points), points.copy(), eliminate_duplicates=False)
        return algorithm.setup(problem, termination=NoTermination(), seed=self.seed)

    def ask(self) -> np.ndarray:
        self._asked = self._algorithm.ask()
        return self._asked.get("X")

    def tell(self, scores: np.ndarray) -> None:
        self._algorithm.tell(infills=self._asked.set("F", scores))
        self.points, self.front = self._algorithm.pop.get("X"), self._algorithm.opt.get("X")

    def carried_state(self) -> State:
        return {"points": self.points, "front": self.front}
