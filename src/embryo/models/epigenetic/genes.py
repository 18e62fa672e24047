"""How genes are written down.

A genome is an array (gene, column), in the order of its timers. A gene's columns are:

    TIMER     the stage in which it fires
    CODE      the *mobile code* of the stem cell that it fires in; each has a code of its own
    EVENT...  the event that it causes, as in kernels/events.py, but with X and Y counted from
              that stem cell
"""

import math

import numpy as np

from embryo.errors import InputError
from embryo.models.epigenetic.kernels.events import KIND, LONG, SHORT, SWAP

TIMER, CODE, EVENT = range(3)
DECIMALS = 4  # that a search keeps of a gene's numbers, so that params files are short

_NUMBER_LIMIT = 2**31  # the kernels turn a gene's numbers into integers
_LAST_TIMER = 1 << 20  # a damaged file must not make development endless


def checked_genes(numbers: np.ndarray, columns: int) -> np.ndarray:
    """A flat genome as (gene, column). Refuse it if a gene is cut off or could not fire safely."""
    if len(numbers) % columns:
        expected = math.ceil(len(numbers) / columns) * columns
        raise InputError(f"expected whole genes, as in {expected} numbers; found {len(numbers)}")
    genes = numbers.reshape(-1, columns)
    timers = genes[:, TIMER]
    events = genes[:, EVENT:]
    valid = (abs(genes) < _NUMBER_LIMIT).all(1)
    valid &= (timers >= 0) & (timers <= _LAST_TIMER)
    valid &= np.diff(timers, prepend=0) >= 0
    valid &= genes[:, CODE] >= 0
    valid &= (events[:, KIND] >= 0) & (events[:, KIND] <= SWAP)
    valid &= (events[:, LONG] > 0) & (events[:, SHORT] > 0)
    if not valid.all():
        raise InputError(f"gene {valid.argmin() + 1} is out of range, or its timer out of order")
    return genes
