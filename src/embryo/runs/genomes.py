"""Saved genomes that a search goes on from: a run's own, or those that `initial_genome` names."""

import contextlib
import hashlib
import os
from pathlib import Path

import msgspec

from embryo.errors import InputError
from embryo.formats.params import Params, params_text, read_params
from embryo.objective import Provenance
from embryo.runs.record import BEST, STRUCTURE, Record
from embryo.settings import KEYS
from embryo.settings.cellular import Model
from embryo.settings.values import Entries, Entry

Genomes = dict[str, Params]
"""By the name of its file in a run folder: `BEST`, and on a variable grid `STRUCTURE`."""


def read_genomes(folder: Path) -> Genomes:
    """Those that a run folder holds."""
    return {name: _read(folder / name) for name in (BEST, STRUCTURE) if (folder / name).exists()}


def read_initial(path: Path) -> Genomes:
    """From a run folder or a params file. A colour genome brings its structure genome along."""
    if os.path.isdir(path):
        if genomes := read_genomes(path):
            return genomes
        raise InputError(f"the folder holds no {BEST}", path)
    if ".cells.params" in path.name:
        return {STRUCTURE: _read(path)}
    partner = path.with_name(path.name.partition(".params")[0] + ".cells.params")
    return {BEST: _read(path)} | ({STRUCTURE: _read(partner)} if partner.exists() else {})


def initial_copies(genomes: Genomes) -> dict[str, bytes]:
    """Files for a run folder. The first is the one for its settings to name."""
    texts = {name: params_text(params) for name, params in genomes.items()}
    return {name.replace("best", "initial"): text.encode() for name, text in texts.items()}


def digest(genomes: Genomes) -> str:
    numbers = b"".join(params.genome.tobytes() for params in genomes.values())
    return hashlib.sha256(numbers).hexdigest()[:12]


def settings_of(genomes: Genomes, where: str, given: Entries) -> Entries:
    """The settings that they were made under, but for those that follow from the targets."""
    model = next(iter(genomes.values())).model
    if not model:
        return {}
    found = msgspec.to_builtins(model)
    if isinstance(model, Model):
        usual = {"channels": 1, "controller": "custom", "monitor": "custom"}
        usual["max_steps"] = Model().max_steps
        found = {key: value for key, value in found.items() if value != usual.get(key)}
        del found["width"], found["height"], found["targets"]
        random = model.controller == "esn" or "random" in (model.start, model.border)
    else:
        random = model.mapping == "random"
    if not random:
        del found["model_seed"]
    name = found.setdefault("model", "cellular")
    if "model" in given and str(given["model"].value).lower() != name:
        raise InputError(f"initial_genome is a genome of model: {name}", given["model"].where)
    keys = KEYS[name]
    return {key: Entry(value, where) for key, value in found.items() if key in keys}


def _read(path: Path) -> Params:
    params = read_params(path)
    if params.provenance:
        return params
    # The first release kept this in the run's record alone.
    for folder in path.parent, path.parent / "runs" / str(params.run):
        with contextlib.suppress(InputError):
            return params._replace(provenance=_provenance(Record(folder), ".cells." in path.name))
    return params


def _provenance(record: Record, structure: bool) -> Provenance:
    settings = record.settings
    constructed = settings.get("stages") == "scaffold"
    if summary := record.summary:
        constructed = (
            (summary.structure or {}).get("constructed") if structure else summary.constructed
        )
    if constructed:
        return "constructed"
    return "learnt" if settings["search"] in ("hybrid", "gradient") and not structure else "evolved"
