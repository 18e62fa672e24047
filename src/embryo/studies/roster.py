"""study.json: the runs that a study has planned."""

from pathlib import Path

import msgspec

from embryo.errors import InputError
from embryo.formats.files import read_text
from embryo.runs.record import STUDY

_LARGEST_FILE_MB = 64  # room for the names of the most runs that a study may have


class Roster(msgspec.Struct):
    """The content of study.json, by which a study is resumed and a report knows what is missing.

    Attributes:
        format: the version of the file's layout.
        first_seed: the seed of each group's first replicate.
        groups: the groups' folders, relative to the study's folder.
        runs: the folders of all runs that were ever planned, also relative to the study's.
    """

    format: int
    first_seed: int
    groups: list[str]
    runs: list[str]


def read_roster(folder: Path) -> Roster:
    try:
        return msgspec.json.decode(read_text(folder / STUDY, _LARGEST_FILE_MB), type=Roster)
    except msgspec.MsgspecError as error:
        raise InputError(f"the file is damaged: {error}", folder / STUDY) from None
