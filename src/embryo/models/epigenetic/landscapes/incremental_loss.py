"""Allocates the arrays for the kernels in kernels/classifier.py, and calls those kernels.

That file defines the terms.
"""

import numpy as np

from embryo.compiled.packs import ROW, aligned_zeros
from embryo.formats.datasets import Images
from embryo.models.epigenetic.body import Body
from embryo.models.epigenetic.kernels.classifier import (
    Changes,
    ForwardPass,
    race_candidates,
    update_forward_pass,
)
from embryo.models.epigenetic.kernels.events import NONE, Draft
from embryo.models.epigenetic.network import HINGE, WEIGHT_SCALES, Network
from embryo.models.epigenetic.settings import BodyConfig


class IncrementalLoss:
    """A classifier's loss on its training images, kept up to date as its body develops.

    It must begin with a body that has taken no stage. There is one draft for each worker.

    Attributes:
        image_count: without the padding.
        packs: the numbers of all packs of images.
    """

    def __init__(self, body: Body, images: Images, hinge: bool, drafts: list[Draft]) -> None:
        network = body.network()
        mapped_sites = int((body.tissue.parameters != NONE).sum())
        self._body = body
        self._drafts = drafts
        self._forward = _blank_forward_pass(body.config, network, images, hinge)
        self.image_count = len(images.labels)
        self.packs = np.arange(len(self._forward.pixels))
        self._changes = [_new_changes(network, mapped_sites) for _ in drafts]
        self._trial_losses = [self.copy_of_losses() for _ in drafts]
        self.update(body.events)  # there are no events yet; the call fills in the losses

    def mean(self) -> float:
        """The body's loss."""
        return float(self._forward.losses.sum(dtype=float)) / self.image_count

    def copy_of_losses(self) -> np.ndarray:
        """Each image's loss: (pack, image)."""
        losses = aligned_zeros(len(self.packs), ROW, np.float32)
        losses[:] = self._forward.losses
        return losses

    def gain(self, events: np.ndarray, worker: int) -> float:
        """By how much events (event, column) would lower the mean loss."""
        improvements = self.race(events[None], self.packs, 0.0, self._forward.losses, worker)
        return improvements[0] / self.image_count

    def race(
        self,
        candidates: np.ndarray,
        packs: np.ndarray,
        tolerance: float,
        best_losses: np.ndarray,
        worker: int,
    ) -> np.ndarray:
        """Run `race_candidates`, which updates `best_losses`, and return its improvements."""
        improvements = np.empty(len(candidates))
        race_candidates(
            candidates.copy(),  # always contiguous, so that the kernel is compiled only once
            improvements,
            packs,
            tolerance,
            best_losses,
            self._trial_losses[worker],
            self._body.tissue,
            self._drafts[worker],
            self._forward,
            self._changes[worker],
        )
        return improvements

    def update(self, events: np.ndarray) -> None:
        """Take in events that the body is about to undergo."""
        tissue = self._body.tissue
        update_forward_pass(events, tissue, self._drafts[0], self._forward, self._changes[0])


def _blank_forward_pass(
    config: BodyConfig, network: Network, images: Images, hinge: bool
) -> ForwardPass:
    """The forward pass of a network whose input weights are all 0, as yet without its losses."""
    classes, outputs, hidden = network.w2.shape
    count = len(images.labels)
    order = np.random.default_rng(0).permutation(count)  # so that each pack is a fair sample
    pixels = _in_packs(images.pixels.reshape(count, -1)[order])
    is_own_class = images.labels[order, None] == network.classes
    packs = len(pixels)
    first_scale, second_scale = WEIGHT_SCALES[config.mapping]

    def zeros(rows: int) -> np.ndarray:
        return aligned_zeros(packs * rows, ROW, np.float32).reshape(packs, rows, -1)

    return ForwardPass(
        pixels=pixels,
        labels=_in_packs(is_own_class.astype(np.float32)),
        hidden=zeros(classes * hidden),
        outputs=zeros(classes * outputs),
        scores=zeros(classes),
        losses=aligned_zeros(packs, ROW, np.float32),
        output_weights=network.w2.swapaxes(1, 2).reshape(-1, outputs).astype(np.float32),
        input_mean=255 * network.input_mean,
        weight_scales=(config.scale * first_scale, config.scale * second_scale),
        relu=config.activation == "relu",
        hinge=HINGE if hinge else 0.0,
    )


def _new_changes(network: Network, mapped_sites: int) -> Changes:
    """Enough memory for events that change every weight."""
    classes, outputs, hidden = network.w2.shape
    neurons = classes * hidden
    parameters = network.w1.size + network.w2.size
    return Changes(
        totals=np.zeros(parameters),
        links=np.zeros((2 * mapped_sites, 2), np.int32),  # a swapped site changes two parameters
        last_links=np.full(neurons, NONE, np.int32),
        neurons=np.zeros(neurons, np.int32),
        starts=np.zeros(neurons + 1, np.int32),
        offsets=np.zeros(neurons, np.float32),
        columns=np.zeros(parameters, np.int32),
        amounts=np.zeros(parameters, np.float32),
        activation_changes=aligned_zeros(hidden, ROW, np.float32),
        outputs=aligned_zeros(outputs, ROW, np.float32),
        scores=aligned_zeros(classes, ROW, np.float32),
    )


def _in_packs(rows: np.ndarray) -> np.ndarray:
    """(image, column) as (pack, column, image in pack), padded with zeros."""
    padded = np.pad(rows, [(0, -len(rows) % ROW), (0, 0)])
    return np.ascontiguousarray(padded.reshape(-1, ROW, rows.shape[1]).swapaxes(1, 2))
