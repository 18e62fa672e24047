"""The interface between the searches for genes and their goal.

Both searches build a genome a stage at a time. Genes that are *frozen* are in the genome for good,
and the body has taken their stage. The body's *score* is exact, and so is also its fitness: lower
is better. The *gain* of further events is by how much they would lower the score. A *section* is
the genes of one stage.
"""

from abc import abstractmethod
from typing import NamedTuple, Self

import numpy as np

from embryo import fitness
from embryo.models.epigenetic.body import Body
from embryo.models.epigenetic.genes import TIMER
from embryo.models.epigenetic.kernels.events import NONE, new_draft
from embryo.models.epigenetic.landscapes.hyperparameters import SearchHyperparameters
from embryo.models.epigenetic.settings import BodyConfig
from embryo.search.objective import Objective, Outcome
from embryo.search.state import Log, State
from embryo.workers import Workers


class ScoredGenes(Outcome):
    """A genome and its score. `psnr` is 0 unless it is a painting that reproduces its target."""

    def __init__(
        self, config: BodyConfig, genes: np.ndarray, score: float, psnr: float = 0
    ) -> None:
        super().__init__(config, genes, score)
        self._psnr = psnr

    def beats(self, other: Self) -> bool:
        """The lower score wins, except that a genome never beats one that extends it.

        Genes are added only if they gain, so the longer genome is better even if rounding hides it.
        """
        if self.fitness >= other.fitness:
            return False
        return not np.array_equal(other.genome[: len(self.genome)], self.genome)

    @property
    def success(self) -> str | None:
        return "reproduced" if self._psnr else None

    def is_final(self, has_budget: bool) -> bool:
        return self._psnr >= fitness.psnr_goal(has_budget)


class Landscape(Objective):
    """The body that the frozen genes have grown, and what further events would gain it.

    Only freezing genes changes the body and its score. A subclass keeps whatever makes gains quick
    to find, and updates that in `_before_stage`.

    Attributes:
        body: as the frozen genes have left it.
        genes: the frozen genes.
        score: the body's score.
        lowest_value: the lowest value that a cell may have. The highest is 1.
        mapped_sites: the sites that add to a parameter at the start.
        hyperparameters: the tuning of the searches for this landscape.
    """

    config: BodyConfig
    score: float
    lowest_value = -1.0
    hyperparameters: SearchHyperparameters

    changing = "genes", "score"
    not_saved: tuple[str, ...] = ("_drafts",)  # working memory

    def __init__(self, config: BodyConfig, workers: Workers) -> None:
        self.config = config
        self.workers = workers
        self.body = Body(config)
        self.genes = Log(self.body.columns)
        self.mapped_sites = np.flatnonzero(self.body.tissue.parameters != NONE)
        self._drafts = [new_draft(self.body.tissue.alive.size) for _ in range(workers.count)]

    @abstractmethod
    def gain(self, events: np.ndarray, worker: int = 0) -> float:
        """The gain of a stage with these events (event, column), in a worker's own memory."""

    @abstractmethod
    def score_of(self, body: Body) -> float:
        """The score of any grown body, worked out from scratch."""

    @abstractmethod
    def _before_stage(self, events: np.ndarray) -> None:
        """Update what the subclass keeps. The body is about to undergo these events."""

    def gains(self, alternatives: list[np.ndarray]) -> np.ndarray:
        """The gain of each of several arrays of events, worked out in parallel."""
        gains = np.empty(len(alternatives))

        def work(worker: int, job: int) -> None:
            gains[job] = self.gain(alternatives[job], worker)

        self.workers.run(work, len(alternatives))
        return gains

    def new_race(self, chains: int, rng: np.random.Generator) -> Race:
        """Begin to compare single events, in so many chains."""
        return Race(self)

    def freeze(self, section: np.ndarray, gain: float) -> None:
        """Add a section (gene, column) that gains so much, and take its stage."""
        events = self.body.events_of(section)
        self._before_stage(events)
        self.body.undergo(events)
        self.genes.extend(section)
        self.score -= gain

    def freeze_genome(self, genes: np.ndarray, score: float) -> None:
        """Freeze the rest of a genome that begins with the frozen genes, and has this score."""
        rest = genes[len(self.genes.rows) :]
        section_starts = np.flatnonzero(np.diff(rest[:, TIMER])) + 1
        for section in np.split(rest, section_starts):
            if len(section):
                self.workers.before_job()
                self.body.steps = int(section[0, TIMER])
                self.freeze(section, gain=0)
        self.score = score

    def verify(self, genome: np.ndarray) -> Outcome:
        """Score a genome that consists of the frozen genes, and perhaps one more section."""
        section = genome[len(self.genes.rows) :]
        if not len(section):
            return self._outcome(genome, self.score, self.body)
        gain = self.gain(self.body.events_of(section))
        return self._outcome(genome, self.score - gain, None)

    def verify_from_scratch(self, genes: np.ndarray) -> ScoredGenes:
        """Score any genome, on a body of its own."""
        body = Body(self.config, genes)
        while not body.finished:
            self.workers.before_job()
            body.step()
        return self._outcome(body.genes, self.score_of(body), body)

    def _outcome(self, genes: np.ndarray, score: float, body: Body | None) -> ScoredGenes:
        """Wrap up genes and their score. `body` is what they grow, if that is at hand."""
        return ScoredGenes(self.config, genes, score)

    def final_body(self, genes: np.ndarray) -> Body:
        """Grow the landscape's own body by these genes. The landscape is of no use afterwards.

        If `genes` begins with the frozen genes, the body goes on from where it is. Otherwise it is
        reset first.
        """
        frozen = self.genes.rows
        if not np.array_equal(genes[: len(frozen)], frozen):
            self.body.reset()
        self.body.genes = genes
        self.body.develop()
        return self.body

    def state(self) -> State:
        return {"genes": self.genes.rows, "score": self.score}

    def restore(self, state: State) -> None:
        self.freeze_genome(state["genes"], state["score"])


class ScoredEvents(NamedTuple):
    """Candidates and their gains. A race may have improved the values that they fill in."""

    events: np.ndarray  # (chain, candidate, column)
    gains: np.ndarray  # (chain, candidate)


class Race:
    """One generation's comparison of candidates, each of which is a single event.

    The candidates come in *chains*, and only the best of each chain matters. A race holds all that
    is remembered from one batch of them to the next. It is valid until more genes are frozen.

    This base class finds every gain in full. Subclasses take short cuts.
    """

    def __init__(self, landscape: Landscape) -> None:
        self._landscape = landscape

    def draw_centres(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Random sites that are worth an event, as (count, 2) of x and y."""
        mapped_sites = self._landscape.mapped_sites
        sites = mapped_sites[rng.integers(len(mapped_sites), size=count)]
        y, x = np.divmod(sites, self._landscape.body.width)
        return np.column_stack([x, y])

    def score(self, candidates: np.ndarray) -> ScoredEvents:
        """Find the gains of a batch (chain, candidate, column), without modifying `candidates`.

        A candidate that does not beat its chain's best so far may be given any lower gain.
        """
        gains = [self._landscape.gains(list(chain[:, None])) for chain in candidates]
        return ScoredEvents(candidates, np.array(gains))
