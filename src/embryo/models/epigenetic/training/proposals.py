"""The candidates of `search: genes`: random events, and mutations of good ones."""

from dataclasses import dataclass

import numpy as np

from embryo.models.epigenetic.kernels.events import (
    ANGLE,
    CENTRE,
    KIND,
    LONG,
    SEMI_AXES,
    SWAP_OFFSET,
    VALUE,
)
from embryo.models.epigenetic.landscapes.base import Landscape, Race


@dataclass(frozen=True)
class MutationHyperparameters:
    rate: float = 0.5  # the chance that a number moves, so that a child can keep what is right
    # Each child draws one step size, log-uniformly, so no step size has to be adapted.
    largest_step: float = 0.5
    smallest_step_ratio: float = 0.1
    angle_step: float = 2.0  # radians to a step, for a circle; less for thin ellipses


MUTATION = MutationHyperparameters()
_SMALLEST_SEMI_AXIS = 0.3  # a thinner ellipse would mostly fall between the sites


class Proposals:
    """Draws events that fit a landscape's body, as its hyperparameters ask."""

    def __init__(
        self, landscape: Landscape, largest_event: int | None, rng: np.random.Generator
    ) -> None:
        self._landscape = landscape
        self._semi_axes = landscape.hyperparameters.semi_axes_within(largest_event)
        self._rng = rng

    def random(self, count: int, race: Race) -> np.ndarray:
        """Random events (count, column), at places that the race suggests."""
        landscape = self._landscape
        hyper = landscape.hyperparameters
        tissue = landscape.body.tissue
        # Each column starts uniform from 0 to 1, and is then mapped to its own range.
        events = self._rng.random((count, landscape.body.events.shape[1]))
        events[:, KIND] = np.searchsorted(np.cumsum(hyper.kind_shares)[:-1], events[:, KIND])
        events[:, CENTRE] += race.draw_centres(count, self._rng) - 0.5
        log_smallest, log_largest = np.log(self._semi_axes)
        size_share = events[:, [LONG]] ** hyper.small_size_bias
        log_size = log_smallest + (log_largest - log_smallest) * size_share
        log_spread = self._rng.normal(0, hyper.log_axis_spread, (count, 2))
        events[:, SEMI_AXES] = np.exp(log_size + log_spread)
        events[:, ANGLE] *= np.pi
        region_size = np.array([tissue.region_width, tissue.region_height])
        events[:, SWAP_OFFSET] = np.rint((events[:, SWAP_OFFSET] - 0.5) * region_size)
        stretched = hyper.value_stretch * (2 * events[:, VALUE:] - 1)
        events[:, VALUE:] = np.interp(stretched, (-1, 1), (landscape.lowest_value, 1))
        self._clip(events)
        return events

    def mutations(self, parents: np.ndarray, count: int) -> np.ndarray:
        """So many children of each of the parents (parent, column), as (parent, child, column).

        Steps are relative to the parent's ellipse. An event's kind and swap offset do not mutate.
        """
        rng = self._rng
        events = parents[:, None].repeat(count, 1)
        steps = rng.standard_normal(events.shape, np.float32)
        steps *= rng.random(events.shape) < MUTATION.rate
        exponents = rng.random((len(parents), count, 1))
        steps *= MUTATION.largest_step * MUTATION.smallest_step_ratio**exponents

        axes = events[..., SEMI_AXES]
        along, across = np.moveaxis(steps[..., CENTRE] * axes, -1, 0)
        move = np.exp(1j * parents[:, None, ANGLE]) * (along + 1j * across)  # x + iy
        events[..., CENTRE] += move[..., None].view(float)  # each x + iy as the pair (x, y)
        events[..., ANGLE] += MUTATION.angle_step * steps[..., ANGLE] * axes.min(-1) / axes.max(-1)
        events[..., SEMI_AXES] *= np.exp(steps[..., SEMI_AXES])
        events[..., VALUE:] += steps[..., VALUE:]
        self._clip(events)
        return events

    def _clip(self, events: np.ndarray) -> None:
        """Bring centres, sizes and values back into their ranges."""
        body = self._landscape.body
        _, largest = self._semi_axes
        events[..., CENTRE] = events[..., CENTRE].clip(0, [body.width - 1, body.height - 1])
        events[..., SEMI_AXES] = events[..., SEMI_AXES].clip(_SMALLEST_SEMI_AXIS, largest)
        events[..., VALUE:] = events[..., VALUE:].clip(self._landscape.lowest_value, 1)
