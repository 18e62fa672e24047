"""Learn or evolve a tiny network that, run in every cell, grows a picture and heals it.

Example:
    ```python
    import embryo

    result = embryo.optimize("flag.png", output="runs/first")
    print(result.reproduced)

    organism = embryo.load("runs/first")
    organism.develop()
    picture = organism.picture()
    ```
"""

# Each name is imported on first use, so that `--help` need not wait for Numba.
lazy from embryo.api import export, load, minimize, optimize, report, robustness, show, study
lazy from embryo.errors import InputError
lazy from embryo.interface.model import Model
lazy from embryo.interface.result import PictureResult, Result
lazy from embryo.interface.training import Training
lazy from embryo.models import register_model
lazy from embryo.models.cellular.development.cell import Cell
lazy from embryo.models.cellular.development.controller import Controller
lazy from embryo.models.cellular.development.embryo import Embryo
lazy from embryo.models.cellular.development.monitor import EnergyMonitor, FixedMonitor, Monitor
lazy from embryo.models.cellular.development.networks import ESN, MLP
lazy from embryo.models.cellular.result import CellularResult, TargetResult
lazy from embryo.models.epigenetic.body import Body
lazy from embryo.models.epigenetic.result import ClassifierResult, PaintingResult, VectorResult
lazy from embryo.organism import Organism
lazy from embryo.search.tracker import Progress
lazy from embryo.studies.reports.report import Report
lazy from embryo.viewer.robustness import Robustness

__all__ = [
    "ESN",
    "MLP",
    "Body",
    "Cell",
    "CellularResult",
    "ClassifierResult",
    "Controller",
    "Embryo",
    "EnergyMonitor",
    "FixedMonitor",
    "InputError",
    "Model",
    "Monitor",
    "Organism",
    "PaintingResult",
    "PictureResult",
    "Progress",
    "Report",
    "Result",
    "Robustness",
    "TargetResult",
    "Training",
    "VectorResult",
    "export",
    "load",
    "minimize",
    "optimize",
    "register_model",
    "report",
    "robustness",
    "show",
    "study",
]
