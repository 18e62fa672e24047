"""What a run keeps so that it can be resumed, and whether that still holds."""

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
    """The exact state of a search cannot be restored. Its argument says why."""


@dataclass
class Checkpoint:
    """Where a search began, and the journal of all that it has done since.

    Attributes:
        genomes: those that it went on from, if any.
        spent: by phase, what the run had spent by then.
        seconds: how long it had run by then.
        warm: whether it began from the run's own best genome, having lost an earlier state.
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
    def read(cls, path: Path) -> "Checkpoint":
        if not path.exists():
            raise UnusableError("there is no checkpoint")
        try:
            content = read_checkpoint(path)
        except InputError:
            raise UnusableError("the checkpoint is damaged") from None
        if not content or content.get("fingerprint") != _fingerprint():
            raise UnusableError("the checkpoint is from another version of embryo or a library")
        return cls(
            {name: parse_params(text, path) for name, text in content["genomes"].items()},
            [Counts(*counts) for counts in content["spent"]],
            content["seconds"],
            content["warm"],
            Journal(content["phases"]),
        )

    @functools.cached_property
    def _texts(self) -> dict[str, str]:
        return {name: params_text(params) for name, params in self.genomes.items()}


@functools.cache
def _fingerprint() -> str:
    """A journal is retraced by running the search's code again, so only the same code will do."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    versions = " ".join(metadata.version(name) for name in _LIBRARIES)
    content = b"".join(path.read_bytes() for path in sources) + versions.encode()
    return hashlib.sha256(content).hexdigest()
