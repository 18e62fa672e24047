"""Brings a saved genome back to life."""

import os
import warnings
from pathlib import Path

from msgspec.structs import replace

from embryo.cellular.controller import Controller
from embryo.cellular.embryo import Embryo
from embryo.cellular.monitor import Monitor
from embryo.cellular.species import Species
from embryo.errors import InputError
from embryo.formats.params import read_params
from embryo.runs.experiment import load_experiment
from embryo.settings import Entry, Side, convert

_FOREIGN = (
    "genomes from the 2010 C++ program grow differently here: that program departs from its "
    "published equations and reads uninitialised memory"
)


def load(
    path: str | os.PathLike[str],
    *,
    width: int | None = None,
    height: int | None = None,
    experiment: str | os.PathLike[str] | None = None,
    controller: Controller | None = None,
    monitor: Monitor | None = None,
) -> Embryo:
    """A fresh embryo from a run folder or a params file.

        embryo = load("runs/flag")
        embryo.develop()

    `width` and `height` grow it at another size. A params file without a trailer takes its
    settings from `experiment`. A run that used plug-ins needs them again here.
    """
    file = Path(path, "best.params") if os.path.isdir(path) else Path(path)
    genome, model, _ = read_params(file)
    foreign = model is None
    if model is None:
        if not experiment:
            cause = f"found {len(genome)} weights but no trailer"
            raise InputError(f"{cause}; if the file is whole, name its settings with -e", file)
        model = load_experiment(
            folder=Path(experiment), overrides={"seed": Entry(0)}
        ).settings.model
    sizes = {"width": width, "height": height}
    model = replace(
        model, **{k: convert(k, Entry(n), Side) for k, n in sizes.items() if n is not None}
    )
    try:
        species = Species.of(model, controller, monitor)
        action_head = 1 + species.controller.outputs
        if foreign and len(genome) == action_head + species.controller.size:
            warnings.warn(_FOREIGN, stacklevel=2)
            genome = genome[action_head:]
        return Embryo.of(species, genome)
    except InputError as error:
        raise InputError(str(error), file) from None
