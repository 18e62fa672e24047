"""Everything about an embryo but its genome."""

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
from embryo.models.cellular.settings import CellularConfig

_WORK_PER_CALL = 5_000_000_000  # multiply-adds: one to three tenths of a second
_OVERHEAD_PER_CELL = 400  # diffusion and memory traffic, as multiply-adds


@dataclass(frozen=True)
class Automaton:
    """A model with its controller and monitor. Make one with `Automaton.of`."""

    config: CellularConfig
    controller: Controller
    monitor: Monitor
    tiling: Tiling | None = None  # the frozen cells of a variable grid

    @classmethod
    def of(
        cls,
        config: CellularConfig,
        controller: Controller | None = None,
        monitor: Monitor | None = None,
    ) -> "Automaton":
        """Build what the model names, or make the model name what is given."""
        controller, variable = controller or _build_controller(config), config.grid == "variable"
        signals = signal_inputs(config).shape[1]
        controller = controller.for_targets(config.channels, signals, int(variable))
        monitor = monitor or _build_monitor(config)
        automaton = cls(replace(config, **_describe(controller, monitor)), controller, monitor)
        if variable and not automaton.network:
            raise InputError("the variable grid needs a built-in controller")
        return automaton

    def with_controller(self, controller: Controller) -> "Automaton":
        return Automaton.of(self.config, controller, self.monitor).on(self.tiling)

    def resized(self, width: int, height: int) -> "Automaton":
        return Automaton(
            replace(self.config, width=width, height=height), self.controller, self.monitor
        )

    def on(self, tiling: Tiling | None) -> "Automaton":
        return Automaton(self.config, self.controller, self.monitor, tiling)

    def under(self, rule: StoppingRule | None) -> "Automaton":
        """This species, with a rule in place of its monitor."""
        return (
            Automaton(self.config, self.controller, RuledMonitor(rule), self.tiling)
            if rule
            else self
        )

    def new_grid(self, dtype: DTypeLike) -> Grid:
        config = self.config
        shape = config.width, config.height, config.states, config.chemicals, config.diffuse, dtype
        return new_mesh(*shape, self.tiling.tiles) if self.tiling else new_lattice(*shape)

    def to_pixels(self, cells: np.ndarray) -> np.ndarray:
        """(..., cell) as (..., pixel)."""
        return cells.take(self.tiling.owner.ravel(), -1) if self.tiling else cells

    def to_cells(self, pixels: np.ndarray) -> np.ndarray:
        """The means of (..., pixel), as (..., cell)."""
        return self.tiling.sums(pixels) / self.tiling.areas if self.tiling else pixels

    def region(self, x: int, y: int, width: int, height: int) -> np.ndarray:
        """Which cells overlap a rectangle."""
        inside = np.zeros((self.config.height, self.config.width))
        inside[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)] = 1
        return self.to_cells(inside.ravel()) > 0

    def random_region(self, share: float, rng: np.random.Generator, skew: float = 0) -> np.ndarray:
        """A rectangle with about this share of the area, whose shape varies with `skew`."""
        sides, stretch = np.array([self.config.width, self.config.height]), rng.uniform(-skew, skew)
        size = np.clip(np.rint(sides * share ** (0.5 + np.array([stretch, -stretch]))), 1, sides)
        # The rectangle may start beyond an edge and be pushed back, so edges get their share.
        corner = np.clip(rng.integers(-size // 4, sides - size + size // 4 + 1), 0, sides - size)
        return self.region(*corner.astype(int), *size.astype(int))

    @property
    def cells(self) -> int:
        return len(self.tiling.tiles) if self.tiling else self.config.width * self.config.height

    @property
    def steps_per_call(self) -> int:
        """How many steps a kernel may take before a signal or a time limit gets its chance."""
        weights = (self.controller.inputs + 1) * self.controller.outputs  # an ESN's fixed ones
        work = max(self.controller.size, weights) + _OVERHEAD_PER_CELL
        return max(_WORK_PER_CALL // (work * self.cells), 1)

    @property
    def network(self) -> Network | None:
        """The controller, if the compiled kernels can run it."""
        controller = self.controller
        built_in = isinstance(controller, Network) and type(controller).react is Network.react
        return controller if built_in and isinstance(controller, Network) else None

    @cached_property
    def rings(self) -> np.ndarray:
        return border_rings(self.config)

    @cached_property
    def signals(self) -> np.ndarray:
        return signal_inputs(self.config)

    @cached_property
    def start(self) -> np.ndarray:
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
    """The model's keys that these two decide."""
    keys: dict[str, Any] = {"controller": "custom", "monitor": "custom"}
    keys.update(states=controller.states, chemicals=controller.chemicals)
    keys.update(max_steps=monitor.max_steps)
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
