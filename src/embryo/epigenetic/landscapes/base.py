"""What the searches for genes know of their goal."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from embryo.epigenetic.body import Body
from embryo.epigenetic.kernels.events import NONE, new_draft
from embryo.objective import Objective, Outcome
from embryo.settings.epigenetic import Anatomy
from embryo.stateful import Log, State
from embryo.workers import Workers


class Habits(NamedTuple):
    """How a landscape is best searched, where the user does not say."""

    genes: int
    candidates: int  # for each chain of a generation
    chains: int  # independent climbs in a generation
    keep: int  # how many of their winners may become genes
    batch: int  # candidates that a chain draws at a time
    exploring: float  # the share of a climb that goes to random candidates
    sizes: tuple[float, float]  # the least and the most semi-axis
    modesty: float  # 1 spreads sizes evenly over their logarithm; more favours small ones
    elongation: float  # the spread of the logarithm of a semi-axis about an event's size
    boldness: float  # above 1, many random values lie at the ends of their range
    kinds: tuple[float, float, float]  # the shares of proliferation, apoptosis and swap


class Standing(Outcome):
    """Genes, and their score as the landscape has kept it."""

    def __init__(self, model: Anatomy, genes: np.ndarray, score: float, sharpness: float) -> None:
        self.model, self.genome, self.fitness, self._sharpness = model, genes, score, sharpness
        self.errors = self.scores = np.array([score])

    @property
    def sound(self) -> bool:
        return self._sharpness > 0

    @property
    def sharpness(self) -> float:
        return self._sharpness


class Landscape(Objective):
    """A body whose genes are frozen a stage at a time, and what further events would gain it.

    Attributes:
        score: the frozen body's.
        lowest: the least value that a cell may have. The most is 1.
    """

    verify_below, lowest = 1.0, -1.0
    habits: Habits
    score: float

    def __init__(self, anatomy: Anatomy, workers: Workers) -> None:
        self.body, self.workers = Body(anatomy), workers
        self.genes = Log(self.body.columns)
        self._drafts = [new_draft(self.body.tissue.alive.size) for _ in range(workers.count)]
        self._mapped = np.flatnonzero(self.body.tissue.parameters != NONE)

    @property
    def model(self) -> Anatomy:
        return self.body.anatomy

    def gains(self, sections: list[np.ndarray]) -> np.ndarray:
        """By how much each section of events would lower the score."""
        gains = np.empty(len(sections))

        def work(worker: int, job: int) -> None:
            gains[job] = self.gain(sections[job], worker)

        self.workers.run(work, len(sections))
        return gains

    @abstractmethod
    def gain(self, events: np.ndarray, worker: int = 0) -> float:
        """By how much these events would lower the score."""

    def begin_contest(self, rng: np.random.Generator) -> None:
        """Each chain's champion is again to do nothing."""

    @abstractmethod
    def contest(self, candidates: np.ndarray) -> np.ndarray:
        """The gains of single events (chain, candidate, column), whose values it may improve.

        For one that does not beat its chain's best so far, any lower number will do.
        """

    def centres(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Places worth trying, as (count, 2)."""
        sites = self._mapped[rng.integers(len(self._mapped), size=count)]
        return np.column_stack(np.divmod(sites, self.body.width)[::-1])

    def freeze(self, genes: np.ndarray, gain: float) -> None:
        """Take a stage with these genes, which gain so much."""
        events = self.body.events_of(genes)
        self._expect(events)
        self.body.undergo(events)
        self.genes.extend(genes)
        self.score -= gain

    @abstractmethod
    def _expect(self, events: np.ndarray) -> None:
        """The body is about to undergo these events."""

    def verify(self, genome: np.ndarray, earlier: Outcome | None) -> Outcome:
        """`genome` is the frozen genes, and perhaps one more section."""
        section = genome[len(self.genes.rows) :]
        score = self.score - (self.gain(self.body.events_of(section)) if len(section) else 0)
        return Standing(self.model, genome, score, self._sharpness(score))

    def _sharpness(self, score: float) -> float:
        return 0.0

    def state(self) -> State:
        return {"genes": self.genes.rows, "score": self.score}

    def restore(self, state: State) -> None:
        genes = state["genes"]
        for section in np.split(genes, np.flatnonzero(np.diff(genes[:, 0])) + 1):
            if len(section):
                self.freeze(section, 0)
        self.score = state["score"]
