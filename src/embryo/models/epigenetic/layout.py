"""The body that development starts from, and which parameter each of its sites adds to.

A *region* is a rectangle of sites that no event crosses. A classifier has one for each class, and
any other body is a single region. A *parameter map* is an array (y, x) of the parameter that each
site adds to, or NONE. A classifier's parameters are numbered by class, then by hidden neuron, and
each neuron's input weights come before its output weights.
"""

import math

import numpy as np

from embryo.errors import InputError
from embryo.models.epigenetic.kernels.events import NONE, Tissue
from embryo.models.epigenetic.settings import MAX_SITES, BodyConfig

# A randomly mapped region has at least this many sites for each site that adds to a parameter. For
# the published network, that gives the published body of 1000 × 1000.
_SITES_PER_USED_SITE = 1.2
# The sites of output weights start at plus or minus this value. With all weights at 0, no single
# event could change a class score.
_FIRST_OUTPUT_VALUE = 0.5
_MAPPING_STREAM = 3  # keeps the mapping's random numbers apart from others with the same seed


def first_tissue(config: BodyConfig) -> Tissue:
    """The sites before any stage. A painting starts as one cell, and a POET body starts full."""
    if config.model == "epigenetic":
        return _single_cell(config.shape)
    return _full_tissue(config)


def first_stems(tissue: Tissue, reach: int) -> np.ndarray:
    """The sites of the first stem cells: evenly spaced in a full body, or else the only cell."""
    if not tissue.alive.all():
        return np.flatnonzero(tissue.alive)
    rows = np.arange(min(reach, tissue.height // 2), tissue.height, 2 * reach)
    columns = np.arange(min(reach, tissue.width // 2), tissue.width, 2 * reach)
    return (rows[:, None] * tissue.width + columns).ravel()


def count_parameters(config: BodyConfig) -> int:
    """How many parameters the whole body stands for."""
    return _count_regions(config) * _parameters_per_region(config)


def check_size(config: BodyConfig) -> None:
    """Refuse a body of an impossible shape, or with too many sites."""
    if config.model == "epigenetic":
        possible = len(config.shape) > 1 and config.shape[2:] in ((), (3,))  # grey or RGB
    else:
        possible = len(config.shape) > 0
    if not possible:
        raise InputError(f"a body cannot have the shape {config.shape}")
    sites = count_parameters(config)
    if config.model == "poet" and config.mapping == "random":
        sites *= config.sites
    if sites > MAX_SITES:
        raise InputError(f"the body needs {sites:,} sites, over the limit of {MAX_SITES:,}")


def patch_indices(shape: tuple[int, ...], extra: int = 0) -> np.ndarray:
    """Lay out the flat indices of an array of this shape, and `extra` more, as a rectangle (y, x).

    An image keeps its rows, and a vector is folded into a square. NONE fills up the last row.
    """
    size = math.prod(shape)
    width = size // shape[0] if len(shape) > 1 else _side_of_square(size)
    height = math.ceil((size + extra) / width)
    indices = np.arange(height * width).reshape(height, width)
    return np.where(indices < size + extra, indices, NONE)


def _count_regions(config: BodyConfig) -> int:
    return len(config.classes) if config.classes else 1


def _parameters_per_region(config: BodyConfig) -> int:
    inputs = math.prod(config.shape)
    return config.hidden * (inputs + config.outputs) if config.classes else inputs


def _single_cell(shape: tuple[int, ...]) -> Tissue:
    height, width = shape[:2]
    channels = math.prod(shape[2:])
    alive = np.zeros(height * width, bool)
    alive[height // 2 * width + width // 2] = True
    return Tissue(
        values=np.zeros((alive.size, channels)),
        alive=alive,
        parameters=np.full(alive.size, NONE, np.int32),
        width=width,
        height=height,
        region_width=width,
        region_height=height,
    )


def _full_tissue(config: BodyConfig) -> Tissue:
    rng = np.random.default_rng([config.model_seed, _MAPPING_STREAM])
    regions = []
    for number in range(_count_regions(config)):
        region = _random_map(config, rng) if config.mapping == "random" else _aligned_map(config)
        regions.append(_renumbered(region, number * _parameters_per_region(config)))
    parameter_map = _tiled(np.array(regions))
    parameters = parameter_map.ravel().astype(np.int32)
    return Tissue(
        values=_first_values(config, parameters),
        alive=np.ones(len(parameters), bool),
        parameters=parameters,
        width=parameter_map.shape[1],
        height=parameter_map.shape[0],
        region_width=regions[0].shape[1],
        region_height=regions[0].shape[0],
    )


def _first_values(config: BodyConfig, parameters: np.ndarray) -> np.ndarray:
    """The sites' first values: (site, 1).

    All are 0 except those of a classifier's output weights, whose sign alternates by neuron.
    """
    values = np.zeros((len(parameters), 1))
    if config.classes:
        inputs = math.prod(config.shape)
        neuron, column = np.divmod(parameters, inputs + config.outputs)
        is_output_weight = (parameters != NONE) & (column >= inputs)
        signs = (-1) ** (neuron[is_output_weight] % config.hidden)
        values[is_output_weight, 0] = _FIRST_OUTPUT_VALUE * signs
    return values


def _random_map(config: BodyConfig, rng: np.random.Generator) -> np.ndarray:
    """One region's parameter map: a square in which each parameter has `sites` random sites."""
    count = _parameters_per_region(config)
    used_sites = count * config.sites
    stem_spacing = 2 * config.reach
    side = stem_spacing * math.ceil(math.sqrt(_SITES_PER_USED_SITE * used_sites) / stem_spacing)
    order = rng.permutation(side * side).reshape(side, side)
    return np.where(order < used_sites, order % count, NONE)


def _aligned_map(config: BodyConfig) -> np.ndarray:
    """One region's parameter map, in which neighbouring parameters have neighbouring sites."""
    count = _parameters_per_region(config)
    if not config.classes:
        rows = config.shape[0] if len(config.shape) > 1 else 1
        return np.arange(count).reshape(rows, -1)
    patch = patch_indices(config.shape, extra=config.outputs)  # of one hidden neuron
    firsts = range(0, count, count // config.hidden)
    return _tiled(np.array([_renumbered(patch, first) for first in firsts]))


def _renumbered(parameter_map: np.ndarray, first: int) -> np.ndarray:
    """The map with its parameters counted from `first`."""
    return np.where(parameter_map == NONE, NONE, parameter_map + first)


def _tiled(maps: np.ndarray) -> np.ndarray:
    """Parameter maps (map, y, x) side by side in a rough square, as one map."""
    count, height, width = maps.shape
    columns = _side_of_square(count)
    padded = np.pad(maps, [(0, -count % columns), (0, 0), (0, 0)], constant_values=NONE)
    # (row of maps, column of maps, y, x) -> (row of maps, y, column of maps, x) -> (y, x)
    return padded.reshape(-1, columns, height, width).swapaxes(1, 2).reshape(-1, columns * width)


def _side_of_square(count: int) -> int:
    """The side of the smallest square that holds so many things."""
    return math.isqrt(count - 1) + 1
