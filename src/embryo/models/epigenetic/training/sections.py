"""`search: sections`: the published genetic algorithm, with progressive freezing."""

import math

import numpy as np

from embryo.models.epigenetic.body import CODE, EVENT, TIMER
from embryo.models.epigenetic.kernels.events import (
    ANGLE,
    KIND,
    LONG,
    NONE,
    SHORT,
    TO_X,
    TO_Y,
    VALUE,
)
from embryo.models.epigenetic.landscapes.base import Landscape
from embryo.models.epigenetic.settings import GeneSearchSettings
from embryo.search.clock import Finished
from embryo.search.optimiser import Generation, Optimiser
from embryo.search.tracker import Tracker

_DIGITS = 8  # of base 4, to each of a gene's numbers
_GENES = 1000


class Sections(Optimiser):
    """Evolves the genes of one stage. When the stage has had its generations, or its share of the
    budget, the best section is frozen if it gains, and a fresh population starts on the next."""

    changing = "_landscape", "_digits", "_gains", "_stage", "_age", "_best", "_best_gain", "_since"

    def __init__(
        self, landscape: Landscape, breeding: GeneSearchSettings, tracker: Tracker
    ) -> None:
        self._landscape, self._breeding, self._tracker = landscape, breeding, tracker
        self._rng, genes = tracker.rng, breeding.genes or _GENES
        self._length = min(breeding.section, genes)
        self._stages, self._stage = (
            genes // self._length,
            -(-len(landscape.genes.rows) // self._length),
        )
        self._elites = breeding.population // 8 if breeding.elites is None else breeding.elites
        self._begin_stage()

    def _begin_stage(self, evaluations: int = 0) -> None:
        columns, self._since = self._landscape.body.columns, self._spent(evaluations)
        shape = self._breeding.population, self._length * columns * _DIGITS
        self._digits, self._gains = self._rng.integers(4, size=shape, dtype=np.uint8), np.empty(0)
        self._age, self._best, self._best_gain = 0, np.empty((0, columns)), 0.0

    def advance(self, allowed: int) -> Generation:
        if self._stage >= self._stages:
            raise Finished("genes")
        landscape, known = self._landscape, len(self._gains)
        if known == len(self._digits):
            self._breed()
            known = len(self._gains)
        sections = self._decoded(self._digits[known:][:allowed])
        gains = landscape.gains([landscape.body.events_of(section) for section in sections])
        self._gains = np.append(self._gains, gains)
        if gains.max() > self._best_gain:
            self._best, self._best_gain = sections[gains.argmax()], float(gains.max())
        self._age += 1
        genes, score = (
            np.vstack([landscape.genes.rows, self._best]),
            landscape.score - self._best_gain,
        )
        if self._age >= self._breeding.stage_generations or self._has_had_its_share(len(gains)):
            if self._best_gain > 0:
                landscape.freeze(self._best, self._best_gain)
            self._stage += 1
            self._begin_stage(len(gains))
        return Generation(genes, score, len(gains))

    def _spent(self, evaluations: int) -> np.ndarray:
        tracker = self._tracker
        return np.array(
            [tracker.evaluations + evaluations, tracker.generation + 1, tracker.clock.seconds]
        )

    def _has_had_its_share(self, evaluations: int) -> bool:
        budgets = np.array([most or math.inf for most in self._tracker.settings.budget.values()])
        share = (budgets - self._since) / (self._stages - self._stage)
        return bool((self._spent(evaluations) - self._since >= share).any())

    def _breed(self) -> None:
        """Keep the elites. The rest come of roulette, one-point crossover and mutation."""
        rng, breeding, digits = self._rng, self._breeding, self._digits
        count, length = len(digits) - self._elites, digits.shape[1]
        finite = np.isfinite(self._gains)
        weights = (
            np.where(finite, self._gains - self._gains.min(initial=0, where=finite), 0) + 1e-300
        )
        mothers, fathers = digits[rng.choice(len(digits), (2, count), p=weights / weights.sum())]
        cuts = np.where(
            rng.random(count) < breeding.crossover, rng.integers(length, size=count), length
        )
        children = np.where(np.arange(length) < cuts[:, None], mothers, fathers)
        mutated = rng.random(children.shape) < breeding.mutation
        children[mutated] = (children[mutated] + rng.integers(1, 4, mutated.sum())) % 4
        elites = np.argsort(-self._gains, kind="stable")[: self._elites]
        self._digits, self._gains = np.vstack([digits[elites], children]), self._gains[elites]

    def _decoded(self, digits: np.ndarray) -> np.ndarray:
        """(individual, gene, column). Each group of digits is a fraction of its number's range."""
        landscape, body, tissue = self._landscape, self._landscape.body, self._landscape.body.tissue
        places = 0.25 ** np.arange(1, _DIGITS + 1)
        genes = digits.reshape(len(digits), self._length, body.columns, _DIGITS) @ places
        codes = body.stems.codes[body.stems.codes != NONE]
        genes[..., TIMER] = body.steps
        genes[..., CODE] = codes[(genes[..., CODE] * len(codes)).astype(int)] if len(codes) else 0
        events, (least, most) = genes[..., EVENT:], landscape.habits.sizes
        most = self._breeding.largest_event / 2 if self._breeding.largest_event else most
        kinds = [0.8, 0.9] if landscape.config.model == "poet" else [0.95]
        events[..., KIND] = np.searchsorted(kinds, events[..., KIND])
        events[..., KIND + 1 : LONG] = 0
        events[..., [LONG, SHORT]] = least * (most / least) ** events[..., [LONG, SHORT]]
        events[..., ANGLE] *= np.pi
        for column, side in (TO_X, tissue.region_width), (TO_Y, tissue.region_height):
            events[..., column] = np.rint((events[..., column] - 0.5) * side)
        events[..., VALUE:] = landscape.lowest + (1 - landscape.lowest) * events[..., VALUE:]
        return genes.round(4)
