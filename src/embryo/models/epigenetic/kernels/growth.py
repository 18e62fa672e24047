"""A stage of development: its events happen, and then new stem cells arise."""

from typing import NamedTuple

import numpy as np

from embryo.compiled.compiler import inline, kernel
from embryo.models.epigenetic.kernels.events import (
    APOPTOSIS,
    KIND,
    LONG,
    NONE,
    SHORT,
    SWAP,
    UNCHANGED,
    Draft,
    Tissue,
    X,
    ellipse_of,
    outcome,
    sketch,
)


class Stems(NamedTuple):
    codes: np.ndarray  # (y, x): a stem cell's mobile code, or NONE
    cover: np.ndarray  # (y, x): how many stem cells are within reach
    reach: int


@inline
def _cover(stems: Stems, x: int, y: int, change: int) -> None:
    height, width = stems.cover.shape
    for row in range(max(y - stems.reach, 0), min(y + stems.reach + 1, height)):
        half = int(np.sqrt(stems.reach**2 - (row - y) ** 2))
        for column in range(max(x - half, 0), min(x + half + 1, width)):
            stems.cover[row, np.uintp(column)] += change


@kernel
def plant(sites: np.ndarray, stems: Stems) -> None:
    """Make the first stem cells."""
    for code in range(len(sites)):
        y, x = divmod(sites[code], stems.codes.shape[1])
        stems.codes[y, x] = code
        _cover(stems, x, y, 1)


@kernel
def grow(events: np.ndarray, tissue: Tissue, stems: Stems, draft: Draft, code: int) -> int:
    """Number the new stem cells from `code`, list them in `draft.sites`, and count them."""
    for place in range(sketch(tissue, events, draft)):
        site, source = draft.sites[place], draft.sources[place]
        tissue.parameters[site] = draft.parameters[place]
        if source != UNCHANGED:
            for channel in range(tissue.values.shape[1]):
                tissue.values[site, channel] = outcome(tissue, events, draft, place, channel)
            tissue.alive[site] = events[source, KIND] != APOPTOSIS
            y, x = divmod(site, tissue.width)
            if stems.codes[y, x] != NONE:
                stems.codes[y, x] = NONE
                _cover(stems, x, y, -1)
    born, reach = 0, stems.reach
    for event in events:
        if event[KIND] == SWAP:
            continue
        top, bottom = ellipse_of(tissue, event).rows
        half = max(event[LONG], event[SHORT]) + reach
        for y in range(max(top - reach, 0), min(bottom + reach, tissue.height)):
            for x in range(
                max(int(event[X] - half), 0), min(int(event[X] + half) + 1, tissue.width)
            ):
                if not stems.cover[y, x] and tissue.alive[y * tissue.width + x]:
                    stems.codes[y, x], draft.sites[born] = code + born, y * tissue.width + x
                    _cover(stems, x, y, 1)
                    born += 1
    return born
