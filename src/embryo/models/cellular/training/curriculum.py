"""The size curriculum of `stages: growing`: a genome is searched on ever larger grids.

A development on a small grid is cheap, and what it teaches mostly holds on a slightly larger one.
"""

from dataclasses import dataclass

import numpy as np

from embryo.models.cellular.evaluation.problem import Problem
from embryo.search.objective import Outcome

_CLEARLY_WORSE = 1.3  # times a rival's score; a closer one may still overtake it on a larger grid
_CLOSE_ENOUGH = 2  # times the error of a solved picture; a start this good is never dropped


@dataclass(frozen=True)
class Curriculum:
    """Sizes in geometric progression.

    Attributes:
        smallest: the first grid's longer side, which must still show the picture's shapes.
        ratio: roughly, each side divided by the previous side. A lower ratio keeps more of what was
            learnt, and takes more attempts.
    """

    smallest: int
    ratio: float

    def sides(self, problem: Problem) -> list[int]:
        """The grids' longer sides, rising to the largest that the problem asks for."""
        largest = problem.sides[-1]
        config = problem.automaton.config
        if problem.automaton.tiling:  # a frozen grid has one size
            return [largest]
        smallest = min(self.smallest, largest)
        enlargements = round(np.log(largest / smallest) / np.log(self.ratio))
        shortfalls = largest - np.geomspace(largest, smallest, enlargements + 1)
        # An alternating signal meets the corners in the same way only on sides that differ by
        # whole periods.
        period = config.targets if config.signal == "alternation" else 1
        sides = {largest - period * round(shortfall / period) for shortfall in shortfalls}
        return sorted(side for side in sides if side > 0)


EVOLUTION_CURRICULUM = Curriculum(smallest=8, ratio=1.41)  # each grid has twice the cells
CORE_CURRICULUM = Curriculum(smallest=12, ratio=1.41)
DESCENT_CURRICULUM = Curriculum(smallest=12, ratio=1.05)


class BestScores:
    """The best score seen at each size, by which to drop a poor start before it gets costly."""

    def __init__(self, problem: Problem) -> None:
        self._by_side: dict[int, float] = {}
        self._close_enough = _CLOSE_ENOUGH * (problem.limits + problem.least_errors).max()

    def add(self, side: int, score: float) -> None:
        self._by_side[side] = min(self._by_side.get(side, score), score)

    def outclass(self, side: int, score: float, best: Outcome | None = None) -> bool:
        """Whether an earlier start did clearly better at this size, or `best` does at full size.

        A score that is close to solving the pictures is never outclassed.
        """
        rival = min(self._by_side[side], best.fitness if best else np.inf)
        return score > max(_CLEARLY_WORSE * rival, self._close_enough)
