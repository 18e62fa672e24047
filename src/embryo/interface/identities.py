"""*Identities*: short texts that stand for a user's code, such as "my_fitness (3fa2c81b)".

A run folder holds no code. It records identities, to notice if it is resumed with other code.
"""

import hashlib
import re
from collections.abc import Callable

_NOISY = " (noisy)"
_DIGEST = re.compile(r" \(([0-9a-f]{8})\)$")


def name_of(code: object) -> str:
    """The name of a function, or of an object's class."""
    return str(getattr(code, "__name__", type(code).__name__))


def identify(function: object, probe: Callable[[], float]) -> str:
    """The function's name, and a digest of its value on the fixed input that `probe` gives it.

    A function that gives another value each time is marked as noisy, and gets no digest.
    """
    first = f"{probe():.6g}"
    second = f"{probe():.6g}"
    if first != second:
        return name_of(function) + _NOISY
    digest = hashlib.sha256(first.encode()).hexdigest()[:8]
    return f"{name_of(function)} ({digest})"


def is_noisy(identity: str) -> bool:
    return identity.endswith(_NOISY)


def same(one: str | None, other: str | None) -> bool:
    """Compare two identities. If both have digests, only those count, as names may change."""
    one_digest = _DIGEST.search(one or "")
    other_digest = _DIGEST.search(other or "")
    if one_digest and other_digest:
        return one_digest[1] == other_digest[1]
    return one == other
