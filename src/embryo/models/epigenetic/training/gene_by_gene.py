"""`search: genes`: evolve one gene at a time, and freeze it as a stage of its own."""

import numpy as np

from embryo.models.epigenetic.body import CENTRE
from embryo.models.epigenetic.kernels.events import ANGLE, KIND, LONG, SHORT, TO_X, TO_Y, VALUE
from embryo.models.epigenetic.landscapes.base import Landscape
from embryo.models.epigenetic.settings import GeneSearchSettings
from embryo.search.clock import Finished
from embryo.search.optimiser import Generation, Optimiser
from embryo.search.tracker import Tracker

_AXES = slice(LONG, SHORT + 1)
_PATIENCE = 200  # generations without a gene


class GeneByGene(Optimiser):
    """In a generation, each chain draws random events and then mutates its best. The winners
    become genes, best first, if they still gain. It is done when none has for a long while."""

    changing = "_landscape", "_idle"

    def __init__(
        self, landscape: Landscape, breeding: GeneSearchSettings, tracker: Tracker
    ) -> None:
        self._landscape, self._rng, self._idle = landscape, tracker.rng, 0
        self._habits = habits = landscape.habits
        self._genes, self._candidates = (
            breeding.genes or habits.genes,
            breeding.candidates or habits.candidates,
        )
        largest = breeding.largest_event / 2 if breeding.largest_event else habits.sizes[1]
        self._sizes = min(habits.sizes[0], largest), largest

    @property
    def _full(self) -> bool:
        return len(self._landscape.genes.rows) >= self._genes

    def advance(self, allowed: int) -> Generation:
        landscape, body = self._landscape, self._landscape.body
        if self._full:
            raise Finished("genes")
        winners, spent = self._climb(allowed)
        self._idle += 1
        for event in winners[: self._habits.keep]:
            gene = body.gene_for(event)
            if not self._full and (gain := landscape.gain(body.events_of(gene))) > 0:
                landscape.freeze(gene, gain)
                self._idle = 0
        self.done = self._idle >= _PATIENCE
        return Generation(landscape.genes.rows, landscape.score, spent)

    def _climb(self, allowed: int) -> tuple[np.ndarray, int]:
        """The chains' best events that gain, best first, and the evaluations that they took."""
        chains = min(self._habits.chains, allowed)
        effort = min(self._candidates, allowed // chains)
        self._landscape.begin_contest(self._rng)
        best, gains, done = self._random(chains), np.zeros(chains), 0
        while count := min(self._habits.batch, effort - done):
            candidates = self._mutated(best, count)
            lost = (gains <= 0) | (done < self._habits.exploring * effort)
            if lost.any():
                candidates[lost] = self._random(lost.sum() * count).reshape(
                    -1, *candidates.shape[1:]
                )
            found = self._landscape.contest(candidates)
            better = found.max(1) > gains
            best[better] = candidates[better, found.argmax(1)[better]]
            gains, done = np.maximum(gains, found.max(1)), done + count
        return best[np.argsort(-gains, kind="stable")[: (gains > 0).sum()]], chains * effort

    def _random(self, count: int) -> np.ndarray:
        rng, landscape, tissue = self._rng, self._landscape, self._landscape.body.tissue
        events = rng.random((count, landscape.body.events.shape[1]))
        events[:, KIND] = np.searchsorted(np.cumsum(self._habits.kinds)[:-1], events[:, KIND])
        events[:, CENTRE] += landscape.centres(count, rng) - 0.5
        least, most = np.log(self._sizes)
        size = least + (most - least) * events[:, [LONG]] ** self._habits.modesty
        events[:, _AXES] = np.exp(size + rng.normal(0, self._habits.elongation, (count, 2)))
        events[:, ANGLE] *= np.pi
        reach = np.array([tissue.region_width, tissue.region_height])
        events[:, TO_X : TO_Y + 1] = np.rint((events[:, TO_X : TO_Y + 1] - 0.5) * reach)
        events[:, VALUE:] = np.interp(
            self._habits.boldness * (2 * events[:, VALUE:] - 1), (-1, 1), (landscape.lowest, 1)
        )
        return self._bounded(events)

    def _mutated(self, parents: np.ndarray, count: int) -> np.ndarray:
        """(parent, child, column): some of the numbers move, by steps of many sizes."""
        rng, events = self._rng, parents[:, None].repeat(count, 1)
        steps = rng.standard_normal(events.shape, np.float32) * (rng.random(events.shape) < 0.5)
        steps *= 0.5 * 0.1 ** rng.random((*events.shape[:2], 1))
        axes = events[..., _AXES]
        along, across = np.moveaxis(steps[..., CENTRE] * axes, -1, 0)
        turn = np.exp(1j * parents[:, None, ANGLE]) * (along + 1j * across)
        events[..., CENTRE] += turn[..., None].view(float)
        events[..., ANGLE] += 2 * steps[..., ANGLE] * axes.min(-1) / axes.max(-1)
        axes *= np.exp(steps[..., _AXES])
        events[..., VALUE:] += steps[..., VALUE:]
        return self._bounded(events)

    def _bounded(self, events: np.ndarray) -> np.ndarray:
        body = self._landscape.body
        events[..., CENTRE] = events[..., CENTRE].clip(0, [body.width - 1, body.height - 1])
        events[..., _AXES] = events[..., _AXES].clip(0.3, self._sizes[1])
        events[..., VALUE:] = events[..., VALUE:].clip(self._landscape.lowest, 1)
        return events
