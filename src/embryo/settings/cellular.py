"""The settings of the cellular model."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from embryo.settings.values import Neurons, NotNegative, Population, Positive, Seed, whole

MAX_SIDE = 512
MAX_TARGETS = 64
MAX_PIXELS = 1 << 20  # in all targets together
NETWORK_SIZE = "states", "chemicals", "hidden"

Side = Annotated[int, whole(1, MAX_SIDE)]
Steps = Annotated[int, whole(1, 100_000)]
Layers = Annotated[
    tuple[Neurons, ...], Meta(min_length=1, max_length=8, description="a list of up to 8 of those")
]
Point = Annotated[
    tuple[Annotated[float, Meta(ge=-1e6, le=1e6)], ...],
    Meta(min_length=1, description="numbers from -1e6 to 1e6"),
]
Spread = Annotated[
    tuple[Annotated[float, Meta(ge=1e-12, le=1e6)], ...],
    Meta(min_length=1, description="numbers from 1e-12 to 1e6"),
]
Floor = Annotated[
    tuple[Annotated[float, Meta(ge=0, le=1e6)], ...],
    Meta(min_length=1, description="numbers from 0 to 1e6"),
]
Diagonal = Annotated[float, Meta(ge=-1, le=1e300, description="a number from 0 up, or -1")]


class Model(Struct, frozen=True, kw_only=True):
    """All that a genome needs to be replayed. This is the trailer of a params file."""

    width: Side = 32
    height: Side = 32
    states: Annotated[int, whole(0, 128)] = 1
    chemicals: Annotated[int, whole(1, 32)] = 2
    hidden: Neurons | Layers = 8
    channels: Literal[1, 3] = 1
    targets: Annotated[int, whole(1, MAX_TARGETS)] = 1
    signal: Literal["input", "scaling", "alternation", "cutting"] = "input"
    grid: Literal["static", "variable"] = "static"
    diffuse: bool = True
    controller: Literal["mlp", "esn", "custom"] = "mlp"
    start: Literal["zeros", "ones", "random", "ramp"] = "zeros"
    border: Literal["signal", "ones", "random"] = "signal"
    merge: Literal["squares", "rectangles"] = "squares"
    window: Annotated[int, whole(1, 1000)] = 8
    max_steps: Steps = 1024
    monitor: Literal["energy", "fixed", "custom"] = "energy"
    tolerance: NotNegative = 1e-10
    fixed_steps: Steps = 10
    density: Annotated[float, Meta(gt=0, le=1, description="a number above 0, up to 1")] = 0.5
    spectral_radius: Annotated[float, Meta(gt=0, le=10, description="above 0, up to 10")] = 0.9
    model_seed: Seed = 0


class Cmaes(Struct, frozen=True, kw_only=True):
    """CMA-ES's own settings. None leaves the choice to the stage, or to pycma."""

    initial_x: Point | None = None
    typical_x: Point | None = None
    step_sizes: Spread | None = None
    min_step_sizes: Floor | None = None
    population: Population | None = None
    parents: Annotated[int, whole(1, 10_000)] | None = None
    recombination: Literal["log", "lin", "equal"] = "log"
    tol_fun: NotNegative = 1e-12
    tol_fun_hist: NotNegative = 1e-13
    tol_x: NotNegative = 1e-11
    tol_up_x: Positive = 1e3
    damping_factor: Positive = 1.0
    covariance_factor: NotNegative = 1.0
    diagonal_generations: Diagonal | None = None
    decompose_every: Positive | None = None
