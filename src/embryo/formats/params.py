"""Params files: a genome on one line, and a trailer that describes it."""

import json
import math
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from embryo.errors import InputError, brief
from embryo.formats.files import read_text, write_text
from embryo.settings import AnyModel
from embryo.settings.cellular import Model
from embryo.settings.epigenetic import Anatomy
from embryo.settings.values import Entry, parse

FORMAT = 1


class Params(NamedTuple):
    """A genome, with the model and the name of the run that its trailer gives, if any."""

    genome: np.ndarray
    model: AnyModel | None = None
    run: str | None = None


def write_params(
    path: Path, genome: np.ndarray, model: AnyModel, run: str, steps: int | None = None
) -> None:
    """A structure genome is led by its number of `steps`."""
    numbers = genome.ravel().tolist() if steps is None else [steps, *genome.tolist()]
    trailer = {"format": FORMAT, **msgspec.to_builtins(model), "run": run}
    write_text(path, f"{_words(numbers)}\n# {json.dumps(trailer)}\n")


def _words(numbers: list[float]) -> str:
    """The shortest exact form of each, many times faster than `repr`."""
    return msgspec.json.encode(numbers)[1:-1].replace(b",", b" ").decode()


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


def _trailer(text: str, where: str) -> tuple[AnyModel | None, str | None]:
    try:
        trailer = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError("the trailer is cut off or damaged", where) from None
    if trailer.get("format") != FORMAT:
        found = brief(trailer.get("format"))
        raise InputError(f"this version reads params format {FORMAT}, not {found}", where)
    run = str(trailer["run"]) if "run" in trailer else None
    if "columns" in trailer:  # cells.params
        return None, run
    cellular = trailer.get("model", "cellular") == "cellular"
    needed = {"width", "height", "states", "chemicals", "hidden"} if cellular else {"shape"}
    if missing := needed - trailer.keys():
        raise InputError(f"the trailer lacks {', '.join(sorted(missing))}", where)
    entries = {key: Entry(value, where) for key, value in trailer.items()}
    return parse(Model, entries) if cellular else parse(Anatomy, entries), run
