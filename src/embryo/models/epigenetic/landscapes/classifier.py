"""The landscape of `model: poet` with `data`: a classifier's loss on its training images."""

import numpy as np

from embryo.compiled.packs import ROW
from embryo.formats.datasets import Images
from embryo.models.epigenetic.body import Body
from embryo.models.epigenetic.kernels.classifier import TIE
from embryo.models.epigenetic.landscapes.base import Landscape, Race, ScoredEvents
from embryo.models.epigenetic.landscapes.hyperparameters import SearchHyperparameters
from embryo.models.epigenetic.landscapes.incremental_loss import IncrementalLoss
from embryo.models.epigenetic.network import HINGE
from embryo.models.epigenetic.settings import MAX_GENES, BodyConfig
from embryo.workers import Workers

# The paired standard errors by which a candidate may trail before it drops out. Less is quicker,
# and loses more good candidates.
_RACE_TOLERANCE = 0.3
_RACE_IMAGES = 8192  # at most, so that a candidate's cost does not grow with the data set


def _hyperparameters(image_count: int) -> SearchHyperparameters:
    few_images = image_count <= _RACE_IMAGES  # a small data set gets few genes, so search harder
    return SearchHyperparameters(
        genes=int(np.clip(image_count // 4, 1000, MAX_GENES)),  # many more could overfit
        candidates=512 if few_images else 128,
        chains=4,
        genes_per_generation=1 if few_images else 4,
        batch_size=32,
        random_share=0.6,  # nothing says where a good event lies, and bad ones drop out early
        semi_axes=(1.5, 10),  # about the size of a stroke in a small image
        small_size_bias=1,
        log_axis_spread=0.5,
        value_stretch=2.5,  # strong weights stand out sooner from the noise of a race
        kind_shares=(0.94, 0.01, 0.05),  # apoptosis does no more than proliferation with 0
    )


class ClassifierLandscape(Landscape):
    """The score is the mean squared hinge loss, or else 1.75 less the published fitness."""

    not_saved = *Landscape.not_saved, "_loss"  # `restore` rebuilds it

    def __init__(self, config: BodyConfig, images: Images, hinge: bool, workers: Workers) -> None:
        super().__init__(config, workers)
        self.hyperparameters = _hyperparameters(len(images.labels))
        self._images = images
        self._hinge = hinge
        self._loss = IncrementalLoss(self.body, images, hinge, self._drafts)
        self.score = self._loss.mean()

    def gain(self, events: np.ndarray, worker: int = 0) -> float:
        return self._loss.gain(events, worker)

    def score_of(self, body: Body) -> float:
        network = body.network()
        scores = network.scores(self._images.pixels)
        is_own_class = self._images.labels[:, None] == network.classes
        leads = np.where(is_own_class, np.inf, scores[is_own_class][:, None] - scores)
        if self._hinge:
            return float(np.square(np.maximum(HINGE - leads, 0)).sum(1).mean())
        # The same loss as `_loss` in kernels/classifier.py, which explains the numbers.
        margins = leads.min(1)
        signs = np.clip(margins / TIE, -1, 1)
        return float((1.75 - 0.75 * margins - 0.25 * signs).mean())

    def new_race(self, chains: int, rng: np.random.Generator) -> Race:
        return ClassifierRace(self, self._loss, chains, rng)

    def _before_stage(self, events: np.ndarray) -> None:
        self._loss.update(events)


class ClassifierRace(Race):
    """Compares each candidate with its chain's best, image by image, until it clearly trails.

    All candidates are tried on the same random sample of the images, so gains are estimates. At
    first, a chain's best is the unchanged body.
    """

    def __init__(
        self, landscape: Landscape, loss: IncrementalLoss, chains: int, rng: np.random.Generator
    ) -> None:
        super().__init__(landscape)
        self._loss = loss
        self._packs = rng.permutation(loss.packs)[: _RACE_IMAGES // ROW]
        self._best_losses = [loss.copy_of_losses() for _ in range(chains)]
        self._best_totals = np.zeros(chains)  # each best's gain, summed over the sample

    def score(self, candidates: np.ndarray) -> ScoredEvents:
        improvements = np.empty(candidates.shape[:2])  # on the chain's best at that moment

        def work(worker: int, chain: int) -> None:
            single_events = candidates[chain, :, None]
            improvements[chain] = self._loss.race(
                single_events, self._packs, _RACE_TOLERANCE, self._best_losses[chain], worker
            )

        self._landscape.workers.run(work, len(candidates))
        totals = self._best_totals[:, None] + improvements.clip(0).cumsum(1)
        self._best_totals = totals[:, -1]
        gains = totals / min(self._loss.image_count, _RACE_IMAGES)
        return ScoredEvents(candidates, np.where(improvements > 0, gains, -np.inf))
