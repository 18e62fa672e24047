"""The settings of Epigenetic Tracking and POET. docs/settings.md lists them for users."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from embryo.settings import LARGEST_PICTURE
from embryo.settings.values import Count, Neurons, Population, Positive, Seed, Share, int_range

# Limits that keep a mistyped setting from using up the memory.
MAX_SITES = 1 << 24
MAX_ACTIVATIONS = 1 << 29  # neurons times training images: a float32 is kept for each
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
    """All that genes need to regrow their body. A params file records it after the genome.

    Attributes:
        model: "epigenetic" paints a picture, and "poet" grows parameters.
        shape: of the picture, of one of the classifier's images, or of the function's array.
        reach: the largest distance from a cell to a stem cell. It also limits how far, along each
            axis, a search puts a gene's event from that gene's stem cell.
        mapping: whether related parameters have neighbouring sites, or random ones.
        sites: how many sites add up to one parameter, under a random mapping.
        model_seed: of the random mapping.
        scale: multiplies every parameter.
        classes: the labels that a classifier tells apart. None for any other body.
        hidden: the hidden neurons of each class's network.
        outputs: the output neurons of each class's network.
        activation: of the hidden neurons.
        input_mean: what a classifier subtracts from each input. A single number serves for all.
    """

    model: Literal["epigenetic", "poet"]
    shape: Shape = ()
    reach: Annotated[int, int_range(1, 100)] = 10
    mapping: Literal["aligned", "random"] = "aligned"
    sites: Annotated[int, int_range(1, 8)] = 3
    model_seed: Seed = 0
    scale: Positive = 1.0
    classes: Classes | None = None
    hidden: Neurons = 84
    outputs: Annotated[int, int_range(1, 64)] = 20
    activation: Literal["relu", "tanh"] = "relu"
    input_mean: _Bytes = ()


class GeneSearchSettings(Struct, frozen=True, kw_only=True):
    """How genes are searched for. None leaves the choice to the program.

    Attributes:
        search: one gene at a time, or the published genetic algorithm over sections of genes.
        genes: the most that the genome may hold.
        largest_event: the longest axis of an event's ellipse, in sites.
        candidates: under `genes`, the events that each chain tries in a generation.
        section: under `sections`, the genes of a stage. The next five are for that search too.
        stage_generations: the most generations that a stage gets.
        population: the individuals of a generation.
        elites: how many of the best individuals pass unchanged to the next generation.
        mutation: the chance that a digit changes.
        crossover: the chance that a child has two parents.
        fitness: a classifier's loss: the squared hinge, or the published one on the margin.
        per_class: use only the first so many training images of each class.
        centre: whether to subtract the mean training image from the inputs.
        backprop: the epochs of back-propagation after the search.
    """

    search: Literal["genes", "sections"] = "genes"
    genes: Annotated[int, int_range(1, MAX_GENES)] | None = None
    largest_event: Annotated[int, int_range(4, 4 * LARGEST_PICTURE)] | None = None
    candidates: Annotated[int, int_range(2, 1_000_000)] | None = None
    section: Annotated[int, int_range(1, 1000)] = 20
    stage_generations: Count = 50
    population: Population = 64
    elites: Annotated[int, int_range(0, 9_999)] | None = None
    mutation: Share = 0.005
    crossover: Share = 0.5
    fitness: Literal["hinge", "margin"] = "hinge"
    per_class: Count | None = None
    centre: bool = True
    backprop: Annotated[int, int_range(0, 1000)] = 0
