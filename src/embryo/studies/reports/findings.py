"""Reads the figures of a finished run that only some models have.

They come from result.json, and from the *trailer* of best.params: the line of JSON after the
genome, with the settings that it needs.
"""

import contextlib
import os
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import UNSET, UnsetType

from embryo.errors import InputError
from embryo.formats.files import read_text
from embryo.provenance import Provenance
from embryo.runs.first_release import implied_provenance
from embryo.runs.record import LARGEST_JSON_MB, RESULT

_TRAILER_BYTES = 4096  # a cellular model's trailer takes some 500 bytes, plus the run's name


class Findings(NamedTuple):
    """A run's figures. Each is None where the model has none, or the run did not record it."""

    reproduced: bool | None = None
    repairs: bool | None = None  # on all targets
    psnr: float | None = None  # of the worst target
    worst_pixel: float | None = None  # of all targets
    provenance: Provenance | None = None
    constructed: bool | None = None
    structure_constructed: bool | None = None
    states: int | None = None
    chemicals: int | None = None
    hidden: int | list[int] | None = None
    weights: int | None = None


class _Target(msgspec.Struct):
    solved: bool | None = None
    reproduced: bool | UnsetType | None = UNSET
    repairs: bool | None = None
    psnr: float | None = None
    worst_pixel: float | None = None

    @property
    def repairs_the_picture(self) -> bool | None:
        """`repairs`, corrected for older files, which lack `reproduced`.

        In those files, `repairs` could be true even if the picture was not solved.
        """
        if self.reproduced is UNSET and self.repairs:
            return bool(self.solved)
        return self.repairs


class _Structure(msgspec.Struct):
    constructed: bool | None = None


class _Result(msgspec.Struct):
    targets: list[_Target] = []
    reproduced: bool | None = None
    provenance: Provenance | None = None
    constructed: bool | None = None
    weights: int | None = None
    structure: _Structure | None = None


class _Network(msgspec.Struct):
    controller: str = "mlp"
    states: int | None = None
    chemicals: int | None = None
    hidden: int | list[int] | None = None


def read_findings(folder: Path, settings: dict[str, Any]) -> Findings:
    try:
        result = msgspec.json.decode(read_text(folder / RESULT, LARGEST_JSON_MB), type=_Result)
    except msgspec.MsgspecError as error:
        raise InputError(f"the file is damaged: {error}", folder / RESULT) from None
    if result.weights is None:
        network = _Network(hidden=settings.get("hidden"))
    else:  # a cellular run, whose search may have chosen the network's size
        network = _read_network(folder / "best.params")
    psnrs = _if_all_known([target.psnr for target in result.targets])
    worst_pixels = _if_all_known([target.worst_pixel for target in result.targets])
    implied = implied_provenance(settings.get("search"), bool(result.constructed))
    return Findings(
        reproduced=result.reproduced,
        repairs=_all_true([target.repairs_the_picture for target in result.targets]),
        psnr=min(psnrs, default=None),
        worst_pixel=max(worst_pixels, default=None),
        provenance=result.provenance or implied,
        constructed=result.constructed,
        structure_constructed=result.structure.constructed if result.structure else None,
        states=network.states,
        chemicals=network.chemicals,
        hidden=network.hidden if network.controller == "mlp" else None,
        weights=result.weights,
    )


def _read_network(path: Path) -> _Network:
    """Read only the trailer of a params file. If that fails, the network's sizes are None."""
    with contextlib.suppress(OSError, msgspec.MsgspecError, ValueError), path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - _TRAILER_BYTES, 0))
        _, _, trailer = file.read().partition(b"#")
        return msgspec.json.decode(trailer, type=_Network)
    return _Network()


def _if_all_known(figures: list[float | None]) -> list[float]:
    """The figures, or none of them if any is missing."""
    known = [figure for figure in figures if figure is not None]
    return known if len(known) == len(figures) else []


def _all_true(answers: list[bool | None]) -> bool | None:
    """Whether all answers are true. None if that depends on one that is not known."""
    if False in answers:
        return False
    return True if answers and None not in answers else None
