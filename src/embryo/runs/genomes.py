"""Saved genomes that a search goes on from: a run's own, or those that `initial_genome` names."""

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
    """The model that a genome's trailer names."""
    if params.config:
        return models.find_model(params.config.get("model", models.DEFAULT), params.where)
    return otherwise or models.find_model(models.DEFAULT)


def read_genomes(folder: Path, model: Model) -> Genomes:
    """Those that a run folder holds."""
    return {name: _read(folder / name) for name in model.params_files if (folder / name).exists()}


def read_initial(path: Path, asked: Model | None) -> Initial:
    """From a run folder or a params file. `asked` is the model that the user named, if any."""
    if os.path.isdir(path):
        files = sorted(path.glob("best*.params"), key=lambda file: file.name != BEST)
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
    return Initial(model, _with_partners(params, path, model), defaults)


def initial_copies(genomes: Genomes) -> dict[str, bytes]:
    """Files for a run folder. The first is the one for its settings to name."""
    texts = {name: params_text(params) for name, params in genomes.items()}
    return {name.replace("best", "initial"): text.encode() for name, text in texts.items()}


def digest(genomes: Genomes) -> str:
    numbers = b"".join(params.genome.tobytes() for params in genomes.values())
    return hashlib.sha256(numbers).hexdigest()[:12]


def _with_partners(params: Params, path: Path, model: Model) -> Genomes:
    """A model's main genome x.params brings along its others, such as x.cells.params."""
    endings = {name: name.removeprefix("best") for name in model.params_files if name != BEST}
    for name, ending in endings.items():
        if ending in path.name:
            return {name: params}
    stem = path.name.partition(".params")[0]
    partners = {name: path.with_name(stem + ending) for name, ending in endings.items()}
    return {BEST: params} | {name: _read(file) for name, file in partners.items() if file.exists()}


def _read(path: Path) -> Params:
    params = read_params(path)
    return params if params.provenance else with_provenance(params, path)
