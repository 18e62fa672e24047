"""A living grid of cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from embryo.cellular.cell import Cell, Cells
from embryo.cellular.controller import Controller
from embryo.cellular.incubator import Incubator
from embryo.cellular.kernels.development import Rule
from embryo.cellular.monitor import Monitor
from embryo.cellular.species import Species
from embryo.errors import InputError, unknown_key
from embryo.pixels import as_picture
from embryo.settings import Entry, Model, parse


class Embryo:
    """A rectangle of cells that all run one controller, in float64.

        embryo = Embryo(32, 32, MLP().with_genome(genome))
        embryo.develop()
        embryo.add_noise(1.0)
        embryo.develop()
        embryo.picture()

    `settings` are the model's other keys, such as `diffuse=False` or `start="ramp"`.

    Attributes:
        values: the states and then the chemicals, as (variable, y, x). Writable.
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
            } | settings
        settings.update(width=width, height=height)
        model = parse(Model, {key: Entry(value) for key, value in settings.items()})
        species = Species.of(model, controller, monitor)
        self._hatch(species, (controller or species.controller).genome)

    @classmethod
    def of(cls, species: Species, genome: np.ndarray) -> "Embryo":
        """A fresh embryo of a species."""
        embryo = cls.__new__(cls)
        embryo._hatch(species, genome)
        return embryo

    def _hatch(self, species: Species, genome: np.ndarray) -> None:
        self.species, self.monitor = species, species.monitor
        self._controller = species.controller.with_genome(genome)
        self.width, self.height = species.model.width, species.model.height
        self._incubator, self._target = Incubator(species), 0
        self._values = np.empty(species.start.shape)
        if species.network:
            self._weights = self._incubator.wire(self.controller.genome[None])
        self.reset()

    def reset(self) -> None:
        """Go back to the start values."""
        self._values[:] = self.species.start
        self.steps = 0
        self._disturbed()

    def step(self) -> None:
        """Diffuse and react once."""
        before, incubator, j = self._values.copy(), self._incubator, self._target
        if self.species.network:
            incubator.develop(self._weights[j : j + 1], self._values[None], [j], Rule.exactly(1))
        else:
            self._values[:] = self.controller.react(*incubator.sense(self._values, j))
        self.steps += 1
        self.energies.append(self.energy)
        self.change = float(abs(self._values - before).max())

    def develop(self) -> bool:
        """Step until the monitor is content, or has waited `max_steps`. Return whether it is."""
        self._disturbed()
        while len(self.energies) < self.monitor.max_steps:
            self.step()
            if self.settled:
                return True
        return False

    def add_noise(self, sigma: float = 1.0, seed: int | np.random.Generator | None = None) -> None:
        """Add Gaussian noise to every state and chemical."""
        self._values += np.random.default_rng(seed).normal(0, sigma, self._values.shape)
        self._disturbed()

    def wipe(self, x: int, y: int, width: int, height: int) -> None:
        """Set the values in a rectangle to zero."""
        self.values[:, max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)] = 0
        self._disturbed()

    def picture(self) -> np.ndarray:
        """The colours from 0 (black) to 1: (y, x) for grey, (y, x, 3) for RGB."""
        colours = self.controller.colours(self.controller.genome, self._values)
        return as_picture(colours, self.width)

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
    def energy(self) -> float:
        """The sum of squares of all states and chemicals."""
        return float(np.square(self._values).sum())

    @property
    def values(self) -> np.ndarray:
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
    def cells(self) -> Sequence[Cell]:
        return Cells(self)
