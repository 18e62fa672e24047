"""Params files, which hold a genome as text.

The numbers stand on one line. The *trailer* follows: a comment that holds a JSON object, with the
settings needed to replay the genome. A file may lack it.
"""

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from embryo.errors import InputError, short_repr
from embryo.formats.files import read_text, write_text
from embryo.provenance import Provenance
from embryo.settings.values import Entry, convert

FORMAT = 1
BEST = "best.params"
_LARGEST_FILE_MB = 64  # some three million weights


class Params(NamedTuple):
    """A genome, with what its trailer says of it, if anything.

    Attributes:
        genome: Its numbers. They are flat when read from a file.
        config: The settings that it needs to be replayed, with the name of its `model`.
        run: The name of the run that wrote it.
        provenance: How its weights came about.
        score: Its verified fitness when it was saved. Despite the name, it is no rough score.
        where: The file that it was read from, for messages.
    """

    genome: np.ndarray
    config: dict[str, Any] | None = None
    run: str | None = None
    provenance: Provenance | None = None
    score: float | None = None
    where: str = ""


Genomes = dict[str, Params]
"""A run's genomes, by the names of their files. Most models have only `BEST`."""


def params_text(params: Params) -> str:
    text = f"{_numbers_text(params.genome.ravel().tolist())}\n"
    if not params.config:
        return text
    notes = {"run": params.run, "provenance": params.provenance, "score": params.score}
    trailer = {"format": FORMAT} | params.config
    trailer |= {key: value for key, value in notes.items() if value is not None}
    return f"{text}# {json.dumps(trailer)}\n"


def write_params(path: Path, params: Params) -> None:
    write_text(path, params_text(params))


def _numbers_text(numbers: list[float]) -> str:
    """Each number in its shortest exact form. The JSON encoder is much faster than `repr`."""
    return msgspec.json.encode(numbers)[1:-1].replace(b",", b" ").decode()


def read_params(path: Path) -> Params:
    return parse_params(read_text(path, _LARGEST_FILE_MB), path)


def parse_params(text: str, name: object) -> Params:
    """The genome in a file's text, over any number of lines. `name` is the file's, for messages."""
    weights = []
    described = Params(np.empty(0))
    for number, line in enumerate(text.splitlines(), 1):
        numbers, _, comment = line.partition("#")
        weights += [_weight(word, f"{name}:{number}") for word in numbers.split()]
        if comment.lstrip().startswith("{"):
            described = _trailer(comment, f"{name}:{number}")
    return described._replace(genome=np.array(weights), where=str(name))


def _weight(word: str, where: str) -> float:
    try:
        if math.isfinite(weight := float(word)):
            return weight
    except ValueError:
        pass
    raise InputError(f"{short_repr(word)} is not a finite number", where)


def _trailer(text: str, where: str) -> Params:
    """What a trailer says, with an empty genome."""
    try:
        trailer = json.loads(text)
    except ValueError, RecursionError:
        raise InputError("the trailer is cut off or damaged", where) from None
    found = trailer.pop("format", None)
    if found != FORMAT:
        raise InputError(
            f"this version reads params format {FORMAT}, not {short_repr(found)}", where
        )
    run = str(trailer.pop("run")) if "run" in trailer else None
    provenance = Entry(trailer.pop("provenance", None), where)
    score = Entry(trailer.pop("score", None), where)
    return Params(
        genome=np.empty(0),
        # The trailer of cells.params names its `columns`, as that file is a table of cells and
        # holds no genome. Such a trailer is not a config.
        config=None if "columns" in trailer else trailer,
        run=run,
        provenance=convert("provenance", provenance, Provenance | None),
        score=convert("score", score, float | None),
    )
