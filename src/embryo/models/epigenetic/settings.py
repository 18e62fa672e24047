"""The settings of Epigenetic Tracking and POET."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from embryo.settings import LARGEST_PICTURE
from embryo.settings.values import Count, Neurons, Population, Positive, Seed, Share, whole

MAX_SITES = 1 << 24
MAX_ACTIVITIES = 1 << 29  # neurons times training images
MAX_GENES = 250_000
MAX_CLASSES = 100
Classes = Annotated[
    tuple[int, ...],
    Meta(min_length=2, max_length=MAX_CLASSES, description=f"a list of 2 to {MAX_CLASSES} labels"),
]
Shape = Annotated[
    tuple[Count, ...], Meta(min_length=1, max_length=3, description="one to three lengths")
]
_Bytes = Annotated[tuple[Annotated[int, Meta(ge=0, le=255)], ...], Meta(description="0 to 255")]


class BodyConfig(Struct, frozen=True, kw_only=True):
    """All that genes need to regrow their body. This is the trailer of a params file."""

    model: Literal["epigenetic", "poet"]
    shape: Shape = ()  # of the picture, of one of the classifier's images, or of the vector
    reach: Annotated[int, whole(1, 100)] = 10
    mapping: Literal["aligned", "random"] = "aligned"
    sites: Annotated[int, whole(1, 8)] = 3
    model_seed: Seed = 0
    scale: Positive = 1.0
    classes: Classes | None = None
    hidden: Neurons = 84
    outputs: Annotated[int, whole(1, 64)] = 20
    activation: Literal["relu", "tanh"] = "relu"
    input_mean: _Bytes = ()


class GeneSearchSettings(Struct, frozen=True, kw_only=True):
    """How genes are searched for. None leaves the choice to the program."""

    search: Literal["genes", "sections"] = "genes"
    genes: Annotated[int, whole(1, MAX_GENES)] | None = None
    largest_event: Annotated[int, whole(4, 4 * LARGEST_PICTURE)] | None = None
    candidates: Annotated[int, whole(2, 1_000_000)] | None = None
    section: Annotated[int, whole(1, 1000)] = 20
    stage_generations: Count = 50
    population: Population = 64
    elites: Annotated[int, whole(0, 9_999)] | None = None
    mutation: Share = 0.005
    crossover: Share = 0.5
    fitness: Literal["hinge", "margin"] = "hinge"
    per_class: Count | None = None
    centre: bool = True
    backprop: Annotated[int, whole(0, 1000)] = 0
