"""A run's checkpoint: what it saves so that it can be resumed exactly.

Resuming runs the search's code again along its journal, so a checkpoint holds a *fingerprint* of
that code, and is unusable once the code has changed.
"""

import functools
import hashlib
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from embryo.errors import InputError
from embryo.formats.checkpoint import read_checkpoint, write_checkpoint
from embryo.formats.params import Genomes, params_text, parse_params
from embryo.search.journal import Journal
from embryo.search.tracker import Counts

_LIBRARIES = "numpy", "numba", "cma", "pymoo"  # whose version can change the course of a search


class UnusableError(Exception):
    """A search cannot be resumed exactly. The error's argument says why."""


@dataclass
class Checkpoint:
    """Where a search began, and the journal of all that it has done since.

    Attributes:
        genomes: those that the search began from, if any.
        spent: by phase, what the run had spent when the search began.
        seconds: how long the run had taken when the search began.
        warm: whether the search began from the run's own best genome, because an earlier
            checkpoint was unusable.
    """

    genomes: Genomes
    spent: list[Counts] = field(default_factory=list)
    seconds: float = 0.0
    warm: bool = False
    journal: Journal = field(default_factory=Journal)

    def write(self, path: Path) -> None:
        content = {
            "fingerprint": _fingerprint(),
            "genomes": self._texts,
            "spent": self.spent,
            "seconds": self.seconds,
            "warm": self.warm,
            "phases": self.journal.phases,
        }
        write_checkpoint(path, content)

    @classmethod
    def read(cls, path: Path) -> Checkpoint:
        """Raises `UnusableError` if the file is missing, damaged, or has another fingerprint."""
        if not path.exists():
            raise UnusableError("there is no checkpoint")
        try:
            content = read_checkpoint(path)
        except InputError:
            raise UnusableError("the checkpoint is damaged") from None
        if not content or content.get("fingerprint") != _fingerprint():
            raise UnusableError("the checkpoint is from another version of embryo or a library")
        return cls(
            genomes={name: parse_params(text, path) for name, text in content["genomes"].items()},
            spent=[Counts(*counts) for counts in content["spent"]],
            seconds=content["seconds"],
            warm=content["warm"],
            journal=Journal(content["phases"]),
        )

    @functools.cached_property
    def _texts(self) -> dict[str, str]:
        return {name: params_text(params) for name, params in self.genomes.items()}


@functools.cache
def _fingerprint() -> str:
    """A hash of this package's source, and of the versions of the libraries."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    versions = " ".join(metadata.version(name) for name in _LIBRARIES)
    content = b"".join(path.read_bytes() for path in sources) + versions.encode()
    return hashlib.sha256(content).hexdigest()
