"""Reading and writing files, with errors that name the cause."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from embryo.errors import InputError
from embryo.settings import Entries, Entry


def read_bytes(path: Path, limit_mb: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit_mb * 2**20 + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read: {getattr(error, 'strerror', error)}", path) from None
    if len(data) > limit_mb * 2**20:
        raise InputError(f"the file is larger than the limit of {limit_mb} MB", path)
    return data


def read_text(path: Path, limit_mb: int = 1) -> str:
    text = read_bytes(path, limit_mb).decode("utf-8-sig", "replace")
    if "\0" in text:
        raise InputError("this is not UTF-8 text; save it as UTF-8", path)
    return text


def add_entry(entries: Entries, key: str, entry: Entry, spelling: str) -> None:
    """Add a setting that a file may give only once."""
    if key in entries:
        raise InputError(f"{spelling} is given twice (first at {entries[key].where})", entry.where)
    entries[key] = entry


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a name to write to, which then takes the place of `path` in one move, or never."""
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write: {error.strerror or error}", path) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
