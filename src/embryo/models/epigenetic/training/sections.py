"""`search: sections`: the published genetic algorithm, with progressive freezing.

A *section* is the genes of one stage. An individual is a string of base-4 digits that codes for
one section, and its fitness is what that would gain the body of the genes frozen so far.
"""

import math
from dataclasses import dataclass

import numpy as np

from embryo.models.epigenetic.genes import CODE, DECIMALS, EVENT, TIMER
from embryo.models.epigenetic.kernels.events import (
    ANGLE,
    CENTRE,
    KIND,
    NONE,
    SEMI_AXES,
    SWAP_OFFSET,
    VALUE,
)
from embryo.models.epigenetic.landscapes.base import Landscape
from embryo.models.epigenetic.settings import GeneSearchSettings
from embryo.search.clock import Finished
from embryo.search.optimiser import Generation, Optimiser
from embryo.search.tracker import Tracker


@dataclass(frozen=True)
class SectionHyperparameters:
    genes: int = 1000  # the default of the setting `genes`; each section takes many generations
    individuals_per_elite: int = 8  # by default. More elites lose less, and explore less
    digits_per_number: int = 8  # about as fine as the decimals that a gene keeps
    # KIND comes from a fraction, which these limits divide into proliferation, apoptosis and swap.
    # Most events are proliferations, since only they set a value. A painting has nothing to swap.
    poet_kind_limits: tuple[float, ...] = (0.8, 0.9)
    painting_kind_limits: tuple[float, ...] = (0.95,)


HYPERPARAMETERS = SectionHyperparameters()
_BASE = 4
_LEAST_WEIGHT = 1e-300  # added to each roulette weight, so that all-zero weights are uniform


