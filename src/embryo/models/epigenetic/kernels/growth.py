"""A stage of development: its events change the body, and then new stem cells arise."""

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
    Draft,
    Tissue,
    X,
    draft_events,
    ellipse_of,
    value_after,
)


class Stems(NamedTuple):
    """A body's stem cells. A cell that has none within `reach` may become one."""

    codes: np.ndarray  # (y, x): a stem cell's mobile code, or NONE
    coverage: np.ndarray  # (y, x): how many stem cells are within reach
    reach: int


@inline
def _add_coverage(stems: Stems, x: int, y: int, amount: int) -> None:
    """Add to the coverage of the disc that a stem cell at (x, y) reaches."""
    height, width = stems.coverage.shape
    for row in range(max(y - stems.reach, 0), min(y + stems.reach + 1, height)):
        half_width = int(np.sqrt(stems.reach**2 - (row - y) ** 2))
        for column in range(max(x - half_width, 0), min(x + half_width + 1, width)):
            stems.coverage[row, np.uintp(column)] += amount  # unsigned: no check for wrap-around


@kernel
def place_stems(sites: np.ndarray, stems: Stems) -> None:
    """Make the first stem cells at these sites, with codes from 0."""
    for code in range(len(sites)):
        y, x = divmod(sites[code], stems.codes.shape[1])
        stems.codes[y, x] = code
        _add_coverage(stems, x, y, 1)


@inline
def _apply_events(events: np.ndarray, tissue: Tissue, stems: Stems, draft: Draft) -> None:
    """Change the sites. A stem cell on a site that is filled or emptied is lost."""
    for entry in range(draft_events(tissue, events, draft)):
        site = draft.sites[entry]
        tissue.parameters[site] = draft.parameters[entry]
        number = draft.last_events[entry]
        if number == NONE:
            continue
        for channel in range(tissue.values.shape[1]):
            tissue.values[site, channel] = value_after(tissue, events, draft, entry, channel)
        tissue.alive[site] = events[number, KIND] != APOPTOSIS
        y, x = divmod(site, tissue.width)
        if stems.codes[y, x] != NONE:
            stems.codes[y, x] = NONE
            _add_coverage(stems, x, y, -1)


@kernel
def apply_stage(
    events: np.ndarray, tissue: Tissue, stems: Stems, draft: Draft, next_code: int
) -> int:
    """Let events happen, and then turn the uncovered cells around them into stem cells.

    Return the number of new stem cells. Their codes count from `next_code`, and their sites are the
    first entries of `draft.sites`.
    """
    _apply_events(events, tissue, stems, draft)
    count = 0
    for event in events:
        if event[KIND] == SWAP:
            continue
        # Only cells within reach of the ellipse can have lost their stem cell.
        top, bottom = ellipse_of(tissue, event).rows
        half_width = max(event[LONG], event[SHORT]) + stems.reach
        left = max(int(event[X] - half_width), 0)
        right = min(int(event[X] + half_width) + 1, tissue.width)
        for y in range(max(top - stems.reach, 0), min(bottom + stems.reach, tissue.height)):
            for x in range(left, right):
                site = y * tissue.width + x
                if not stems.coverage[y, x] and tissue.alive[site]:
                    stems.codes[y, x] = next_code + count
                    _add_coverage(stems, x, y, 1)
                    draft.sites[count] = site
                    count += 1
    return count
