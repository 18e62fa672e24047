"""What events would do to a body's sites. Nothing here changes the body.

An event acts on the sites inside an ellipse, as far as they lie in the region of its centre. It is
a row of numbers, with these columns:

    KIND         PROLIFERATION fills the sites with cells, APOPTOSIS empties them, and SWAP
                 exchanges their parameters with those of an equal ellipse elsewhere
    X, Y         the centre
    LONG, SHORT  the semi-axes along and across ANGLE; either may be the longer
    ANGLE        in radians
    TO_X, TO_Y   from the centre to that of a swap's other ellipse
    VALUE...     what a proliferation fills in, one number for each channel

A site's number is `y * width + x`.
"""

import math
from typing import NamedTuple

import numpy as np

from embryo.compiled.compiler import inline, kernel, part

KIND, X, Y, LONG, SHORT, ANGLE, TO_X, TO_Y, VALUE = range(9)
CENTRE = slice(X, Y + 1)
SEMI_AXES = slice(LONG, SHORT + 1)
SWAP_OFFSET = slice(TO_X, TO_Y + 1)
PROLIFERATION, APOPTOSIS, SWAP = range(3)
NONE = -1  # in place of a parameter, a stem cell's code or any other index

# Ellipses are enlarged a little, so that a site on the rim is inside however the machine rounds.
_HEIGHT_TOLERANCE = 1e-9
_WIDTH_TOLERANCE = 100 * _HEIGHT_TOLERANCE


class Tissue(NamedTuple):
    """A body's sites, row after row. Regions of equal size tile it."""

    values: np.ndarray  # (site, channel); 0 if it is empty
    alive: np.ndarray  # (site,): whether it holds a cell
    parameters: np.ndarray  # (site,): the parameter that it adds to, or NONE
    width: int
    height: int
    region_width: int
    region_height: int


class Draft(NamedTuple):
    """Working memory: a list of the sites that some events touch, and what becomes of each.

    Only its first entries are in use, so it never needs clearing.
    """

    sites: np.ndarray  # (entry,)
    last_events: np.ndarray  # (entry,): the last event that fills or empties the site, or NONE
    parameters: np.ndarray  # (entry,): the site's parameter after all swaps
    entries: np.ndarray  # (site,): the site's entry if it has one; otherwise arbitrary


def new_draft(sites: int) -> Draft:
    return Draft(*np.zeros((4, sites), np.int32))


class Ellipse(NamedTuple):
    """An event's ellipse, in a form that is quick to go through row by row."""

    x: float
    y: float
    half_width: float  # of the row through its centre
    half_height: float
    shear: float  # how far the middle of a row moves to the right, from one row to the next
    rows: tuple[int, int]  # the range that it covers in its region
    region: tuple[int, int, int, int]  # left, top, right, bottom; right and bottom are exclusive


@inline
def ellipse_of(tissue: Tissue, event: np.ndarray) -> Ellipse:
    x = event[X]
    y = event[Y]
    a = event[LONG]
    b = event[SHORT]
    cos = math.cos(event[ANGLE])
    sin = math.sin(event[ANGLE])
    half_height = math.sqrt(a * a * sin * sin + b * b * cos * cos) + _HEIGHT_TOLERANCE
    half_width = a * b / half_height
    shear = cos * sin * (a * a - b * b) / half_height**2

    left = min(max(int(x), 0), tissue.width - 1) // tissue.region_width * tissue.region_width
    top = min(max(int(y), 0), tissue.height - 1) // tissue.region_height * tissue.region_height
    right = left + tissue.region_width
    bottom = top + tissue.region_height
    rows = max(math.ceil(y - half_height), top), min(math.floor(y + half_height) + 1, bottom)
    return Ellipse(x, y, half_width, half_height, shear, rows, (left, top, right, bottom))


@inline
def columns_in_row(ellipse: Ellipse, y: int) -> tuple[int, int]:
    """The range of columns that an ellipse covers in row `y`."""
    left, _, right, _ = ellipse.region
    down = y - ellipse.y
    half_width = ellipse.half_width * math.sqrt(max(1 - (down / ellipse.half_height) ** 2, 0))
    half_width += _WIDTH_TOLERANCE
    middle = ellipse.x + ellipse.shear * down
    start = min(max(math.ceil(middle - half_width), left), right)
    stop = max(min(math.floor(middle + half_width) + 1, right), start)
    return start, stop


@inline
def _entry_for(tissue: Tissue, draft: Draft, site: int, count: int) -> tuple[int, int]:
    """Find or add a site's entry in a draft of `count` entries. Return it, and the new count."""
    entry = draft.entries[site]
    if entry < count and draft.sites[entry] == site:
        return entry, count
    draft.entries[site] = count
    draft.sites[count] = site
    draft.last_events[count] = NONE
    draft.parameters[count] = tissue.parameters[site]
    return count, count + 1


@inline
def _draft_swap(tissue: Tissue, event: np.ndarray, draft: Draft, count: int) -> int:
    """Swap each site's parameter with its partner's, and return the new count of entries.

    A site's *partner* is the site at the offset (TO_X, TO_Y) from it. A site is left out if its
    partner lies outside the region, or inside the first ellipse.
    """
    ellipse = ellipse_of(tissue, event)
    left, top, right, bottom = ellipse.region
    for y in range(*ellipse.rows):
        partner_y = y + int(event[TO_Y])
        if not top <= partner_y < bottom:
            continue
        overlap = (0, 0)
        if ellipse.rows[0] <= partner_y < ellipse.rows[1]:
            overlap = columns_in_row(ellipse, partner_y)
        for x in range(*columns_in_row(ellipse, y)):
            partner_x = x + int(event[TO_X])
            if left <= partner_x < right and not overlap[0] <= partner_x < overlap[1]:
                i, count = _entry_for(tissue, draft, y * tissue.width + x, count)
                j, count = _entry_for(tissue, draft, partner_y * tissue.width + partner_x, count)
                draft.parameters[i], draft.parameters[j] = draft.parameters[j], draft.parameters[i]
    return count


@part
def draft_events(tissue: Tissue, events: np.ndarray, draft: Draft) -> int:
    """Draft what events (event, column) do, one after another. Return the number of entries."""
    count = 0
    for number in range(len(events)):
        event = events[number]
        if event[KIND] == SWAP:
            count = _draft_swap(tissue, event, draft, count)
            continue
        ellipse = ellipse_of(tissue, event)
        for y in range(*ellipse.rows):
            for x in range(*columns_in_row(ellipse, y)):
                entry, count = _entry_for(tissue, draft, y * tissue.width + x, count)
                draft.last_events[entry] = number
    return count


@inline
def value_after(
    tissue: Tissue, events: np.ndarray, draft: Draft, entry: int, channel: int
) -> float:
    """The value that a drafted site has after the events."""
    number = draft.last_events[entry]
    if number == NONE:
        return tissue.values[draft.sites[entry], channel]
    if events[number, KIND] == APOPTOSIS:
        return 0.0
    return events[number, VALUE + channel]


@kernel
def update_parameters(
    events: np.ndarray, tissue: Tissue, draft: Draft, vector: np.ndarray, scale: float
) -> None:
    """Turn `vector` from the body's parameters into what they would be after the events."""
    for entry in range(draft_events(tissue, events, draft)):
        site = draft.sites[entry]
        if tissue.parameters[site] != NONE:
            vector[tissue.parameters[site]] -= scale * tissue.values[site, 0]
        if draft.parameters[entry] != NONE:
            vector[draft.parameters[entry]] += scale * value_after(tissue, events, draft, entry, 0)
