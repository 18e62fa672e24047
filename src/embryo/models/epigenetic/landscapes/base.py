"""What the searches for genes know of their goal."""

from abc import abstractmethod
from typing import NamedTuple, Self

import numpy as np

from embryo import fitness
from embryo.models.epigenetic.body import TIMER, Body
from embryo.models.epigenetic.kernels.events import NONE, new_draft
from embryo.models.epigenetic.settings import BodyConfig
from embryo.search.objective import Objective, Outcome
from embryo.search.state import Log, State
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


class ScoredGenes(Outcome):
    """Genes, and their score. A painting that is reproduced also has its `psnr`."""

    def __init__(
        self, config: BodyConfig, genes: np.ndarray, score: float, psnr: float = 0
    ) -> None:
        super().__init__(config, genes, score)
        self._psnr = psnr

    def beats(self, other: Self) -> bool:
        """Genes are added only if they gain, which rounding might hide."""
        if self.fitness >= other.fitness:
            return False
        return not np.array_equal(other.genome[: len(self.genome)], self.genome)

    @property
    def success(self) -> str | None:
        return "reproduced" if self._psnr else None

    def is_final(self, has_budget: bool) -> bool:
        return self._psnr >= fitness.psnr_goal(has_budget)


class Landscape(Objective):
    """A body whose genes are frozen a stage at a time, and what further events would gain it.

    Attributes:
        score: the frozen body's.
        lowest: the least value that a cell may have. The most is 1.
    """

    verify_below, lowest = 1.0, -1.0
    habits: Habits
    score: float
    config: BodyConfig
    changing = "genes", "score"
    not_saved: tuple[str, ...] = ("_drafts",)

    def __init__(self, config: BodyConfig, workers: Workers) -> None:
        self.body, self.workers = Body(config), workers
        self.config = config
        self.genes = Log(self.body.columns)
        self._drafts = [new_draft(self.body.tissue.alive.size) for _ in range(workers.count)]
        self._mapped = np.flatnonzero(self.body.tissue.parameters != NONE)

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

    def verify(self, genome: np.ndarray) -> Outcome:
        """`genome` is the frozen genes, and perhaps one more section."""
        section = genome[len(self.genes.rows) :]
        score = self.score - (self.gain(self.body.events_of(section)) if len(section) else 0)
        return self._scored(genome, score, None if len(section) else self.body)

    @abstractmethod
    def score_of(self, body: Body) -> float:
        """The score of any grown body, worked out from scratch."""

    def judge(self, genes: np.ndarray) -> ScoredGenes:
        """Any genes, scored on a body of their own."""
        body = Body(self.config, genes)
        while not body.finished:
            self.workers.before_job()
            body.step()
        return self._scored(body.genes, self.score_of(body), body)

    def _scored(self, genes: np.ndarray, score: float, body: Body | None) -> ScoredGenes:
        """`body` is what they grow, if that is at hand."""
        return ScoredGenes(self.config, genes, score)

    def adopt(self, genes: np.ndarray) -> None:
        """Freeze genes that begin with those frozen so far. This leaves the score as it is."""
        further = genes[len(self.genes.rows) :]
        for section in np.split(further, np.flatnonzero(np.diff(further[:, TIMER])) + 1):
            if len(section):
                self.workers.before_job()
                self.body.steps = int(section[0, TIMER])
                self.freeze(section, 0)

    def grown(self, genes: np.ndarray) -> Body:
        """The body that these genes grow. If it can, that is the landscape's own, used up."""
        frozen = self.genes.rows
        if not np.array_equal(genes[: len(frozen)], frozen):
            self.body.reset()
        self.body.genes = genes
        self.body.develop()
        return self.body

    def state(self) -> State:
        return {"genes": self.genes.rows, "score": self.score}

    def restore(self, state: State) -> None:
        self.adopt(state["genes"])
        self.score = state["score"]
