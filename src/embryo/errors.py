"""`InputError`, the one error that users are meant to see, and ways to word its message."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator

_LEAST_SIMILARITY = 0.5  # of a suggested key, from 0 to 1; a wrong hint does less harm than none
_LONGEST_QUOTE = 60  # characters of a user's value, so that a message stays on one line


class InputError(ValueError):
    """A file, a setting or an argument cannot be used. The message is one line: where, then why.

    The commands print it without a traceback.

    Args:
        cause: What is wrong, and if possible how to put it right.
        where: The file, the line or the argument that is at fault, if there is one.

    Example:
        ```python
        try:
            embryo.optimize("flag.png", time_limit=-1)
        except embryo.InputError as error:
            print(error)
        ```
    """

    def __init__(self, cause: str, where: object = None) -> None:
        super().__init__(f"{where}: {cause}" if where else cause)


def unknown_key(key: str, known: Iterable[str], where: object) -> InputError:
    """An error that suggests the nearest known name."""
    spellings = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(key.lower(), spellings, n=1, cutoff=_LEAST_SIMILARITY)
    hint = f"; did you mean {spellings[nearest[0]]!r}?" if nearest else ""
    return InputError(f"unknown key {short_repr(key)}{hint}", where)


@contextlib.contextmanager
def requires_extra(extra: str, purpose: object) -> Iterator[None]:
    """Turn an `ImportError` in the block into an `InputError` that names the extra to install."""
    try:
        yield
    except ImportError:
        command = f'pip install ".[{extra}]"'
        raise InputError(f"{purpose} needs an extra: in embryo's folder, run {command}") from None


@contextlib.contextmanager
def located_at(where: object) -> Iterator[None]:
    """Put `where`, such as a file, before the message of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error), where) from None


def short_repr(value: object) -> str:
    """The `repr` of a user's value, cut short if it is long."""
    text = repr(value)
    if len(text) <= _LONGEST_QUOTE:
        return text
    return text[: _LONGEST_QUOTE - len("...")] + "..."
