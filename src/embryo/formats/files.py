"""Reading and writing files, with any failure as an `InputError` that names the cause.

Reads have a size limit, so that naming the wrong file cannot exhaust the memory. Writes are atomic:
they go to a *draft* beside the file, which then replaces it.
"""

import contextlib
import csv
import io
import json
import os
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from embryo.errors import InputError
from embryo.settings.values import Entries, Entry

DRAFT = ".embryo-draft-"  # how the name of a file starts while it is being written
_MB = 2**20
_FORMULA_STARTS = "=", "+", "-", "@"


def read_bytes(path: Path, limit_mb: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit_mb * _MB + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read: {getattr(error, 'strerror', error)}", path) from None
    if len(data) > limit_mb * _MB:
        raise InputError(f"the file is larger than the limit of {limit_mb} MB", path)
    return data


def read_text(path: Path, limit_mb: int = 1) -> str:
    text = read_bytes(path, limit_mb).decode("utf-8-sig", "replace")
    if "\0" in text:
        raise InputError("this is not UTF-8 text; if it is text, save it as UTF-8", path)
    return text


def add_entry(entries: Entries, key: str, entry: Entry, spelling: str) -> None:
    """Add a setting that a file may give only once. `spelling` is its name in that file."""
    if key in entries:
        raise InputError(f"{spelling} is given twice (first at {entries[key].where})", entry.where)
    entries[key] = entry


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn an `OSError` in the block into an `InputError` that names `path`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write: {error.strerror or error}", path) from None


@contextlib.contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a draft to write to. It replaces `path` if the block succeeds, or else is deleted."""
    draft = path.with_name(f"{DRAFT}{secrets.token_hex(4)}{path.suffix}")
    try:
        with writing(path):
            yield draft
            with draft.open("rb+") as file:  # without fsync, a power cut could leave it empty
                os.fsync(file.fileno())
            draft.replace(path)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_bytes(path: Path, data: bytes) -> None:
    with atomic_write(path) as draft:
        draft.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="backslashreplace"))


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1) + "\n")


def write_csv(path: Path, rows: Iterable[Iterable[Any]]) -> None:
    """Write a CSV. Text that a spreadsheet would take for a formula gets a leading apostrophe."""

    def escaped(cell: Any) -> Any:
        risky = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
        return f"'{cell}" if risky else cell

    text = io.StringIO()
    csv.writer(text).writerows(map(escaped, row) for row in rows)
    write_text(path, text.getvalue())


def write_arrays(path: Path, arrays: dict[str, Any]) -> None:
    """Write an .npz."""
    with atomic_write(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)
