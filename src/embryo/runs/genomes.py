"""Saved genomes that a search goes on from: a run's own, or those that `initial_genome` names.

A params file holds one genome, and a *trailer* with its model and config. A model's main genome is
best.params; some have others beside it, such as best.cells.params.
"""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from embryo import models
from embryo.errors import InputError
from embryo.formats.params import BEST, Genomes, Params, params_text, read_params
from embryo.interface.model import Model
from embryo.runs.first_release import with_provenance
from embryo.settings.values import Entries, Entry


class Initial(NamedTuple):
    """What `initial_genome` brings: genomes, their model, and the settings that they had."""

    model: Model
    genomes: Genomes
    defaults: Entries


def model_of(params: Params, otherwise: Model | None = None) -> Model:
    """The model that a genome's trailer names, or the default model if the trailer names none.

    A genome without a trailer gets the model `otherwise`, if that is given.
    """
    if params.config:
        return models.find_model(params.config.get("model", models.DEFAULT), params.where)
    return otherwise or models.find_model(models.DEFAULT)


def read_genomes(folder: Path, model: Model) -> Genomes:
    """The genomes that a run folder holds, by file name."""
    return {name: _read(folder / name) for name in model.params_files if (folder / name).exists()}


def best_files(folder: Path) -> list[Path]:
    """The files of a run's best genomes. best.params comes first, if there is one yet."""
    return sorted(folder.glob("best*.params"), key=lambda file: file.name != BEST)


def read_initial(path: Path, asked: Model | None) -> Initial:
    """Read a run folder or a params file. `asked` is the model that the user named, if any."""
    if os.path.isdir(path):
        files = best_files(path)
        if not files:
            raise InputError(f"the folder holds no {BEST}", path)
        path = files[0]
    params = _read(path)
    model = model_of(params, asked)
    if asked and asked.name != model.name:
        raise InputError(f"initial_genome is a genome of model: {model.name}", path)
    inherited = model.inherited(params.config) if params.config else {}
    keys = model.keys
    defaults = {key: Entry(value, str(path)) for key, value in inherited.items() if key in keys}
    return Initial(model, _with_related(params, path, model), defaults)


def initial_copies(genomes: Genomes) -> dict[str, bytes]:
    """The initial genomes as files for a run folder, with `initial` for `best` in their names.

    The caller should record the first file's name as the run's `initial_genome`.
    """
    texts = {name: params_text(params) for name, params in genomes.items()}
    return {name.replace("best", "initial"): text.encode() for name, text in texts.items()}


def digest(genomes: Genomes) -> str:
    """A short hash of the genomes' numbers."""
    numbers = b"".join(params.genome.tobytes() for params in genomes.values())
    return hashlib.sha256(numbers).hexdigest()[:12]


def _with_related(params: Params, path: Path, model: Model) -> Genomes:
    """The genome and any related ones, by the names that they would have in a run folder.

    For a main genome x.params, the model's other files in the same folder are read too, such as
    x.cells.params. If `path` is itself one of those other files, only its genome is returned.
    """
    endings = {name: name.removeprefix("best") for name in model.params_files if name != BEST}
    for name, ending in endings.items():
        if ending in path.name:
            return {name: params}
    stem = path.name.partition(".params")[0]
    genomes = {BEST: params}
    for name, ending in endings.items():
        sibling = path.with_name(stem + ending)
        if sibling.exists():
            genomes[name] = _read(sibling)
    return genomes


def _read(path: Path) -> Params:
    params = read_params(path)
    return params if params.provenance else with_provenance(params, path)
