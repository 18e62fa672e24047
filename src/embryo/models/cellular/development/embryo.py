"""One embryo, to develop step by step, damage and inspect.

Searches develop whole populations through `simulator.py` instead. They use an `Embryo` only if a
plug-in needs Python after each step.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from embryo.compiled.packs import packed
from embryo.errors import InputError, unknown_key
from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.development.cell import Cell, Cells
from embryo.models.cellular.development.controller import Controller
from embryo.models.cellular.development.monitor import Monitor
from embryo.models.cellular.development.simulator import Simulator
from embryo.models.cellular.development.structure_simulator import Grids, StructureSimulator
from embryo.models.cellular.development.tiling import Tiling
from embryo.models.cellular.kernels.development import StoppingRule
from embryo.models.cellular.kernels.noise import disturb
from embryo.models.cellular.settings import CellularConfig
from embryo.organism import Organism
from embryo.pixels import as_picture
from embryo.settings.values import Entry, parse


class _Phase(NamedTuple):
    """What runs in the structure phase, or in the colour phase."""

    automaton: Automaton
    controller: Controller  # with that phase's genome


class Embryo(Organism):
    """A rectangle of cells that all run one controller, in float64.

    With `grid="variable"` it has two phases. In the *structure phase* its cells merge and divide.
    They are then frozen, and the *colour phase* starts on them from fresh values.

    Args:
        width: Of its picture, in pixels.
        height: Of its picture, in pixels.
        controller: What its cells run, with its genome. By default, that which `settings` describe,
            with a genome of zeros.
        monitor: What says when it has settled. By default, that which `settings` describe.
        **settings: The model's other settings, such as `diffuse=False` or `noise=0.01`.

    Attributes:
        monitor: What says when it has settled.
        automaton: All about it but its genome: its settings as `config`, and its cells.
        seed: Of the random numbers that `noise` and `update_rate` call for. It is 0 until you
            change it, so that a development can be repeated.
        steps: How many steps it has taken since the start.
        energies: The energy after each step, since the start or since it was last disturbed: by
            damage, new `values`, another `target`, or a call of `develop`.
        change: The largest change of any value in the last step.

    Example:
        ```python
        genome = np.random.default_rng(0).normal(0, 0.1, 111)
        body = embryo.Embryo(16, 16, embryo.MLP().with_genome(genome))
        body.develop()
        body.add_noise(1.0, seed=0)
        print(body.develop(), body.picture().shape)
        ```
    """

    model_name = "cellular"

    def __init__(
        self,
        width: int = 32,
        height: int = 32,
        controller: Controller | None = None,
        monitor: Monitor | None = None,
        **settings: object,
    ) -> None:
        keys = CellularConfig.__struct_fields__
        if unknown := settings.keys() - set(keys):
            raise unknown_key(unknown.pop(), keys, None)
        if controller:
            settings.setdefault("channels", controller.channels)
            settings.setdefault("targets", controller.signals or 1)
            settings.setdefault("grid", "variable" if controller.actions else "static")
        settings.update(width=width, height=height)
        config = parse(CellularConfig, {key: Entry(value) for key, value in settings.items()})
        automaton = Automaton.of(config, controller, monitor)
        self._set_up(automaton, (controller or automaton.controller).genome)

    @classmethod
    def of(
        cls, automaton: Automaton, genome: np.ndarray, structure: Embryo | None = None
    ) -> Embryo:
        """Make an embryo from an automaton and a genome.

        Args:
            automaton: All about it but its genome, such as another embryo's `automaton`.
            genome: Its weights: (weights,).
            structure: On a variable grid, an embryo whose genome is to grow the cells. By default,
                `genome` serves both phases.

        Returns:
            The embryo, at its start.
        """
        embryo = cls.__new__(cls)
        embryo._set_up(automaton, genome, structure)
        return embryo

    def _set_up(
        self, automaton: Automaton, genome: np.ndarray, structure: Embryo | None = None
    ) -> None:
        self.monitor = automaton.monitor
        self.width = automaton.config.width
        self.height = automaton.config.height
        self._colour_phase = _Phase(automaton, automaton.controller.with_genome(genome))
        self._structure_phase = structure._colour_phase if structure else self._colour_phase
        self._target = 0
        self.seed = 0
        self.reset()

    def reset(self) -> None:
        """Go back to the start."""
        self.steps = 0
        automaton = self._colour_phase.automaton
        if automaton.config.grid == "static" or automaton.tiling:
            self._begin_colour_phase(automaton)
        else:
            self._begin_structure_phase()

    def _begin_structure_phase(self) -> None:
        self._structure_simulator = StructureSimulator(self._structure_phase.automaton)
        self.automaton = self._structure_simulator.automaton
        self._controller = self._structure_phase.controller
        self._growing_grid: Grids | None = self._structure_simulator.start_grids(1)
        self._values = self._growing_grid.values[0]
        self._forget_history()

    def _begin_colour_phase(self, automaton: Automaton) -> None:
        self._simulator = Simulator(automaton)
        self.automaton = automaton
        self._controller = self._colour_phase.controller
        self._growing_grid = None
        self._values = automaton.start.copy()
        if automaton.network:
            self._weights = self._simulator.kernel_weights(self._controller.genome[None])
        self._forget_history()

    def step(self) -> None:
        """Diffuse and react once. In the structure phase, cells then merge and divide."""
        self.steps += 1
        if grid := self._growing_grid:
            config = self.automaton.config
            if grid.quiet[0] < config.window and grid.steps[0] < config.max_steps:
                self._step_structure(grid)
                return
            self._begin_colour_phase(self._colour_phase.automaton.on(self.automaton.tiling))
        self._step_colour()

    def _step_structure(self, grid: Grids) -> None:
        simulator = self._structure_simulator
        simulator.develop_grids(self.controller.genome[None], int(grid.steps[0]) + 1, grid)
        if not grid.quiet[0]:  # some cells have merged or divided
            self.automaton = self.automaton.on(simulator.tiling(grid))
            self._values = grid.values[0, :, : self.automaton.cells]

    def _step_colour(self) -> None:
        simulator = self._simulator
        target = self._target
        noise = self.automaton.new_noise(self.seed, np.float64)
        noise = noise and noise.after(self.steps - 1)
        difference = self._values.copy()
        if self.automaton.network:
            weights = self._weights[target : target + 1]
            one_step = StoppingRule.exactly(1)
            simulator.develop(weights, self._values[None], [target], one_step, noise)
        else:
            reacted = self.controller.react(*simulator.sense(self._values, target))
            if noise:
                reacted = packed(reacted, np.float64)
                disturb(packed(self._values, np.float64), reacted, noise)
            self._values[:] = reacted[:, : self.automaton.cells]
        difference -= self._values
        self.change = float(max(difference.max(), -difference.min()))
        self.energies.append(self.energy)

    def develop(self) -> bool:
        """Step until the monitor is content, or has waited its `max_steps`.

        Returns:
            Whether the embryo has settled.
        """
        self._forget_history()
        while not self.finished:
            self.step()
        return self.settled

    def add_noise(
        self,
        sigma: float = 1.0,
        seed: int | np.random.Generator | None = None,
        area: tuple[int, int, int, int] | None = None,
    ) -> None:
        """Add Gaussian noise to the states and chemicals.

        Args:
            sigma: Its standard deviation. The values themselves lie between -1 and 1.
            seed: A seed or a generator, to make it repeatable.
            area: A rectangle (x, y, width, height) in pixels, to touch only the cells that overlap
                it. By default, all cells.
        """
        cells = self.automaton.region(*area) if area else slice(None)
        shape = self._values[:, cells].shape
        self._values[:, cells] += np.random.default_rng(seed).normal(0, sigma, shape)
        self._forget_history()

    def wipe(self, x: int, y: int, width: int, height: int) -> None:
        """Set the states and chemicals of the cells that overlap a rectangle to zero.

        Args:
            x: Its first column of pixels.
            y: Its first row.
            width: In pixels.
            height: In pixels.
        """
        self._values[:, self.automaton.region(x, y, width, height)] = 0
        self._forget_history()

    def picture(self) -> np.ndarray:
        """What it looks like now.

        Returns:
            Floats from 0 (black) to 1: (height, width) for grey, (height, width, 3) for RGB.
        """
        colours = self.controller.colours(self.controller.genome, self._values)
        return as_picture(self.automaton.to_pixels(colours), self.width)

    def _forget_history(self) -> None:
        """Clear `energies` and `change`, so that the monitor judges only the steps from now on."""
        self.energies: list[float] = []
        self.change = np.inf

    @property
    def controller(self) -> Controller:
        """What its cells run now, with the genome of the current phase."""
        return self._controller

    @property
    def target(self) -> int:
        """Which target's signal the embryo receives, from 0. It may change at any time."""
        return self._target

    @target.setter
    def target(self, index: int) -> None:
        targets = self.automaton.config.targets
        if not 0 <= index < targets:
            raise InputError(f"target must be from 0 to {targets - 1}, not {index}")
        self._target = index
        self._forget_history()

    @property
    def settled(self) -> bool:
        """Whether its monitor is content."""
        return bool(self.energies and self.monitor.settled(self))

    @property
    def finished(self) -> bool:
        """Whether it has settled, or the monitor has waited long enough."""
        return self.settled or len(self.energies) >= self.monitor.max_steps

    @property
    def shaping(self) -> bool:
        """Whether a variable grid is still in its structure phase."""
        return self._growing_grid is not None

    @property
    def energy(self) -> float:
        """The sum of squares of all states and chemicals."""
        return float(np.vdot(self._values, self._values))

    @property
    def values(self) -> np.ndarray:
        """The states and then the chemicals, which can be written to or replaced.

        They are (variable, y, x) on the static grid, and (variable, cell) on a variable one.
        """
        if self.automaton.tiling:
            return self._values
        return self._values.reshape(-1, self.height, self.width)

    @values.setter
    def values(self, values: np.ndarray) -> None:
        self.values[:] = values
        self._forget_history()

    @property
    def states(self) -> np.ndarray:
        """The part of `values` that is private to each cell."""
        return self.values[: self.controller.states]

    @property
    def chemicals(self) -> np.ndarray:
        """The part of `values` that neighbours sense."""
        return self.values[self.controller.states :]

    @property
    def tiling(self) -> Tiling:
        """Where its cells lie. Its `tiles` are (cell, 4): x, y, width and height, in pixels."""
        return self.automaton.tiling or Tiling.of_pixels(self.width, self.height)

    @property
    def cells(self) -> Sequence[Cell]:
        """A live view of each cell, in the order of their top-left corners, row by row."""
        return Cells(self._values, self.controller, self.tiling)
