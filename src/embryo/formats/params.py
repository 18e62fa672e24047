"""Params files: a genome on one line, and a trailer that describes it."""

import json
import math
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from embryo.errors import InputError, brief
from embryo.formats.files import read_text, write_text
from embryo.objective import Provenance
from embryo.settings import AnyModel
from embryo.settings.cellular import Model
from embryo.settings.epigenetic import Anatomy
from embryo.settings.values import Entry, convert, parse

FORMAT = 1


class Params(NamedTuple):
    """A genome, with what its trailer says of it, if anything."""

    genome: np.ndarray
    model: AnyModel | None = None
    run: str | None = None
    provenance: Provenance | None = None
    score: float | None = None  # its fitness when it was saved


def params_text(params: Params) -> str:
    notes = {"run": params.run, "provenance": params.provenance, "score": params.score}
    text = f"{_words(params.genome.ravel().tolist())}\n"
    if not params.model:
        return text
    trailer = {"format": FORMAT, **msgspec.to_builtins(params.model)}
    trailer |= {key: value for key, value in notes.items() if value is not None}
    return f"{text}# {json.dumps(trailer)}\n"


def write_params(path: Path, params: Params) -> None:
    write_text(path, params_text(params))


def _words(numbers: list[float]) -> str:
    """The shortest exact form of each, many times faster than `repr`."""
    return msgspec.json.encode(numbers)[1:-1].replace(b",", b" ").decode()


def read_params(path: Path) -> Params:
    return parse_params(read_text(path, limit_mb=64), path)


def parse_params(text: str, name: object) -> Params:
    weights = []
    described = Params(np.empty(0))
    for number, line in enumerate(text.splitlines(), 1):
        numbers, _, comment = line.partition("#")
        weights += [_weight(word, f"{name}:{number}") for word in numbers.split()]
        if comment.lstrip().startswith("{"):
            described = _trailer(comment, f"{name}:{number}")
    return described._replace(genome=np.array(weights))


def _weight(word: str, where: str) -> float:
    try:
        if math.isfinite(weight := float(word)):
            return weight
    except ValueError:
        pass
    raise InputError(f"{brief(word)} is not a finite number", where)


def _trailer(text: str, where: str) -> Params:
    try:
        trailer = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError("the trailer is cut off or damaged", where) from None
    if trailer.get("format") != FORMAT:
        found = brief(trailer.get("format"))
        raise InputError(f"this version reads params format {FORMAT}, not {found}", where)
    run = str(trailer["run"]) if "run" in trailer else None
    if "columns" in trailer:  # cells.params
        return Params(np.empty(0), None, run)
    cellular = trailer.get("model", "cellular") == "cellular"
    needed = {"width", "height", "states", "chemicals", "hidden"} if cellular else {"shape"}
    if missing := needed - trailer.keys():
        raise InputError(f"the trailer lacks {', '.join(sorted(missing))}", where)
    entries = {key: Entry(value, where) for key, value in trailer.items()}
    return Params(
        np.empty(0),
        parse(Model, entries) if cellular else parse(Anatomy, entries),
        run,
        convert("provenance", Entry(trailer.get("provenance"), where), Provenance | None),
        convert("score", Entry(trailer.get("score"), where), float | None),
    )
