"""What events do to a body's sites.

An event is a row of numbers: the columns named here, then one value per channel. `LONG` and
`SHORT` are its ellipse's semi-axes, and a swap's other ellipse lies `TO_X` and `TO_Y` further on.
"""

import math
from typing import NamedTuple

import numpy as np

from embryo.compiled.compiler import inline, kernel, part

KIND, X, Y, LONG, SHORT, ANGLE, TO_X, TO_Y, VALUE = range(9)
PROLIFERATION, APOPTOSIS, SWAP = range(3)
UNCHANGED = NONE = -1
_MARGIN = 1e-9  # a site on the very rim is inside, however the machine rounds


class Tissue(NamedTuple):
    """A body's sites, row after row. An empty site's values are 0."""

    values: np.ndarray  # (site, channel)
    alive: np.ndarray
    parameters: np.ndarray  # the one that each site adds to, or NONE
    width: int
    height: int
    region_width: int
    region_height: int


class Draft(NamedTuple):
    """The sites that some events would touch, and what would become of them."""

    sites: np.ndarray
    sources: np.ndarray  # the event that last filled or emptied it, or UNCHANGED
    parameters: np.ndarray
    places: np.ndarray  # by site: its place in the arrays above, while they are being filled


def new_draft(sites: int) -> Draft:
    return Draft(*np.zeros((4, sites), np.int32))


class Ellipse(NamedTuple):
    x: float
    y: float
    half_width: float  # of the row through its centre
    half_height: float
    shear: float
    rows: tuple[int, int]
    fence: tuple[int, int, int, int]  # its region: left, top, right, bottom


@inline
def ellipse_of(tissue: Tissue, event: np.ndarray) -> Ellipse:
    x, y, a, b = event[X], event[Y], event[LONG], event[SHORT]
    cos, sin = math.cos(event[ANGLE]), math.sin(event[ANGLE])
    half_height = math.sqrt(a * a * sin * sin + b * b * cos * cos) + _MARGIN
    width, height = tissue.region_width, tissue.region_height
    left = min(max(int(x), 0), tissue.width - 1) // width * width
    top = min(max(int(y), 0), tissue.height - 1) // height * height
    rows = max(math.ceil(y - half_height), top), min(math.floor(y + half_height) + 1, top + height)
    shear = cos * sin * (a * a - b * b) / half_height**2
    fence = left, top, left + width, top + height
    return Ellipse(x, y, a * b / half_height, half_height, shear, rows, fence)


@inline
def span(ellipse: Ellipse, y: int) -> tuple[int, int]:
    """The columns that it covers in a row."""
    down = y - ellipse.y
    half = ellipse.half_width * math.sqrt(max(1 - (down / ellipse.half_height) ** 2, 0))
    middle, half = ellipse.x + ellipse.shear * down, half + 100 * _MARGIN
    start = min(max(math.ceil(middle - half), ellipse.fence[0]), ellipse.fence[2])
    return start, max(min(math.floor(middle + half) + 1, ellipse.fence[2]), start)


@inline
def _enter(tissue: Tissue, draft: Draft, site: int, count: int) -> tuple[int, int]:
    """The site's place in the draft, and how many the draft then holds."""
    place = draft.places[site]
    if place < count and draft.sites[place] == site:
        return place, count
    draft.places[site], draft.sites[count] = count, site
    draft.sources[count], draft.parameters[count] = UNCHANGED, tissue.parameters[site]
    return count, count + 1


@part
def sketch(tissue: Tissue, events: np.ndarray, draft: Draft) -> int:
    """Draft the events, one after another. Return how many sites they touch."""
    count = 0
    for number in range(len(events)):
        event = events[number]
        ellipse, to_x, to_y = ellipse_of(tissue, event), int(event[TO_X]), int(event[TO_Y])
        left, top, right, bottom = ellipse.fence
        for y in range(*ellipse.rows):
            within = ellipse.rows[0] <= y + to_y < ellipse.rows[1]
            shared = span(ellipse, y + to_y) if within and event[KIND] == SWAP else (0, 0)
            for x in range(*span(ellipse, y)):
                site = y * tissue.width + x
                fenced = left <= x + to_x < right and top <= y + to_y < bottom
                if event[KIND] != SWAP:
                    place, count = _enter(tissue, draft, site, count)
                    draft.sources[place] = number
                elif fenced and not shared[0] <= x + to_x < shared[1]:
                    i, count = _enter(tissue, draft, site, count)
                    j, count = _enter(tissue, draft, site + to_y * tissue.width + to_x, count)
                    parameters = draft.parameters
                    parameters[i], parameters[j] = parameters[j], parameters[i]
    return count


@inline
def outcome(tissue: Tissue, events: np.ndarray, draft: Draft, place: int, channel: int) -> float:
    """The value that a drafted site would have."""
    source = draft.sources[place]
    if source == UNCHANGED:
        return tissue.values[draft.sites[place], channel]
    return 0.0 if events[source, KIND] == APOPTOSIS else events[source, VALUE + channel]


@kernel
def shift(
    events: np.ndarray, tissue: Tissue, draft: Draft, vector: np.ndarray, scale: float
) -> None:
    """Move a body's parameters to where the events would take them."""
    for place in range(sketch(tissue, events, draft)):
        site = draft.sites[place]
        if tissue.parameters[site] != NONE:
            vector[tissue.parameters[site]] -= scale * tissue.values[site, 0]
        if draft.parameters[place] != NONE:
            vector[draft.parameters[place]] += scale * outcome(tissue, events, draft, place, 0)
