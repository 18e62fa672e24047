"""A classifier's loss on its training images."""

import numpy as np

from embryo.compiled.packs import ROW, aligned_zeros
from embryo.formats.datasets import Images
from embryo.models.epigenetic.body import Body
from embryo.models.epigenetic.kernels.classifier import TIE, Cache, Change, absorb, race
from embryo.models.epigenetic.kernels.events import NONE
from embryo.models.epigenetic.landscapes.base import Habits, Landscape
from embryo.models.epigenetic.network import GAINS, HINGE
from embryo.models.epigenetic.settings import MAX_GENES, BodyConfig
from embryo.workers import Workers

_CAUTION = 0.3  # paired standard errors by which a candidate may trail in a race
_COURSE = 8192  # images in a race, at most


class ClassifierLandscape(Landscape):
    """The score is the mean squared hinge loss, or 1.75 less the published fitness."""

    not_saved = (
        *Landscape.not_saved,
        "_cache",
        "_changes",
        "_trials",
        "_champions",
        "_course",
        "_leads",
    )

    def __init__(self, config: BodyConfig, images: Images, hinge: bool, workers: Workers) -> None:
        super().__init__(config, workers)
        network, self._count = self.body.network(), len(images.labels)
        self._images = images
        classes, outputs, hidden = network.w2.shape
        # A pack is a fair sample only if the images are in no order.
        order = np.random.default_rng(0).permutation(self._count)
        pixels = _in_packs(images.pixels.reshape(self._count, -1)[order])
        labels = _in_packs((images.labels[order, None] == network.classes).astype("f4"))
        self._packs, gains = (
            np.arange(len(pixels)),
            [config.scale * gain for gain in GAINS[config.mapping]],
        )
        self._cache = Cache(
            pixels, labels,
            self._zeros(classes * hidden), self._zeros(classes * outputs), self._zeros(classes),
            self._zeros(1)[:, 0], network.w2.swapaxes(1, 2).reshape(-1, outputs).astype("f4"),
            255 * network.input_mean, (gains[0], gains[1]),
            config.activation == "relu", HINGE * hinge,
        )  # fmt: skip
        self._changes = [self._new_change(classes, hidden, outputs) for _ in range(workers.count)]
        self._trials = [self._zeros(1)[:, 0] for _ in range(workers.count)]
        self._expect(self.body.events)
        self.score = float(self._cache.losses.sum(dtype=float)) / self._count
        frugal = self._count <= _COURSE  # few images get few genes, so each must count
        self.habits = Habits(
            genes=int(np.clip(self._count // 4, 1000, MAX_GENES)),
            candidates=512 if frugal else 128, chains=4, keep=1 if frugal else 4, batch=32,
            exploring=0.6, sizes=(1.5, 10), modesty=1, elongation=0.5, boldness=2.5,
            kinds=(0.94, 0.01, 0.05),
        )  # fmt: skip
        self._champions = [self._zeros(1)[:, 0] for _ in range(self.habits.chains)]

    def gain(self, events: np.ndarray, worker: int = 0) -> float:
        return (
            self._race(events[None], self._packs, 0.0, self._cache.losses, worker)[0] / self._count
        )

    def score_of(self, body: Body) -> float:
        network = body.network()
        scores = network.scores(self._images.pixels)
        own = self._images.labels[:, None] == network.classes
        leads = np.where(own, np.inf, scores[own][:, None] - scores)
        if self._cache.hinge:
            return float(np.square(np.maximum(HINGE - leads, 0)).sum(1).mean())
        margins = leads.min(1)
        return float((1.75 - 0.75 * margins - 0.25 * np.clip(margins / TIE, -1, 1)).mean())

    def begin_contest(self, rng: np.random.Generator) -> None:
        self._course = rng.permutation(self._packs)[: _COURSE // ROW]
        self._leads = np.zeros(len(self._champions))
        for champion in self._champions:
            champion[:] = self._cache.losses

    def contest(self, candidates: np.ndarray) -> np.ndarray:
        leads = np.empty(candidates.shape[:2])

        def work(worker: int, chain: int) -> None:
            own, champion = candidates[chain, :, None], self._champions[chain]
            leads[chain] = self._race(own, self._course, _CAUTION, champion, worker)

        self.workers.run(work, len(candidates))
        totals = self._leads[: len(leads), None] + leads.clip(0).cumsum(1)
        self._leads[: len(leads)] = totals[:, -1]
        return np.where(leads > 0, totals / min(self._count, _COURSE), -np.inf)

    def _race(
        self,
        candidates: np.ndarray,
        packs: np.ndarray,
        caution: float,
        best: np.ndarray,
        worker: int,
    ) -> np.ndarray:
        leads, trial = np.empty(len(candidates)), self._trials[worker]
        memory = self.body.tissue, self._drafts[worker], self._cache, self._changes[worker]
        race(candidates.copy(), leads, packs, caution, best, trial, *memory)
        return leads

    def _expect(self, events: np.ndarray) -> None:
        absorb(events, self.body.tissue, self._drafts[0], self._cache, self._changes[0])

    def _zeros(self, rows: int) -> np.ndarray:
        return aligned_zeros(len(self._packs) * rows, ROW, "f4").reshape(len(self._packs), rows, -1)

    def _new_change(self, classes: int, hidden: int, outputs: int) -> Change:
        units, parameters = classes * hidden, len(self.body.parameters())
        return Change(
            np.zeros(parameters), np.zeros((2 * len(self._mapped), 2), np.int32),
            np.full(units, NONE, np.int32), np.zeros((units, 2), np.int32), np.zeros(units, "f4"),
            np.zeros(parameters, np.int32), np.zeros(parameters, "f4"),
            *(aligned_zeros(rows, ROW, "f4") for rows in (hidden, outputs, classes)),
        )  # fmt: skip


def _in_packs(rows: np.ndarray) -> np.ndarray:
    """(image, column) as (pack, column, image in pack), filled up with zeros."""
    padded = np.pad(rows, [(0, -len(rows) % ROW), (0, 0)])
    return np.ascontiguousarray(padded.reshape(-1, ROW, rows.shape[1]).swapaxes(1, 2))
