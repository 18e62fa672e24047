"""The automaton: everything about an embryo but its genome and its current values.

Many embryos share one automaton, such as all those of a population.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import DTypeLike

from embryo.errors import InputError
from embryo.models.cellular.development.controller import Controller
from embryo.models.cellular.development.monitor import (
    EnergyMonitor,
    FixedMonitor,
    Monitor,
    RuledMonitor,
)
from embryo.models.cellular.development.networks import ESN, MLP, Network
from embryo.models.cellular.development.signals import border_rings, signal_inputs, start_values
from embryo.models.cellular.development.tiling import Tiling
from embryo.models.cellular.kernels.development import StoppingRule
from embryo.models.cellular.kernels.grid import Grid
from embryo.models.cellular.kernels.lattice import new_lattice
from embryo.models.cellular.kernels.mesh import new_mesh
from embryo.models.cellular.kernels.noise import Noise, new_noise
from embryo.models.cellular.settings import CellularConfig

_WORK_PER_CALL = 5_000_000_000  # multiply-adds: one to three tenths of a second
_OVERHEAD_PER_CELL = 400  # diffusion and memory traffic, as multiply-adds


@dataclass(frozen=True)
class Automaton:
    """A config with its controller and its monitor. Make one with `Automaton.of`.

    Attributes:
        controller: gives the layout of a genome. Its own genome is not used.
        tiling: the frozen cells of a variable grid. With None, each pixel is a cell.
    """

    config: CellularConfig
    controller: Controller
    monitor: Monitor
    tiling: Tiling | None = None

    @classmethod
    def of(
        cls,
        config: CellularConfig,
        controller: Controller | None = None,
        monitor: Monitor | None = None,
    ) -> Automaton:
        """Build the controller and the monitor that the config names, unless they are given.

        The automaton's config is changed to describe any that are given.
        """
        controller = controller or _build_controller(config)
        is_variable = config.grid == "variable"
        signals = signal_inputs(config).shape[1]
        controller = controller.for_targets(config.channels, signals, int(is_variable))
        monitor = monitor or _build_monitor(config)
        automaton = cls(replace(config, **_describe(controller, monitor)), controller, monitor)
        if is_variable and not automaton.network:
            raise InputError("the variable grid needs a built-in controller")
        return automaton

    def with_controller(self, controller: Controller) -> Automaton:
        return Automaton.of(self.config, controller, self.monitor).on(self.tiling)

    def resized(self, width: int, height: int) -> Automaton:
        config = replace(self.config, width=width, height=height)
        return Automaton(config, self.controller, self.monitor)

    def on(self, tiling: Tiling | None) -> Automaton:
        """This automaton, on other cells."""
        return Automaton(self.config, self.controller, self.monitor, tiling)

    def under(self, rule: StoppingRule | None) -> Automaton:
        """This automaton with `rule` in place of its monitor, or unchanged if `rule` is None."""
        if not rule:
            return self
        return Automaton(self.config, self.controller, RuledMonitor(rule), self.tiling)

    def with_noise(self, noise: float, update_rate: float) -> Automaton:
        config = replace(self.config, noise=noise, update_rate=update_rate)
        return Automaton(config, self.controller, self.monitor, self.tiling)

    def new_noise(self, seed: int, dtype: DTypeLike) -> Noise | None:
        """The random numbers for one development, or None if its steps are not random."""
        config = self.config
        if not config.noisy:
            return None
        return new_noise(config.noise, config.update_rate, self.cells, dtype, seed)

    def new_grid(self, dtype: DTypeLike) -> Grid:
        """Working memory in which a kernel can develop one embryo."""
        config = self.config
        shape = config.width, config.height, config.states, config.chemicals, config.diffuse, dtype
        return new_mesh(*shape, self.tiling.tiles) if self.tiling else new_lattice(*shape)

    def to_pixels(self, cells: np.ndarray) -> np.ndarray:
        """Give each pixel its cell's entry: from (..., cell) to (..., pixel)."""
        return cells.take(self.tiling.owner.ravel(), -1) if self.tiling else cells

    def to_cells(self, pixels: np.ndarray) -> np.ndarray:
        """Give each cell the mean of its pixels: from (..., pixel) to (..., cell)."""
        return self.tiling.sums(pixels) / self.tiling.areas if self.tiling else pixels

    def region(self, x: int, y: int, width: int, height: int) -> np.ndarray:
        """Which cells overlap a rectangle of pixels, as a mask (cell,)."""
        inside = np.zeros((self.config.height, self.config.width))
        inside[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)] = 1
        return self.to_cells(inside.ravel()) > 0

    def random_region(self, share: float, rng: np.random.Generator, skew: float = 0) -> np.ndarray:
        """The `region` of a random rectangle with about this share of the area.

        With a `skew` of 0 it has the picture's proportions. With 0.5 it can be a whole strip.
        """
        sides = np.array([self.config.width, self.config.height])
        stretch = rng.uniform(-skew, skew)
        exponents = 0.5 + np.array([stretch, -stretch])
        size = np.clip(np.rint(sides * share**exponents), 1, sides)
        # The rectangle may overhang an edge by a quarter of its size, and is then pushed inside.
        # Otherwise the cells at the edges would seldom be covered.
        room = sides - size
        corner = np.clip(rng.integers(-size // 4, room + size // 4 + 1), 0, room)
        return self.region(*corner.astype(int), *size.astype(int))

    @property
    def cells(self) -> int:
        """How many cells an embryo has."""
        return len(self.tiling.tiles) if self.tiling else self.config.width * self.config.height

    @property
    def steps_per_call(self) -> int:
        """How many steps a kernel may take before Ctrl-C or a time limit gets its chance."""
        # An ESN runs one full layer, although its genome leaves out the fixed weights.
        weights = (self.controller.inputs + 1) * self.controller.outputs
        work = max(self.controller.size, weights) + _OVERHEAD_PER_CELL
        return max(_WORK_PER_CALL // (work * self.cells), 1)

    @property
    def network(self) -> Network | None:
        """The controller, if the compiled kernels can run it."""
        controller = self.controller
        if isinstance(controller, Network) and type(controller).react is Network.react:
            return controller
        return None

    @cached_property
    def rings(self) -> np.ndarray:
        """The chemicals' values beyond the picture's border: (target, place)."""
        return border_rings(self.config)

    @cached_property
    def signals(self) -> np.ndarray:
        """The extra inputs that announce each target: (target, signal)."""
        return signal_inputs(self.config)

    @cached_property
    def positions(self) -> np.ndarray:
        """Each cell's y and x, from -1 to 1 across the picture: (2, cell). No cell senses them."""
        shape = np.array([self.config.height, self.config.width])
        centres = np.indices(tuple(shape)).reshape(2, -1) + 0.5
        return self.to_cells(2 * centres / shape[:, None] - 1)

    @cached_property
    def start(self) -> np.ndarray:
        """The values that an embryo starts with: (variable, cell)."""
        return self.to_cells(start_values(self.config))


def _build_controller(config: CellularConfig) -> Controller:
    if config.controller == "custom":
        raise InputError("a custom controller is needed: pass it as controller= in Python")
    if config.controller == "mlp":
        return MLP(config.states, config.chemicals, config.hidden)
    if config.states == 0:
        raise InputError("the esn controller needs states of at least 1")
    return ESN(
        config.states,
        config.chemicals,
        density=config.density,
        spectral_radius=config.spectral_radius,
        seed=config.model_seed,
    )


def _build_monitor(config: CellularConfig) -> Monitor:
    if config.monitor == "custom":
        raise InputError("a custom monitor is needed: pass it as monitor= in Python")
    if config.monitor == "fixed":
        return FixedMonitor(config.fixed_steps, config.max_steps)
    return EnergyMonitor(config.window, config.tolerance, config.max_steps)


def _describe(controller: Controller, monitor: Monitor) -> dict[str, Any]:
    """The config's entries that the controller and the monitor decide."""
    keys: dict[str, Any] = {
        "controller": "custom",
        "states": controller.states,
        "chemicals": controller.chemicals,
        "monitor": "custom",
        "max_steps": monitor.max_steps,
    }
    if type(controller) is MLP:
        hidden = controller.hidden
        keys.update(controller="mlp", hidden=hidden[0] if len(hidden) == 1 else hidden)
    elif type(controller) is ESN:
        keys.update(controller="esn", density=controller.density, model_seed=controller.seed)
        keys.update(spectral_radius=controller.spectral_radius)
    if type(monitor) is EnergyMonitor:
        keys.update(monitor="energy", window=monitor.window, tolerance=monitor.tolerance)
    elif type(monitor) is FixedMonitor:
        keys.update(monitor="fixed", fixed_steps=monitor.steps)
    return keys
