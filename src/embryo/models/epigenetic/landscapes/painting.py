"""The landscape of `model: epigenetic`: the distance to a picture.

kernels/painting.py defines a site's cost, and the running sums that make candidates cheap.
"""

import math

import numpy as np

from embryo import fitness
from embryo.models.epigenetic.body import Body
from embryo.models.epigenetic.kernels.painting import (
    COLOURS,
    COST,
    EMPTY_SITE_COST,
    SQUARES,
    find_columns,
    fit_colours,
    gain_of_events,
    mark_stale,
    update_cost_sums,
)
from embryo.models.epigenetic.landscapes.base import Landscape, Race, ScoredEvents, ScoredGenes
from embryo.models.epigenetic.landscapes.hyperparameters import SearchHyperparameters
from embryo.models.epigenetic.settings import MAX_GENES, BodyConfig
from embryo.pixels import as_colours
from embryo.workers import Workers

_CANDIDATES_PER_JOB = 256  # one alone is too little work to hand to a thread
_LEAST_SQUARED_ERROR = 1e-12  # keeps the PSNR of a perfect painting finite


def _hyperparameters(width: int, height: int) -> SearchHyperparameters:
    # The larger the picture, the more events can be found at once without overlapping.
    chains = int(np.clip(math.sqrt(width * height) / 16, 4, 64))
    return SearchHyperparameters(
        genes=min(max(width * height // 10, 5000), MAX_GENES),
        candidates=384,
        chains=chains,
        genes_per_generation=chains,
        batch_size=32,
        random_share=0.2,  # random events already start where the error is
        semi_axes=(0.5, max(width, height, 2)),
        small_size_bias=3,  # after the first few genes, what is left is detail
        log_axis_spread=0.6,
        value_stretch=1,  # of no effect, as the race fits the colours
        kind_shares=(1, 0, 0),  # the race takes every event for a proliferation
    )


class PaintingLandscape(Landscape):
    """The score is the colour error, plus a price on empty sites so that the body spreads."""

    lowest_value = 0.0
    # Caches: the running sums are rebuilt from the body, and the wrong pixels only save time.
    not_saved = *Landscape.not_saved, "_sums", "_stale_from", "_wrong_pixels"

    def __init__(self, config: BodyConfig, picture: np.ndarray, workers: Workers) -> None:
        super().__init__(config, workers)
        height, width = picture.shape[:2]
        self.hyperparameters = _hyperparameters(width, height)
        channels = picture.reshape(height, width, -1)
        self._target = np.ascontiguousarray(channels.reshape(height * width, -1))
        colours = as_colours(picture)
        self._largest_error = float(fitness.largest_error(colours))  # the cost of a score of 1
        self._solved_below = float(fitness.solved_limit(colours))
        self._wrong_pixels = np.empty(0, int)

        self._sums = np.zeros((height, width + 1, COLOURS + channels.shape[2]))
        self._sums[:, 1:, SQUARES] = np.square(channels).sum(2).cumsum(1)
        self._sums[:, 1:, COLOURS:] = channels.cumsum(1)
        self._stale_from = np.zeros(height, int)
        total_cost = _cumulative_row_costs(self._current_sums())[-1]
        self.score = float(total_cost) / self._largest_error

    def gain(self, events: np.ndarray, worker: int = 0) -> float:
        saved_cost = gain_of_events(events, self.body.tissue, self._target, self._drafts[worker])
        return saved_cost / self._largest_error

    def score_of(self, body: Body) -> float:
        empty_sites = (~body.tissue.alive).sum()
        cost = np.square(body.tissue.values - self._target).sum() + EMPTY_SITE_COST * empty_sites
        return float(cost) / self._largest_error

    def new_race(self, chains: int, rng: np.random.Generator) -> Race:
        return PaintingRace(self, self._current_sums(), self._largest_error)

    def _before_stage(self, events: np.ndarray) -> None:
        mark_stale(events, self._stale_from, self.body.tissue)

    def _current_sums(self) -> np.ndarray:
        """The running sums. Updating them only here takes one pass for many frozen genes."""
        update_cost_sums(self._sums, self._stale_from, self.body.tissue, self._target)
        return self._sums

    def _outcome(self, genes: np.ndarray, score: float, body: Body | None) -> ScoredGenes:
        """The scored genes, with a PSNR if they reproduce the target. Cheap tests come first."""
        squared_error = score * self._largest_error / self._target.size
        psnr = -10 * math.log10(max(squared_error, _LEAST_SQUARED_ERROR))
        if psnr < fitness.psnr_goal(has_budget=False) or score > self._solved_below:
            return ScoredGenes(self.config, genes, score)
        if body is None:
            body = Body(self.config, genes)
            body.develop()
        if self._has_wrong_pixel(body):
            return ScoredGenes(self.config, genes, score)
        return ScoredGenes(self.config, genes, score, psnr)

    def _has_wrong_pixel(self, body: Body) -> bool:
        """Whether any pixel is off by more than `PIXEL_LIMIT`.

        The pixels that were wrong at the last full check are tried first, as one usually still is.
        """
        values = body.tissue.values
        suspects = self._wrong_pixels
        if (abs(values[suspects] - self._target[suspects]) > fitness.PIXEL_LIMIT).any():
            return True
        errors = fitness.pixel_errors(self._target.T, values.T)
        self._wrong_pixels = np.flatnonzero(errors > fitness.PIXEL_LIMIT)
        return len(self._wrong_pixels) > 0


class PaintingRace(Race):
    """Draws events where the error is, and gives each its best colour: the mean under it."""

    def __init__(self, landscape: Landscape, sums: np.ndarray, largest_error: float) -> None:
        super().__init__(landscape)
        self._sums = sums
        self._largest_error = largest_error
        self._row_costs = _cumulative_row_costs(sums)

    def draw_centres(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw sites in proportion to their costs: first a row, and then a column in it."""
        rows = self._row_costs.searchsorted(rng.random(count) * self._row_costs[-1])
        columns = np.empty(count, int)
        find_columns(rng.random(count), rows, self._sums, columns)
        return np.column_stack([columns, rows])

    def score(self, candidates: np.ndarray) -> ScoredEvents:
        events = candidates.reshape(-1, candidates.shape[-1]).copy()
        saved_costs = np.empty(len(events))
        tissue = self._landscape.body.tissue

        def work(worker: int, job: int) -> None:
            share = slice(job * _CANDIDATES_PER_JOB, (job + 1) * _CANDIDATES_PER_JOB)
            fit_colours(events[share], saved_costs[share], tissue, self._sums)

        self._landscape.workers.run(work, math.ceil(len(events) / _CANDIDATES_PER_JOB))
        gains = saved_costs / self._largest_error
        return ScoredEvents(events.reshape(candidates.shape), gains.reshape(candidates.shape[:2]))


def _cumulative_row_costs(sums: np.ndarray) -> np.ndarray:
    """(y,): the cost of each row and all those above it."""
    return sums[:, -1, COST].cumsum()
