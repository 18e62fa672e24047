"""The settings of CMA-ES. They are apart from cmaes.py, so that reading them is quick."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from embryo.settings.values import NotNegative, Population, Positive, int_range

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


class CmaesSettings(Struct, frozen=True, kw_only=True):
    """CMA-ES's own settings, as docs/settings.md lists them.

    None leaves the choice to the model's schedule, or to pycma.
    """

    initial_x: Point | None = None
    typical_x: Point | None = None
    step_sizes: Spread | None = None
    min_step_sizes: Floor | None = None
    population: Population | None = None
    parents: Annotated[int, int_range(1, 10_000)] | None = None
    recombination: Literal["log", "lin", "equal"] = "log"
    tol_fun: NotNegative = 1e-12
    tol_fun_hist: NotNegative = 1e-13
    tol_x: NotNegative = 1e-11
    tol_up_x: Positive = 1e3
    damping_factor: Positive = 1.0
    covariance_factor: NotNegative = 1.0
    diagonal_generations: Diagonal | None = None
    decompose_every: Positive | None = None
