"""How much closer to a target picture events would bring a body.

A site's *cost* is its squared difference from the `target` (site, channel), plus a price if it is
empty. The *gain* of events is the cost that they remove.

`sums` (y, x + 1, column) holds running sums along each row: `sums[y, x]` covers the sites to the
left of x. So a sum over an ellipse takes two look-ups a row, whatever its width. The columns are:

    COST        the sites' costs. In row y, these are up to date as far as `stale_from[y]`
    SQUARES     the target's squares, over all channels
    COLOURS...  each channel of the target
"""

import numpy as np

from embryo.compiled.compiler import inline, kernel
from embryo.models.epigenetic.kernels.events import (
    APOPTOSIS,
    KIND,
    NONE,
    VALUE,
    Draft,
    Tissue,
    columns_in_row,
    draft_events,
    ellipse_of,
    value_after,
)

COST, SQUARES, COLOURS = range(3)
EMPTY_SITE_COST = 1.0  # on top of being black, so that the body spreads over black areas too


@inline
def _cost(tissue: Tissue, target: np.ndarray, site: int) -> float:
    cost = 0.0 if tissue.alive[site] else EMPTY_SITE_COST
    for channel in range(target.shape[1]):
        cost += (tissue.values[site, channel] - target[site, channel]) ** 2
    return cost


@kernel
def gain_of_events(events: np.ndarray, tissue: Tissue, target: np.ndarray, draft: Draft) -> float:
    """What any events gain together, worked out site by site."""
    gain = 0.0
    for entry in range(draft_events(tissue, events, draft)):
        site = draft.sites[entry]
        number = draft.last_events[entry]
        if number == NONE:
            continue
        emptiness = EMPTY_SITE_COST if events[number, KIND] == APOPTOSIS else 0.0
        gain += _cost(tissue, target, site) - emptiness
        for channel in range(target.shape[1]):
            value = value_after(tissue, events, draft, entry, channel)
            gain -= (value - target[site, channel]) ** 2
    return gain


@kernel
def fit_colours(events: np.ndarray, gains: np.ndarray, tissue: Tissue, sums: np.ndarray) -> None:
    """Give each proliferation the mean colour of the target under it, and write what it gains.

    With that colour, an ellipse of n sites costs Σ target² − (Σ target)² / n.
    """
    channels = tissue.values.shape[1]
    for number in range(len(events)):
        event = events[number]
        ellipse = ellipse_of(tissue, event)
        area = 0
        cost_less_squares = 0.0
        red = 0.0  # or grey
        green = 0.0
        blue = 0.0
        for y in range(*ellipse.rows):
            start, stop = columns_in_row(ellipse, y)
            left = sums[y, np.uintp(start)]  # unsigned: no check for wrap-around
            right = sums[y, np.uintp(stop)]
            area += stop - start
            cost_less_squares += right[COST] - left[COST] - (right[SQUARES] - left[SQUARES])
            red += right[COLOURS] - left[COLOURS]
            if channels == 3:
                green += right[COLOURS + 1] - left[COLOURS + 1]
                blue += right[COLOURS + 2] - left[COLOURS + 2]
        area = max(area, 1)
        gains[number] = cost_less_squares + (red * red + green * green + blue * blue) / area
        for channel in range(channels):
            event[VALUE + channel] = (red, green, blue)[channel] / area


@kernel
def mark_stale(events: np.ndarray, stale_from: np.ndarray, tissue: Tissue) -> None:
    """Note which running sums of costs the events put out of date."""
    for event in events:
        ellipse = ellipse_of(tissue, event)
        for y in range(*ellipse.rows):
            start, _ = columns_in_row(ellipse, y)
            stale_from[y] = min(stale_from[y], start)


@kernel
def update_cost_sums(
    sums: np.ndarray, stale_from: np.ndarray, tissue: Tissue, target: np.ndarray
) -> None:
    """Bring the running sums of costs up to date."""
    for y in range(tissue.height):
        for x in range(stale_from[y], tissue.width):
            sums[y, x + 1, COST] = sums[y, x, COST] + _cost(tissue, target, y * tissue.width + x)
        stale_from[y] = tissue.width


@kernel
def find_columns(
    shares: np.ndarray, rows: np.ndarray, sums: np.ndarray, columns: np.ndarray
) -> None:
    """For each i, find by bisection where row `rows[i]` has summed `shares[i]` of its total cost.

    That column is written to `columns[i]`.
    """
    for i in range(len(rows)):
        row = sums[rows[i]]
        low = 0
        high = sums.shape[1] - 1
        wanted = shares[i] * row[high, COST]
        while high - low > 1:
            middle = (low + high) // 2
            if row[middle, COST] <= wanted:
                low = middle
            else:
                high = middle
        columns[i] = low
