"""Evolve a tiny network that, run in every cell, grows a picture and heals it.

import embryo

result = embryo.optimize("flag.png", output="runs/flag")
body = embryo.load("runs/flag")
body.develop()
body.picture()
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from embryo.cellular.cell import Cell as Cell
    from embryo.cellular.controller import Controller as Controller
    from embryo.cellular.embryo import Embryo as Embryo
    from embryo.cellular.monitor import EnergyMonitor as EnergyMonitor
    from embryo.cellular.monitor import FixedMonitor as FixedMonitor
    from embryo.cellular.monitor import Monitor as Monitor
    from embryo.cellular.networks import ESN as ESN
    from embryo.cellular.networks import MLP as MLP
    from embryo.errors import InputError as InputError
    from embryo.runs.loading import load as load
    from embryo.runs.result import Result as Result
    from embryo.runs.run import optimize as optimize
    from embryo.search.tracker import Progress as Progress
    from embryo.view.export import export as export

# Each name is imported on first use, so that `--help` need not wait for NumPy and Numba.
_HOMES = {
    "Cell": "cellular.cell",
    "Controller": "cellular.controller",
    "ESN": "cellular.networks",
    "Embryo": "cellular.embryo",
    "EnergyMonitor": "cellular.monitor",
    "FixedMonitor": "cellular.monitor",
    "InputError": "errors",
    "MLP": "cellular.networks",
    "Monitor": "cellular.monitor",
    "Progress": "search.tracker",
    "Result": "runs.result",
    "export": "view.export",
    "load": "runs.loading",
    "optimize": "runs.run",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'embryo' has no attribute {name!r}")
    return getattr(importlib.import_module(f"embryo.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