class Sections(Optimiser):
    """Evolves one section after another.

    When a stage has had its generations, or its share of the budget, its best section is frozen
    if that gains. A fresh population then starts on the next.
    """

    changing = "_landscape", "_digits", "_gains", "_stage", "_age", "_best", "_best_gain", "_since"

    def __init__(
        self, landscape: Landscape, settings: GeneSearchSettings, tracker: Tracker
    ) -> None:
        self._landscape = landscape
        self._settings = settings
        self._tracker = tracker
        self._rng = tracker.rng
        genes = settings.genes or HYPERPARAMETERS.genes
        self._section_length = min(settings.section, genes)
        self._stages = genes // self._section_length
        self._stage = math.ceil(len(landscape.genes.rows) / self._section_length)
        if settings.elites is None:
            self._elites = settings.population // HYPERPARAMETERS.individuals_per_elite
        else:
            self._elites = settings.elites
        self._begin_stage(evaluations=0)

    def _begin_stage(self, evaluations: int) -> None:
        """Start a random population, after a generation of so many evaluations."""
        columns = self._landscape.body.columns
        length = self._section_length * columns * HYPERPARAMETERS.digits_per_number
        shape = self._settings.population, length
        self._since = self._spent(evaluations)  # what the earlier stages have spent
        self._digits = self._rng.integers(_BASE, size=shape, dtype=np.uint8)  # the population
        self._gains = np.empty(0)  # of the individuals scored so far, which come first
        self._age = 0  # the stage's generations so far
        self._best = np.empty((0, columns))  # the stage's best section, once one gains
        self._best_gain = 0.0

    def advance(self, allowed: int) -> Generation:
        if self._stage >= self._stages:
            raise Finished("genes")
        landscape = self._landscape
        if len(self._gains) == len(self._digits):
            self._breed()
        unscored = self._digits[len(self._gains) :]
        sections = self._decoded(unscored[:allowed])
        gains = landscape.gains([landscape.body.events_of(section) for section in sections])
        self._gains = np.append(self._gains, gains)
        if gains.max() > self._best_gain:
            self._best = sections[gains.argmax()]
            self._best_gain = float(gains.max())
        self._age += 1

        evaluations = len(gains)
        genes = np.vstack([landscape.genes.rows, self._best])
        generation = Generation(genes, landscape.score - self._best_gain, evaluations)
        if self._age >= self._settings.stage_generations or self._has_had_its_share(evaluations):
            if self._best_gain > 0:
                landscape.freeze(self._best, self._best_gain)
            self._stage += 1
            self._begin_stage(evaluations)
        return generation

    def _spent(self, evaluations: int) -> np.ndarray:
        """The evaluations, generations and seconds so far, in the order of the budget.

        The current generation and its `evaluations` are added, as the tracker has yet to count
        them.
        """
        tracker = self._tracker
        return np.array(
            [tracker.evaluations + evaluations, tracker.generation + 1, tracker.clock.seconds]
        )

    def _has_had_its_share(self, evaluations: int) -> bool:
        """Whether the stage has used its even share of what was left of any budget."""
        budgets = np.array([limit or math.inf for limit in self._tracker.settings.budget.values()])
        shares = (budgets - self._since) / (self._stages - self._stage)
        return bool((self._spent(evaluations) - self._since >= shares).any())

    def _breed(self) -> None:
        """Keep the elites. Breed the rest by roulette, one-point crossover and mutation."""
        rng = self._rng
        population, length = self._digits.shape
        count = population - self._elites
        parents = rng.choice(population, (2, count), p=_roulette_chances(self._gains))
        mothers, fathers = self._digits[parents]

        crossed = rng.random(count) < self._settings.crossover
        cuts = np.where(crossed, rng.integers(length, size=count), length)
        children = np.where(np.arange(length) < cuts[:, None], mothers, fathers)

        mutated = rng.random(children.shape) < self._settings.mutation
        children[mutated] = (children[mutated] + rng.integers(1, _BASE, mutated.sum())) % _BASE

        elites = np.argsort(-self._gains, kind="stable")[: self._elites]
        self._digits = np.vstack([self._digits[elites], children])
        self._gains = self._gains[elites]

    def _decoded(self, digits: np.ndarray) -> np.ndarray:
        """The sections (individual, gene, column) that individuals (individual, digit) code for.

        Each group of digits is a fraction from 0 to 1, which is mapped to its number's range.
        """
        body = self._landscape.body
        place_values = (1 / _BASE) ** np.arange(1, HYPERPARAMETERS.digits_per_number + 1)
        groups = digits.reshape(len(digits), self._section_length, body.columns, len(place_values))
        genes = groups @ place_values
        genes[..., TIMER] = body.steps
        codes = body.stems.codes[body.stems.codes != NONE]
        if len(codes):
            genes[..., CODE] = codes[(genes[..., CODE] * len(codes)).astype(int)]
        else:
            genes[..., CODE] = 0
        self._map_to_ranges(genes[..., EVENT:])
        return genes.round(DECIMALS)

    def _map_to_ranges(self, events: np.ndarray) -> None:
        """Turn fractions (..., column) into events, in place."""
        landscape = self._landscape
        tissue = landscape.body.tissue
        if landscape.config.model == "poet":
            kind_limits = HYPERPARAMETERS.poet_kind_limits
        else:
            kind_limits = HYPERPARAMETERS.painting_kind_limits
        events[..., KIND] = np.searchsorted(kind_limits, events[..., KIND])
        events[..., CENTRE] = 0  # on the stem cell, as published
        smallest, largest = landscape.hyperparameters.semi_axes_within(self._settings.largest_event)
        events[..., SEMI_AXES] = smallest * (largest / smallest) ** events[..., SEMI_AXES]
        events[..., ANGLE] *= np.pi
        region_size = np.array([tissue.region_width, tissue.region_height])
        events[..., SWAP_OFFSET] = np.rint((events[..., SWAP_OFFSET] - 0.5) * region_size)
        lowest = landscape.lowest_value
        events[..., VALUE:] = lowest + (1 - lowest) * events[..., VALUE:]


def _roulette_chances(gains: np.ndarray) -> np.ndarray:
    """Chances in proportion to the gains, counted from the worst finite one if that is below 0."""
    finite = np.isfinite(gains)
    weights = np.where(finite, gains - gains.min(initial=0, where=finite), 0) + _LEAST_WEIGHT
    return weights / weights.sum()
