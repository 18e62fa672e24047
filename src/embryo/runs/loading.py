"""Brings a saved genome back to life."""

import contextlib
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from embryo.cellular.controller import Controller
from embryo.cellular.embryo import Embryo
from embryo.cellular.monitor import Monitor
from embryo.cellular.species import Species
from embryo.epigenetic.body import Body
from embryo.errors import InputError, brief
from embryo.formats.params import Params, read_params
from embryo.runs.experiment import load_experiment
from embryo.settings.cellular import Model, Side
from embryo.settings.epigenetic import Anatomy
from embryo.settings.values import Entry, convert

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
    structure: str | os.PathLike[str] | None = None,
    controller: Controller | None = None,
    monitor: Monitor | None = None,
) -> Any:
    """A fresh embryo from a run folder or a params file.

        embryo = load("runs/flag")
        embryo.develop()

    `width` and `height` grow it at another size. A params file without a trailer takes its
    settings from `experiment`. A run that used plug-ins needs them again here. A variable grid
    grows from the genome in `structure`: by default, the best.cells.params beside best.params.
    The epigenetic models give a `Body` instead.
    """
    file = Path(path, "best.params") if os.path.isdir(path) else Path(path)
    sizes = {"width": width, "height": height}
    sizes = {key: convert(key, Entry(n), Side) for key, n in sizes.items() if n is not None}
    params = read_params(file)
    if isinstance(params.model, Anatomy):
        if sizes or structure:
            raise InputError("a body has one size and one genome: leave out -w, -h and -s", file)
        with _blaming(file):
            return Body(params.model, params.genome)
    model, grid = _model_of(params, file, experiment), None
    if not structure and model.grid == "variable" and file.name.startswith("best."):
        structure = file if ".cells." in file.name else file.with_name("best.cells.params")
    if structure:
        shape = read_params(Path(structure))
        if shape.run != params.run:
            runs = " and ".join(brief(each.run or "no run") for each in (shape, params))
            raise InputError(f"this and {file.name} come from different runs: {runs}", structure)
        shape_model = replace(
            _model_of(shape, Path(structure), experiment), grid="variable", **sizes
        )
        with _blaming(structure):
            grid = Embryo.of(Species.of(shape_model, None, monitor), shape.genome[1:])
        model = replace(model, grid="variable")
    species = Species.of(replace(model, **sizes), controller, monitor)
    genome = params.genome[1:] if structure == file else params.genome
    surplus = (1 + species.controller.outputs) * (model.grid == "static")  # the action head
    if not params.model and len(genome) == species.controller.size + surplus:
        warnings.warn(_FOREIGN, stacklevel=2)
        genome = genome[surplus:]
    with _blaming(file):
        return Embryo.of(species, genome, grid)


def _model_of(params: Params, file: Path, experiment: str | os.PathLike[str] | None) -> Model:
    model = params.model
    if not model and experiment:
        model = load_experiment(
            folder=Path(experiment), overrides={"seed": Entry(0)}
        ).settings.model
    if isinstance(model, Model):
        return model
    cause = f"found {len(params.genome)} weights but no trailer of the cellular model"
    raise InputError(f"{cause}; if the file is whole, name its settings with -e", file)


@contextlib.contextmanager
def _blaming(file: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(str(error), file) from None
