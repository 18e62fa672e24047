"""From params files to an `Embryo`.

A params file holds a genome, and then a *trailer* with its config. Those of the 2010 program have
no trailer. A variable grid's structure genome has a file of its own.
"""

import os
import warnings
from pathlib import Path

from msgspec.structs import replace

from embryo.errors import InputError, located_at, short_repr
from embryo.formats.params import Params, read_params
from embryo.interface.model import config_of
from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.development.controller import Controller
from embryo.models.cellular.development.embryo import Embryo
from embryo.models.cellular.development.monitor import Monitor
from embryo.models.cellular.settings import NETWORK_SIZE, STRUCTURE_FILE, CellularConfig
from embryo.settings.values import Entry, parse

_FROM_2010 = (
    "genomes from the 2010 C++ program grow differently here: that program departs from its "
    "published equations and reads uninitialised memory"
)


def cellular_config(params: Params, otherwise: CellularConfig | None = None) -> CellularConfig:
    """The config in a genome's trailer. Without a trailer, `otherwise` is used if it is given."""
    if otherwise and not params.config:
        return otherwise
    return config_of(params, CellularConfig, needed=("width", "height", *NETWORK_SIZE))


def load_embryo(
    params: Params,
    file: Path,
    structure: str | os.PathLike[str] | None = None,
    controller: Controller | None = None,
    monitor: Monitor | None = None,
    config: CellularConfig | None = None,
    **replayed: object,
) -> Embryo:
    """Build the embryo of a params file, with its structure genome if it has a variable grid.

    `config` is used for files without a trailer, and `replayed` has new values of `REPLAY_KEYS`.
    `embryo.load` documents the other options.
    """
    checked = parse(CellularConfig, {key: Entry(value) for key, value in replayed.items()})
    changes = {key: getattr(checked, key) for key in replayed}
    own = cellular_config(params, config)
    if not structure and own.grid == "variable" and file.name.startswith("best."):
        structure = file if ".cells." in file.name else file.with_name(STRUCTURE_FILE)
    grid = None
    if structure:
        saved = read_params(Path(structure))
        if saved.run != params.run:
            runs = " and ".join(short_repr(each.run or "no run") for each in (saved, params))
            raise InputError(f"this and {file.name} come from different runs: {runs}", structure)
        grid_config = replace(cellular_config(saved, config or own), grid="variable", **changes)
        with located_at(structure):  # a structure file starts with a count of steps
            grid = Embryo.of(Automaton.of(grid_config, None, monitor), saved.genome[1:])
        own = replace(own, grid="variable")
    automaton = Automaton.of(replace(own, **changes), controller, monitor)
    # If `file` is itself the structure file, skip its count of steps here too.
    genome = params.genome[1:] if structure == file else params.genome
    # The 2010 program wrote an action head even for the static grid.
    action_head = 1 + automaton.controller.outputs if own.grid == "static" else 0
    if not params.config and len(genome) == automaton.controller.size + action_head:
        warnings.warn(_FROM_2010, stacklevel=2)
        genome = genome[action_head:]
    with located_at(file):
        return Embryo.of(automaton, genome, grid)
