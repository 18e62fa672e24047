"""What a model is asked to do."""

from dataclasses import dataclass
from typing import Any

from embryo.formats.params import Genomes
from embryo.interface.inputs import Inputs
from embryo.settings import Settings


@dataclass(frozen=True)
class Task:
    """Everything that decides a search.

    Attributes:
        settings: validated, fitted to the inputs, and with a seed.
        inputs: what `Model.read` returned, such as the target pictures.
        initial: the genomes that `initial_genome` names, if any.
        plugins: Python objects that were passed to the library, by keyword.
        has_cmaes_conf: whether some of the settings come from a cmaes.conf.
    """

    settings: Settings
    inputs: Inputs
    initial: Genomes
    plugins: dict[str, Any]
    has_cmaes_conf: bool = False
