"""Short texts by which a run folder tells one user's function from another. It holds no code."""

import hashlib
import re
from collections.abc import Callable

_NOISY = " (noisy)"
_DIGEST = re.compile(r" \(([0-9a-f]{8})\)$")


def name_of(code: object) -> str:
    """Of a function, or of an object's class."""
    return str(getattr(code, "__name__", type(code).__name__))


def identify(function: object, probe: Callable[[], float]) -> str:
    """The function's name, and a digest of the value that it has at a fixed point of `probe`'s.

    A noisy function gives another value each time, so it has only its name, and that remark.
    """
    first, second = (f"{probe():.6g}" for _ in range(2))
    digest = hashlib.sha256(first.encode()).hexdigest()[:8]
    return f"{name_of(function)} ({digest})" if first == second else name_of(function) + _NOISY


def is_noisy(identity: str) -> bool:
    return identity.endswith(_NOISY)


def same(one: str | None, other: str | None) -> bool:
    """A function that was renamed or wrapped is still the same."""
    digests = [_DIGEST.findall(identity or "") for identity in (one, other)]
    return digests[0] == digests[1] if all(digests) else one == other
