"""Everything about an embryo but its genome."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace

from embryo.cellular.controller import Controller
from embryo.cellular.kernels.development import Rule
from embryo.cellular.monitor import EnergyMonitor, FixedMonitor, Monitor, RuledMonitor
from embryo.cellular.networks import ESN, MLP, Network
from embryo.cellular.signals import border_rings, signal_inputs, start_values
from embryo.errors import InputError
from embryo.settings import Model


@dataclass(frozen=True)
class Species:
    """A model with its controller and monitor. Make one with `Species.of`."""

    model: Model
    controller: Controller
    monitor: Monitor

    @classmethod
    def of(
        cls, model: Model, controller: Controller | None = None, monitor: Monitor | None = None
    ) -> "Species":
        """Build what the model names, or make the model name what is given."""
        if model.grid == "variable":
            raise InputError("the variable grid is not available yet; use --set grid=static")
        controller = controller or _build_controller(model)
        controller = controller.for_targets(model.channels, signal_inputs(model).shape[1])
        monitor = monitor or _build_monitor(model)
        return cls(replace(model, **_describe(controller, monitor)), controller, monitor)

    def resized(self, width: int, height: int) -> "Species":
        return Species(
            replace(self.model, width=width, height=height), self.controller, self.monitor
        )

    def under(self, rule: Rule | None) -> "Species":
        """This species, with a rule in place of its monitor."""
        return Species(self.model, self.controller, RuledMonitor(rule)) if rule else self

    @property
    def cells(self) -> int:
        return self.model.width * self.model.height

    @property
    def network(self) -> Network | None:
        """The controller, if the compiled kernels can run it."""
        controller = self.controller
        built_in = isinstance(controller, Network) and type(controller).react is Network.react
        return controller if built_in and isinstance(controller, Network) else None

    @cached_property
    def rings(self) -> np.ndarray:
        return border_rings(self.model)

    @cached_property
    def signals(self) -> np.ndarray:
        return signal_inputs(self.model)

    @cached_property
    def start(self) -> np.ndarray:
        return start_values(self.model)


def _build_controller(model: Model) -> Controller:
    if model.controller == "custom":
        raise InputError("a custom controller is needed: pass it as controller= in Python")
    if model.controller == "mlp":
        return MLP(model.states, model.chemicals, model.hidden)
    if model.states == 0:
        raise InputError("the esn controller needs states of at least 1")
    return ESN(
        model.states,
        model.chemicals,
        density=model.density,
        spectral_radius=model.spectral_radius,
        seed=model.model_seed,
    )


def _build_monitor(model: Model) -> Monitor:
    if model.monitor == "custom":
        raise InputError("a custom monitor is needed: pass it as monitor= in Python")
    if model.monitor == "fixed":
        return FixedMonitor(model.fixed_steps, model.max_steps)
    return EnergyMonitor(model.window, model.tolerance, model.max_steps)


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
