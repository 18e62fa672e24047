"""How much closer to a picture events would bring a body.

`sums` (y, x + 1, column) holds running sums along each row: of the sites' costs, of the target's
squares, and of each of its channels. So an ellipse takes two look-ups a row, whatever its width.
"""

import numpy as np

from embryo.compiled.compiler import inline, kernel
from embryo.models.epigenetic.kernels.events import (
    APOPTOSIS,
    KIND,
    UNCHANGED,
    VALUE,
    Draft,
    Tissue,
    ellipse_of,
    outcome,
    sketch,
    span,
)

COST, SQUARES, COLOURS = range(3)
EMPTINESS = 1.0  # what an empty site costs, on top of being black


@kernel
def fill_in(events: np.ndarray, gains: np.ndarray, tissue: Tissue, sums: np.ndarray) -> None:
    """Give each proliferation the mean colour of the target under it, and find what it gains."""
    rgb = tissue.values.shape[1] == 3
    for number in range(len(events)):
        event, area, gain, red, green, blue = events[number], 0, 0.0, 0.0, 0.0, 0.0
        ellipse = ellipse_of(tissue, event)
        for y in range(*ellipse.rows):
            start, stop = span(ellipse, y)
            before, after = sums[y, np.uintp(start)], sums[y, np.uintp(stop)]
            area += stop - start
            gain += after[COST] - before[COST] - (after[SQUARES] - before[SQUARES])
            red += after[COLOURS] - before[COLOURS]
            if rgb:
                green += after[COLOURS + 1] - before[COLOURS + 1]
                blue += after[COLOURS + 2] - before[COLOURS + 2]
        area = max(area, 1)
        gains[number] = gain + (red * red + green * green + blue * blue) / area
        for channel in range(tissue.values.shape[1]):
            event[VALUE + channel] = (red, green, blue)[channel] / area


@inline
def _cost(tissue: Tissue, target: np.ndarray, site: int) -> float:
    cost = 0.0 if tissue.alive[site] else EMPTINESS
    for channel in range(target.shape[1]):
        cost += (tissue.values[site, channel] - target[site, channel]) ** 2
    return cost


@kernel
def appraise(events: np.ndarray, tissue: Tissue, target: np.ndarray, draft: Draft) -> float:
    """What any events gain together, site by site."""
    gain = 0.0
    for place in range(sketch(tissue, events, draft)):
        site, source = draft.sites[place], draft.sources[place]
        if source != UNCHANGED:
            gain += _cost(tissue, target, site) - EMPTINESS * (events[source, KIND] == APOPTOSIS)
            for channel in range(target.shape[1]):
                gain -= (
                    outcome(tissue, events, draft, place, channel) - target[site, channel]
                ) ** 2
    return gain


@kernel
def add_up(sums: np.ndarray, stale: np.ndarray, tissue: Tissue, target: np.ndarray) -> None:
    """Work out the costs' running sums again, from column `stale[y]` of each row."""
    for y in range(tissue.height):
        for x in range(stale[y], tissue.width):
            sums[y, x + 1, COST] = sums[y, x, COST] + _cost(tissue, target, y * tissue.width + x)
        stale[y] = tissue.width


@kernel
def mark(events: np.ndarray, stale: np.ndarray, tissue: Tissue) -> None:
    for event in events:
        ellipse = ellipse_of(tissue, event)
        for y in range(*ellipse.rows):
            stale[y] = min(stale[y], span(ellipse, y)[0])


@kernel
def locate(shares: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
    """Replace each share of a row's cost by the column at which it is reached."""
    for i in range(len(rows)):
        row, low, high = sums[rows[i]], 0, sums.shape[1] - 1
        wanted = shares[i] * row[high, COST]
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if row[middle, COST] <= wanted else (low, middle)
        shares[i] = low
