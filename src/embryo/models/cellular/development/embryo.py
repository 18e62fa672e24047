"""A living grid of cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from embryo.errors import InputError, unknown_key
from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.development.cell import Cell, Cells
from embryo.models.cellular.development.controller import Controller
from embryo.models.cellular.development.monitor import Monitor
from embryo.models.cellular.development.simulator import Simulator
from embryo.models.cellular.development.structure_simulator import Grids, StructureSimulator
from embryo.models.cellular.development.tiling import Tiling
from embryo.models.cellular.kernels.development import StoppingRule
from embryo.models.cellular.settings import CellularConfig
from embryo.organism import Organism
from embryo.pixels import as_picture
from embryo.settings.values import Entry, parse


class Embryo(Organism):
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

    model_name = "cellular"

    def __init__(
        self,
        width: int = 32,
        height: int = 32,
        controller: Controller | None = None,
        monitor: Monitor | None = None,
        **settings: Any,
    ) -> None:
        for key in settings.keys() - set(CellularConfig.__struct_fields__):
            raise unknown_key(key, CellularConfig.__struct_fields__, None)
        if controller:
            settings = {
                "channels": controller.channels,
                "targets": controller.signals or 1,
                "grid": "variable" if controller.actions else "static",
            } | settings
        settings.update(width=width, height=height)
        config = parse(CellularConfig, {key: Entry(value) for key, value in settings.items()})
        automaton = Automaton.of(config, controller, monitor)
        self._hatch(automaton, (controller or automaton.controller).genome)

    @classmethod
    def of(
        cls, automaton: Automaton, genome: np.ndarray, structure: "Embryo | None" = None
    ) -> "Embryo":
        """A fresh embryo of a species. On a variable grid, another may lend its structure."""
        embryo = cls.__new__(cls)
        embryo._hatch(automaton, genome, structure)
        return embryo

    def _hatch(
        self, automaton: Automaton, genome: np.ndarray, structure: "Embryo | None" = None
    ) -> None:
        self.monitor, self.width, self.height = (
            automaton.monitor,
            automaton.config.width,
            automaton.config.height,
        )
        self._colouring = automaton, automaton.controller.with_genome(genome)
        self._shaping = structure._colouring if structure else self._colouring
        self._target = 0
        self.reset()

    def reset(self) -> None:
        """Go back to the start."""
        self.steps, (automaton, _) = 0, self._colouring
        if automaton.config.grid == "static" or automaton.tiling:
            return self._begin_colouring(automaton)
        automaton, self._controller = self._shaping
        self._structure_simulator = StructureSimulator(automaton)
        self._body: Grids | None = self._structure_simulator.start_grids(1)
        self.automaton, self._values = self._structure_simulator.automaton, self._body.values[0]
        return self._disturbed()

    def _begin_colouring(self, automaton: Automaton) -> None:
        self.automaton, self._controller, self._body = automaton, self._colouring[1], None
        self._simulator, self._values = Simulator(automaton), automaton.start.copy()
        if automaton.network:
            self._weights = self._simulator.kernel_weights(self._controller.genome[None])
        self._disturbed()

    def step(self) -> None:
        """Diffuse and react once. In the structure phase, cells then merge and divide."""
        self.steps += 1
        if body := self._body:
            config = self.automaton.config
            if body.quiet[0] < config.window and body.steps[0] < config.max_steps:
                return self._shape(body)
            self._begin_colouring(self._colouring[0].on(self.automaton.tiling))
        before, simulator, j = self._values.copy(), self._simulator, self._target
        if self.automaton.network:
            simulator.develop(
                self._weights[j : j + 1], self._values[None], [j], StoppingRule.exactly(1)
            )
        else:
            self._values[:] = self.controller.react(*simulator.sense(self._values, j))
        before -= self._values
        self.change = float(max(before.max(), -before.min()))
        return self.energies.append(self.energy)

    def _shape(self, body: Grids) -> None:
        self._structure_simulator.develop_grids(
            self.controller.genome[None], int(body.steps[0]) + 1, body
        )
        if not body.quiet[0]:
            self.automaton = self.automaton.on(self._structure_simulator.tiling(body))
            self._values = body.values[0, :, : self.automaton.cells]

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
        cells = self.automaton.region(*area) if area else slice(None)
        self._values[:, cells] += np.random.default_rng(seed).normal(
            0, sigma, self._values[:, cells].shape
        )
        self._disturbed()

    def wipe(self, x: int, y: int, width: int, height: int) -> None:
        """Set the values of the cells in a rectangle to zero."""
        self._values[:, self.automaton.region(x, y, width, height)] = 0
        self._disturbed()

    def picture(self) -> np.ndarray:
        """The colours from 0 (black) to 1: (y, x) for grey, (y, x, 3) for RGB."""
        colours = self.controller.colours(self.controller.genome, self._values)
        return as_picture(self.automaton.to_pixels(colours), self.width)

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
        if not 0 <= index < self.automaton.config.targets:
            raise InputError(
                f"target must be from 0 to {self.automaton.config.targets - 1}, not {index}"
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
        if self.automaton.tiling:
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
        return self.automaton.tiling or Tiling.of_pixels(self.width, self.height)

    @property
    def cells(self) -> Sequence[Cell]:
        return Cells(self._values, self.controller, self.tiling)
