"""A body that develops by Epigenetic Tracking. genes.py describes the genes that it reads."""

import numpy as np
from numpy.typing import ArrayLike

from embryo.errors import InputError
from embryo.models.epigenetic.genes import CODE, DECIMALS, EVENT, TIMER, checked_genes
from embryo.models.epigenetic.kernels.events import CENTRE, NONE, VALUE, X, Y, new_draft
from embryo.models.epigenetic.kernels.growth import Stems, apply_stage, place_stems
from embryo.models.epigenetic.layout import check_size, count_parameters, first_stems, first_tissue
from embryo.models.epigenetic.network import Network
from embryo.models.epigenetic.settings import BodyConfig
from embryo.organism import Organism
from embryo.pixels import as_png


class Body(Organism):
    """The organism of the models `epigenetic` and `poet`: a grid of sites that genes change.

    Each step is one stage of development. The genes whose timer equals `steps` fire, each in the
    stem cell whose code it names, and cause an event on an ellipse around it: proliferation,
    apoptosis or a swap. Then new stem cells arise wherever none is near.

    Args:
        config: The settings that the genes were made for.
        genome: The genes, flat or as (gene, column).

    Attributes:
        config: The settings that the genes were made for.
        columns: How many numbers a gene has.
        steps: How many stages have passed.
        tissue: The sites, row after row: their `values` (site, channel), which are `alive`
            (site,), and the `parameters` (site,) that they add to.
        stems: The stem cells. Its `codes` (height, width) is -1 where there is none.
        events: The events of the latest stage: (event, column).

    Example:
        ```python
        embryo.optimize("flag.png", model="epigenetic", genes=5, output="runs/painting")
        body = embryo.load("runs/painting")
        while not body.finished:
            body.step()
            print(body.steps, body.tissue.alive.sum(), body.picture().mean())
        ```
    """

    def __init__(self, config: BodyConfig, genome: ArrayLike = ()) -> None:
        check_size(config)
        self.config = config
        self.model_name = config.model
        self.reset()
        self.width = self.tissue.width
        self.height = self.tissue.height
        self.columns = EVENT + self.events.shape[1]
        self.genes = np.asarray(genome)

    @property
    def genes(self) -> np.ndarray:
        """The genome: (gene, column), in the order of the timers. Setting it resets nothing."""
        return self._genes

    @genes.setter
    def genes(self, genome: np.ndarray) -> None:
        self._genes = checked_genes(np.array(genome, float).ravel(), self.columns)
        self._timers = self._genes[:, TIMER].copy()

    @property
    def stages(self) -> int:
        """How many stages the whole development takes."""
        return int(self._timers[-1]) + 1 if len(self._timers) else 0

    @property
    def finished(self) -> bool:
        """Whether every gene's stage has passed."""
        return self.steps >= self.stages

    def reset(self) -> None:
        """Go back to the start."""
        self.tissue = first_tissue(self.config)
        shape = self.tissue.height, self.tissue.width
        self.stems = Stems(
            codes=np.full(shape, NONE, np.int32),
            coverage=np.zeros(shape, np.int16),
            reach=self.config.reach,
        )
        sites = first_stems(self.tissue, self.config.reach)
        place_stems(sites, self.stems)
        self._site_by_code: list[int] = sites.tolist()  # also of stem cells that are gone
        self._draft = new_draft(self.tissue.alive.size)
        self.steps = 0
        channels = self.tissue.values.shape[1]
        self.events = np.empty((0, VALUE + channels))

    def step(self) -> None:
        """Take a stage: fire the genes whose timer equals `steps`."""
        first, last = self._timers.searchsorted([self.steps, self.steps + 1])
        self.undergo(self.events_of(self.genes[first:last]))

    def events_of(self, genes: np.ndarray) -> np.ndarray:
        """Find the events that genes would cause now, whatever their timers.

        Args:
            genes: (gene, column).

        Returns:
            (event, column): one for each gene whose stem cell is there. An event is its gene
            without the timer and the code, and with its centre in the body's coordinates.
        """
        codes = genes[:, CODE].astype(int)
        known = len(self._site_by_code)
        # An unknown code gets site 0. Its event is dropped below, as that site has another code.
        sites = np.array([self._site_by_code[code] if code < known else 0 for code in codes], int)
        events = genes[:, EVENT:].copy()
        events[:, Y] += sites // self.width
        events[:, X] += sites % self.width
        stem_is_there = self.stems.codes.ravel()[sites] == codes
        return events[stem_is_there]

    def undergo(self, events: np.ndarray) -> None:
        """Take a stage in which the given events happen, in place of the genome's.

        Args:
            events: (event, column), as from `events_of`.
        """
        next_code = len(self._site_by_code)
        new_stems = apply_stage(events, self.tissue, self.stems, self._draft, next_code)
        self._site_by_code += self._draft.sites[:new_stems].tolist()
        self.events = events
        self.steps += 1

    def gene_for(self, event: np.ndarray) -> np.ndarray:
        """Make the gene that comes closest to causing an event in the next stage.

        The gene fires in a stem cell near the event's centre. Its offset from that stem cell is
        clipped to `reach` along each axis, so the gene's event may not reach the wanted centre.

        Args:
            event: (column,), as from `events_of`.

        Returns:
            (1, column), or (0, column) if the body has no stem cell.
        """
        stem = self._stem_near(round(event[X]), round(event[Y]))
        if stem is None:
            return np.empty((0, self.columns))
        x, y = stem
        reach = self.config.reach
        gene = np.array([self.steps, self.stems.codes[y, x], *event])
        gene[EVENT:][CENTRE] = (event[CENTRE] - (x, y)).clip(-reach, reach)
        return gene[None].round(DECIMALS)

    def picture(self) -> np.ndarray:
        """The sites' values now. An empty site has 0.

        Returns:
            (height, width), or (height, width, 3) for an RGB painting. A painting's values run
            from 0 to 1, and a POET body's from -1 to 1.
        """
        values = self.tissue.values.reshape(self.height, self.width, -1).copy()
        return values if values.shape[2] == 3 else values[..., 0]

    def parameters(self) -> np.ndarray:
        """The parameters that a POET body stands for now.

        Returns:
            (parameter,): each is the sum of its sites' values, times the setting `scale`.

        Raises:
            InputError: If this is a painting.
        """
        if self.config.model == "epigenetic":
            raise InputError("a painting has no parameters; picture() gives its pixels")
        bins = self.tissue.parameters + 1  # bin 0 takes the sites that have no parameter
        sums = np.bincount(bins, self.tissue.values[:, 0], count_parameters(self.config) + 1)
        return self.config.scale * sums[1:]

    def network(self) -> Network:
        """The classifier that a POET body with `classes` stands for now.

        Returns:
            Its weights. `network.scores(pixels)` scores images (image, ...) as (image, class).

        Raises:
            InputError: If this is no classifier.
        """
        if not self.config.classes:
            raise InputError("this body is no classifier, so it has no network")
        return Network.from_parameters(self.config, self.parameters())

    def arrays(self) -> dict[str, np.ndarray | str]:
        """What the body stands for now, as an export to .npz has it.

        Returns:
            For a painting, `picture` and `genes`. For a classifier, `w1`, `w2`, `input_mean`,
            `classes` and `activation`. For a function, `vector`.
        """
        if self.config.model == "epigenetic":
            return {"picture": self.picture(), "genes": self.genes}
        if self.config.classes:
            return self.network()._asdict()
        return {"vector": self.parameters().reshape(self.config.shape)}

    def _stem_near(self, x: int, y: int) -> tuple[int, int] | None:
        """The nearest stem cell's (x, y) in a square around a site, widened until it has one.

        None if the body has no stem cell.
        """
        radius = self.config.reach
        while True:
            left = max(x - radius, 0)
            top = max(y - radius, 0)
            square = self.stems.codes[top : y + radius + 1, left : x + radius + 1]
            rows, columns = np.nonzero(square != NONE)
            if len(rows):
                nearest = np.hypot(columns + left - x, rows + top - y).argmin()
                return columns[nearest] + left, rows[nearest] + top
            if square.size == self.stems.codes.size:
                return None
            radius *= 2

    def _repr_png_(self) -> bytes:
        if self.config.model == "epigenetic":
            return as_png(self.picture())
        return as_png((1 + self.picture()) / 2)
