"""A body that develops by Epigenetic Tracking.

A gene is a row of numbers: its timer, the mobile code that it answers to, and then an event whose
centre is counted from the stem cell with that code.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from embryo.errors import InputError
from embryo.models.epigenetic.kernels.events import (
    KIND,
    LONG,
    NONE,
    SHORT,
    SWAP,
    VALUE,
    X,
    Y,
    new_draft,
)
from embryo.models.epigenetic.kernels.growth import Stems, grow, plant
from embryo.models.epigenetic.layout import check_size, count_parameters, first_stems, first_tissue
from embryo.models.epigenetic.network import Network
from embryo.models.epigenetic.settings import BodyConfig
from embryo.organism import Organism
from embryo.pixels import as_png

TIMER, CODE, EVENT = range(3)
CENTRE = slice(X, Y + 1)


class Body(Organism):
    """Grows from its genes alone, a stage a step.

        body = load("runs/painting")
        body.develop()
        body.picture()

    Attributes:
        genes: (gene, column), in the order of their timers.
        steps: the clock: the stages that have passed.
        events: those of the last stage.
    """

    def __init__(self, config: BodyConfig, genome: ArrayLike = ()) -> None:
        check_size(config)
        self.config = config
        self.model_name = config.model
        self.reset()
        self.width, self.height = self.tissue.width, self.tissue.height
        self.columns = EVENT + VALUE + self.tissue.values.shape[1]
        self.genes = np.asarray(genome)

    @property
    def genes(self) -> np.ndarray:
        return self._genes

    @genes.setter
    def genes(self, genome: np.ndarray) -> None:
        self._genes = _checked(np.array(genome, float).ravel(), self.columns)
        self._timers = self._genes[:, TIMER].copy()

    def reset(self) -> None:
        """Go back to the start."""
        self.tissue = tissue = first_tissue(self.config)
        size, sites = (tissue.height, tissue.width), first_stems(tissue, self.config.reach)
        self.stems = Stems(
            np.full(size, NONE, np.int32), np.zeros(size, np.int16), self.config.reach
        )
        plant(sites, self.stems)
        self._births: list[int] = sites.tolist()  # by code: the site
        self._draft, self.steps = new_draft(tissue.alive.size), 0
        self.events = np.empty((0, VALUE + tissue.values.shape[1]))

    @property
    def stages(self) -> int:
        return int(self._timers[-1]) + 1 if len(self._timers) else 0

    @property
    def finished(self) -> bool:
        return self.steps >= self.stages

    def step(self) -> None:
        """Fire the genes whose timer equals the clock."""
        first, last = self._timers.searchsorted([self.steps, self.steps + 1])
        self.undergo(self.events_of(self.genes[first:last]))

    def events_of(self, genes: np.ndarray) -> np.ndarray:
        """The events of those genes whose stem cell is there now."""
        births, codes = self._births, genes[:, CODE].astype(int)
        sites = np.array([births[code] if code < len(births) else 0 for code in codes], int)
        events = genes[:, EVENT:].copy()
        events[:, Y] += sites // self.width
        events[:, X] += sites % self.width
        return events[self.stems.codes.ravel()[sites] == codes]

    def undergo(self, events: np.ndarray) -> None:
        """Take a stage in which these events happen."""
        born = grow(events, self.tissue, self.stems, self._draft, len(self._births))
        self._births += self._draft.sites[:born].tolist()
        self.events, self.steps = events, self.steps + 1

    def gene_for(self, event: np.ndarray) -> np.ndarray:
        """The gene that comes closest to making this event happen now, as (1, column)."""
        x, y, radius = round(event[X]), round(event[Y]), self.config.reach
        while True:
            left, top = max(x - radius, 0), max(y - radius, 0)
            near = self.stems.codes[top : y + radius + 1, left : x + radius + 1]
            ys, xs = np.nonzero(near != NONE)
            if len(xs):
                break
            if near.size == self.stems.codes.size:
                return np.empty((0, self.columns))
            radius *= 2
        i = np.hypot(xs + left - x, ys + top - y).argmin()
        gene, reach = np.array([[self.steps, near[ys[i], xs[i]], *event]]), self.config.reach
        shift = event[CENTRE] - (xs[i] + left, ys[i] + top)
        gene[0, EVENT:][CENTRE] = shift.clip(-reach, reach)
        return gene.round(4)  # for short files

    def picture(self) -> np.ndarray:
        """The sites' values, as (y, x) or (y, x, 3). An empty site has 0."""
        values = self.tissue.values.reshape(self.height, self.width, -1).copy()
        return values if values.shape[2] == 3 else values[..., 0]

    def parameters(self) -> np.ndarray:
        """Of a POET body: each is the sum of its sites' values, times `scale`."""
        count = count_parameters(self.config) * len(self.config.classes or [0])
        sums = np.bincount(self.tissue.parameters + 1, self.tissue.values[:, 0], count + 1)
        return self.config.scale * sums[1:]

    def network(self) -> Network:
        """Of a POET body that is a classifier."""
        return Network.of(self.config, self.parameters())

    def arrays(self) -> dict[str, Any]:
        """What it stands for, by name: a picture, a classifier's weights, or a vector."""
        if self.config.model == "epigenetic":
            return {"picture": self.picture(), "genes": self.genes}
        if self.config.classes:
            return self.network()._asdict()
        return {"vector": self.parameters().reshape(self.config.shape)}

    def _repr_png_(self) -> bytes:
        return as_png(
            self.picture() if self.config.model == "epigenetic" else (1 + self.picture()) / 2
        )


def _checked(genome: np.ndarray, columns: int) -> np.ndarray:
    if len(genome) % columns:
        expected = math.ceil(len(genome) / columns) * columns
        raise InputError(f"expected whole genes, as in {expected} numbers; found {len(genome)}")
    genes = genome.reshape(-1, columns)
    events = genes[:, EVENT:]
    sound = (abs(genes) < 2**31).all(1) & (genes[:, : EVENT + KIND + 1] >= 0).all(1)
    sound &= (events[:, KIND] <= SWAP) & (events[:, [LONG, SHORT]] > 0).all(1)
    sound &= (genes[:, TIMER] <= 1 << 20) & (np.diff(genes[:, TIMER], prepend=0) >= 0)
    if not sound.all():
        raise InputError(f"gene {sound.argmin() + 1} is out of range, or its timer out of order")
    return genes
