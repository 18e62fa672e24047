"""What the files of the first release left out, worked out from the rest of their folder."""

import contextlib
import math
from pathlib import Path

from embryo.errors import InputError
from embryo.formats.params import Params
from embryo.provenance import Provenance
from embryo.runs.history import read_curve
from embryo.runs.record import Record


def with_provenance(params: Params, path: Path) -> Params:
    """From the record of the run that holds the file, or that published it."""
    for folder in path.parent, path.parent / "runs" / str(params.run):
        with contextlib.suppress(InputError):
            return params._replace(provenance=_provenance(Record(folder), ".cells." in path.name))
    return params


def recorded_scores(record: Record) -> list[float]:
    """The saved genome's fitness is one of these. The likeliest comes last."""
    scores = []
    with contextlib.suppress(InputError):
        scores += read_curve(record.path / "history.csv")[:, -1].tolist()
    with contextlib.suppress(InputError):
        if summary := record.summary:
            scores += [(summary.structure or {}).get("fitness", math.nan), summary.fitness]
    return scores


def may_hide_a_fitness(record: Record) -> bool:
    """Whether the run could have had a custom fitness without saying so."""
    return record.identities is None and "colour_error" in record.stated_settings


def _provenance(record: Record, structure: bool) -> Provenance:
    settings = record.stated_settings
    constructed = settings.get("stages") == "scaffold"
    if summary := record.summary:
        grid = summary.structure or {}
        constructed = grid.get("constructed", False) if structure else summary.constructed
    if constructed:
        return "constructed"
    descended = settings.get("search") in ("hybrid", "gradient") and not structure
    return "learnt" if descended else "evolved"
