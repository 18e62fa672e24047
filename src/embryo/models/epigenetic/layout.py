"""The body that development starts from, and which parameter each of its sites adds to."""

import math

import numpy as np

from embryo.errors import InputError
from embryo.models.epigenetic.kernels.events import NONE, Tissue
from embryo.models.epigenetic.settings import MAX_SITES, BodyConfig

_ROOM = 1.2  # a randomly mapped region has at least this many sites for each that is used
_FIRST_OUTPUT = 0.5  # with all weights at 0, no single event could change a score


def first_tissue(config: BodyConfig) -> Tissue:
    """A painting starts as one cell. A POET body starts full, with a region for each class."""
    if config.model == "epigenetic":
        height, width, channels = (*config.shape, 1)[:3]
        alive = np.arange(width * height) == height // 2 * width + width // 2
        none = np.full(alive.size, NONE, np.int32)
        return Tissue(np.zeros((alive.size, channels)), alive, none, width, height, width, height)
    count, rng = count_parameters(config), np.random.default_rng([config.model_seed, 3])
    regions = [_region(config, rng) for _ in config.classes or [0]]
    grid = _tiled(np.array([np.where(r == NONE, r, r + k * count) for k, r in enumerate(regions)]))
    parameters, values = grid.ravel().astype(np.int32), np.zeros((grid.size, 1))
    if config.classes:
        unit, column = np.divmod(parameters, count // config.hidden)
        outward = (parameters != NONE) & (column >= math.prod(config.shape))
        values[outward, 0] = _FIRST_OUTPUT * (-1) ** (unit[outward] % config.hidden)
    sizes = *grid.shape[::-1], *regions[0].shape[::-1]
    return Tissue(values, np.ones(grid.size, bool), parameters, *sizes)


def first_stems(tissue: Tissue, reach: int) -> np.ndarray:
    """The sites of the first stem cells: evenly spaced, or the only cell."""
    if not tissue.alive.all():
        return np.flatnonzero(tissue.alive)
    y, x = (np.arange(min(reach, n // 2), n, 2 * reach) for n in (tissue.height, tissue.width))
    return (y[:, None] * tissue.width + x).ravel()


def count_parameters(config: BodyConfig) -> int:
    """In one region."""
    inputs = math.prod(config.shape)
    return config.hidden * (inputs + config.outputs) if config.classes else inputs


def check_size(config: BodyConfig) -> None:
    sites = count_parameters(config) * len(config.classes or [0])
    sites *= config.sites if config.model == "poet" and config.mapping == "random" else 1
    picture = len(config.shape) > 1 and config.shape[2:] in ((), (3,))
    if not (picture if config.model == "epigenetic" else config.shape):
        raise InputError(f"a body cannot have the shape {config.shape}")
    if sites > MAX_SITES:
        raise InputError(f"the body needs {sites:,} sites, over the limit of {MAX_SITES:,}")


def as_patch(shape: tuple[int, ...], extra: int = 0) -> np.ndarray:
    """The indices of an array of this shape and of `extra` more, laid out flat."""
    size = math.prod(shape)
    width = size // shape[0] if len(shape) > 1 else math.isqrt(size - 1) + 1
    indices = np.arange(-(-(size + extra) // width) * width)
    return np.where(indices < size + extra, indices, NONE).reshape(-1, width)


def _region(config: BodyConfig, rng: np.random.Generator) -> np.ndarray:
    count = count_parameters(config)
    if config.mapping == "random":
        used, spacing = count * config.sites, 2 * config.reach
        side = spacing * math.ceil(math.sqrt(_ROOM * used) / spacing)
        order = rng.permutation(side * side).reshape(side, side)
        return np.where(order < used, order % count, NONE)
    if not config.classes:
        return np.arange(count).reshape(config.shape[0] if config.shape[1:] else 1, -1)
    patch = as_patch(config.shape, config.outputs)
    firsts = np.arange(0, count, count // config.hidden)[:, None, None]
    return _tiled(np.where(patch == NONE, NONE, patch + firsts))


def _tiled(patches: np.ndarray, filler: float = NONE) -> np.ndarray:
    """(patch, y, x) side by side, in a rough square."""
    count, height, width = patches.shape
    columns = math.isqrt(count - 1) + 1
    padded = np.pad(patches, [(0, -count % columns), (0, 0), (0, 0)], constant_values=filler)
    return padded.reshape(-1, columns, height, width).swapaxes(1, 2).reshape(-1, columns * width)
