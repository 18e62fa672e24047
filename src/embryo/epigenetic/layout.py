"""The body that development starts from, and which parameter each of its sites adds to."""

import math

import numpy as np

from embryo.epigenetic.kernels.events import NONE, Tissue
from embryo.errors import InputError
from embryo.settings.epigenetic import MAX_SITES, Anatomy

_ROOM = 1.2  # a randomly mapped region has at least this many sites for each that is used
_FIRST_OUTPUT = 0.5  # with all weights at 0, no single event could change a score


def first_tissue(anatomy: Anatomy) -> Tissue:
    """A painting starts as one cell. A POET body starts full, with a region for each class."""
    if anatomy.model == "epigenetic":
        height, width, channels = (*anatomy.shape, 1)[:3]
        alive = np.arange(width * height) == height // 2 * width + width // 2
        none = np.full(alive.size, NONE, np.int32)
        return Tissue(np.zeros((alive.size, channels)), alive, none, width, height, width, height)
    count, rng = count_parameters(anatomy), np.random.default_rng([anatomy.model_seed, 3])
    regions = [_region(anatomy, rng) for _ in anatomy.classes or [0]]
    grid = _tiled(np.array([np.where(r == NONE, r, r + k * count) for k, r in enumerate(regions)]))
    parameters, values = grid.ravel().astype(np.int32), np.zeros((grid.size, 1))
    if anatomy.classes:
        unit, column = np.divmod(parameters, count // anatomy.hidden)
        outward = (parameters != NONE) & (column >= math.prod(anatomy.shape))
        values[outward, 0] = _FIRST_OUTPUT * (-1) ** (unit[outward] % anatomy.hidden)
    sizes = *grid.shape[::-1], *regions[0].shape[::-1]
    return Tissue(values, np.ones(grid.size, bool), parameters, *sizes)


def first_stems(tissue: Tissue, reach: int) -> np.ndarray:
    """The sites of the first stem cells: evenly spaced, or the only cell."""
    if not tissue.alive.all():
        return np.flatnonzero(tissue.alive)
    y, x = (np.arange(min(reach, n // 2), n, 2 * reach) for n in (tissue.height, tissue.width))
    return (y[:, None] * tissue.width + x).ravel()


def count_parameters(anatomy: Anatomy) -> int:
    """In one region."""
    inputs = math.prod(anatomy.shape)
    return anatomy.hidden * (inputs + anatomy.outputs) if anatomy.classes else inputs


def check_size(anatomy: Anatomy) -> None:
    sites = count_parameters(anatomy) * len(anatomy.classes or [0])
    sites *= anatomy.sites if anatomy.model == "poet" and anatomy.mapping == "random" else 1
    picture = len(anatomy.shape) > 1 and anatomy.shape[2:] in ((), (3,))
    if not (picture if anatomy.model == "epigenetic" else anatomy.shape):
        raise InputError(f"a body cannot have the shape {anatomy.shape}")
    if sites > MAX_SITES:
        raise InputError(f"the body needs {sites:,} sites, over the limit of {MAX_SITES:,}")


def as_patch(shape: tuple[int, ...], extra: int = 0) -> np.ndarray:
    """The indices of an array of this shape and of `extra` more, laid out flat."""
    size = math.prod(shape)
    width = size // shape[0] if len(shape) > 1 else math.isqrt(size - 1) + 1
    indices = np.arange(-(-(size + extra) // width) * width)
    return np.where(indices < size + extra, indices, NONE).reshape(-1, width)


def _region(anatomy: Anatomy, rng: np.random.Generator) -> np.ndarray:
    count = count_parameters(anatomy)
    if anatomy.mapping == "random":
        used, spacing = count * anatomy.sites, 2 * anatomy.reach
        side = spacing * math.ceil(math.sqrt(_ROOM * used) / spacing)
        order = rng.permutation(side * side).reshape(side, side)
        return np.where(order < used, order % count, NONE)
    if not anatomy.classes:
        return np.arange(count).reshape(anatomy.shape[0] if anatomy.shape[1:] else 1, -1)
    patch = as_patch(anatomy.shape, anatomy.outputs)
    firsts = np.arange(0, count, count // anatomy.hidden)[:, None, None]
    return _tiled(np.where(patch == NONE, NONE, patch + firsts))


def _tiled(patches: np.ndarray, filler: float = NONE) -> np.ndarray:
    """(patch, y, x) side by side, in a rough square."""
    count, height, width = patches.shape
    columns = math.isqrt(count - 1) + 1
    padded = np.pad(patches, [(0, -count % columns), (0, 0), (0, 0)], constant_values=filler)
    return padded.reshape(-1, columns, height, width).swapaxes(1, 2).reshape(-1, columns * width)
