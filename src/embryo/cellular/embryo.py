"""A living grid of cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from embryo.cellular.cell import Cell, Cells
from embryo.cellular.controller import Controller
from embryo.cellular.incubator import Incubator
from embryo.cellular.kernels.development import Rule
from embryo.cellular.monitor import Monitor
from embryo.cellular.shaper import Bodies, Shaper
from embryo.cellular.species import Species
from embryo.cellular.tiling import Tiling
from embryo.errors import InputError, unknown_key
from embryo.pixels import as_picture, as_png
from embryo.settings.cellular import Model
from embryo.settings.values import Entry, parse


class Embryo:
    """A rectangle of cells that all run one controller, in float64.

        embryo = Embryo(32, 32, MLP().with_genome(genome))
        embryo.develop()
        embryo.add_noise(1.0)
        embryo.develop()
        embryo.picture()

    `settings` are the model's other keys, such as `diffuse=False` or `start="ramp"`.
    With `grid="variable"`, it first grows its cells, then freezes them and starts its colours.

    Attributes:
        values: the states and then the chemicals, as (variable, y, x), or on a variable grid
            as (variable, cell). Writable.
        steps: the steps taken since the start.
        energies: the energy after each step since the start, or since the last disturbance.
        change: the largest change of any value in the last step.
    """

    def __init__(
        self,
        width: int = 32,
        height: int = 32,
        controller: Controller | None = None,
        monitor: Monitor | None = None,
        **settings: Any,
    ) -> None:
        for key in settings.keys() - set(Model.__struct_fields__):
            raise unknown_key(key, Model.__struct_fields__, None)
        if controller:
            settings = {
                "channels": controller.channels,
                "targets": controller.signals or 1,
                "grid": "variable" if controller.actions else "static",
            } | settings
        settings.update(width=width, height=height)
        model = parse(Model, {key: Entry(value) for key, value in settings.items()})
        species = Species.of(model, controller, monitor)
        self._hatch(species, (controller or species.controller).genome)

    @classmethod
    def of(
        cls, species: Species, genome: np.ndarray, structure: "Embryo | None" = None
    ) -> "Embryo":
        """A fresh embryo of a species. On a variable grid, another may lend its structure."""
        embryo = cls.__new__(cls)
        embryo._hatch(species, genome, structure)
        return embryo

    def _hatch(
        self, species: Species, genome: np.ndarray, structure: "Embryo | None" = None
    ) -> None:
        self.monitor, self.width, self.height = (
            species.monitor,
            species.model.width,
            species.model.height,
        )
        self._colouring = species, species.controller.with_genome(genome)
        self._shaping = structure._colouring if structure else self._colouring
        self._target = 0
        self.reset()

    def reset(self) -> None:
        """Go back to the start."""
        self.steps, (species, _) = 0, self._colouring
        if species.model.grid == "static" or species.tiling:
            return self._begin_colouring(species)
        species, self._controller = self._shaping
        self._shaper = Shaper(species)
        self._body: Bodies | None = self._shaper.newborn(1)
        self.species, self._values = self._shaper.species, self._body.values[0]
        return self._disturbed()

    def _begin_colouring(self, species: Species) -> None:
        self.species, self._controller, self._body = species, self._colouring[1], None
        self._incubator, self._values = Incubator(species), species.start.copy()
        if species.network:
            self._weights = self._incubator.wire(self._controller.genome[None])
        self._disturbed()

    def step(self) -> None:
        """Diffuse and react once. In the structure phase, cells then merge and divide."""
        self.steps += 1
        if body := self._body:
            model = self.species.model
            if body.quiet[0] < model.window and body.steps[0] < model.max_steps:
                return self._shape(body)
            self._begin_colouring(self._colouring[0].on(self.species.tiling))
        before, incubator, j = self._values.copy(), self._incubator, self._target
        if self.species.network:
            incubator.develop(self._weights[j : j + 1], self._values[None], [j], Rule.exactly(1))
        else:
            self._values[:] = self.controller.react(*incubator.sense(self._values, j))
        before -= self._values
        self.change = float(max(before.max(), -before.min()))
        return self.energies.append(self.energy)

    def _shape(self, body: Bodies) -> None:
        self._shaper.shape(self.controller.genome[None], int(body.steps[0]) + 1, body)
        if not body.quiet[0]:
            self.species = self.species.on(self._shaper.tiling(body))
            self._values = body.values[0, :, : self.species.cells]

    def develop(self) -> bool:
        """Step until the monitor is content, or has waited `max_steps`. Return whether it is."""
        self._disturbed()
        while not self.finished:
            self.step()
        return self.settled

    def add_noise(
        self,
        sigma: float = 1.0,
        seed: int | np.random.Generator | None = None,
        area: tuple[int, int, int, int] | None = None,
    ) -> None:
        """Add Gaussian noise to every state and chemical, or to those in (x, y, width, height)."""
        cells = self.species.region(*area) if area else slice(None)
        self._values[:, cells] += np.random.default_rng(seed).normal(
            0, sigma, self._values[:, cells].shape
        )
        self._disturbed()

    def wipe(self, x: int, y: int, width: int, height: int) -> None:
        """Set the values of the cells in a rectangle to zero."""
        self._values[:, self.species.region(x, y, width, height)] = 0
        self._disturbed()

    def picture(self) -> np.ndarray:
        """The colours from 0 (black) to 1: (y, x) for grey, (y, x, 3) for RGB."""
        colours = self.controller.colours(self.controller.genome, self._values)
        return as_picture(self.species.to_pixels(colours), self.width)

    def _disturbed(self) -> None:
        self.energies: list[float] = []
        self.change = np.inf

    @property
    def controller(self) -> Controller:
        return self._controller

    @property
    def target(self) -> int:
        """Which target's signal the embryo receives, from 0. It may change at any time."""
        return self._target

    @target.setter
    def target(self, index: int) -> None:
        if not 0 <= index < self.species.model.targets:
            raise InputError(
                f"target must be from 0 to {self.species.model.targets - 1}, not {index}"
            )
        self._target = index
        self._disturbed()

    @property
    def settled(self) -> bool:
        return bool(self.energies and self.monitor.settled(self))

    @property
    def finished(self) -> bool:
        """Whether it has settled, or the monitor has waited long enough."""
        return self.settled or len(self.energies) >= self.monitor.max_steps

    @property
    def shaping(self) -> bool:
        """Whether a variable grid is still in its structure phase."""
        return self._body is not None

    @property
    def energy(self) -> float:
        """The sum of squares of all states and chemicals."""
        return float(np.vdot(self._values, self._values))

    @property
    def values(self) -> np.ndarray:
        if self.species.tiling:
            return self._values
        return self._values.reshape(-1, self.height, self.width)

    @values.setter
    def values(self, values: np.ndarray) -> None:
        self.values[:] = values
        self._disturbed()

    @property
    def states(self) -> np.ndarray:
        return self.values[: self.controller.states]

    @property
    def chemicals(self) -> np.ndarray:
        return self.values[self.controller.states :]

    @property
    def tiling(self) -> Tiling:
        return self.species.tiling or Tiling.of_pixels(self.width, self.height)

    @property
    def cells(self) -> Sequence[Cell]:
        return Cells(self, self.tiling)

    def _repr_png_(self) -> bytes:
        return as_png(self.picture())
