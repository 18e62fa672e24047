"""MAP-Elites (Mouret and Clune, 2015): keep the best genome of each niche, as a stepping stone.

A *niche* is a kind of solution, numbered by the objective. The way to a good solution often leads
through worse ones of another kind.
"""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from embryo.search.cmaes import CmaEs
from embryo.search.cmaes_settings import CmaesSettings
from embryo.search.objective import BlackBox
from embryo.search.optimiser import Attempt
from embryo.search.state import Stateful

NO_NICHE = -1
_MEAN_RANK = 30  # of a picked elite: lower favours the best ones, and higher explores more niches


class NicheObjective(BlackBox):
    """An objective that also says which niche each point falls in."""

    @abstractmethod
    def describe(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The scores (point, goal), and each point's niche or `NO_NICHE`."""

    def score(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.describe(points)[0]


class Archive(Stateful):
    """The best genome of each niche, best first."""

    changing = "_niches", "_scores", "_genomes"

    def __init__(self, size: int) -> None:
        self._niches = np.empty(0)
        self._scores = np.empty(0)
        self._genomes = np.empty((0, size))

    def add(self, genomes: np.ndarray, scores: np.ndarray, niches: np.ndarray) -> None:
        """Offer genomes (count, size), with their scores (count,) and niches (count,)."""
        placed = niches != NO_NICHE
        niches = np.append(niches[placed], self._niches)
        scores = np.append(scores[placed], self._scores)
        order = scores.argsort(kind="stable")  # a newcomer wins a tie, and so drifts over plateaus
        _, first_of_each_niche = np.unique(niches[order], return_index=True)
        kept = order[np.sort(first_of_each_niche)]
        self._niches = niches[kept]
        self._scores = scores[kept]
        self._genomes = np.vstack([genomes[placed], self._genomes])[kept]
        self._genomes.flags.writeable = False  # so that saving it needs no copy

    def pick(self, rng: np.random.Generator) -> np.ndarray:
        """A random genome of the archive, favouring the better ones. Zeros if it is empty."""
        rank = int(rng.exponential(_MEAN_RANK))
        count, size = self._genomes.shape
        return self._genomes[rank % count].copy() if count else np.zeros(size)


class Emitter(CmaEs):
    """A run of CMA-ES that offers every genome that it tries to one of several archives.

    Genomes go to `archives[chosen]`. The emitter holds the other archives too, so that they are
    saved: a checkpoint has a snapshot of only the last optimiser.
    """

    changing = *CmaEs.changing, "_archives"

    def __init__(
        self,
        attempt: Attempt[NicheObjective],
        steps: ArrayLike,
        population: int,
        settings: CmaesSettings,
        rng: np.random.Generator,
        archives: list[Archive],
        chosen: int,
    ) -> None:
        super().__init__(attempt, steps, population, settings, rng)
        self._archives = archives
        self._chosen = chosen

    def _score(self, points: np.ndarray) -> np.ndarray:
        objective = self.objective
        assert isinstance(objective, NicheObjective)
        scores, niches = objective.describe(points)
        archive = self._archives[self._chosen]
        archive.add(objective.genome(points), objective.combined(scores), niches)
        return scores
