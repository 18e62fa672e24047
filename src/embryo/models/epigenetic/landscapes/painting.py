"""The distance to a picture."""

import math

import numpy as np

from embryo import fitness
from embryo.models.epigenetic.body import Body
from embryo.models.epigenetic.kernels.painting import (
    COLOURS,
    COST,
    EMPTINESS,
    SQUARES,
    add_up,
    appraise,
    fill_in,
    locate,
    mark,
)
from embryo.models.epigenetic.landscapes.base import Habits, Landscape, ScoredGenes
from embryo.models.epigenetic.settings import MAX_GENES, BodyConfig
from embryo.pixels import as_colours
from embryo.workers import Workers


class PaintingLandscape(Landscape):
    """The score is the colour error, plus a price on empty sites so that the body spreads."""

    lowest = 0.0
    not_saved = *Landscape.not_saved, "_sums", "_stale", "_costs", "_off"

    def __init__(self, config: BodyConfig, picture: np.ndarray, workers: Workers) -> None:
        super().__init__(config, workers)
        height, width = picture.shape[:2]
        planes = picture.reshape(height, width, -1)
        self._target = np.ascontiguousarray(planes.reshape(height * width, -1))
        self._sums = np.zeros((height, width + 1, COLOURS + planes.shape[2]))
        self._sums[:, 1:, SQUARES] = np.square(planes).sum(2).cumsum(1)
        self._sums[:, 1:, COLOURS:] = planes.cumsum(1)
        self._stale = np.zeros(height, int)
        colours = as_colours(picture)
        self._scale = float(fitness.largest_error(colours))
        self._limit = float(fitness.solved_below(colours))
        self._off = np.empty(0, int)
        self.begin_contest(np.random.default_rng(0))
        self.score = float(self._costs[-1]) / self._scale
        chains = int(np.clip(math.sqrt(width * height) / 16, 4, 64))
        self.habits = Habits(
            genes=min(max(width * height // 10, 5000), MAX_GENES),
            candidates=384, exploring=0.2, chains=chains, keep=chains, batch=32,
            sizes=(0.5, max(width, height, 2)), modesty=3, elongation=0.6, boldness=1,
            kinds=(1, 0, 0),
        )  # fmt: skip

    def gain(self, events: np.ndarray, worker: int = 0) -> float:
        return appraise(events, self.body.tissue, self._target, self._drafts[worker]) / self._scale

    def begin_contest(self, rng: np.random.Generator) -> None:
        add_up(self._sums, self._stale, self.body.tissue, self._target)
        self._costs = self._sums[:, -1, COST].cumsum()

    def contest(self, candidates: np.ndarray) -> np.ndarray:
        """Each event gets the mean colour under it, which is the best that it can have."""
        events, gains = candidates.reshape(-1, candidates.shape[-1]), np.empty(candidates.shape[:2])
        share = 256

        def work(worker: int, job: int) -> None:
            own = slice(job * share, (job + 1) * share)
            fill_in(events[own], gains.ravel()[own], self.body.tissue, self._sums)

        self.workers.run(work, -(-len(events) // share))
        return gains / self._scale

    def centres(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """The more a site costs, the likelier it is."""
        y, x = self._costs.searchsorted(rng.random(count) * self._costs[-1]), rng.random(count)
        locate(x, y, self._sums)
        return np.column_stack([x, y])

    def _expect(self, events: np.ndarray) -> None:
        mark(events, self._stale, self.body.tissue)

    def score_of(self, body: Body) -> float:
        empty_sites = (~body.tissue.alive).sum()
        cost = np.square(body.tissue.values - self._target).sum() + EMPTINESS * empty_sites
        return float(cost) / self._scale

    def _scored(self, genes: np.ndarray, score: float, body: Body | None) -> ScoredGenes:
        psnr = -10 * math.log10(max(score * self._scale / self._target.size, 1e-12))
        if psnr < fitness.psnr_goal(has_budget=False) or score > self._limit:
            return ScoredGenes(self.config, genes, score)
        if not body:
            body = Body(self.config, genes)
            body.develop()
        return ScoredGenes(self.config, genes, score, psnr if self._shows_every_pixel(body) else 0)

    def _shows_every_pixel(self, body: Body) -> bool:
        """The pixels that were off last time are looked at first, which mostly decides it."""
        values = body.tissue.values
        if not (abs(values[self._off] - self._target[self._off]) > fitness.PIXEL_LIMIT).any():
            errors = fitness.pixel_errors(self._target.T, values.T)
            self._off = np.flatnonzero(errors > fitness.PIXEL_LIMIT)
        return not len(self._off)
