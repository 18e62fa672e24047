"""`search: genes`: evolve one gene at a time, and freeze it as a stage of its own.

A generation runs several independent hill climbs over single events, the *chains*. Each tries
random events, and then mutations of its best. The chains' best events become genes, best first, as
long as they still gain after those before them.
"""

import numpy as np

from embryo.models.epigenetic.landscapes.base import Landscape
from embryo.models.epigenetic.settings import GeneSearchSettings
from embryo.models.epigenetic.training.proposals import Proposals
from embryo.search.clock import Finished
from embryo.search.optimiser import Generation, Optimiser
from embryo.search.tracker import Tracker

_PATIENCE = 200  # generations without a new gene. Fewer would stop sooner, and miss rare gains


class GeneByGene(Optimiser):
    """Adds genes until the genome is full, or none has gained for a long while."""

    changing = "_landscape", "_idle"

    def __init__(
        self, landscape: Landscape, settings: GeneSearchSettings, tracker: Tracker
    ) -> None:
        self._landscape = landscape
        self._rng = tracker.rng
        self._proposals = Proposals(landscape, settings.largest_event, tracker.rng)
        self._most_genes = settings.genes or landscape.hyperparameters.genes
        self._candidates = settings.candidates or landscape.hyperparameters.candidates
        self._idle = 0  # generations since the last new gene

    @property
    def _genome_is_full(self) -> bool:
        return len(self._landscape.genes.rows) >= self._most_genes

    def advance(self, allowed: int) -> Generation:
        if self._genome_is_full:
            raise Finished("genes")
        landscape = self._landscape
        hyper = landscape.hyperparameters
        chains = min(hyper.chains, allowed)
        candidates_per_chain = min(self._candidates, allowed // chains)
        winners = self._climb(chains, candidates_per_chain)
        self._idle += 1
        for event in winners[: hyper.genes_per_generation]:
            if self._genome_is_full:
                break
            gene = landscape.body.gene_for(event)
            gain = landscape.gain(landscape.body.events_of(gene))
            if gain > 0:
                landscape.freeze(gene, gain)
                self._idle = 0
        self.done = self._idle >= _PATIENCE
        return Generation(landscape.genes.rows, landscape.score, chains * candidates_per_chain)

    def _climb(self, chains: int, candidates_per_chain: int) -> np.ndarray:
        """Run the chains. Return those of their best events that gain, best first."""
        hyper = self._landscape.hyperparameters
        race = self._landscape.new_race(chains, self._rng)
        best_events = self._proposals.random(chains, race)  # placeholders, until a candidate gains
        best_gains = np.zeros(chains)
        for tried in range(0, candidates_per_chain, hyper.batch_size):
            count = min(hyper.batch_size, candidates_per_chain - tried)
            candidates = self._proposals.mutations(best_events, count)
            exploring = (best_gains <= 0) | (tried < hyper.random_share * candidates_per_chain)
            if exploring.any():
                random_events = self._proposals.random(int(exploring.sum()) * count, race)
                candidates[exploring] = random_events.reshape(-1, *candidates.shape[1:])
            events, gains = race.score(candidates)
            batch_gains = gains.max(1)
            improved = batch_gains > best_gains
            best_events[improved] = events[improved, gains.argmax(1)[improved]]
            best_gains = np.maximum(best_gains, batch_gains)
        ranking = np.argsort(-best_gains, kind="stable")
        return best_events[ranking[: (best_gains > 0).sum()]]
