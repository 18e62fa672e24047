"""study.json: the runs that a study has planned."""

from pathlib import Path

import msgspec

from embryo.errors import InputError
from embryo.formats.files import read_text
from embryo.runs.record import STUDY


class Roster(msgspec.Struct):
    """study.json"""

    format: int
    first_seed: int
    groups: list[str]
    runs: list[str]


def read_roster(folder: Path) -> Roster:
    try:
        return msgspec.json.decode(read_text(folder / STUDY, 64), type=Roster)
    except msgspec.MsgspecError as error:
        raise InputError(f"the file is damaged: {error}", folder / STUDY) from None
