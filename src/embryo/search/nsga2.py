"""NSGA-II, by pymoo."""

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.core.termination import NoTermination

_BOUND = 10.0  # on every weight, unless the start lies further out


class Nsga2:
    """Ask for points, and tell their scores (point, objective)."""

    def __init__(self, points: np.ndarray, objectives: int, rng: np.random.Generator) -> None:
        bound = max(_BOUND, float(abs(points).max()))
        problem = Problem(n_var=points.shape[1], n_obj=objectives, xl=-bound, xu=bound)
        self._algorithm = NSGA2(len(points), points, eliminate_duplicates=False)
        self._algorithm.setup(problem, termination=NoTermination(), seed=int(rng.integers(1 << 62)))

    def ask(self) -> np.ndarray:
        self._asked = self._algorithm.ask()
        return self._asked.get("X")

    def tell(self, scores: np.ndarray) -> None:
        self._algorithm.tell(infills=self._asked.set("F", scores))

    @property
    def points(self) -> np.ndarray:
        return self._algorithm.pop.get("X")

    @property
    def front(self) -> np.ndarray:
        return self._algorithm.opt.get("X")
