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
    """Add how the genome came about, if the run that holds or published its file can be read."""
    is_structure = ".cells." in path.name
    for folder in path.parent, path.parent / "runs" / str(params.run):
        with contextlib.suppress(InputError):
            return params._replace(provenance=_provenance(Record(folder), is_structure))
    return params


def recorded_scores(record: Record) -> list[float]:
    """The fitnesses that the run recorded. The saved genome's is one of them, likely the last."""
    fitnesses = []
    with contextlib.suppress(InputError):
        fitnesses += read_curve(record.path / "history.csv")[:, -1].tolist()
    with contextlib.suppress(InputError):
        if summary := record.summary:
            structure = summary.structure or {}
            fitnesses += [structure.get("fitness", math.nan), summary.fitness]
    return fitnesses


def may_hide_a_fitness(record: Record) -> bool:
    """Whether the run could have had a custom fitness without saying so."""
    return record.identities is None and "colour_error" in record.stated_settings


def implied_provenance(search: object, constructed: bool) -> Provenance:
    """The provenance of a genome that was found by this value of the setting `search`."""
    if constructed:
        return "constructed"
    return "learnt" if search in ("hybrid", "gradient") else "evolved"


def _provenance(record: Record, structure: bool) -> Provenance:
    """The provenance of the run's structure genome if `structure`, or else of its main genome."""
    settings = record.stated_settings
    constructed = settings.get("stages") == "scaffold"
    if summary := record.summary:
        details = summary.structure or {}
        constructed = details.get("constructed", False) if structure else summary.constructed
    return implied_provenance("cmaes" if structure else settings.get("search"), constructed)
