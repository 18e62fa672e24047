"""The one error that users are meant to see."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator


class InputError(ValueError):
    """Bad input. The message is one line: where, then why."""

    def __init__(self, cause: str, where: object = None) -> None:
        super().__init__(f"{where}: {cause}" if where else cause)


def unknown_key(key: str, known: Iterable[str], where: object) -> InputError:
    """An error that suggests the nearest known name."""
    spellings = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(key.lower(), spellings, n=1, cutoff=0.5)
    hint = f"; did you mean {spellings[nearest[0]]!r}?" if nearest else ""
    return InputError(f"unknown key {brief(key)}{hint}", where)


@contextlib.contextmanager
def needing(extra: str, purpose: object) -> Iterator[None]:
    """Around the import of an optional library."""
    try:
        yield
    except ImportError:
        command = f'pip install ".[{extra}]"'
        raise InputError(f"{purpose} needs an extra: in embryo's folder, run {command}") from None


@contextlib.contextmanager
def blaming(where: object) -> Iterator[None]:
    """Name a file in any `InputError` that is raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error), where) from None


def brief(value: object) -> str:
    """A user's value, fit for a one-line message."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."
