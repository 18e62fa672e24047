"""Params files: a genome on one line, and a trailer that describes it."""

import json
import math
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from embryo.errors import InputError, brief
from embryo.formats.files import read_text, write_text
from embryo.settings import Entry, Model, parse

FORMAT = 1


class Params(NamedTuple):
    """A genome, with the model and the name of the run that its trailer gives, if any."""

    genome: np.ndarray
    model: Model | None = None
    run: str | None = None


def write_params(path: Path, genome: np.ndarray, model: Model, run: str) -> None:
    trailer = {"format": FORMAT, **msgspec.to_builtins(model), "run": run}
    write_text(path, f"{' '.join(map(repr, genome.tolist()))}\n# {json.dumps(trailer)}\n")


def read_params(path: Path) -> Params:
    weights, model, run = [], None, None
    for number, line in enumerate(read_text(path, limit_mb=64).splitlines(), 1):
        numbers, _, comment = line.partition("#")
        weights += [_weight(word, f"{path}:{number}") for word in numbers.split()]
        if comment.lstrip().startswith("{"):
            model, run = _trailer(comment, f"{path}:{number}")
    return Params(np.array(weights), model, run)


def _weight(word: str, where: str) -> float:
    try:
        if math.isfinite(weight := float(word)):
            return weight
    except ValueError:
        pass
    raise InputError(f"{brief(word)} is not a finite number", where)


def _trailer(text: str, where: str) -> tuple[Model, str | None]:
    try:
        trailer = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError("the trailer is cut off or damaged", where) from None
    if trailer.get("format") != FORMAT:
        found = brief(trailer.get("format"))
        raise InputError(f"this version reads params format {FORMAT}, not {found}", where)
    if missing := {"width", "height", "states", "chemicals", "hidden"} - trailer.keys():
        raise InputError(f"the trailer lacks {', '.join(sorted(missing))}", where)
    model = parse(Model, {key: Entry(value, where) for key, value in trailer.items()})
    return model, str(trailer["run"]) if "run" in trailer else None
